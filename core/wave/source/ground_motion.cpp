#include "core/wave/source/ground_motion.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/source/uplift.h"

#include <algorithm>
#include <map>
#include <utility>

namespace lamina::wave {
namespace {

constexpr float faintShare = 1e-3F;

/// Calls `visit` with each cell's place in the window and in the grid.
template <class Visit> void forEachCell(const Grid& grid, CellWindow window, Visit visit) {
    std::size_t place = 0;
    for (int j = window.j; j < window.j + window.ny; ++j)
        for (int i = window.i; i < window.i + window.nx; ++i)
            visit(place++, grid.index({i, j}));
}

void addOver(const Grid& grid, CellWindow window, std::span<const float> values, std::vector<float>& sums) {
    forEachCell(grid, window, [&](std::size_t place, std::size_t cell) { sums[cell] += values[place]; });
}

SlipGroup groupOf(std::vector<Fault> faults) {
    // As shifts from the first, so that equal times stay exact.
    const Fault& first = faults.front();
    double total = 0;
    double start = 0;
    double rise = 0;
    for (const Fault& fault : faults) {
        const double weight = fault.lengthKm * fault.widthKm * std::abs(fault.slipMetres);
        total += weight;
        start += weight * (fault.ruptureSeconds - first.ruptureSeconds);
        rise += weight * (fault.riseSeconds - first.riseSeconds);
    }
    return {first.ruptureSeconds + start / total, first.riseSeconds + rise / total, std::move(faults)};
}

} // namespace

std::vector<SlipGroup> groupByTime(std::span<const Fault> faults, std::size_t most) {
    std::map<std::pair<double, double>, std::vector<Fault>> bins;
    for (double width = 1e-3; width == 1e-3 || bins.size() > most; width *= 1.25) {
        bins.clear();
        for (const Fault& fault : faults)
            if (fault.slipMetres != 0)
                bins[{std::floor(fault.ruptureSeconds / width),
                      std::floor((fault.ruptureSeconds + fault.riseSeconds) / width)}]
                    .push_back(fault);
    }
    std::vector<SlipGroup> groups;
    for (auto& [times, members] : bins)
        groups.push_back(groupOf(std::move(members)));
    return groups;
}

std::vector<float> floorRise(const Device& device, const Relief& relief, std::span<const Fault> faults,
                             bool horizontalMotion, bool periodic) {
    const Grid& grid = relief.grid;
    GroundShift shift = shiftOn(device, grid, faults, horizontalMotion);
    std::vector<float> rise = std::move(shift.up);
    if (!horizontalMotion)
        return rise;
    const auto elevation = [&](int i, int j) { return relief.elevation[grid.index({(i + grid.nx) % grid.nx, j})]; };
    for (int j = 0; j < grid.ny; ++j) {
        const Metres size = cellSize(grid, j);
        const int below = std::max(j - 1, 0);
        const int above = std::min(j + 1, grid.ny - 1);
        for (int i = 0; i < grid.nx; ++i) {
            const int left = periodic ? i - 1 : std::max(i - 1, 0);
            const int right = periodic ? i + 1 : std::min(i + 1, grid.nx - 1);
            const std::size_t cell = grid.index({i, j});
            const double carried =
                shift.east[cell] * (elevation(right, j) - elevation(left, j)) / ((right - left) * size.east) +
                shift.north[cell] * (elevation(i, above) - elevation(i, below)) / ((above - below) * size.north);
            if (elevation(i, j) < 0 && !std::isnan(carried))
                rise[cell] -= static_cast<float>(carried);
        }
    }
    return rise;
}

GroundMotion::GroundMotion(const Relief& relief, KajiuraFilter kajiura, bool periodic)
    : m_relief(relief), m_kajiura(kajiura), m_periodic(periodic) {
    m_parts.ground.resize(relief.grid.size());
    m_parts.surface.resize(relief.grid.size());
}

void GroundMotion::addSurface(std::span<const float> rise) {
    addOver(m_relief.grid, m_relief.grid.whole(), rise, m_parts.ground);
    addOver(m_relief.grid, m_relief.grid.whole(), rise, m_parts.surface);
}

CellWindow GroundMotion::reachOf(std::span<const float> rise) const {
    const Grid& grid = m_relief.grid;
    const auto [lowest, highest] = std::ranges::minmax(rise);
    const float faint = faintShare * std::max(highest, -lowest);
    Cell first{grid.nx, grid.ny};
    Cell last{-1, -1};
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i)
            if (std::abs(rise[grid.index({i, j})]) > faint) {
                first = {std::min(first.i, i), std::min(first.j, j)};
                last = {std::max(last.i, i), j};
            }
    return last.i < 0 ? CellWindow{} : CellWindow{first.i, first.j, last.i - first.i + 1, last.j - first.j + 1};
}

