#pragma once

#include "kernels/api/wave_stage.h"

namespace lamina::wave {

struct StepLimit {
    double seconds = std::numeric_limits<double>::infinity(); ///< Stays so if no water can move.
    Cell cell;                                                ///< The one that sets it.
};

/// The longest stable step: the least of the wet cells' own limits, each from its size and its faces' depths.
StepLimit stepLimit(const Grid& grid, std::span<const float> depth);

/// A step safely under the limit, such that every whole minute, or a whole number of them, ends a step.
double chooseStepSeconds(double limitSeconds);

} // namespace lamina::wave
