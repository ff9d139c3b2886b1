#pragma once

#include "core/net/lowering/lowering.h"
#include "core/net/runtime/pipeline.h"

namespace lamina::net {

struct EngineOptions {
    Placement placement; ///< Empty for all `auto`.
    Precision precision = Precision::Fp32;
    RunContext* context = nullptr; ///< If given: gets progress while compiling and the timeline, and can stop it.
    bool overlap = true;           ///< False for one batch at a time, in the least memory.
    KernelPins kernels;
    bool tune = true;    ///< As in NetStageSpec.
    bool images = false; ///< As in StageOptions.
};

/// A model compiled for one set of input shapes and one placement. One thread drives it.
class Engine {
public:
    /// `inputs` give the shapes, and the values of any input that gives a shape or is a layer's weights. The leading
    /// extent may differ from one that the model fixes; if that cannot work, InputError names the node in the way.
    Engine(const std::shared_ptr<const Model>& model, std::span<const Tensor> inputs, const EngineOptions& options);

    /// False if these inputs need an engine of their own.
    [[nodiscard]] bool accepts(std::span<const Tensor> inputs) const;

    /// With `auto` resolved.
    [[nodiscard]] const Placement& placement() const { return m_placement; }
    [[nodiscard]] Pipeline& pipeline() { return *m_pipeline; }

    [[nodiscard]] std::vector<Tensor> run(std::span<const Tensor> inputs);

    /// As Pipeline::probe, for a layer's output.
    [[nodiscard]] Probe probe(const Pipeline::Fill& fill, std::size_t layer, Row row = {}, bool preview = false);

private:
    std::shared_ptr<const Model> m_model;
    Lowered m_lowered;
    Placement m_placement;
    std::unique_ptr<Pipeline> m_pipeline;
};

/// From Device::objections, for each layer. A node that no output needs raises none.
std::vector<std::string> layerObjections(const Lowered& lowered, const std::vector<std::string>& byNode);

/// For each layer, why the device cannot run it; empty if it can.
std::vector<std::string> objectionsTo(const Lowered& lowered, const Device& device);

/// Gives the device that takes ONNX each `auto` layer that no other runs.
Placement placeForeignLayers(Placement placement, std::span<const LayerInfo> layers, Precision precision);

/// Returns a complete placement as it is. Throws InputError if a device is absent, even one whose layers need no
/// kernel, or cannot run a layer that it is given.
Placement requireDevices(Placement placement, const Lowered& lowered, Precision precision);

/// Returns the pins as they are. Throws InputError for one on a layer that has no kernels to choose from.
KernelPins requireKernelChoices(KernelPins pins, const Lowered& lowered);

/// The device that `auto` gives a network's layers on this machine, if it has room.
std::string autoDevice();

/// With a device for every layer; they need not exist. Throws InputError if it is for another number of layers.
Placement completePlacement(Placement placement, std::span<const LayerInfo> layers, Precision precision);

/// Calls `load` with a complete placement that passes requireDevices. Only loading tells what memory the libraries
/// take, so if the GPU that `auto` chose runs out, it warns and tries again on the next, and at last on the processor.
void loadWhereItFits(const EngineOptions& options, const Lowered& lowered,
                     const std::function<void(const Placement&)>& load);

} // namespace lamina::net
