#include "core/wave/uplift.h"

#include "core/wave/okada.h"

#include <algorithm>
#include <cmath>

namespace lamina::wave {
namespace {

constexpr int largestTile = 128;
constexpr int nodes = 5; // Along each side of a tile.

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Vector operator-(const Vector& a, const Vector& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

double norm(const Vector& a) {
    return std::sqrt(dot(a, a));
}

/// Kilometres from the centre of the Earth, on WGS 84.
Vector earthCentred(LonLat point) {
    constexpr double equatorKm = 6378.137;
    constexpr double eccentricitySquared = 0.00669437999;
    const double sinLat = std::sin(point.lat * radiansPerDegree);
    const double radius = equatorKm / std::sqrt(1 - eccentricitySquared * sinLat * sinLat);
    const double fromAxis = radius * std::cos(point.lat * radiansPerDegree);
    return {fromAxis * std::cos(point.lon * radiansPerDegree), fromAxis * std::sin(point.lon * radiansPerDegree),
            radius * (1 - eccentricitySquared) * sinLat};
}

Vector pointOn(const Grid& grid, double i, double j) {
    const LonLat point{grid.lon(i), grid.lat(j)};
    return grid.coordinates == Coordinates::Cartesian ? Vector{point.lon / 1000, point.lat / 1000, 0}
                                                      : earthCentred(point);
}

/// A fault with the map projection that leads to Okada's frame: true azimuth and chord from its reference point.
class PlacedFault {
public:
    PlacedFault(const Fault& fault, Coordinates coordinates, Direction direction)
        : m_origin(
              pointOn({.west = fault.position.lon, .south = fault.position.lat, .coordinates = coordinates}, 0, 0)),
          m_direction(direction), m_sinStrike(std::sin(fault.strike * radiansPerDegree)),
          m_cosStrike(std::cos(fault.strike * radiansPerDegree)) {
        const double lon = fault.position.lon * radiansPerDegree;
        const double lat = fault.position.lat * radiansPerDegree;
        const bool flat = coordinates == Coordinates::Cartesian;
        const Vector east = flat ? Vector{1, 0, 0} : Vector{-std::sin(lon), std::cos(lon), 0};
        const Vector north =
            flat ? Vector{0, 1, 0}
                 : Vector{-std::sin(lat) * std::cos(lon), -std::sin(lat) * std::sin(lon), std::cos(lat)};
        for (int axis = 0; axis < 3; ++axis) {
            m_alongStrike[axis] = m_sinStrike * east[axis] + m_cosStrike * north[axis];
            m_upDip[axis] = -m_cosStrike * east[axis] + m_sinStrike * north[axis];
        }
        const double sinDip = std::sin(fault.dip * radiansPerDegree);
        m_plane = {.depth = fault.topDepthKm() + fault.widthKm * sinDip,
                   .length = fault.lengthKm,
                   .width = fault.widthKm,
                   .sinDip = sinDip,
                   .cosDip = std::cos(fault.dip * radiansPerDegree),
                   .strikeSlip = fault.slipMetres * std::cos(fault.rake * radiansPerDegree),
                   .dipSlip = fault.slipMetres * std::sin(fault.rake * radiansPerDegree)};
        m_originY = (fault.widthKm - fault.referenceDownDipKm()) * m_plane.cosDip;
    }

    [[nodiscard]] double uplift(const Vector& point) const {
        const auto [x, y] = project(point);
        if (m_direction == Direction::Up)
            return okadaUplift(m_plane, x, y);
        const Displacement shift = okadaDisplacement(m_plane, x, y);
        return m_direction == Direction::East ? m_sinStrike * shift.x - m_cosStrike * shift.y
                                              : m_cosStrike * shift.x + m_sinStrike * shift.y;
    }

    /// To the nearest part of the plane.
    [[nodiscard]] double distanceKm(const Vector& point) const {
        const auto [x, y] = project(point);
        const double upDip = y * m_plane.cosDip + m_plane.depth * m_plane.sinDip;
        return std::hypot(x - std::clamp(x, 0.0, m_plane.length), upDip - std::clamp(upDip, 0.0, m_plane.width),
                          y * m_plane.sinDip - m_plane.depth * m_plane.cosDip);
    }

private:
    [[nodiscard]] std::pair<double, double> project(const Vector& point) const {
        const Vector chord = point - m_origin;
        const double along = dot(chord, m_alongStrike);
        const double across = dot(chord, m_upDip);
        const double level = std::sqrt(along * along + across * across);
        const double stretch = level > 0 ? norm(chord) / level : 1;
        return {m_plane.length / 2 + along * stretch, m_originY + across * stretch};
    }

    Vector m_origin;
    Direction m_direction;
    double m_sinStrike;
    double m_cosStrike;
    Vector m_alongStrike{};
    Vector m_upDip{};
    OkadaPlane m_plane;
    double m_originY = 0;
};

using Faults = std::vector<const PlacedFault*>;
using NodeValues = std::array<double, nodes>;

double sumAt(const Grid& grid, const Faults& faults, double i, double j) {
    const Vector point = pointOn(grid, i, j);
    double sum = 0;
    for (const PlacedFault* fault : faults)
        sum += fault->uplift(point);
    return sum;
}

/// Chebyshev points over a run of cells, from 0.
NodeValues nodesOver(int cells) {
    NodeValues positions{};
    for (int node = 0; node < nodes; ++node)
        positions[node] = (cells - 1 - cells * std::cos((node + 0.5) * std::numbers::pi / nodes)) / 2;
    return positions;
}

NodeValues lagrangeWeights(const NodeValues& positions, double at) {
    NodeValues weights{};
    for (int node = 0; node < nodes; ++node) {
        weights[node] = 1;
        for (int other = 0; other < nodes; ++other)
            if (other != node)
                weights[node] *= (at - positions[other]) / (positions[node] - positions[other]);
    }
    return weights;
}

void addInterpolated(const Grid& grid, CellWindow tile, const Faults& faults, std::vector<float>& uplift) {
    const NodeValues xs = nodesOver(tile.nx);
    const NodeValues ys = nodesOver(tile.ny);
    std::array<std::array<double, largestTile>, nodes> nodeRows{};
    for (int y = 0; y < nodes; ++y) {
        NodeValues exact{};
        for (int x = 0; x < nodes; ++x)
            exact[x] = sumAt(grid, faults, tile.i + xs[x], tile.j + ys[y]);
        for (int i = 0; i < tile.nx; ++i) {
            const NodeValues weights = lagrangeWeights(xs, i);
            for (int x = 0; x < nodes; ++x)
                nodeRows[y][i] += weights[x] * exact[x];
        }
    }
    for (int j = 0; j < tile.ny; ++j) {
        const NodeValues weights = lagrangeWeights(ys, j);
        float* row = &uplift[grid.index({tile.i, tile.j + j})];
        for (int y = 0; y < nodes; ++y)
            for (int i = 0; i < tile.nx; ++i)
                row[i] += static_cast<float>(weights[y] * nodeRows[y][i]);
    }
}

void addTile(const Grid& grid, CellWindow tile, const Faults& faults, std::vector<float>& uplift) {
    if (faults.empty())
        return;
    if (tile.nx * tile.ny <= nodes * nodes) {
        for (int j = tile.j; j < tile.j + tile.ny; ++j)
            for (int i = tile.i; i < tile.i + tile.nx; ++i)
                uplift[grid.index({i, j})] += static_cast<float>(sumAt(grid, faults, i, j));
        return;
    }
    const Vector centre = pointOn(grid, tile.i + tile.nx / 2.0, tile.j + tile.ny / 2.0);
    const double radiusKm =
        std::max(norm(pointOn(grid, tile.i, tile.j) - centre), norm(pointOn(grid, tile.i, tile.j + tile.ny) - centre));
    Faults far;
    Faults near;
    for (const PlacedFault* fault : faults)
        (fault->distanceKm(centre) > 4 * radiusKm ? far : near).push_back(fault);
    if (!far.empty())
        addInterpolated(grid, tile, far, uplift);
    const int left = tile.nx / 2;
    const int low = tile.ny / 2;
    addTile(grid, {tile.i, tile.j, left, low}, near, uplift);
    addTile(grid, {tile.i + left, tile.j, tile.nx - left, low}, near, uplift);
    addTile(grid, {tile.i, tile.j + low, left, tile.ny - low}, near, uplift);
    addTile(grid, {tile.i + left, tile.j + low, tile.nx - left, tile.ny - low}, near, uplift);
}

} // namespace

double upliftAt(const Fault& fault, LonLat point) {
    return PlacedFault(fault, Coordinates::Spherical, Direction::Up).uplift(earthCentred(point));
}

std::vector<float> upliftOn(const Grid& grid, std::span<const Fault> faults, Direction direction) {
    std::vector<PlacedFault> placed;
    placed.reserve(faults.size());
    Faults slipping;
    for (const Fault& fault : faults)
        if (fault.slipMetres != 0)
            slipping.push_back(&placed.emplace_back(fault, grid.coordinates, direction));
    std::vector<float> uplift(grid.size());
#pragma omp parallel for collapse(2) schedule(dynamic)
    for (int j = 0; j < grid.ny; j += largestTile)
        for (int i = 0; i < grid.nx; i += largestTile)
            addTile(grid, {i, j, std::min(largestTile, grid.nx - i), std::min(largestTile, grid.ny - j)}, slipping,
                    uplift);
    return uplift;
}

} // namespace lamina::wave
