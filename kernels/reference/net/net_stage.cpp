#include "kernels/api/net_stage.h"
#include "kernels/api/error.h"
#include "kernels/reference/reference_device.h"

namespace lamina::reference {

std::unique_ptr<NetStage> compileNet(const NetStageSpec&) {
    throw InputError("This device has no net kernels.");
}

} // namespace lamina::reference
