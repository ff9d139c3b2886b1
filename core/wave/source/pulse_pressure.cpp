#include "core/wave/source/pulse_pressure.h"

#include "core/wave/geo/bearing.h"
#include "core/wave/source/load_map.h"
#include "core/wave/source/passing_front.h"

#include <algorithm>

namespace lamina::wave {
namespace {

constexpr double cellsInPulse = 6;
constexpr double pushesInPulse = 8;
/// Where a ring has the pressure that is stated.
constexpr double ringMetres = 1e6;

} // namespace

PulsePressure::PulsePressure(const PressurePulse& pulse, const Grid& layer)
    : AirPressure(loadMapOver(
          layer, static_cast<int>(std::clamp(pulse.widthMetres / cellsInPulse / cellHeight(layer), 1.0, 32.0)))),
      m_pulse(pulse) {
    for (int j = 0; j < map().ny; ++j)
        for (int i = 0; i < map().nx; ++i)
            m_paths.push_back(pathTo({map().lon(i), map().lat(j)}));
}

PulsePressure::Path PulsePressure::pathTo(LonLat place) const {
    const bool flat = map().coordinates == Coordinates::Cartesian;
    const Bearing bearing = bearingOf(map().coordinates, m_pulse.from, place);
    const double angle = bearing.metres / earthRadius;
    if (m_pulse.heading) {
        // From the great circle that crosses the heading at the start, so that the front keeps its width.
        const double ahead = std::cos((bearing.azimuth - *m_pulse.heading) * radiansPerDegree);
        return {flat ? bearing.metres * ahead : earthRadius * std::asin(std::sin(angle) * ahead), 1, 1};
    }
    const auto girth = [&](double metres) { return flat ? metres : earthRadius * std::sin(metres / earthRadius); };
    const double share = std::sqrt(girth(ringMetres) / std::hypot(girth(bearing.metres), m_pulse.widthMetres / 2));
    return {bearing.metres, share, share};
}

double PulsePressure::along(Path path, double seconds) const {
    const double since = seconds - m_pulse.startSeconds;
    const double risen =
        std::clamp(since / m_pulse.riseSeconds.value_or(m_pulse.widthMetres / m_pulse.speed), 0.0, 1.0);
    const double travelled = m_pulse.speed * since;
    const auto bell = [&](double behind) {
        const double widths = behind / m_pulse.widthMetres;
        return std::abs(widths) < 5 ? std::exp(-widths * widths) : 0;
    };
    // A ring meets itself at the far side of the Earth, and comes back.
    constexpr double lap = 2 * std::numbers::pi * earthRadius;
    const bool laps = !m_pulse.heading && map().coordinates == Coordinates::Spherical;
    const double out = bell(laps ? std::remainder(travelled - path.metres, lap) : travelled - path.metres);
    const double back = laps && travelled > lap / 4 ? bell(std::remainder(travelled + path.metres, lap)) : 0;
    return m_pulse.pascals / (waterDensity * gravity) * risen * risen * (3 - 2 * risen) *
           (path.share * out + path.shareBack * back);
}

double PulsePressure::longestPause(double waveSpeed) const {
    return m_pulse.widthMetres / pushesInPulse / std::max(waveSpeed, m_pulse.speed);
}

double PulsePressure::at(LonLat place, double seconds) const {
    return along(pathTo(place), seconds);
}

std::vector<float> PulsePressure::onMap(double seconds) const {
    std::vector<float> metres(m_paths.size());
#pragma omp parallel for schedule(static) if (metres.size() > 10'000)
    for (std::size_t cell = 0; cell < metres.size(); ++cell)
        metres[cell] = static_cast<float>(along(m_paths[cell], seconds));
    return metres;
}

ForcedWaves PulsePressure::forcedWaves(std::vector<EdgePoint> points) const {
    std::vector<std::array<Path, 3>> paths; // For the three members of a ForcedWave.
    for (const EdgePoint& point : points) {
        const Path inside = pathTo(point.place);
        const Path outside = pathTo(point.outside);
        const double level = forcedShare(m_pulse.speed, point.depthMetres);
        const double outward = std::clamp((outside.metres - inside.metres) / point.cellMetres, -1.0, 1.0);
        const double head = (1 + level) * outside.share;
        const double outflow = level * inside.share * m_pulse.speed * outward / point.depthMetres;
        paths.push_back(
            {{{outside.metres, head, head}, inside, {(inside.metres + outside.metres) / 2, outflow, -outflow}}});
    }
    return [this, paths = std::move(paths)](double seconds) {
        std::vector<ForcedWave> waves(paths.size());
        std::ranges::transform(paths, waves.begin(), [&](const std::array<Path, 3>& each) {
            return ForcedWave{along(each[0], seconds), along(each[1], seconds), along(each[2], seconds)};
        });
        return waves;
    };
}

double PulsePressure::peakMetres() const {
    return m_pulse.pascals / (waterDensity * gravity) * std::ranges::max(m_paths, {}, &Path::share).share;
}

} // namespace lamina::wave
