#pragma once

#include "kernels/api/element_type.h"
#include "kernels/api/net/math.h"
#include "kernels/api/tensor.h"

#include <memory>

namespace lamina::net {

using ValueId = std::size_t;

/// A tensor of a graph.
struct Value {
    Shape shape;
    std::shared_ptr<const std::vector<float>> constant; ///< Null for a value that is computed.
    ElementType type = ElementType::Float32;
    std::shared_ptr<const std::vector<std::int64_t>> integers; ///< A constant's exact elements, if its type is wide.
    /// Floating point, but made from integers alone. It stays in fp32 whatever the precision, and so does the product
    /// that makes it.
    bool single = false;
    /// Only a run tells its shape, or it is no tensor of numbers. Only Foreign nodes touch it.
    bool varies = false;

    /// On the host, and so between stages.
    [[nodiscard]] std::size_t elementBytes() const { return isWide(type) ? sizeof(std::int64_t) : sizeof(float); }
    [[nodiscard]] std::size_t bytes() const { return varies ? 0 : elementCount(shape) * elementBytes(); }

    /// The same value as a constant.
    [[nodiscard]] Value holding(std::vector<float> elements) const;
    [[nodiscard]] Value holding(std::vector<std::int64_t> elements) const;
    [[nodiscard]] Value holding(const Tensor& tensor) const;
    /// A copy of `bytes()` in the host's form.
    [[nodiscard]] Value holdingCopyOf(const void* place) const;

    /// A constant's elements in the host's form.
    [[nodiscard]] const void* data() const;
    /// Elements in the host's form, as a tensor of this shape.
    [[nodiscard]] Tensor tensorAt(const void* place) const;
};

/// Writes a tensor in the host's form for `type`, and returns the end of what it wrote.
void* storeTensor(const Tensor& tensor, ElementType type, void* place);

IntegerType integerTypeOf(ElementType type);

} // namespace lamina::net
