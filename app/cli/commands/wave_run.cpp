#include "app/cli/command.h"
#include "core/session/wave_job.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

std::string gaugeTable(const WaveModel& model, const WaveSummary& summary) {
    std::size_t width = 5;
    for (const wave::Gauge& gauge : model.scenario.gauges)
        width = std::max(width, gauge.name.size());
    constexpr std::string_view row = "{:<{}}  {:>12}  {:>9}  {:>12}\n";
    std::string text = model.gauges.empty() ? "" : fmt::format(row, "Gauge", width, "Arrival", "Highest", "At");
    for (std::size_t index = 0; index < model.gauges.size(); ++index) {
        const std::string& name = model.scenario.gauges[index].name;
        const wave::GaugeSummary& gauge = summary.gauges[index];
        text += !model.gauges[index].site.records()
                    ? fmt::format(row, name, width, "-", "-", "-")
                    : fmt::format(
                          row, name, width, gauge.arrivalSeconds ? wave::formatDuration(*gauge.arrivalSeconds) : "none",
                          fmt::format("{:.3f} m", gauge.highest.metres), wave::formatDuration(gauge.highest.seconds));
    }
    return text;
}

class WaveRun final : public Command {
    std::vector<Option> options() override {
        return {{"scenario", &m_scenario, "A scenario file", true},
                {"--out", &m_folder, "The folder for the results", true},
                placeOption(m_rules)};
    }

    int run(Report report) override {
        if (m_folder.empty())
            throw InputError("--out must name a folder.");
        const auto model = openScenario(m_scenario);
        for (const std::string& warning : model->warnings)
            fmt::print(stderr, "Warning: {}\n", warning);
        const auto job = std::make_shared<WaveJob>(
            model, WaveSettings{.placement = parsePlacement(m_rules, model->scenario.layers.size()),
                                .outputFolder = m_folder});
        runToEnd(job);

        const WaveSummary summary = job->summary.get();
        report.json = nlohmann::ordered_json::parse(describeWave(*model, &summary));
        report.text = fmt::format("{}: {} in {} steps on {}, {:.3g} s ({:.3g} Gcell/s).\n", model->title(),
                                  wave::formatDuration(summary.steps * model->stepSeconds), summary.steps,
                                  summary.device.id, summary.computeSeconds, summary.gigacellsPerSecond(*model));
        report.text += gaugeTable(*model, summary);
        report.text +=
            fmt::format("The highest water was {:.3g} m, at {}.\nThe results are in {}\n", summary.maxHeightMetres,
                        wave::formatPosition(summary.maxHeightPosition), m_folder.string());
        return 0;
    }

    std::filesystem::path m_scenario;
    std::filesystem::path m_folder;
    std::vector<std::string> m_rules;
};

const Registration<WaveRun> registration("wave", "run", "Run a scenario, and write gauges, maps and snapshots",
                                         "tohoku2011.toml --out results --place cuda:0");

} // namespace
} // namespace lamina::cli
