#include "core/session/scenario/check.h"
#include "app/cli/command.h"
#include "core/session/scenario/estimate.h"
#include "core/session/scenario/files.h"
#include "core/session/wave/run_json.h"
#include "core/wave/geo/cell_size.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace lamina::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int exitBadInput = 2;

Json describeProblem(const WaveCheck& check, const WaveProblem& problem) {
    constexpr std::array levels{"error", "warning", "note"};
    Json json{
        {"level", levels.at(static_cast<std::size_t>(problem.level))}, {"code", problem.code}, {"text", problem.text}};
    const auto [kind, index] = problem.part;
    if (kind == ScenarioPart::Kind::Layer)
        json["layer"] = check.scenario.layers[index].name;
    if (kind == ScenarioPart::Kind::Fault)
        json["fault"] = index + 1;
    if (kind == ScenarioPart::Kind::Gauge)
        json["gauge"] = check.scenario.gauges[index].name;
    if (const std::optional<wave::Extent>& place = problem.place)
        json["extent"] = {place->west, place->east, place->south, place->north};
    json["fixes"] = Json::array();
    for (const WaveFix& fix : problem.fixes)
        json["fixes"].push_back(fix.text);
    return json;
}

void printProblem(const WaveProblem& problem) {
    constexpr std::array levels{"Error", "Warning", "Note"};
    fmt::print(stderr, "{}: {}\n", levels.at(static_cast<std::size_t>(problem.level)), problem.text);
    for (const char* lead = problem.level == WaveProblem::Level::Note ? "Option:" : "Fix:";
         const WaveFix& fix : problem.fixes)
        fmt::print(stderr, "  {} {}.\n", std::exchange(lead, "or:"), fix.text);
}

std::string layerLines(const WaveModel& model, std::size_t index) {
    const Grid& grid = model.grid(index);
    const StepLimit& limit = model.setup.layers[index].limit;
    std::string text = fmt::format(
        "Layer   {}: {} × {} cells of {}, {}, {:.0f}% water, {} MiB\n", model.scenario.layers[index].name, grid.nx,
        grid.ny, wave::formatCellSize(grid), model.wetsAndDries(index) ? "nonlinear" : "linear",
        100 * static_cast<double>(model.setup.layers[index].initial->wetCells) / static_cast<double>(grid.size()),
        (wave::deviceBytes(model.setup, index) >> 20) + 1);
    text += fmt::format("        steps of {:.4g} s", model.setup.stepSeconds / model.setup.stepsPerTopStep(index));
    if (std::isfinite(limit.seconds))
        text +=
            fmt::format("; the water at {} allows {:.4g} s",
                        wave::formatPosition(grid, {grid.lon(limit.cell.i), grid.lat(limit.cell.j)}), limit.seconds);
    return text + "\n";
}

std::string siteText(const WaveModel& model, const wave::GaugeSite& site) {
    if (!site.records())
        return "records nothing";
    return fmt::format("in layer {}, {}", model.scenario.layers[site.layer].name,
                       site.depthMetres > 0 ? fmt::format("in {:.4g} m of water", site.depthMetres) : "on land");
}

std::string modelLines(const WaveModel& model) {
    std::string text = fmt::format("{} is ready to run: {} in {} steps.\n", model.title(),
                                   wave::formatDuration(model.scenario.durationSeconds), model.steps);
    for (std::size_t index = 0; index < model.layers.size(); ++index)
        text += layerLines(model, index);
    text += fmt::format("Source  moves the sea by {:+.3g} to {:+.3g} m", model.lowestSource, model.highestSource);
    if (!model.faults.empty())
        text += fmt::format("; Mw {:.2f}", wave::momentMagnitude(model.faults));
    text += '\n';
    for (const char* lead = "Physics"; const wave::TermChoice& choice : model.physics)
        text += fmt::format("{:8}{}\n", std::exchange(lead, ""), choice.text());
    for (std::size_t index = 0; const wave::GaugeSite& site : model.setup.gauges)
        text += fmt::format("Gauge   {}: {}\n", model.scenario.gauges[index++].name, siteText(model, site));
    return text;
}

class CheckWave final : public Command {
    std::vector<Option> options() override {
        return {{"SCENARIO", &m_scenario, "A scenario file, a COMCOT project or a bare grid", true},
                placeOption(m_rules)};
    }

    int run(Report report) override {
        wave::Scenario scenario = openAsScenario(m_scenario);
        const Placement placement = parsePlacement(m_rules, scenario.layers.size());
        const auto check = checkWave(std::move(scenario), nullptr, placement);
        if (check->whole)
            report.json = Json::parse(describeWave(*check->model));
        report.json["runnable"] = !check->whyNotRunnable();
        report.json["problems"] = Json::array();
        for (const WaveProblem& problem : check->problems) {
            printProblem(problem);
            report.json["problems"].push_back(describeProblem(*check, problem));
        }
        if (check->whyNotRunnable())
            return exitBadInput;

        const WaveEstimate estimate = estimateWave(*check->model);
        const WaveTimeEstimate time = estimateWaveTime(*check->model, placement);
        report.json["estimate"] = {{"memory_bytes", estimate.memoryBytes()},
                                   {"device_bytes", estimate.deviceBytes},
                                   {"disk_bytes", estimate.diskBytes},
                                   {"compute_s", time.seconds},
                                   {"devices", time.devices}};
        report.text =
            modelLines(*check->model) +
            fmt::format("Needs   {} of memory, up to {} of disk, and {} on {} (predicted{})\n",
                        roughBytes(estimate.memoryBytes()), roughBytes(estimate.diskBytes), roughDuration(time.seconds),
                        fmt::join(time.devices, " and "), time.timedWhileBusy ? " on a busy machine" : "");
        if (const std::string terms = wave::costlyTerms(check->model->physics); !terms.empty()) {
            const double seconds = estimateWaveTime(withLongWaves(*check->model), placement).seconds;
            report.json["estimate"]["long_wave_compute_s"] = seconds;
            report.text += fmt::format("        Without {}, it would take {}.\n", terms, roughDuration(seconds));
        }
        return 0;
    }

    std::filesystem::path m_scenario;
    std::vector<std::string> m_rules;
};

const Registration<CheckWave>
    checkWaveCommand("wave", "check", "List a scenario's problems, their fixes and its costs, without running it",
                     "tohoku2011.toml");

} // namespace
} // namespace lamina::cli
