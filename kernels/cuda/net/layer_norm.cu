// Layer normalisation of contiguous rows. A warp holds a row in its registers, so that it reads it once.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int rowsPerBlock = 4;
constexpr int width = 4;
constexpr int mostPacks = 16;

__device__ float warpMean(float sum, int count) {
#pragma unroll
    for (int away = 16; away > 0; away /= 2)
        sum += __shfl_xor_sync(~0u, sum, away);
    return sum / float(count);
}

template <class T, int Packs> __global__ void layerNormKernel(const __grid_constant__ NormaliseStep s, Binding io) {
    releaseNext();
    awaitInputs();
    const int row = blockIdx.x * rowsPerBlock + threadIdx.x / 32;
    if (row >= io.items)
        return;
    const auto columnOf = [](int pack) { return (pack * 32 + int(threadIdx.x % 32)) * width; };
    const T* in = static_cast<const T*>(io.in[0].data) + row * s.length;
    float x[Packs][width];
    float sum = 0;
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
        const auto pack =
            loadOrZeros(reinterpret_cast<const Pack<T, width>*>(in + columnOf(p)), columnOf(p) < s.length);
#pragma unroll
        for (int i = 0; i < width; ++i)
            sum += x[p][i] = float(pack.values[i]);
    }
    const float mean = s.norm == NormStandard ? warpMean(sum, s.length) : 0;
    float squares = 0;
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
#pragma unroll
        for (float& value : x[p]) {
            value = columnOf(p) < s.length ? value - mean : 0;
            squares += value * value;
        }
    }
    const float by = 1 / sqrtf(warpMean(squares, s.length) + s.epsilon);
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
        if (columnOf(p) >= s.length)
            return;
        Pack<float> scale{{1, 1, 1, 1}};
        Pack<float> shift{};
        if (s.hasScale) {
            scale = static_cast<const Pack<float>*>(io.in[1].data)[columnOf(p) / width];
            shift = static_cast<const Pack<float>*>(io.in[2].data)[columnOf(p) / width];
        }
#pragma unroll
        for (int i = 0; i < width; ++i)
            x[p][i] = x[p][i] * by * scale.values[i] + shift.values[i];
        store(io.out, row * s.length + columnOf(p), x[p]);
    }
}

template <class T> auto kernelFor(int packs) {
    return packs <= 2 ? layerNormKernel<T, 2> : packs <= 6 ? layerNormKernel<T, 6> : layerNormKernel<T, mostPacks>;
}

} // namespace

bool launchIfLayerNorm(const Lane& lane, const NormaliseStep& s, const Binding& io) {
    const int packs = divideUp(s.length, 32 * width);
    if ((s.norm != NormStandard && s.norm != NormRootMeanSquare) || s.inner != 1 || s.length % width != 0 ||
        packs > mostPacks)
        return false;
    launch(lane, io.in[0].storage == Storage::Float16 ? kernelFor<__half>(packs) : kernelFor<float>(packs),
           {dim3(divideUp(io.items, rowsPerBlock)), 32 * rowsPerBlock}, s, io);
    return true;
}

} // namespace lamina::cuda
