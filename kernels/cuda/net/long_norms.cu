// Group and instance normalisation, and any other standardisation of runs too long for a warp. Blocks share each
// image's cells: one kernel leaves their moments, and the next adds those up and applies them.
// Cost: the input is read twice, and the output written once.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"

#include <algorithm>
#include <numeric>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int threads = 512;

/// Images of `cells` rows, each of `groups` times `span` channels. A thread keeps to one pack of channels.
struct Grouping {
    const void* in;
    DeviceBuffer out;
    int cells;
    int groups;
    Divisor span;
    Divisor packs;
    int parts; ///< The blocks of one image.
    float epsilon;
    bool centres;
};

template <class T> struct Share {
    static constexpr int width = Pack<T>::width;

    __device__ explicit Share(const Grouping& grouping)
        : g(grouping), channels(g.packs.value * width), rows(threads / g.packs.value), row(threadIdx.x),
          channel(g.packs.takeRemainder(row) * width), image(blockIdx.x / g.parts),
          first(static_cast<const T*>(g.in) + image * g.cells * channels) {}

    __device__ int groupOf(int i) const {
        int group = channel + i;
        g.span.takeRemainder(group);
        return group;
    }

    /// Moments are taken about a group's first element, so that a large mean costs no accuracy.
    __device__ float originOf(int group) const { return g.centres ? float(first[group * g.span.value]) : 0; }

    template <class Visit> __device__ void forCells(Visit visit) const {
        constexpr int together = 4;
        const int cells = row < rows ? g.cells : 0;
        for (int start = blockIdx.x % g.parts * rows * together + row; start < cells;
             start += g.parts * rows * together) {
            Pack<T> packs[together];
#pragma unroll
            for (int i = 0; i < together; ++i)
                packs[i] =
                    loadOrZeros(reinterpret_cast<const Pack<T>*>(first + (start + i * rows) * channels + channel),
                                start + i * rows < cells);
#pragma unroll
            for (int i = 0; i < together; ++i) {
                float values[width];
                loadAs<T>(packs + i, 0, values);
                if (start + i * rows < cells)
                    visit(start + i * rows, values);
            }
        }
    }

    const Grouping& g;
    int channels;
    int rows;
    int row;
    int channel;
    int image;
    const T* first;
};

/// Calls `keep(group, sum)` with the sum of `termAt(group, i)` over `count` terms. Some lanes share each group.
template <class Term, class Keep> __device__ void sumEach(int groups, int count, Term termAt, Keep keep) {
    const int team = groups <= 32 ? 32 : groups <= 128 ? 4 : 1;
    for (int firstGroup = 0; firstGroup < groups; firstGroup += threads / team) {
        const int group = firstGroup + threadIdx.x / team;
        float2 sum{};
#pragma unroll 4
        for (int i = threadIdx.x % team; i < count && group < groups; i += team) {
            const float2 term = termAt(group, i);
            sum = {sum.x + term.x, sum.y + term.y};
        }
        for (int away = team / 2; away > 0; away /= 2)
            sum = {sum.x + __shfl_xor_sync(~0u, sum.x, away), sum.y + __shfl_xor_sync(~0u, sum.y, away)};
        if (group < groups && threadIdx.x % team == 0)
            keep(group, sum);
    }
}

template <class T>
__global__ void __launch_bounds__(threads) momentsKernel(const __grid_constant__ Grouping g, float2* moments) {
    constexpr int width = Pack<T>::width;
    __shared__ float2 sums[threads * width];
    releaseNext();
    const Share<T> share(g);
    awaitInputs();
    float origins[width];
    float2 own[width] = {};
#pragma unroll
    for (int i = 0; i < width; ++i)
        origins[i] = share.originOf(share.groupOf(i));
    share.forCells([&](int /*cell*/, const float(&values)[width]) {
#pragma unroll
        for (int i = 0; i < width; ++i) {
            const float x = values[i] - origins[i];
            own[i] = {own[i].x + x, own[i].y + x * x};
        }
    });
    // Where a pack lies within one group, the thread adds it up itself.
    const int kept = g.span.value % width == 0 ? 1 : width;
#pragma unroll
    for (int i = 1; i < width; ++i)
        own[0] = kept == 1 ? float2{own[0].x + own[i].x, own[0].y + own[i].y} : own[0];
#pragma unroll
    for (int i = 0; i < width; ++i)
        if (i < kept)
            sums[threadIdx.x * kept + i] = own[i];
    __syncthreads();
    const int span = g.span.value * kept / width;
    sumEach(
        g.groups, share.rows * span,
        [&](int group, int i) { return sums[(i / span * g.groups + group) * span + i % span]; },
        [&](int group, float2 sum) { moments[blockIdx.x * g.groups + group] = sum; });
}

template <class T>
__global__ void __launch_bounds__(threads)
    standardiseKernel(const __grid_constant__ Grouping g, const float2* moments) {
    constexpr int width = Pack<T>::width;
    __shared__ float2 terms[threads * width]; // A mean and a scale for each group.
    releaseNext();
    const Share<T> share(g);
    awaitInputs();
    sumEach(
        g.groups, g.parts,
        [&](int group, int part) { return moments[(share.image * g.parts + part) * g.groups + group]; },
        [&](int group, float2 sum) {
            const float count = float(g.cells) * float(g.span.value);
            const float mean = g.centres ? sum.x / count : 0;
            terms[group] = {mean + share.originOf(group), rsqrtf(fmaxf(sum.y / count - mean * mean, 0) + g.epsilon)};
        });
    __syncthreads();
    float2 own[width];
#pragma unroll
    for (int i = 0; i < width; ++i)
        own[i] = terms[share.groupOf(i)];
    share.forCells([&](int cell, float(&values)[width]) {
#pragma unroll
        for (int i = 0; i < width; ++i)
            values[i] = (values[i] - own[i].x) * own[i].y;
        storeReals(g.out, (share.image * g.cells + cell) * share.channels + share.channel, values);
    });
}

} // namespace

Candidates longNormCandidates(const NormaliseStep& s, const Binding& io, const Gpu& gpu) {
    const int width = 16 / bytesOf(io.in[0].storage);
    // One contiguous run is cut into rows.
    const int cut = s.inner == 1 ? std::gcd(s.length, 256) : 1;
    const int span = std::max(s.span, 1) * cut;
    const int packs = s.inner * span / width;
    if ((s.norm != NormStandard && s.norm != NormRootMeanSquare) || s.hasScale || s.inner * span % width != 0 ||
        packs > threads || (s.span == 0 && s.length <= (s.inner == 1 ? 2048 : 32)))
        return {};
    const int images = io.items / s.inner;
    const int most = divideUp(s.length / cut, threads / packs * 4);
    const Grouping grouping{io.in[0].data,
                            io.out,
                            s.length / cut,
                            s.inner,
                            Divisor(span),
                            Divisor(packs),
                            std::min({most, 128, divideUp(2 * gpu.multiprocessors, images)}),
                            s.epsilon,
                            s.norm == NormStandard};
    const bool half = width == 8;
    const auto run = [=](const Lane& lane) {
        const LaunchShape shape{dim3(images * grouping.parts), threads};
        auto* moments = static_cast<float2*>(lane.workspace);
        launch(lane, half ? momentsKernel<__half> : momentsKernel<float>, shape, grouping, moments);
        launch(lane, half ? standardiseKernel<__half> : standardiseKernel<float>, shape, grouping, moments);
    };
    return {{"long", "", [=] { return Kernel{run, std::size_t(io.items) * grouping.parts * sizeof(float2)}; }}};
}

} // namespace lamina::cuda
