#include "core/net/integer_layers.h"

#include "core/net/graph_editor.h"

#include <algorithm>
#include <span>

namespace lamina::net {
namespace {

/// The step of which all weights are multiples from -128 to 127. Finding it from the values, and not from the
/// model's scales, sees through folded batch norm and rearranged filters.
std::optional<float> commonStep(std::span<const float> weights) {
    const float peak = std::abs(std::ranges::max(weights, {}, [](float weight) { return std::abs(weight); }));
    if (peak == 0)
        return 1.f;
    for (const int bits : {7, 6}) { // A power of two first, with which fixed point stays exact.
        const float step = std::ldexp(1.f, std::ilogb(peak) - bits);
        const auto exact = [step](float weight) {
            return weight / step == std::rint(weight / step) && weight >= -128 * step && weight < 128 * step;
        };
        if (std::ranges::all_of(weights, exact))
            return step;
    }
    for (int steps = 128; steps > 0; --steps) {
        for (const float step : {peak / float(steps), -peak / float(steps)}) {
            const auto onGrid = [step](float weight) {
                const float count = weight / step;
                return std::abs(count - std::rint(count)) < 1e-4f && count < 127.5f;
            };
            if (std::ranges::all_of(weights, onGrid))
                return step;
        }
    }
    return {};
}

std::optional<Integers>* integersOf(Op& op) {
    if (auto* conv = std::get_if<Conv>(&op))
        return conv->groups == 1 ? &conv->integers : nullptr;
    auto* dense = std::get_if<Dense>(&op);
    return dense ? &dense->integers : nullptr;
}

class IntegerPass : GraphEditor {
public:
    using GraphEditor::GraphEditor;

    Graph run() && {
        for (const auto rule : {&IntegerPass::makeUnsigned, &IntegerPass::takeIntegers, &IntegerPass::fuseQuantising})
            rewrite([&](Node& node) { (this->*rule)(node); });
        return release();
    }

private:
    struct Grid {
        float scale;
        int zeroPoint;
    };

    /// For a node that quantises or dequantises a whole tensor alike.
    [[nodiscard]] std::optional<Grid> gridOf(const Node* node, Combine how) const {
        const auto* op = node ? std::get_if<Elementwise>(&node->op) : nullptr;
        if (!op || op->combine != how || (how == CombineDequantise && op->activation.function != FnIdentity))
            return {};
        const auto scale = constantOf(node->inputs[1]);
        const auto zeroPoint = constantOf(node->inputs[2]);
        if (!scale || !zeroPoint || scale->size() != 1 || zeroPoint->size() != 1 || !(scale->front() > 0))
            return {};
        return Grid{scale->front(), static_cast<int>(zeroPoint->front())};
    }

    /// Signed bytes that are only dequantised again may as well be counted from 0.
    void makeUnsigned(Node& node) {
        if (!gridOf(&node, CombineQuantise) || std::get<Elementwise>(node.op).activation.alpha != -128)
            return;
        std::vector<Node*> users = readers(node.output);
        if (!std::ranges::all_of(users,
                                 [this](const Node* user) { return gridOf(user, CombineDequantise).has_value(); }))
            return;
        users.push_back(&node);
        for (Node* user : users)
            user->inputs[2] = addConstant({}, {constantOf(user->inputs[2])->front() + 128});
        std::get<Elementwise>(node.op).activation = {FnClip, 0, 255};
    }

    [[nodiscard]] bool holdsBytes(ValueId value) const {
        const Node* node = maker(value);
        if (!node || quantisesToBytes(node->op))
            return node != nullptr;
        const auto* pool = std::get_if<Pool>(&node->op);
        const bool onlyMoves = std::holds_alternative<Reshape>(node->op) || std::holds_alternative<Transpose>(node->op);
        return (onlyMoves || (pool && !pool->average)) && holdsBytes(node->inputs[0]);
    }

    void takeIntegers(Node& node) {
        std::optional<Integers>* slot = integersOf(node.op);
        const Node* source = maker(node.inputs[0]);
        const auto grid = slot ? gridOf(source, CombineDequantise) : std::nullopt;
        if (!grid || grid->zeroPoint < 0 || grid->zeroPoint > 255 || !holdsBytes(source->inputs[0]))
            return;
        const auto perChannel = static_cast<std::size_t>(elementCount(shape(node.inputs[1]), 1));
        if (perChannel > (1u << 31) / (255 * 128)) // The sum might not fit 32 bits.
            return;
        std::vector<float> weights = *constantOf(node.inputs[1]);
        Integers integers{grid->zeroPoint};
        for (std::size_t first = 0; first < weights.size(); first += perChannel) {
            const std::span channel(&weights[first], perChannel);
            const std::optional<float> step = commonStep(channel);
            if (!step)
                return;
            for (float& weight : channel)
                weight = std::rint(weight / *step);
            integers.scales.push_back(*step * grid->scale);
        }
        *slot = std::move(integers);
        node.inputs[0] = source->inputs[0];
        node.inputs[1] = addConstant(shape(node.inputs[1]), std::move(weights));
    }

    void fuseQuantising(Node& node) {
        const auto grid = quantisesToBytes(node.op) ? gridOf(&node, CombineQuantise) : std::nullopt;
        const Node* layer = grid ? soleMaker(node.inputs[0]) : nullptr;
        if (!layer || layer->inputs.size() != 3)
            return;
        Node fused = *layer;
        std::optional<Integers>* slot = integersOf(fused.op);
        if (!slot || !*slot || (*slot)->outputScale != 0)
            return;
        const auto* conv = std::get_if<Conv>(&fused.op);
        if (!isPiecewiseLinear(conv ? conv->activation : std::get<Dense>(fused.op).activation))
            return;
        (*slot)->outputScale = grid->scale;
        (*slot)->outputZeroPoint = grid->zeroPoint;
        fused.output = node.output;
        node = std::move(fused);
    }
};

} // namespace

Graph useIntegers(Graph graph) {
    return IntegerPass(std::move(graph)).run();
}

bool isQuantised(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [](const Node& node) {
        const auto* op = std::get_if<Elementwise>(&node.op);
        return op && (op->combine == CombineQuantise || op->combine == CombineDequantise);
    });
}

} // namespace lamina::net
