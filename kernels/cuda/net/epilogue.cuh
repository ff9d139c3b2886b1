#pragma once

#include "kernels/cuda/net/epilogue.h"
#include "kernels/cuda/net/launch.cuh"

#include <cuda_fp16.h>

namespace lamina::cuda {

/// These four keep a NaN.
__device__ __forceinline__ float atLeast(float value, float low) {
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(low));
    return value;
#else
    return value < low ? low : value;
#endif
}

__device__ __forceinline__ float atMost(float value, float high) {
#if __CUDA_ARCH__ >= 800
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(high));
    return value;
#else
    return value > high ? high : value;
#endif
}

__device__ __forceinline__ __half2 atLeast(__half2 pair, float low) {
    return __hmax2_nan(pair, __float2half2_rn(low));
}

__device__ __forceinline__ __half2 atMost(__half2 pair, float high) {
    return __hmin2_nan(pair, __float2half2_rn(high));
}

template <int N> __device__ __forceinline__ void applyRamp(const FusedActivation& fusedActivation, float (&values)[N]) {
    if (fusedActivation.slope != 1) {
#pragma unroll
        for (float& value : values)
            value = value < 0 ? value * fusedActivation.slope : value;
    }
#pragma unroll
    for (float& value : values)
        value = atMost(atLeast(value, fusedActivation.low), fusedActivation.high);
}

