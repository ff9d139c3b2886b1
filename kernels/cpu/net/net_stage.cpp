#include "kernels/api/net_stage.h"
#include "kernels/api/error.h"
#include "kernels/cpu/cpu_device.h"

namespace lamina::cpu {

std::unique_ptr<NetStage> compileNet(const NetStageSpec&) {
    throw InputError("This device has no net kernels.");
}

} // namespace lamina::cpu
