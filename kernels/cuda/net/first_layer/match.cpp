// Finds the nodes and steps that the first-layer kernel can stand for.
#include "kernels/cuda/net/epilogue.h"
#include "kernels/cuda/net/first_layer/first_layer.h"

#include <algorithm>
#include <set>

namespace lamina::cuda {
namespace {

using namespace net;

/// The nodes from an input of the graph to `value`, each reading the one before; nothing if they are not all maps
/// and transposes.
std::optional<std::vector<std::size_t>> pathTo(const Graph& graph, ValueId value) {
    std::vector<std::size_t> path;
    while (std::ranges::count(graph.inputs, value) == 0) {
        const auto maker = std::ranges::find(graph.nodes, value, &Node::output);
        if (maker == graph.nodes.end() ||
            !(std::holds_alternative<Elementwise>(maker->op) || std::holds_alternative<Transpose>(maker->op)))
            return {};
        const auto* map = std::get_if<Elementwise>(&maker->op);
        if ((map && map->onIntegers) || isWide(graph.values[maker->inputs[0]].type))
            return {};
        path.insert(path.begin(), maker - graph.nodes.begin());
        value = maker->inputs[0];
    }
    return path;
}

/// An operand's value for a channel, if it is a constant that varies along no other axis.
std::optional<float> operandAt(const Value& value, std::size_t channelAxis, std::size_t channel) {
    if (!value.constant)
        return {};
    if (value.constant->size() == 1)
        return value.constant->front();
    const std::size_t axis = channelAxis + value.shape.size() - 4;
    if (axis < value.shape.size() && value.shape[axis] == std::ssize(*value.constant))
        return (*value.constant)[channel];
    return {};
}

bool absorbMap(FirstLayer& layer, const Graph& graph, const Node& node, std::size_t channelAxis) {
    const auto& op = std::get<Elementwise>(node.op);
    if (layer.inputScale != 0 || graph.values[node.inputs[0]].shape != graph.values[node.output].shape)
        return false;
    for (int channel = 0; channel < layer.geometry.inChannels; ++channel) {
        std::array<float, 3> operands{};
        for (std::size_t i = 1; i < node.inputs.size(); ++i) {
            const std::optional<float> operand = operandAt(graph.values[node.inputs[i]], channelAxis, channel);
            if (!operand)
                return false;
            operands.at(i) = *operand;
        }
        const auto then = [&](float scale, float shift) {
            layer.scales.at(channel) *= scale;
            layer.shifts.at(channel) = layer.shifts.at(channel) * scale + shift;
        };
        if (quantisesToBytes(op)) {
            if (channel > 0 && (layer.inputScale != operands[1] || layer.inputZeroPoint != operands[2]))
                return false;
            layer.inputScale = operands[1];
            layer.inputZeroPoint = operands[2];
            continue;
        }
        switch (op.combine) {
        case TakeFirst: break;
        case CombineAdd: then(1, operands[1]); break;
        case CombineSub: then(1, -operands[1]); break;
        case CombineMul: then(operands[1], 0); break;
        case CombineDiv: then(1 / operands[1], 0); break;
        case CombineMulAdd: then(operands[1], operands[2]); break;
        default: return false;
        }
        if (op.activation.function == FnLinear)
            then(op.activation.alpha, op.activation.beta);
        else if (op.activation.function != FnIdentity)
            return false;
    }
    return true;
}

bool absorbPath(FirstLayer& layer, const Graph& graph, const Program& program, const std::vector<std::size_t>& path) {
    // For each axis of the convolution's input, where it stands at each point of the path, going back.
    std::array<std::size_t, 4> axes{0, 1, 2, 3};
    std::vector<std::size_t> channelAxes(path.size());
    ValueId value = graph.nodes[layer.node].inputs[0];
    for (std::size_t i = path.size(); i-- > 0;) {
        const Node& node = graph.nodes[path[i]];
        channelAxes[i] = axes[1];
        value = node.inputs[0];
        if (const auto* transpose = std::get_if<Transpose>(&node.op))
            for (std::size_t& axis : axes)
                axis = transpose->axes[axis];
        if (graph.values[value].shape.size() != 4)
            return false;
    }
    const Shape strides = denseStrides(graph.values[value].shape);
    std::ranges::transform(axes, layer.strides.begin(), [&](std::size_t axis) { return int(strides[axis]); });
    layer.input = program.inputs[std::ranges::find(graph.inputs, value) - graph.inputs.begin()];
    for (std::size_t i = 0; i < path.size(); ++i) {
        const Node& node = graph.nodes[path[i]];
        if (std::holds_alternative<Elementwise>(node.op) && !absorbMap(layer, graph, node, channelAxes[i]))
            return false;
    }
    return true;
}

/// The steps of `nodes` up to `last`, if only the output of `last` is seen from outside.
std::optional<std::vector<std::size_t>> closedSteps(const Program& program, const std::vector<std::size_t>& nodes,
                                                    std::size_t last) {
    std::vector<std::size_t> steps;
    std::set<BufferId> hidden;
    const auto isHidden = [&](BufferId buffer) { return hidden.contains(buffer); };
    for (std::size_t index = 0; index < program.steps.size(); ++index) {
        const Step& step = program.steps[index];
        if (index <= last && std::ranges::count(nodes, step.node) > 0) {
            steps.push_back(index);
            if (index < last)
                hidden.insert(step.output);
        } else if (std::ranges::any_of(step.inputs, isHidden)) {
            return {};
        }
    }
    return std::ranges::any_of(program.outputs, isHidden) ? std::nullopt : std::optional(steps);
}

bool suits(const Conv& conv, const Node& node, const Shape& filters) {
    const std::optional<FusedActivation> fusedActivation = fusedActivationOf(conv.activation);
    if (!fusedActivation || (conv.integers && (conv.integers->outputScale == 0 || fusedActivation->slope != 1)))
        return false;
    return filters.size() == 4 && filters[1] <= 4 && filters[0] % 8 == 0 && conv.groups == 1 && node.inputs.size() == 3;
}

bool suits(const PoolStep& pool) {
    return isPlainMaximum(pool) && pool.geometry.window.size[1] <= 3 && pool.geometry.window.size[2] <= 3;
}

} // namespace

std::optional<FirstLayer> findFirstLayer(const Graph& graph, const Program& program, std::size_t node) {
    const Node& made = graph.nodes[node];
    const auto* conv = std::get_if<Conv>(&made.op);
    if (!conv || !suits(*conv, made, graph.values[made.inputs[1]].shape))
        return {};
    const auto step = std::ranges::find_if(program.steps, [&](const Step& candidate) {
        return candidate.node == node && !candidate.exact && std::holds_alternative<ConvStep>(candidate.kind);
    });
    if (step == program.steps.end() || step->doesLaterNodes)
        return {};
    const auto& planned = std::get<ConvStep>(step->kind);
    FirstLayer layer{.node = node,
                     .conv = *conv,
                     .geometry = planned.geometry,
                     .filters = graph.values[made.inputs[1]].constant,
                     .bias = graph.values[made.inputs[2]].constant,
                     .pool = planned.geometry,
                     .outPitch = planned.outPitch != 0 ? planned.outPitch : planned.geometry.outChannels};
    // The planner may have padded the channels or the border, or unfolded the windows.
    const Shape& input = graph.values[made.inputs[0]].shape;
    layer.geometry.inChannels = int(input[1]);
    layer.geometry.window = conv->window;
    std::ranges::copy(spatialExtents(input), layer.geometry.inExtent);
    layer.pool.window = {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};

    std::optional<std::vector<std::size_t>> nodes = pathTo(graph, made.inputs[0]);
    if (!nodes || !absorbPath(layer, graph, program, *nodes))
        return {};
    if (layer.inputScale != 0 && !(conv->integers && float(conv->integers->zeroPoint) == layer.inputZeroPoint))
        return {};
    nodes->push_back(node);
    const auto alone = closedSteps(program, *nodes, step - program.steps.begin());
    if (!alone)
        return {};
    layer.steps = *alone;

    const auto reader = std::find_if(step, program.steps.end(), [&](const Step& later) {
        return std::ranges::count(later.inputs, step->output) > 0;
    });
    const auto* pool = reader == program.steps.end() ? nullptr : std::get_if<PoolStep>(&reader->kind);
    if (!pool || !suits(*pool) || graph.nodes[reader->node].inputs[0] != made.output ||
        program.buffers[reader->output].storage != program.buffers[step->output].storage)
        return layer;
    nodes->push_back(reader->node);
    if (const auto pooled = closedSteps(program, *nodes, reader - program.steps.begin())) {
        layer.steps = *pooled;
        layer.pool = pool->geometry;
    }
    return layer;
}

} // namespace lamina::cuda
