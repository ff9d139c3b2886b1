#include "core/net/passes/fusion.h"

#include "core/net/passes/activations.h"
#include "core/net/passes/attention.h"
#include "core/net/passes/graph_editor.h"
#include "core/net/passes/layer_norm.h"

#include <algorithm>
#include <optional>

namespace lamina::net {
namespace {

/// Each rule tries to rewrite one node so that it also does the work of those before it, which are then left unread.
class Fuser : GraphEditor {
public:
    using GraphEditor::GraphEditor;

    Graph run() && {
        for (const auto rule :
             {&Fuser::skipRoundTrip, &Fuser::skipNeutral, &Fuser::skipIdentities, &Fuser::keepCellsApart,
              &Fuser::absorbPadding, &Fuser::joinProducer, &Fuser::absorbInputScale})
            rewrite([&](Node& node) { (this->*rule)(node); });
        return release();
    }

private:
    /// An exact product that is made an integer, only to be made a real number again.
    void skipRoundTrip(Node& node) {
        const auto isCast = [](const Node* cast) {
            const auto* op = cast ? std::get_if<Elementwise>(&cast->op) : nullptr;
            return op && op->combine == TakeFirst && op->activation.function == FnIdentity && !op->onIntegers;
        };
        if (!isCast(&node) || holdsIntegers(node.output) || !isCast(maker(node.inputs[0])))
            return;
        const ValueId sums = maker(node.inputs[0])->inputs[0];
        const Node* product = maker(sums);
        if (product && isSingle(sums) && shape(sums) == shape(node.output) &&
            (std::holds_alternative<Dense>(product->op) || std::holds_alternative<Conv>(product->op)))
            node = {Reshape{}, {sums}, node.output, node.layer};
    }

    /// PyTorch writes group normalisation as instance normalisation with ones and zeros.
    void skipNeutral(Node& node) {
        const auto isAll = [&](std::size_t input, float value) {
            const auto constant = constantOf(node.inputs[input]);
            return constant && std::ranges::count(*constant, value) == std::ssize(*constant);
        };
        const Node* norm = plain(&node, CombineMulAdd) ? maker(node.inputs[0]) : nullptr;
        if (norm && std::holds_alternative<Normalise>(norm->op) && shape(norm->output) == shape(node.output) &&
            isAll(1, 1) && isAll(2, 0))
            node = {Reshape{}, {node.inputs[0]}, node.output, node.layer};
    }

    /// Group normalisation joins a group's channels and cells into one axis, which they are not if channels lie last.
    void keepCellsApart(Node& node) {
        Node* layer = std::holds_alternative<Reshape>(node.op) ? soleMaker(node.inputs[0]) : nullptr;
        auto* norm = layer ? std::get_if<Normalise>(&layer->op) : nullptr;
        const Node* joining = norm ? soleMaker(layer->inputs[0]) : nullptr;
        if (!joining || !std::holds_alternative<Reshape>(joining->op) || layer->inputs.size() > 1)
            return;
        const Shape joined = shape(layer->output);
        Shape apart = shape(node.output);
        if (joined.size() != 3 || norm->first != 2 || norm->last != 3 || apart.size() < 3 || apart.size() == maxRank ||
            apart[0] != joined[0] || apart[1] % joined[1] != 0)
            return;
        apart[1] /= joined[1];
        apart.insert(apart.begin() + 1, joined[1]);
        norm->last = apart.size();
        for (const ValueId value : {joining->output, layer->output})
            setShape(value, apart);
    }

    void skipIdentities(Node& node) {
        for (ValueId& input : node.inputs)
            while (maker(input) && std::holds_alternative<Reshape>(maker(input)->op) &&
                   (shape(maker(input)->inputs[0]) == shape(input) || std::holds_alternative<Reshape>(node.op)))
                input = maker(input)->inputs[0];
    }

    void absorbPadding(Node& node) {
        auto* conv = std::get_if<Conv>(&node.op);
        const Node* padding = conv ? soleMaker(node.inputs[0]) : nullptr;
        const auto* gather = padding ? std::get_if<Gather>(&padding->op) : nullptr;
        if (!gather || gather->fill != 0)
            return;
        const Shape input = shape(padding->inputs[0]);
        Window window = conv->window;
        for (std::size_t axis = 0; axis < input.size(); ++axis) {
            const std::vector<int>& indices = gather->indices[axis];
            const auto before = std::ranges::find(indices, 0) - indices.begin();
            const auto after = std::ssize(indices) - before - input[axis];
            if (after < 0 || (axis < 2 && before + after > 0))
                return;
            for (std::int64_t i = -before; i < input[axis] + after; ++i)
                if (std::max(indices[i + before], -1) != (i >= 0 && i < input[axis] ? i : -1))
                    return;
            if (axis >= 2) {
                window.padBefore[axis + 3 - input.size()] += static_cast<int>(before);
                window.padAfter[axis + 3 - input.size()] += static_cast<int>(after);
            }
        }
        conv->window = window;
        node.inputs[0] = padding->inputs[0];
    }

    /// A constant's value for each channel of a Conv's or Dense's output, if it varies along no other axis.
    [[nodiscard]] std::optional<std::vector<float>> perChannel(ValueId value, const Node& layer) const {
        const Shape output = shape(layer.output);
        return constantAlong(value, output, std::holds_alternative<Conv>(layer.op) ? 1 : output.size() - 1);
    }

