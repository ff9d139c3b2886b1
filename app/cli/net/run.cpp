#include "app/cli/net/options.h"
#include "app/cli/net/performance_report.h"
#include "app/cli/net/result_report.h"
#include "core/io/file/output_file.h"
#include "core/plan/pipeline_balance.h"
#include "core/session/net/inputs.h"
#include "core/session/net/interpreter.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

SavedFiles parseSaved(const std::vector<std::string>& texts) {
    SavedFiles saved{.tensors = texts.empty()};
    for (const std::string& word : splitList(texts)) {
        if (word != "tensors" && word != "annotated" && word != "maps" && word != "all")
            throw InputError(fmt::format("--save takes tensors, annotated, maps or all, not \"{}\".", word));
        saved.tensors |= word == "tensors" || word == "all";
        saved.annotated |= word == "annotated" || word == "all";
        saved.maps |= word == "maps" || word == "all";
    }
    return saved;
}

/// Nothing if the flag was not given.
std::optional<int> countGiven(const char* flag, std::optional<double> value) {
    if (value && !(*value >= 1 && *value <= INT_MAX && *value == std::floor(*value)))
        throw InputError(fmt::format("{} takes a whole number from 1 on, not {}.", flag, *value));
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

class NetRun final : public Command {
    std::vector<Option> options() override {
        return m_options.withImages(
            {m_options.model(),
             {"INPUT", &m_inputs, "Images, folders, videos, .npy or .pb tensors, or a camera such as /dev/video0",
              true},
             {"--out", &m_folder, "A folder for results.csv, output_N.npy and the task's own files"},
             {"--save", &m_saved, "What else goes there: tensors (the default), annotated, maps or all"},
             {"--task", &m_task, "classes, boxes, masks, depth, embedding or raw; default: inferred"},
             {"--min-score", &m_minScore, "What a box must score, from 0 to 1; default: the model's makers'"},
             {"--max-overlap", &m_maxOverlap, "The intersection over union above which the weaker box is dropped"},
             {"--max-boxes", &m_maxBoxes, "The most boxes for one image"},
             {"--frames", &m_frames, "The most frames to take from each video or camera"},
             {"--save-plan", &m_planFile, "Save the model's path and these settings as a plan"},
             traceOption(m_traceFile),
             m_options.place(),
             m_options.kernels(),
             m_options.precision(),
             m_options.batch("chosen for the device and the inputs")});
    }

    bool spansRanks() const override { return true; }

    void applyFlags(NetSettings& settings) const {
        if (!m_saved.empty() && m_folder.empty())
            throw InputError("--save needs a folder: add --out DIR.");
        settings.outputFolder = m_folder;
        settings.saved = parseSaved(m_saved);
        settings.mostFrames = countGiven("--frames", m_frames);
        ResultSettings& results = settings.results;
        results.task = m_task.empty() ? results.task : parseTask(m_task);
        results.minScore = m_minScore ? m_minScore : results.minScore;
        results.maxOverlap = m_maxOverlap ? m_maxOverlap : results.maxOverlap;
        results.maxBoxes = m_maxBoxes ? countGiven("--max-boxes", m_maxBoxes) : results.maxBoxes;
        checkResultSettings(results);
    }

    void reportLimits(const ResultSettings& applied, nlohmann::ordered_json& json) const {
        for (const auto& [flag, key, given, used] :
             {std::tuple("--min-score", "min_score", m_minScore, applied.minScore),
              std::tuple("--max-overlap", "max_overlap", m_maxOverlap, applied.maxOverlap),
              std::tuple("--max-boxes", "max_boxes", m_maxBoxes, std::optional<double>(applied.maxBoxes))}) {
            if (used)
                json[key] = *used;
            else if (given)
                say("Warning", fmt::format("{} has no effect on this model's outputs.", flag));
        }
    }

    [[nodiscard]] std::string adviceOnFiles(Task task) const {
        if (!m_folder.empty())
            return fmt::format("The results are in {}\n", m_folder.string());
        if (task == Task::Raw || task == Task::Embedding)
            return "Add --out DIR to keep the outputs.\n";
        return task == Task::Classes ? "" : "Add --out DIR --save all to keep the results, with pictures of them.\n";
    }

    int run(Report report) override {
        NetPlan plan = m_options.open(m_inputs);
        applyFlags(plan.settings);
        const bool live = hasCamera(m_inputs);
        plan.settings.outlines = report.printsJson;
        plan.settings.compares = true;
        if (live && !m_frames)
            say("Note", "The camera runs until Ctrl-C, which keeps the results.");
        if (!m_planFile.empty() && cluster().leads()) {
            io::requireOwnOrAbsent(m_planFile, isSavedPlan);
            io::requireNotInput(m_planFile, {&m_options.modelOrPlan(), 1});
            savePlan(*plan.model, plan.settings, m_planFile, m_planFile);
        }
        const auto job = std::make_shared<NetJob>(plan.model, plan.settings, cluster());
        std::vector<NetResult> results;
        auto listed = nlohmann::ordered_json::array();
        runToEnd(
            job,
            [&] {
                for (NetResult& result : job->results.drain()) {
                    if (!result.error.empty())
                        say("Skipped", result.error);
                    if (report.printsJson) // Now, while this thread has nothing else to do.
                        listed.push_back(ResultReport{{}, {}, plan.settings.labels}.json(result));
                    results.push_back(std::move(result));
                }
            },
            m_traceFile, live);
        if (!cluster().leads())
            return 0;

        const NetSummary summary = job->summary.get();
        if (summary.items == 0)
            throw RunError("Interrupted.");
        const Task task = std::ranges::find(results, "", &NetResult::error)->findings.task;
        report.json = {{"task", nameOf(task)},
                       {"items", summary.items},
                       {"failed", summary.failures},
                       {"items_per_s", summary.itemsPerSecond},
                       {"batch", summary.batch},
                       {"items_by_rank", summary.byRank},
                       {"placement", formatPlacement(summary.placement)},
                       {"measured", toJson(summary.measured)}};
        reportLimits(summary.applied, report.json);
        const std::vector<std::vector<vision::Neighbour>> nearest = job->nearest.get();
        const ResultReport found{results, nearest, plan.settings.labels};
        if (report.printsJson) {
            for (std::size_t index = 0; index < results.size() && !nearest.empty(); ++index)
                found.addNearest(results[index], listed[index]);
            report.json["results"] = std::move(listed);
            return 0;
        }
        report.text = found.text();
        report.text += fmt::format("Ran {} input{} on {}", summary.items, summary.items == 1 ? "" : "s",
                                   describePlacement(summary.placement));
        if (cluster().size() > 1)
            report.text += fmt::format(" of {} ranks", cluster().size());
        if (summary.items > mostDetailed)
            report.text +=
                withCaveat(fmt::format(", {:.1f} a second", summary.itemsPerSecond), summary.measured.timingCaveat);
        report.text += summary.failures > 0 ? fmt::format("; {} could not be read.\n", summary.failures) : ".\n";
        report.text += adviceOnFiles(task);
        return 0;
    }

    NetOptions m_options;
    std::vector<std::filesystem::path> m_inputs;
    std::filesystem::path m_folder;
    std::vector<std::string> m_saved;
    std::string m_task;
    std::optional<double> m_minScore;
    std::optional<double> m_maxOverlap;
    std::optional<double> m_maxBoxes;
    std::optional<double> m_frames;
    std::filesystem::path m_planFile;
    std::filesystem::path m_traceFile;
};

const Registration<NetRun> netRunCommand("net", "run", "Run a model on images, video or tensors",
                                         "resnet50.onnx photos --preset imagenet --out results");

} // namespace
} // namespace lamina::cli
