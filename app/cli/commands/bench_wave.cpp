#include "app/cli/command.h"
#include "core/wave/benchmark.h"
#include "core/wave/predictor.h"
#include "kernels/api/error.h"
#include "kernels/api/host.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <sstream>

namespace lamina::cli {
namespace {

Grid parseSize(const std::string& text) {
    Grid grid;
    char cross = 0;
    std::istringstream stream(text);
    if (!(stream >> grid.nx >> cross >> grid.ny) || !stream.eof() || std::tolower(cross) != 'x' || grid.nx < 3 ||
        grid.ny < 3)
        throw InputError(fmt::format("--size is \"{}\", but must be like 4096x4096, with sides of 3 or more.", text));
    if (grid.size() > std::numeric_limits<int>::max() / 2 || grid.size() * 3 * sizeof(float) > hostMemoryBytes())
        throw InputError(fmt::format("A grid of {} is more than this computer can hold.", text));
    return grid;
}

class BenchWave final : public Command {
    std::vector<Option> options() override {
        return {{"--size", &m_size, "Cells east by north, as NXxNY (default 4096x4096)"},
                placeOption(m_rules),
                {"--equations", &m_equations, "linear (the default), or nonlinear with friction"},
                {"--seconds", &m_seconds, "How long to measure (default 1)"}};
    }

    int run(Report report) override {
        if (m_equations != "linear" && m_equations != "nonlinear")
            throw InputError(fmt::format("--equations is \"{}\", but must be linear or nonlinear.", m_equations));
        if (!(m_seconds > 0 && m_seconds <= 60))
            throw InputError("--seconds must be more than 0, and at most 60.");
        const Grid grid = parseSize(m_size);
        const Placement placement = parsePlacement(m_rules, 1);
        const wave::Setup sea =
            wave::restlessOcean(grid.nx, grid.ny, m_equations == "linear" ? Equations::Linear : Equations::Nonlinear);
        const Device& device = *wave::chooseDevices(sea, placement).front();
        const wave::BenchmarkResult result = wave::benchmark(sea, {&device}, m_seconds);
        report.json = {{"gcells_per_s", result.gigacellsPerSecond},
                       {"step_ms", result.stepSeconds * 1e3},
                       {"steps", result.steps},
                       {"nx", grid.nx},
                       {"ny", grid.ny},
                       {"equations", m_equations},
                       {"device", device.info().id},
                       {"device_name", device.info().name},
                       {"memory_bytes", wave::deviceBytes(sea, 0)}};
        report.text =
            fmt::format("{:.4g} Gcell/s: {:.4g} ms a step for {} × {} cells on {} ({})\n", result.gigacellsPerSecond,
                        result.stepSeconds * 1e3, grid.nx, grid.ny, device.info().id, device.info().name);
        return 0;
    }

    std::string m_size = "4096x4096";
    std::vector<std::string> m_rules;
    std::string m_equations = "linear";
    double m_seconds = 1;
};

const Registration<BenchWave> registration("bench", "wave", "Time the wave solver, with maxima and arrival times on",
                                           "--size 4096x4096 --place cuda:0");

} // namespace
} // namespace lamina::cli
