#pragma once

// The operations of the generic wave arithmetic on a lane's four cells, and those of a sweeping warp.

#include "kernels/common/wave_scheme/kernels.h"

#include <cuda_pipeline_primitives.h>

namespace lamina::cuda::quads {

using namespace scheme;

struct alignas(16) Real {
    float at[4];
};

struct Mask {
    bool at[4];
};

template <class Result, class Each> LAMINA_CELL Result cells(Each each) {
    return {{each(0), each(1), each(2), each(3)}};
}

#define QUAD_OPERATOR(Result, sign)                                                                                    \
    LAMINA_CELL Result operator sign(Real a, Real b) {                                                                 \
        return cells<Result>([&](int c) { return a.at[c] sign b.at[c]; });                                             \
    }
QUAD_OPERATOR(Real, +)
QUAD_OPERATOR(Real, -)
QUAD_OPERATOR(Real, *)
QUAD_OPERATOR(Real, /)
QUAD_OPERATOR(Mask, <)
QUAD_OPERATOR(Mask, >)
QUAD_OPERATOR(Mask, >=)
#undef QUAD_OPERATOR

/// These are what the compiler emits for a correctly rounded result, without its branch for extreme arguments.
LAMINA_CELL float inverseOf(float value) {
    float guess = 0;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(value));
    return fmaf(guess, -fmaf(value, guess, -1), guess);
}

LAMINA_CELL float rootOf(float value) {
    float inverse = 0;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
    const float guess = value * inverse;
    return fmaf(fmaf(-guess, guess, value), 0.5F * inverse, guess);
}

// clang-format off
LAMINA_CELL Real splat(float value) { return {{value, value, value, value}}; }
LAMINA_CELL Real load(const float* place) { return *reinterpret_cast<const Real*>(place); }
LAMINA_CELL void store(float* place, Real value) { *reinterpret_cast<Real*>(place) = value; }
LAMINA_CELL Real mulAdd(Real a, Real b, Real sum) { return cells<Real>([&](int c) { return fmaf(a.at[c], b.at[c], sum.at[c]); }); }
LAMINA_CELL Real negMulAdd(Real a, Real b, Real sum) { return cells<Real>([&](int c) { return fmaf(-a.at[c], b.at[c], sum.at[c]); }); }
LAMINA_CELL Real lesser(Real a, Real b) { return cells<Real>([&](int c) { return fminf(a.at[c], b.at[c]); }); }
LAMINA_CELL Real greater(Real a, Real b) { return cells<Real>([&](int c) { return fmaxf(a.at[c], b.at[c]); }); }
LAMINA_CELL Real magnitude(Real a) { return cells<Real>([&](int c) { return fabsf(a.at[c]); }); }
LAMINA_CELL Real quickRoot(Real a) { return cells<Real>([&](int c) { return rootOf(a.at[c]); }); }
LAMINA_CELL Real inverse(Real a) { return cells<Real>([&](int c) { return inverseOf(a.at[c]); }); }
LAMINA_CELL Real columnsFrom(int i) { return cells<Real>([&](int c) { return static_cast<float>(i + c); }); }
LAMINA_CELL Real choose(Mask test, Real yes, Real no) { return cells<Real>([&](int c) { return test.at[c] ? yes.at[c] : no.at[c]; }); }
LAMINA_CELL Mask both(Mask a, Mask b) { return cells<Mask>([&](int c) -> bool { return a.at[c] & b.at[c]; }); }
LAMINA_CELL bool anyOf(Mask test) { return test.at[0] | test.at[1] | test.at[2] | test.at[3]; }
LAMINA_CELL Real bitsOf(Real a) { return cells<Real>([&](int c) { return scheme::bitsOf(a.at[c]); }); }
LAMINA_CELL Real withBits(Real bits) { return cells<Real>([&](int c) { return scheme::withBits(bits.at[c]); }); }
LAMINA_CELL Real ifBothWet(Real depth, Real nextDepth, Real value) { return choose(lesser(depth, nextDepth) > splat(0), value, splat(0)); }

LAMINA_CELL float cellOf(Real value, int c) { return c == 0 ? value.at[0] : c == 1 ? value.at[1] : c == 2 ? value.at[2] : value.at[3]; }
LAMINA_CELL Real withLastCell(Real value, float last) { return {{value.at[0], value.at[1], value.at[2], last}}; }
LAMINA_CELL Mask whereBits(unsigned bits) { return cells<Mask>([&](int c) { return (bits & 1U << c) != 0; }); }
LAMINA_CELL int highestBit(unsigned bits) { return 31 - __clz(static_cast<int>(bits)); }
LAMINA_CELL void addTo(float* place, float value) { atomicAdd(place, value); }
LAMINA_CELL void meet() { __syncwarp(); }
// clang-format on

LAMINA_CELL unsigned withSigns(unsigned bits, Real value) {
#pragma unroll
    for (int c = 3; c >= 0; --c)
        bits = __funnelshift_l(__float_as_uint(value.at[c]), bits, 1);
    return bits;
}

LAMINA_CELL void shift(float*, int, Real* west, int westCount, Real* east, int eastCount) {
#pragma unroll
    for (int k = 0; k < westCount; ++k)
        west[k] = {{__shfl_up_sync(~0U, west[k].at[3], 1), west[k].at[0], west[k].at[1], west[k].at[2]}};
#pragma unroll
    for (int k = 0; k < eastCount; ++k)
        east[k] = {{east[k].at[1], east[k].at[2], east[k].at[3], __shfl_down_sync(~0U, east[k].at[0], 1)}};
}

LAMINA_CELL long opaque(long value) {
    asm("" : "+l"(value));
    return value;
}

/// Rows are copied straight to shared memory a turn early, so that no register waits for them.
#define WAVE_FETCH_AHEAD 1

struct Prefetch {
    Real* rows; ///< This lane's part of two for each slot.
};

LAMINA_CELL void fetchTo(Real* target, const float* place) {
    __pipeline_memcpy_async(target, place, sizeof(Real));
}

LAMINA_CELL void fetch(const Prefetch* prefetch, int turn, int slot, const float* place) {
    fetchTo(prefetch->rows + (2 * slot + (turn & 1)) * WAVE_LANES, place);
}

LAMINA_CELL Real fetched(const Prefetch* prefetch, int turn, int slot) {
    return prefetch->rows[(2 * slot + (turn & 1)) * WAVE_LANES];
}

LAMINA_CELL void awaitFetches() {
    __pipeline_commit();
    __pipeline_wait_prior(WAVE_FETCH_AHEAD);
}

#define LAMINA_LOCAL
#define LAMINA_UNROLL _Pragma("unroll")
#define LAMINA_ROLL _Pragma("unroll 1")

// clang-format off
#include "kernels/common/wave_scheme/arithmetic.inc"
#include "kernels/common/wave_scheme/absorbing_arithmetic.inc"
#include "kernels/common/wave_scheme/linear_arithmetic.inc"
#include "kernels/common/wave_scheme/nonlinear_arithmetic.inc"
#include "kernels/common/wave_scheme/dispersion_arithmetic.inc"
#include "kernels/common/wave_scheme/sweep.inc"
#include "kernels/common/wave_scheme/linear_sweep.inc"
#include "kernels/common/wave_scheme/nonlinear_sweep.inc"
// clang-format on

} // namespace lamina::cuda::quads
