#include "core/net/passes/layer_norm.h"

#include "core/net/passes/graph_editor.h"

#include <algorithm>

namespace lamina::net {
namespace {

class LayerNormFinder : GraphEditor {
public:
    using GraphEditor::GraphEditor;

    Graph run() && {
        for (const auto rule :
             {&LayerNormFinder::findQuotient, &LayerNormFinder::findAffineForm, &LayerNormFinder::absorbScale})
            rewrite([&](Node& node) { (this->*rule)(node); });
        return release();
    }

private:
    struct Norm {
        ValueId x;
        Normalise op;
    };

    /// Past reshapes, and casts between floating-point types, that end in the shape they began with.
    [[nodiscard]] ValueId origin(ValueId value) const {
        ValueId found = value;
        for (ValueId at = value; maker(at) && std::holds_alternative<Reshape>(maker(at)->op);)
            if (at = maker(at)->inputs[0]; shape(at) == shape(value))
                found = at;
        return found;
    }

    /// The operands of the operation that makes a value; none if it is made otherwise.
    [[nodiscard]] std::vector<ValueId> operandsOf(ValueId value, Combine how, Function function = FnIdentity) const {
        const Node* node = maker(origin(value));
        const Elementwise* op = plain(node, how);
        std::vector<ValueId> operands;
        if (op && op->activation.function == function)
            for (const ValueId input : node->inputs)
                operands.push_back(origin(input));
        return operands;
    }

    [[nodiscard]] const Node* meanBehind(ValueId value) const {
        const Node* node = maker(origin(value));
        const auto* op = node ? std::get_if<Reduce>(&node->op) : nullptr;
        return op && op->fold == FoldMean ? node : nullptr;
    }

    /// Whether a value is the mean of `norm.x` over the norm's axes.
    [[nodiscard]] bool isMeanOf(ValueId value, const Norm& norm) const {
        const Node* mean = meanBehind(value);
        return mean && origin(mean->inputs[0]) == norm.x && std::get<Reduce>(mean->op).first == norm.op.first &&
               std::get<Reduce>(mean->op).last == norm.op.last;
    }

    /// For mean((x - mean x)²) + epsilon, or mean(x²) + epsilon.
    [[nodiscard]] std::optional<Norm> varianceBehind(ValueId value) const {
        std::vector<ValueId> terms = operandsOf(value, CombineAdd);
        if (!terms.empty() && scalarOf(terms[0]))
            std::swap(terms[0], terms[1]);
        const Node* mean = terms.empty() || !scalarOf(terms[1]) ? nullptr : meanBehind(terms[0]);
        if (!mean || shape(mean->output) != shape(value))
            return {};
        std::vector<ValueId> squared = operandsOf(mean->inputs[0], TakeFirst, FnSquare);
        squared = squared.empty() ? operandsOf(mean->inputs[0], CombineMul) : squared;
        if (squared.empty() || squared.front() != squared.back())
            return {};
        const auto& over = std::get<Reduce>(mean->op);
        const std::vector<ValueId> difference = operandsOf(squared[0], CombineSub);
        Norm norm{difference.empty() ? squared[0] : difference[0],
                  {NormStandard, over.first, over.last, *scalarOf(terms[1])}};
        if (difference.empty() || !isMeanOf(difference[1], norm))
            norm = {squared[0], {NormRootMeanSquare, over.first, over.last, norm.op.epsilon}};
        return norm;
    }

    [[nodiscard]] std::optional<Norm> deviationBehind(ValueId value) const {
        const std::vector<ValueId> root = operandsOf(value, TakeFirst, FnSqrt);
        return root.empty() ? std::nullopt : varianceBehind(root[0]);
    }

    [[nodiscard]] std::optional<Norm> inverseDeviationBehind(ValueId value) const {
        if (const std::vector<ValueId> inverse = operandsOf(value, TakeFirst, FnReciprocal); !inverse.empty())
            return deviationBehind(inverse[0]);
        if (const auto quotient = operandsOf(value, CombineDiv); !quotient.empty() && scalarOf(quotient[0]) == 1.f)
            return deviationBehind(quotient[1]);
        const std::vector<ValueId> power = operandsOf(value, CombinePow);
        return !power.empty() && scalarOf(power[1]) == -0.5f ? varianceBehind(power[0]) : std::nullopt;
    }

