// A warp turns its 16 rows of sums into outputs. They go to swizzled boxes in shared memory, in place of the residual,
// a unit of 16 rows × 32 bytes at a time.
#pragma once

#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/hopper/instructions.cuh"
#include "kernels/cuda/net/hopper/product.h"
#include "kernels/cuda/net/warp_mma.cuh"

namespace lamina::cuda::hopper {

struct Slab {
    char* staging;
    const float* terms; ///< From prepareTerms.
    int firstRow;
    int firstColumn;
    float rowScales[2] = {1, 1}; ///< For this lane's two rows of real sums.
};

/// Where this lane's row of a unit lies.
template <int BoxBytes> __device__ __forceinline__ unsigned unitAddress(const Slab& slab, int unit) {
    const unsigned lane = threadIdx.x % 32;
    const unsigned offset = lane % 16 * BoxBytes + unit * 32 % BoxBytes + lane / 16 * 16;
    return sharedAddress(slab.staging) + unit * 32 / BoxBytes * 16 * BoxBytes +
           (offset ^ (lane % 16 * BoxBytes / 128 % (BoxBytes / 16) * 16));
}

/// The columns' biases, then their scales.
template <int Columns>
__device__ __forceinline__ void prepareTerms(const Product& p, float* terms, int firstColumn, int threads) {
    const FusedEpilogue& e = p.epilogue;
    for (int column = threadIdx.x; column < Columns; column += threads) {
        const int channel = min(firstColumn + column, e.channels - 1);
        float bias[1];
        load(e.bias, channel, bias);
        terms[column] = bias[0] * p.bytes.termScale + p.bytes.termShift;
        terms[Columns + column] = e.scales ? e.scales[channel] * p.bytes.termScale : 1;
    }
}

template <net::Function Gate, int Count>
__device__ __forceinline__ void stageSlab(const Product& p, const Slab& slab, float (&sums)[Count]) {
    const FusedEpilogue& e = p.epilogue;
    constexpr int columns = Count * 2;
    const __half2 low = __float2half2_rn(e.fusedActivation.low);
    const __half2 high = __float2half2_rn(e.fusedActivation.high);
#pragma unroll
    for (int unit = 0; unit < columns / 16; ++unit) {
        if (unit % 2 == 0 && slab.firstColumn + unit * 16 >= e.channels)
            break;
        const unsigned address = unitAddress<Tile{.columns = columns}.boxBytes(2)>(slab, unit);
        float2 pairs[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const float2 bias = reinterpret_cast<const float2*>(slab.terms)[unit * 8 + i / 2 * 4 + threadIdx.x % 4];
            pairs[i] = {sums[unit * 8 + i * 2] * slab.rowScales[i % 2] + bias.x,
                        sums[unit * 8 + i * 2 + 1] * slab.rowScales[i % 2] + bias.y};
        }
        unsigned words[4];
        if (e.residual.data) {
            loadMatrices(words, address);
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                const float2 residual = __half22float2(reinterpret_cast<const __half2&>(words[i]));
                pairs[i] = {pairs[i].x + residual.x, pairs[i].y + residual.y};
            }
        }
        if constexpr (Gate == net::FnSilu)
            applyGate<Gate, __half>(reinterpret_cast<float(&)[8]>(pairs));
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const __half2 pair = __float22half2_rn(pairs[i]);
            reinterpret_cast<__half2&>(words[i]) = Gate == net::FnSilu   ? pair
                                                   : Gate == net::FnGelu ? gelu(pair)
                                                                         : __hmin2_nan(__hmax2_nan(pair, low), high);
        }
        storeMatrices(address, words);
    }
}

