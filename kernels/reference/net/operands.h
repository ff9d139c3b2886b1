#pragma once

#include "kernels/api/net/graph.h"

#include <numeric>

namespace lamina::reference {

using Index = std::int64_t;

/// A node's inputs, row-major, as float or as exact integers.
template <class Element> struct Operand {
    Shape shape;
    const Element* values = nullptr;
};
template <class Element> using Operands = std::vector<Operand<Element>>;

/// Calls `visit(flat, position)` for every element of a shape, in row-major order.
template <class Visit> void forEachPosition(const Shape& shape, Visit visit) {
    Shape position(shape.size(), 0);
    for (Index flat = 0, count = elementCount(shape); flat < count; ++flat) {
        visit(flat, position);
        for (std::size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];)
            position[axis] = 0;
    }
}

/// Calls `visit(row, start, length, stride)` for each run of elements along the axes `first` to `last`.
template <class Visit> void forEachRow(const Shape& shape, std::size_t first, std::size_t last, Visit visit) {
    const Index length = elementCount(shape, first, last);
    const Index inner = elementCount(shape, last);
    for (Index row = 0; row < elementCount(shape, 0, first) * inner; ++row)
        visit(row, row / inner * length * inner + row % inner, length, inner);
}

inline Index dot(const Shape& position, const Shape& strides) {
    return std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
}

/// The primitives that compute only in floating point.
void computeReals(const net::Op& op, const Operands<float>& in, const Shape& shape, std::vector<float>& out);

} // namespace lamina::reference
