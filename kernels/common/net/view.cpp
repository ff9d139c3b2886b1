#include "kernels/common/net/view.h"

#include <algorithm>
#include <numeric>

namespace lamina::net {

Order rowMajor(std::size_t rank) {
    Order order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

Order channelsLast(std::size_t rank) {
    Order order = rowMajor(rank);
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
}

std::optional<Shape> View::stridesInBuffer() const {
    Shape result = strides();
    if (!runs || runs->count == 1)
        return result;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        if (!runs->isRegular() || (result[axis] < runs->length && result[axis] * shape[axis] > runs->length))
            return {};
        if (result[axis] >= runs->length)
            result[axis] = result[axis] / runs->length * runs->pitch;
    }
    return result;
}

MapStep mapOnto(const View& target, const Shape& shape, const std::vector<View>& sources) {
    std::vector<Shape> strides;
    for (const View& source : sources)
        strides.push_back(broadcastStrides(source.shape, source.stridesInBuffer().value(), shape.size()));
    strides.resize(3, Shape(shape.size()));
    strides.push_back(target.stridesInBuffer().value());

    MapStep step{.extent = {1}, .inputCount = static_cast<int>(sources.size())};
    int* const chosen[] = {step.inStride[0], step.inStride[1], step.inStride[2], step.outStride};
    for (const std::size_t axis : target.order) {
        if (shape[axis] == 1)
            continue;
        bool merges = step.rank > 0;
        for (int operand = 0; merges && operand < 4; ++operand)
            merges = chosen[operand][step.rank - 1] == strides[operand][axis] * shape[axis];
        if (!merges)
            step.extent[step.rank++] = 1;
        step.extent[step.rank - 1] *= static_cast<int>(shape[axis]);
        for (int operand = 0; operand < 4; ++operand)
            chosen[operand][step.rank - 1] = static_cast<int>(strides[operand][axis]);
    }
    step.rank = std::max(step.rank, 1);
    return step;
}

} // namespace lamina::net
