#include "core/wave/benchmark.h"

#include "core/run/stopwatch.h"
#include "core/wave/simulation.h"

#include <algorithm>
#include <cmath>

namespace lamina::wave {
namespace {

Basin restlessOcean(int nx, int ny) {
    const double cell = 60.0 / std::max(nx, ny);
    Relief relief{.grid = {nx, ny, 150, -10, cell, cell}};
    relief.elevation.resize(relief.grid.size());
    std::vector<float> uplift(relief.grid.size());
    std::vector<float> ripple(std::max(nx, ny));
    for (float phase = 0; float& value : ripple)
        value = std::sin(phase += 0.11F);
    for (int j = 0; j < ny; ++j)
        for (int i = 0; i < nx; ++i) {
            relief.elevation[relief.grid.index({i, j})] = -4000 + 1500 * ripple[i / 8] * ripple[j / 6];
            uplift[relief.grid.index({i, j})] = ripple[i] * ripple[j];
        }
    return fillBasin(relief, std::move(uplift), 0);
}

} // namespace

BenchmarkResult benchmark(const Device& device, int nx, int ny, double seconds) {
    const Basin basin = restlessOcean(nx, ny);
    SimulationSettings settings{.layerName = "benchmark", .stepSeconds = chooseStepSeconds(basin.limit.seconds)};
    for (const double along : {0.2, 0.4, 0.6, 0.8})
        settings.gauges.push_back(
            locateGauge(basin.grid, basin.depth, {basin.grid.lon(along * nx), basin.grid.lat(along * ny)}));
    Simulation simulation(device, basin, settings);

    constexpr int warmUpSteps = 4;
    const Stopwatch warmUp;
    simulation.advance(warmUpSteps);
    const int steps = warmUp.seconds() > seconds / 16 ? warmUpSteps : Simulation::longestBlock;
    std::vector<double> times;
    for (const Stopwatch total; times.size() < 3 || total.seconds() < seconds;) {
        const Stopwatch block;
        simulation.advance(steps);
        times.push_back(block.seconds() / steps);
    }
    std::ranges::sort(times);
    const double median = times[times.size() / 2];
    return {simulation.step() - warmUpSteps, median, static_cast<double>(basin.grid.size()) / median / 1e9};
}

} // namespace lamina::wave
