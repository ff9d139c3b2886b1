#pragma once

#include "kernels/common/net/concat_homes.h"
#include "kernels/common/net/view.h"

#include <map>
#include <optional>
#include <set>

namespace lamina::net {

/// The buffers and steps of a program as it is planned node by node, and where each value lies in them.
class ProgramBuilder {
public:
    ProgramBuilder(const Graph& graph, const LayoutOptions& options);

    [[nodiscard]] const LayoutOptions& options() const { return m_options; }
    /// The one that is being planned.
    [[nodiscard]] const Node& node() const { return m_graph.nodes[m_node]; }
    [[nodiscard]] const Shape& shape(ValueId value) const { return m_graph.values[value].shape; }
    [[nodiscard]] const Shape& outputShape() const { return shape(node().output); }
    [[nodiscard]] bool isOutput(ValueId value) const;
    [[nodiscard]] const std::vector<const Node*>& readersOf(ValueId value) const { return m_readers[value]; }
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

    /// The value as it was made, which may have runs. Only functions that say so give or take such a view.
    View lazyView(ValueId value);
    /// The same in a given order, and copied only if its runs would be too short.
    View lazilyArranged(ValueId value, const Order& order);
    /// Those elements of a view, in that order; nothing if some are outside, or if its runs would be too short.
    [[nodiscard]] std::optional<View> selected(const View& x, const std::vector<std::vector<int>>& indices,
                                               const Order& order) const;
    [[nodiscard]] bool mayHaveRuns(const View& view, std::int64_t length) const;
    /// They are left out if they fill the buffer in order.
    [[nodiscard]] View withRuns(View view, Runs runs) const;
    /// The value as it lies if it has strides in its buffer, and the back end takes its offset. It may have runs.
    View strided(ValueId value);
    /// The channels of a concatenation that are kept for a value, if any are. They may have runs.
    std::optional<View> homeOf(ValueId value);
    /// Copies a value to `whole`, which may have runs, from `start` on along an axis, unless it is there already.
    void copyInto(const View& whole, std::size_t axis, std::int64_t start, ValueId value);

    /// The value in the order that it was made in.
    View view(ValueId value);
    /// The value in a given order and storage, copied at most once for each.
    View arranged(ValueId value, const Order& order, std::optional<Storage> storage = {});
    /// The value in floating point, and as it lies if it is so already.
    View numbers(ValueId value);
    View numbers(ValueId value, const Order& order);
    /// As `numbers`, but wide integers stay so.
    View elements(ValueId value) { return holdsIntegers(value) ? view(value) : numbers(value); }
    View rowMajorElements(ValueId value);

    struct Lines {
        View x;
        int length;
        int inner;
    };
    /// The first input as outer × length × inner, where `length` spans the axes from `first` up to `last`.
    Lines runsAlong(std::size_t first, std::size_t last, bool keepsIntegers = false);

    /// An output with runs is a part of its buffer.
    View emit(StepKind kind, std::vector<BufferId> inputs, const View& output, int items, std::vector<int> table = {});
    /// A map of all of `from`, in any storage.
    View emitCopy(const MapStep& step, const View& from, const View& output);

protected:
    const Graph& m_graph;
    LayoutOptions m_options;
    Program m_program;
    std::map<ValueId, std::vector<View>> m_views; ///< As it was made, then its copies.
    std::size_t m_node = 0;

private:
    [[nodiscard]] bool isStrided(const View& x) const;
    [[nodiscard]] std::optional<View> inOrder(const View& x, const Order& order) const;
    /// Copies a view's runs to `output`, which has the same order, and a run for each of them if it has runs.
    View copyRuns(const View& x, const View& output);

    std::vector<std::vector<const Node*>> m_readers;
    std::map<ValueId, Home> m_homes;
    std::map<ValueId, BufferId> m_wholes;                    ///< Of the concatenations that are homes.
    std::set<std::tuple<BufferId, int, ValueId>> m_copiedTo; ///< A buffer, an offset, and the value that lies there.
    std::map<std::pair<BufferId, std::shared_ptr<const Runs>>, BufferId> m_gathered;
};

} // namespace lamina::net
