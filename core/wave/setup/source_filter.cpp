// A pass along an axis is u -= D'(W D u) / 16. D is the second difference, and W is zero unless all three of its cells
// are water. D of a plane is zero, so planes stay and volume is kept, whatever W is.

#include "core/wave/setup/source_filter.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/nesting.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace lamina::wave {
namespace {

/// These match twice a Gaussian of 1.2 cells, less that Gaussian applied twice.
constexpr int filterPasses = 6;
/// Cells. Beyond them, the passes move under a thousandth of a spike.
constexpr int filterReach = 8;
/// Of the peak. Smaller second differences are left.
constexpr float sharpShare = 1e-3F;
constexpr std::size_t cellsWorthThreads = 1 << 16;

/// Sixteen peaks are kept, so that no comparison waits for the one before.
float rowPeak(const float* values, std::size_t count) {
    std::array<float, 16> peaks{};
    const auto include = [](float& peak, float value) { peak = std::abs(value) > peak ? std::abs(value) : peak; };
    std::size_t index = 0;
    for (; index + peaks.size() <= count; index += peaks.size())
#pragma GCC unroll 4
        for (std::size_t quarter = 0; quarter < 4; ++quarter)
            for (std::size_t lane = 0; lane < 4; ++lane)
                include(peaks[4 * quarter + lane], values[index + 4 * quarter + lane]);
    for (; index < count; ++index)
        include(peaks[0], values[index]);
    return std::ranges::max(peaks);
}

/// Values over a window, with a border of one cell. Where the window goes round the Earth, `join` fills that border.
class Bordered {
public:
    Bordered(CellWindow window, bool round)
        : m_nx(window.nx), m_round(round), m_values(static_cast<std::size_t>(window.nx + 2) * (window.ny + 2)) {}

    float* row(int y) { return &m_values[static_cast<std::size_t>(y + 1) * (m_nx + 2) + 1]; }
    void join(int y) {
        if (!m_round)
            return;
        row(y)[-1] = row(y)[m_nx - 1];
        row(y)[m_nx] = row(y)[0];
    }

private:
    int m_nx;
    bool m_round;
    std::vector<float> m_values;
};

/// To where the window that holds `inner` keeps the first cell of its row `y`.
std::size_t rowStart(CellWindow outer, CellWindow inner, int y) {
    return static_cast<std::size_t>(inner.j + y - outer.j) * outer.nx + inner.i - outer.i;
}

} // namespace

float peakOf(std::span<const float> values) {
    float peak = 0;
#pragma omp parallel for reduction(max : peak) if (values.size() > cellsWorthThreads)
    for (std::size_t first = 0; first < values.size(); first += cellsWorthThreads)
        peak = std::max(peak, rowPeak(&values[first], std::min(cellsWorthThreads, values.size() - first)));
    return peak;
}

std::vector<float> rowPeaksOf(std::span<const float> values, int columns) {
    std::vector<float> peaks(values.size() / columns);
#pragma omp parallel for if (values.size() > cellsWorthThreads)
    for (std::size_t y = 0; y < peaks.size(); ++y)
        peaks[y] = rowPeak(&values[y * columns], columns);
    return peaks;
}

SourceFilter::SourceFilter(const InitialState& water, std::vector<CellWindow> nests, bool periodic, float heightMetres)
    : m_water(water), m_nests(std::move(nests)), m_periodic(periodic),
      m_leastDepth(water.equations == Equations::Nonlinear ? 2 * heightMetres : 0) {}

void SourceFilter::Change::addTo(CellWindow outer, std::span<float> values) const {
    for (int y = 0; y < window.ny; ++y) {
        const float* from = &metres[rowStart(window, window, y)];
        float* to = &values[rowStart(outer, window, y)];
        std::transform(from, from + window.nx, to, to, std::plus());
    }
}

CellWindow SourceFilter::widened(CellWindow window, CellWindow bounds) const {
    const CellWindow wide = grown(window, filterReach);
    const bool crossesJoin = m_periodic && (wide.i < 0 || wide.i + wide.nx > m_water.grid.nx);
    return overlap(crossesJoin ? CellWindow{0, wide.j, m_water.grid.nx, wide.ny} : wide, bounds);
}

