#include "core/session/net_tools/export.h"

#include "app/cli/net/options.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class NetExport final : public Command {
    std::vector<Option> options() override {
        return m_options.withSizes({m_options.model(),
                                    m_options.sample(),
                                    {"--out", &m_folder, "A folder for stage_N.onnx and stages.json", true},
                                    m_options.place(),
                                    m_options.kernels(),
                                    m_options.precision()});
    }

    int run(Report report) override {
        const NetPlan plan = m_options.open();
        for (const ExportedStage& stage : exportStages(*plan.model, plan.settings, m_folder)) {
            report.json["stages"].push_back({{"file", stage.file.string()},
                                             {"first_layer", stage.firstLayer + 1},
                                             {"last_layer", stage.lastLayer + 1},
                                             {"devices", stage.assignment.devices},
                                             {"inputs", stage.inputs},
                                             {"outputs", stage.outputs}});
            report.text +=
                fmt::format("{}: layers {}-{}, for {}\n  takes {}\n  gives {}\n", stage.file.string(),
                            stage.firstLayer + 1, stage.lastLayer + 1, fmt::join(stage.assignment.devices, " + "),
                            fmt::join(stage.inputs, ", "), fmt::join(stage.outputs, ", "));
        }
        return 0;
    }

    NetOptions m_options;
    std::filesystem::path m_folder;
};

const Registration<NetExport> netExportCommand("net", "export", "Write each stage as an ONNX file",
                                               "plan.toml --out stages");

} // namespace
} // namespace lamina::cli
