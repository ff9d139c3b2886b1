#pragma once

#include "core/run/job.h"

#include <atomic>
#include <filesystem>
#include <optional>

namespace lamina {

struct GalleryEntry {
    std::string name; ///< Of its repository on the Hugging Face hub.
    std::string title;
    std::string summary;
    int megabytes = 0;
};

/// The models to suggest. Any other repository can be fetched by name too.
const std::vector<GalleryEntry>& galleryModels();

/// The model's ONNX file, if it has been fetched. Throws InputError for a name that no repository can have.
std::optional<std::filesystem::path> cachedModel(std::string_view name);

/// Downloads a model, unless it is in the cache, and stores it there as ONNX, with its settings beside it and in its
/// metadata. The hub is `HF_ENDPOINT` if that is set, and `HF_TOKEN` opens private repositories. Stopping leaves
/// nothing behind.
class FetchJob final : public Job {
public:
    /// `name` is `owner/model`, the address of its page, a suggested model's short name, such as `resnet50`, or the
    /// path of a folder to convert. With `convert`, one that has no ONNX file is exported.
    explicit FetchJob(std::string name, bool convert = false) : m_name(std::move(name)), m_convert(convert) {}

    void run(RunContext& context) override;

    Latest<std::filesystem::path> file;        ///< For `openModel`, once the run has finished.
    std::atomic<bool> needsConversion = false; ///< Whether it failed only for want of `convert`.

private:
    std::string m_name;
    bool m_convert;
};

/// Saves a fetched model as `file`, with any external weights beside it. Throws InputError rather than replace other
/// weights, and RunError.
void copyModel(const std::filesystem::path& cached, const std::filesystem::path& file);

} // namespace lamina