CellWindow SourceFilter::sharpPart(CellWindow window, std::span<const float> lift) const {
    const auto row = [&](int y) { return &lift[rowStart(window, window, y)]; };
    const std::vector<float> peaks = rowPeaksOf(lift, window.nx);
    const float least = sharpShare * std::ranges::max(peaks);
    const int last = window.nx - 1;
    int west = window.nx;
    int east = -1;
    int south = window.ny;
    int north = -1;
#pragma omp parallel for schedule(dynamic, 16) reduction(min : west, south)                                            \
    reduction(max : east, north) if (window.size() > cellsWorthThreads)
    for (int y = 0; y < window.ny; ++y) {
        const bool inner = y > 0 && y < window.ny - 1;
        const int below = inner ? y - 1 : y;
        const int above = inner ? y + 1 : y;
        if (4 * std::max({peaks[below], peaks[y], peaks[above]}) <= least)
            continue;
        const float* u = row(y);
        const float* before = row(below);
        const float* after = row(above);
        const auto bend = [&](int x, int left, int right) {
            const float along = std::abs(u[left] + u[right] - 2 * u[x]);
            const float across = std::abs(before[x] + after[x] - 2 * u[x]);
            return along > across ? along : across;
        };
        int first = window.nx;
        int end = -1;
#pragma omp simd reduction(min : first) reduction(max : end)
        for (int x = 1; x < last; ++x) {
            const int smooth = bend(x, x - 1, x + 1) > least ? 0 : 1 << 30;
            first = x + smooth < first ? x + smooth : first;
            end = x - smooth > end ? x - smooth : end;
        }
        if (goesRound(window) ? std::max(bend(0, last, std::min(1, last)), bend(last, std::max(last - 1, 0), 0)) > least
                              : last < 2 && bend(0, 0, 0) > least) {
            first = 0;
            end = last;
        }
        if (end < 0)
            continue;
        west = std::min(west, first);
        east = std::max(east, end);
        south = std::min(south, y);
        north = std::max(north, y);
    }
    if (east < 0)
        return {};
    return widened({window.i + west, window.j + south, east - west + 1, north - south + 1}, window);
}

float SourceFilter::strengthAt(Cell cell) const {
    constexpr std::array byDistance{0.0F, 0.0F, 0.15F, 0.5F, 1.0F};
    int distance = byDistance.size() - 1;
    for (const CellWindow& nest : m_nests)
        distance = std::min(distance, std::max({0, nest.i - cell.i, cell.i - (nest.i + nest.nx - 1), nest.j - cell.j,
                                                cell.j - (nest.j + nest.ny - 1)}));
    return byDistance[distance] / 16;
}

SourceFilter::Change SourceFilter::changeOf(CellWindow window, std::span<const float> lift) const {
    const CellWindow part = window.size() > 0 ? sharpPart(window, lift) : window;
    if (part.size() == 0)
        return {};
    const Grid& grid = m_water.grid;
    std::vector<float> area(part.ny); // Of each row's cells, over that of the first.
    for (int y = 0; y < part.ny; ++y)
        area[y] = static_cast<float>(cellSize(grid, part.j + y).east / cellSize(grid, part.j).east);
    Bordered level(part, goesRound(part));
    Bordered bend = level;
    Bordered eastward = level;
    Bordered northward = level;
    Bordered wet = level;
    Change change{part, std::vector<float>(part.size())};
    const auto subtractBend = [&](int y, const float* before, const float* after, float scale) {
        float* u = level.row(y);
        const float* here = bend.row(y);
#pragma omp simd
        for (int x = 0; x < part.nx; ++x)
            u[x] -= scale * (before[x] + after[x] - 2 * here[x]);
    };
    const auto findBend = [&](int y, const float* before, const float* after, const float* weight) {
        const float* u = level.row(y);
        float* here = bend.row(y);
#pragma omp simd
        for (int x = 0; x < part.nx; ++x)
            here[x] = weight[x] * (before[x] + after[x] - 2 * u[x]);
    };
#pragma omp parallel if (part.size() > cellsWorthThreads)
    {
#pragma omp for
        for (int y = 0; y < part.ny; ++y) {
            for (int x = 0; x < part.nx; ++x) {
                const std::size_t cell = grid.index({part.i + x, part.j + y});
                const float above = m_water.equations == Equations::Nonlinear ? m_water.surface[cell] : 0;
                wet.row(y)[x] = m_water.depth[cell] + above > m_leastDepth ? 1 : 0;
                level.row(y)[x] = wet.row(y)[x] > 0 ? lift[rowStart(window, part, y) + x] : 0;
            }
            wet.join(y);
            std::copy_n(level.row(y), part.nx, &change.metres[rowStart(part, part, y)]);
        }
#pragma omp for
        for (int y = 0; y < part.ny; ++y)
            for (int x = 0; x < part.nx; ++x) {
                const float strength = wet.row(y)[x] * strengthAt({part.i + x, part.j + y});
                eastward.row(y)[x] = strength * wet.row(y)[x - 1] * wet.row(y)[x + 1];
                northward.row(y)[x] = strength * wet.row(y - 1)[x] * wet.row(y + 1)[x] * area[y];
            }
        for (int pass = 0; pass < filterPasses; ++pass) {
#pragma omp for
            for (int y = 0; y < part.ny; ++y) {
                level.join(y);
                findBend(y, level.row(y) - 1, level.row(y) + 1, eastward.row(y));
                bend.join(y);
                subtractBend(y, bend.row(y) - 1, bend.row(y) + 1, 1);
            }
#pragma omp for
            for (int y = 0; y < part.ny; ++y)
                findBend(y, level.row(y - 1), level.row(y + 1), northward.row(y));
#pragma omp for
            for (int y = 0; y < part.ny; ++y)
                subtractBend(y, bend.row(y - 1), bend.row(y + 1), 1 / area[y]);
        }
#pragma omp for
        for (int y = 0; y < part.ny; ++y)
            std::transform(level.row(y), level.row(y) + part.nx, &change.metres[rowStart(part, part, y)],
                           &change.metres[rowStart(part, part, y)], std::minus());
    }
    return change;
}

