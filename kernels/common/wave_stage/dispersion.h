#pragma once

#include "kernels/common/wave_stage/memory.h"

namespace lamina::scheme {

/// Sets the weights of a loaded stage's dispersion, if it has any. Absorbing cells, and those beside a seam or a wave
/// maker, get none: their pressure is then their level, as the kernels of the edges take it to be.
void startDispersion(const WaveStageSpec& spec, const WaveMemory& memory, WaveExecutor& executor);

} // namespace lamina::scheme
