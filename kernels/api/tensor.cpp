#include "kernels/api/tensor.h"

#include <algorithm>
#include <utility>

namespace lamina {

std::int64_t elementCount(const Shape& shape, std::size_t first, std::size_t last) {
    std::int64_t count = 1;
    for (std::size_t axis = first; axis < std::min(last, shape.size()); ++axis)
        count *= shape[axis];
    return count;
}

Shape denseStrides(const Shape& shape) {
    Shape strides(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        strides[axis] = elementCount(shape, axis + 1);
    return strides;
}

std::string toString(const Shape& shape) {
    std::string text;
    for (const std::int64_t extent : shape)
        text += (text.empty() ? "" : "×") + (extent < 0 ? "?" : std::to_string(extent));
    return shape.empty() ? "scalar" : text;
}

Tensor partOf(const Tensor& tensor, std::int64_t first, Shape shape) {
    const std::int64_t end = first + elementCount(shape);
    Tensor part{std::move(shape), {tensor.values.begin() + first, tensor.values.begin() + end}};
    if (!tensor.integers.empty())
        part.integers.assign(tensor.integers.begin() + first, tensor.integers.begin() + end);
    return part;
}

} // namespace lamina
