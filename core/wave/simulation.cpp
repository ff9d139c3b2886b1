#include "core/wave/simulation.h"

#include "kernels/api/error.h"
#include "kernels/api/wave_scheme.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

namespace lamina::wave {

std::uint64_t deviceBytes(const Grid& grid) {
    return scheme::Layout({.grid = grid, .region = grid.whole()}).size() * scheme::bytesPerCell;
}

Simulation::Simulation(const Device& device, const Basin& basin, SimulationSettings settings)
    : m_grid(basin.grid), m_settings(std::move(settings)),
      // Shoaling and focusing multiply a wave by tens; an instability multiplies it without end.
      m_runawayMetres(1000 * std::max({basin.highestSurface, -basin.lowestSurface, 0.1F})) {
    const DeviceInfo& info = device.info();
    if (info.memoryBytes > 0 && deviceBytes(m_grid) > info.memoryBytes)
        throw RunError(fmt::format("Layer \"{}\" needs {} MiB, but {} has {} MiB.", m_settings.layerName,
                                   deviceBytes(m_grid) >> 20, info.id, info.memoryBytes >> 20));
    WaveStageSpec spec{.grid = m_grid,
                       .region = m_grid.whole(),
                       .boundary = m_settings.boundary,
                       .stepSeconds = m_settings.stepSeconds,
                       .arrivalThreshold = static_cast<float>(m_settings.arrivalThresholdMetres),
                       .depth = basin.depth,
                       .surface = basin.uplift};
    for (const GaugeSite& gauge : m_settings.gauges)
        for (const GaugeSite::Share& share : gauge.shares) {
            spec.probes.push_back(share.cell);
            m_samples.push_back(basin.uplift[m_grid.index(share.cell)]);
        }
    m_probeCount = spec.probes.size();
    m_firstRow = interpolate(0, 1);
    device.adoptThread();
    m_stage = device.compile(spec);
}

GaugeRows Simulation::advance(int steps) {
    assert(steps > 0 && steps <= longestBlock);
    m_samples.resize(steps * m_probeCount);
    m_stage->advance(steps, m_samples);
    const double goodSeconds = seconds();
    m_step += steps;
    if (const std::optional<Cell> cell = m_stage->findRunaway(m_runawayMetres))
        throw RunError(fmt::format("The wave diverged in layer \"{}\" at column {}, row {} ({}), between {:g} and {:g} "
                                   "s. Give a shorter time_step_s.",
                                   m_settings.layerName, cell->i + 1, cell->j + 1,
                                   formatPosition({m_grid.lon(cell->i), m_grid.lat(cell->j)}), goodSeconds, seconds()));
    return interpolate(m_step - steps + 1, steps);
}

GaugeRows Simulation::interpolate(int firstStep, int steps) const {
    GaugeRows rows{firstStep, steps, {}};
    rows.metres.reserve(steps * m_settings.gauges.size());
    auto sample = m_samples.begin();
    for (int step = 0; step < steps; ++step)
        for (const GaugeSite& gauge : m_settings.gauges) {
            float metres = gauge.records() ? 0 : std::numeric_limits<float>::quiet_NaN();
            for (const GaugeSite::Share& share : gauge.shares)
                metres += share.weight * *sample++;
            rows.metres.push_back(metres);
        }
    return rows;
}

void Simulation::read(const WaveView& view, std::vector<float>& values) {
    values.resize(view.size());
    m_stage->read(view, values);
    if (view.field == WaveField::Arrival)
        for (float& value : values)
            value = static_cast<float>(value * m_settings.stepSeconds);
}

std::vector<float> Simulation::read(WaveField field) {
    std::vector<float> values;
    read({field, m_grid.whole()}, values);
    return values;
}

} // namespace lamina::wave
