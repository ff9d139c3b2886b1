#include "kernels/cpu/wave/wave_rows.h"

#include "kernels/api/wave_kernels.h"

// The shared arithmetic uses operators, which vectors of unknown size lack.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/wave/wave_rows.cpp"
#include <hwy/foreach_target.h> // Compiles this file once for each instruction set.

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
HWY_INLINE Real choose(Mask test, Real yes, Real no) { return hn::IfThenElse(test, yes, no); }
HWY_INLINE Mask both(Mask a, Mask b) { return hn::And(a, b); }
HWY_INLINE bool anyOf(Mask test) { return !hn::AllFalse(tag, test); }
HWY_INLINE Mask exceeds(Real a, Real b) { return hn::Not(a <= b); }
HWY_INLINE Real bitsOf(Real a) { return hn::ConvertTo(tag, hn::BitCast(integers, a)); }
HWY_INLINE Real withBits(Real bits) { return hn::BitCast(tag, hn::ConvertTo(integers, bits)); }
// clang-format on

HWY_INLINE Real ifBothWet(Real depth, Real nextDepth, Real value) {
    return hn::IfThenElseZero(hn::Min(depth, nextDepth) > hn::Zero(tag), value);
}

#include "kernels/api/wave_arithmetic.inc"
#include "kernels/api/wave_cell_kernels.inc"

template <auto Kernel> void cellRow(float* memory, const WaveArguments& given, int width, int j) {
    const WaveArguments arguments = given; // Which no store can then be taken to change.
    for (int i = 0; i < width; i += lanes)
        Kernel(memory, &arguments, i, j);
}

void mass(int nx, MassRow weights, StateRow row, const float* southFlux, float* surface) {
    const Real east = hn::Set(tag, weights.east);
    const Real north = hn::Set(tag, weights.north);
    const Real south = hn::Set(tag, weights.south);
    for (int i = 0; i < nx; i += lanes)
        hn::Store(surfaceAfter(load(row.surface + i), load(row.east + i), load(row.east + i - 1), load(row.north + i),
                               load(southFlux + i), east, north, south),
                  tag, surface + i);
}

void momentum(int nx, MomentumRow weights, StateRow row, const float* southFlux, const float* eastAbove,
              const float* depth, const float* depthAbove, const float* surfaceAbove, StateRow next) {
    const Real slopeEast = hn::Set(tag, weights.slopeEast);
    const Real slopeNorth = hn::Set(tag, weights.slopeNorth);
    const Real coriolisEast = hn::Set(tag, weights.coriolisEast);
    const Real coriolisNorth = hn::Set(tag, weights.coriolisNorth);
    for (int i = 0; i < nx; i += lanes) {
        const Real here = load(depth + i);
        const Real surface = load(next.surface + i);
        const Real east = load(row.east + i);
        const Real north = load(row.north + i);
        const Real northAround = (north + load(southFlux + i)) + (load(row.north + i + 1) + load(southFlux + i + 1));
        const Real eastAround = (east + load(eastAbove + i)) + (load(row.east + i - 1) + load(eastAbove + i - 1));
        hn::Store(fluxAfter(east, here, load(depth + i + 1), surface, load(next.surface + i + 1), northAround,
                            slopeEast, coriolisEast),
                  tag, next.east + i);
        hn::Store(fluxAfter(north, here, load(depthAbove + i), surface, load(surfaceAbove + i), eastAround, slopeNorth,
                            coriolisNorth),
                  tag, next.north + i);
    }
}

void record(int nx, const float* surface, const float* firstSurface, float threshold, float step, float* maxHeight,
            float* arrival) {
    const Real now = hn::Set(tag, step);
    const Real least = hn::Set(tag, threshold);
    for (int i = 0; i < nx; i += lanes) {
        const Real height = load(surface + i);
        hn::Store(hn::Max(height, load(maxHeight + i)), tag, maxHeight + i);
        const Real known = load(arrival + i);
        const auto stirred = hn::And(hn::Abs(height) >= least, known > now);
        if (hn::AllFalse(tag, stirred))
            continue;
        const auto arrives = hn::And(stirred, hn::Abs(height - load(firstSurface + i)) >= least);
        hn::Store(hn::IfThenElse(arrives, now, known), tag, arrival + i);
    }
}

RowKernels kernelsForTarget() {
#define WAVE_CELL_ROW(name) cellRow<name>,
    return {mass, momentum, record, {WAVE_CELL_KERNELS(WAVE_CELL_ROW)}};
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