/// By as far as the filter spreads a rise: a few depths.
CellWindow GroundMotion::widened(CellWindow window) const {
    const Grid& grid = m_relief.grid;
    float depth = 0;
    forEachCell(grid, window,
                [&](std::size_t, std::size_t cell) { depth = std::fmax(depth, -m_relief.elevation[cell]); });
    const Metres size = cellSize(grid, window.j);
    const int margin = 2 + static_cast<int>(5 * depth / std::min(size.east, size.north));
    if (m_periodic && (window.i < margin || window.i + window.nx + margin > grid.nx))
        window = {0, window.j, grid.nx, window.ny};
    const Cell first{std::max(window.i - margin, 0), std::max(window.j - margin, 0)};
    return {first.i, first.j, std::min(window.i + window.nx + margin, grid.nx) - first.i,
            std::min(window.j + window.ny + margin, grid.ny) - first.j};
}

void GroundMotion::addFloor(std::vector<float> rise, double startSeconds, double riseSeconds) {
    const Grid& grid = m_relief.grid;
    if (startSeconds + riseSeconds == 0 && !m_kajiura)
        return addSurface(rise);
    FloorMotion motion{reachOf(rise), startSeconds, riseSeconds};
    if (motion.window.size() == 0)
        return;
    // Format 1 cut the rise off before it filtered it, which leaves a faint ring.
    const bool cutFirst = m_kajiura == kajiuraFilterOfFormat1;
    if (m_kajiura && !cutFirst)
        motion.window = widened(motion.window);
    forEachCell(grid, motion.window,
                [&](std::size_t, std::size_t cell) { motion.ground.push_back(std::exchange(rise[cell], 0.0F)); });
    addFloor(cutFirst ? padded(std::move(motion)) : std::move(motion));

    if (startSeconds + riseSeconds == 0)
        return addSurface(rise);
    if (std::ranges::all_of(rise, [](float metres) { return metres == 0; }))
        return;
    if (m_remainder.ground.empty())
        m_remainder = {grid.whole(), startSeconds, riseSeconds, std::vector<float>(grid.size())};
    const double end = std::max(m_remainder.startSeconds + m_remainder.riseSeconds, startSeconds + riseSeconds);
    m_remainder.startSeconds = std::min(m_remainder.startSeconds, startSeconds);
    m_remainder.riseSeconds = end - m_remainder.startSeconds;
    addOver(grid, grid.whole(), rise, m_remainder.ground);
}

FloorMotion GroundMotion::padded(FloorMotion motion) const {
    const CellWindow inner = motion.window;
    const CellWindow outer = motion.window = widened(inner);
    const std::vector<float> rise = std::exchange(motion.ground, std::vector<float>(outer.size()));
    addOver({outer.nx, outer.ny}, {inner.i - outer.i, inner.j - outer.j, inner.nx, inner.ny}, rise, motion.ground);
    return motion;
}

void GroundMotion::addFloor(FloorMotion motion) {
    if (m_kajiura)
        motion.surface =
            m_kajiura(m_relief, motion.window, motion.ground, m_periodic && motion.window.nx == m_relief.grid.nx);
    if (motion.startSeconds + motion.riseSeconds > 0)
        return m_parts.later.push_back(std::move(motion));
    addOver(m_relief.grid, motion.window, motion.ground, m_parts.ground);
    addOver(m_relief.grid, motion.window, m_kajiura ? motion.surface : motion.ground, m_parts.surface);
}

void GroundMotion::addSlide(std::vector<FloorMotion> motions) {
    m_parts.slide.first = m_parts.later.size();
    for (FloorMotion& motion : motions)
        addFloor(m_kajiura ? padded(std::move(motion)) : std::move(motion));
    m_parts.slide.second = m_parts.later.size();
}

GroundMotion::Parts GroundMotion::finish() && {
    if (!m_remainder.ground.empty())
        m_parts.later.push_back(std::move(m_remainder));
    m_parts.total = m_parts.surface;
    for (const FloorMotion& motion : m_parts.later)
        addOver(m_relief.grid, motion.window, motion.surface.empty() ? motion.ground : motion.surface, m_parts.total);
    return std::move(m_parts);
}

WaveMaker solitaryWave(double heightMetres, double depthMetres) {
    constexpr int samples = 400;
    const double wavenumber = std::sqrt(0.75 * heightMetres / depthMetres) / depthMetres;
    const double rate = wavenumber * std::sqrt(gravity * (depthMetres + heightMetres));
    const double lead = std::acosh(std::sqrt(1000.0));
    WaveMaker maker;
    for (int sample = 0; sample <= samples; ++sample) {
        const double phase = 2 * lead * sample / samples;
        maker.seconds.push_back(phase / rate);
        maker.metres.push_back(static_cast<float>(heightMetres / std::pow(std::cosh(phase - lead), 2)));
    }
    return maker;
}

} // namespace lamina::wave
