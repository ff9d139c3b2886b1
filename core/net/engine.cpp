#include "core/net/engine.h"

#include "core/device/devices.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

namespace lamina::net {
namespace {

/// Also for layers that turn out to need no kernel.
Placement requireDevices(Placement placement) {
    for (const Assignment& assignment : placement)
        for (const std::string& id : assignment.devices)
            requireDevice(id);
    return placement;
}

} // namespace

std::string autoDevice() {
    return completePlacement({}, 1)[0].devices[0];
}

Placement completePlacement(Placement placement, std::size_t layerCount) {
    if (placement.empty())
        placement.resize(layerCount);
    if (placement.size() != layerCount)
        throw InputError(
            fmt::format("The placement is for {} layers, but the model has {}.", placement.size(), layerCount));
    return resolveAuto(std::move(placement), listDevices(),
                       [](const DeviceInfo& device) { return !device.precisions.empty(); });
}

Engine::Engine(const std::shared_ptr<const Model>& model, std::span<const Tensor> inputs, const EngineOptions& options)
    : m_lowered(lowerToRun(*model, inputs)),
      m_placement(requireDevices(completePlacement(options.placement, m_lowered.layerNodes.size()))),
      m_pipeline(m_lowered.graph, m_placement,
                 {.precision = options.precision, .context = options.context, .overlap = options.overlap}) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
        m_signature.push_back(m_lowered.boundInputs.contains(i) ? inputs[i] : Tensor{inputs[i].shape});
}

bool Engine::accepts(std::span<const Tensor> inputs) const {
    return std::ranges::equal(inputs, m_signature, [](const Tensor& input, const Tensor& compiled) {
        return input.shape == compiled.shape && (compiled.values.empty() || input.values == compiled.values);
    });
}

std::vector<Tensor> Engine::run(std::span<const Tensor> inputs) {
    assert(accepts(inputs));
    m_pipeline.submit(copyOf(inputs));
    return m_pipeline.collect();
}

Probe Engine::probe(const Pipeline::Fill& fill, std::size_t layer, Row row) {
    return m_pipeline.probe(fill, layer < m_placement.size() ? m_lowered.layerOutputs[layer] : std::nullopt, row);
}

} // namespace lamina::net
