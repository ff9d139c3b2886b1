#pragma once

#include "core/wave/scenario/scenario.h"

namespace lamina::wave {

/// How far the slide has gone along its slope, `seconds` after its start, by the law of Watts et al. (2003) as COMCOT
/// has it.
double slideDistance(const Landslide& slide, double seconds);

/// The floor's change between places of the slide that lie a small part of its length apart.
std::vector<FloorMotion> slideMotions(const Grid& grid, const Landslide& slide, bool periodic = false);

} // namespace lamina::wave
