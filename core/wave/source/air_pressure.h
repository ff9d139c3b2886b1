#pragma once

#include "core/wave/scenario/scenario.h"

namespace lamina::wave {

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
    /// About the greatest change, with its sign.
    [[nodiscard]] virtual double peakMetres() const = 0;

private:
    Grid m_map;
};

} // namespace lamina::wave
