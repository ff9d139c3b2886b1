#include "core/wave/setup/land/fine_relief.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/nesting.h"

#include <algorithm>
#include <utility>

namespace lamina::wave {
namespace {

/// A file with fewer cells than this along one of the layer's has no walls that the layer lacks.
constexpr double leastFineness = 1.49;
constexpr int mostSamplesAlong = 32;

/// At least as many as the file has, so that none of its cells is passed over.
int samplesAlong(double fineness, bool reprojected) {
    // A reprojected sample takes the highest of all that it touches, so there they must be small against a cell.
    const int least = reprojected ? 6 : 4;
    return static_cast<int>(std::clamp<double>(std::ceil(fineness - 1e-3), least, mostSamplesAlong));
}

CellWindow spanning(CellWindow a, CellWindow b) {
    if (a.size() == 0 || b.size() == 0)
        return a.size() == 0 ? b : a;
    const Cell first{std::min(a.i, b.i), std::min(a.j, b.j)};
    return {first.i, first.j, std::max(a.i + a.nx, b.i + b.nx) - first.i, std::max(a.j + a.ny, b.j + b.ny) - first.j};
}

/// The cells of a layer that a file may reach.
CellWindow cellsUnder(const Grid& layer, const Grid& file, bool reprojected) {
    const Extent edges = outerExtent(file);
    const double middle = (edges.west + edges.east) / 2;
    const double turn = longitudeOn(layer, middle) - middle;
    // Only a box within a reprojected file is known.
    const double spare = reprojected ? 0.5 : 0;
    const auto span = [spare](double from, double to, int count) {
        const double more = 1 + spare * (to - from);
        const int first = static_cast<int>(std::clamp<double>(std::floor(from - more), 0, count));
        return std::pair(first, static_cast<int>(std::clamp<double>(std::ceil(to + more + 1), 0, count)) - first);
    };
    const auto [i, nx] = span((edges.west + turn - layer.west) / layer.cellLon,
                              (edges.east + turn - layer.west) / layer.cellLon, layer.nx);
    const auto [j, ny] =
        span((edges.south - layer.south) / layer.cellLat, (edges.north - layer.south) / layer.cellLat, layer.ny);
    const bool mayWrap =
        layer.coordinates == Coordinates::Spherical && layer.nx * layer.cellLon + edges.east - edges.west > 360;
    return mayWrap ? CellWindow{0, j, layer.nx, ny} : CellWindow{i, j, nx, ny};
}

/// Samples that have no value take the cell's highest, so that no water gets round a wall where its file ends.
void fillCell(FinePatch& patch, Cell cell, float mean) {
    const CellWindow own = patch.samplesOf({cell.i, cell.j, 1, 1});
    const auto rowOf = [&](int j) {
        const std::size_t first = &patch.at({own.i, own.j + j}) - patch.heights.data();
        return std::span(patch.heights).subspan(first, own.nx);
    };
    const auto isHole = [mean](float height) { return std::isnan(height + mean); };
    bool whole = true;
    for (int j = 0; j < own.ny && whole; ++j)
        whole = std::ranges::none_of(rowOf(j), isHole);
    if (whole)
        return;
    float highest = std::isnan(mean) ? HUGE_VALF : mean;
    for (int j = 0; j < own.ny; ++j)
        for (const float height : rowOf(j))
            highest = std::max(highest, height);
    for (int j = 0; j < own.ny; ++j)
        std::ranges::replace_if(rowOf(j), isHole, highest);
}

} // namespace

float FinePatch::roughness(CellWindow window) const {
    std::vector<float> bends;
    bends.reserve(64);
    for (int j = window.j + 1; j < window.j + window.ny - 1; j += 1 + window.ny / 8)
        for (int i = window.i + 1; i < window.i + window.nx - 1; i += 1 + window.nx / 8) {
            // Along a diagonal, since samples that are finer than the file repeat its values along rows and columns.
            const float bend = std::abs(at({i, j}) - (at({i - 1, j - 1}) + at({i + 1, j + 1})) / 2);
            if (std::isfinite(bend))
                bends.push_back(bend);
        }
    if (bends.empty())
        return 0;
    // From the lowest quarter, which stays clear of walls. Of white noise, this gives about the standard deviation.
    const auto quarter = bends.begin() + std::ssize(bends) / 4;
    std::ranges::nth_element(bends, quarter);
    return 3 * *quarter;
}

FineRelief::FineRelief(const Relief& relief, Reader read) : m_relief(relief), m_read(std::move(read)) {
    const Grid& grid = relief.grid;
    for (const Grid& file : relief.fileCells) {
        const CellWindow under = cellsUnder(grid, file, relief.reprojected);
        if (std::max(grid.cellLon / file.cellLon, grid.cellLat / file.cellLat) < leastFineness || under.size() == 0)
            continue;
        m_across = std::max(m_across, samplesAlong(grid.cellLon / file.cellLon, relief.reprojected));
        m_down = std::max(m_down, samplesAlong(grid.cellLat / file.cellLat, relief.reprojected));
        m_cells = spanning(m_cells, under);
    }
}

FinePatch FineRelief::read(CellWindow cells) const {
    const Grid& grid = m_relief.grid;
    FinePatch patch{m_across, m_down};
    const CellWindow samples = patch.samples = patch.samplesOf(cells);
    patch.heights = overlap(cells, m_cells).size() == 0
                        ? std::vector(samples.size(), std::nanf(""))
                        : m_read({samples.nx, samples.ny, grid.lon(cells.i - 0.5 + 0.5 / m_across),
                                  grid.lat(cells.j - 0.5 + 0.5 / m_down), grid.cellLon / m_across,
                                  grid.cellLat / m_down, grid.coordinates});
    for (int j = cells.j; j < cells.j + cells.ny; ++j)
        for (int i = cells.i; i < cells.i + cells.nx; ++i)
            fillCell(patch, {i, j}, grid.whole().contains({i, j}) ? m_relief.elevation[grid.index({i, j})] : NAN);
    return patch;
}

void FloodSearch::start(CellWindow window) {
    m_window = window;
    m_seen.assign(window.size(), 0);
    m_flooded.clear();
    m_shore.clear();
}

void FloodSearch::addOrigin(Cell sample) {
    m_seen[indexOf(sample)] = 1;
    m_shore.push_back({m_patch.at(sample), sample, sample});
}

template <class Done>
std::optional<FloodSearch::Front> FloodSearch::flood(float& level, float slack, float most, Cell aim, Done done) {
    const auto higher = [](const Front& a, const Front& b) { return a.height > b.height; };
    std::ranges::make_heap(m_shore, higher);
    while (!m_flooded.empty() || !m_shore.empty()) {
        if (m_flooded.empty()) {
            std::ranges::pop_heap(m_shore, higher);
            m_flooded.push_back(m_shore.back());
            m_shore.pop_back();
            level = std::max(level, m_flooded.back().height);
            if (level > most || level == HUGE_VALF)
                break;
        }
        const Front front = m_flooded.back();
        m_flooded.pop_back();
        if (done(front.sample))
            return front;
        const auto [i, j] = front.sample;
        const int east = aim.i < i ? -1 : 1;
        const int north = aim.j < j ? -1 : 1;
        std::array<Cell, 4> bestLast{{{i - east, j}, {i, j - north}, {i, j + north}, {i + east, j}}};
        if (std::abs(aim.j - j) > std::abs(aim.i - i))
            std::swap(bestLast[2], bestLast[3]);
        for (const Cell next : bestLast) {
            if (!m_window.contains(next) || std::exchange(m_seen[indexOf(next)], 1) != 0)
                continue;
            if (const float height = m_patch.at(next); height <= level + slack) {
                m_flooded.push_back({height, next, front.origin});
            } else {
                m_shore.push_back({height, next, front.origin});
                std::ranges::push_heap(m_shore, higher);
            }
        }
    }
    return std::nullopt;
}

Cell FloodSearch::outlet(Cell cell, float slack) {
    const CellWindow own = m_patch.samplesOf({cell.i, cell.j, 1, 1});
    if (own.size() == 1)
        return cell;
    start(m_patch.samplesRound({cell.i, cell.j, 1, 1}));
    for (int j = own.j; j < own.j + own.ny; ++j) {
        const bool wholeRow = j == own.j || j == own.j + own.ny - 1;
        std::fill_n(&m_seen[indexOf({own.i, j})], own.nx, 1);
        for (int i = own.i; i < own.i + own.nx; i += wholeRow ? 1 : own.nx - 1)
            addOrigin({i, j});
    }
    float level = -HUGE_VALF;
    const std::optional<Front> out =
        flood(level, slack, HUGE_VALF, {m_window.i, m_window.j},
              [inner = grown(m_window, -1)](Cell sample) { return !inner.contains(sample); });
    return out ? out->origin : Cell{own.i, own.j};
}

float FloodSearch::sill(CellWindow window, Cell from, Cell to, float least, float most) {
    start(window);
    addOrigin(from);
    return flood(least, 0, most, to, [to](Cell sample) { return sample == to; }) ? least : HUGE_VALF;
}

} // namespace lamina::wave
