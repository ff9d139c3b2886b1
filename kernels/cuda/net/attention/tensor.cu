// Attention in fp16, on the tensor cores. A warp has one or two strips of sixteen queries, and its scores become the
// left factor where they lie. Keys and values pass through a ring in shared memory.
#include "kernels/cuda/net/attention/shared.cuh"
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/cuda/net/warp_mma.cuh"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int tileKeys = 64;
constexpr int mostWarps = 8;

/// The bias in halves, as the lanes hold their scores: for each matrix, strip of queries and sixteen keys, a pack for
/// each lane.
struct ArrangedBias {
    Pack<__half>* packs;
    Divisor matrixSize;
    int rows;
    int strips;
    int columns;
};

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
    to.packs[pack] = values;
}

__device__ unsigned halvesOf(float first, float second) {
    const __half2 pair = __floats2half2_rn(first, second);
    return *reinterpret_cast<const unsigned*>(&pair);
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
        int start = m_head.biasStart;
        t.bias.matrixSize.takeRemainder(start);
        m_bias = t.bias.packs + start * t.bias.strips * t.bias.columns * 32 + m_lane;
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
                                 int member, int members) {
        const int column = member % across * 8;
#pragma unroll 4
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

    using Scores = float[Strips][stepKeys / 8][4];

    /// Scores are kept without their scale.
    template <bool Last> __device__ void startFromBias(Scores& scores, int first) const {
        const float unscale = __frcp_rn(s.scale);
#pragma unroll
        for (int i = 0; i < Strips * stepKeys / 16; ++i) {
            const int strip = min(m_first / 16 + i % Strips, t.bias.strips - 1);
            const int column = Last ? min(first / 16 + i / Strips, t.bias.columns - 1) : first / 16 + i / Strips;
            const Pack<__half> pack = m_bias[(strip * t.bias.columns + column) * 32];
#pragma unroll
            for (int k = 0; k < 8; ++k)
                scores[i % Strips][i / Strips * 2 + k / 4][k % 4] = float(pack.values[k]) * unscale;
        }
    }

    /// Turns one query's scores into weights, and rescales what it has summed so far.
    __device__ void weigh(Scores& scores, int strip, int half) {
        const float toPower = s.scale * float(M_LOG2E);
        float& peak = m_peaks[strip][half];
        float highest = peak;
#pragma unroll
        for (int i = 0; i < stepKeys / 4; ++i)
            highest = fmaxf(highest, scores[strip][i / 2][2 * half + i % 2]);
        highest = highestOf<4>(highest);
        const float level = highest == -INFINITY ? 0 : highest;
        const float kept = powerOfTwo((peak - level) * toPower);
        peak = highest;
#pragma unroll
        for (int i = 0; i < Depth / 4; ++i)
            m_sums[strip][i / 2][2 * half + i % 2] *= kept;
        float total = 0;
#pragma unroll
        for (int i = 0; i < stepKeys / 4; ++i) {
            float& score = scores[strip][i / 2][2 * half + i % 2];
            total += score = powerOfTwo((score - level) * toPower);
        }
        m_totals[strip][half] = m_totals[strip][half] * kept + total;
    }

    template <bool Last> __device__ void takeKeys(const Line* keys, int first) {
        Scores scores = {};
        if (s.hasBias)
            startFromBias<Last>(scores, first);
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
                    multiply(scores[i / 2][2 * k + i % 2], m_queries[i / 2][d], b[i % 2 * 2], b[i % 2 * 2 + 1]);
            }
        }
#pragma unroll
        for (int i = 0; Last && i < Strips * stepKeys / 2; ++i)
            if (const int place = i / Strips; first + place / 4 * 8 + m_lane % 4 * 2 + place % 2 >= s.keys)
                scores[i % Strips][place / 4][place % 4] = -INFINITY;
#pragma unroll
        for (int i = 0; i < 2 * Strips; ++i)
            weigh(scores, i / 2, i % 2);
