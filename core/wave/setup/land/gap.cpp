#include "core/wave/setup/land/gap.h"

#include "core/wave/setup/nesting.h"

#include <algorithm>

namespace lamina::wave {
namespace {

/// As a relief that falls away from the walls: each sample is as far below zero as it is from the nearest.
FinePatch clearances(const FinePatch& patch, CellWindow window, Metres sample, float level) {
    const auto east = static_cast<float>(sample.east);
    const auto north = static_cast<float>(sample.north);
    const float diagonal = std::sqrt(east * east + north * north);
    const Grid rimmed{window.nx + 2, window.ny + 2};
    FinePatch room{.samples = grown(window, 1), .heights = std::vector(rimmed.size(), -HUGE_VALF)};
    for (const int way : {1, -1})
        for (int y = way > 0 ? 1 : window.ny; y >= 1 && y <= window.ny; y += way)
            for (int x = way > 0 ? 1 : window.nx; x >= 1 && x <= window.nx; x += way) {
                const auto at = [&](int i, int j) -> float& { return room.heights[rimmed.index({i, j})]; };
                const bool wall = patch.at({window.i + x - 1, window.j + y - 1}) > level;
                at(x, y) = wall ? 0
                                : std::max({at(x, y), at(x - way, y) - east, at(x, y - way) - north,
                                            std::max(at(x - 1, y - way), at(x + 1, y - way)) - diagonal});
            }
    return room;
}

Cell roomiestNear(const FinePatch& room, CellWindow window, Cell sample) {
    for (;;) {
        const Cell last = sample;
        const auto [i, j] = last;
        for (const Cell next : {Cell{i - 1, j}, Cell{i, j - 1}, Cell{i + 1, j}, Cell{i, j + 1}})
            if (window.contains(next) && room.at(next) < room.at(sample))
                sample = next;
        if (sample == last)
            return sample;
    }
}

} // namespace

std::optional<double> gapWidth(const FinePatch& patch, CellWindow window, Metres sample, Cell from, Cell to,
                               float level) {
    const FinePatch room = clearances(patch, window, sample, level);
    from = roomiestNear(room, window, from);
    to = roomiestNear(room, window, to);
    const float open = 0.85F * std::max(room.at(from), room.at(to));
    const float narrowest = FloodSearch(room).sill(window, from, to, open);
    if (narrowest <= open || narrowest >= 0)
        return std::nullopt;
    // Clearances are to the middles of a wall's samples.
    return -2.0 * narrowest - std::min(sample.east, sample.north) / 2;
}

} // namespace lamina::wave
