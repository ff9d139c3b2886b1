#include "core/wave/source/load_map.h"

#include <algorithm>

namespace lamina::wave {

Grid squaresOf(const Grid& grid, int stride) {
    return {(grid.nx + stride - 1) / stride,
            (grid.ny + stride - 1) / stride,
            grid.lon((stride - 1) / 2.0),
            grid.lat((stride - 1) / 2.0),
            grid.cellLon * stride,
            grid.cellLat * stride,
            grid.coordinates};
}

Grid loadMapOver(const Grid& layer, int stride) {
    constexpr int margin = 2;
    Grid map = squaresOf(layer, stride);
    map.south = map.lat(-margin);
    map.ny += 2 * margin;
    if (goesRound(layer)) {
        map.nx = std::max(map.nx, 2 * margin);
        map.cellLon = 360.0 / map.nx;
    } else {
        map.west = map.lon(-margin);
        map.nx += 2 * margin;
        map.nx += goesRound(map) ? 1 : 0; // Or its ends would be taken to join.
    }
    return map;
}

} // namespace lamina::wave
