#include "app/cli/command.h"
#include "core/session/wave_summary.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class WaveCheck final : public Command {
    std::vector<Option> options() override { return {{"scenario", &m_scenario, "A scenario file", true}}; }

    int run(Report report) override {
        const auto model = openScenario(m_scenario);
        for (const std::string& warning : model->warnings)
            fmt::print(stderr, "Warning: {}\n", warning);
        if (!model->obstacle.empty())
            throw InputError(model->obstacle);
        report.json = nlohmann::ordered_json::parse(describeWave(*model));

        const wave::Basin& basin = *model->basin;
        const Grid& grid = basin.grid;
        std::string& text = report.text;
        text = fmt::format("{} is ready to run.\n", model->title());
        text += fmt::format("Layer   {}: {} × {} cells of {:.4g}′, {:.0f}% water, {} MiB\n", model->layer().name,
                            grid.nx, grid.ny, grid.cellLon * 60,
                            100 * static_cast<double>(basin.wetCells) / static_cast<double>(grid.size()),
                            (wave::deviceBytes(model->setup(), 0) >> 20) + 1);
        text += fmt::format("Steps   {} of {:.4g} s, for {}; the water at {} allows {:.4g} s\n", model->steps,
                            model->stepSeconds, wave::formatDuration(model->scenario.durationSeconds),
                            wave::formatPosition({grid.lon(model->limit.cell.i), grid.lat(model->limit.cell.j)}),
                            model->limit.seconds);
        text += fmt::format("Source  moves the sea by {:+.3g} to {:+.3g} m", basin.lowestSurface, basin.highestSurface);
        if (!model->faults.empty())
            text += fmt::format("; Mw {:.2f}", wave::momentMagnitude(model->faults));
        text += '\n';
        for (std::size_t index = 0; const WaveGauge& gauge : model->gauges)
            text += fmt::format("Gauge   {}: {}\n", model->scenario.gauges[index++].name,
                                gauge.site.records() ? fmt::format("in {:.0f} m of water", gauge.site.depthMetres)
                                                     : "records nothing");
        return 0;
    }

    std::filesystem::path m_scenario;
};

const Registration<WaveCheck> registration("wave", "check", "Read a scenario and report problems, without running it",
                                           "tohoku2011.toml");

} // namespace
} // namespace lamina::cli
