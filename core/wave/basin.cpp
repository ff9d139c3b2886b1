#include "core/wave/basin.h"

#include <algorithm>

namespace lamina::wave {

Basin fillBasin(const Relief& relief, std::vector<float> uplift, double minDepthMetres) {
    Basin basin{.grid = relief.grid, .depth = std::vector<float>(relief.grid.size()), .uplift = std::move(uplift)};
    for (std::size_t cell = 0; cell < basin.depth.size(); ++cell) {
        const float depth = -(relief.elevation[cell] + basin.uplift[cell]);
        if (!(depth > minDepthMetres))
            continue;
        basin.depth[cell] = depth;
        ++basin.wetCells;
        basin.lowestSurface = std::min(basin.lowestSurface, basin.uplift[cell]);
        basin.highestSurface = std::max(basin.highestSurface, basin.uplift[cell]);
    }
    basin.limit = stepLimit(basin.grid, basin.depth);
    return basin;
}

} // namespace lamina::wave
