#include "kernels/cpu/net/vector/kernels.h"

#include "kernels/cpu/net/vector/targets.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/net/vector/kernels.cpp"
#include <hwy/foreach_target.h> // Compiles this file once for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/net/vector/basics.inc"
#include "kernels/cpu/net/vector/products.inc"
#include "kernels/cpu/net/vector/windows.inc"
#include "kernels/cpu/net/vector/winograd.inc"

} // namespace

const VectorKernels* netKernelsForTarget() {
    static constexpr VectorKernels kernels{lanes,          widestPanel,     multiply,     dotRows,
                                           transformInput, transformOutput, depthwiseRow, maximumRow};
    return &kernels;
}

} // namespace lamina::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::cpu {

HWY_EXPORT(netKernelsForTarget);

const VectorKernels& vectorKernels() {
    return *HWY_DYNAMIC_DISPATCH(netKernelsForTarget)();
}

} // namespace lamina::cpu
#endif