SourceFilter::Change SourceFilter::apply(FloorMotion& motion) const {
    const CellWindow wide = widened(motion.window, m_water.grid.whole());
    const auto padded = [&](const std::vector<float>& values) {
        std::vector<float> result(wide.size());
        for (int y = 0; y < motion.window.ny; ++y)
            std::copy_n(&values[rowStart(motion.window, motion.window, y)], motion.window.nx,
                        &result[rowStart(wide, motion.window, y)]);
        return result;
    };
    std::vector<float> surface = padded(motion.surface.empty() ? motion.ground : motion.surface);
    Change change = changeOf(wide, surface);
    if (change.window.size() == 0)
        return change;
    change.addTo(wide, surface);
    // A linear layer's ground stays where it is, so its device needs only one of the two.
    if (m_water.equations == Equations::Linear) {
        motion.ground = std::move(surface);
        motion.surface = {};
    } else {
        motion.ground = padded(motion.ground);
        motion.surface = std::move(surface);
    }
    motion.window = wide;
    return change;
}

SourceResolution resolutionOf(const InitialState& water, std::span<const CellWindow> nests, bool periodic,
                              CellWindow window, std::span<const float> lift) {
    std::vector<float> squares(window.ny);
#pragma omp parallel for if (window.size() > cellsWorthThreads)
    for (int y = 0; y < window.ny; ++y) {
        const float* row = &lift[rowStart(window, window, y)];
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int x = 0; x < window.nx; ++x) {
            const float square = row[x] * row[x];
            sum += square > 0 ? square : 0;
        }
        squares[y] = sum;
    }
    const auto areaOf = [&](int j) { return cellSize(water.grid, j).east * cellSize(water.grid, j).north; };
    SourceResolution found;
    for (int y = 0; y < window.ny; ++y)
        found.energy += squares[y] * areaOf(window.j + y);
    const SourceFilter::Change change = SourceFilter(water, {}, periodic, 0).changeOf(window, lift);
    const CellWindow part = change.window;
    float most = 0;
    double changed = 0;
    double changedOutsideNests = 0;
    for (int y = 0; y < part.ny; ++y) {
        const double area = areaOf(part.j + y);
        for (int x = 0; x < part.nx; ++x) {
            const Cell cell{part.i + x, part.j + y};
            const float gain = change.metres[rowStart(part, part, y) + x];
            if (gain == 0)
                continue;
            found.lost -= area * gain * (2 * lift[rowStart(window, part, y) + x] + gain);
            changed += area * gain * gain;
            if (std::ranges::none_of(nests, [&](CellWindow nest) { return nest.contains(cell); }))
                changedOutsideNests += area * gain * gain;
            if (std::abs(gain) > most) {
                most = std::abs(gain);
                found.sharpest = cell;
            }
        }
    }
    found.lostOutsideNests = changed > 0 ? found.lost * changedOutsideNests / changed : 0;
    return found;
}

} // namespace lamina::wave
