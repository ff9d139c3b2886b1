// Attention in one kernel. A block takes some queries of one matrix through all keys, a tile at a time, and takes the
// softmax as the tiles come, so that no score reaches the memory.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/cuda/net/warp_mma.cuh"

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

template <int Lanes> __device__ float highestOf(float value) {
#pragma unroll
    for (int away = Lanes / 2; away > 0; away /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0u, value, away));
    return value;
}

template <int Lanes> __device__ float shareOf(const AttentionStep& s, float total) {
#pragma unroll
    for (int away = Lanes / 2; away > 0; away /= 2)
        total += __shfl_xor_sync(~0u, total, away);
    return total == 0 && s.zeroIfMasked ? 0 : 1 / total;
}

/// One matrix's operands, and the first query of this block.
template <class T> struct Head {
    __device__ Head(const AttentionStep& s, const Binding& io, int queriesPerBlock) {
        const int blocks = divideUp(s.queries, queriesPerBlock);
        const AttentionPlaces at = reinterpret_cast<const AttentionPlaces*>(io.table)[blockIdx.x / blocks];
        first = blockIdx.x % blocks * queriesPerBlock;
        query = static_cast<const T*>(io.in[0].data) + at.query;
        key = static_cast<const T*>(io.in[1].data) + at.key;
        value = static_cast<const T*>(io.in[2].data) + at.value;
        bias = static_cast<const float*>(io.in[3].data) + at.bias;
        out = static_cast<T*>(io.out.data) + at.out;
    }

    [[nodiscard]] __device__ float score(const AttentionStep& s, float product, int row, int column) const {
        if (column >= s.keys)
            return -INFINITY;
        return s.hasBias ? fmaf(product, s.scale, bias[min(row, s.queries - 1) * s.biasPitch + column])
                         : product * s.scale;
    }

    const T *query, *key, *value;
    const float* bias;
    T* out;
    int first;
};

