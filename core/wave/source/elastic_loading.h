#pragma once

#include "kernels/api/wave/earth.h"
#include "kernels/api/wave/loads.h"

namespace lamina::wave {

/// m: how far a kilogram of water sinks the floor, and raises the level of equal potential, so many radians away.
double loadingResponse(double radians);

/// An input of loadingFilter.
struct Water {
    Grid grid;
    double metres = 1; ///< Of water over a whole cell, for a value of one.

    bool operator==(const Water&) const = default;
};

/// That response on a map, in metres, to the water on some grids within it. It is summed
/// in levels: on each, over a few cells round every cell, with what lies farther left to the next and coarser one.
MapFilter loadingFilter(const Grid& map, std::span<const Water> waters);

} // namespace lamina::wave
