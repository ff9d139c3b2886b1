#include "core/wave/setup/gauge.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lamina::wave {
namespace {

/// A point among a grid's cells.
class GridPoint {
public:
    GridPoint(const Grid& grid, LonLat position, bool periodic)
        : m_period(periodic ? grid.nx : 0), m_x((longitudeOn(grid, position.lon) - grid.west) / grid.cellLon),
          m_y(std::clamp((position.lat - grid.south) / grid.cellLat, 0.0, grid.ny - 1.0)) {
        if (!periodic)
            m_x = std::clamp(m_x, 0.0, grid.nx - 1.0);
    }

    /// One of the four round it, each way 0 or 1. It may lie outside the grid, and then has no weight.
    [[nodiscard]] Cell corner(int east, int north) const {
        const int i = static_cast<int>(std::floor(m_x)) + east;
        return {m_period > 0 ? (i + m_period) % m_period : i, static_cast<int>(m_y) + north};
    }
    [[nodiscard]] double weightOf(Cell cell) const {
        const double east = m_period > 0 ? std::remainder(m_x - cell.i, m_period) : m_x - cell.i;
        return (1 - std::abs(east)) * (1 - std::abs(m_y - cell.j));
    }

private:
    int m_period;
    double m_x;
    double m_y;
};

} // namespace

GaugeSite locateGauge(const Grid& grid, std::span<const float> depth, LonLat position, Equations equations,
                      bool periodic) {
    // Rounding may leave a gap between the two ends of a layer round the Earth.
    const bool round = periodic && grid.coordinates == Coordinates::Spherical;
    if (!contains(grid, {round ? grid.west : position.lon, position.lat}))
        return {};
    const bool wetsAndDries = equations == Equations::Nonlinear;
    const auto wet = [&](Cell cell) {
        return wetsAndDries ? !std::isnan(depth[grid.index(cell)]) : depth[grid.index(cell)] > 0;
    };
    const GridPoint point(grid, position, periodic);

    GaugeSite site{.state = wet(nearestCell(grid, position)) ? GaugeState::InWater : GaugeState::Moved};
    for (const Cell cell : {point.corner(0, 0), point.corner(1, 0), point.corner(0, 1), point.corner(1, 1)})
        if (const double weight = point.weightOf(cell); weight > 1e-6 && wet(cell))
            site.shares.push_back({cell, static_cast<float>(weight)});
    if (site.shares.empty())
        return {.state = GaugeState::OnLand};

    // Two cells that touch only at a corner lie on opposite sides of a spit.
    const Cell closest = std::ranges::max(site.shares, {}, &GaugeSite::Share::weight).cell;
    std::erase_if(site.shares, [&](const GaugeSite::Share& share) {
        return !wet({share.cell.i, closest.j}) && !wet({closest.i, share.cell.j});
    });
    float total = 0;
    for (const GaugeSite::Share& share : site.shares)
        total += share.weight;
    for (GaugeSite::Share& share : site.shares) {
        share.weight /= total;
        site.depthMetres += share.weight * depth[grid.index(share.cell)];
    }
    if (depth[grid.index(closest)] <= 0)
        site.state = GaugeState::Ashore;
    return site;
}

GaugeSite countLandAsZero(GaugeSite site, const Grid& grid, LonLat position, bool periodic) {
    const GridPoint point(grid, position, periodic);
    for (GaugeSite::Share& share : site.shares)
        share.weight = static_cast<float>(point.weightOf(share.cell));
    site.landIsZero = true;
    return site;
}

float gaugeLevel(const GaugeSite& site, std::span<const float> samples) {
    const auto nearest = std::ranges::max_element(site.shares, {}, &GaugeSite::Share::weight) - site.shares.begin();
    if (!site.records() || (std::isnan(samples[nearest]) && !site.landIsZero))
        return std::numeric_limits<float>::quiet_NaN();
    float metres = 0;
    float dry = 0;
    for (std::size_t index = 0; const GaugeSite::Share& share : site.shares) {
        const float sample = samples[index++];
        if (std::isnan(sample))
            dry += share.weight;
        else
            metres += share.weight * sample;
    }
    return site.landIsZero ? metres : metres / (1 - dry);
}

} // namespace lamina::wave
