// Steps with a thread for each few neighbouring outputs: maps, chains of them, gathers and interpolation.
#include "kernels/cuda/net/any_activation.cuh"
#include "kernels/cuda/net/own_kernels.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 256;

/// The output's axes, of which the last counts packs.
struct Walk {
    Walk(int axes, const int* extents, int width, int items, bool fromEnd)
        : rank(axes), packs(items / width), backwards(fromEnd) {
        for (int axis = 0; axis < rank; ++axis)
            extent[axis] = Divisor(extents[axis] / (axis == rank - 1 ? width : 1));
    }

    [[nodiscard]] LaunchShape shape() const { return {dim3(divideUp(packs, blockThreads)), blockThreads}; }
    [[nodiscard]] __device__ unsigned pack() const { return blockNumber(backwards) * blockThreads + threadIdx.x; }

    /// Calls `visit(axis, index)` for the first element of this thread's pack, from the last axis on.
    template <int Width, class Visit> __device__ void locate(Visit visit) const {
        int rest = int(min(pack(), unsigned(packs - 1)));
        for (int axis = rank - 1, scale = Width; axis >= 0; --axis, scale = 1)
            visit(axis, extent[axis].takeRemainder(rest) * scale);
    }

    int rank;
    int packs;
    bool backwards;
    Divisor extent[8];
};

struct Mapping {
    ChainStep chain;
    int outStride[8];
    int outOffset;
};

template <int N> __device__ void combineAll(Combine how, float (&a)[N], const float (&b)[N], const float (&c)[N]) {
    const auto each = [&](Combine known) {
#pragma unroll
        for (int i = 0; i < N; ++i)
            a[i] = combine(known, a[i], b[i], c[i]);
    };
    switch (how) {
    case TakeFirst: break;
    case CombineAdd: each(CombineAdd); break;
    case CombineSub: each(CombineSub); break;
    case CombineMul: each(CombineMul); break;
    case CombineDiv: each(CombineDiv); break;
    case CombineMulAdd: each(CombineMulAdd); break;
    case CombinePRelu: each(CombinePRelu); break;
    case CombineSelect: each(CombineSelect); break;
    case CombineQuantise: each(CombineQuantise); break;
    case CombineDequantise: each(CombineDequantise); break;
    default:
#pragma unroll
        for (int i = 0; i < N; ++i)
            a[i] = combineRarely(how, a[i], b[i], c[i]);
    }
}

/// Each input is contiguous along the last axis or, if its stride there is zero, constant. Unless `Chained`, there is
/// one link, which takes the inputs in order.
template <int Width, bool Chained>
__global__ void __launch_bounds__(blockThreads)
    mapKernel(const __grid_constant__ Mapping m, const __grid_constant__ Walk walk,
              const __grid_constant__ Binding io) {
    constexpr int inputs = Chained ? 4 : 3;
    const ChainStep& s = m.chain;
    releaseNext();
    int from[inputs] = {};
    int to = m.outOffset;
    walk.locate<Width>([&](int axis, int at) {
#pragma unroll
        for (int k = 0; k < inputs; ++k)
            from[k] += at * s.inStride[k][axis];
        to += at * m.outStride[axis];
    });
    awaitInputs();
    float x[inputs][Width] = {};
#pragma unroll
    for (int k = 0; k < inputs; ++k) {
        if (k < s.inputCount && s.inStride[k][s.rank - 1] != 0) {
            load(io.in[k], from[k], x[k]);
        } else if (k < s.inputCount) {
            float one[1];
            load(io.in[k], from[k], one);
#pragma unroll
            for (float& value : x[k])
                value = one[0];
        }
    }
    float result[Width] = {};
#pragma unroll 1
    for (int turn = 0; turn < (Chained ? s.linkCount : 1); ++turn) {
        const ChainLink& link = s.links[turn];
        float operands[3][Width];
#pragma unroll
        for (int k = 0; k < 3; ++k) {
            const auto take = [&](const float(&values)[Width]) { memcpy(operands[k], values, sizeof values); };
            switch (Chained ? link.source[k] : k) {
            case 0: take(x[0]); break;
            case 1: take(x[1]); break;
            case 2: take(x[2]); break;
            case 3: take(x[inputs - 1]); break;
            case ChainPrevious: take(result); break;
            default:
#pragma unroll
                for (float& value : operands[k])
                    value = link.scalar[k];
            }
        }
        combineAll(link.combine, operands[0], operands[1], operands[2]);
        activateAll(link.activation, operands[0]);
        memcpy(result, operands[0], sizeof result);
    }
    if (walk.pack() < walk.packs)
        store(io.out, to, result);
}

