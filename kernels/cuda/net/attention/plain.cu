// Attention in fp32 arithmetic, for any storage and depth.
#include "kernels/cuda/net/attention/shared.cuh"
#include "kernels/cuda/net/own_kernels.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 128;

/// The running softmax of one query.
struct RunningSoftmax {
    float peak = -INFINITY;
    float total = 0; ///< Of this thread's keys.

    /// Takes the highest score of the next tile. Returns what earlier sums are to be multiplied by.
    __device__ float raise(float highest) {
        const float before = peak;
        peak = fmaxf(peak, highest);
        const float kept = __expf(before - level());
        total *= kept;
        return kept;
    }

    __device__ float weigh(float score) {
        const float weight = __expf(score - level());
        total += weight;
        return weight;
    }

    [[nodiscard]] __device__ float level() const { return peak == -INFINITY ? 0 : peak; }
};

/// Some rows of a matrix on their way to shared memory, with zeros beyond its edges.
template <class P, int Rows, int Depth> struct Tile {
    static constexpr int across = Depth / P::width;
    static constexpr int count = Rows * across / blockThreads;

    __device__ void fetch(const cuda::Rows<const typename P::Element>& matrix, int first, int rows, int depth) {
#pragma unroll
        for (int i = 0; i < count; ++i) {
            const int row = first + (threadIdx.x + i * blockThreads) / across;
            const int column = threadIdx.x % across * P::width;
            const auto* from = reinterpret_cast<const P*>(matrix[min(row, rows - 1)] + column);
            if constexpr (sizeof(P) >= 8)
                packs[i] = loadOrZeros(from, row < rows && column < depth);
            else
                packs[i] = row < rows && column < depth ? *from : P{};
        }
    }

    template <class Stored, int Pitch> __device__ void put(Stored (*shared)[Pitch]) const {
#pragma unroll
        for (int i = 0; i < count; ++i) {
            Pack<Stored, P::width> converted;
#pragma unroll
            for (int k = 0; k < P::width; ++k)
                converted.values[k] = Stored(packs[i].values[k]);
            Stored* to = &shared[(threadIdx.x + i * blockThreads) / across][threadIdx.x % across * P::width];
            *reinterpret_cast<decltype(converted)*>(to) = converted;
        }
    }

    P packs[count];
};

constexpr int plainQueries = 32;

