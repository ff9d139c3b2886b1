#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lamina {

/// 0xAARRGGBB, not premultiplied.
using Argb = std::uint32_t;

/// `amount` is of 256. The result is opaque.
constexpr Argb mixColors(Argb from, Argb to, unsigned amount) {
    const auto channels = [&](Argb mask) {
        return ((from & mask) * (256 - amount) + (to & mask) * amount) >> 8 & mask;
    };
    return 0xff000000 | channels(0xff00ff) | channels(0xff00);
}

/// One of resources/colormaps, by its name: `viridis`, `inferno` or `diverging`.
const std::array<Argb, 256>& colorRamp(std::string_view name);

} // namespace lamina
