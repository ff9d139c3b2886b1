#include "kernels/common/wave_stage/blocks.h"

#include <algorithm>

namespace lamina::scheme {
namespace {

/// The ring round a nest, and the face beyond it.
constexpr int drivenMargin = 2;

/// The cells that something other than the step changes at every step, give or take drivenMargin.
std::vector<CellWindow> drivenCells(const WaveStageSpec& spec, CellWindow whole) {
    std::vector<CellWindow> windows;
    for (const Side side : {Side::West, Side::East, Side::South, Side::North}) {
        for (const CellWindow& nest : spec.nests)
            windows.push_back(bandOf(nest, side, 1));
        if (const CellWindow band = spongeBand(spec, side).window; band.size() > 0)
            windows.push_back(band);
        if ((spec.seam && endsGrid(spec, side)) || edgeKind(spec, side) > EdgeOpen)
            windows.push_back(bandOf(whole, side, 1));
    }
    return windows;
}

/// The columns that a periodic layer repeats are copied across it, and would carry a single-step zone's stale halo.
bool meetsJoin(const BlockMap& map, const WaveArguments& a) {
    const int firstEast = std::max(a.nx - 2 * a.wrap, 0) / WAVE_BLOCK;
    for (int row = 0; a.wrap > 0 && row < map.down; ++row)
        if (((map.at(0, row) | map.at(firstEast, row) | map.at(map.across - 1, row)) & BlockSingleStep) != 0)
            return true;
    return false;
}

} // namespace

std::size_t BlockMap::count(BlockBit bit) const {
    return std::ranges::count_if(bits, [=](std::uint8_t block) { return (block & bit) != 0; });
}

void BlockMap::mark(Window window, int margin, unsigned given) {
    const int lastRow = std::min((window.j + window.ny - 1 + margin) / WAVE_BLOCK, down - 1);
    const int lastColumn = std::min((window.i + window.nx - 1 + margin) / WAVE_BLOCK, across - 1);
    for (int row = std::max(window.j - margin, 0) / WAVE_BLOCK; row <= lastRow; ++row)
        for (int column = std::max(window.i - margin, 0) / WAVE_BLOCK; column <= lastColumn; ++column)
            bits[static_cast<std::size_t>(row) * across + column] |= given;
}

void BlockMap::spread(BlockBit from, BlockBit to, int radius) {
    // One sweep from the south and one from the north, each with how far it still reaches in every column.
    for (const bool northward : {true, false}) {
        std::vector<int> reach(across);
        for (int turn = 0; turn < down; ++turn) {
            std::uint8_t* row = &bits[static_cast<std::size_t>(northward ? turn : down - 1 - turn) * across];
            for (int column = 0; column < across; ++column)
                reach[column] = (row[column] & from) != 0 ? radius + 1 : std::max(reach[column] - 1, 0);
            for (int column = 0, marked = 0; column < across; ++column)
                if (reach[column] > 0)
                    for (marked = std::max(marked, column - radius); marked <= std::min(column + radius, across - 1);)
                        row[marked++] |= to;
        }
    }
}

BlockMap firstBlocks(const WaveStageSpec& spec, const WaveArguments& a, bool deepPasses) {
    constexpr unsigned busy = BlockWet | BlockDisturbed;
    BlockMap map{(a.nx - 1) / WAVE_BLOCK + 1, (a.ny - 1) / WAVE_BLOCK + 1};
    map.bits.assign(static_cast<std::size_t>(map.across) * map.down, BlockWaits);
    const auto placed = [&](CellWindow window) {
        return Window{window.i + a.window.i, window.j + a.window.j, window.nx, window.ny};
    };
    const CellWindow whole{-a.window.i, -a.window.j, a.nx, a.ny};
    for (const FloorMotion& motion : spec.motions)
        map.mark(placed(withAbsorbingCells(spec, motion.window)), 0, BlockDisturbed);
    if (spec.loadMaps[0] || spec.loadMaps[1])
        map.mark(placed(whole), 0, BlockDisturbed);
    for (const Cell probe : spec.probes)
        map.mark(placed({probe.i, probe.j, 1, 1}), 0, BlockWet | BlockAwake);
    if (a.wrap > 0)
        for (const int i : {0, a.nx - a.wrap})
            map.mark({i, 0, a.wrap, a.ny}, 0, busy);
    for (const Side side : {Side::South, Side::North})
        if (spec.halo.rows > 0 && !endsGrid(spec, side)) {
            map.mark(placed(bandOf(whole, side, spec.halo.rows)), 0, BlockDisturbed);
            map.mark(placed(bandOf(whole, side, 2 * spec.halo.rows)), 0, BlockTraded);
        }
    const std::vector<CellWindow> driven = drivenCells(spec, whole);
    for (const CellWindow& window : driven)
        map.mark(placed(window), drivenMargin, busy);
    map.driven = !driven.empty();
    if (!deepPasses || !map.driven)
        return map;

    BlockMap withSingleStepZone = map;
    for (const CellWindow& window : driven)
        withSingleStepZone.mark(placed(window), drivenMargin + WAVE_DEEPEST_PASS + 1, BlockBound);
    withSingleStepZone.spread(BlockBound, BlockSingleStep, 1);
    const bool pays = 3 * withSingleStepZone.count(BlockSingleStep) <= map.bits.size() || spec.tiling.steps > 1;
    if (!pays || meetsJoin(withSingleStepZone, a))
        return map;
    for (std::uint8_t& block : withSingleStepZone.bits)
        block |= (block & BlockSingleStep) != 0 ? BlockWet | BlockAwake : 0;
    return withSingleStepZone;
}

} // namespace lamina::scheme
