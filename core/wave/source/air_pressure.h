#pragma once

#include "core/wave/scenario/scenario.h"

namespace lamina::wave {

/// A pulse of air pressure over a layer. Pressures are metres of sea water.
class AirPressure {
public:
    AirPressure(const PressurePulse& pulse, const Grid& layer);

    /// Fine enough for the pulse, and as WaveStageSpec::loadMaps must be.
    [[nodiscard]] const Grid& map() const { return m_map; }
    /// The longest time between pushes that follows both the pulse and waves of that speed.
    [[nodiscard]] double longestPause(double waveSpeed) const;

    [[nodiscard]] double at(LonLat place, double seconds) const;
    [[nodiscard]] std::vector<float> onMap(double seconds) const;
    /// About the highest.
    [[nodiscard]] double peakMetres() const;

private:
    /// How far the pulse must travel to reach a place, and what is left of it there.
    struct Path {
        double metres;
        double share;
    };

    [[nodiscard]] Path pathTo(LonLat place) const;
    [[nodiscard]] double along(Path path, double seconds) const;

    PressurePulse m_pulse;
    Grid m_map;
    std::vector<Path> m_paths; ///< To the map's cells.
};

} // namespace lamina::wave
