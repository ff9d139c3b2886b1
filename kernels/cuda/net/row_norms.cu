// Layer normalisation and softmax of contiguous rows. Some lanes of a warp hold a row in their registers, so that they
// read it once.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"

#include <bit>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 128;
constexpr int mostValues = 64; ///< In one lane.

template <bool Largest> __device__ float acrossLanes(float value, int lanes) {
#pragma unroll
    for (int away = 16; away > 0; away /= 2) {
        const float other = __shfl_xor_sync(~0u, value, away);
        value = away >= lanes ? value : Largest ? fmaxf(value, other) : value + other;
    }
    return value;
}

template <class T, int Packs>
__global__ void __launch_bounds__(blockThreads)
    rowNormKernel(const __grid_constant__ NormaliseStep s, Binding io, int laneBits, bool backwards) {
    constexpr int width = Pack<T>::width;
    releaseNext();
    const int lanes = 1 << laneBits;
    const int row = (blockNumber(backwards) * blockThreads + threadIdx.x) >> laneBits;
    const auto columnOf = [&](int pack) { return (pack * lanes + int(threadIdx.x & (lanes - 1))) * width; };
    const auto termsAt = [&](int input, int pack) {
        return static_cast<const float*>(io.in[input].data) + columnOf(pack);
    };
    for (int p = 0; s.hasScale && threadIdx.x < lanes && p < Packs && columnOf(p) < s.length; ++p) {
        prefetch(termsAt(1, p));
        prefetch(termsAt(2, p));
    }
    awaitInputs();
    const T* in = static_cast<const T*>(io.in[0].data) + min(row, io.items - 1) * s.length;
    float x[Packs][width];
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
        const auto pack = loadOrZeros(reinterpret_cast<const Pack<T>*>(in + columnOf(p)), columnOf(p) < s.length);
        loadAs<T>(&pack, 0, x[p]);
    }
    const auto each = [&](auto visit) {
#pragma unroll
        for (int p = 0; p < Packs; ++p) {
            if (columnOf(p) >= s.length)
                continue;
#pragma unroll
            for (float& value : x[p])
                visit(value);
        }
    };
    float sum = 0;
    float by = 1;
    if (s.norm == NormSoftmax) {
        float peak = -INFINITY;
        each([&](float value) { peak = fmaxf(peak, value); });
        peak = acrossLanes<true>(peak, lanes);
        each([&](float& value) { sum += value = sizeof(T) == 2 ? __expf(value - peak) : expf(value - peak); });
        by = 1 / acrossLanes<false>(sum, lanes);
    } else {
        each([&](float value) { sum += value; });
        const float mean = s.norm == NormStandard ? acrossLanes<false>(sum, lanes) / float(s.length) : 0;
        float squares = 0;
        each([&](float& value) {
            value -= mean;
            squares += value * value;
        });
        by = rsqrtf(acrossLanes<false>(squares, lanes) / float(s.length) + s.epsilon);
    }
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
        if (columnOf(p) >= s.length || row >= io.items)
            return;
#pragma unroll
        for (float& value : x[p])
            value *= by;
        if (s.hasScale) {
            float scale[width];
            float shift[width];
            loadAs<float>(termsAt(1, p), 0, scale);
            loadAs<float>(termsAt(2, p), 0, shift);
#pragma unroll
            for (int i = 0; i < width; ++i)
                x[p][i] = x[p][i] * scale[i] + shift[i];
        }
        storeReals(io.out, row * s.length + columnOf(p), x[p]);
    }
}

template <class T> auto kernelFor(int packs) {
    return packs <= 2   ? rowNormKernel<T, 2>
           : packs <= 3 ? rowNormKernel<T, 3>
           : packs <= 6 ? rowNormKernel<T, 6>
                        : rowNormKernel<T, mostValues / Pack<T>::width>;
}

} // namespace

bool launchIfRowNorm(const Lane& lane, const NormaliseStep& s, const Binding& io) {
    const int width = 16 / bytesOf(io.in[0].storage);
    if (s.norm == NormLogSoftmax || s.inner != 1 || s.length % width != 0 || s.length > 32 * mostValues)
        return false;
    // Three loads in flight for each lane, unless rows are too few to keep the GPU busy.
    const int packs = s.length / width;
    const int lanes = std::min(32, int(std::bit_ceil(unsigned(divideUp(packs, io.items > 4096 ? 3 : 1)))));
    const int own = divideUp(packs, lanes);
    launch(lane, io.in[0].storage == Storage::Float16 ? kernelFor<__half>(own) : kernelFor<float>(own),
           {dim3(divideUp(io.items, blockThreads / lanes)), blockThreads}, s, io, std::countr_zero(unsigned(lanes)),
           lane.backwards);
    return true;
}

} // namespace lamina::cuda