bool mapsInPacks(const Mapping& m, int width) {
    const ChainStep& s = m.chain;
    const int last = s.rank - 1;
    const auto aligned = [&](const int* strides) {
        return strides[last] == 1 && std::all_of(strides, strides + last, [&](int by) { return by % width == 0; });
    };
    for (int k = 0; k < s.inputCount; ++k)
        if (s.inStride[k][last] != 0 && !aligned(s.inStride[k]))
            return false;
    return s.extent[last] % width == 0 && m.outOffset % width == 0 && aligned(m.outStride);
}

template <bool Chained> void launchMapping(const Lane& lane, const Mapping& m, const Binding& io) {
    const int width = bytesOf(io.out.storage) < 4 && mapsInPacks(m, 8) ? 8 : mapsInPacks(m, 4) ? 4 : 1;
    const Walk walk(m.chain.rank, m.chain.extent, width, io.items, lane.backwards);
    launch(lane,
           width == 8   ? mapKernel<8, Chained>
           : width == 4 ? mapKernel<4, Chained>
                        : mapKernel<1, Chained>,
           walk.shape(), m, walk, io);
}

template <int Width>
__global__ void __launch_bounds__(blockThreads)
    gatherKernel(const __grid_constant__ GatherStep s, const __grid_constant__ Walk walk, Binding io) {
    releaseNext();
    int from = 0;
    int signs = 0;
    walk.locate<Width>([&](int axis, int at) {
        const int offset = __ldg(io.table + s.tableStart[axis] + at);
        from += offset;
        signs |= offset;
    });
    awaitInputs();
    if (walk.pack() >= walk.packs)
        return;
    float values[Width];
#pragma unroll
    for (float& value : values)
        value = s.fill;
    if (signs >= 0)
        loadReals(io.in[0], from, values);
    int row = int(walk.pack());
    const int to = s.outPitch == 0 ? row * Width : walk.extent[s.rank - 1].takeRemainder(row) * Width;
    storeReals(io.out, s.outPitch == 0 ? to : row * s.outPitch + to, values);
}

template <int Width>
__global__ void __launch_bounds__(blockThreads)
    interpolateKernel(const __grid_constant__ InterpolateStep s, const __grid_constant__ Walk walk, Binding io) {
    releaseNext();
    int outer = int(min(walk.pack(), unsigned(walk.packs - 1)));
    const int inner = walk.extent[2].takeRemainder(outer) * Width;
    const int first = walk.extent[1].takeRemainder(outer) * s.taps;
    const int start = outer * s.inLength * s.inner + inner;
    awaitInputs();
    float sums[Width] = {};
#pragma unroll 2
    for (int tap = first; tap < first + s.taps; ++tap) {
        const float weight = __ldg(static_cast<const float*>(io.in[1].data) + tap);
        float values[Width];
        loadReals(io.in[0], start + __ldg(io.table + tap) * s.inner, values);
#pragma unroll
        for (int i = 0; i < Width; ++i)
            sums[i] += weight * values[i];
    }
    if (walk.pack() < walk.packs)
        storeReals(io.out, int(walk.pack()) * Width, sums);
}

} // namespace

void launchMap(const Lane& lane, const MapStep& s, const Binding& io) {
    Mapping m{{.rank = s.rank, .inputCount = s.inputCount, .links = {{s.combine, s.activation}}}, {}, s.outOffset};
    std::ranges::copy(s.extent, m.chain.extent);
    std::ranges::copy(s.outStride, m.outStride);
    for (int k = 0; k < 3; ++k)
        std::ranges::copy(s.inStride[k], m.chain.inStride[k]);
    if (mapsInPacks(m, 4) || !launchIfTranspose(lane, s, io))
        launchMapping<false>(lane, m, io);
}

void launchChain(const Lane& lane, const ChainStep& s, const Binding& io) {
    Mapping m{s};
    for (int axis = s.rank - 1, stride = 1; axis >= 0; stride *= s.extent[axis--])
        m.outStride[axis] = stride;
    launchMapping<true>(lane, m, io);
}

void launchGather(const Lane& lane, const GatherStep& s, const Binding& io) {
    const int width = std::min(s.grain, 16 / bytesOf(io.out.storage));
    const Walk walk(s.rank, s.extent, width, io.items, lane.backwards);
    launch(lane,
           width == 8   ? gatherKernel<8>
           : width == 4 ? gatherKernel<4>
                        : gatherKernel<1>,
           walk.shape(), s, walk, io);
}

void launchInterpolation(const Lane& lane, const InterpolateStep& s, const Binding& io) {
    const int width = s.inner % 8 == 0 ? 8 : s.inner % 4 == 0 ? 4 : 1;
    const int extents[] = {io.items / s.inner / s.outLength, s.outLength, s.inner};
    const Walk walk(3, extents, width, io.items, lane.backwards);
    launch(lane,
           width == 8   ? interpolateKernel<8>
           : width == 4 ? interpolateKernel<4>
                        : interpolateKernel<1>,
           walk.shape(), s, walk, io);
}

} // namespace lamina::cuda
