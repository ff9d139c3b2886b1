#include "core/wave/time_step.h"

#include "kernels/api/wave_scheme.h"

namespace lamina::wave {

StepLimit stepLimit(const Grid& grid, std::span<const float> depth) {
    // By Gershgorin's theorem, no mode of the grid is faster than twice the largest sum of a cell's couplings to its
    // neighbours, and leapfrog is stable while dt² times that is under 4. Rows are weighed as the solver weighs them.
    const WaveStageSpec unitStep{.grid = grid, .region = grid.whole(), .stepSeconds = 1};
    std::vector<StepLimit> rows(grid.ny);
#pragma omp parallel for schedule(static)
    for (int j = 0; j < grid.ny; ++j) {
        const scheme::MassRow mass = scheme::massRow(unitStep, j);
        const scheme::MomentumRow momentum = scheme::momentumRow(unitStep, j);
        double strongest = 0;
        for (int i = 0; i < grid.nx; ++i) {
            const double here = depth[grid.index({i, j})];
            if (here <= 0)
                continue;
            const auto face = [&](int x, int y) {
                const bool inside = x >= 0 && x < grid.nx && y >= 0 && y < grid.ny;
                return inside && depth[grid.index({x, y})] > 0 ? here + depth[grid.index({x, y})] : 0;
            };
            const double halfCell = i == 0 || i == grid.nx - 1 ? 2 : 1;
            const double coupling = halfCell * mass.east * momentum.slopeEast * (face(i - 1, j) + face(i + 1, j)) +
                                    momentum.slopeNorth * (mass.north * face(i, j + 1) + mass.south * face(i, j - 1));
            if (coupling > strongest) {
                strongest = coupling;
                rows[j] = {std::sqrt(2 / coupling), {i, j}};
            }
        }
    }
    StepLimit least;
    for (const StepLimit& row : rows)
        if (row.seconds < least.seconds)
            least = row;
    return least;
}

double chooseStepSeconds(double limitSeconds) {
    // Leapfrog is least dispersive close to its limit; the margin is for Coriolis and rounding.
    const double safe = 0.9 * limitSeconds;
    return safe >= 60 ? 60 * std::floor(safe / 60) : 60 / std::ceil(60 / safe);
}

} // namespace lamina::wave
