#pragma once

#include "core/cluster/cluster.h"
#include "core/plan/host_link.h"

#include <span>

namespace lamina::remote {

/// Numbers that the format cannot hold, as infinities in Int8, make all of them go exactly. So do whole numbers that
/// fit a byte each, if `mayBeBytes`, and they then take no more.
Bytes encodeNumbers(std::span<const float> numbers, LinkFormat format, bool mayBeBytes = false);

/// Throws RunError unless they are just so many.
void decodeNumbers(std::span<const std::byte> encoded, std::span<float> numbers);

} // namespace lamina::remote
