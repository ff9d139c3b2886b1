// What a pointwise product does to its input tiles, in lines of 128 bytes, in place of a kernel before it. Each warp
// sees to the sixteen rows whose sums it holds.
#pragma once

#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/hopper/product.h"

namespace lamina::cuda::hopper {

/// For each eight channels of some lines, their scales and then their shifts, with zeros past the last.
__device__ __forceinline__ void prepareScales(const Product& p, __half* terms, int firstLine, int lines, int threads) {
#pragma unroll 4
    for (int i = threadIdx.x; i < lines * 64; i += threads) {
        const int channel = firstLine * 64 + i;
        const bool real = channel < p.geometry.inChannels;
        terms[i / 8 * 16 + i % 8] = real ? __ldg(p.transform.scales + channel) : 0.f;
        terms[i / 8 * 16 + i % 8 + 8] = real && p.transform.shifts ? __ldg(p.transform.shifts + channel) : 0.f;
    }
}

/// `terms` are those of this line. A lane keeps to the same eight channels, wherever the swizzle has put them.
__device__ __forceinline__ void scaleRows(const InputTransform& transform, char* rows, const Pack<__half2>* terms) {
    const unsigned lane = threadIdx.x % 32;
    const Pack<__half2> scales = terms[lane % 8 * 2];
    const Pack<__half2> shifts = terms[lane % 8 * 2 + 1];
    const auto placeOf = [&](int i) {
        const unsigned row = lane / 8 + i * 4;
        return reinterpret_cast<Pack<__half2>*>(rows + row * 128 + (lane % 8 ^ row % 8) * 16);
    };
    Pack<__half2> packs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
        packs[i] = *placeOf(i);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int k = 0; k < 4; ++k)
            packs[i].values[k] =
                atMost(atLeast(__hfma2(packs[i].values[k], scales.values[k], shifts.values[k]), transform.low),
                       transform.high);
        *placeOf(i) = packs[i];
    }
}

/// The sums and sums of squares of a lane's two rows. Four lanes share each.
struct RowMoments {
    float sums[2] = {};
    float squares[2] = {};

    __device__ void add(const char* rows) {
        const unsigned lane = threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            float values[8];
            loadAs<__half>(rows + (lane / 4 + i % 2 * 8) * 128 + (lane % 8 ^ i / 2 * 4) * 16, 0, values);
#pragma unroll
            for (const float value : values) {
                sums[i % 2] += value;
                squares[i % 2] += value * value;
            }
        }
    }

    /// The filters have no mean, so only the deviation is left to divide by.
    __device__ void findScales(const Product& p, float (&by)[2]) {
#pragma unroll
        for (int row = 0; row < 2; ++row) {
#pragma unroll
            for (int away = 1; away < 4; away *= 2) {
                sums[row] += __shfl_xor_sync(~0u, sums[row], away);
                squares[row] += __shfl_xor_sync(~0u, squares[row], away);
            }
            const float share = __fdividef(1, float(p.geometry.inChannels));
            const float mean = p.transform.centres ? sums[row] * share : 0;
            by[row] = rsqrtf(fmaxf(squares[row] * share - mean * mean, 0) + p.transform.epsilon);
        }
    }
};

} // namespace lamina::cuda::hopper
