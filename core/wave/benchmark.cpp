#include "core/wave/benchmark.h"

#include "core/wave/simulation.h"
#include "core/wave/time_step.h"

#include <algorithm>
#include <cmath>

namespace lamina::wave {

Setup restlessOcean(int nx, int ny, Equations equations) {
    const double cell = 60.0 / std::max(nx, ny);
    Relief relief{.grid = {nx, ny, 150, -10, cell, cell}};
    const Grid& grid = relief.grid;
    relief.elevation.resize(grid.size());
    std::vector<float> uplift(grid.size());
    std::vector<float> ripple(std::max(nx, ny));
    for (float phase = 0; float& value : ripple)
        value = std::sin(phase += 0.11F);
    for (int j = 0; j < ny; ++j)
        for (int i = 0; i < nx; ++i) {
            relief.elevation[grid.index({i, j})] = -4000 + 1500 * ripple[i / 8] * ripple[j / 6];
            uplift[grid.index({i, j})] = ripple[i] * ripple[j];
        }
    Setup setup{.layers = {{.name = "benchmark",
                            .basin = std::make_shared<Basin>(fillBasin(relief, std::move(uplift), 0, equations)),
                            .manning = {0.025F}}}};
    for (const double along : {0.2, 0.4, 0.6, 0.8})
        setup.gauges.push_back(locateGauge(setup, {grid.lon(along * nx), grid.lat(along * ny)}));
    planSteps(setup);
    return setup;
}

BenchmarkResult benchmark(const Setup& setup, const std::vector<const Device*>& devices, double seconds) {
    Simulation simulation(setup, devices);
    constexpr int shortBlock = 4;
    simulation.advance(shortBlock); // Drivers load or compile kernels as they are first launched.
    const Stopwatch warmUp;
    simulation.advance(shortBlock);
    const int steps = warmUp.seconds() > seconds / 16 ? shortBlock : Simulation::longestBlock;
    std::vector<double> times;
    for (const Stopwatch total; times.size() < 3 || total.seconds() < seconds;) {
        const Stopwatch block;
        simulation.advance(steps);
        times.push_back(block.seconds() / steps);
    }
    std::ranges::sort(times);
    const double median = times[times.size() / 2];
    double cells = 0;
    for (std::size_t layer = 0; layer < setup.layers.size(); ++layer) {
        cells += static_cast<double>(setup.grid(layer).size()) * setup.stepsPerTopStep(layer);
        if (const std::optional<Nest>& nest = setup.layers[layer].nest)
            cells -= static_cast<double>(nest->window.size()) * setup.stepsPerTopStep(nest->parent);
    }
    return {static_cast<int>(times.size()) * steps, median, cells / median / 1e9};
}

} // namespace lamina::wave
