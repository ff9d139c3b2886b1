#pragma once

#include "kernels/cuda/net/divisor.h"
#include "kernels/cuda/net/kernel.h"

#include <cuda_runtime.h>

namespace lamina::cuda {

/// A kernel that is started early may touch only constants before this, and must not end without it.
__device__ __forceinline__ void awaitInputs() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Once all blocks have called this, the next kernel may start.
__device__ __forceinline__ void releaseNext() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The block's number along x, counted from the end if the launch goes backwards.
__device__ __forceinline__ unsigned blockNumber(bool backwards) {
    return backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

struct LaunchShape {
    dim3 blocks;
    int threads = 0;
    int sharedBytes = 0;
    int clusterBlocks = 1;
};

/// The kernel must call awaitInputs.
template <class... Parameters, class... Arguments>
void launch(const Lane& lane, void (*kernel)(Parameters...), const LaunchShape& shape, const Arguments&... arguments) {
    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config{shape.blocks, dim3(shape.threads), std::size_t(shape.sharedBytes), lane.stream,
                              attributes};
    if (lane.startsEarly) {
        attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
    if (shape.clusterBlocks > 1) {
        attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
        attributes[config.numAttrs++].val.clusterDim = {unsigned(shape.clusterBlocks), 1, 1};
    }
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// For a kernel with no static shared memory.
template <class... Parameters> void allowAllSharedMemory(void (*kernel)(Parameters...), const Gpu& gpu) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, gpu.sharedBytesPerBlock),
          "preparing a kernel");
}

/// Neighbouring values that move in one access.
template <class T, int Width = 16 / sizeof(T)> struct alignas(sizeof(T) * Width) Pack {
    using Element = T;
    enum : int { width = Width };
    T values[Width];
};

/// For 4, 8 or 16 bytes. It never branches, so that many such loads can be in flight.
template <class P> __device__ __forceinline__ P loadOrZeros(const P* address, bool wanted) {
    P pack{};
    auto* w = reinterpret_cast<unsigned*>(&pack);
    if constexpr (sizeof(P) == 16)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.v4.b32 {%0,%1,%2,%3}, [%4]; }"
                     : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3])
                     : "l"(address), "r"(int(wanted)));
    else if constexpr (sizeof(P) == 4)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.b32 %0, [%1]; }"
                     : "+r"(w[0])
                     : "l"(address), "r"(int(wanted)));
    else
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.b32 {%0,%1}, [%2]; }"
                     : "+r"(w[0]), "+r"(w[1])
                     : "l"(address), "r"(int(wanted)));
    return pack;
}

/// Into the first-level cache.
__device__ __forceinline__ void prefetch(const void* address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/// Sixteen bytes to shared memory, asynchronously from Ampere on.
__device__ __forceinline__ void copyOrZeros(void* to, const void* from, bool wanted) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(unsigned(__cvta_generic_to_shared(to))),
                 "l"(from), "r"(wanted ? 16 : 0)
                 : "memory");
#else
    *static_cast<uint4*>(to) = loadOrZeros(static_cast<const uint4*>(from), wanted);
#endif
}

/// Ends a group of this thread's copies.
__device__ __forceinline__ void commitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int UnfinishedGroups> __device__ __forceinline__ void awaitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(UnfinishedGroups) : "memory");
#endif
}

} // namespace lamina::cuda
