#pragma once

#include "core/wave/source/air_pressure.h"

namespace lamina::wave {

class PulsePressure final : public AirPressure {
public:
    PulsePressure(const PressurePulse& pulse, const Grid& layer);

    [[nodiscard]] double longestPause(double waveSpeed) const override;
    [[nodiscard]] double at(LonLat place, double seconds) const override;
    [[nodiscard]] std::vector<float> onMap(double seconds) const override;
    [[nodiscard]] ForcedWaves forcedWaves(std::vector<EdgePoint> points) const override;
    [[nodiscard]] double peakMetres() const override;

private:
    /// How far the pulse must travel to reach a place, and what is left of it there.
    struct Path {
        double metres;
        double share;
        double shareBack; ///< Of a ring that has passed the far side of the Earth.
    };

    [[nodiscard]] Path pathTo(LonLat place) const;
    [[nodiscard]] double along(Path path, double seconds) const;

    PressurePulse m_pulse;
    std::vector<Path> m_paths; ///< To the map's cells.
};

} // namespace lamina::wave
