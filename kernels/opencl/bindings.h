#pragma once

// OpenCL 1.2 is what every vendor has.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

namespace lamina::opencl {

/// `clFinish gave error -5`, with the code's meaning where users can act on it.
std::string toString(const cl::Error& error);

} // namespace lamina::opencl
