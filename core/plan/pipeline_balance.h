#pragma once

#include "core/plan/prediction.h"

#include <algorithm>

namespace lamina {

/// What one batch costs the link to a device's host.
struct LinkCost {
    double upSeconds = 0;
    double downSeconds = 0;
    double roundTripSeconds = 0;
    std::size_t batchesUnderWay = 1;
    double upBytes = 0;
    double downBytes = 0;

    [[nodiscard]] double seconds() const { return upSeconds + downSeconds + roundTripSeconds; }
};

/// What one batch costs a stage on one device, predicted or measured.
struct StageCost {
    double computeSeconds = 0;
    double copySeconds = 0;
    double wakeSeconds = 0;
    std::uint64_t memoryBytes = 0;
    bool overlapsCopies = false;
    LinkCost link; ///< Nothing, on this machine.

    [[nodiscard]] double latency() const { return wakeSeconds + copySeconds + computeSeconds + link.seconds(); }
    /// How long it keeps the device's hardware from other stages.
    [[nodiscard]] double occupancy() const { return computeSeconds + (overlapsCopies ? 0 : copySeconds); }
    /// The shortest period that its buffers allow: with overlap, it holds two batches at a time.
    [[nodiscard]] double turnaround() const {
        return std::max((computeSeconds + copySeconds) / (overlapsCopies ? 2 : 1),
                        link.seconds() > 0 ? latency() / double(link.batchesUnderWay) : 0);
    }
};

struct PipelineStage {
    struct Replica {
        const DeviceInfo* device = nullptr;
        StageCost cost;
    };

    std::size_t firstLayer = 0;
    std::size_t lastLayer = 0;
    std::uint64_t cutBytes = 0;
    std::vector<Replica> replicas; ///< They take batches in turn.
};

/// The names of the hardware that a device computes on; never empty.
std::vector<std::string> hardwareUnits(const DeviceInfo& device);

/// The bytes in which a device keeps a weight or a value.
int elementBytes(const DeviceInfo& device, Precision precision);

bool shareHardware(const DeviceInfo& a, const DeviceInfo& b);

/// True if `other` is a part of the processor of which `own` is another part, or the whole.
bool isRivalPart(const DeviceInfo& own, const DeviceInfo& other);

/// `4 ms (modelled)`; just the figure if there is no basis to name.
std::string withCaveat(const std::string& figure, const std::string& timingCaveat);

/// The latency, period, loads and bottleneck that follow from the stages' costs.
Performance balance(const std::vector<PipelineStage>& stages);

} // namespace lamina