/// Some rows of a matrix on their way to shared memory, with zeros beyond its edges.
template <class P, int Rows, int Depth> struct Tile {
    static constexpr int across = Depth / P::width;
    static constexpr int count = Rows * across / blockThreads;

    __device__ void fetch(const typename P::Element* matrix, int pitch, int first, int rows, int depth) {
#pragma unroll
        for (int i = 0; i < count; ++i) {
            const int row = first + (threadIdx.x + i * blockThreads) / across;
            const int column = threadIdx.x % across * P::width;
            const auto* from = reinterpret_cast<const P*>(matrix + std::ptrdiff_t(row) * pitch + column);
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
    const Head<typename P::Element> head(s, io, plainQueries);
    const int lane = threadIdx.x % 16;
    const int top = threadIdx.x / 16 * 4;
    awaitInputs();

    Tile<P, plainQueries, Depth> own;
    Tile<P, keys, Depth> next;
    own.fetch(head.query, s.queryPitch, head.first, s.queries, s.depth);
    next.fetch(head.key, s.keyPitch, 0, s.keys, s.depth);
    own.put(queries);
    RunningSoftmax softmax[4];
    float sums[4][ownColumns] = {};
    for (int first = 0; first < s.keys; first += keys) {
        next.put(rows);
        __syncthreads();
        next.fetch(head.value, s.valuePitch, first, s.keys, s.valueDepth);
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
                scores[q][k] = head.score(s, scores[q][k], head.first + top + q, first + lane + 16 * k);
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
        next.fetch(head.key, s.keyPitch, first + keys, s.keys, s.depth);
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
        const int row = head.first + top + q;
#pragma unroll
        for (int c = 0; c < ownColumns; ++c)
            if (const int column = (c / width * 16 + lane) * width + c % width;
                row < s.queries && column < s.valueDepth)
                head.out[row * s.outPitch + column] = sums[q][c] * share;
    }
}

constexpr int tensorQueries = 64;

__device__ unsigned halvesOf(float first, float second) {
    const __half2 pair = __floats2half2_rn(first, second);
    return *reinterpret_cast<const unsigned*>(&pair);
}

/// In fp16, on the tensor cores. A warp has sixteen queries, and its scores become the left factor where they lie.
template <int Depth>
__global__ void __launch_bounds__(blockThreads) tensorAttention(const __grid_constant__ AttentionStep s, Binding io) {
    constexpr int keys = 64;
    __shared__ __align__(16) __half keyRows[keys][Depth + 8];
    __shared__ __align__(16) __half valueRows[keys][Depth + 8];
    releaseNext();
    const Head<__half> head(s, io, tensorQueries);
    const int lane = threadIdx.x % 32;
    const int top = threadIdx.x / 32 * 16;
    const int row = head.first + top + lane / 4; // And the one eight below.
    awaitInputs();

    Tile<Pack<__half>, keys, Depth> nextKeys, nextValues;
    nextValues.fetch(head.query, s.queryPitch, head.first, s.queries, s.depth);
    nextKeys.fetch(head.key, s.keyPitch, 0, s.keys, s.depth);
    nextValues.put(valueRows);
    nextValues.fetch(head.value, s.valuePitch, 0, s.keys, s.valueDepth);
    __syncthreads();
    unsigned query[Depth / 16][4];
#pragma unroll
    for (int d = 0; d < Depth / 16; ++d)
        loadMatrices(query[d], sharedAddress(&valueRows[top + lane % 16][d * 16 + lane / 16 * 8]));

    RunningSoftmax softmax[2];
    float sums[Depth / 8][4] = {};
    for (int first = 0; first < s.keys; first += keys) {
        __syncthreads();
        nextKeys.put(keyRows);
        nextValues.put(valueRows);
        __syncthreads();
        nextKeys.fetch(head.key, s.keyPitch, first + keys, s.keys, s.depth);
        nextValues.fetch(head.value, s.valuePitch, first + keys, s.keys, s.valueDepth);
        if (head.first + top >= s.queries)
            continue;
        float scores[keys / 8][4] = {};
#pragma unroll
        for (int i = 0; i < Depth / 16 * keys / 16; ++i) {
            const int d = i / (keys / 16);
            const int k = i % (keys / 16);
            unsigned b[4];
            loadMatrices(b, sharedAddress(&keyRows[k * 16 + lane / 16 * 8 + lane % 8][d * 16 + lane / 8 % 2 * 8]));
            multiply(scores[2 * k], query[d], b[0], b[1]);
            multiply(scores[2 * k + 1], query[d], b[2], b[3]);
        }
#pragma unroll
        for (int half = 0; half < 2; ++half) {
            float highest = -INFINITY;
#pragma unroll
            for (int i = 0; i < keys / 4; ++i) {
                float& score = scores[i / 2][2 * half + i % 2];
                score = head.score(s, score, row + 8 * half, first + i / 2 * 8 + lane % 4 * 2 + i % 2);
                highest = fmaxf(highest, score);
            }
            const float kept = softmax[half].raise(highestOf<4>(highest));
#pragma unroll
            for (int i = 0; i < Depth / 4; ++i)
                sums[i / 2][2 * half + i % 2] *= kept;
#pragma unroll
            for (int i = 0; i < keys / 4; ++i)
                scores[i / 2][2 * half + i % 2] = softmax[half].weigh(scores[i / 2][2 * half + i % 2]);
        }
#pragma unroll
        for (int k = 0; k < keys / 16; ++k) {
            const float(&left)[4] = scores[2 * k];
            const float(&right)[4] = scores[2 * k + 1];
            const unsigned weights[4] = {halvesOf(left[0], left[1]), halvesOf(left[2], left[3]),
                                         halvesOf(right[0], right[1]), halvesOf(right[2], right[3])};
#pragma unroll
            for (int d = 0; d < Depth / 16; ++d) {
                unsigned b[4];
                loadTransposedMatrices(b, sharedAddress(&valueRows[k * 16 + lane % 16][d * 16 + lane / 16 * 8]));
                multiply(sums[2 * d], weights, b[0], b[1]);
                multiply(sums[2 * d + 1], weights, b[2], b[3]);
            }
        }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
        const float share = shareOf<4>(s, softmax[half].total);
#pragma unroll
        for (int d = 0; d < Depth / 8; ++d)
            if (const int column = d * 8 + lane % 4 * 2; row + 8 * half < s.queries && column < s.valueDepth)
                *reinterpret_cast<unsigned*>(head.out + (row + 8 * half) * s.outPitch + column) =
                    halvesOf(sums[d][2 * half] * share, sums[d][2 * half + 1] * share);
    }
}

template <int Depth> void launchAtDepth(const Lane& lane, const AttentionStep& s, const Binding& io) {
    // Every pitch and start is a multiple of its operand's depth.
    const bool half = io.out.storage == Storage::Float16;
    const int width = half ? 8 : 4;
    const bool packed = s.depth % width == 0 && s.valueDepth % width == 0;
    const auto kernel = half ? (packed ? tensorAttention<Depth> : plainAttention<Pack<__half, 1>, Depth>)
                             : (packed ? plainAttention<Pack<float>, Depth> : plainAttention<Pack<float, 1>, Depth>);
    const int blocks = s.batch * divideUp(s.queries, half && packed ? tensorQueries : plainQueries);
    launch(lane, kernel, {dim3(blocks), blockThreads}, s, io);
}

} // namespace

void launchAttention(const Lane& lane, const AttentionStep& step, const Binding& io) {
    const int depth = std::max(step.depth, step.valueDepth);
    (depth <= 32 ? launchAtDepth<32> : depth <= 64 ? launchAtDepth<64> : launchAtDepth<128>)(lane, step, io);
}

} // namespace lamina::cuda
