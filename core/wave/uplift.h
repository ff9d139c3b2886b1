#pragma once

#include "core/wave/fault.h"

#include <vector>

namespace lamina::wave {

/// How far one fault lifts the ground at a point, in metres.
double upliftAt(const Fault& fault, LonLat point);

enum class Direction { Up, East, North };

/// The sum of that, or of a horizontal shift, over the faults at each cell, to 1e-4 of its peak, on all cores. A
/// fault's field is smooth away from it, so there it is computed at a few points of a tile and interpolated.
std::vector<float> upliftOn(const Grid& grid, std::span<const Fault> faults, Direction direction = Direction::Up);

} // namespace lamina::wave
