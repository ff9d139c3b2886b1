#pragma once

#include "core/plan/prediction.h"
#include "core/wave/solver/strips/cutter.h"

namespace lamina::wave {

/// `cpu` and the CUDA devices.
bool suitsAuto(const DeviceInfo& device);

/// Why a grid layer cannot be placed so, as a sentence; empty if it can.
std::string assignmentProblem(const Assignment& assignment);

/// The time of a top-layer step. Each layer's step waits for its nests; those on different hardware run at once, as
/// do the strips of a split layer.
class StepModel final : public Predictor {
public:
    StepModel(const Setup& setup, std::vector<DeviceSpeed> speeds);

    [[nodiscard]] Performance predict(const Placement& placement) const override;

    /// Gives each `auto` layer a device, to shorten the step within the devices' memory. The placement must have no
    /// problem.
    [[nodiscard]] Placement resolve(Placement placement) const;

private:
    struct LayerShape {
        std::string name;
        StripCutter cutter;
        int parent = -1;
        int rows = 0;
        double cells = 0;
        int steps = 1; ///< In a top-layer step.
        WaveFootprint footprint;
        std::uint64_t seamBytes = 0; ///< Both ways, in a top-layer step.
        double loadSteps = 0;        ///< As many single steps as loads take in a top-layer step.
        double hostSeconds = 0;      ///< For the map of the air's pressure, likewise.
    };
    /// A layer's rows on one device. Times and halos are for a top-layer step.
    struct Part {
        const DeviceSpeed* speed = nullptr;
        RowRange rows;
        double computeSeconds = 0;
        double haloSeconds = 0;
        std::uint64_t bytes = 0;
        std::uint64_t haloBytes = 0;
    };
    using Parts = std::vector<Part>;   ///< None for `auto`.
    using Choice = std::vector<Parts>; ///< By layer.

    [[nodiscard]] const DeviceSpeed* speedOf(const std::string& id) const;
    [[nodiscard]] std::string problemOf(const Placement& placement) const;
    [[nodiscard]] Parts partsOn(std::size_t layer, const std::vector<const DeviceSpeed*>& speeds) const;
    [[nodiscard]] Choice named(const Placement& placement) const;
    [[nodiscard]] Choice completed(const Choice& pinned) const;
    [[nodiscard]] static double computeSeconds(const Parts& parts);
    [[nodiscard]] double copySeconds(const Choice& choice, std::size_t layer) const;
    [[nodiscard]] double treeSeconds(const Choice& choice, std::size_t layer) const;
    [[nodiscard]] static std::uint64_t bytesOn(const Choice& choice, const DeviceSpeed& speed);

    std::vector<LayerShape> m_layers;
    std::vector<DeviceSpeed> m_speeds;
};

} // namespace lamina::wave
