#pragma once

#include "core/plan/placement.h"
#include "core/wave/time_step.h"

#include <memory>

namespace lamina {

struct WaveGauge {
    wave::GaugeSite site;
    std::vector<wave::Sample> observed;
};

/// A scenario with its files read and checked, ready to show or run.
struct WaveModel {
    wave::Scenario scenario;
    std::shared_ptr<const wave::Relief> relief;
    std::vector<wave::Fault> faults; ///< The scenario's own, then those of its table.
    std::shared_ptr<const wave::Basin> basin;
    std::vector<WaveGauge> gauges; ///< As in the scenario.
    wave::StepLimit limit;
    double stepSeconds = 0;
    int steps = 0;
    int snapshotSteps = 0; ///< Zero for no snapshots.
    std::vector<std::string> warnings;
    /// Why it cannot run as it is, though it can be shown and edited: it has no source yet, or no water.
    std::string obstacle;

    [[nodiscard]] std::string title() const;
    [[nodiscard]] wave::Setup setup() const;
    [[nodiscard]] const wave::Layer& layer() const { return scenario.layers.front(); }
};

/// Throws InputError. What has not changed since `earlier` is taken from it.
std::shared_ptr<const WaveModel> prepareWave(wave::Scenario scenario, const WaveModel* earlier = nullptr);

std::shared_ptr<const WaveModel> openScenario(const std::filesystem::path& file);

/// A scenario with no source over the whole of a relief file, coarsened if that is very large.
wave::Scenario scenarioOver(const std::filesystem::path& bathymetry);

/// The device for a wave's one layer; `placement` may be empty, for `auto`. Throws InputError.
const Device& waveDevice(Placement placement);

} // namespace lamina
