// Memory-bound steps on channels-last tensors, with each thread moving 16 bytes of neighbouring channels at a time.
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/portable/net_items.h"

#include <cuda_fp16.h>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 256;

template <class T, int Width = 16 / sizeof(T)> struct alignas(sizeof(T) * Width) Pack {
    enum : int { width = Width };
    T values[Width];
};

int blocksFor(int threads) {
    return (threads - 1) / blockThreads + 1;
}

int packWidth(Storage storage) {
    return storage == Storage::Float16 ? 8 : 4;
}

/// The switch on the function stands outside the loop for the common ones.
template <class P> __device__ P finish(const float (&sums)[P::width], Activation activation) {
    P result;
    const auto each = [&](Function function) {
#pragma unroll
        for (int i = 0; i < P::width; ++i)
            result.values[i] = activate(Activation{function, activation.alpha, activation.beta}, sums[i]);
    };
    switch (activation.function) {
    case FnIdentity: each(FnIdentity); break;
    case FnRelu: each(FnRelu); break;
    case FnLeakyRelu: each(FnLeakyRelu); break;
    case FnClip: each(FnClip); break;
    case FnSilu: each(FnSilu); break;
    case FnHardSwish: each(FnHardSwish); break;
    default: float copy[P::width]; memcpy(copy, sums, sizeof copy);
#pragma unroll 1
        for (float& value : copy)
            value = activate(activation, value);
#pragma unroll
        for (int i = 0; i < P::width; ++i)
            result.values[i] = copy[i];
    }
    return result;
}

template <class P> __device__ void addTo(float (&sums)[P::width], P pack) {
#pragma unroll
    for (int i = 0; i < P::width; ++i)
        sums[i] += float(pack.values[i]);
}

template <class P>
__global__ void epilogueKernel(P* out, unsigned packs, unsigned channelPacks, const P* bias, const P* residual,
                               Activation activation) {
    const unsigned pack = blockIdx.x * blockThreads + threadIdx.x;
    if (pack >= packs)
        return;
    float sums[P::width] = {};
    addTo(sums, out[pack]);
    if (bias)
        addTo(sums, bias[pack % channelPacks]);
    if (residual)
        addTo(sums, residual[pack]);
    out[pack] = finish<P>(sums, activation);
}

template <class P>
void epilogue(cudaStream_t stream, void* out, int count, int channels, const void* bias, const void* residual,
              Activation activation) {
    epilogueKernel<<<blocksFor(count / P::width), blockThreads, 0, stream>>>(
        static_cast<P*>(out), count / P::width, channels / P::width, static_cast<const P*>(bias),
        static_cast<const P*>(residual), activation);
}

/// The geometry counts packs for channels.
template <class P> __global__ void poolKernel(const __grid_constant__ PoolStep s, const P* in, P* out, unsigned packs) {
    const unsigned pack = blockIdx.x * blockThreads + threadIdx.x;
    if (pack >= packs)
        return;
    const Place place = locate(s.geometry, int(pack));
    float results[P::width];
    for (float& result : results)
        result = s.average ? 0.f : -INFINITY;
    int count = 0;
    for (int h = 0; h < s.geometry.window.size[1]; ++h) {
        for (int w = 0; w < s.geometry.window.size[2]; ++w) {
            const int cell = cellUnder(s.geometry, place, 0, h, w);
            if (cell < 0)
                continue;
            const P x = in[place.imageStart + cell * place.cellStride + place.channel];
            ++count;
#pragma unroll
            for (int i = 0; i < P::width; ++i)
                results[i] = s.average ? results[i] + float(x.values[i]) : fmaxf(results[i], float(x.values[i]));
        }
    }
    const float scale = s.average ? 1.f / float(s.countPadding ? tapsWithinPadding(s.geometry, place) : count) : 1.f;
    for (float& result : results)
        result *= scale;
    out[pack] = finish<P>(results, {});
}

template <class P> void pool(cudaStream_t stream, PoolStep step, const Binding& io) {
    step.geometry.inChannels /= P::width;
    step.geometry.outChannels /= P::width;
    poolKernel<<<blocksFor(io.items / P::width), blockThreads, 0, stream>>>(
        step, static_cast<const P*>(io.in[0].data), static_cast<P*>(io.out.data), io.items / P::width);
}

