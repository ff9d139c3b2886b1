#include "kernels/api/net_stage.h"
#include "kernels/api/error.h"
#include "kernels/cuda/cuda_device.h"

namespace lamina::cuda {

std::unique_ptr<NetStage> compileNet(const NetStageSpec&) {
    throw InputError("This device has no net kernels.");
}

} // namespace lamina::cuda
