#include "core/map/patch_sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina {

std::vector<PatchArea> visibleAreas(std::span<const FieldPatch> patches, const MapWindow& window) {
    const auto edge = [](double pixel, int count) {
        return static_cast<int>(std::lround(std::clamp<double>(pixel, 0, count)));
    };
    const auto isEmpty = [](const PatchArea& area) { return area.left >= area.right || area.top >= area.bottom; };
    std::vector<PatchArea> areas;
    for (std::size_t index = 0; index < patches.size(); ++index) {
        if (patches[index].values.empty())
            continue;
        const Grid& grid = patches[index].grid;
        const CellWindow& cells = patches[index].view.window;
        const PatchArea over{index, edge(window.x(grid.lon(cells.i - 0.5)), window.width),
                             edge(window.y(grid.lat(cells.j + cells.ny - 0.5)), window.height),
                             edge(window.x(grid.lon(cells.i + cells.nx - 0.5)), window.width),
                             edge(window.y(grid.lat(cells.j - 0.5)), window.height)};
        std::vector<PatchArea> left{over};
        for (const PatchArea& area : areas) {
            const PatchArea both{area.patch, std::max(area.left, over.left), std::max(area.top, over.top),
                                 std::min(area.right, over.right), std::min(area.bottom, over.bottom)};
            if (isEmpty(both))
                left.push_back(area);
            else
                left.insert(left.end(), {{area.patch, area.left, area.top, area.right, both.top},
                                         {area.patch, area.left, both.bottom, area.right, area.bottom},
                                         {area.patch, area.left, both.top, both.left, both.bottom},
                                         {area.patch, both.right, both.top, area.right, both.bottom}});
        }
        std::erase_if(left, isEmpty);
        areas = std::move(left);
    }
    return areas;
}

PairSampler::PairSampler(const Grid& grid, const WaveView& view, const MapWindow& window, const PatchArea& area,
                         Source source)
    : m_grid(grid), m_view(view), m_window(window), m_source(std::move(source)), m_sampled(area.width()) {
    m_south.pairs = m_north.pairs = m_sampled;
    for (int x = area.left; x < area.right; ++x)
        m_columns.push_back(
            between((window.lon(x + 0.5) - grid.west) / grid.cellLon - view.window.i, view.window.nx, view.stride));
    m_cells.resize(m_columns.back().first - m_columns.front().first + 2);
}

PairSampler::Between PairSampler::between(double cell, int cells, int stride) {
    const int last = (cells - 1) / stride;
    const double place = std::clamp<double>((cell + 0.5) / stride - 0.5, 0, last);
    return {static_cast<int>(place), static_cast<float>(place - std::floor(place))};
}

void PairSampler::stretch(int index, Row& row) {
    if (std::exchange(row.index, index) == index)
        return;
    const int first = m_columns.front().first;
    // A cell past the view's end stays zero, and has no share in any pixel.
    m_source(index, first, std::span(m_cells).first(std::min<std::size_t>(m_cells.size(), m_view.width() - first)));
    const Pair* cells = m_cells.data();
    Pair* pixel = row.pairs.data();
    for (const Between column : m_columns) {
        const Pair* west = cells + (column.first - first);
        *pixel++ = west[0] + column.part * (west[1] - west[0]);
    }
}

std::span<const PairSampler::Pair> PairSampler::sampleRow(int y) {
    const Between row = between((m_window.lat(y + 0.5) - m_grid.south) / m_grid.cellLat - m_view.window.j,
                                m_view.window.ny, m_view.stride);
    const int second = std::min(row.first + 1, m_view.height() - 1);
    if (m_south.index == second && m_north.index != second)
        std::swap(m_south, m_north);
    stretch(second, m_north);
    stretch(row.first, m_south);
    const auto* south = reinterpret_cast<const float*>(m_south.pairs.data());
    std::transform(south, south + 2 * m_sampled.size(), reinterpret_cast<const float*>(m_north.pairs.data()),
                   reinterpret_cast<float*>(m_sampled.data()),
                   [part = row.part](float from, float to) { return from + part * (to - from); });
    return m_sampled;
}

PatchSampler::PatchSampler(const FieldPatch& patch, const MapWindow& window, const PatchArea& area)
    : values(area.width()), weights(area.width()),
      m_sampler(patch.grid, patch.view, window, area, [patch](int row, int column, std::span<PairSampler::Pair> pairs) {
          const float* source = &patch.values[static_cast<std::size_t>(row) * patch.view.width() + column];
          auto* halves = reinterpret_cast<float*>(pairs.data());
          for (std::size_t cell = 0; cell < pairs.size(); ++cell) {
              const float value = source[cell];
              halves[2 * cell] = std::isnan(value) ? 0 : value;
              halves[2 * cell + 1] = std::isnan(value) ? 0 : 1;
          }
      }) {}

void PatchSampler::sampleRow(int y) {
    const auto* halves = reinterpret_cast<const float*>(m_sampler.sampleRow(y).data());
    for (std::size_t x = 0; x < values.size(); ++x) {
        const float weight = halves[2 * x + 1];
        values[x] = halves[2 * x] / (weight + 1e-20F);
        weights[x] = weight;
    }
}

std::vector<float> samplePatches(std::span<const FieldPatch> patches, const MapWindow& window, float leastWeight) {
    std::vector<float> values(window.size(), std::nanf(""));
    for (const PatchArea& area : visibleAreas(patches, window)) {
        PatchSampler sampler(patches[area.patch], window, area);
        for (int y = area.top; y < area.bottom; ++y) {
            sampler.sampleRow(y);
            float* row = &values[static_cast<std::size_t>(y) * window.width + area.left];
            for (int x = 0; x < area.width(); ++x)
                row[x] = sampler.weights[x] > leastWeight ? sampler.values[x] : std::nanf("");
        }
    }
    return values;
}

} // namespace lamina
