#include "kernels/opencl/bindings.h"

#include <fmt/core.h>

namespace lamina::opencl {
namespace {

const char* meaningOf(cl_int code) {
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE: return " (the device is not available)";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return " (out of device memory)";
    case CL_OUT_OF_RESOURCES: return " (out of device resources)";
    case CL_OUT_OF_HOST_MEMORY: return " (out of host memory)";
    default: return "";
    }
}

} // namespace

std::string toString(const cl::Error& error) {
    return fmt::format("{} gave error {}{}", error.what(), error.err(), meaningOf(error.err()));
}

} // namespace lamina::opencl
