#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lamina {

using Shape = std::vector<std::int64_t>;

/// The product of the extents of axes `first` up to, but not including, `last`.
std::int64_t elementCount(const Shape& shape, std::size_t first = 0, std::size_t last = SIZE_MAX);

/// Row-major, in elements.
Shape denseStrides(const Shape& shape);

/// `1×3×224×224`, with `?` for a negative extent.
std::string toString(const Shape& shape);

/// Row-major, on the host.
struct Tensor {
    Shape shape;
    std::vector<float> values;
    /// For integers of 16 bits or more, which `values` may round, the exact elements as well.
    std::vector<std::int64_t> integers;

    bool operator==(const Tensor&) const = default;
};

/// The elements from `first` on, as a tensor of that shape.
Tensor partOf(const Tensor& tensor, std::int64_t first, Shape shape);

} // namespace lamina
