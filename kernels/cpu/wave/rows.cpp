#include "kernels/cpu/wave/rows.h"

#include "kernels/common/wave_scheme/kernels.h"

#include <algorithm>

// The shared arithmetic uses operators, which vectors of unknown size lack.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/wave/rows.cpp"
#include <hwy/foreach_target.h> // Compiles this file once for each instruction set.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using namespace scheme;

using Tag = hn::CappedTag<float, marginColumns>;
using Real = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
constexpr Tag tag;
constexpr hn::RebindToSigned<Tag> integers;
constexpr int lanes = static_cast<int>(hn::MaxLanes(tag));
enum { CellsInReal = lanes };

// clang-format off
HWY_INLINE Real splat(float value) { return hn::Set(tag, value); }
HWY_INLINE Real load(const float* place) { return hn::LoadU(tag, place); }
HWY_INLINE void store(float* place, Real value) { hn::Store(value, tag, place); }
HWY_INLINE Real mulAdd(Real a, Real b, Real c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Real negMulAdd(Real a, Real b, Real c) { return hn::NegMulAdd(a, b, c); }
HWY_INLINE Real lesser(Real a, Real b) { return hn::Min(a, b); }
HWY_INLINE Real greater(Real a, Real b) { return hn::Max(a, b); }
HWY_INLINE Real magnitude(Real a) { return hn::Abs(a); }
HWY_INLINE Real root(Real a) { return hn::Sqrt(a); }
HWY_INLINE Real quickRoot(Real a) { return hn::Sqrt(a); }
HWY_INLINE Real inverse(Real a) { return splat(1) / a; }
HWY_INLINE Real columnsFrom(int i) { return splat(static_cast<float>(i)) + hn::Iota(tag, 0); }
HWY_INLINE Real choose(Mask test, Real yes, Real no) { return hn::IfThenElse(test, yes, no); }
HWY_INLINE Mask both(Mask a, Mask b) { return hn::And(a, b); }
HWY_INLINE bool anyOf(Mask test) { return !hn::AllFalse(tag, test); }
HWY_INLINE Mask exceeds(Real a, Real b) { return hn::Not(a <= b); }
HWY_INLINE Real bitsOf(Real a) { return hn::ConvertTo(tag, hn::BitCast(integers, a)); }
HWY_INLINE Real withBits(Real bits) { return hn::BitCast(tag, hn::ConvertTo(integers, bits)); }
// clang-format on

HWY_INLINE float cellOf(Real value, int c) {
    HWY_ALIGN float each[lanes];
    store(each, value);
    return each[c];
}

HWY_INLINE Real ifBothWet(Real depth, Real nextDepth, Real value) {
    return hn::IfThenElseZero(hn::Min(depth, nextDepth) > hn::Zero(tag), value);
}

// clang-format off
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
#include "kernels/cpu/wave/linear_tile.inc"
// clang-format on

template <auto Kernel> void cellRow(float* memory, const WaveArguments& given, int first, int end, int j) {
    const WaveArguments arguments = given; // Which no store can then be taken to change.
    for (int i = first; i < end; i += lanes)
        Kernel(memory, &arguments, i, j);
}

RowKernels kernelsForTarget() {
#define WAVE_CELL_ROW(name) cellRow<name>,
    return {linearTile, {WAVE_CELL_KERNELS(WAVE_CELL_ROW)}};
}

} // namespace lamina::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::cpu {

HWY_EXPORT(kernelsForTarget);

RowKernels rowKernels() {
    return HWY_DYNAMIC_DISPATCH(kernelsForTarget)();
}

} // namespace lamina::cpu
#endif
