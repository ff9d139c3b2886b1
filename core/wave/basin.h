#pragma once

#include "core/wave/gauge.h"
#include "core/wave/relief.h"
#include "core/wave/time_step.h"

namespace lamina::wave {

/// A layer's water just after the earthquake.
struct Basin {
    Grid grid;
    std::vector<float> depth;  ///< m, over the moved ground; zero on land.
    std::vector<float> uplift; ///< m. Over water, it is the first surface.
    std::size_t wetCells = 0;
    float lowestSurface = 0;
    float highestSurface = 0;
    StepLimit limit;
};

Basin fillBasin(const Relief& relief, std::vector<float> uplift, double minDepthMetres);

} // namespace lamina::wave
