#pragma once

#include "core/plan/layer_graph.h"
#include "core/plan/prediction.h"
#include "core/plan/profile.h"

namespace lamina {

/// Predicts a network's pipeline from a profile. docs/tuning.md has the method.
class PipelineModel final : public Predictor {
public:
    /// What one batch costs a stage on one device.
    struct StageCost {
        double computeSeconds = 0;
        double uploadSeconds = 0;
        double downloadSeconds = 0;
        std::uint64_t memoryBytes = 0;
        bool runs = false;     ///< False if none of its layers does; it then costs nothing.
        bool supported = true; ///< False if the device lacks one of its layers.
    };

    /// `precision` is that of layers that have none of their own.
    PipelineModel(LayerGraph graph, Profile profile, Precision precision);

    [[nodiscard]] Performance predict(const Placement& placement) const override;

    [[nodiscard]] const Profile& profile() const { return m_profile; }
    [[nodiscard]] Precision precision() const { return m_precision; }
    [[nodiscard]] std::size_t layerCount() const { return m_graph.layers.size(); }

    /// The bytes that layers before `layer` make and that it or later ones read.
    [[nodiscard]] std::uint64_t cutBytes(std::size_t layer) const { return m_cutBytes[layer]; }

    /// For the layers from `first` up to, but not including, `end`, on `profile().devices[target]`.
    [[nodiscard]] StageCost stageCost(std::size_t target, std::size_t first, std::size_t end) const;

    /// Hardware that one stage has at a time: the number of such things, and those that a target computes on.
    [[nodiscard]] std::size_t unitCount() const { return m_unitCount; }
    [[nodiscard]] const std::vector<std::size_t>& unitsOf(std::size_t target) const { return m_units[target]; }

private:
    struct Traffic {
        std::uint32_t inTensors = 0;
        std::uint32_t outTensors = 0;
        std::uint64_t inBytes = 0;
        std::uint64_t outBytes = 0;
        std::uint64_t peakBytes = 0; ///< Of the tensors alive at once inside it.
    };
    /// Sums over the layers before each.
    struct Sums {
        std::vector<double> seconds;
        std::vector<std::size_t> unsupported;
    };

    void tabulateTraffic(std::size_t first);

    LayerGraph m_graph;
    Profile m_profile;
    Precision m_precision;
    std::vector<std::uint64_t> m_cutBytes;
    std::vector<std::uint64_t> m_weightsBefore;
    std::vector<std::size_t> m_runningBefore;
    std::vector<std::vector<Traffic>> m_traffic;  ///< By first layer, then by length less one.
    std::vector<std::vector<std::size_t>> m_torn; ///< For each cut, the layers whose fusion it ends.
    std::vector<Sums> m_sums;                     ///< By target.
    std::vector<std::vector<std::size_t>> m_units;
    std::size_t m_unitCount = 0;
};

} // namespace lamina
