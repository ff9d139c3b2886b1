#include "app/cli/net/options.h"
#include "app/cli/net/performance_report.h"
#include "core/io/file/output_file.h"
#include "core/plan/pipeline_balance.h"
#include "core/session/net/inputs.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

/// Up to this many results are printed with all their top classes, and more with one line each.
constexpr std::size_t mostDetailed = 10;

std::string labelOf(const ClassScore& entry, const std::vector<std::string>& labels) {
    return entry.index < labels.size() ? labels[entry.index] : "";
}

std::string describe(const ClassScore& entry, const std::vector<std::string>& labels) {
    const std::string label = labelOf(entry, labels);
    return fmt::format("{:6.2f}%  {}\n", 100 * entry.probability,
                       label.empty() ? fmt::format("class {}", entry.index)
                                     : fmt::format("{} ({})", label, entry.index));
}

std::string describe(const std::vector<NetResult>& results, const std::vector<std::string>& labels) {
    std::size_t width = 0;
    for (const NetResult& result : results)
        width = std::max(width, result.name.size());
    std::string text;
    for (const NetResult& result : results) {
        if (result.top.empty())
            continue;
        if (results.size() > mostDetailed) {
            text += fmt::format("{:<{}}  {}", result.name, width, describe(result.top[0], labels));
            continue;
        }
        text += result.name + '\n';
        for (const ClassScore& entry : result.top)
            text += "  " + describe(entry, labels);
    }
    return text;
}

nlohmann::ordered_json resultJson(const NetResult& result, const std::vector<std::string>& labels) {
    auto top = nlohmann::ordered_json::array();
    for (const ClassScore& entry : result.top)
        top.push_back({{"class", entry.index},
                       {"label", labelOf(entry, labels)},
                       {"score", entry.score},
                       {"probability", entry.probability}});
    return {{"input", result.name}, {"file", result.file.string()}, {"top", top}, {"error", result.error}};
}

class NetRun final : public Command {
    std::vector<Option> options() override {
        return m_options.withImages({m_options.model(),
                                     {"INPUT", &m_inputs, "Images, folders, videos, or .npy or .pb tensors", true},
                                     {"--out", &m_folder, "A folder for output_N.npy and results.csv"},
                                     {"--save-plan", &m_planFile, "Save the model's path and these settings as a plan"},
                                     traceOption(m_traceFile),
                                     m_options.place(),
                                     m_options.kernels(),
                                     m_options.precision(),
                                     m_options.batch()});
    }

    bool spansRanks() const override { return true; }

    int run(Report report) override {
        NetPlan plan = m_options.open(m_inputs);
        plan.settings.outputFolder = m_folder;
        if (!m_planFile.empty() && cluster().leads()) {
            io::requireOwnOrAbsent(m_planFile, isSavedPlan);
            io::requireNotInput(m_planFile, {&m_options.modelOrPlan(), 1});
            savePlan(*plan.model, plan.settings, m_planFile, m_planFile);
        }
        const auto job = std::make_shared<NetJob>(plan.model, plan.settings, cluster());
        std::vector<NetResult> results;
        runToEnd(
            job,
            [&] {
                for (NetResult& result : job->results.drain()) {
                    if (!result.error.empty())
                        say("Skipped", result.error);
                    results.push_back(std::move(result));
                }
            },
            m_traceFile);
        if (!cluster().leads())
            return 0;

        const NetSummary summary = job->summary.get();
        report.json = {{"items", summary.items},
                       {"failed", summary.failures},
                       {"items_per_s", summary.itemsPerSecond},
                       {"items_by_rank", summary.byRank},
                       {"placement", formatPlacement(summary.placement)},
                       {"measured", toJson(summary.measured)}};
        for (const NetResult& result : results)
            report.json["results"].push_back(resultJson(result, plan.settings.labels));
        report.text = describe(results, plan.settings.labels);
        report.text += fmt::format("Ran {} input{} on {}", summary.items, summary.items == 1 ? "" : "s",
                                   describePlacement(summary.placement));
        if (cluster().size() > 1)
            report.text += fmt::format(" of {} ranks", cluster().size());
        if (summary.items > mostDetailed)
            report.text +=
                withCaveat(fmt::format(", {:.1f} a second", summary.itemsPerSecond), summary.measured.timingCaveat);
        report.text += summary.failures > 0 ? fmt::format("; {} could not be read.\n", summary.failures) : ".\n";
        if (!m_folder.empty())
            report.text += fmt::format("The results are in {}\n", m_folder.string());
        else if (plan.model->classCount() == 0)
            report.text += "Add --out DIR to keep the outputs.\n";
        return 0;
    }

    NetOptions m_options;
    std::vector<std::filesystem::path> m_inputs;
    std::filesystem::path m_folder;
    std::filesystem::path m_planFile;
    std::filesystem::path m_traceFile;
};

const Registration<NetRun> netRunCommand("net", "run", "Run a model on images, video or tensors",
                                         "resnet50.onnx photos --preset imagenet --batch 16 --out results");

} // namespace
} // namespace lamina::cli
