// Attention in fp16, on the tensor cores. A warp has one or two strips of sixteen queries, and its scores become the
// left factor where they lie. Keys and values pass through a ring in shared memory.
#include "kernels/cuda/net/attention/strip.cuh"
#include "kernels/cuda/net/warp_mma.cuh"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int tileKeys = 64;
constexpr int mostWarps = 8;

struct Tiling {
    AttentionStep step;
    ArrangedBias bias;
    Divisor blocksPerMatrix;
    int stages; ///< 1, 2 or 4.
    bool backwards;
};

__global__ void arrangeBias(const float* from, ArrangedBias to, int keys, int packs) {
    awaitInputs();
    const int pack = blockIdx.x * blockDim.x + threadIdx.x;
    if (pack >= packs)
        return;
    const int tile = pack / 32;
    Pack<__half> values;
    for (int i = 0; i < 8; ++i) {
        const int row = min(tile / to.columns % to.strips * 16 + pack % 32 / 4 + i / 2 % 2 * 8, to.rows - 1);
        const int key = min(tile % to.columns * 16 + i / 4 * 8 + pack % 4 * 2 + i % 2, keys - 1);
        const float bias = from[(tile / to.columns / to.strips * to.rows + row) * keys + key];
        values.values[i] = isinf(bias) ? bias : atMost(atLeast(bias, -65504.f), 65504.f);
    }
    static_cast<Pack<__half>*>(to.data)[pack] = values;
}

