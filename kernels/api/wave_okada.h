#pragma once

// Okada's displacement for C++ and CUDA. OpenCL is given the same files as text.

#include "kernels/api/wave_faults.h"
#include "kernels/api/wave_kernels.h"

namespace lamina::scheme {

using std::frexp;

#include "kernels/api/wave_okada.inc"

} // namespace lamina::scheme
