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

PatchSampler::PatchSampler(const FieldPatch& patch, const MapWindow& window, const PatchArea& area)
    : values(area.width()), weights(area.width()), m_patch(patch), m_window(window), m_south{-1, values, weights},
      m_north(m_south) {
    for (int x = area.left; x < area.right; ++x)
        m_columns.push_back(between((window.lon(x + 0.5) - patch.grid.west) / patch.grid.cellLon - patch.view.window.i,
                                    patch.view.window.nx, patch.view.stride));
    m_cells.resize(m_columns.back().second - m_columns.front().first + 1);
}

PatchSampler::Between PatchSampler::between(double cell, int cells, int stride) {
    const int last = (cells - 1) / stride;
    const double place = std::clamp<double>((cell + 0.5) / stride - 0.5, 0, last);
    const int first = static_cast<int>(place);
    return {first, std::min(first + 1, last), static_cast<float>(place - first)};
}

void PatchSampler::stretch(int index, Row& row) {
    if (std::exchange(row.index, index) == index)
        return;
    const int first = m_columns.front().first;
    const float* source = &m_patch.values[static_cast<std::size_t>(index) * m_patch.view.width() + first];
    for (std::size_t cell = 0; cell < m_cells.size(); ++cell) {
        const float value = source[cell];
        m_cells[cell] = {std::isnan(value) ? 0 : value, std::isnan(value) ? 0.0F : 1.0F};
    }
    for (std::size_t x = 0; x < m_columns.size(); ++x) {
        const Between column = m_columns[x];
        const auto [west, westWeight] = m_cells[column.first - first];
        const auto [east, eastWeight] = m_cells[column.second - first];
        row.sums[x] = west + column.part * (east - west);
        row.weights[x] = westWeight + column.part * (eastWeight - westWeight);
    }
}

void PatchSampler::sampleRow(int y) {
    const Between row =
        between((m_window.lat(y + 0.5) - m_patch.grid.south) / m_patch.grid.cellLat - m_patch.view.window.j,
                m_patch.view.window.ny, m_patch.view.stride);
    if (m_south.index == row.second && m_north.index != row.second)
        std::swap(m_south, m_north);
    stretch(row.first, m_south);
    stretch(row.second, m_north);
    for (std::size_t x = 0; x < values.size(); ++x) {
        const float weight = m_south.weights[x] + row.part * (m_north.weights[x] - m_south.weights[x]);
        values[x] = (m_south.sums[x] + row.part * (m_north.sums[x] - m_south.sums[x])) / (weight + 1e-20F);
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

float samplePatches(std::span<const FieldPatch> patches, wave::LonLat point, float leastWeight) {
    const FieldPatch* patch = patchAt(patches, point);
    if (!patch)
        return std::nanf("");
    PatchSampler sampler(*patch, {1, 1, point.lon, point.lat, 0, 0}, {0, 0, 0, 1, 1});
    sampler.sampleRow(0);
    return sampler.weights[0] > leastWeight ? sampler.values[0] : std::nanf("");
}

} // namespace lamina
