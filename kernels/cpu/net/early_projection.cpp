#include "kernels/cpu/net/early_projection.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <utility>

namespace lamina::cpu {
namespace {

using namespace net;

std::vector<int> allOf(std::int64_t extent) {
    std::vector<int> indices(extent);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

class EarlyProjector {
public:
    explicit EarlyProjector(Graph graph)
        : m_graph(std::move(graph)), m_reads(m_graph.values.size()), m_replacements(m_graph.nodes.size()) {
        for (std::size_t index = 0; index < m_graph.nodes.size(); ++index) {
            const Node& node = m_graph.nodes[index];
            m_makers[node.output] = index;
            m_replacements[index] = {{node, index}};
            for (const ValueId input : node.inputs)
                ++m_reads[input];
        }
        for (const ValueId output : m_graph.outputs)
            ++m_reads[output];
    }

    RewrittenGraph run(const std::function<bool(const Node&)>& isFixed) && {
        for (m_at = 0; m_at < m_graph.nodes.size(); ++m_at)
            if (mixesChannels(m_graph.nodes[m_at]) && !isFixed(m_graph.nodes[m_at]))
                rewrite(m_graph.nodes[m_at]);
        RewrittenGraph result{std::move(m_graph)};
        result.graph.nodes.clear();
        for (auto& nodes : m_replacements) {
            for (auto& [node, origin] : nodes) {
                result.graph.nodes.push_back(std::move(node));
                result.origins.push_back(origin);
            }
        }
        return result;
    }

private:
    /// Some of a convolution's input channels, and the nodes that enlarge them from `source`.
    struct Part {
        ValueId source;
        std::int64_t firstChannel;
        std::vector<std::size_t> enlargers;
    };

    [[nodiscard]] Shape shape(ValueId value) const { return m_graph.values[value].shape; }

    [[nodiscard]] bool mixesChannels(const Node& node) const {
        const auto* conv = std::get_if<Conv>(&node.op);
        const auto isOne = [](int number) { return number == 1; };
        return conv && conv->groups == 1 && !conv->integers && !m_graph.values[node.output].single &&
               std::ranges::all_of(conv->window.size, isOne) && std::ranges::all_of(conv->window.stride, isOne) &&
               spatialExtents(shape(node.inputs[0])) == spatialExtents(shape(node.output));
    }

    [[nodiscard]] const Node* soleMaker(ValueId value) const {
        return m_reads[value] == 1 && m_makers.contains(value) ? &m_graph.nodes[m_makers.at(value)] : nullptr;
    }

    /// Whether it does the same to every channel, and each of its cells is a weighted sum of its input's.
    [[nodiscard]] bool resamples(const Node& node) const {
        if (const auto* op = std::get_if<Interpolate>(&node.op))
            return op->axis >= 2;
        const auto* op = std::get_if<Gather>(&node.op);
        const auto keeps = [&](std::size_t axis) { return op->indices[axis] == allOf(shape(node.inputs[0])[axis]); };
        return op && op->fill == 0 && keeps(0) && keeps(1);
    }

    [[nodiscard]] Part partOf(ValueId value, std::int64_t firstChannel) const {
        Part part{value, firstChannel};
        for (; soleMaker(part.source) && resamples(*soleMaker(part.source));
             part.source = soleMaker(part.source)->inputs[0])
            part.enlargers.insert(part.enlargers.begin(), m_makers.at(part.source));
        // With fewer channels, adding up the results costs as much as their products did.
        const bool pays = shape(value)[1] >= 48 && 3 * elementCount(shape(part.source)) <= elementCount(shape(value));
        return pays ? part : Part{value, firstChannel};
    }

    ValueId constant(Shape extents, std::vector<float> values) {
        m_graph.values.push_back({std::move(extents), std::make_shared<const std::vector<float>>(std::move(values))});
        return m_graph.values.size() - 1;
    }

    /// Its output is `like` another value, but for its channels.
    ValueId emit(Op op, std::vector<ValueId> inputs, ValueId like, std::int64_t channels, std::size_t origin) {
        Shape extents = shape(like);
        extents[1] = channels;
        m_graph.values.push_back({extents});
        const ValueId output = m_graph.values.size() - 1;
        m_replacements[m_at].emplace_back(Node{std::move(op), std::move(inputs), output, m_graph.nodes[origin].layer},
                                          origin);
        return output;
    }

    ValueId filtersFor(const Node& conv, std::span<const Part> parts) {
        Shape extents = shape(conv.inputs[1]);
        const std::vector<float>& all = *m_graph.values[conv.inputs[1]].constant;
        std::vector<float> some;
        for (std::int64_t k = 0; k < extents[0]; ++k) {
            for (const Part& part : parts) {
                const auto first = all.begin() + k * extents[1] + part.firstChannel;
                some.insert(some.end(), first, first + shape(part.source)[1]);
            }
        }
        extents[1] = std::ssize(some) / extents[0];
        return constant(extents, std::move(some));
    }

    void rewrite(const Node& conv) {
        const Node* joiner = soleMaker(conv.inputs[0]);
        const auto* concat = joiner ? std::get_if<Concat>(&joiner->op) : nullptr;
        const bool joined = concat && concat->axis == 1;
        std::vector<Part> small, others;
        std::int64_t channel = 0;
        for (const ValueId input : joined ? joiner->inputs : std::vector{conv.inputs[0]}) {
            const Part part = partOf(input, channel);
            (part.enlargers.empty() ? others : small).push_back(part);
            channel += shape(input)[1];
        }
        if (small.empty())
            return;
        m_replacements[m_at].clear();
        if (joined)
            m_replacements[m_makers.at(conv.inputs[0])].clear();
        const Conv& op = std::get<Conv>(conv.op);
        const std::int64_t units = shape(conv.output)[1];
        ValueId sum = conv.inputs.back();
        bool hasSum = conv.inputs.size() > 3;
        for (const Part& part : small) {
            const std::vector operands{part.source, filtersFor(conv, {&part, 1}),
                                       constant({units}, std::vector<float>(units))};
            ValueId y = emit(Conv{op.window}, operands, part.source, units, m_at);
            for (const std::size_t index : part.enlargers) {
                Op enlarger = m_graph.nodes[index].op;
                if (auto* gather = std::get_if<Gather>(&enlarger))
                    gather->indices[1] = allOf(units);
                y = emit(std::move(enlarger), {y}, m_graph.nodes[index].output, units, index);
                m_replacements[index].clear();
            }
            sum = std::exchange(hasSum, true) ? emit(Elementwise{CombineAdd}, {sum, y}, y, units, m_at) : y;
        }
        m_replacements[m_at].emplace_back(finishing(conv, others, sum), m_at);
    }

    /// The node that adds the bias and the other parts' products to the sum, and applies the activation.
    Node finishing(const Node& conv, std::span<const Part> others, ValueId sum) {
        if (others.empty()) {
            Shape along(shape(sum).size() - 1, 1);
            along[0] = shape(sum)[1];
            const ValueId bias = constant(along, *m_graph.values[conv.inputs[2]].constant);
            return {Elementwise{CombineAdd, std::get<Conv>(conv.op).activation}, {sum, bias}, conv.output, conv.layer};
        }
        const ValueId filters = filtersFor(conv, others);
        std::vector<ValueId> sources;
        for (const Part& part : others)
            sources.push_back(part.source);
        const ValueId x = sources.size() == 1
                              ? sources[0]
                              : emit(Concat{1}, sources, sum, shape(filters)[1], m_makers.at(conv.inputs[0]));
        return {conv.op, {x, filters, conv.inputs[2], sum}, conv.output, conv.layer};
    }

    Graph m_graph;
    std::vector<int> m_reads;
    std::map<ValueId, std::size_t> m_makers;
    std::vector<std::vector<std::pair<Node, std::size_t>>> m_replacements; ///< By node, each with its origin.
    std::size_t m_at = 0;
};

} // namespace

RewrittenGraph projectBeforeEnlarging(Graph graph, const std::function<bool(const Node&)>& isFixed) {
    return EarlyProjector(std::move(graph)).run(isFixed);
}

} // namespace lamina::cpu
