#include "core/net/passes/activations.h"

#include "core/net/passes/graph_editor.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace lamina::net {
namespace {

/// Exporters spell each in many ways, so a formula is known by its values.
constexpr Activation knownActivations[] = {{FnSilu}, {FnGelu},      {FnGeluTanh},
                                           {FnMish}, {FnHardSwish}, {FnHardSigmoid, 1.f / 6, 0.5f}};

/// Dense where the functions bend, and then ever further out.
std::vector<double> probes() {
    std::vector<double> points;
    for (int i = -128; i <= 128; ++i)
        points.push_back(i / 16.0);
    for (int power = 4; power < 40; ++power)
        points.insert(points.end(), {-std::ldexp(1.0, power), std::ldexp(1.0, power)});
    return points;
}

class ActivationFinder : GraphEditor {
public:
    using GraphEditor::GraphEditor;

    Graph run() && {
        for (const auto rule : {&ActivationFinder::findAt, &ActivationFinder::findScaledSilu})
            rewrite([&](Node& node) { (this->*rule)(node); });
        return release();
    }

private:
    /// Nothing that jumps, since a probe could miss that.
    [[nodiscard]] bool isContinuous(const Node* node) const {
        const auto* op = node ? std::get_if<Elementwise>(&node->op) : nullptr;
        const std::set combines{TakeFirst, CombineAdd, CombineSub, CombineMul, CombineDiv, CombinePow, CombineMulAdd};
        const std::set functions{FnIdentity, FnRelu, FnClip,     FnLinear, FnSigmoid, FnTanh,      FnHardSigmoid,
                                 FnErf,      FnExp,  FnSoftplus, FnLog,    FnSquare,  FnReciprocal};
        return op && !op->onIntegers && !holdsIntegers(node->output) && combines.contains(op->combine) &&
               functions.contains(op->activation.function);
    }

    /// `value` is made from `x` and scalars alone.
    [[nodiscard]] double evaluate(ValueId value, ValueId x, double at) const {
        if (value == x || constantOf(value))
            return value == x ? at : constantOf(value)->front();
        const Node& node = *maker(value);
        double operands[3] = {};
        std::ranges::transform(node.inputs, operands, [&](ValueId input) { return evaluate(input, x, at); });
        const auto& op = std::get<Elementwise>(node.op);
        return activate(op.activation, combine(op.combine, operands[0], operands[1], operands[2]));
    }

    [[nodiscard]] bool computes(const Node& node, ValueId x, const Activation& activation) const {
        return std::ranges::all_of(m_probes, [&](double at) {
            return std::abs(evaluate(node.output, x, at) - activate(activation, at)) <= 3e-7 * (1 + std::abs(at));
        });
    }

    /// Takes in the latest maker again and again. Whenever one value is left, the formula is a function of that.
    void findAt(Node& node) {
        constexpr std::size_t mostNodes = 12;
        std::set<const Node*> formula;
        std::set<ValueId> sources{node.output};
        while (formula.size() < mostNodes && !sources.empty()) {
            const ValueId latest = *std::ranges::max_element(sources, {}, [this](ValueId v) { return maker(v); });
            const Node* next = maker(latest);
            const auto inside = [&](const Node* reader) { return formula.contains(reader); };
            if (!isContinuous(next) || (next != &node && !std::ranges::all_of(readers(latest), inside)))
                return;
            formula.insert(next);
            sources.erase(latest);
            for (const ValueId input : next->inputs)
                if (!scalarOf(input))
                    sources.insert(input);
            if (formula.size() == 1 || sources.size() != 1)
                continue;
            const ValueId x = *sources.begin();
            if (constantOf(x) || holdsIntegers(x) || shape(x) != shape(node.output))
                return;
            for (const Activation& activation : knownActivations) {
                if (computes(node, x, activation)) {
                    node.op = Elementwise{TakeFirst, activation};
                    node.inputs = {x};
                    return;
                }
            }
        }
    }

    /// x · sigmoid(a x), as CLIP has it, is silu(a x) / a. Both factors then fold into the products on either side.
    void findScaledSilu(Node& node) {
        for (std::size_t side = 0; plain(&node, CombineMul) && side < 2; ++side) {
            Node* gate = soleMaker(node.inputs[side]);
            const Node* scaled = plain(gate, TakeFirst) ? soleMaker(gate->inputs[0]) : nullptr;
            if (!plain(scaled, CombineMul) || plain(gate, TakeFirst)->activation.function != FnSigmoid)
                continue;
            const std::size_t own = scaled->inputs[0] == node.inputs[1 - side] ? 0 : 1;
            const std::optional<float> factor = scalarOf(scaled->inputs[1 - own]);
            if (scaled->inputs[own] != node.inputs[1 - side] || !factor || *factor < 0.25f || *factor > 4)
                continue;
            gate->op = Elementwise{TakeFirst, {FnSilu}};
            node.inputs = {gate->output, addConstant({}, {1 / *factor})};
            return;
        }
    }

    std::vector<double> m_probes = probes();
};

} // namespace

Graph findActivations(Graph graph) {
    return ActivationFinder(std::move(graph)).run();
}

} // namespace lamina::net
