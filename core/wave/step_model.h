#pragma once

#include "core/plan/prediction.h"
#include "core/wave/device_speed.h"
#include "core/wave/setup.h"

namespace lamina::wave {

/// `cpu` and the CUDA devices.
bool suitsAuto(const DeviceInfo& device);

/// Why a grid layer cannot be placed so, as a sentence; empty if it can.
std::string assignmentProblem(const Assignment& assignment);

/// The time of a top-layer step. Each layer's step waits for its nests; those on different hardware run at once.
class StepModel final : public Predictor {
public:
    StepModel(const Setup& setup, std::vector<DeviceSpeed> speeds);

    [[nodiscard]] Performance predict(const Placement& placement) const override;

    /// Gives each `auto` layer a device, to shorten the step within the devices' memory.
    [[nodiscard]] Placement resolve(Placement placement) const;

private:
    struct LayerShape {
        std::string name;
        int parent = -1;
        double cells = 0;
        double collarCells = 0; ///< Which also step singly.
        int steps = 1;          ///< In a top-layer step.
        StepKind kind = StepKind::LinearPasses;
        std::uint64_t bytes = 0;
        std::uint64_t seamBytes = 0; ///< Both ways, in a top-layer step.
    };
    using Choice = std::vector<const DeviceSpeed*>; ///< By layer.

    [[nodiscard]] Choice named(const Placement& placement) const;
    [[nodiscard]] Choice completed(const Choice& pinned) const;
    [[nodiscard]] double computeSeconds(const Choice& choice, std::size_t layer) const;
    [[nodiscard]] double copySeconds(const Choice& choice, std::size_t layer) const;
    [[nodiscard]] double treeSeconds(const Choice& choice, std::size_t layer) const;
    [[nodiscard]] std::uint64_t bytesOn(const Choice& choice, const DeviceSpeed& speed) const;

    std::vector<LayerShape> m_layers;
    std::vector<DeviceSpeed> m_speeds;
};

} // namespace lamina::wave
