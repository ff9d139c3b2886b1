#pragma once

// The portable wave kernels, one cell at a time, for C++ and CUDA. OpenCL is given the same files as text.

#include "kernels/api/wave_arguments.h"

#include <bit>
#include <cmath>

#ifdef __CUDACC__
#define LAMINA_CELL __device__ __forceinline__
#define LAMINA_AS_INT __float_as_int
#define LAMINA_AS_FLOAT __int_as_float
#else
#define LAMINA_CELL inline __attribute__((always_inline))
#define LAMINA_AS_INT std::bit_cast<int>
#define LAMINA_AS_FLOAT std::bit_cast<float>
#endif
#define LAMINA_GLOBAL
#define LAMINA_MEMORY float*
#define LAMINA_STAGE const WaveArguments*

namespace lamina::scheme {

using namespace shared;
using std::fabs, std::fma, std::sqrt;

// clang-format off
#include "kernels/api/wave_places.inc"
#include "kernels/api/wave_scalar.inc"
#include "kernels/api/wave_arithmetic.inc"
#include "kernels/api/wave_flood_arithmetic.inc"
#include "kernels/api/wave_cell_kernels.inc"
#include "kernels/api/wave_linear_kernels.inc"
#include "kernels/api/wave_rim_kernels.inc"
#include "kernels/api/wave_field_kernels.inc"
// clang-format on

} // namespace lamina::scheme
