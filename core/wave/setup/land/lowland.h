#pragma once

#include "core/wave/setup/model.h"

namespace lamina::wave {

/// Takes a model whose layers have water wherever the ground lay below the tide, and their sills. Dries the ground
/// that the sea does not reach, on nonlinear layers, and gives those their crests. What comes out as in `earlier` is
/// shared with it.
void drainLowland(WaveModel& model, const WaveModel* earlier);

} // namespace lamina::wave
