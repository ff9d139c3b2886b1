// A warp's scores for a strip of sixteen queries, as the tensor cores leave them: a lane has two neighbouring keys in
// each eight, for two queries eight apart. They are kept without their scale.
#pragma once

#include "kernels/cuda/net/attention/attending.h"
#include "kernels/cuda/net/attention/shared.cuh"

namespace lamina::cuda {

__device__ __forceinline__ unsigned halvesOf(float first, float second) {
    const __half2 pair = __floats2half2_rn(first, second);
    return *reinterpret_cast<const unsigned*>(&pair);
}

/// This lane's first pack for a strip, of the matrix whose bias starts at that element.
__device__ __forceinline__ const Pack<__half>* biasOfStrip(const ArrangedBias& bias, int start, int strip) {
    bias.matrixSize.takeRemainder(start);
    return static_cast<const Pack<__half>*>(bias.data) +
           (start * bias.strips + min(strip, bias.strips - 1)) * bias.columns * 32 + threadIdx.x % 32;
}

template <int Count>
__device__ __forceinline__ void startFromBias(const net::AttentionStep& s, const Pack<__half>* strip, int firstKey,
                                              float (&scores)[Count]) {
    const float unscale = __fdividef(1, s.scale);
#pragma unroll
    for (int i = 0; i < Count / 8; ++i) {
        const Pack<__half> pack = strip[min(firstKey / 16 + i, (s.keys - 1) / 16) * 32];
#pragma unroll
        for (int k = 0; k < 8; ++k)
            scores[i * 8 + k] = float(pack.values[k]) * unscale;
    }
}

template <int Count> __device__ __forceinline__ void hideKeysFrom(int count, float (&scores)[Count]) {
    count -= threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < Count; ++i)
        scores[i] = i / 4 * 8 + i % 2 >= count ? -INFINITY : scores[i];
}

/// The running softmax of a strip, and the values that it has weighed.
template <int Depth> struct Strip {
    float sums[Depth / 2] = {};
    float peaks[2] = {-INFINITY, -INFINITY}; ///< As powers of two.
    float totals[2] = {};                    ///< Of this lane's keys.

    /// Turns scores into the left factor of each sixteen values, and rescales the sums so far.
    template <int Count>
    __device__ __forceinline__ void weigh(float scale, float (&scores)[Count], unsigned (&weights)[Count / 8][4]) {
        const float toPower = scale * float(M_LOG2E);
#pragma unroll
        for (int half = 0; half < 2; ++half) {
            float highest[2] = {scores[2 * half], scores[2 * half + 1]};
#pragma unroll
            for (int i = 2; i < Count / 2; ++i)
                highest[i % 2] = fmaxf(highest[i % 2], scores[i / 2 * 4 + 2 * half + i % 2]);
            const float peak = fmaxf(peaks[half], highestOf<4>(fmaxf(highest[0], highest[1])) * toPower);
            const float level = peak == -INFINITY ? 0 : peak;
            const float kept = powerOfTwo(peaks[half] - level);
            peaks[half] = peak;
#pragma unroll
            for (int i = 0; i < Depth / 4; ++i)
                sums[i / 2 * 4 + 2 * half + i % 2] *= kept;
            float total[2] = {totals[half] * kept, 0};
#pragma unroll
            for (int i = 0; i < Count / 4; ++i) {
                const float first = powerOfTwo(fmaf(scores[i * 4 + 2 * half], toPower, -level));
                const float second = powerOfTwo(fmaf(scores[i * 4 + 2 * half + 1], toPower, -level));
                total[0] += first;
                total[1] += second;
                weights[i / 2][i % 2 * 2 + half] = halvesOf(first, second);
            }
            totals[half] = total[0] + total[1];
        }
    }

    /// Gives each lane's outputs in pairs, four for each sixteen columns, as loadMatrices would.
    __device__ __forceinline__ void finish(const net::AttentionStep& s, unsigned (&words)[Depth / 16][4]) const {
        const float shares[2] = {shareOf<4>(s, totals[0]), shareOf<4>(s, totals[1])};
#pragma unroll
        for (int i = 0; i < Depth / 4; ++i)
            words[i / 4][i % 4] = halvesOf(sums[2 * i] * shares[i % 2], sums[2 * i + 1] * shares[i % 2]);
    }
};

} // namespace lamina::cuda
