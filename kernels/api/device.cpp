#include "kernels/api/device.h"

#include "kernels/api/net/value.h"

namespace lamina {

std::vector<net::Value> Device::describeOutputs(const std::string& /*model*/) const {
    throw InputError(m_info.id + " does not take ONNX.");
}

} // namespace lamina