    /// (x - mean) / deviation, as PyTorch and Paddle write it.
    void findQuotient(Node& node) {
        for (std::size_t side = 0; side < 2; ++side) {
            const auto norm = plain(&node, CombineMul)                ? inverseDeviationBehind(node.inputs[1 - side])
                              : plain(&node, CombineDiv) && side == 0 ? deviationBehind(node.inputs[1])
                                                                      : std::nullopt;
            if (!norm || shape(node.output) != shape(norm->x))
                continue;
            const std::vector<ValueId> centred = operandsOf(node.inputs[side], CombineSub);
            if (norm->op.norm == NormStandard ? centred.empty() || centred[0] != norm->x || !isMeanOf(centred[1], *norm)
                                              : origin(node.inputs[side]) != norm->x)
                continue;
            node.op = norm->op;
            node.inputs = {norm->x};
            return;
        }
    }

    /// x · g + (shift - mean · g), where g = scale / deviation, as Keras writes it.
    void findAffineForm(Node& node) {
        if (!plain(&node, CombineAdd))
            return;
        const std::vector<ValueId> scaled = operandsOf(node.inputs[0], CombineMul);
        const std::vector<ValueId> offset = operandsOf(node.inputs[1], CombineSub);
        if (scaled.empty() || offset.empty())
            return;
        const std::vector<ValueId> gain = operandsOf(scaled[1], CombineMul);
        const std::vector<ValueId> shifted = operandsOf(offset[1], CombineMul);
        const auto norm = gain.empty() ? std::nullopt : inverseDeviationBehind(gain[0]);
        if (!norm || norm->op.norm != NormStandard || scaled[0] != norm->x || shifted.empty() ||
            shifted[1] != scaled[1] || !isMeanOf(shifted[0], *norm) || shape(node.output) != shape(norm->x))
            return;
        if (Node fused{norm->op, {norm->x}, node.output, node.layer}; giveScale(fused, gain[1], offset[0]))
            node = std::move(fused);
    }

    /// Follows a normalisation over one axis with · scale + shift, if those are constant along all others.
    bool giveScale(Node& node, std::optional<ValueId> scale, std::optional<ValueId> shift) {
        const auto& op = std::get<Normalise>(node.op);
        const Shape whole = shape(node.inputs[0]);
        const std::int64_t length = elementCount(whole, op.first, op.last);
        const std::size_t axis =
            std::find(whole.begin() + std::ptrdiff_t(op.first), whole.end(), length) - whole.begin();
        if (axis >= op.last)
            return false;
        const auto along = [&](std::optional<ValueId> value, float absent) {
            return value ? constantAlong(*value, whole, axis) : std::vector(length, absent);
        };
        std::optional<std::vector<float>> scales = along(scale, 1);
        std::optional<std::vector<float>> shifts = along(shift, 0);
        if (!scales || !shifts)
            return false;
        for (std::int64_t i = 0; node.inputs.size() > 1 && i < length; ++i) {
            (*shifts)[i] += (*scales)[i] * (*constantOf(node.inputs[2]))[i];
            (*scales)[i] *= (*constantOf(node.inputs[1]))[i];
        }
        node.inputs = {node.inputs[0], addConstant({length}, std::move(*scales)),
                       addConstant({length}, std::move(*shifts))};
        return true;
    }

    void absorbScale(Node& node) {
        const bool both = plain(&node, CombineMulAdd);
        const bool scales = both || plain(&node, CombineMul);
        for (std::size_t side = 0; (scales || plain(&node, CombineAdd)) && side < 2; ++side) {
            ValueId value = node.inputs[side];
            while (value != origin(value) && soleMaker(value))
                value = soleMaker(value)->inputs[0];
            const Node* layer = soleMaker(value);
            const auto* op = layer ? std::get_if<Normalise>(&layer->op) : nullptr;
            if (!op || (op->norm != NormStandard && op->norm != NormRootMeanSquare) ||
                shape(value) != shape(node.inputs[side]) || shape(value) != shape(node.output))
                continue;
            const std::optional<ValueId> other = node.inputs[1 - side];
            // One number is not worth a list as long as the run, which may be a whole image.
            if (layer->inputs.size() == 1 && scalarOf(*other) && (!both || scalarOf(node.inputs[2])))
                continue;
            Node fused{*op, layer->inputs, node.output, layer->layer};
            if (giveScale(fused, scales ? other : std::nullopt,
                          both     ? node.inputs[2]
                          : scales ? std::nullopt
                                   : other)) {
                node = std::move(fused);
                return;
            }
        }
    }
};

} // namespace

Graph findLayerNorms(Graph graph) {
    return LayerNormFinder(std::move(graph)).run();
}

} // namespace lamina::net
