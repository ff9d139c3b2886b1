#pragma once

#include "kernels/api/wave_stage.h"
#include "kernels/opencl/runtime.h"

namespace lamina::opencl {

std::unique_ptr<WaveStage> compileWave(Runtime& runtime, const WaveStageSpec& spec);

} // namespace lamina::opencl
