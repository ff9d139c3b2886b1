#pragma once

#include "kernels/api/net/graph.h"

#include <functional>

namespace lamina::net {

/// Null for a primitive that has none.
Activation* activationOf(Op& op);

/// What passes over a graph share: who makes and reads each value, and the removal of what nothing reads.
class GraphEditor {
public:
    explicit GraphEditor(Graph graph) : m_graph(std::move(graph)) {}

protected:
    /// Calls `edit` on each node in order. An edit keeps the node's output, and may leave earlier nodes unread.
    void rewrite(const std::function<void(Node&)>& edit);
    [[nodiscard]] Graph release();

    [[nodiscard]] Shape shape(ValueId value) const { return m_graph.values[value].shape; }
    [[nodiscard]] std::shared_ptr<const std::vector<float>> constantOf(ValueId value) const {
        return m_graph.values[value].constant;
    }
    [[nodiscard]] bool holdsIntegers(ValueId value) const { return isWide(m_graph.values[value].type); }
    [[nodiscard]] bool isSingle(ValueId value) const { return m_graph.values[value].single; }
    [[nodiscard]] std::optional<float> scalarOf(ValueId value) const;
    /// A constant's element for each index along one axis of `whole`, if it varies along no other.
    [[nodiscard]] std::optional<std::vector<float>> constantAlong(ValueId value, const Shape& whole,
                                                                  std::size_t axis) const;
    /// The node's operation if it is that one, in floating point. Only TakeFirst may have an activation.
    [[nodiscard]] const Elementwise* plain(const Node* node, Combine how) const;
    /// For a value that only the pass's own nodes touch.
    void setShape(ValueId value, const Shape& shape) { m_graph.values[value].shape = shape; }
    ValueId addConstant(Shape shape, std::vector<float> values);

    /// Null for an input or a constant.
    [[nodiscard]] Node* maker(ValueId value) const { return value < m_makers.size() ? m_makers[value] : nullptr; }
    /// The nodes that read a value when this rewrite began, with a null if it is an output of the graph.
    [[nodiscard]] const std::vector<Node*>& readers(ValueId value) const { return m_readers[value]; }
    /// The node that makes a value, if nothing else needs that value.
    [[nodiscard]] Node* soleMaker(ValueId value) const {
        return maker(value) && readers(value).size() == 1 ? maker(value) : nullptr;
    }

private:
    void index();

    Graph m_graph;
    std::vector<Node*> m_makers;
    std::vector<std::vector<Node*>> m_readers;
};

} // namespace lamina::net
