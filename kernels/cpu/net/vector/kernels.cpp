#include "kernels/cpu/net/vector/kernels.h"

#include <algorithm>
#include <array>
#include <utility>

// Vectors of unknown size cannot be kept in arrays. Processors without AVX2 are left to oneDNN.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/net/vector/kernels.cpp"
#include <hwy/foreach_target.h> // Compiles this file once for each instruction set.

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#define UNROLLED _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace lamina::cpu::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<Tag>;
constexpr Tag tag;
constexpr int lanes = static_cast<int>(hn::MaxLanes(tag));

HWY_INLINE Floats splat(float value) {
    return hn::Set(tag, value);
}

HWY_INLINE Floats load(const float* place) {
    return hn::LoadU(tag, place);
}

/// Stores the first `count` lanes, or all.
HWY_INLINE void store(Floats value, float* place, int count = lanes) {
    if (HWY_LIKELY(count >= lanes)) {
        hn::StoreU(value, tag, place);
    } else if constexpr (lanes >= 8) {
        hn::BlendedStore(value, hn::FirstN(tag, count), tag, place);
    } else { // Narrower targets blend by rewriting the other lanes, which may be another thread's.
        float all[lanes];
        hn::StoreU(value, tag, all);
        std::copy_n(all, count, place);
    }
}

/// In this order of operands, a NaN stays one.
HWY_INLINE Floats clamp(Floats x, Floats low, Floats high) {
    return hn::Min(high, hn::Max(low, x));
}

#include "kernels/cpu/net/vector/products.inc"
#include "kernels/cpu/net/vector/rows.inc"
#include "kernels/cpu/net/vector/windows.inc"
#include "kernels/cpu/net/vector/winograd.inc"

} // namespace

VectorKernels netKernelsForTarget() {
    return {lanes,           widestPanel,  multiply,   dotRows,    gatherWindows, transformInput,
            transformOutput, depthwiseRow, maximumRow, softmaxRow, standardiseRow};
}

} // namespace lamina::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::cpu {

HWY_EXPORT(netKernelsForTarget);

VectorKernels vectorKernels() {
    return HWY_DYNAMIC_DISPATCH(netKernelsForTarget)();
}

} // namespace lamina::cpu
#endif
