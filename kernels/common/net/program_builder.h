#pragma once

#include "kernels/common/net/view.h"

#include <map>
#include <optional>

namespace lamina::net {

/// The buffers and steps of a program as it is planned node by node, and where each value lies in them.
class ProgramBuilder {
public:
    ProgramBuilder(const Graph& graph, const LayoutOptions& options) : m_graph(graph), m_options(options) {}

    [[nodiscard]] const LayoutOptions& options() const { return m_options; }
    /// The one that is being planned.
    [[nodiscard]] const Node& node() const { return m_graph.nodes[m_node]; }
    [[nodiscard]] const Shape& shape(ValueId value) const { return m_graph.values[value].shape; }
    [[nodiscard]] const Shape& outputShape() const { return shape(node().output); }
    [[nodiscard]] bool isOutput(ValueId value) const;
    [[nodiscard]] bool holdsIntegers(ValueId value) const { return isWide(m_graph.values[value].type); }
    /// Whether the node reads UInt64.
    [[nodiscard]] bool readsUnsigned() const;
    [[nodiscard]] Storage storageOf(const View& view) const { return m_program.buffers[view.buffer].storage; }

    View allocate(const Shape& shape, Order order, Storage storage);
    /// For the node's output, in floating point.
    View allocateOutput(Order order);
    /// The same, but in Int64 if its type is wide.
    View allocateTyped(Order order);
    BufferId constantBuffer(std::shared_ptr<const std::vector<float>> values, Storage storage);
    BufferId constantBuffer(const Value& integers);

    /// The value as it was made.
    View view(ValueId value);
    /// The value in a given order and storage, copied at most once for each.
    View arranged(ValueId value, const Order& order, std::optional<Storage> storage = {});
    /// The value in floating point, and as it lies if it is so already.
    View numbers(ValueId value);
    View numbers(ValueId value, const Order& order) { return arranged(value, order, storageOf(numbers(value))); }
    /// As `numbers`, but wide integers stay so.
    View elements(ValueId value) { return holdsIntegers(value) ? view(value) : numbers(value); }
    View rowMajorElements(ValueId value);

    struct Runs {
        View x;
        int length;
        int inner;
    };
    /// The first input as outer × length × inner, where `length` spans the axes from `first` up to `last`.
    Runs runsAlong(std::size_t first, std::size_t last, bool keepsIntegers = false);

    View emit(StepKind kind, std::vector<BufferId> inputs, const View& output, int items, std::vector<int> table = {});
    /// A map of all of `from`, in any storage.
    View emitCopy(const MapStep& step, const View& from, const View& output);

protected:
    const Graph& m_graph;
    LayoutOptions m_options;
    Program m_program;
    std::map<ValueId, std::vector<View>> m_views; ///< As it was made, then its copies.
    std::size_t m_node = 0;
};

} // namespace lamina::net
