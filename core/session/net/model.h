#pragma once

#include "core/net/model/layer_info.h"
#include "core/net/model/preprocessing.h"

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>

namespace lamina {

namespace net {
struct Model;
}
class ShapeTrials;
struct NetSettings;

/// An opened ONNX file. Immutable, so any thread may use it.
struct NetModel {
    std::filesystem::path file;
    std::vector<PortInfo> inputs;
    std::vector<PortInfo> outputs;
    std::vector<LayerInfo> layers;   ///< With shapes and MACs for `shapes`.
    std::string problem;             ///< Why it cannot run on those, with every missing operator; empty if it can.
    Preprocessing preprocessing;     ///< From its metadata or the files beside it, where they have any.
    std::vector<std::string> labels; ///< From its metadata, or else from a file beside it that fits.
    /// What its metadata and `config.json` say of the task, by their keys: `architectures` (the first), `model_type`,
    /// `problem_type`, and Ultralytics's `task`, `end2end` and `kpt_shape`. Only those that are stated.
    std::map<std::string, std::string> notes;
    std::shared_ptr<const net::Model> source;
    std::vector<Shape> shapes;       ///< Of the inputs that it is described for: one item's.
    bool sizeIsWrong = false;        ///< Whether `problem` may be one of those shapes, which the model leaves open.
    std::string preprocessingOrigin; ///< `its metadata`, or a file's name; empty if nothing states the preprocessing.
    std::string preprocessingDoubt;  ///< Why what is stated may have been misread; empty if there is no reason.
    std::vector<std::string> warnings;
    std::vector<std::filesystem::path> settingsFiles; ///< Those beside it that were read.
    std::shared_ptr<ShapeTrials> trials;

    /// A convolution's filters (output × input × window) or a fully connected layer's matrix.
    [[nodiscard]] std::optional<Tensor> weights(std::size_t layer) const;

    /// `shapes` for `batch` items. A batch of 1 gives way to one that the model fixes.
    [[nodiscard]] std::vector<Shape> inputShapes(int batch = 1) const;

    /// Their names and shapes, for a message.
    [[nodiscard]] std::string describeInputs() const;

    /// How many classes the first output scores; zero if it is not a list of scores.
    [[nodiscard]] std::size_t classCount() const;
};

/// An ONNX file, or a folder that has one. Takes up to seconds for a large file. Throws InputError if it is not a
/// model; one that is only unsupported opens. It is described for the settings that `settingsFor` gives, which sees it
/// without layers, outputs or class names; or else for its own.
std::shared_ptr<const NetModel> openModel(const std::filesystem::path& fileOrFolder,
                                          const std::function<NetSettings(const NetModel&)>& settingsFor = {});

/// The model with the shapes and MACs of these settings' first input: itself if it has them. Throws InputError.
std::shared_ptr<const NetModel> describedFor(const std::shared_ptr<const NetModel>& model, const NetSettings& settings);

/// Whether a folder is a model's, and not one of inputs.
bool isModelFolder(const std::filesystem::path& folder);

/// The usual ones for a file of class names, with the dot.
std::span<const std::string_view> labelsExtensions();
bool hasLabelsExtension(const std::filesystem::path& file);

/// Class names from a file. Throws InputError, also if they are not as many as the model's classes.
std::vector<std::string> openLabels(const std::filesystem::path& file, const NetModel& model);

} // namespace lamina
