#include "kernels/api/wave/strip.h"

#include "kernels/common/wave_stage/damping.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lamina {

static_assert(blockSide == WAVE_BLOCK && deepestPass == WAVE_DEEPEST_PASS);
static_assert(replyFloats * sizeof(float) == sizeof(scheme::RingReply));

std::array<float, ringCellFloats> coastRingCell() {
    return std::bit_cast<std::array<float, ringCellFloats>>(scheme::RingCell{.depth = WAVE_SOLID, .weight = 1});
}

int rowGrain(const WaveStageSpec& layer) {
    return layer.seam ? layer.seam->ratio : 1;
}

// A step reads `reach` rows on each side. A seam reads one, and ties together the rows beside each of the parent's
// cells. The outermost row is counted as stale from the start, since edges and products take it for the end of the
// grid. Damping may fall on any step.
int haloRows(const WaveStageSpec& layer, int steps) {
    using scheme::Damping;
    const scheme::Scheme stepped = scheme::schemeOf(layer);
    const int grain = rowGrain(layer);
    const auto wholeGrains = [&](int rows) { return (rows + grain - 1) / grain * grain; };
    int most = 0;
    for (int phase = 0; phase < Damping::period; ++phase) {
        int stale = 1 + stepped.lag;
        int staleSeam = 0;
        for (int step = 0; step < steps; ++step) {
            stale += Damping::applies(layer) && step % Damping::period == phase ? Damping::reach : 0;
            const int before = std::exchange(staleSeam, layer.seam ? wholeGrains(stale + 1) : 0);
            stale = std::max(stale, before > 0 ? before + stepped.lag : 0) + stepped.reach;
        }
        most = std::max({most, stale, staleSeam});
    }
    return wholeGrains(most);
}

StateLayout::StateLayout(const WaveStageSpec& layer)
    : m_rows(layer.grid.ny), m_southRows(scheme::absorbingCells(layer, Side::South)),
      m_northRows(scheme::absorbingCells(layer, Side::North)) {
    const scheme::WaveMemory memory(layer);
    const auto columns = static_cast<std::size_t>(memory.stored.nx);
    const auto wrapped = static_cast<std::size_t>(memory.arguments.nx);
    const Section column{Kind::Rows, 1};
    for (int sum = 0; sum < 2; ++sum)
        m_sections.insert(m_sections.end(), {{Kind::SouthEdge, wrapped}, {Kind::NorthEdge, wrapped}, column, column});
    if (layer.seam)
        m_sections.insert(m_sections.end(), {column, column, {Kind::SouthEdge, columns}, {Kind::NorthEdge, columns}});
    m_sections.resize(m_sections.size() + scheme::savedFields(memory.arguments).size(), {Kind::Rows, columns});
}

RowRange StateLayout::stored(RowRange rows) const {
    return {rows.first > 0 ? rows.first + m_southRows : 0,
            rows.end + m_southRows + (rows.end < m_rows ? 0 : m_northRows)};
}

std::size_t StateLayout::size(RowRange region) const {
    region = stored(region);
    std::size_t floats = 0;
    for (const auto [kind, width] : m_sections)
        floats += width * (kind == Kind::Rows ? region.size() : 1);
    return floats;
}

void StateLayout::copy(RowRange rows, RowRange from, std::span<const float> source, RowRange to,
                       std::span<float> target) const {
    const bool south = rows.contains(0);
    const bool north = rows.contains(m_rows - 1);
    for (RowRange* range : {&rows, &from, &to})
        *range = stored(*range);
    for (const auto [kind, width] : m_sections) {
        if (kind == Kind::Rows)
            std::ranges::copy(source.subspan(width * (rows.first - from.first), width * rows.size()),
                              target.subspan(width * (rows.first - to.first)).begin());
        else if (kind == Kind::SouthEdge ? south : north)
            std::ranges::copy(source.first(width), target.begin());
        source = source.subspan(width * (kind == Kind::Rows ? from.size() : 1));
        target = target.subspan(width * (kind == Kind::Rows ? to.size() : 1));
    }
}

} // namespace lamina
