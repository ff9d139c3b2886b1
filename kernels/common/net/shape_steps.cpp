#include "kernels/common/net/shape_steps.h"

#include "kernels/common/net/indexed_steps.h"

#include <algorithm>
#include <numeric>

namespace lamina::net {
namespace {

/// Neighbouring axes before and after a reshape that hold the same elements.
struct AxisGroup {
    Order before;
    Order after;
};

/// Axes of extent 1 are in no group.
std::vector<AxisGroup> groupsOf(const Shape& before, const Shape& after) {
    std::vector<AxisGroup> groups;
    std::int64_t from = 1;
    std::int64_t to = 1;
    for (std::size_t i = 0, k = 0; i < before.size() || k < after.size();) {
        const bool takesBefore = k == after.size() || (i < before.size() && from <= to);
        const std::size_t axis = takesBefore ? i++ : k++;
        const std::int64_t extent = (takesBefore ? before : after)[axis];
        if (extent == 1)
            continue;
        if (from == to)
            groups.emplace_back();
        (takesBefore ? groups.back().before : groups.back().after).push_back(axis);
        (takesBefore ? from : to) *= extent;
    }
    return groups;
}

Order withUnitAxes(Order order, const Shape& shape) {
    for (std::size_t axis = shape.size(); axis-- > 0;)
        if (shape[axis] == 1)
            order.insert(order.begin(), axis);
    return order;
}

/// Parts of one buffer, as the pieces of a rolled tensor are.
std::optional<View> joinedInPlace(ProgramBuilder& builder, const Concat& op) {
    std::vector<View> parts;
    for (const ValueId input : builder.node().inputs)
        parts.push_back(builder.lazyView(input));
    View whole{parts[0].buffer, builder.outputShape(), parts[0].order};
    const std::int64_t inner = whole.strides()[op.axis];
    std::int64_t length = 0;
    for (const View& part : parts) {
        if (part.buffer != whole.buffer || !part.liesIn(whole.order))
            return {};
        length = std::gcd(std::gcd(length, inner * part.shape[op.axis]), part.runs ? part.runs->length : 0);
    }
    if (!builder.mayHaveRuns(whole, length))
        return {};
    std::vector<int> starts;
    for (std::int64_t outer = 0; outer < whole.count() / inner / whole.shape[op.axis]; ++outer) {
        for (const View& part : parts) {
            const std::int64_t block = inner * part.shape[op.axis];
            for (std::int64_t element = outer * block; element < (outer + 1) * block; element += length)
                starts.push_back(part.placeOf(int(element)));
        }
    }
    return builder.withRuns(whole, Runs::simplest(int(length), std::move(starts)));
}

} // namespace

View planStep(ProgramBuilder& builder, const Reshape& /*op*/) {
    const ValueId input = builder.node().inputs[0];
    const View x = builder.lazyView(input);
    if (x.shape == builder.outputShape())
        return x;
    // Each group's axes must lie together and in order. The groups themselves stay as they lie.
    std::vector<AxisGroup> groups = groupsOf(x.shape, builder.outputShape());
    const Shape strides = x.strides();
    std::ranges::stable_sort(groups, std::greater(),
                             [&](const AxisGroup& group) { return strides[group.before.back()]; });
    AxisGroup all;
    for (const AxisGroup& group : groups) {
        all.before.insert(all.before.end(), group.before.begin(), group.before.end());
        all.after.insert(all.after.end(), group.after.begin(), group.after.end());
    }
    const View source = builder.lazilyArranged(input, withUnitAxes(all.before, x.shape));
    return {source.buffer, builder.outputShape(), withUnitAxes(all.after, builder.outputShape()), source.runs};
}

View planStep(ProgramBuilder& builder, const Transpose& op) {
    View x = builder.lazyView(builder.node().inputs[0]);
    for (std::size_t& axis : x.order)
        axis = std::ranges::find(op.axes, axis) - op.axes.begin();
    x.shape = builder.outputShape();
    return x;
}

View copyGathered(ProgramBuilder& builder, const View& x, const Gather& op, const View& output) {
    GatherStep step{.rank = static_cast<int>(output.order.size()), .fill = op.fill};
    std::vector<int> table;
    const Shape strides = x.strides();
    for (int place = 0; place < step.rank; ++place) {
        const std::size_t axis = output.order[place];
        step.extent[place] = static_cast<int>(output.shape[axis]);
        step.tableStart[place] = static_cast<int>(table.size());
        for (const int index : op.indices[axis])
            table.push_back(index < 0 ? -1 : index * static_cast<int>(strides[axis]));
    }
    return builder.emit(step, {x.buffer}, output, output.count(), std::move(table));
}

View planStep(ProgramBuilder& builder, const Gather& op) {
    if (builder.holdsIntegers(builder.node().output))
        return gatherIntegers(builder, op);
    const ValueId input = builder.node().inputs[0];
    const View lazy = builder.lazyView(input);
    if (std::optional<View> part = builder.selected(lazy, op.indices, lazy.order))
        return std::move(*part);
    const View x = builder.numbers(input);
    return copyGathered(builder, x, op, builder.allocateOutput(x.order));
}

View planStep(ProgramBuilder& builder, const Concat& op) {
    const Node& node = builder.node();
    std::optional<View> output = builder.homeOf(node.output);
    if (!output) {
        if (std::optional<View> joined = joinedInPlace(builder, op))
            return std::move(*joined);
        output = builder.allocateTyped(builder.lazyView(node.inputs.back()).order);
    }
    std::int64_t start = 0;
    for (const ValueId input : node.inputs) {
        builder.copyInto(*output, op.axis, start, input);
        start += builder.shape(input)[op.axis];
    }
    return std::move(*output);
}

} // namespace lamina::net
