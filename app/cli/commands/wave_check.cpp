#include "app/cli/command.h"
#include "app/cli/commands/wave_options.h"
#include "core/session/wave_report.h"
#include "core/wave/cell_size.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

std::string layerLines(const WaveModel& model, std::size_t index) {
    const Grid& grid = model.grid(index);
    const wave::StepLimit& limit = model.layers[index].limit;
    std::string text = fmt::format(
        "Layer   {}: {} × {} cells of {}, {}, {:.0f}% water, {} MiB\n", model.scenario.layers[index].name, grid.nx,
        grid.ny, wave::formatCellSize(grid), model.floods(index) ? "nonlinear" : "linear",
        100 * static_cast<double>(model.setup.layers[index].basin->wetCells) / static_cast<double>(grid.size()),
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

class WaveCheck final : public Command {
    std::vector<Option> options() override { return {{"scenario", &m_scenario, "A scenario file", true}}; }

    int run(Report report) override {
        const auto model = requireRunnable(openScenario(m_scenario));
        report.json = nlohmann::ordered_json::parse(describeWave(*model));
        std::string& text = report.text;
        text = fmt::format("{} is ready to run: {} in {} steps.\n", model->title(),
                           wave::formatDuration(model->scenario.durationSeconds), model->steps);
        for (std::size_t index = 0; index < model->layers.size(); ++index)
            text += layerLines(*model, index);
        text += fmt::format("Source  moves the sea by {:+.3g} to {:+.3g} m", model->lowestSource, model->highestSource);
        if (!model->faults.empty())
            text += fmt::format("; Mw {:.2f}", wave::momentMagnitude(model->faults));
        text += '\n';
        for (std::size_t index = 0; const wave::GaugeSite& site : model->setup.gauges)
            text += fmt::format("Gauge   {}: {}\n", model->scenario.gauges[index++].name, siteText(*model, site));
        return 0;
    }

    std::filesystem::path m_scenario;
};

const Registration<WaveCheck> registration("wave", "check", "Read a scenario and report problems, without running it",
                                           "tohoku2011.toml");

} // namespace
} // namespace lamina::cli
