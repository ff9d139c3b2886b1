#include "core/net/runtime/engine.h"

#include "core/device/auto_device.h"
#include "core/device/devices.h"
#include "core/net/passes/integer_layers.h"
#include "kernels/api/error.h"
#include "kernels/api/kernel_pin.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

namespace lamina::net {
namespace {

bool runsNetworks(const DeviceInfo& device) {
    return !device.precisions.empty();
}

Assignment onnxAssignment(Precision precision) {
    return {{onnxDeviceId()}, precision == Precision::Fp32 ? std::nullopt : std::optional(Precision::Fp32)};
}

Placement forEachLayer(Placement placement, std::size_t layerCount) {
    if (placement.empty())
        placement.resize(layerCount);
    if (placement.size() != layerCount)
        throw InputError(
            fmt::format("The placement is for {} layers, but the model has {}.", placement.size(), layerCount));
    return placement;
}

} // namespace

std::vector<std::string> layerObjections(const Lowered& lowered, const std::vector<std::string>& byNode) {
    std::vector<std::string> byLayer(lowered.layerNodes.size());
    std::set<ValueId> needed;
    for (const Node& node : subgraph(lowered.graph, lowered.graph.nodes, lowered.graph.outputs).nodes)
        needed.insert(node.output);
    for (std::size_t index = byNode.size(); index-- > 0;)
        if (const Node& node = lowered.graph.nodes[index]; !byNode[index].empty() && needed.contains(node.output))
            byLayer[node.layer] = byNode[index];
    return byLayer;
}

std::vector<std::string> objectionsTo(const Lowered& lowered, const Device& device) {
    std::vector<std::string> byNode = device.objections(lowered.graph);
    for (const Node& node : lowered.graph.nodes) {
        if (std::holds_alternative<Foreign>(node.op) && !device.info().capabilities.takesOnnx) {
            byNode.resize(lowered.graph.nodes.size());
            byNode[&node - lowered.graph.nodes.data()] =
                "only ONNX Runtime runs " + lowered.description.layers[node.layer].foreign;
        }
    }
    return byNode.empty() ? std::vector<std::string>(lowered.layerNodes.size()) : layerObjections(lowered, byNode);
}

Placement placeForeignLayers(Placement placement, std::span<const LayerInfo> layers, Precision precision) {
    placement = forEachLayer(std::move(placement), layers.size());
    for (std::size_t layer = 0; layer < layers.size(); ++layer)
        if (!layers[layer].foreign.empty() && placement[layer].devices.empty())
            placement[layer] = onnxAssignment(precision);
    return placement;
}

Placement requireDevices(Placement placement, const Lowered& lowered, Precision precision) {
    std::map<std::string, std::vector<std::string>> objections;
    std::vector<std::size_t> refused;
    std::string message;
    for (std::size_t layer = 0; layer < placement.size(); ++layer) {
        for (const std::string& id : placement[layer].devices) {
            if (!objections.contains(id))
                objections[id] = objectionsTo(lowered, requireDevice(id));
            if (objections[id][layer].empty() || (!refused.empty() && refused.back() == layer))
                continue;
            refused.push_back(layer);
            if (const LayerInfo& info = lowered.description.layers[layer]; message.empty())
                message = fmt::format("{} cannot run layer {} (\"{}\", {}): {}.", id, layer + 1, info.name, info.op,
                                      objections[id][layer]);
        }
    }
    if (refused.empty())
        return placement;
    const auto isForeign = [&](std::size_t layer) { return !lowered.description.layers[layer].foreign.empty(); };
    if (std::ranges::all_of(refused, isForeign))
        message += fmt::format(" Add the rule --place {}={}.", formatPlacement({onnxAssignment(precision)}).front(),
                               formatLayerRanges(refused));
    else if (isQuantised(lowered.graph))
        message += fmt::format(" Place layer{} {} on another device, such as cpu.", refused.size() > 1 ? "s" : "",
                               formatLayerRanges(refused));
    throw InputError(message);
}

KernelPins requireKernelChoices(KernelPins pins, const Lowered& lowered) {
    std::set<std::size_t> choosing;
    for (const Node& node : lowered.graph.nodes)
        if (hasKernelChoice(node))
            choosing.insert(node.layer);
    for (const auto& [layer, pin] : pins)
        if (const LayerInfo& info = lowered.description.layers.at(layer); !choosing.contains(layer))
            throw InputError(fmt::format("Layer {} (\"{}\", {}) is pinned to the kernel \"{}\", but only convolutions "
                                         "and fully connected layers have a choice of kernels.",
                                         layer + 1, info.name, info.op, pin));
    return pins;
}

std::string autoDevice() {
    for (const Device* gpu : autoGpus())
        if (runsNetworks(gpu->info()))
            return resolveAuto(Placement(1), {&gpu->info(), 1})[0].devices[0];
    return resolveAuto(Placement(1), {})[0].devices[0];
}

Placement completePlacement(Placement placement, std::span<const LayerInfo> layers, Precision precision) {
    placement = placeForeignLayers(std::move(placement), layers, precision);
    const std::string device = hasAuto(placement) ? autoDevice() : "";
    for (Assignment& assignment : placement)
        if (assignment.devices.empty())
            assignment.devices = {device};
    return placement;
}

void loadWhereItFits(const EngineOptions& options, const Lowered& lowered,
                     const std::function<void(const Placement&)>& load) {
    const Placement asked = placeForeignLayers(options.placement, lowered.description.layers, options.precision);
    for (const Device* gpu : hasAuto(asked) ? autoGpus() : std::vector<const Device*>()) {
        if (!runsNetworks(gpu->info()))
            continue;
        try {
            if (roomOn(*gpu) > 0)
                return load(requireDevices(resolveAuto(asked, {&gpu->info(), 1}), lowered, options.precision));
        } catch (const OutOfDeviceMemory&) {
            // If a layer that is placed by name is the cause, the last try fails too.
        }
        if (options.context)
            options.context->warnings.push(describeLackOfRoom(*gpu));
    }
    load(requireDevices(resolveAuto(asked, {}), lowered, options.precision));
}

Engine::Engine(const std::shared_ptr<const Model>& model, std::span<const Tensor> inputs, const EngineOptions& options)
    : m_model(model), m_lowered(lowerToRun(*model, inputs)) {
    loadWhereItFits(options, m_lowered, [&](const Placement& placement) {
        m_placement = placement;
        const StageOptions stages{.precision = options.precision,
                                  .context = options.context,
                                  .tune = options.tune,
                                  .overlap = options.overlap,
                                  .kernels = requireKernelChoices(options.kernels, m_lowered),
                                  .source = &m_lowered,
                                  .images = options.images};
        m_pipeline = std::make_unique<Pipeline>(m_lowered.graph, m_placement, stages);
    });
}

bool Engine::accepts(std::span<const Tensor> inputs) const {
    return std::ranges::equal(inputs, m_lowered.inputs, [](const Tensor& input, const Tensor& compiled) {
        return input.shape == compiled.shape && (compiled.values.empty() || input == compiled);
    });
}

std::vector<Tensor> Engine::run(std::span<const Tensor> inputs) {
    assert(accepts(inputs));
    m_pipeline->submit(copyOf(inputs));
    return m_pipeline->collect();
}

Probe Engine::probe(const Pipeline::Fill& fill, std::size_t layer, Row row, bool preview) {
    return m_pipeline->probe(fill,
                             {layer < m_placement.size() ? m_lowered.layerOutputs[layer] : std::nullopt, row, preview});
}

} // namespace lamina::net