template <int Depth, int Strips> class Block {
    static constexpr int pitch = Depth + 8; // The extra halves spread eight rows over all banks.
    static constexpr int across = Depth / 8;
    static constexpr int stepKeys = tileKeys / Strips;
    using Line = __half[pitch];

public:
    __device__ Block(const Tiling& tiling, const Binding& io, void* shared, int matrix, int part)
        : t(tiling), s(t.step), m_head(s, io, matrix), m_lane(threadIdx.x % 32), m_ring(static_cast<Line*>(shared)),
          m_own(m_ring + t.stages * 2 * tileKeys + threadIdx.x / 32 * 16 * Strips),
          m_first((part * blockDim.x + threadIdx.x) / 32 * 16 * Strips) {
#pragma unroll
        for (int i = 0; i < Strips; ++i) {
            m_bias[i] = biasOfStrip(t.bias, m_head.biasStart, m_first / 16 + i);
            for (int column = 0; s.hasBias && column < min(t.bias.columns, 4); ++column)
                prefetch(m_bias[i] + column * 32);
        }
    }

    __device__ void run() {
        awaitInputs();
        fetch(m_own, m_head.query, m_first, 16 * Strips, s.queries, s.depth, m_lane, 32);
        for (int stage = 0; stage < max(t.stages - 1, 1); ++stage)
            fetchTile(stage);
        for (int tile = 0; tile * tileKeys < s.keys; ++tile) {
            if (t.stages == 4)
                awaitCopies<2>();
            else
                awaitCopies<0>();
            __syncthreads();
            if (t.stages > 1)
                fetchTile(tile + t.stages - 1);
            if (m_first < s.queries)
                takeTile(tile);
        }
        if (m_first < s.queries)
            finish();
    }

private:
    /// With zeros beyond the matrix's edges.
    __device__ static void fetch(Line* to, const Rows<const __half>& from, int first, int count, int rows, int depth,
                                 unsigned member, unsigned members) {
        const int column = member % across * 8;
#pragma unroll 1
        for (int row = member / across; row < count; row += members / across)
            copyOrZeros(&to[row][column], from[min(first + row, rows - 1)] + column,
                        first + row < rows && column < depth);
    }

    __device__ Line* stageOf(int tile) const { return m_ring + (tile & (t.stages - 1)) * 2 * tileKeys; }

    __device__ void fetchTile(int tile) const {
        const int first = tile * tileKeys;
        const int count = min(tileKeys, (s.keys - first + 15) & ~15);
        fetch(stageOf(tile), m_head.key, first, count, s.keys, s.depth, threadIdx.x, blockDim.x);
        fetch(stageOf(tile) + tileKeys, m_head.value, first, count, s.keys, s.valueDepth, threadIdx.x, blockDim.x);
        commitCopies();
    }

    __device__ void takeTile(int tile) {
        if (tile == 0) {
#pragma unroll
            for (int i = 0; i < Strips * Depth / 16; ++i)
                loadMatrices(m_queries[i % Strips][i / Strips],
                             sharedAddress(&m_own[i % Strips * 16 + m_lane % 16][i / Strips * 16 + m_lane / 16 * 8]));
        }
#pragma unroll 1
        for (int row = 0; row < tileKeys && tile * tileKeys + row < s.keys; row += stepKeys) {
            if (const int first = tile * tileKeys + row; first + stepKeys <= s.keys)
                takeKeys<false>(stageOf(tile) + row, first);
            else
                takeKeys<true>(stageOf(tile) + row, first);
        }
    }

    /// Four of a lane's sums, for eight columns.
    __device__ static auto octet(float* sums, int index) -> float (&)[4] {
        return reinterpret_cast<float(&)[4]>(sums[index * 4]);
    }

    template <bool Last> __device__ void takeKeys(const Line* keys, int first) {
        float scores[Strips][stepKeys / 2] = {};
#pragma unroll
        for (int i = 0; i < Strips; ++i)
            if (s.hasBias)
                startFromBias(s, m_bias[i], first, scores[i]);
#pragma unroll
        for (int k = 0; k < stepKeys / 16; ++k) {
            if (Last && first + k * 16 >= s.keys)
                break;
#pragma unroll
            for (int d = 0; d < Depth / 16; ++d) {
                unsigned b[4];
                loadMatrices(b,
                             sharedAddress(&keys[k * 16 + m_lane / 16 * 8 + m_lane % 8][d * 16 + m_lane / 8 % 2 * 8]));
#pragma unroll
                for (int i = 0; i < 2 * Strips; ++i)
                    multiply(octet(scores[i / 2], 2 * k + i % 2), m_queries[i / 2][d], b[i % 2 * 2], b[i % 2 * 2 + 1]);
            }
        }
        unsigned weights[Strips][stepKeys / 16][4];
#pragma unroll
        for (int i = 0; i < Strips; ++i) {
            if constexpr (Last)
                hideKeysFrom(s.keys - first, scores[i]);
            m_strips[i].weigh(s.scale, scores[i], weights[i]);
        }
#pragma unroll
        for (int k = 0; k < stepKeys / 16; ++k) {
            if (Last && first + k * 16 >= s.keys)
                break;
#pragma unroll
            for (int d = 0; d < Depth / 16; ++d) {
                unsigned b[4];
                loadTransposedMatrices(b,
                                       sharedAddress(&keys[tileKeys + k * 16 + m_lane % 16][d * 16 + m_lane / 16 * 8]));
#pragma unroll
                for (int i = 0; i < 2 * Strips; ++i)
                    multiply(octet(m_strips[i / 2].sums, 2 * d + i % 2), weights[i / 2][k], b[i % 2 * 2],
                             b[i % 2 * 2 + 1]);
            }
        }
    }

    /// Outputs take the place of the warp's queries, and leave from there in whole packs.
    __device__ void finish() {
#pragma unroll
        for (int strip = 0; strip < Strips; ++strip) {
            unsigned words[Depth / 16][4];
            m_strips[strip].finish(s, words);
#pragma unroll
            for (int i = 0; i < Depth / 4; ++i)
                reinterpret_cast<unsigned&>(m_own[strip * 16 + i % 2 * 8 + m_lane / 4][i / 2 * 8 + m_lane % 4 * 2]) =
                    words[i / 4][i % 4];
        }
        __syncwarp();
        const int column = m_lane % across * 8;
#pragma unroll
        for (int i = 0; i < Strips * across / 2; ++i)
            if (const int row = (i * 32 + m_lane) / across; m_first + row < s.queries && column < s.valueDepth)
                *reinterpret_cast<uint4*>(m_head.out[m_first + row] + column) =
                    *reinterpret_cast<const uint4*>(&m_own[row][column]);
    }

    const Tiling& t;
    const AttentionStep& s;
    Head<__half> m_head;
    unsigned m_lane;
    Line* m_ring;
    Line* m_own;
    int m_first;
    const Pack<__half>* m_bias[Strips];
    unsigned m_queries[Strips][Depth / 16][4];
    Strip<Depth> m_strips[Strips];
};

