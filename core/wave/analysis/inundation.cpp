#include "core/wave/analysis/inundation.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/scenario/words.h"
#include "core/wave/setup/land/sills.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace lamina::wave {
namespace {

/// The middle of a face between two cells, in half cells.
using FaceMiddle = std::pair<int, int>;

/// Marching squares: for each face that the shore crosses, the next. Water that touches only at a corner stays apart.
std::map<FaceMiddle, FaceMiddle> shoreSteps(const Grid& grid, std::span<const float> maxHeight,
                                            const std::vector<bool>& covered) {
    std::map<FaceMiddle, FaceMiddle> steps;
    for (int j = 0; j + 1 < grid.ny; ++j)
        for (int i = 0; i + 1 < grid.nx; ++i) {
            const std::array<Cell, 4> corners{{{i, j}, {i + 1, j}, {i + 1, j + 1}, {i, j + 1}}};
            if (std::ranges::any_of(corners, [&](Cell corner) { return covered[grid.index(corner)]; }))
                continue;
            const auto wet = [&](int corner) { return !std::isnan(maxHeight[grid.index(corners[corner & 3])]); };
            const auto after = [&](int corner) {
                const Cell from = corners[corner & 3];
                const Cell to = corners[(corner + 1) & 3];
                return FaceMiddle{from.i + to.i, from.j + to.j};
            };
            for (int corner = 4; corner < 8; ++corner) {
                if (!wet(corner) || wet(corner + 1))
                    continue;
                int dry = corner - 1;
                while (wet(dry))
                    --dry;
                steps[after(corner)] = after(dry);
            }
        }
    return steps;
}

std::vector<std::vector<LonLat>> shoreLines(const Grid& grid, std::span<const float> maxHeight,
                                            const std::vector<bool>& covered) {
    std::map<FaceMiddle, FaceMiddle> steps = shoreSteps(grid, maxHeight, covered);
    std::vector<std::vector<LonLat>> lines;
    const auto follow = [&](FaceMiddle face) {
        std::vector<LonLat>& line = lines.emplace_back();
        for (FaceMiddle heading{};;) {
            const auto step = steps.extract(face);
            const FaceMiddle next = step ? step.mapped() : face;
            if (const FaceMiddle turn{next.first - face.first, next.second - face.second};
                std::exchange(heading, turn) != turn)
                line.push_back({grid.lon(face.first / 2.0), grid.lat(face.second / 2.0)});
            if (!step)
                return;
            face = next;
        }
    };
    // Lines that come in at the layer's edge go first, so that what is left is rings.
    std::set<FaceMiddle> starts;
    for (const auto& [from, to] : steps)
        starts.insert(from);
    for (const auto& [from, to] : steps)
        starts.erase(to);
    std::ranges::for_each(starts, follow);
    while (!steps.empty())
        follow(steps.begin()->first);
    return lines;
}

/// The faces of a side that a flood should not reach. Every coast leaves the layer somewhere, with the flood along it,
/// so there are none on a side that is largely sea, nor where the water on it runs on to the sea.
std::vector<Face> inlandPart(const WaveModel& model, std::size_t layer, std::span<const Face> side,
                             std::span<const float> maxHeight) {
    const Grid& grid = model.grid(layer);
    const auto isSea = [&](const Face& face) { return !model.isLand(layer, grid.index(face.cell)); };
    const auto stayedDry = [&](const Face& face) { return std::isnan(maxHeight[grid.index(face.cell)]); };
    const std::ptrdiff_t sea = std::ranges::count_if(side, isSea);
    // A side that the sea only touches, and that is flooded from end to end.
    if (10 * sea < std::ssize(side) && std::ranges::none_of(side, stayedDry))
        return {side.begin(), side.end()};
    std::vector<Face> inland;
    for (auto first = side.begin(); first != side.end() && 4 * sea < std::ssize(side);) {
        const auto end = std::find_if(first, side.end(), stayedDry);
        if (std::none_of(first, end, isSea))
            inland.insert(inland.end(), first, end);
        first = std::find_if_not(end, side.end(), stayedDry);
    }
    return inland;
}

} // namespace

