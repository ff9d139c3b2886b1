#include "kernels/cpu/wave/wave_rows.h"

// The shared arithmetic uses operators, which vectors of unknown size lack.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/wave/wave_rows.cpp"
#include <hwy/foreach_target.h> // Compiles this file once for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, scheme::Layout::margin>;
using Real = hn::Vec<Tag>;
constexpr Tag tag;
constexpr int lanes = static_cast<int>(hn::MaxLanes(tag));

HWY_INLINE Real mulAdd(Real a, Real b, Real c) {
    return hn::MulAdd(a, b, c);
}

HWY_INLINE Real negMulAdd(Real a, Real b, Real c) {
    return hn::NegMulAdd(a, b, c);
}

HWY_INLINE Real ifBothWet(Real depth, Real nextDepth, Real value) {
    return hn::IfThenElseZero(hn::Min(depth, nextDepth) > hn::Zero(tag), value);
}

HWY_INLINE Real load(const float* values) {
    return hn::LoadU(tag, values);
}

#include "kernels/api/wave_arithmetic.inc"

void mass(int nx, scheme::MassRow weights, StateRow row, const float* southFlux, float* surface) {
    const Real east = hn::Set(tag, weights.east);
    const Real north = hn::Set(tag, weights.north);
    const Real south = hn::Set(tag, weights.south);
    for (int i = 0; i < nx; i += lanes)
        hn::Store(surfaceAfter(load(row.surface + i), load(row.east + i), load(row.east + i - 1), load(row.north + i),
                               load(southFlux + i), east, north, south),
                  tag, surface + i);
}

void momentum(int nx, scheme::MomentumRow weights, StateRow row, const float* southFlux, const float* eastAbove,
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

bool allWithin(int nx, const float* values, float limit) {
    for (int i = 0; i < nx; i += lanes)
        if (!hn::AllTrue(tag, hn::Abs(load(values + i)) <= hn::Set(tag, limit)))
            return false;
    return true;
}

RowKernels kernelsForTarget() {
    return {mass, momentum, record, allWithin};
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