template <int Depth, int Strips>
__global__ void __launch_bounds__(mostWarps * 32, Depth* Strips <= 32    ? 3
                                                  : Depth * Strips <= 64 ? 2
                                                                         : 1)
    tensorAttention(const __grid_constant__ Tiling t, const __grid_constant__ Binding io) {
    extern __shared__ __align__(16) char shared[];
    releaseNext();
    int matrix = blockNumber(t.backwards);
    const int part = t.blocksPerMatrix.takeRemainder(matrix);
    Block<Depth, Strips>(t, io, shared, matrix, part).run();
}

auto kernelFor(int depth, int strips) {
    return depth == 128  ? tensorAttention<128, 1>
           : depth == 64 ? (strips == 1 ? tensorAttention<64, 1> : tensorAttention<64, 2>)
                         : (strips == 1 ? tensorAttention<32, 1> : tensorAttention<32, 2>);
}

} // namespace

Kernel withBias(const Attending& a, const std::function<void(const Lane&, const ArrangedBias&)>& attend) {
    const AttentionStep& s = a.step;
    if (!s.hasBias)
        return {[=](const Lane& lane) { attend(lane, {}); }};
    const int rows = s.biasPitch != 0 ? s.queries : 1;
    const ArrangedBias layout{nullptr, Divisor(rows * s.keys), rows, divideUp(rows, 16), divideUp(s.keys, 16)};
    const int packs = int(a.bias.count) / (rows * s.keys) * layout.strips * layout.columns * 32;
    const auto arrange = [=, from = static_cast<const float*>(a.io.in[3].data), keys = s.keys](const Lane& lane,
                                                                                               void* memory) {
        ArrangedBias bias = layout;
        bias.data = memory;
        launch(lane, arrangeBias, {dim3(divideUp(packs, 256)), 256}, from, bias, keys, packs);
        return bias;
    };
    if (!a.bias.constant)
        return {[=](const Lane& lane) { attend(lane, arrange(lane, lane.workspace)); }, std::size_t(packs) * 16};
    const std::shared_ptr<void> kept = allocate<uint4>(packs);
    const ArrangedBias bias = arrange({cudaStreamPerThread}, kept.get());
    check(cudaStreamSynchronize(cudaStreamPerThread), "arranging a bias");
    return {[kept, bias, attend](const Lane& lane) { attend(lane, bias); }};
}

Candidates tensorCandidates(const Attending& a) {
    const AttentionStep& s = a.step;
    if (!a.suitsTensorCores())
        return {};
    const int widest = std::max(s.depth, s.valueDepth);
    const int depth = widest <= 32 ? 32 : widest <= 64 ? 64 : 128;
    const int tiles = divideUp(s.keys, tileKeys);
    Candidates candidates;
    for (const auto& [strips, most, ring] :
         {std::array{1, 4, 2}, {1, 8, 2}, {1, 8, 4}, {1, 4, 4}, {1, 2, 4}, {2, 4, 2}, {2, 8, 4}, {2, 2, 2}}) {
        const int blocks = divideUp(s.queries, 16 * strips * most);
        const int warps = divideUp(s.queries, 16 * strips * blocks);
        const int stages = tiles == 1 ? 1 : ring;
        const int bytes = (stages * 2 * tileKeys + warps * 16 * strips) * (depth + 8) * 2;
        const std::string variant = std::to_string(warps) + "×" + std::to_string(16 * strips) + " queries, " +
                                    std::to_string(stages) + " stages";
        if (depth * strips > 128 || bytes > a.gpu.sharedBytesPerBlock ||
            std::ranges::count(candidates, variant, &Candidate::variant) > 0)
            continue;
        const auto kernel = kernelFor(depth, strips);
        const auto build = [a, kernel, shape = LaunchShape{dim3(s.batch * blocks), warps * 32, bytes}, blocks, stages] {
            allowAllSharedMemory(kernel, a.gpu);
            return withBias(a, [=, step = a.step, io = a.io](const Lane& lane, const ArrangedBias& bias) {
                launch(lane, kernel, shape, Tiling{step, bias, Divisor(blocks), stages, lane.backwards}, io);
            });
        };
        candidates.push_back({"tensor", variant, build});
    }
    return candidates;
}

} // namespace lamina::cuda
