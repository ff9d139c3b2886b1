#pragma once

#include "kernels/api/error.h"

#include <fmt/core.h>

#include <cstdint>
#include <string_view>

// The largest inputs that Lamina takes, as docs/limits.md states them.
namespace lamina::limits {

struct Limit {
    std::int64_t most;
    std::string_view unit;

    /// Throws InputError, which starts with `subject`, if `count` is past it.
    void require(auto count, std::string_view subject) const {
        if (static_cast<double>(count) > static_cast<double>(most))
            throw InputError(fmt::format("{} is past the limit of {} {}.", subject, most, unit));
    }
};

inline constexpr Limit imagePixels{1 << 28, "pixels"};
inline constexpr Limit graphNodes{50'000, "nodes"};
inline constexpr Limit tensorElements{INT32_MAX, "elements"}; // Kernels index with 32 bits.
inline constexpr Limit foldedOperations{1LL << 32, "operations on constants"};

inline constexpr Limit layerCells{INT32_MAX, "cells"};
inline constexpr Limit gridFileCells{200'000'000'000, "cells"};
inline constexpr Limit gridFileSide{10'000'000, "cells along an axis"};
inline constexpr Limit layers{200, "layers"};
inline constexpr Limit subfaults{1'000'000, "subfaults"};
inline constexpr Limit gauges{100'000, "gauges"};

inline constexpr Limit tableLines{10'000'000, "lines"};
inline constexpr Limit nesting{256, "levels of nesting"};

} // namespace lamina::limits