#pragma unroll
        for (int k = 0; k < stepKeys / 16; ++k) {
            if (Last && first + k * 16 >= s.keys)
                break;
            unsigned weights[Strips][4];
#pragma unroll
            for (int i = 0; i < 4 * Strips; ++i) {
                const float* pair = scores[i / 4][2 * k + i % 4 / 2] + i % 2 * 2;
                weights[i / 4][i % 4] = halvesOf(pair[0], pair[1]);
            }
#pragma unroll
            for (int d = 0; d < Depth / 16; ++d) {
                unsigned b[4];
                loadTransposedMatrices(b,
                                       sharedAddress(&keys[tileKeys + k * 16 + m_lane % 16][d * 16 + m_lane / 16 * 8]));
#pragma unroll
                for (int i = 0; i < 2 * Strips; ++i)
                    multiply(m_sums[i / 2][2 * d + i % 2], weights[i / 2], b[i % 2 * 2], b[i % 2 * 2 + 1]);
            }
        }
    }

    /// Outputs take the place of the warp's queries, and leave from there in whole packs.
    __device__ void finish() {
#pragma unroll
        for (int i = 0; i < 2 * Strips; ++i) {
            const float share = shareOf<4>(s, m_totals[i / 2][i % 2]);
#pragma unroll
            for (int d = 0; d < across; ++d) {
                const float* pair = m_sums[i / 2][d] + i % 2 * 2;
                *reinterpret_cast<unsigned*>(&m_own[i * 8 + m_lane / 4][d * 8 + m_lane % 4 * 2]) =
                    halvesOf(pair[0] * share, pair[1] * share);
            }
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
    int m_lane;
    Line* m_ring;
    Line* m_own;
    int m_first;
    const Pack<__half>* m_bias;
    unsigned m_queries[Strips][Depth / 16][4];
    float m_sums[Strips][across][4] = {};
    float m_peaks[2][2] = {{-INFINITY, -INFINITY}, {-INFINITY, -INFINITY}};
    float m_totals[Strips][2] = {}; ///< Of this lane's keys.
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

/// A constant bias is arranged once, and a computed one before each launch.
Kernel withBias(Tiling tiling, const Binding& io, const net::Buffer& bias,
                const std::function<void(const Lane&, const Tiling&)>& attend) {
    const AttentionStep& s = tiling.step;
    const int rows = s.biasPitch != 0 ? s.queries : 1;
    tiling.bias = {nullptr, Divisor(rows * s.keys), rows, divideUp(rows, 16), divideUp(s.keys, 16)};
    const int packs = int(bias.count) / (rows * s.keys) * tiling.bias.strips * tiling.bias.columns * 32;
    const auto arrange = [=](const Lane& lane, void* memory) {
        Tiling bound = tiling;
        bound.bias.packs = static_cast<Pack<__half>*>(memory);
        launch(lane, arrangeBias, {dim3(divideUp(packs, 256)), 256}, static_cast<const float*>(io.in[3].data),
               bound.bias, tiling.step.keys, packs);
        return bound;
    };
    if (!bias.constant)
        return {[=](const Lane& lane) { attend(lane, arrange(lane, lane.workspace)); }, std::size_t(packs) * 16};
    const std::shared_ptr<void> kept = allocate<uint4>(packs);
    const Tiling bound = arrange({cudaStreamPerThread}, kept.get());
    check(cudaStreamSynchronize(cudaStreamPerThread), "arranging a bias");
    return {[kept, bound, attend](const Lane& lane) { attend(lane, bound); }};
}

} // namespace

Candidates tensorAttentionCandidates(const AttentionStep& s, const Binding& io, const net::Buffer* bias,
                                     const Gpu& gpu) {
    if (io.out.storage != Storage::Float16 || s.depth % 8 != 0 || s.valueDepth % 8 != 0 || !(s.scale > 1e-20f))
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
        if (depth * strips > 128 || bytes > gpu.sharedBytesPerBlock ||
            std::ranges::count(candidates, variant, &Candidate::variant) > 0)
            continue;
        const auto kernel = kernelFor(depth, strips);
        const auto attend = [=](const Lane& lane, Tiling tiling) {
            tiling.backwards = lane.backwards;
            launch(lane, kernel, {dim3(s.batch * blocks), warps * 32, bytes}, tiling, io);
        };
        const auto build = [=, stored = bias ? std::optional(*bias) : std::nullopt] {
            allowAllSharedMemory(kernel, gpu);
            const Tiling tiling{s, {}, Divisor(blocks), stages};
            return stored ? withBias(tiling, io, *stored, attend)
                          : Kernel{[=](const Lane& lane) { attend(lane, tiling); }};
        };
        candidates.push_back({"tensor", variant, build});
    }
    return candidates;
}

} // namespace lamina::cuda
