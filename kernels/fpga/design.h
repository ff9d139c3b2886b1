#pragma once

#include <string>

namespace lamina::fpga {

class Settings;

/// The build parameters of one pipeline.
struct Design {
    static constexpr int fewestLanes = 8; ///< LRN needs a map's neighbours in the lanes beside it.
    static constexpr int mostLanes = 256;
    static constexpr int widestVector = 64;

    int vec = 16;           ///< VEC_SIZE: input channels a cycle; a power of two.
    int lanes = 16;         ///< LANE_NUM: output maps at once.
    bool winograd = true;   ///< Wider multipliers, and half the cycles for filters three wide.
    int filterCache = 9216; ///< Weights that each lane keeps.
    int lineCache = 65536;  ///< Bytes of input rows that are kept.

    bool operator==(const Design&) const = default;

    /// Takes `vec`, `lanes`, `winograd` and `filter_cache`, and returns how many of the first two were given.
    int read(Settings& settings);

    /// `16×28, Winograd`.
    [[nodiscard]] std::string describe() const;
    [[nodiscard]] std::string compilerOptions() const;
};

} // namespace lamina::fpga
