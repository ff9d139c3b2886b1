#pragma once

#include "core/cluster/cluster.h"
#include "core/run/job.h"
#include "core/wave/setup/setup.h"
#include "core/wave/solver/strips/layout.h"
#include "kernels/api/device.h"

namespace lamina::wave {

class StripWorkers;
class RunningLayer;
class SurfaceLoads;

/// Gauge readings for a run of top-layer steps.
struct GaugeRows {
    int firstStep = 0;
    int steps = 0;
    std::vector<float> metres; ///< A row per step, a column per gauge; NaN for one that is dry or records nothing.
};

/// All that a run needs to go on, on any devices.
struct SimulationState {
    int step = 0;
    std::vector<std::vector<float>> layers;

    bool operator==(const SimulationState&) const = default;
};

/// A tree of layers in lock step, each on its device. It belongs to the thread that made it, which the first layer's
/// device adopts; nests on other devices, and strips, have threads of their own. Steps are those of the first layer.
class Simulation {
public:
    /// The most steps that advance takes at once, and so the longest that divergence goes unseen.
    static constexpr int longestBlock = WaveStage::mostSamples;

    /// Takes a device for each layer, and keeps nothing of `setup`. The timeline, if any, gets spans for each layer
    /// and each call of advance. Throws InputError as checkSetup does, and RunError if a device is too small.
    Simulation(const Setup& setup, const std::vector<const Device*>& devices, Timeline* timeline = nullptr);
    /// Likewise, with layers that may be split: as planLayout gives them, or on the leader as planOverRanks does.
    Simulation(const Setup& setup, const Layout& layout, Timeline* timeline = nullptr,
               Cluster& cluster = soleProcess());
    ~Simulation();

    [[nodiscard]] int step() const { return m_step; }
    [[nodiscard]] double seconds() const { return m_step * m_stepSeconds; }

    /// The gauges at step 0.
    [[nodiscard]] const GaugeRows& firstRow() const { return m_firstRow; }

    /// How many of so many steps to take next. Passes are deepest in blocks that start on a multiple of their depth.
    [[nodiscard]] int nextBlock(int steps) const {
        return m_step % deepestPass == 0 ? steps : std::min(steps, deepestPass - m_step % deepestPass);
    }

    /// Throws RunError, naming the layer, cell and time, if the wave diverges.
    GaugeRows advance(int steps);

    /// Resizes `values`. Cells under a nest show the nest's values, reduced as a view reduces them.
    void read(std::size_t layer, const WaveView& view, std::vector<float>& values);
    std::vector<float> read(std::size_t layer, WaveField field, int threshold = 0);

    /// Over all layers. It reads every cell, so it is for the end of a run, or a checkpoint.
    [[nodiscard]] VolumeBudget volume();

    [[nodiscard]] SimulationState save();
    /// For a state saved from the same set-up; only its sizes are checked, with InputError.
    void restore(const SimulationState& state);

    /// By layer: the mean time so far for one top-layer step, seams included, and the memory.
    [[nodiscard]] std::vector<LayerCost> costs() const;
    /// None for a whole layer.
    [[nodiscard]] const std::vector<StripCost>& stripCosts(std::size_t layer) const;

private:
    /// The device of a split layer is null.
    Simulation(const Setup& setup, const std::vector<const Device*>& devices, const Layout& layout, Timeline* timeline,
               Cluster& cluster);

    void advanceAndWatch(int steps);
    [[nodiscard]] GaugeRows readGauges(int firstStep, int steps) const;

    std::unique_ptr<StripWorkers> m_workers;
    std::vector<std::unique_ptr<RunningLayer>> m_layers;
    std::unique_ptr<SurfaceLoads> m_loads;
    std::shared_ptr<const AirPressure> m_air;
    std::vector<GaugeSite> m_gauges;
    double m_stepSeconds;
    float m_divergenceMetres = 0;
    Timeline* m_timeline;
    GaugeRows m_firstRow;
    int m_step = 0;
    int m_timedSteps = 0;
};

} // namespace lamina::wave
