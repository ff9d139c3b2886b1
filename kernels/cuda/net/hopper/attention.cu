// Attention by warpgroups, each with 64 queries of one matrix. A block takes one such piece of work after another,
// while one thread keeps a ring of keys and values filled. One group's softmax hides behind another's products.
#include "kernels/cuda/net/attention/strip.cuh"
#include "kernels/cuda/net/hopper/instructions.cuh"
#include "kernels/cuda/net/hopper/tensor_maps.h"
#include "kernels/cuda/net/warp_mma.cuh"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace hopper;
using net::AttentionPlaces;

constexpr int tileRows = 64;
constexpr int mostGroups = 4;
constexpr int mostStages = 8;
constexpr int barrierCount = 2 * (mostStages + mostGroups);

/// Matrices that lie side by side in slabs of whole rows.
struct Operand {
    CUtensorMap map;
    Divisor slab;
};

struct Work {
    Operand query, key, value, out;
    net::AttentionStep step;
    const AttentionPlaces* places;
    ArrangedBias bias;
    Divisor parts; ///< Of one matrix's queries.
    int groups;
    int stages;
    bool backwards;
};

template <int Depth> class Block {
    static constexpr int lineBytes = Depth * 2;
    static constexpr int tileBytes = tileRows * lineBytes;

public:
    __device__ Block(const Work& work, char* shared)
        : w(work), s(w.step), m_base(sharedAddress(shared)), m_warp(__shfl_sync(~0u, threadIdx.x / 32, 0)) {}

    __device__ void run() const {
        if (m_warp < 3 && isElected()) {
            static_assert(barrierCount == 3 * mostStages);
            initialiseBarriers<mostStages>(full(m_warp * mostStages), m_warp == 0 ? 1 : m_warp == 1 ? 4 * w.groups : 4);
            publishBarriers();
        }
        if (m_warp == 3 && isElected())
            for (const Operand* operand : {&w.query, &w.key, &w.value, &w.out})
                prefetchMap(operand->map);
        __syncthreads();
        releaseNext();
        if (m_warp < 4 * w.groups)
            consume();
        else if (isElected())
            produce();
    }

private:
    struct Piece {
        AttentionPlaces at;
        int firstQuery; ///< Of this warp.
    };

    __device__ unsigned keyTile(int stage) const { return m_base + stage * 2 * tileBytes; }
    /// A group has two: the next queries arrive in one, while the outputs leave from the other.
    __device__ unsigned queryTile(int turn) const { return keyTile(w.stages + m_warp / 4) + turn % 2 * tileBytes; }
    __device__ unsigned ownRows(int turn) const { return queryTile(turn) + m_warp % 4 * 16 * lineBytes; }
    __device__ unsigned full(int stage) const { return keyTile(w.stages + w.groups) + stage * 8; }
    __device__ unsigned empty(int stage) const { return full(mostStages + stage); }
    __device__ unsigned queriesArrived(int turn) const { return full(2 * mostStages + m_warp / 4 * 2 + turn % 2); }
    __device__ int pieces() const { return s.batch * w.parts.value; }

    __device__ Piece pieceAt(int piece) const {
        piece = min(piece, pieces() - 1);
        int matrix = w.backwards ? pieces() - 1 - piece : piece;
        const int part = w.parts.takeRemainder(matrix);
        return {w.places[matrix], (part * w.groups * 4 + m_warp) * 16};
    }

    __device__ static void load(unsigned to, unsigned barrier, const Operand& operand, int start, int row) {
        const int column = operand.slab.takeRemainder(start);
        loadBox(to, barrier, operand.map, column, row, start);
    }

    __device__ void produce() const {
        Cursor cursor;
        Piece next = pieceAt(blockIdx.x);
        awaitInputs();
        for (int piece = blockIdx.x; piece < pieces(); piece += gridDim.x) {
            const AttentionPlaces at = next.at;
            next = pieceAt(piece + gridDim.x);
#pragma unroll 1
            for (int row = 0; row < s.keys; row += tileRows, cursor.advance(w.stages)) {
                awaitPhase(empty(cursor.stage), cursor.lap ^ 1);
                arriveExpecting(full(cursor.stage), 2 * tileBytes);
                load(keyTile(cursor.stage), full(cursor.stage), w.key, at.key, row);
                load(keyTile(cursor.stage) + tileBytes, full(cursor.stage), w.value, at.value, row);
            }
        }
    }

    __device__ void requestQueries(const Piece& piece, int turn) const {
        if (threadIdx.x % 32 == 0) {
            awaitStoresRead();
            arriveExpecting(queriesArrived(turn), 16 * lineBytes);
            load(ownRows(turn), queriesArrived(turn), w.query, piece.at.query, piece.firstQuery);
        }
        __syncwarp();
    }

    template <int Count> __device__ static void hold(float (&sums)[Count]) {
#pragma unroll
        for (float& sum : sums)
            holdInPlace(sum);
    }

    template <int Keys, bool Last>
    __device__ void takeKeys(Strip<Depth>& strip, const Pack<__half>* bias, int first, unsigned queries,
                             unsigned keys) const {
        const auto at = [](unsigned address) { return matrixAt(address % 0x40000 / 16, lineBytes); };
        float scores[Keys / 2] = {};
        if (s.hasBias)
            startFromBias(s, bias, first, scores);
        hold(scores);
        beginProducts();
#pragma unroll
        for (int byte = 0; byte < lineBytes; byte += 32)
            multiplyAsync(scores, at(queries) + byte / 16, at(keys) + byte / 16);
        commitProducts();
        awaitProducts<0>();
        hold(scores);
        if constexpr (Last)
            hideKeysFrom(s.keys - first, scores);
        unsigned weights[Keys / 16][4];
        strip.weigh(s.scale, scores, weights);
        hold(strip.sums);
#pragma unroll
        for (int i = 0; i < Keys / 4; ++i)
            holdInPlace(reinterpret_cast<int&>(weights[i / 4][i % 4]));
        beginProducts();
#pragma unroll
        for (int k = 0; k < Keys / 16; ++k)
            multiplyRowsAsync(strip.sums, weights[k], at(keys + tileBytes) + k * lineBytes);
        commitProducts();
        awaitProducts<0>();
        hold(strip.sums);
    }

    __device__ void store(const Strip<Depth>& strip, int start, int firstQuery, int turn) const {
        unsigned words[Depth / 16][4];
        strip.finish(s, words);
        const unsigned lane = threadIdx.x % 32;
        const unsigned swizzle = lane % 16 * lineBytes / 128 % (lineBytes / 16) * 16;
#pragma unroll
        for (int unit = 0; unit < Depth / 16; ++unit)
            storeMatrices(ownRows(turn) + ((lane % 16 * lineBytes + unit * 32 + lane / 16 * 16) ^ swizzle),
                          words[unit]);
        fenceForCopies();
        __syncwarp();
        if (lane == 0 && firstQuery < s.queries) {
            const int column = w.out.slab.takeRemainder(start);
            storeBox(ownRows(turn), w.out.map, column, firstQuery, start);
            commitStores();
        }
    }

    __device__ void consume() const {
        Cursor cursor;
        Piece next = pieceAt(blockIdx.x);
        awaitInputs();
        requestQueries(next, 0);
        for (int piece = blockIdx.x, turn = 0; piece < pieces(); piece += gridDim.x, ++turn) {
            const int firstQuery = next.firstQuery;
            const int out = next.at.out;
            const Pack<__half>* bias = biasOfStrip(w.bias, next.at.bias, firstQuery / 16);
            const bool hasQueries = firstQuery / tileRows * tileRows < s.queries;
            next = pieceAt(piece + gridDim.x);
            awaitPhase(queriesArrived(turn), turn / 2 % 2);
            Strip<Depth> strip;
#pragma unroll 1
            for (int first = 0; first < s.keys; first += tileRows, cursor.advance(w.stages)) {
                awaitPhase(full(cursor.stage), cursor.lap);
                if (hasQueries && s.keys - first >= tileRows)
                    takeKeys<tileRows, false>(strip, bias, first, queryTile(turn), keyTile(cursor.stage));
                else if (hasQueries && s.keys - first > tileRows / 2)
                    takeKeys<tileRows, true>(strip, bias, first, queryTile(turn), keyTile(cursor.stage));
                else if (hasQueries)
                    takeKeys<tileRows / 2, true>(strip, bias, first, queryTile(turn), keyTile(cursor.stage));
                if (threadIdx.x % 32 == 0)
                    arrive(empty(cursor.stage));
                if (first == 0 && piece + gridDim.x < pieces())
                    requestQueries(next, turn + 1);
            }
            store(strip, out, firstQuery, turn);
        }
        if (threadIdx.x % 32 == 0)
            awaitStoresRead();
    }

    const Work& w;
    const net::AttentionStep& s;
    unsigned m_base;
    int m_warp;
};

