#include "app/cli/command.h"
#include "core/io/file/files.h"
#include "core/io/file/output_file.h"
#include "core/session/net_tools/gallery.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

void listGallery(Report report) {
    for (const GalleryEntry& entry : galleryModels()) {
        const std::filesystem::path file = cachedModel(entry.name).value_or("");
        report.json.push_back({{"name", entry.name},
                               {"title", entry.title},
                               {"summary", entry.summary},
                               {"megabytes", entry.megabytes},
                               {"file", file.string()}});
        report.text += fmt::format("{:<24}{:>4} MB  {}{}\n", entry.name, entry.megabytes, entry.summary,
                                   file.empty() ? "" : ", fetched");
    }
    report.text += "Any other vision model can be named too. One that has no ONNX file needs --convert.\n";
}

class NetFetch final : public Command {
    std::vector<Option> options() override {
        return {
            {"NAME", &m_name, "A repository, as owner/model; or ./FOLDER, to convert it"},
            {"--convert", &m_convert, "If it has no ONNX file, export one, in a Python environment of Lamina's own"},
            {"--list", &m_list, "List suggested models, as with no NAME"},
            {"--out", &m_copy, "Also save it as this ONNX file"}};
    }

    int run(Report report) override {
        if (m_name.empty() && !m_copy.empty())
            throw InputError("Name the model to fetch.");
        if (m_name.empty() || m_list) {
            listGallery(report);
            return 0;
        }
        const auto job = std::make_shared<FetchJob>(m_name, m_convert);
        runToEnd(job);
        const std::filesystem::path cached = job->file.get();
        if (std::filesystem::is_directory(m_copy)) {
            m_copy /= cached.filename();
            io::requireOwnOrAbsent(m_copy,
                                   [&](const auto& file) { return io::readFile(file) == io::readFile(cached); });
        }
        if (!m_copy.empty())
            copyModel(cached, m_copy);
        const std::string file = m_copy.empty() ? cached : m_copy;
        report.json = {{"name", m_name}, {"file", file}};
        report.text = file + '\n';
        return 0;
    }

    std::string m_name;
    bool m_list = false;
    bool m_convert = false;
    std::filesystem::path m_copy;
};

const Registration<NetFetch> netFetchCommand("net", "fetch",
                                             "Get a model from the Hugging Face hub, and print its path",
                                             "timm/resnet50.a1_in1k");

} // namespace
} // namespace lamina::cli
