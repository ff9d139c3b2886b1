#include "core/session/wave/run.h"
#include "app/cli/command.h"
#include "core/session/scenario/files.h"
#include "core/session/scenario/machines.h"
#include "core/session/scenario/prepare.h"
#include "core/session/scenario/ranks.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <csignal>

namespace lamina::cli {
namespace {

std::string gaugeTable(const WaveModel& model, const WaveSummary& summary) {
    std::size_t width = 5;
    for (const wave::Gauge& gauge : model.scenario.gauges)
        width = std::max(width, gauge.name.size());
    constexpr std::string_view row = "{:<{}}  {:>12}  {:>9}  {:>12}\n";
    std::string text = summary.gauges.empty() ? "" : fmt::format(row, "Gauge", width, "Arrival", "Highest", "At");
    for (std::size_t index = 0; index < summary.gauges.size(); ++index) {
        const std::string& name = model.scenario.gauges[index].name;
        const wave::GaugeSummary& gauge = summary.gauges[index];
        text += std::isnan(gauge.highest.metres)
                    ? fmt::format(row, name, width, "-", "-", "-")
                    : fmt::format(
                          row, name, width, gauge.arrivalSeconds ? wave::formatDuration(*gauge.arrivalSeconds) : "none",
                          fmt::format("{:.3f} m", gauge.highest.metres), wave::formatDuration(gauge.highest.seconds));
    }
    return text;
}

std::string placeOf(const wave::LayerLayout& layout) {
    constexpr std::size_t mostListed = 4;
    if (layout.strips.size() == 1)
        return layout.strips.front().label();
    if (layout.strips.size() > mostListed)
        return fmt::format("{} devices", layout.strips.size());
    std::vector<std::string> strips;
    for (const wave::Strip& strip : layout.strips)
        strips.push_back(fmt::format("{} (rows {}-{})", strip.label(), strip.rows.first + 1, strip.rows.end));
    return fmt::format("{}", fmt::join(strips, ", "));
}

std::string floodText(double squareMetres, const std::optional<wave::RunUp>& runUp) {
    return (runUp ? fmt::format("run-up {:.3g} m; ", runUp->heightMetres) : "") + wave::formatArea(squareMetres) +
           " flooded";
}

std::string layerLine(const WaveModel& model, const WaveSummary& summary, std::size_t index) {
    const WaveLayerSummary& layer = summary.layers[index];
    std::string text = fmt::format("Layer \"{}\" on {}: highest water {:.3g} m, at {}",
                                   model.scenario.layers[index].name, placeOf(layer.layout), layer.maxHeightMetres,
                                   wave::formatPosition(model.grid(index), layer.maxHeightPosition));
    if (layer.floodedSquareMetres > 0)
        text += "; " + floodText(layer.floodedSquareMetres, layer.highestRunUp);
    return text + ".\n";
}

class WaveRun final : public Command {
    std::vector<Option> options() override {
        return {{"SCENARIO", &m_scenario, "A scenario file, or a COMCOT project's comcot.ctl", true},
                {"--out", &m_folder, "The folder for the results. An unfinished run there goes on", true},
                placeOption(m_rules),
                traceOption(m_traceFile),
                {"--replay-frames", &m_replayFrames, "Frames kept for the window to replay, or 0; default 60"},
                {"--comcot-output", &m_comcotOutput, "Also write COMCOT's output files, in DIR/comcot_output"},
                {"--resume", &m_resume, "Leave a finished run as it is, but for the scores of changed records"},
                {"--overwrite", &m_overwrite, "Discard the run that the folder has, of whatever scenario"},
                {"--detach", &m_detach, "Return once a host has started the run. The same command picks it up"}};
    }

    bool spansRanks() const override { return true; }

