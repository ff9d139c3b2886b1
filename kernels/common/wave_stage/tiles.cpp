#include "kernels/common/wave_stage/tiles.h"

#include <algorithm>
#include <ranges>

namespace lamina::scheme {
namespace {

int divideUp(int count, int size) {
    return (count + size - 1) / size;
}

bool waits(const Tile& tile, const BlockMap& map) {
    for (int row = tile.j / WAVE_BLOCK; row * WAVE_BLOCK < tile.j + tile.ny; ++row)
        for (int column = tile.i / WAVE_BLOCK; column * WAVE_BLOCK < tile.i + tile.nx; ++column)
            if ((map.at(column, row) & BlockWaits) != 0)
                return true;
    return false;
}

/// Into how many tiles a run is cut, if a plain one may have `rows`.
int piecesOf(const Tile& run, PassShape shape, int rows) {
    if (isGeneral(run)) {
        const int halo = 2 * shape.steps;
        rows = std::max(static_cast<int>(static_cast<float>(rows + halo) / shape.edgeCost) - halo, shape.leastRows);
    }
    return divideUp(run.ny, rows);
}

/// The least height that gives no more tiles than the teams take in a whole number of rounds.
int evenRows(std::span<const Tile> runs, PassShape shape, int most, int tallest) {
    const auto count = [&](int rows) {
        int tiles = 0;
        for (const Tile& run : runs)
            tiles += piecesOf(run, shape, rows);
        return tiles;
    };
    const int wanted = std::min(divideUp(count(shape.rows), shape.teams) * shape.teams, most);
    const auto heights =
        std::views::iota(std::min(shape.leastRows, shape.rows),
                         static_cast<int>(shape.edgeCost + 1) * (tallest + 2 * shape.steps + shape.leastRows));
    return *std::ranges::partition_point(heights, [&](int rows) { return count(rows) > wanted; });
}

} // namespace

/// Rectangles as tall as they can be, within strips as wide as a tile.
std::vector<Tile> TileCutter::findRuns(const BlockMap& map, TileChoice choice, PassShape shape) const {
    const WaveArguments& a = arguments;
    std::vector<Tile> runs;
    const auto add = [&](std::size_t firstOfStrip, Tile part) {
        part.flags = generalFlags(part, shape.steps);
        const auto continues = [&](const Tile& run) {
            return run.i == part.i && run.nx == part.nx && run.j + run.ny == part.j &&
                   (shape.edgeCost == 1 || (run.flags != 0) == (part.flags != 0));
        };
        if (const auto below = std::find_if(runs.begin() + static_cast<long>(firstOfStrip), runs.end(), continues);
            below != runs.end())
            below->ny += part.ny;
        else
            runs.push_back(part);
    };
    for (int west = 0; west < a.nx; west += shape.columns) {
        const int east = std::min(west + shape.columns, a.nx);
        const std::size_t firstOfStrip = runs.size();
        for (int row = 0; row < map.down; ++row) {
            Tile part{west, row * WAVE_BLOCK, 0, std::min(WAVE_BLOCK, a.ny - row * WAVE_BLOCK)};
            bool wanted = false;
            for (int i = west; i < east;) {
                const unsigned block = map.at(i / WAVE_BLOCK, row);
                const bool allowed = (block & choice.allowed) == choice.allowed && (block & choice.barred) == 0;
                i = std::min((i / WAVE_BLOCK + 1) * WAVE_BLOCK, east);
                if (allowed) {
                    part.nx = i - part.i;
                    wanted |= (block & choice.wanted) == choice.wanted;
                }
                if (wanted && (!allowed || i == east))
                    add(firstOfStrip, part);
                if (!allowed) {
                    part.i = i;
                    wanted = false;
                }
            }
        }
    }
    return runs;
}

int TileCutter::generalFlags(const Tile& tile, int steps) const {
    const WaveArguments& a = arguments;
    const auto meets = [&](int first, int size, int low, int high) {
        return (low >= 0 && first - steps - 1 <= low) || (high >= 0 && first + size + steps >= high);
    };
    int flags = meets(tile.i, tile.nx, a.openWest, a.openEast) ? TileOpenColumn : 0;
    if (meets(tile.j, tile.ny, a.openSouth, a.openNorth))
        flags |= TileOpenRow;
    for (auto probe = std::ranges::lower_bound(probes, tile.j, {}, &Cell::j);
         probe != probes.end() && probe->j < tile.j + tile.ny; ++probe)
        flags |= probe->i >= tile.i && probe->i < tile.i + tile.nx ? TileProbed : 0;
    return flags;
}

std::vector<Tile> TileCutter::cut(const BlockMap& map, TileChoice choice, PassShape shape, std::size_t most) const {
    const std::vector<Tile> runs = findRuns(map, choice, shape);
    const int rows = evenRows(runs, shape, static_cast<int>(most), arguments.ny);
    std::vector<Tile> tiles;
    for (const Tile& run : runs) {
        const long pieces = piecesOf(run, shape, rows);
        for (long piece = 0; piece < pieces; ++piece) {
            Tile& tile = tiles.emplace_back(run);
            tile.j = run.j + static_cast<int>(run.ny * piece / pieces);
            tile.ny = run.j + static_cast<int>(run.ny * (piece + 1) / pieces) - tile.j;
            tile.flags = generalFlags(tile, shape.steps) | (choice.records ? TileRecords : 0) |
                         (waits(tile, map) ? TileWaits : 0);
        }
    }
    // Neighbours run together, and find each other's halos in the cache. Short tiles come last, to fill the gaps.
    std::ranges::sort(tiles, {}, [&](const Tile& tile) {
        return std::tuple(!isGeneral(tile), (tile.flags & TileOpenColumn) == 0, -(4 * tile.ny / rows), tile.j, tile.i);
    });
    return tiles;
}

} // namespace lamina::scheme
