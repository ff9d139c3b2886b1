#include "core/wave/source/elastic_loading.h"

#include "core/wave/source/filter_builder.h"
#include "core/wave/source/load_map.h"

#include <algorithm>
#include <ranges>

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
constexpr int widestLastLevel = 16;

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
    const int parts = columns == 0 && row == j ? 16 : cells < 2 ? 4 : 1;
    double sum = 0;
    for (int y = 0; y < parts; ++y)
        for (int x = 0; x < parts; ++x)
            sum += loadingResponse(
                radiansBetween(grid, j, columns + (x + 0.5) / parts - 0.5, row + (y + 0.5) / parts - 0.5));
    return sum / (parts * parts);
}

using Map = FilterBuilder::Map;
using Sums = FilterBuilder::Sums;
using Term = FilterBuilder::Term;

/// What a cell takes from the one in `row`, so many columns to its east.
struct Reach {
    int row;
    int columns;
    double weight;
};

struct Level {
    Grid grid;
    std::vector<std::vector<Reach>> reaches; ///< By the row that receives.
    int margin = 0;                          ///< The most columns that any reaches.
    Map volumes;                             ///< With that margin on both sides.

    [[nodiscard]] int rowAt(int row) const { return FilterBuilder::rowOf(volumes, row) + margin; }

    /// Of `volumes`, from a finer grid's.
    [[nodiscard]] Sums columnsFrom(const Grid& fine) const {
        const Sums own = FilterBuilder::transposed(FilterBuilder::columnCubics(fine, grid), grid.nx);
        Sums all(grid.nx + 2UL * margin);
        for (int i = -margin; i < grid.nx + margin; ++i)
            if (goesRound(grid) || (i >= 0 && i < grid.nx))
                all[i + margin] = own[(i + grid.nx) % grid.nx];
        return all;
    }
};

/// Of the response, smoothed within `inner` radians, less that smoothed within `outer` unless that is zero.
Level levelOf(const Grid& grid, double inner, double outer) {
    Level level{grid, std::vector<std::vector<Reach>>(grid.ny)};
    const int mostColumns = goesRound(grid) ? grid.nx / 2 : grid.nx - 1;
    const int mostRows = outer > 0 ? static_cast<int>(outer / (grid.cellLat * radiansPerDegree)) : grid.ny;
#pragma omp parallel for schedule(dynamic)
    for (int j = 0; j < grid.ny; ++j)
        for (int row = std::max(j - mostRows, 0); row <= std::min(j + mostRows, grid.ny - 1); ++row)
            for (int columns = 0; columns <= mostColumns; ++columns) {
                const double radians = radiansBetween(grid, j, columns, row);
                if (outer > 0 && radians >= outer)
                    break;
                const double own = inner > 0 ? smoothedResponse(radians, inner) : meanResponse(grid, j, columns, row);
                const double weight = waterDensity * (own - (outer > 0 ? smoothedResponse(radians, outer) : 0));
                level.reaches[j].push_back({row, columns, weight});
                if (columns > 0 && !(goesRound(grid) && 2 * columns == grid.nx))
                    level.reaches[j].push_back({row, -columns, weight});
            }
    level.margin = std::ranges::max(level.reaches | std::views::join, {}, &Reach::columns).columns;
    return level;
}

std::vector<Level> levelsOf(Grid grid) {
    std::vector<Level> levels;
    double inner = 0;
    while (std::max(grid.nx, grid.ny) > widestLastLevel) {
        const Grid coarser = loadMapOver(grid, 2);
        const double outer = smoothedCells * std::max(coarser.cellLat, coarser.cellLon) * radiansPerDegree;
        levels.push_back(levelOf(grid, inner, outer));
        inner = outer;
        grid = coarser;
    }
    levels.push_back(levelOf(grid, inner, 0));
    return levels;
}

} // namespace

double loadingResponse(double radians) {
    radians = std::clamp(radians, 1e-5, std::numbers::pi);
    const double place = std::min(3 * std::log2(std::numbers::pi / radians), scaledResponses.size() - 1.001);
    const auto whole = static_cast<std::size_t>(place);
    return std::lerp(scaledResponses[whole], scaledResponses[whole + 1], place - std::floor(place)) * radiusOverMass /
           (2 * std::sin(radians / 2));
}

MapFilter loadingFilter(const Grid& map, std::span<const Water> waters) {
    FilterBuilder builder;
    std::vector<Map> inputs;
    for (const Water& water : waters)
        inputs.push_back(builder.addInput(water.grid));
    std::vector<Level> levels = levelsOf(map);

    Level& finest = levels.front();
    Sums rows(map.ny);
    for (std::size_t index = 0; const auto& [water, each] : waters) {
        const Map narrowed = builder.mixColumns(inputs[index++], finest.columnsFrom(water));
        for (int j = 0; const auto& terms : FilterBuilder::rowCubics(water, map)) {
            for (const auto [row, weight] : terms)
                rows[row].push_back(
                    {FilterBuilder::rowOf(narrowed, j), weight * each * cellWidth(water, j) * cellHeight(water)});
            ++j;
        }
    }
    finest.volumes = builder.mixRows(map.nx + 2 * finest.margin, rows);

    for (std::size_t index = 1; index < levels.size(); ++index) {
        const Level& fine = levels[index - 1];
        Level& coarse = levels[index];
        rows = FilterBuilder::transposed(FilterBuilder::rowCubics(fine.grid, coarse.grid), coarse.grid.ny);
        for (Term& term : rows | std::views::join)
            term.place = fine.rowAt(term.place);
        coarse.volumes = builder.mixColumns(builder.mixRows(fine.grid.nx, rows), coarse.columnsFrom(fine.grid));
    }

    Map metres;
    for (const Level* coarse = nullptr; const Level& level : levels | std::views::reverse) {
        rows.assign(level.grid.ny, {});
        if (coarse) {
            const Map widened = builder.mixColumns(metres, FilterBuilder::columnCubics(level.grid, coarse->grid));
            rows = FilterBuilder::rowCubics(level.grid, coarse->grid);
            for (Term& term : rows | std::views::join)
                term.place = FilterBuilder::rowOf(widened, term.place);
        }
        for (int j = 0; j < level.grid.ny; ++j)
            for (const Reach& reach : level.reaches[j])
                rows[j].push_back({level.rowAt(reach.row) + reach.columns, reach.weight});
        metres = builder.mixRows(level.grid.nx, rows);
        coarse = &level;
    }
    return std::move(builder).finish();
}

} // namespace lamina::wave