    int run(Report report) override {
        if (!cluster().leads()) {
            // `mpirun` and Slurm signal every rank, and the leader needs the others for its last checkpoint.
            std::signal(SIGINT, SIG_IGN);
            std::signal(SIGTERM, SIG_IGN);
            serveWave(cluster(), m_rules);
            return 0;
        }
        if (m_folder.empty())
            throw InputError("--out must name a folder.");
        if (m_resume && m_overwrite)
            throw InputError("Give --resume or --overwrite, but not both.");
        if (m_replayFrames < 0)
            throw InputError("--replay-frames cannot be negative.");
        wave::Scenario scenario = openAsScenario(m_scenario);
        scenario.comcotOutput = scenario.comcotOutput || m_comcotOutput;
        const Placement placement = parsePlacement(m_rules, scenario.layers.size());
        const std::string host = hostOfRun(placement);
        if (m_detach && host.empty())
            throw InputError("--detach is for a run on another machine, as with --place cuda:0@gpubox.");
        const std::shared_ptr<const WaveModel> model = prepareWave(scenario, nullptr, placement, cluster());
        for (const std::string& note : model->notes)
            say("Note", note);
        for (const wave::TermChoice& choice : model->physics)
            if (choice.on && choice.automatic && choice.cost > 1)
                say("Note", choice.text());
        for (const std::string& warning : model->warnings)
            say("Warning", warning);
        if (!model->whyNotRunnable.empty())
            throw InputError(model->whyNotRunnable);
        using Earlier = WaveRequest::Earlier;
        const Earlier earlier = m_resume ? Earlier::Resume : m_overwrite ? Earlier::Overwrite : Earlier::Repeat;
        const auto job =
            std::make_shared<WaveRunJob>(model, WaveRequest{placement, m_folder, earlier, m_replayFrames}, cluster());
        fmt::print(stderr, "{}", printable(job->remark()));
        WaveJob* const stepping = job->stepping();
        if (stepping)
            stepping->leftToHost = m_detach;
        const auto poll = [&] {
            if (stepping && stopIsComing())
                stepping->checkpointWanted = true;
        };
        // A run that has finished earlier keeps its trace.
        runToEnd(job, poll, stepping ? m_traceFile : "");

        if (stepping && m_detach) {
            report.json = {{"status", "running"}, {"host", host}};
            report.text = fmt::format("{} is running on {}. Give the same command without --detach to follow it, and "
                                      "to fetch its results.\n",
                                      model->title(), host);
            return 0;
        }
        report.json = nlohmann::ordered_json::parse(job->report());
        if (!stepping) {
            report.text = fmt::format("The run in {} has already finished.\n", m_folder.string());
            return 0;
        }
        const WaveSummary summary = stepping->summary.get();
        report.text = fmt::format("{}: {} in {} steps on {}{}, {:.3g} s ({:.3g} Gcell/s).\n", model->title(),
                                  wave::formatDuration(summary.steps * model->setup.stepSeconds), summary.steps,
                                  fmt::join(summary.devices(), ", "),
                                  summary.ranks > 1 ? fmt::format(" of {} ranks", summary.ranks) : "",
                                  summary.computeSeconds, summary.gigacellsPerSecond(*model));
        report.text += gaugeTable(*model, summary);
        for (std::size_t index = 0; index < summary.layers.size(); ++index)
            report.text += layerLine(*model, summary, index);
        const auto floods = [](const WaveLayerSummary& layer) { return layer.floodedSquareMetres > 0; };
        if (std::ranges::count_if(summary.layers, floods) > 1)
            report.text +=
                fmt::format("In all: {}.\n", floodText(summary.floodedSquareMetres(), summary.highestRunUp()));
        report.text += fmt::format("The volume balances to {:.1e} of the wave's.\nThe results are in {}\n",
                                   std::abs(summary.volume->error()), m_folder.string());
        return 0;
    }

    std::filesystem::path m_scenario;
    std::filesystem::path m_folder;
    std::filesystem::path m_traceFile;
    std::vector<std::string> m_rules;
    int m_replayFrames = io::usualReplayFrames;
    bool m_comcotOutput = false;
    bool m_resume = false;
    bool m_overwrite = false;
    bool m_detach = false;
};

const Registration<WaveRun> waveRunCommand("wave", "run", "Run a scenario, and write gauges, maps and snapshots",
                                           "tohoku2011.toml --out results --place cuda:0");

} // namespace
} // namespace lamina::cli
