#pragma once

// The bytes of image files whose pixels are numbers, top row first. Both throw RunError.

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace lamina::io {

/// A PNG with a palette of `colorOf` (0xAARRGGBB) if all numbers are below 255, and otherwise with 16 bits of grey.
/// A negative number is stored as the highest.
std::string encodeIndexMap(std::span<const std::int32_t> numbers, int width, int height,
                           const std::function<std::uint32_t(std::size_t)>& colorOf);

/// A TIFF of 32-bit floats.
std::string encodeFloatMap(std::span<const float> values, int width, int height);

} // namespace lamina::io
