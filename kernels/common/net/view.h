#pragma once

#include "kernels/common/net/program.h"
#include "kernels/common/net/runs.h"

namespace lamina::net {

/// Axes from the slowest in memory to the fastest.
using Order = std::vector<std::size_t>;

Order rowMajor(std::size_t rank);
Order channelsLast(std::size_t rank);

/// A tensor with its axes in any order. Without runs, it fills its buffer.
struct View {
    BufferId buffer = 0;
    Shape shape;
    Order order;
    std::shared_ptr<const Runs> runs; ///< Where its elements lie, taken in that order.

    [[nodiscard]] int placeOf(int element) const { return runs ? runs->placeOf(element) : element; }
    [[nodiscard]] int offset() const { return placeOf(0); }
    /// From the offset on. Nothing if no strides tell where the elements lie.
    [[nodiscard]] std::optional<Shape> stridesInBuffer() const;

    /// As if it had no runs.
    [[nodiscard]] Shape strides() const {
        Shape result(shape.size());
        std::int64_t stride = 1;
        for (std::size_t place = order.size(); place-- > 0; stride *= shape[order[place]])
            result[order[place]] = stride;
        return result;
    }

    /// An axis of extent 1 may stand anywhere.
    [[nodiscard]] Order significant(Order axes) const {
        std::erase_if(axes, [this](std::size_t axis) { return shape[axis] == 1; });
        return axes;
    }

    [[nodiscard]] bool liesIn(const Order& other) const { return significant(order) == significant(other); }
    [[nodiscard]] int count() const { return static_cast<int>(elementCount(shape)); }
};

/// Walks `shape` in the order of `target`, with neighbouring axes merged where every operand allows. Each has
/// strides in its buffer; offsets are left out.
MapStep mapOnto(const View& target, const Shape& shape, const std::vector<View>& sources);

} // namespace lamina::net
