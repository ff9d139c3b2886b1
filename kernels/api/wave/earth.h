#pragma once

// The Earth that every part of Lamina computes with. The values are COMCOT's, so that results can be compared.

#include "kernels/api/wave/grid.h"

#include <cmath>
#include <numbers>

namespace lamina {

inline constexpr double gravity = 9.807;           ///< m/s².
inline constexpr double earthRadius = 6'378'000;   ///< m.
inline constexpr double earthRotation = 7.2921e-5; ///< rad/s.
inline constexpr double waterDensity = 1025;       ///< kg/m³.
inline constexpr double waterStiffness = 2.2e9;    ///< Pa: its bulk modulus.
inline constexpr double radiansPerDegree = std::numbers::pi / 180;
inline constexpr double metresPerDegree = earthRadius * radiansPerDegree;

/// Faults are placed on this ellipsoid, to which published positions refer.
namespace wgs84 {
inline constexpr double equatorKm = 6378.137;
inline constexpr double eccentricitySquared = 0.00669437999;
} // namespace wgs84

/// Of row `j`, which may lie between rows. A Cartesian grid is, in every term, a patch of the equator.
inline double latitudeRadians(const Grid& grid, double j) {
    return grid.coordinates == Coordinates::Spherical ? grid.lat(j) * radiansPerDegree : 0;
}

inline double metresPerUnit(const Grid& grid) {
    return grid.coordinates == Coordinates::Spherical ? metresPerDegree : 1;
}

/// Whether its first column follows its last.
inline bool goesRound(const Grid& grid) {
    return grid.coordinates == Coordinates::Spherical && std::abs(grid.nx * grid.cellLon - 360) < 1e-6;
}

/// Metres from west to east at row `j`.
inline double cellWidth(const Grid& grid, double j) {
    return grid.cellLon * metresPerUnit(grid) * std::cos(latitudeRadians(grid, j));
}

/// Metres from south to north.
inline double cellHeight(const Grid& grid) {
    return grid.cellLat * metresPerUnit(grid);
}

} // namespace lamina
