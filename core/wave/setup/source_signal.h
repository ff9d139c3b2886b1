#pragma once

#include "core/wave/setup/setup.h"

namespace lamina::wave {

/// Roughly the wave that a source sends out one way, as a gauge would record it before anything has changed its shape.
struct SourceSignal {
    double intervalSeconds = 0;
    std::vector<double> levels; ///< Of any scale. They start and end at rest.
    LonLat from;
    double heightMetres = 0;
    double depthMetres = 0;          ///< At the source. Zero if it has no one place.
    double breadthMetres = HUGE_VAL; ///< Along its crest. That of a plane wave has no end.
};

/// Both ways along the main beam of what lifts the sea, and those of the wave maker and of the air.
std::vector<SourceSignal> sourceSignals(const Setup& setup);

} // namespace lamina::wave