std::optional<RunUp> Inundation::highest() const {
    return runUps.empty() ? std::nullopt : std::optional(std::ranges::max(runUps, {}, &RunUp::heightMetres));
}

Inundation traceInundation(const WaveModel& model, std::size_t layer, FloodFields fields) {
    const Relief& relief = *model.layers[layer].relief;
    const Grid& grid = relief.grid;
    const std::span<const float> maxHeight = fields.maxHeight;
    const std::vector<bool> covered = model.cellsUnderNests(layer);
    const auto stayedDry = [&](int i, int j) {
        return grid.whole().contains({i, j}) && std::isnan(maxHeight[grid.index({i, j})]);
    };
    Inundation inundation{.lines = shoreLines(grid, maxHeight, covered)};
    for (int j = 0; j < grid.ny; ++j) {
        const Metres size = cellSize(grid, j);
        for (int i = 0; i < grid.nx; ++i) {
            const std::size_t cell = grid.index({i, j});
            if (stayedDry(i, j) || covered[cell] || !model.isLand(layer, cell))
                continue;
            inundation.floodedSquareMetres += size.east * size.north;
            if (stayedDry(i - 1, j) || stayedDry(i + 1, j) || stayedDry(i, j - 1) || stayedDry(i, j + 1))
                inundation.runUps.push_back(
                    {{grid.lon(i), grid.lat(j)}, maxHeight[cell], 0 - fields.depth[cell], relief.elevation[cell]});
        }
    }
    return inundation;
}

std::string describeFloodAtEdge(const WaveModel& model, std::size_t layer, FloodFields fields) {
    const Grid& grid = model.grid(layer);
    const std::optional<Nest>& nest = model.setup.layers[layer].nest;
    const bool goesOn =
        nest && model.wetsAndDries(nest->parent) && !model.scenario.layers[nest->parent].wallDepthMetres;
    const std::vector<Face> faces = outerFaces(grid);
    const auto floodAt = [&](const Face& face) {
        const std::size_t cell = grid.index(face.cell);
        return model.isLand(layer, cell) ? std::fmax(fields.maxHeight[cell] + fields.depth[cell], 0.0F) : 0;
    };
    const float least = std::min(0.1F, model.setup.amplitude() / 20);
    std::vector<std::string_view> sides;
    std::optional<Face> deepest;
    for (const Side side : {Side::West, Side::East, Side::South, Side::North}) {
        const std::vector<Face> inland =
            inlandPart(model, layer, std::ranges::equal_range(faces, side, {}, &Face::side), fields.maxHeight);
        if (inland.empty() || (!nest && model.setup.boundaries[static_cast<std::size_t>(side)] == Boundary::Periodic))
            continue;
        const Face face = std::ranges::max(inland, {}, floodAt);
        if (!(floodAt(face) > least))
            continue;
        sides.push_back(words::sides[static_cast<std::size_t>(side)]);
        deepest = deepest && floodAt(*deepest) >= floodAt(face) ? *deepest : face;
    }
    if (!deepest)
        return {};
    const std::string_view last = sides.back();
    sides.pop_back();
    const std::string named =
        sides.empty() ? std::string(last) : fmt::format("{} and {}", fmt::join(sides, ", "), last);
    const std::string parent = nest ? model.scenario.layers[nest->parent].name : "";
    return fmt::format(
        "The flood reaches the {} edge{} of layer \"{}\", up to {:.2g} m deep at {}, {}. Widen the layer's extent to "
        "the {}, to ground that stays dry{}.",
        named, sides.empty() ? "" : "s", model.scenario.layers[layer].name, floodAt(*deepest),
        formatPosition(grid, {grid.lon(deepest->cell.i), grid.lat(deepest->cell.j)}),
        goesOn ? fmt::format("and goes on only in the coarser cells of \"{}\"", parent)
               : "and is cut off there, so its area and run-up are wrong",
        named, nest && !model.wetsAndDries(nest->parent) ? fmt::format(", or make \"{}\" nonlinear", parent) : "");
}

std::string formatArea(double squareMetres) {
    return squareMetres < 1e4 ? fmt::format("{:.4g} m²", squareMetres) : fmt::format("{:.4g} km²", squareMetres / 1e6);
}

} // namespace lamina::wave
