#pragma once

#include "core/net/model/model.h"
#include "kernels/api/error.h"
#include "kernels/api/net/graph.h"

#include <optional>

namespace lamina::net {

/// A valid use of an operator that Lamina's own devices do not run. The message names the feature: `in training mode`.
struct Unsupported : InputError {
    using InputError::InputError;
};

/// Builds a graph of primitives. An operation on constants alone is folded at once, exactly for integers.
/// Shapes that do not fit throw InputError.
class Builder {
public:
    Builder() = default;
    /// Adds to that graph.
    explicit Builder(Graph graph) : m_graph(std::move(graph)) {}

    /// Nodes made from now on belong to this layer.
    void enterLayer(std::size_t layer) { m_layer = layer; }
    [[nodiscard]] const Graph& graph() const { return m_graph; }
    [[nodiscard]] Graph release() && { return std::move(m_graph); }
    [[nodiscard]] std::size_t nodeCount() const { return m_graph.nodes.size(); }
    /// Drops the later ones.
    void keepNodes(std::size_t count) { m_graph.nodes.resize(count); }

    /// A value that no node makes.
    ValueId add(Value value);
    ValueId foreign(const Value& output, std::vector<ValueId> inputs);
    ValueId input(const Shape& shape, ElementType type);
    ValueId constant(const Constant& constant);
    ValueId floats(const Shape& shape, std::vector<float> values);
    ValueId integers(const Shape& shape, const std::vector<std::int64_t>& values);
    ValueId scalar(float value, ElementType type = ElementType::Float32);

    [[nodiscard]] const Value& value(ValueId value) const { return m_graph.values[value]; }
    [[nodiscard]] Shape shape(ValueId value) const { return m_graph.values[value].shape; }
    [[nodiscard]] std::size_t rank(ValueId value) const { return m_graph.values[value].shape.size(); }
    [[nodiscard]] ElementType type(ValueId value) const { return m_graph.values[value].type; }
    [[nodiscard]] bool isConstant(ValueId value) const { return m_graph.values[value].constant != nullptr; }
    [[nodiscard]] const std::vector<float>& floatsOf(ValueId value) const { return *m_graph.values[value].constant; }
    [[nodiscard]] std::vector<std::int64_t> integersOf(ValueId value) const;

    /// The result has the type of the first input, unless one is given.
    ValueId emit(Op op, std::vector<ValueId> inputs, const Shape& shape, std::optional<ElementType> type = {});

    ValueId apply(Activation activation, ValueId x, std::optional<ElementType> type = {});
    ValueId combine(Combine how, std::vector<ValueId> inputs, Activation activation = {},
                    std::optional<ElementType> type = {});
    /// Floating-point types are all alike. An integer wraps round to a narrower type.
    ValueId cast(ValueId x, ElementType to);
    /// An integer in 64 bits, so that sums of it are exact. Anything else as it is.
    ValueId widened(ValueId x);
    /// Has the product that was just emitted, and what reshapes it, computed in fp32 in any precision.
    void keepSingleFrom(std::size_t node);
    ValueId concat(const std::vector<ValueId>& parts, std::size_t axis);
    ValueId expand(ValueId x, const Shape& shape);
    ValueId reshape(ValueId x, const Shape& shape);
    ValueId transpose(ValueId x, const std::vector<std::size_t>& axes);
    /// Axes that `indices` does not name are kept whole. Wide integers can be filled only with zero.
    ValueId gather(ValueId x, const std::map<std::size_t, std::vector<int>>& indices, float fill = 0);
    ValueId reduce(Fold fold, ValueId x, std::size_t first, std::size_t last);
    /// Reshapes a list of values so that it broadcasts along `axis` of a tensor of that rank.
    ValueId alongAxis(ValueId list, std::size_t axis, std::size_t rank);

private:
    [[nodiscard]] ValueId fold(const Node& node);
    [[nodiscard]] std::optional<ValueId> applyToIntegers(Activation activation, ValueId x);

    Graph m_graph;
    std::size_t m_layer = 0;
};

Shape broadcastShapes(const Shape& a, const Shape& b);

/// `count` indices from `start` on.
std::vector<int> indexRange(std::int64_t start, std::int64_t count, std::int64_t step = 1);

/// Throws InputError unless the shape is within the limits of rank and size.
void checkShape(const Shape& shape);
/// Throws InputError unless that much memory is free.
void checkRoom(double bytes);

} // namespace lamina::net