/// In fp32, on the ordinary arithmetic units. Sixteen threads share four queries.
template <class P, int Depth>
__global__ void __launch_bounds__(blockThreads) plainAttention(const __grid_constant__ AttentionStep s, Binding io) {
    constexpr int keys = Depth > 64 ? 32 : 64;
    constexpr int ownKeys = keys / 16;
    constexpr int ownColumns = Depth / 16;
    constexpr int width = ownColumns < 4 ? ownColumns : 4;
    using Four = Pack<float, 4>;
    __shared__ __align__(16) float queries[plainQueries][Depth + 4];
    __shared__ __align__(16) float rows[keys][Depth + 4];
    __shared__ __align__(16) float weights[plainQueries][keys + 4];
    releaseNext();
    const int blocks = divideUp(s.queries, plainQueries);
    const Head<typename P::Element> head(s, io, blockIdx.x / blocks);
    const int firstQuery = blockIdx.x % blocks * plainQueries;
    const auto scoreOf = [&](float product, int row, int column) {
        const float* bias = static_cast<const float*>(io.in[3].data) + head.biasStart;
        return column >= s.keys ? -INFINITY
               : s.hasBias      ? fmaf(product, s.scale, bias[min(row, s.queries - 1) * s.biasPitch + column])
                                : product * s.scale;
    };
    const int lane = threadIdx.x % 16;
    const int top = threadIdx.x / 16 * 4;
    awaitInputs();

    Tile<P, plainQueries, Depth> own;
    Tile<P, keys, Depth> next;
    own.fetch(head.query, firstQuery, s.queries, s.depth);
    next.fetch(head.key, 0, s.keys, s.depth);
    own.put(queries);
    RunningSoftmax softmax[4];
    float sums[4][ownColumns] = {};
    for (int first = 0; first < s.keys; first += keys) {
        next.put(rows);
        __syncthreads();
        next.fetch(head.value, first, s.keys, s.valueDepth);
        float scores[4][ownKeys] = {};
#pragma unroll 4
        for (int d = 0; d < Depth; d += 4) {
            Four key[ownKeys];
#pragma unroll
            for (int k = 0; k < ownKeys; ++k)
                key[k] = *reinterpret_cast<const Four*>(&rows[lane + 16 * k][d]);
#pragma unroll
            for (int q = 0; q < 4; ++q) {
                const Four query = *reinterpret_cast<const Four*>(&queries[top + q][d]);
#pragma unroll
                for (int i = 0; i < 4 * ownKeys; ++i)
                    scores[q][i % ownKeys] += query.values[i / ownKeys] * key[i % ownKeys].values[i / ownKeys];
            }
        }
#pragma unroll
        for (int q = 0; q < 4; ++q) {
            float highest = -INFINITY;
#pragma unroll
            for (int k = 0; k < ownKeys; ++k) {
                scores[q][k] = scoreOf(scores[q][k], firstQuery + top + q, first + lane + 16 * k);
                highest = fmaxf(highest, scores[q][k]);
            }
            const float kept = softmax[q].raise(highestOf<16>(highest));
#pragma unroll
            for (float& sum : sums[q])
                sum *= kept;
#pragma unroll
            for (int k = 0; k < ownKeys; ++k)
                weights[top + q][lane + 16 * k] = softmax[q].weigh(scores[q][k]);
        }
        __syncthreads();
        next.put(rows);
        __syncthreads();
        next.fetch(head.key, first + keys, s.keys, s.depth);
#pragma unroll 2
        for (int k = 0; k < min(keys, s.keys - first); k += 4) {
            Four weight[4];
#pragma unroll
            for (int q = 0; q < 4; ++q)
                weight[q] = *reinterpret_cast<const Four*>(&weights[top + q][k]);
#pragma unroll
            for (int i = 0; i < 4 * ownColumns / width; ++i) {
                const int part = i / 4;
                const auto value =
                    *reinterpret_cast<const Pack<float, width>*>(&rows[k + i % 4][(part * 16 + lane) * width]);
#pragma unroll
                for (int c = 0; c < 4 * width; ++c)
                    sums[c / width][part * width + c % width] +=
                        weight[c / width].values[i % 4] * value.values[c % width];
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int q = 0; q < 4; ++q) {
        const float share = shareOf<16>(s, softmax[q].total);
        const int row = firstQuery + top + q;
#pragma unroll
        for (int c = 0; c < ownColumns; ++c)
            if (const int column = (c / width * 16 + lane) * width + c % width;
                row < s.queries && column < s.valueDepth)
                head.out[row][column] = sums[q][c] * share;
    }
}

template <int Depth> void launchAtDepth(const Lane& lane, const AttentionStep& s, const Binding& io) {
    // Every row then starts at a multiple of four.
    const bool packed = s.depth % 4 == 0 && s.valueDepth % 4 == 0;
    const auto kernel = io.out.storage == Storage::Float16 ? plainAttention<Pack<__half, 1>, Depth>
                        : packed                           ? plainAttention<Pack<float>, Depth>
                                                           : plainAttention<Pack<float, 1>, Depth>;
    const int blocks = s.batch * divideUp(s.queries, plainQueries);
    launch(lane, kernel, {dim3(blocks), blockThreads}, s, io);
}

} // namespace

void launchAttention(const Lane& lane, const AttentionStep& step, const Binding& io) {
    const int depth = std::max(step.depth, step.valueDepth);
    (depth <= 32 ? launchAtDepth<32> : depth <= 64 ? launchAtDepth<64> : launchAtDepth<128>)(lane, step, io);
}

} // namespace lamina::cuda
