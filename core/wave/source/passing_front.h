#pragma once

#include "core/wave/source/air_pressure.h"

#include <span>

namespace lamina::wave {

/// Proudman's level over the pressure. At resonance, where it has no steady value, it is taken through zero.
double forcedShare(double speed, double depthMetres);

/// What one frame of pressure says of a place on an open side, in metres of water.
struct EdgeSample {
    float pressure = 0;
    float inside = 0; ///< A little farther in, where these slopes are taken too.
    float east = 0;
    float north = 0;
};

/// The straight front that passes a place, as far as frames show one. The sea gives way to all other changes of the
/// pressure as an inverted barometer, as in models of storm surge.
class PassingFront {
public:
    /// The times must outlive it.
    PassingFront(const EdgePoint& point, std::span<const double> seconds, std::span<const EdgeSample> samples);

    /// All but its pressure.
    [[nodiscard]] ForcedWave at(double seconds) const;

private:
    [[nodiscard]] double metresAt(double seconds) const;

    std::span<const double> m_seconds;
    std::vector<float> m_metres; ///< By frame. Empty if there is no front.
    double m_level = 0;
    double m_outflow = 0;
    double m_delay = 0; ///< Seconds, to the place outside.
};

} // namespace lamina::wave
