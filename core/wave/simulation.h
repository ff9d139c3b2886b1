#pragma once

#include "core/wave/basin.h"
#include "kernels/api/device.h"

namespace lamina::wave {

struct SimulationSettings {
    std::string layerName;
    double stepSeconds = 0;
    double arrivalThresholdMetres = 0.01;
    Boundary boundary = Boundary::Open;
    std::vector<GaugeSite> gauges;
};

/// Gauge readings for a run of steps.
struct GaugeRows {
    int firstStep = 0;
    int steps = 0;
    std::vector<float> metres; ///< A row per step, a column per gauge; NaN for one that records nothing.
};

/// What a layer needs on its device.
std::uint64_t deviceBytes(const Grid& grid);

/// A wave on a device. It belongs to the thread that made it, which the device adopts.
class Simulation {
public:
    /// The most steps that advance takes at once, and so the longest that divergence goes unseen.
    static constexpr int longestBlock = 64;

    Simulation(const Device& device, const Basin& basin, SimulationSettings settings);

    [[nodiscard]] int step() const { return m_step; }
    [[nodiscard]] double seconds() const { return m_step * m_settings.stepSeconds; }

    /// The gauges at step 0.
    [[nodiscard]] const GaugeRows& firstRow() const { return m_firstRow; }

    /// Throws RunError, naming the layer, cell and time, if the wave diverges.
    GaugeRows advance(int steps);

    /// Resizes `values`. Arrivals are in seconds.
    void read(const WaveView& view, std::vector<float>& values);
    std::vector<float> read(WaveField field);

private:
    [[nodiscard]] GaugeRows interpolate(int firstStep, int steps) const;

    Grid m_grid;
    SimulationSettings m_settings;
    float m_runawayMetres;
    std::unique_ptr<WaveStage> m_stage;
    std::size_t m_probeCount = 0;
    std::vector<float> m_samples;
    GaugeRows m_firstRow;
    int m_step = 0;
};

} // namespace lamina::wave
