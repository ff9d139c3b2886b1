#pragma once

// The coarse maps on which loads are given to a layer.

#include "kernels/api/wave/earth.h"

#include <array>
#include <span>
#include <vector>

namespace lamina::wave {

/// The centres of a grid's squares of `stride` cells.
Grid squaresOf(const Grid& grid, int stride);

/// Those squares, and two more on each side. On a layer that goes round the Earth, the map does too.
Grid loadMapOver(const Grid& layer, int stride);

/// Between a grid and a coarser map that covers it, by Catmull and Rom's cubics. The two directions are each other's
/// transposes, so that a load that goes both ways pulls two places alike.
class MapTransfer {
public:
    MapTransfer(const Grid& fine, const Grid& coarse);

    /// Shares out amounts, such as volumes, and adds them to the map's.
    void gather(std::span<const float> fine, std::span<float> coarse) const;
    /// Interpolates the map, and adds that to the grid's values.
    void spread(std::span<const float> coarse, std::span<float> fine) const;

private:
    struct Taps {
        std::array<int, 4> places;
        std::array<float, 4> weights;
    };

    static std::vector<Taps> tapsOf(int count, double first, double step, int coarseCount, bool repeats);

    std::vector<Taps> m_columns;
    std::vector<Taps> m_rows;
    std::size_t m_coarseColumns;
};

} // namespace lamina::wave
