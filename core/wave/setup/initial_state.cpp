#include "core/wave/setup/initial_state.h"

#include <algorithm>

namespace lamina::wave {

void InitialState::survey() {
    const float* depths = depth.data();
    const float* levels = surface.data();
    const float dries = equations == Equations::Linear ? 0 : 1;
    const std::size_t cells = depth.size();
    unsigned long wet = 0;
    float lowest = 0;
    float highest = 0;
    // As isWet, but without branches.
#pragma omp simd reduction(+ : wet) reduction(min : lowest) reduction(max : highest)
    for (std::size_t cell = 0; cell < cells; ++cell) {
        const float given = levels[cell];
        const bool holdsWater = depths[cell] + dries * given > 0;
        const float level = holdsWater ? given : 0;
        wet += holdsWater ? 1 : 0;
        lowest = level < lowest ? level : lowest;
        highest = level > highest ? level : highest;
    }
    wetCells = wet;
    lowestSurface = lowest;
    highestSurface = highest;
}

InitialState fillInitialState(const Relief& relief, std::vector<float> uplift, double minDepthMetres,
                              Equations equations, double tideMetres) {
    InitialState initial{.grid = relief.grid,
                         .equations = equations,
                         .depth = std::vector<float>(relief.grid.size()),
                         .surface = std::move(uplift)};
    for (std::size_t cell = 0; cell < initial.depth.size(); ++cell) {
        const float depth = (static_cast<float>(tideMetres) - relief.elevation[cell]) - initial.surface[cell];
        initial.depth[cell] = equations == Equations::Nonlinear || depth > minDepthMetres ? depth : 0;
    }
    initial.survey();
    return initial;
}

} // namespace lamina::wave