    /// Folds `layer · scale + shift` into the layer's weights and bias.
    bool foldAffine(Node& layer, std::optional<ValueId> scaleValue, std::optional<ValueId> shiftValue) {
        if (layer.inputs.size() != 3 || std::holds_alternative<Elementwise>(layer.op))
            return false;
        const auto scale = scaleValue ? perChannel(*scaleValue, layer) : std::nullopt;
        const auto shift = shiftValue ? perChannel(*shiftValue, layer) : std::nullopt;
        if (scale.has_value() != scaleValue.has_value() || shift.has_value() != shiftValue.has_value())
            return false;
        std::vector<float> bias = *constantOf(layer.inputs[2]);
        for (std::size_t k = 0; k < bias.size(); ++k)
            bias[k] = bias[k] * (scale ? (*scale)[k] : 1) + (shift ? (*shift)[k] : 0);
        if (scale) {
            std::vector<float> weights = *constantOf(layer.inputs[1]);
            const std::size_t perUnit = weights.size() / bias.size();
            for (std::size_t k = 0; k < bias.size(); ++k)
                for (std::size_t i = k * perUnit; i < (k + 1) * perUnit; ++i)
                    weights[i] *= (*scale)[k];
            layer.inputs[1] = addConstant(shape(layer.inputs[1]), std::move(weights));
        }
        layer.inputs[2] = addConstant(shape(layer.inputs[2]), std::move(bias));
        return true;
    }

    /// Makes `fused`, a copy of the maker of operand `side`, do the combining of `node` too.
    bool absorbCombine(Node& fused, const Node& node, Combine how, std::size_t side) {
        if (how == TakeFirst)
            return true;
        if (how == CombineMulAdd)
            return side == 0 && foldAffine(fused, node.inputs[1], node.inputs[2]);
        const ValueId other = node.inputs[1 - side];
        if (how == CombineMul)
            return foldAffine(fused, other, {});
        if (how != CombineAdd)
            return false;
        if (foldAffine(fused, {}, other))
            return true;
        const bool residual = std::holds_alternative<Conv>(fused.op) && fused.inputs.size() == 3 &&
                              shape(other) == shape(node.output) && !constantOf(other);
        if (plain(&fused, CombineMul))
            fused.op = Elementwise{CombineMulAdd};
        else if (!residual)
            return false;
        fused.inputs.push_back(other);
        return true;
    }

    void joinProducer(Node& node) {
        const auto* op = std::get_if<Elementwise>(&node.op);
        if (!op || op->onIntegers || holdsIntegers(node.output) ||
            std::ranges::any_of(node.inputs, [this](ValueId input) { return holdsIntegers(input); }))
            return;
        // The later maker first: the fused node runs here, and so stays nearest to where it was.
        std::vector<std::size_t> sides{0};
        if (node.inputs.size() == 2)
            sides.insert(node.inputs[1] > node.inputs[0] ? sides.begin() : sides.end(), 1);
        for (const std::size_t side : sides) {
            Node* maker = soleMaker(node.inputs[side]);
            const Activation* activation = maker ? activationOf(maker->op) : nullptr;
            if (!activation || activation->function != FnIdentity || shape(maker->output) != shape(node.output))
                continue;
            if (const auto* map = std::get_if<Elementwise>(&maker->op); map && map->onIntegers)
                continue;
            Node fused = *maker;
            if (!absorbCombine(fused, node, op->combine, side))
                continue;
            *activationOf(fused.op) = op->activation;
            fused.output = node.output;
            node = std::move(fused);
            return;
        }
    }

    /// Folds `x · scale + shift`, by channel, into the product that alone reads it. Padding would not be shifted.
    void absorbInputScale(Node& layer) {
        const auto* conv = std::get_if<Conv>(&layer.op);
        const bool isProduct = conv || std::holds_alternative<Dense>(layer.op);
        const Node* map = isProduct && !isSingle(layer.output) ? soleMaker(layer.inputs[0]) : nullptr;
        const bool shifts = plain(map, CombineMulAdd);
        if ((!shifts && !plain(map, CombineMul)) || holdsIntegers(map->inputs[0]) || isSingle(map->inputs[0]) ||
            shape(map->inputs[0]) != shape(map->output))
            return;
        const Shape input = shape(map->output);
        const std::size_t axis = conv ? 1 : input.size() - 1;
        const auto scale = constantAlong(map->inputs[1], input, axis);
        const auto shift = shifts ? constantAlong(map->inputs[2], input, axis) : std::vector<float>(input[axis]);
        const auto pads = [](const Window& w) {
            return std::ranges::max(w.padBefore) + std::ranges::max(w.padAfter) > 0;
        };
        if (!scale || !shift || !maker(map->inputs[0]) || (shifts && conv && pads(conv->window)))
            return;
        // Weights that took in a scale far from one might not fit fp16.
        if (const float largest = std::abs(std::ranges::max(*scale, {}, fabsf)); largest < 1.f / 16 || largest > 16)
            return;
        const Shape filters = shape(layer.inputs[1]);
        std::vector<float> weights = *constantOf(layer.inputs[1]);
        std::vector<float> bias = *constantOf(layer.inputs[2]);
        const std::int64_t taps = elementCount(filters, 2);
        float* weight = weights.data();
        for (std::int64_t k = 0; k < filters[0]; ++k) {
            const std::int64_t first = conv ? k / (filters[0] / conv->groups) * filters[1] : 0;
            double sum = bias[k];
            for (std::int64_t c = first; c < first + filters[1]; ++c) {
                for (std::int64_t tap = 0; tap < taps; ++tap, ++weight) {
                    sum += *weight * (*shift)[c];
                    *weight *= (*scale)[c];
                }
            }
            bias[k] = float(sum);
        }
        layer.inputs[0] = map->inputs[0];
        layer.inputs[1] = addConstant(filters, std::move(weights));
        layer.inputs[2] = addConstant({filters[0]}, std::move(bias));
    }
};

} // namespace

Graph fuse(Graph graph) {
    return Fuser(findActivations(findAttention(findLayerNorms(std::move(graph))))).run();
}

} // namespace lamina::net
