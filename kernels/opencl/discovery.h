#pragma once

#include "kernels/api/device.h"
#include "kernels/opencl/bindings.h"

namespace lamina::opencl {

/// The devices of every platform that answers, GPUs first. Throws RunError, with the reason, if there is none.
std::vector<cl::Device> findDevices();

/// A device that cannot build OpenCL 1.2 programs, or whose driver fails, is unusable and has the reason.
DeviceInfo describe(const cl::Device& device, std::string id);

bool isProcessor(const cl::Device& device);

} // namespace lamina::opencl
