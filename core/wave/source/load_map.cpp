#include "core/wave/source/load_map.h"

#include <algorithm>

namespace lamina::wave {

Grid squaresOf(const Grid& grid, int stride) {
    return {(grid.nx + stride - 1) / stride,
            (grid.ny + stride - 1) / stride,
            grid.lon((stride - 1) / 2.0),
            grid.lat((stride - 1) / 2.0),
            grid.cellLon * stride,
            grid.cellLat * stride,
            grid.coordinates};
}

Grid loadMapOver(const Grid& layer, int stride) {
    constexpr int margin = 2;
    Grid map = squaresOf(layer, stride);
    map.south = map.lat(-margin);
    map.ny += 2 * margin;
    if (goesRound(layer)) {
        map.nx = std::max(map.nx, 2 * margin);
        map.cellLon = 360.0 / map.nx;
    } else {
        map.west = map.lon(-margin);
        map.nx += 2 * margin;
        map.nx += goesRound(map) ? 1 : 0; // Or its ends would be taken to join.
    }
    return map;
}

std::vector<MapTransfer::Taps> MapTransfer::tapsOf(int count, double first, double step, int coarseCount,
                                                   bool repeats) {
    std::vector<Taps> all(count);
    for (int index = 0; Taps & taps : all) {
        const double place = first + step * index++;
        const double t = place - std::floor(place);
        const double s = 1 - t;
        const std::array weights{-t * s * s / 2, s * (1 + t * (1 - 1.5 * t)), t * (1 + s * (1 - 1.5 * s)),
                                 -s * t * t / 2};
        for (int tap = 0; tap < 4; ++tap) {
            const int at = static_cast<int>(std::floor(place)) - 1 + tap;
            taps.places[tap] = repeats ? (at + coarseCount) % coarseCount : std::clamp(at, 0, coarseCount - 1);
            taps.weights[tap] = static_cast<float>(weights[tap]);
        }
    }
    return all;
}

MapTransfer::MapTransfer(const Grid& fine, const Grid& coarse)
    : m_columns(tapsOf(fine.nx, (fine.west - coarse.west) / coarse.cellLon, fine.cellLon / coarse.cellLon, coarse.nx,
                       goesRound(coarse))),
      m_rows(tapsOf(fine.ny, (fine.south - coarse.south) / coarse.cellLat, fine.cellLat / coarse.cellLat, coarse.ny,
                    false)),
      m_coarseColumns(coarse.nx) {}

void MapTransfer::gather(std::span<const float> fine, std::span<float> coarse) const {
    const std::size_t width = m_columns.size();
    std::vector<float> rows(coarse.size() / m_coarseColumns * width);
    for (std::size_t j = 0; j < m_rows.size(); ++j)
        for (int tap = 0; tap < 4; ++tap) {
            const float weight = m_rows[j].weights[tap];
            float* row = &rows[m_rows[j].places[tap] * width];
            for (std::size_t i = 0; weight != 0 && i < width; ++i)
                row[i] += weight * fine[j * width + i];
        }
#pragma omp parallel for schedule(static) if (rows.size() > 20'000)
    for (std::size_t j = 0; j < rows.size() / width; ++j)
        for (std::size_t i = 0; i < width; ++i)
            for (int tap = 0; tap < 4; ++tap)
                coarse[j * m_coarseColumns + m_columns[i].places[tap]] +=
                    m_columns[i].weights[tap] * rows[j * width + i];
}

void MapTransfer::spread(std::span<const float> coarse, std::span<float> fine) const {
    const std::size_t width = m_columns.size();
    std::vector<float> rows(coarse.size() / m_coarseColumns * width);
#pragma omp parallel if (rows.size() > 20'000)
    {
#pragma omp for schedule(static)
        for (std::size_t j = 0; j < rows.size() / width; ++j)
            for (std::size_t i = 0; i < width; ++i)
                for (int tap = 0; tap < 4; ++tap)
                    rows[j * width + i] +=
                        m_columns[i].weights[tap] * coarse[j * m_coarseColumns + m_columns[i].places[tap]];
#pragma omp for schedule(static)
        for (std::size_t j = 0; j < m_rows.size(); ++j)
            for (int tap = 0; tap < 4; ++tap) {
                const float weight = m_rows[j].weights[tap];
                const float* row = &rows[m_rows[j].places[tap] * width];
                for (std::size_t i = 0; i < width; ++i)
                    fine[j * width + i] += weight * row[i];
            }
    }
}

} // namespace lamina::wave
