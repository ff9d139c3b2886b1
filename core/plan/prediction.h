#pragma once

#include "core/plan/placement.h"

namespace lamina {

/// Consecutive layers that are placed alike.
struct StagePerformance {
    std::size_t firstLayer = 0;
    std::size_t lastLayer = 0;
    std::vector<std::string> devices;
    double computeSeconds = 0;
    double copySeconds = 0;
    std::uint64_t cutBytes = 0; ///< What crosses the cut before it.
    double linkSeconds = 0;     ///< To its host and back.
};

struct DevicePerformance {
    std::string id;
    double busySeconds = 0; ///< In each period, so that its load is this over Performance::periodSeconds.
    std::uint64_t memoryBytes = 0;
};

/// One direction of the link to a host, in each period.
struct LinkPerformance {
    std::string id; ///< "to gpubox".
    double busySeconds = 0;
    double bytes = 0;
};

/// The rows of a grid layer that one of its several devices steps, counted from the south.
struct StripPerformance {
    std::size_t layer = 0;
    std::string device;
    int firstRow = 0;
    int endRow = 0;
    double seconds = 0;
    std::uint64_t memoryBytes = 0;
};

/// How a placement runs, predicted or measured. Times are for one batch of a network, or one top-layer step of a wave.
struct Performance {
    double latencySeconds = 0; ///< From start to end, with nothing else under way.
    double periodSeconds = 0;  ///< From one result to the next, in steady running.
    std::vector<StagePerformance> stages;
    std::vector<DevicePerformance> devices;
    std::vector<double> layerSeconds; ///< Predictions only.
    std::string bottleneck;           ///< What sets the period: "cpu:0, computing layers 1-12".
    std::string timingCaveat;         ///< "emulated", "modelled" or both, if any of its devices is.
    std::string problem;              ///< If not empty, why there are no figures: "opencl:0 has not been profiled."

    std::vector<LinkPerformance> links;
    std::vector<StripPerformance> strips; ///< Of the layers that are split.
};

/// A workload's cost model. It is immutable, and quick enough to call on every move of the mouse.
class Predictor {
public:
    virtual ~Predictor() = default;

    /// `auto` layers go where a run would put them.
    [[nodiscard]] virtual Performance predict(const Placement& placement) const = 0;
};

} // namespace lamina
