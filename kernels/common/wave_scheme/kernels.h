#pragma once

// The portable wave kernels, one cell at a time, for C++ and CUDA. OpenCL is given the same files as text.

#include "kernels/common/wave_scheme/arguments.h"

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
using std::fabs, std::fma, std::rint, std::sqrt;

// clang-format off
#include "kernels/common/wave_scheme/places.inc"
#include "kernels/common/wave_scheme/scalar.inc"
#include "kernels/common/wave_scheme/arithmetic.inc"
#include "kernels/common/wave_scheme/absorbing_arithmetic.inc"
#include "kernels/common/wave_scheme/linear_arithmetic.inc"
#include "kernels/common/wave_scheme/nonlinear_arithmetic.inc"
#include "kernels/common/wave_scheme/cell_kernels.inc"
#include "kernels/common/wave_scheme/dispersion_arithmetic.inc"
#include "kernels/common/wave_scheme/second_order_arithmetic.inc"
#include "kernels/common/wave_scheme/nonhydrostatic_kernels.inc"
#include "kernels/common/wave_scheme/term_kernels.inc"
#include "kernels/common/wave_scheme/load_kernels.inc"
#include "kernels/common/wave_scheme/damping_kernels.inc"
#include "kernels/common/wave_scheme/absorbing_kernels.inc"
#include "kernels/common/wave_scheme/linear_kernels.inc"
#include "kernels/common/wave_scheme/weir_kernels.inc"
#include "kernels/common/wave_scheme/edge_kernels.inc"
#include "kernels/common/wave_scheme/field_kernels.inc"
#include "kernels/common/wave_scheme/physics_kernels.inc"
// clang-format on

} // namespace lamina::scheme
