// One warp's products on the tensor cores, over 32 bytes of depth. Turing does each in smaller parts.
#pragma once

namespace lamina::cuda {

/// sums (16 × 8) += a (16 × 16, fp16) · b (16 × 8, fp16).
__device__ __forceinline__ void multiply(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int part = 0; part < 2; ++part)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[part * 2]), "r"(a[part * 2 + 1]), "r"(part == 0 ? b0 : b1));
#endif
}

// clang-format off
#if __CUDA_ARCH__ >= 800
#define MULTIPLY_BYTES(types) \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." types ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
#else
#define MULTIPLY_BYTES(types) \
    _Pragma("unroll") for (int part = 0; part < 4; ++part) \
        asm("mma.sync.aligned.m8n8k16.row.col.s32." types ".s32 {%0,%1}, {%2}, {%3}, {%0,%1};" \
            : "+r"(sums[part % 2 * 2]), "+r"(sums[part % 2 * 2 + 1]) \
            : "r"(a[part]), "r"(part < 2 ? b0 : b1))
#endif
// clang-format on

/// sums (16 × 8) += a (16 × 32, unsigned bytes) · b (32 × 8, signed bytes).
__device__ __forceinline__ void multiply(int (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    MULTIPLY_BYTES("u8.s8");
}

__device__ __forceinline__ void multiplySignedByUnsigned(int (&sums)[4], const unsigned (&a)[4], unsigned b0,
                                                         unsigned b1) {
    MULTIPLY_BYTES("s8.u8");
}

__device__ __forceinline__ unsigned sharedAddress(const void* pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}

/// Four matrices of 8 rows × 16 bytes. Each lane gives one row's address, and gets four bytes of each matrix.
__device__ __forceinline__ void loadMatrices(unsigned (&words)[4], unsigned address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

/// The same, with each matrix of 16-bit numbers transposed.
__device__ __forceinline__ void loadTransposedMatrices(unsigned (&words)[4], unsigned address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

} // namespace lamina::cuda