/// Its registers let two blocks of two groups share a multiprocessor.
template <int Depth>
__global__ void __launch_bounds__(mostGroups * 128 + 64, 1) attentionKernel(const __grid_constant__ Work work) {
    extern __shared__ __align__(1024) char shared[];
    Block<Depth>(work, shared).run();
}

/// Nothing unless each matrix lies within one slab, past whose rows the copy engine then reads zeros and writes
/// nothing.
std::optional<Operand> operandOf(const Attending& a, const DeviceBuffer& buffer, int AttentionPlaces::* start, int rows,
                                 int pitch, int boxRows) {
    if (pitch < a.step.depth || std::int64_t{rows} * pitch > 1 << 30)
        return {};
    int slabs = 0;
    for (const AttentionPlaces& at : a.places) {
        if (at.*start % (rows * pitch) + a.step.depth > pitch)
            return {};
        slabs = std::max(slabs, at.*start / (rows * pitch) + 1);
    }
    return Operand{boxMap(buffer, pitch, a.step.depth * 2, {{rows, pitch, boxRows}, {slabs, rows * pitch, 1}}),
                   Divisor(rows * pitch)};
}

} // namespace

Candidates hopperCandidates(const Attending& a) {
    const net::AttentionStep& s = a.step;
    if (!a.gpu.runsHopperCode || !a.suitsTensorCores() || s.listsRows || s.valueDepth != s.depth ||
        (s.depth != 32 && s.depth != 64))
        return {};
    const auto query = operandOf(a, a.io.in[0], &AttentionPlaces::query, s.queries, s.queryPitch, 16);
    const auto key = operandOf(a, a.io.in[1], &AttentionPlaces::key, s.keys, s.keyPitch, tileRows);
    const auto value = operandOf(a, a.io.in[2], &AttentionPlaces::value, s.keys, s.valuePitch, tileRows);
    const auto out = operandOf(a, a.io.out, &AttentionPlaces::out, s.queries, s.outPitch, 16);
    Candidates candidates;
    for (const auto& [groups, blocks, stages] :
         {std::array{2, 2, 4}, {4, 1, mostStages}, {3, 1, mostStages}, {1, 3, 3}, {1, 2, 5}}) {
        if (!query || !key || !value || !out || (groups - 1) * tileRows >= s.queries)
            continue;
        const Work planned{*query, *key,
                           *value, *out,
                           s,      reinterpret_cast<const AttentionPlaces*>(a.io.table),
                           {},     Divisor(divideUp(s.queries, groups * tileRows)),
                           groups, stages};
        const LaunchShape shape{dim3(std::min(s.batch * planned.parts.value, blocks * a.gpu.multiprocessors)),
                                groups * 128 + 32, (stages + groups) * 4 * tileRows * s.depth + barrierCount * 8};
        const auto build = [a, planned, shape] {
            const auto kernel = a.step.depth == 32 ? attentionKernel<32> : attentionKernel<64>;
            allowAllSharedMemory(kernel, a.gpu);
            return withBias(a, [=](const Lane& lane, const ArrangedBias& bias) {
                Work work = planned;
                work.bias = bias;
                work.backwards = lane.backwards;
                launch(lane, kernel, shape, work);
            });
        };
        candidates.push_back(
            {"hopper", std::to_string(groups * tileRows) + " queries, " + std::to_string(blocks) + " to an SM", build});
    }
    return candidates;
}

} // namespace lamina::cuda
