#include "core/net/lowering/lowering.h"

#include "core/net/lowering/walk.h"
#include "core/run/limits.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina::net {
namespace {

void checkInputs(const Model& model, std::span<const Tensor> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const ModelPort& port = model.inputs[i];
        const Shape& shape = inputs[i].shape;
        bool fits = shape.size() == port.shape.size();
        for (std::size_t axis = 1; fits && axis < shape.size(); ++axis)
            fits = port.shape[axis] < 0 || port.shape[axis] == shape[axis];
        if (port.hasShape && !fits)
            throw InputError(fmt::format("The model's input \"{}\" is {}, but it was given {}.", port.name,
                                         toString(port.shape), toString(shape)));
    }
}

bool mixesAlongFirstAxis(const Op& op, std::int64_t extent, std::int64_t batch) {
    if (std::holds_alternative<Take>(op) || std::holds_alternative<Scatter>(op) || std::holds_alternative<Rank>(op))
        return extent % batch != 0;
    if (const auto* scan = std::get_if<Scan>(&op))
        return scan->axis == 0;
    if (const auto* normalise = std::get_if<Normalise>(&op))
        return normalise->first == 0;
    if (const auto* concat = std::get_if<Concat>(&op))
        return concat->axis == 0;
    if (const auto* gather = std::get_if<Gather>(&op))
        return gather->indices[0] != indexRange(0, extent);
    return false;
}

/// A model exported for a fixed batch may run on another only if each layer treats the items alike and apart.
void checkRebatching(const Model& model, std::span<const Tensor> inputs, const Lowered& actual, Batch batch) {
    std::vector<Tensor> asExported;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Tensor& input = asExported.emplace_back(actual.boundInputs.contains(i) ? inputs[i] : Tensor{inputs[i].shape});
        if (input.values.empty() && !input.shape.empty() && model.inputs[i].hasShape && model.inputs[i].shape[0] > 0)
            input.shape[0] = model.inputs[i].shape[0];
    }
    const Lowered exported = lower(model, asExported);
    if (!exported.description.problem.empty())
        throw InputError(exported.description.problem);
    if (exported.layerNodes != actual.layerNodes)
        throw InputError(fmt::format("The model was exported for a batch of {}, and cannot run on {}.", batch.exported,
                                     batch.actual));

    std::set<std::size_t> mixing;
    for (const Node& node : actual.graph.nodes) {
        const Value* input = node.inputs.empty() ? nullptr : &actual.graph.values[node.inputs[0]];
        if (std::holds_alternative<Foreign>(node.op) ||
            (!input->constant && !input->shape.empty() &&
             mixesAlongFirstAxis(node.op, input->shape[0], std::max<std::int64_t>(batch.actual, 1))))
            mixing.insert(node.layer);
    }
    for (std::size_t index = 0; index < actual.description.layers.size(); ++index) {
        const LayerInfo& layer = actual.description.layers[index];
        Shape expected = exported.description.layers[index].shape;
        const bool batched = !expected.empty() && expected[0] % batch.exported == 0;
        if (batched)
            expected[0] = expected[0] / batch.exported * batch.actual;
        if (!batched || layer.shape != expected || mixing.contains(index))
            throw InputError(fmt::format("The model was exported for a batch of {}, and node \"{}\" ({}, layer {}) "
                                         "keeps it from running on {}.",
                                         batch.exported, layer.name, layer.op, index + 1, batch.actual));
    }
}

} // namespace

Lowered lower(const Model& model, std::span<const Tensor> inputs) {
    limits::graphNodes.require(model.nodes.size(), fmt::format("A graph of {} nodes", model.nodes.size()));
    if (inputs.size() != model.inputs.size())
        throw InputError(
            fmt::format("The model has {} inputs, but it was given {}.", model.inputs.size(), inputs.size()));
    for (std::set<std::size_t> bound;;) {
        Walk walk(model, inputs, bound);
        if (walk.wantedInputs() != bound) {
            bound = walk.wantedInputs();
            continue;
        }
        Lowered lowered = std::move(walk).finish();
        for (std::size_t i = 0; i < inputs.size(); ++i)
            lowered.inputs.push_back(lowered.boundInputs.contains(i) ? inputs[i] : Tensor{inputs[i].shape});
        return lowered;
    }
}

Lowered lowerToRun(const Model& model, std::span<const Tensor> inputs) {
    Lowered lowered = lower(model, inputs);
    checkInputs(model, inputs);
    if (const Batch batch = batchOf(model, inputs); batch.fixed && batch.actual != batch.exported)
        checkRebatching(model, inputs, lowered, batch);
    if (!lowered.description.problem.empty())
        throw InputError(lowered.description.problem);
    if (lowered.graph.outputs.size() != model.outputs.size())
        throw InputError("The model needs a constant that Lamina cannot read, or the values of an input.");
    return lowered;
}

} // namespace lamina::net
