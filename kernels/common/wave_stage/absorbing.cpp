#include "kernels/common/wave_stage/absorbing.h"

#include <algorithm>

namespace lamina {

EdgeCourants edgeCourantsOf(const WaveStageSpec& spec) {
    constexpr float ofLand = 0.25F;
    EdgeCourants courants;
    for (int side = 0; float& across : courants.across) {
        const CellWindow band = scheme::bandOf({0, 0, spec.region.nx, spec.region.ny}, static_cast<Side>(side), 1);
        for (int j = band.j; j < band.j + band.ny; ++j) {
            float deepest = 0;
            for (const float depth : spec.depth.subspan(static_cast<std::size_t>(j) * spec.region.nx + band.i, band.nx))
                deepest = std::fmax(deepest, depth);
            const double metres = std::sqrt(gravity * deepest) * spec.stepSeconds;
            const auto eastward = static_cast<float>(metres / cellWidth(spec.grid, spec.region.j + j));
            const auto northward = static_cast<float>(metres / cellHeight(spec.grid));
            across = std::max(across, side < 2 ? eastward : northward);
            courants.diagonal = std::max(courants.diagonal, std::hypot(eastward, northward));
        }
        across = across > 0 ? across : ofLand;
        ++side;
    }
    return courants;
}

namespace scheme {

AbsorbingProfile::AbsorbingProfile(const WaveStageSpec& spec)
    : m_spec(spec), m_courants(spec.edgeCourants ? *spec.edgeCourants : edgeCourantsOf(spec)) {}

// A longer lead costs more of a glancing wave, and from half as much again would shorten the stable step.
float AbsorbingProfile::lead() const {
    return m_courants.diagonal > 0 ? 0.3F / m_courants.diagonal : 0;
}

// The rate grows with the cube of the distance. A wave that meets the edge at 80° is down to 1.5% when it has been to
// the far wall and back.
float AbsorbingProfile::keep(Side low, Side high, double place, int cells) const {
    const Side side = place < 0 ? low : high;
    const int width = absorbingCells(m_spec, side);
    const double beyond = place < 0 ? -0.5 - place : place - (cells - 0.5);
    if (width == 0 || beyond <= 0)
        return 1;
    const double into = std::min(beyond / width, 1.0);
    return static_cast<float>(1 / (1 + 3 * m_courants.across[static_cast<int>(side)] * into * into * into));
}

// Currents that are trapped along the edge are slower than the Earth's turning, so mixing at that rate keeps them down.
AbsorbingRow AbsorbingProfile::row(int j) const {
    const Grid& grid = m_spec.grid;
    const double latitude = latitudeRadians(grid, std::clamp(m_spec.region.j + j, 0, grid.ny - 1));
    const double rate =
        grid.coordinates == Coordinates::Spherical ? earthRotation * (1 + std::abs(std::sin(latitude))) : 0;
    return {.loss = 1 - keep(Side::South, Side::North, j, m_spec.region.ny),
            .faceKeep = keep(Side::South, Side::North, j + 0.5, m_spec.region.ny),
            .mixing = static_cast<float>(rate * m_spec.stepSeconds)};
}

} // namespace scheme
} // namespace lamina
