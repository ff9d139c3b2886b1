#include "kernels/common/net/concat_homes.h"

#include <algorithm>
#include <ranges>

namespace lamina::net {
namespace {

class HomeFinder {
public:
    HomeFinder(const Graph& graph, std::int64_t multiple) : m_graph(graph), m_multiple(multiple) {
        for (const Node& node : graph.nodes)
            m_makers[node.output] = &node;
    }

    std::map<ValueId, Home> run() && {
        for (const Node& node : m_graph.nodes | std::views::reverse)
            if (joinsChannels(node))
                settle(node);
        return std::move(m_homes);
    }

private:
    [[nodiscard]] std::int64_t channels(ValueId value) const { return m_graph.values[value].shape[1]; }

    template <class Primitive> [[nodiscard]] const Primitive* madeBy(ValueId value) const {
        const auto maker = m_makers.find(value);
        return maker == m_makers.end() ? nullptr : std::get_if<Primitive>(&maker->second->op);
    }

    [[nodiscard]] bool mayMove(ValueId value) const {
        const Value& stored = m_graph.values[value];
        return m_makers.contains(value) && !stored.single && isFloat(stored.type) &&
               std::ranges::count(m_graph.outputs, value) == 0;
    }

    [[nodiscard]] bool joinsChannels(const Node& node) const {
        const auto* op = std::get_if<Concat>(&node.op);
        const auto isConvolved = [this](ValueId input) {
            const Conv* conv = madeBy<Conv>(input);
            return (conv && !conv->integers) || madeBy<Conv>(sliced(input).first);
        };
        return op && op->axis == 1 && mayMove(node.output) && channels(node.output) % m_multiple == 0 &&
               std::ranges::any_of(node.inputs, isConvolved);
    }

    /// The tensor of which a value is some neighbouring channels, and the first of them. That may be the value itself.
    [[nodiscard]] std::pair<ValueId, std::int64_t> sliced(ValueId value) const {
        const Gather* op = madeBy<Gather>(value);
        if (!op)
            return {value, 0};
        const ValueId source = m_makers.at(value)->inputs[0];
        for (std::size_t axis = 0; axis < op->indices.size(); ++axis) {
            const std::vector<int>& indices = op->indices[axis];
            if (indices[0] < 0 || (axis != 1 && std::ssize(indices) != m_graph.values[source].shape[axis]) ||
                std::ranges::adjacent_find(indices, [](int a, int b) { return b != a + 1; }) != indices.end())
                return {value, 0};
        }
        return {source, op->indices[1][0]};
    }

    /// Where the inputs lie, if they all have homes side by side.
    [[nodiscard]] std::optional<Home> sharedHome(const Node& node) const {
        const auto first = m_homes.find(node.inputs[0]);
        if (first == m_homes.end())
            return {};
        Home next = first->second;
        for (const ValueId input : node.inputs) {
            if (const auto own = m_homes.find(input); own == m_homes.end() || own->second != next)
                return {};
            next.firstChannel += channels(input);
        }
        return first->second;
    }

    /// How many inputs from `first` on are the pieces of one tensor, in order; zero unless they are all of it.
    [[nodiscard]] std::size_t piecesAt(const Node& node, std::size_t first) const {
        const ValueId source = sliced(node.inputs[first]).first;
        std::int64_t covered = 0;
        for (std::size_t i = first; i < node.inputs.size() && sliced(node.inputs[i]) == std::pair(source, covered); ++i)
            if (covered += channels(node.inputs[i]); covered == channels(source))
                return i + 1 - first;
        return 0;
    }

    void settle(const Node& node) {
        Home next = m_homes.try_emplace(node.output, sharedHome(node).value_or(Home{node.output})).first->second;
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            const ValueId part = piecesAt(node, i) > 0 ? sliced(node.inputs[i]).first : node.inputs[i];
            if (mayMove(part) && next.firstChannel % m_multiple == 0 && channels(part) % (m_multiple / 2) == 0)
                m_homes.try_emplace(part, next);
            next.firstChannel += channels(node.inputs[i]);
        }
    }

    const Graph& m_graph;
    std::int64_t m_multiple;
    std::map<ValueId, const Node*> m_makers;
    std::map<ValueId, Home> m_homes;
};

} // namespace

std::map<ValueId, Home> findHomes(const Graph& graph, std::int64_t multiple) {
    return HomeFinder(graph, multiple).run();
}

} // namespace lamina::net