/// A map whose last axis counts packs. Each input is contiguous along it or, if its stride there is zero, constant.
template <class P> __global__ void mapKernel(const __grid_constant__ MapStep s, Binding io, unsigned packs) {
    unsigned rest = blockIdx.x * blockThreads + threadIdx.x;
    if (rest >= packs)
        return;
    int from[3] = {};
    int to = s.outOffset;
    for (int axis = s.rank - 1; axis >= 0; --axis) {
        const int at = int(rest % unsigned(s.extent[axis])) * (axis == s.rank - 1 ? P::width : 1);
        rest /= unsigned(s.extent[axis]);
#pragma unroll
        for (int k = 0; k < 3; ++k)
            from[k] += at * s.inStride[k][axis];
        to += at * s.outStride[axis];
    }
    float x[3][P::width] = {};
    const auto load = [&]<class T>(float(&values)[P::width], const T* start, bool contiguous) {
        Pack<T, P::width> pack;
        if (contiguous)
            pack = *reinterpret_cast<const Pack<T, P::width>*>(start);
#pragma unroll
        for (int i = 0; i < P::width; ++i)
            values[i] = float(contiguous ? pack.values[i] : *start);
    };
#pragma unroll
    for (int k = 0; k < 3; ++k) {
        const bool contiguous = s.inStride[k][s.rank - 1] != 0;
        if (k < s.inputCount && io.in[k].storage == Storage::Float16)
            load(x[k], static_cast<const __half*>(io.in[k].data) + from[k], contiguous);
        else if (k < s.inputCount && io.in[k].storage == Storage::UInt8)
            load(x[k], static_cast<const std::uint8_t*>(io.in[k].data) + from[k], contiguous);
        else if (k < s.inputCount)
            load(x[k], static_cast<const float*>(io.in[k].data) + from[k], contiguous);
    }
#pragma unroll
    for (int i = 0; i < P::width; ++i)
        x[0][i] = combine(s.combine, x[0][i], x[1][i], x[2][i]);
    static_cast<P*>(io.out.data)[to / P::width] = finish<P>(x[0], s.activation);
}

bool mapsInPacks(const MapStep& s, int width) {
    const int last = s.rank - 1;
    const auto aligned = [&](const int* strides) {
        for (int axis = 0; axis < last; ++axis)
            if (strides[axis] % width != 0)
                return false;
        return strides[last] == 1;
    };
    for (int k = 0; k < s.inputCount; ++k)
        if (s.inStride[k][last] != 0 && !aligned(s.inStride[k]))
            return false;
    return s.extent[last] % width == 0 && s.outOffset % width == 0 && aligned(s.outStride);
}

template <class P> void map(cudaStream_t stream, MapStep step, const Binding& io) {
    step.extent[step.rank - 1] /= P::width;
    mapKernel<P><<<blocksFor(io.items / P::width), blockThreads, 0, stream>>>(step, io, io.items / P::width);
}

} // namespace

void launchEpilogue(cudaStream_t stream, const DeviceBuffer& out, int count, int channels, const void* bias,
                    const void* residual, Activation activation) {
    const bool packed = channels % packWidth(out.storage) == 0;
    const auto launch = out.storage == Storage::Float16 ? (packed ? epilogue<Pack<__half>> : epilogue<Pack<__half, 1>>)
                                                        : (packed ? epilogue<Pack<float>> : epilogue<Pack<float, 1>>);
    launch(stream, out.data, count, channels, bias, residual, activation);
    check(cudaGetLastError(), "launching a kernel");
}

void launchStep(cudaStream_t stream, const StepKind& kind, const Binding& io) {
    const bool half = io.out.storage == Storage::Float16;
    const int width = packWidth(io.out.storage);
    const auto* pooling = std::get_if<PoolStep>(&kind);
    const auto* mapping = std::get_if<MapStep>(&kind);
    if (pooling && pooling->geometry.channelsLast && pooling->geometry.window.size[0] == 1 &&
        pooling->geometry.inChannels % width == 0 && io.in[0].storage == io.out.storage)
        (half ? pool<Pack<__half>> : pool<Pack<float>>)(stream, *pooling, io);
    else if (mapping && io.out.storage != Storage::Int8 && mapsInPacks(*mapping, width))
        (half                               ? map<Pack<__half>>
         : io.out.storage == Storage::UInt8 ? map<Pack<std::uint8_t, 4>>
                                            : map<Pack<float>>)(stream, *mapping, io);
    else if (const auto* conv = std::get_if<ConvStep>(&kind); conv && conv->usesIntegers)
        launchIntegerConv(stream, *conv, io);
    else
        launchItems(stream, kind, io);
    check(cudaGetLastError(), "launching a kernel");
}

} // namespace lamina::cuda
