#pragma once

// The coarse maps on which loads are given to a layer.

#include "kernels/api/wave/earth.h"

namespace lamina::wave {

/// The centres of a grid's squares of `stride` cells.
Grid squaresOf(const Grid& grid, int stride);

/// Those squares, and two more on each side. On a layer that goes round the Earth, the map does too.
Grid loadMapOver(const Grid& layer, int stride);

} // namespace lamina::wave
