#include "core/net/passes/index_checks.h"

#include "core/net/lowering/builder.h"

namespace lamina::net {

std::vector<std::size_t> addIndexChecks(Graph& graph) {
    std::vector<Node> users;
    for (const Node& node : graph.nodes) {
        const auto* take = std::get_if<Take>(&node.op);
        if (((take && !take->isInside) || std::holds_alternative<Scatter>(node.op)) &&
            !graph.values[node.inputs[1]].constant)
            users.push_back(node);
    }
    Builder b(std::move(graph));
    std::vector<std::size_t> layers;
    std::vector<ValueId> flags;
    for (const Node& node : users) {
        b.enterLayer(layers.emplace_back(node.layer));
        const ValueId indices = node.inputs[1];
        const ValueId fromEnd = b.combine(CombineSub, {b.integers({}, {-1}), indices});
        const ValueId last = b.integers({}, {b.shape(node.inputs[0])[1] - 1});
        const ValueId outside =
            b.combine(CombineLess, {last, b.combine(CombineMax, {indices, fromEnd})}, {}, ElementType::Bool);
        flags.push_back(b.reduce(FoldMax, outside, 0, b.rank(outside)));
    }
    graph = std::move(b).release();
    graph.outputs.insert(graph.outputs.end(), flags.begin(), flags.end());
    return layers;
}

} // namespace lamina::net
