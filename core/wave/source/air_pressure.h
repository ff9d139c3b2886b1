#pragma once

#include "core/wave/scenario/scenario.h"

namespace lamina::wave {

/// A place on an open side of a layer.
struct EdgePoint {
    LonLat place;
    LonLat outside;    ///< A cell farther out.
    double cellMetres; ///< Between the two.
    double depthMetres;
};

/// The wave that the air forces there, in a sea that goes on at the same depth.
struct ForcedWave {
    double head = 0;     ///< Its level and the air's pressure together, outside.
    double pressure = 0; ///< Inside.
    double outflow = 0;  ///< m/s.
};
using ForcedWaves = std::function<std::vector<ForcedWave>(double seconds)>;

/// How the air's pressure over a layer has changed since time zero, in metres of sea water. Any thread may ask.
class AirPressure {
public:
    explicit AirPressure(const Grid& map) : m_map(map) {}
    virtual ~AirPressure() = default;

    /// Fine enough for the pressure, and as WaveStageSpec::loadMaps must be.
    [[nodiscard]] const Grid& map() const { return m_map; }
    /// The longest time between pushes that follows both the pressure and waves of that speed.
    [[nodiscard]] virtual double longestPause(double waveSpeed) const = 0;

    [[nodiscard]] virtual double at(LonLat place, double seconds) const = 0;
    [[nodiscard]] virtual std::vector<float> onMap(double seconds) const = 0;
    /// By which it crosses the open sides and sends no false wave in. It must not outlive this.
    [[nodiscard]] virtual ForcedWaves forcedWaves(std::vector<EdgePoint> points) const = 0;
    /// About the greatest change, with its sign.
    [[nodiscard]] virtual double peakMetres() const = 0;

private:
    Grid m_map;
};

} // namespace lamina::wave