__device__ __forceinline__ float powerOfTwo(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/// x · sigmoid(2 y). For a result in halves, one special function does instead of two.
template <class T> __device__ __forceinline__ float timesLogistic(float x, float y) {
    if constexpr (sizeof(T) == 4)
        return __fdividef(x, 1 + powerOfTwo(float(-2 * M_LOG2E) * y));
    asm("tanh.approx.f32 %0, %0;" : "+f"(y));
    return fmaf(0.5f * x, y, 0.5f * x);
}

/// The normal distribution's tail is two to the power of a minimax polynomial. GELU is then within 1e-5 for halves, and
/// 1e-7 for floats.
template <class T> __device__ __forceinline__ float gelu(float x) {
    const float t = fminf(fabsf(x), 6);
    float power = 0;
    const auto horner = [&](float first, auto... terms) { power = first, ((power = fmaf(power, t, terms)), ...); };
    if constexpr (sizeof(T) == 4)
        horner(2.90406681e-5f, -7.32306815e-4f, 7.95373036e-3f, -0.0532050224f, -0.45893489f, -1.15114493f,
               -0.999999098f);
    else
        horner(4.12915015e-3f, -0.0455462346f, -0.465305686f, -1.14926901f, -1.00007966f);
    return fmaf(-t, powerOfTwo(power), atLeast(x, 0));
}

/// The same in halves, at half the cost. Besides the rounding of x and of the result, it is within 3e-4.
__device__ __forceinline__ __half2 gelu(__half2 x) {
    const auto both = [](float value) { return __float2half2_rn(value); };
    const __half2 t = __hmin2(__habs2(x), both(6));
    __half2 power = __hfma2(__hfma2(__hfma2(both(-0.02695f), t, both(-0.49072f)), t, both(-1.13867f)), t, both(-1));
    asm("ex2.approx.f16x2 %0, %0;" : "+r"(reinterpret_cast<unsigned&>(power)));
    return __hfma2(__hneg2(t), power, atLeast(x, 0));
}

/// As exactly as results that are stored as T need.
template <net::Function Gate, class T, int N> __device__ __forceinline__ void applyGate(float (&values)[N]) {
#pragma unroll
    for (float& x : values)
        x = Gate == net::FnSilu       ? timesLogistic<T>(x, 0.5f * x)
            : Gate == net::FnSigmoid  ? timesLogistic<float>(1, 0.5f * x)
            : Gate == net::FnGelu     ? gelu<T>(x)
            : Gate == net::FnGeluTanh ? timesLogistic<T>(x, x * fmaf(x * x, 0.044715f * 0.79788456f, 0.79788456f))
                                      : x * __saturatef(x * (1.f / 6) + 0.5f);
}

template <class T, int N>
__device__ __forceinline__ void applyActivation(const FusedActivation& fusedActivation, float (&values)[N]) {
    using namespace net;
    switch (fusedActivation.gate) {
    case FnSilu: return applyGate<FnSilu, T>(values);
    case FnHardSwish: return applyGate<FnHardSwish, T>(values);
    case FnGelu: return applyGate<FnGelu, T>(values);
    case FnGeluTanh: return applyGate<FnGeluTanh, T>(values);
    case FnSigmoid: return applyGate<FnSigmoid, T>(values);
    default: return applyRamp(fusedActivation, values);
    }
}

template <class T, int N> __device__ __forceinline__ void loadAs(const void* data, int index, float (&values)[N]) {
    const auto pack = *reinterpret_cast<const Pack<T, N>*>(static_cast<const T*>(data) + index);
#pragma unroll
    for (int i = 0; i < N; ++i)
        values[i] = float(pack.values[i]);
}

template <class T, int N> __device__ __forceinline__ void storeAs(void* data, int index, const float (&values)[N]) {
    Pack<T, N> pack;
#pragma unroll
    for (int i = 0; i < N; ++i)
        pack.values[i] = T(values[i]);
    *reinterpret_cast<Pack<T, N>*>(static_cast<T*>(data) + index) = pack;
}

/// In these four, `index` is a multiple of N.
template <int N> __device__ __forceinline__ void loadReals(const DeviceBuffer& buffer, int index, float (&values)[N]) {
    if (buffer.storage == net::Storage::Float16)
        loadAs<__half>(buffer.data, index, values);
    else
        loadAs<float>(buffer.data, index, values);
}

template <int N>
__device__ __forceinline__ void storeReals(const DeviceBuffer& buffer, int index, const float (&values)[N]) {
    if (buffer.storage == net::Storage::Float16)
        storeAs<__half>(buffer.data, index, values);
    else
        storeAs<float>(buffer.data, index, values);
}

template <int N> __device__ __forceinline__ void load(const DeviceBuffer& buffer, int index, float (&values)[N]) {
    if (buffer.storage == net::Storage::UInt8)
        loadAs<std::uint8_t>(buffer.data, index, values);
    else
        loadReals(buffer, index, values);
}

template <int N>
__device__ __forceinline__ void store(const DeviceBuffer& buffer, int index, const float (&values)[N]) {
    if (buffer.storage == net::Storage::UInt8)
        storeAs<std::uint8_t>(buffer.data, index, values);
    else
        storeReals(buffer, index, values);
}

template <class T, int Width>
__device__ __forceinline__ void keepLarger(Pack<T, Width>& best, const Pack<T, Width> other) {
    auto* words = reinterpret_cast<unsigned*>(&best);
#pragma unroll
    for (int i = 0; i < sizeof best / 4; ++i) {
        if constexpr (sizeof(T) == 4)
            best.values[i] = fmaxf(best.values[i], other.values[i]);
        else if constexpr (sizeof(T) == 2)
            reinterpret_cast<__half2&>(words[i]) =
                __hmax2(reinterpret_cast<__half2&>(words[i]), reinterpret_cast<const __half2*>(&other)[i]);
        else
            words[i] = __vmaxu4(words[i], reinterpret_cast<const unsigned*>(&other)[i]);
    }
}

__device__ __forceinline__ float toByte(float value, float scale, float zeroPoint) {
    return fminf(fmaxf(rintf(value / scale) + zeroPoint, 0.f), 255.f);
}

/// Rounds to even and saturates. Written together, the conversions become two instructions.
__device__ __forceinline__ unsigned toBytes(const float* values) {
    unsigned word = 0;
    asm("{ .reg .s32 a, b, c, d, high; cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2; cvt.rni.s32.f32 c, %3;"
        "cvt.rni.s32.f32 d, %4; cvt.pack.sat.u8.s32.b32 high, d, c, 0; cvt.pack.sat.u8.s32.b32 %0, b, a, high; }"
        : "=r"(word)
        : "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]));
    return word;
}

/// Turns the sums of N neighbouring channels into outputs, and stores them. N divides the channels.
template <int N>
__device__ __forceinline__ void finishOutputs(const FusedEpilogue& e, int row, int channel, float (&sums)[N]) {
    float terms[N];
    if (e.scales) {
        loadAs<float>(e.scales, channel, terms);
#pragma unroll
        for (int i = 0; i < N; ++i)
            sums[i] *= terms[i];
    }
    load(e.bias, channel, terms);
#pragma unroll
    for (int i = 0; i < N; ++i)
        sums[i] += terms[i];
    if (e.sumScale != 0) {
#pragma unroll
        for (float& sum : sums)
            sum = (toByte(sum, e.sumScale, e.sumZeroPoint) - e.sumZeroPoint) * e.sumScale;
    }
    if (e.residual.data) {
        load(e.residual, row * e.channels + channel, terms);
#pragma unroll
        for (int i = 0; i < N; ++i)
            sums[i] += (terms[i] - e.residualZeroPoint) * e.residualScale;
    }
    applyActivation<float>(e.fusedActivation, sums);
    if (e.outputScale != 0) {
#pragma unroll
        for (float& sum : sums)
            sum = toByte(sum, e.outputScale, e.outputZeroPoint);
    }
    store(e.out, row * e.pitch + channel, sums);
}

/// Finishes a tile of sums in shared memory, with the whole block. Only the first `width` columns are real.
template <int Rows, int Columns, int Pitch>
__device__ __forceinline__ void finishTile(const FusedEpilogue& e, const float* tile, int firstRow, int firstChannel,
                                           int width) {
    const int rows = min(Rows, e.rows - firstRow);
    if ((e.channels | firstChannel | width) % 4 == 0) {
#pragma unroll 2
        for (unsigned at = threadIdx.x * 4; at < rows * Columns; at += blockDim.x * 4) {
            float sums[4];
            loadAs<float>(tile, at / Columns * Pitch + at % Columns, sums);
            if (at % Columns < width)
                finishOutputs(e, firstRow + at / Columns, firstChannel + at % Columns, sums);
        }
        return;
    }
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < rows * Columns; at += blockDim.x) {
        float sum[1] = {tile[at / Columns * Pitch + at % Columns]};
        if (at % Columns < width)
            finishOutputs(e, firstRow + at / Columns, firstChannel + at % Columns, sum);
    }
}

} // namespace lamina::cuda
