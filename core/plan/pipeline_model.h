#pragma once

#include "core/plan/layer_graph.h"
#include "core/plan/pipeline_balance.h"
#include "core/plan/profile.h"

namespace lamina {

/// Predicts a network's pipeline from a profile. docs/tuning.md has the method.
/// A target is an index into `profile().devices`: one device at one precision.
class PipelineModel final : public Predictor {
public:
    /// The tensors of a run of layers.
    struct Traffic {
        struct Flow {
            std::int64_t tensors = 0;
            std::int64_t bytes = 0;
            std::array<std::int64_t, linkFormatCount> linkBytes{};
        };
        Flow in;
        Flow out;
        Flow cutIn; ///< The part of `in` that the uncut model does not have.
        Flow cutOut;
        std::uint64_t peakBytes = 0; ///< Of those that it makes and that are alive at once.
    };

    /// `precision` is that of layers that have none of their own, and `autoDevice` names the device of those that have
    /// none. It is asked only about them, since it may start a driver.
    PipelineModel(LayerGraph graph, Profile profile, Precision precision, std::string (*autoDevice)() = nullptr);

    [[nodiscard]] Performance predict(const Placement& placement) const override;

    [[nodiscard]] const LayerGraph& graph() const { return m_graph; }
    [[nodiscard]] const Profile& profile() const { return m_profile; }
    /// The device in fp32, whatever the precision of the rest.
    [[nodiscard]] Assignment inSingle(const std::string& device) const;
    [[nodiscard]] Precision precision() const { return m_precision; }
    [[nodiscard]] std::size_t layerCount() const { return m_graph.layers.size(); }

    /// The bytes that layers before `layer` make and that it or later ones read.
    [[nodiscard]] std::uint64_t cutBytes(std::size_t layer) const { return m_cutBytes[layer]; }

    /// Absent if it was not profiled.
    [[nodiscard]] std::optional<std::size_t> findTarget(const std::string& device,
                                                        std::optional<Precision> precision) const;

    /// True if stages on `target` are slower when `other` is in use too: another driver of its GPU, or the other half
    /// of its processor.
    [[nodiscard]] bool suffersFrom(std::size_t target, std::size_t other) const;
    /// Makes a stage's cost what it is then.
    void addInterference(std::size_t target, StageCost& cost) const;

    /// For each stage that starts at `first` and ends no later than before `end`, the shortest first.
    [[nodiscard]] std::vector<Traffic> trafficFrom(std::size_t first, std::size_t end) const;

    /// For the layers from `first` up to, but not including, `end`. It leaves out interference.
    [[nodiscard]] StageCost stageCost(std::size_t target, std::size_t first, std::size_t end, const Traffic& traffic,
                                      LinkFormat format) const;

private:
    void indexEdge(std::size_t index);
    void addStage(std::vector<PipelineStage>& stages, const Assignment& assignment, std::size_t first, std::size_t end,
                  Performance& layers) const;
    /// Returns a remark on a slowdown that is large.
    std::string addInterference(std::vector<PipelineStage>& stages) const;
    /// Calls `visit` with each layer of a stage that its cuts leave without the layer that it was fused with.
    template <class Visit> void forTornLayers(std::size_t first, std::size_t end, const Visit& visit) const;

    LayerGraph m_graph;
    Profile m_profile;
    Precision m_precision;
    std::string (*m_autoDevice)(); ///< Null for `cpu`.
    std::vector<std::uint64_t> m_cutBytes;
    std::vector<std::uint64_t> m_weightsBefore;
    std::vector<std::vector<double>> m_secondsBefore; ///< By target, then by layer.
    std::vector<std::vector<std::size_t>> m_made;     ///< Each layer's edges.
    std::vector<std::vector<std::size_t>> m_read;
    std::vector<std::vector<std::size_t>> m_torn; ///< For each cut, the layers whose fusion it ends.
};

} // namespace lamina
