#include "core/wave/source/gridded_pressure.h"

#include "core/wave/geo/geography.h"
#include "core/wave/source/load_map.h"
#include "core/wave/source/passing_front.h"

#include <algorithm>

namespace lamina::wave {
namespace {

/// Two for the pushes, and two for the gauges, which lag them.
constexpr std::size_t framesKept = 4;

} // namespace

Grid GriddedPressure::mapFor(const Grid& layer, double cellMetres) {
    return loadMapOver(layer, static_cast<int>(std::clamp(cellMetres / 2 / cellHeight(layer), 1.0, 32.0)));
}

GriddedPressure::GriddedPressure(const Grid& map, double cellMetres, std::vector<double> seconds, Reader read,
                                 const std::function<void(const std::vector<float>&)>& seen)
    : AirPressure(map), m_cellMetres(cellMetres), m_seconds(std::move(seconds)), m_read(std::move(read)),
      m_start(blendAt(0)) {
    double bends = 0;
    double changes = 0;
    for (std::size_t index = 0; index < m_seconds.size(); ++index) {
        const std::vector<float> change = onMap(std::max(m_seconds[index], 0.0));
        for (const float metres : change)
            m_peakMetres = std::abs(metres) > std::abs(m_peakMetres) ? metres : m_peakMetres;
        seen(change);
        if (index < 2)
            continue;
        const Blend across{frame(index - 2), frame(index),
                           (m_seconds[index - 1] - m_seconds[index - 2]) / (m_seconds[index] - m_seconds[index - 2])};
        const Frame middle = frame(index - 1);
        for (std::size_t cell = 0; cell < middle->size(); ++cell) {
            bends += std::pow((*middle)[cell] - across[cell], 2);
            changes += std::pow((*middle)[cell] - (*across.before)[cell], 2);
        }
    }
    // Of a sine, the ratio is sin²(half its phase between frames). At six frames a period, it loses a tenth.
    m_tooSparse = bends > 0.25 * changes;
}

GriddedPressure::Frame GriddedPressure::frame(std::size_t index) const {
    const std::scoped_lock lock(m_mutex);
    const auto kept = std::ranges::find(m_kept, index, &std::pair<std::size_t, Frame>::first);
    if (kept != m_kept.end())
        m_kept.splice(m_kept.begin(), m_kept, kept);
    else
        m_kept.emplace_front(index, std::make_shared<std::vector<float>>(m_read(index)));
    m_kept.resize(std::min(m_kept.size(), framesKept));
    return m_kept.front().second;
}

GriddedPressure::Blend GriddedPressure::blendAt(double seconds) const {
    const std::size_t passed = std::ranges::upper_bound(m_seconds, seconds) - m_seconds.begin();
    const std::size_t before = std::max<std::size_t>(passed, 1) - 1;
    const std::size_t after = std::min(passed, m_seconds.size() - 1);
    return {frame(before), frame(after),
            before == after ? 0 : (seconds - m_seconds[before]) / (m_seconds[after] - m_seconds[before])};
}

double GriddedPressure::changeIn(const Blend& blend, std::size_t cell) const {
    return (blend[cell] - m_start[cell]) / (waterDensity * gravity);
}

double GriddedPressure::longestPause(double waveSpeed) const {
    double seconds = std::max(m_cellMetres, cellHeight(map())) / waveSpeed;
    for (std::size_t index = 1; index < m_seconds.size(); ++index)
        seconds = std::min(seconds, m_seconds[index] - m_seconds[index - 1]);
    return seconds / 2;
}

double GriddedPressure::at(LonLat place, double seconds) const {
    const Grid& cells = map();
    const double column = (longitudeOn(cells, place.lon) - cells.west) / cells.cellLon;
    const double row = (place.lat - cells.south) / cells.cellLat;
    const Blend blend = blendAt(seconds);
    const auto along = [&](double whole) {
        const int j = std::clamp(static_cast<int>(whole), 0, cells.ny - 1);
        const int i = static_cast<int>(std::floor(column)) + cells.nx; // A map that goes round has no margin.
        return std::lerp(changeIn(blend, cells.index({i % cells.nx, j})),
                         changeIn(blend, cells.index({(i + 1) % cells.nx, j})), column - std::floor(column));
    };
    return std::lerp(along(row), along(row + 1), row - std::floor(row));
}

std::vector<float> GriddedPressure::onMap(double seconds) const {
    const Blend blend = blendAt(seconds);
    std::vector<float> metres(map().size());
#pragma omp parallel for schedule(static) if (metres.size() > 100'000)
    for (std::size_t cell = 0; cell < metres.size(); ++cell)
        metres[cell] = static_cast<float>(changeIn(blend, cell));
    return metres;
}

ForcedWaves GriddedPressure::forcedWaves(std::vector<EdgePoint> points) const {
    const Grid& cells = map();
    // Clear of the map's margin, which the frames may not cover.
    const auto within = [](double place, int count) {
        const int margin = std::min(3, (count - 1) / 2);
        return std::clamp(static_cast<int>(std::lround(place)), margin, count - 1 - margin);
    };
    std::vector<std::vector<EdgeSample>> samples(points.size());
    for (const double seconds : m_seconds) {
        const Blend blend = blendAt(seconds);
        for (std::size_t index = 0; const EdgePoint& point : points) {
            const int i = within((point.place.lon - cells.west) / cells.cellLon, cells.nx);
            const int j = within((point.place.lat - cells.south) / cells.cellLat, cells.ny);
            const auto near = [&](int x, int y) { return changeIn(blend, cells.index({i + x, j + y})); };
            samples[index++].push_back({static_cast<float>(at(point.place, seconds)), static_cast<float>(near(0, 0)),
                                        static_cast<float>((near(1, 0) - near(-1, 0)) / 2 / cellWidth(cells, j)),
                                        static_cast<float>((near(0, 1) - near(0, -1)) / 2 / cellHeight(cells))});
        }
    }
    std::vector<PassingFront> fronts;
    fronts.reserve(points.size());
    for (const EdgePoint& point : points)
        fronts.emplace_back(point, m_seconds, samples[fronts.size()]);
    return [this, points = std::move(points), fronts = std::move(fronts)](double seconds) {
        std::vector<ForcedWave> waves(points.size());
        for (std::size_t index = 0; index < waves.size(); ++index) {
            waves[index] = fronts[index].at(seconds);
            waves[index].pressure = at(points[index].place, seconds);
        }
        return waves;
    };
}

} // namespace lamina::wave
