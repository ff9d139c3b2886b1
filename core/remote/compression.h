#pragma once

#include "core/cluster/cluster.h"

#include <span>
#include <string>

namespace lamina::remote {

/// Quick, and made for arrays of numbers that are `width` bytes each.
Bytes compress(std::span<const std::byte> bytes, std::size_t width = sizeof(float));
/// Throws RunError if it is damaged, or would be more than `mostBytes`.
Bytes expand(std::span<const std::byte> compressed, std::size_t mostBytes, std::size_t width = sizeof(float));

/// 32 hexadecimal digits, by which content is known.
std::string digestOf(std::span<const std::byte> bytes);
bool isDigest(std::string_view text);

} // namespace lamina::remote
