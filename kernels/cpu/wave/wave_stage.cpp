#include "kernels/api/wave_stage.h"
#include "kernels/api/error.h"
#include "kernels/cpu/cpu_device.h"

namespace lamina::cpu {

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec&) {
    throw InputError("This device has no wave kernels.");
}

} // namespace lamina::cpu
