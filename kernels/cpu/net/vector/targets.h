#pragma once

// Vectors of unknown size cannot be kept in arrays. Processors without AVX2 leave their products to oneDNN.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3 | HWY_SSE4)

#define UNROLLED _Pragma("GCC unroll 32")
