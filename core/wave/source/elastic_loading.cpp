#include "core/wave/source/elastic_loading.h"

#include <algorithm>

namespace lamina::wave {
namespace {

/// The response of PREM, times 2 sin(θ/2) and the Earth's mass over its radius: from 180° down, three to an octave. It
/// is summed from the load Love numbers in gravity-toolkit; docs/licences.md has its terms.
constexpr std::array scaledResponses{0.983, 0.949, 0.862, 0.770, 0.733, 0.775, 0.871, 0.983, 1.085, 1.169, 1.238, 1.297,
                                     1.352, 1.413, 1.491, 1.596, 1.730, 1.892, 2.071, 2.259, 2.444, 2.617, 2.770, 2.901,
                                     3.006, 3.085, 3.141, 3.188, 3.260, 3.401, 3.642, 3.981, 4.385, 4.809, 5.213, 5.575,
                                     5.885, 6.144, 6.357, 6.529, 6.667, 6.779, 6.867, 6.938, 6.994, 7.039};
constexpr double radiusOverMass = 6.371e6 / 5.9722e24;

/// In its own cells: within this, a level's response is smooth.
constexpr double smoothedCells = 3;
constexpr int widestLastLevel = 24;

/// A parabola in θ² within `radius`, which joins the response there with its slope and curvature.
double smoothedResponse(double radians, double radius) {
    if (radians >= radius)
        return loadingResponse(radians);
    constexpr double step = 0.3;
    const auto at = [&](double more) { return loadingResponse(radius * std::sqrt(1 + more)); };
    const double inside = (radians * radians / (radius * radius) - 1) / step;
    return at(0) + inside * (at(step) - at(-step)) / 2 + inside * inside * (at(step) - 2 * at(0) + at(-step)) / 2;
}

/// From the centre of a cell in row `j` to a place so many columns away.
double radiansBetween(const Grid& grid, int j, double columns, double row) {
    const double from = latitudeRadians(grid, j);
    const double to = latitudeRadians(grid, row);
    const double north = std::sin((to - from) / 2);
    const double east = std::sin(columns * grid.cellLon * radiansPerDegree / 2);
    return 2 * std::asin(std::sqrt(std::clamp(north * north + std::cos(from) * std::cos(to) * east * east, 0.0, 1.0)));
}

/// The response is too peaked to be taken at the centres of near cells.
double meanResponse(const Grid& grid, int j, int columns, int row) {
    const double cells = radiansBetween(grid, j, columns, row) / (grid.cellLat * radiansPerDegree);
    const int parts = columns == 0 && row == j ? 32 : cells < 2 ? 4 : 1;
    double sum = 0;
    for (int y = 0; y < parts; ++y)
        for (int x = 0; x < parts; ++x)
            sum += loadingResponse(
                radiansBetween(grid, j, columns + (x + 0.5) / parts - 0.5, row + (y + 0.5) / parts - 0.5));
    return sum / (parts * parts);
}

} // namespace

double loadingResponse(double radians) {
    radians = std::clamp(radians, 1e-5, std::numbers::pi);
    const double place = std::min(3 * std::log2(std::numbers::pi / radians), scaledResponses.size() - 1.001);
    const auto whole = static_cast<std::size_t>(place);
    return std::lerp(scaledResponses[whole], scaledResponses[whole + 1], place - std::floor(place)) * radiusOverMass /
           (2 * std::sin(radians / 2));
}

ElasticLoading::Level ElasticLoading::levelOf(const Grid& grid, double inner, double outer) {
    Level level{grid, std::vector<std::vector<Reach>>(grid.ny)};
    const int mostColumns = goesRound(grid) ? grid.nx / 2 : grid.nx - 1;
    const int mostRows = outer > 0 ? static_cast<int>(outer / (grid.cellLat * radiansPerDegree)) : grid.ny;
#pragma omp parallel for schedule(dynamic)
    for (int j = 0; j < grid.ny; ++j)
        for (int row = std::max(j - mostRows, 0); row <= std::min(j + mostRows, grid.ny - 1); ++row) {
            Reach reach{row};
            for (int columns = 0; columns <= mostColumns; ++columns) {
                const double radians = radiansBetween(grid, j, columns, row);
                if (outer > 0 && radians >= outer)
                    break;
                const double own = inner > 0 ? smoothedResponse(radians, inner) : meanResponse(grid, j, columns, row);
                // Each weight serves a cell on either side, and these are the same cell.
                const bool same = columns == 0 || (goesRound(grid) && 2 * columns == grid.nx);
                reach.weights.push_back(static_cast<float>(waterDensity * (same ? 0.5 : 1) *
                                                           (own - (outer > 0 ? smoothedResponse(radians, outer) : 0))));
            }
            level.reaches[j].push_back(std::move(reach));
        }
    for (const std::vector<Reach>& reaches : level.reaches)
        for (const Reach& reach : reaches)
            level.margin = std::max(level.margin, reach.weights.size());
    return level;
}

ElasticLoading::ElasticLoading(const Grid& map) {
    double inner = 0;
    Grid grid = map;
    while (std::max(grid.nx, grid.ny) > widestLastLevel) {
        const Grid coarser = loadMapOver(grid, 2);
        const double outer = smoothedCells * std::max(coarser.cellLat, coarser.cellLon) * radiansPerDegree;
        m_levels.push_back(levelOf(grid, inner, outer));
        m_transfers.emplace_back(grid, coarser);
        inner = outer;
        grid = coarser;
    }
    m_levels.push_back(levelOf(grid, inner, 0));
}

std::vector<float> ElasticLoading::sum(std::size_t index, std::vector<float> volumes) const {
    const Level& level = m_levels[index];
    const long width = level.grid.nx;
    const auto margin = static_cast<long>(level.margin);
    const long pitch = width + 2 * margin;
    std::vector<float> padded(pitch * level.grid.ny);
    for (long j = 0; j < level.grid.ny; ++j) {
        float* row = &padded[j * pitch + margin];
        std::copy_n(&volumes[j * width], width, row);
        if (goesRound(level.grid)) {
            std::copy_n(row + width - margin, margin, row - margin);
            std::copy_n(row, margin, row + width);
        }
    }
    std::vector<float> metres(volumes.size());
#pragma omp parallel for schedule(dynamic, 4) if (metres.size() > 2000)
    for (long j = 0; j < level.grid.ny; ++j)
        for (const Reach& reach : level.reaches[j])
            for (long columns = 0; const float weight : reach.weights) {
                const float* west = &padded[reach.row * pitch + margin - columns];
                const float* east = west + 2 * columns++;
                float* sums = &metres[j * width];
#pragma omp simd
                for (long i = 0; i < width; ++i)
                    sums[i] += weight * (west[i] + east[i]);
            }
    if (index < m_transfers.size()) {
        std::vector<float> coarser(m_levels[index + 1].grid.size());
        m_transfers[index].gather(volumes, coarser);
        m_transfers[index].spread(sum(index + 1, std::move(coarser)), metres);
    }
    return metres;
}

} // namespace lamina::wave
