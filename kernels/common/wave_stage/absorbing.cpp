#include "kernels/common/wave_stage/absorbing.h"

#include <algorithm>

namespace lamina {

EdgeCourants edgeCourantsOf(const WaveStageSpec& spec) {
    constexpr float ofLand = 0.25F;
    EdgeCourants courants{};
    for (int side = 0; float& courant : courants) {
        const CellWindow band = scheme::bandOf({0, 0, spec.region.nx, spec.region.ny}, static_cast<Side>(side), 1);
        for (int j = band.j; j < band.j + band.ny; ++j) {
            const double cell = side < 2 ? cellWidth(spec.grid, spec.region.j + j) : cellHeight(spec.grid);
            for (int i = band.i; i < band.i + band.nx; ++i)
                if (const double depth = spec.depth[static_cast<std::size_t>(j) * spec.region.nx + i]; depth > 0)
                    courant =
                        std::max(courant, static_cast<float>(std::sqrt(gravity * depth) * spec.stepSeconds / cell));
        }
        courant = courant > 0 ? courant : ofLand;
        ++side;
    }
    return courants;
}

namespace scheme {

AbsorbingProfile::AbsorbingProfile(const WaveStageSpec& spec)
    : m_spec(spec), m_courants(spec.edgeCourants ? *spec.edgeCourants : edgeCourantsOf(spec)) {}

// The rate grows with the cube of the distance. The fastest wave fades by e in each cell, on average, so that one that
// meets the edge at 80° is down to 1.5% when it has been to the far wall and back.
float AbsorbingProfile::keep(Side low, Side high, double place, int cells) const {
    const Side side = place < 0 ? low : high;
    const int width = absorbingCells(m_spec, side);
    const double beyond = place < 0 ? -0.5 - place : place - (cells - 0.5);
    if (width == 0 || beyond <= 0)
        return 1;
    const double into = std::min(beyond / width, 1.0);
    return static_cast<float>(1 / (1 + 4 * m_courants[static_cast<int>(side)] * into * into * into));
}

// A matched layer feeds energy to flows that are trapped along it and are slower than the Earth's turning, and over
// weeks they grow. Mixing the two parts at about that rate stops it, and is too slow for tsunamis to notice.
AbsorbingRow AbsorbingProfile::row(int j) const {
    constexpr double leastMixing = 1e-5;
    const Grid& grid = m_spec.grid;
    const double latitude = latitudeRadians(grid, std::clamp(m_spec.region.j + j, 0, grid.ny - 1));
    const double rate =
        grid.coordinates == Coordinates::Spherical ? earthRotation * (1 + std::abs(std::sin(latitude))) : 0;
    return {.loss = 1 - keep(Side::South, Side::North, j, m_spec.region.ny),
            .faceKeep = keep(Side::South, Side::North, j + 0.5, m_spec.region.ny),
            .mixing = static_cast<float>(std::max(rate * m_spec.stepSeconds, leastMixing))};
}

} // namespace scheme
} // namespace lamina