template <int Count>
__device__ __forceinline__ void finishSlab(const Product& p, const Slab& slab, float (&sums)[Count]) {
    const FusedEpilogue& e = p.epilogue;
    constexpr int columns = Count * 2;
    if (__builtin_expect(e.fusedActivation.gate == net::FnGelu, false))
        return stageSlab<net::FnGelu>(p, slab, sums);
    if (__builtin_expect(e.fusedActivation.gate == net::FnSilu, false))
        return stageSlab<net::FnSilu>(p, slab, sums);
    stageSlab<net::FnIdentity>(p, slab, sums);
    // Rarer activations take a second pass, in a loop, to keep the code above short.
    if (e.fusedActivation.slope == 1 && e.fusedActivation.gate == net::FnIdentity)
        return;
    __syncwarp();
#pragma unroll 1
    for (int at = threadIdx.x % 32 * 8; at < 16 * columns; at += 32 * 8) {
        float values[8];
        loadAs<__half>(slab.staging, at, values);
        applyActivation<__half>(e.fusedActivation, values);
        storeAs<__half>(slab.staging, at, values);
    }
}

/// The filters were loaded in an order that gives each lane four neighbouring channels in every sixteen. Each optional
/// pass covers two units, so that it is one jump to leave out.
template <int Count>
__device__ __forceinline__ void finishSlab(const Product& p, const Slab& slab, int (&sums)[Count]) {
    constexpr int columns = Count * 2;
    constexpr int count = std::min(Count, 32);
    constexpr float byteBase = 0x1p23f; // Its low byte counts in ones.
    const FusedEpilogue& e = p.epilogue;
    const ByteEpilogue& b = p.bytes;
#pragma unroll
    for (int first = 0; first < Count; first += count) {
        const auto addressOf = [&](int i) { return unitAddress<std::min(128, columns)>(slab, (first + i) / 16); };
        const auto columnOf = [&](int i) { return (first + i) / 8 * 16 + threadIdx.x % 4 * 4; };
        float values[count]; // Four for each matrix.
#pragma unroll
        for (int i = 0; i < count; i += 8) {
            float biases[4];
            float scales[4];
            loadAs<float>(slab.terms, columnOf(i), biases);
            loadAs<float>(slab.terms, columns + columnOf(i), scales);
#pragma unroll
            for (int k = 0; k < 8; ++k)
                values[i + k] =
                    float(sums[first + i + k / 4 * 2 + k % 4 / 2 * 4 + k % 2]) * scales[k % 4] + biases[k % 4];
        }
        if (e.residual.data) {
            if (b.roundsSum) {
#pragma unroll
                for (float& value : values)
                    value = rintf(fminf(fmaxf(value, b.sumLow), b.sumLow + 255)) * b.sumScale + b.sumShift;
            }
#pragma unroll
            for (int i = 0; i < count; i += 16) {
                unsigned words[4];
                loadMatrices(words, addressOf(i));
#pragma unroll
                for (int k = 0; k < 16; ++k)
                    values[i + k] +=
                        (__uint_as_float(__byte_perm(words[k / 4], __float_as_uint(byteBase), 0x7440 + k % 4)) -
                         (byteBase + e.residualZeroPoint)) *
                        b.residualScale;
            }
        }
        if (b.shapes) {
            applyRamp(b.ramp, values);
#pragma unroll
            for (float& value : values)
                value += e.outputZeroPoint;
            if (e.outputScale == 0) { // Floats go straight to memory.
#pragma unroll
                for (int i = 0; i < count; i += 4) {
                    const int row = slab.firstRow + i / 4 % 2 * 8 + threadIdx.x % 32 / 4;
                    if (const int channel = slab.firstColumn + columnOf(i); row < e.rows && channel < e.channels)
                        storeAs<float>(e.out.data, row * e.pitch + channel,
                                       {values[i], values[i + 1], values[i + 2], values[i + 3]});
                }
            }
        }
#pragma unroll
        for (int i = 0; i < count; i += 16)
            storeMatrices(addressOf(i), {toBytes(values + i), toBytes(values + i + 4), toBytes(values + i + 8),
                                         toBytes(values + i + 12)});
    }
}

} // namespace lamina::cuda::hopper
