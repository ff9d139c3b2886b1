#pragma once

#include "core/net/model/model.h"

#include <string_view>

namespace lamina::io {

/// Zero for a type that is not a plain number.
std::size_t elementBytes(net::ElementType type);

/// The element count of a shape that came from a file. Throws InputError if it is negative or absurd.
std::size_t checkedElementCount(const Shape& shape);

/// Packed little-endian numbers, as ONNX, NumPy and safetensors all store them.
/// Throws InputError if `bytes` is not exactly as long as the shape asks.
net::Constant decodeElements(net::ElementType type, Shape shape, std::string_view bytes);

std::string encodeElements(const net::Constant& constant);

} // namespace lamina::io
