#include "kernels/cpu/net/vector/elements.h"

#include "kernels/cpu/net/vector/targets.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/net/vector/elements.cpp"
#include <hwy/foreach_target.h> // Compiles this file once for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/net/vector/basics.inc"
#include "kernels/cpu/net/vector/functions.inc"
#include "kernels/cpu/net/vector/maps.inc"
#include "kernels/cpu/net/vector/runs.inc"

} // namespace

const ElementKernels* elementKernelsForTarget() {
    static constexpr ElementKernels kernels{lanes,           activateTile,     combineTile, transposeTile,
                                            gatherRows,      scatterRows,      blendRows,   exponentiateRows,
                                            standardiseRows, normaliseColumns, foldRows,    foldColumns,
                                            narrow};
    return &kernels;
}

} // namespace lamina::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::cpu {

HWY_EXPORT(elementKernelsForTarget);

const ElementKernels& elementKernels() {
    return *HWY_DYNAMIC_DISPATCH(elementKernelsForTarget)();
}

} // namespace lamina::cpu
#endif
