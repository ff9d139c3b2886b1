#include "core/net/passes/graph_editor.h"

#include "core/net/passes/partition.h"

namespace lamina::net {

Activation* activationOf(Op& op) {
    const auto find = [](auto& primitive) -> Activation* {
        if constexpr (requires { primitive.activation; })
            return &primitive.activation;
        return nullptr;
    };
    return std::visit(find, op);
}

void GraphEditor::index() {
    m_makers.assign(m_graph.values.size(), nullptr);
    m_readers.assign(m_graph.values.size(), {});
    for (Node& node : m_graph.nodes) {
        m_makers[node.output] = &node;
        for (const ValueId input : node.inputs)
            m_readers[input].push_back(&node);
    }
    for (const ValueId output : m_graph.outputs)
        m_readers[output].push_back(nullptr);
}

void GraphEditor::rewrite(const std::function<void(Node&)>& edit) {
    index();
    for (Node& node : m_graph.nodes)
        edit(node);
    m_graph.nodes = subgraph(m_graph, std::move(m_graph.nodes), m_graph.outputs).nodes;
}

Graph GraphEditor::release() {
    index();
    for (ValueId value = 0; value < m_readers.size(); ++value)
        if (m_readers[value].empty())
            m_graph.values[value].constant = {}, m_graph.values[value].integers = {};
    return std::move(m_graph);
}

std::optional<float> GraphEditor::scalarOf(ValueId value) const {
    const auto constant = constantOf(value);
    return constant && constant->size() == 1 ? std::optional(constant->front()) : std::nullopt;
}

std::optional<std::vector<float>> GraphEditor::constantAlong(ValueId value, const Shape& whole,
                                                             std::size_t axis) const {
    const auto constant = constantOf(value);
    if (constant && constant->size() == 1)
        return std::vector(whole[axis], constant->front());
    if (constant && std::ssize(*constant) == whole[axis] &&
        broadcastStrides(shape(value), denseStrides(shape(value)), whole.size())[axis] == 1)
        return *constant;
    return {};
}

const Elementwise* GraphEditor::plain(const Node* node, Combine how) const {
    const auto* op = node ? std::get_if<Elementwise>(&node->op) : nullptr;
    if (!op || op->onIntegers || holdsIntegers(node->output))
        return nullptr;
    return op->combine == how && (how == TakeFirst || op->activation.function == FnIdentity) ? op : nullptr;
}

ValueId GraphEditor::addConstant(Shape shape, std::vector<float> values) {
    m_graph.values.push_back({std::move(shape), std::make_shared<const std::vector<float>>(std::move(values))});
    return m_graph.values.size() - 1;
}

} // namespace lamina::net
