// A convolution in narrow groups, in fp16 on the tensor cores. Neighbouring groups are bundled until their channels
// fill packs of eight. Each lane reads its packs of the left factor straight from memory, since the order of the depth
// does not matter while the filters share it.
// Cost: the input is read once for each tap, all but the first from the cache.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/cuda/net/unfolding.cuh"
#include "kernels/cuda/net/warp_mma.cuh"

#include <numeric>

namespace lamina::cuda {
namespace {

constexpr int threads = 128;
constexpr int roundDepth = 32;
constexpr int mostSharedBytes = 48 << 10;

/// A block makes one chunk of a bundle's output channels.
struct Chunks {
    const uint4* filters; ///< For each chunk, round and eight columns, a pack for each lane.
    Divisor all;
    Divisor ofBundle;
    int rounds;
};

/// A warp has `Strips` times 16 rows, and `Octets` times 8 columns. A lane's columns are neighbouring channels.
template <int Strips, int Octets>
__global__ void __launch_bounds__(threads)
    groupedKernel(const __grid_constant__ Unfolding u, const __grid_constant__ Chunks chunks,
                  const __grid_constant__ FusedEpilogue e, bool backwards) {
    extern __shared__ uint4 shared[];
    releaseNext();
    int tile = blockNumber(backwards);
    const int chunk = chunks.all.takeRemainder(tile);
    int bundle = chunk;
    chunks.ofBundle.takeRemainder(bundle);
    const int packs = chunks.rounds * Octets * 32;
    for (int i = threadIdx.x; i < packs; i += threads)
        copyOrZeros(shared + i, chunks.filters + chunk * packs + i, true);
    commitCopies();
    auto* taps = reinterpret_cast<Reach*>(shared + packs);
    for (int i = threadIdx.x; i < chunks.rounds * 4; i += threads)
        taps[i] = u.reachOfPiece<Pack<__half>, true>(i * 8);

    const int lane = threadIdx.x % 32;
    const int firstRow = (tile * threads + threadIdx.x) / 32 * Strips * 16 + lane / 4;
    const int channel = (chunk * 4 + lane % 4) * Octets * 2;
    Reach rows[2 * Strips];
#pragma unroll
    for (int i = 0; i < 2 * Strips; ++i)
        rows[i] = u.reachOfRow(firstRow + i * 8, bundle);
    float sums[Strips][Octets][4];
#pragma unroll
    for (int i = 0; i < Strips * Octets * 4; ++i)
        sums[i / 4 / Octets][i / 4 % Octets][i % 4] =
            static_cast<const __half*>(e.bias.data)[channel + i / 4 % Octets * 2 + i % 2];
    awaitCopies<0>();
    __syncthreads();
    awaitInputs();

    constexpr int together = 8 / Strips / (Strips == 1 ? 1 : 2) + (Strips == 1 ? 0 : 1);
#pragma unroll 1
    for (int first = 0; first < chunks.rounds; first += together) {
        Pack<unsigned> inputs[together][2 * Strips];
#pragma unroll
        for (int r = 0; r < together; ++r) {
            const int piece = (first + r) * 4 + lane % 4;
            const Reach tap = taps[min(piece, chunks.rounds * 4 - 1)];
#pragma unroll
            for (int i = 0; i < 2 * Strips; ++i) {
                const auto pack = u.inputAt<Pack<__half>, true>(rows[i], tap, piece * 8);
                memcpy(&inputs[r][i], &pack, sizeof pack);
            }
        }
#pragma unroll
        for (int r = 0; r < together; ++r) {
            if (first + r >= chunks.rounds)
                break;
#pragma unroll
            for (int octet = 0; octet < Octets; ++octet) {
                const uint4 b = shared[((first + r) * Octets + octet) * 32 + lane];
#pragma unroll
                for (int strip = 0; strip < Strips; ++strip) {
                    const unsigned* upper = inputs[r][2 * strip].values;
                    const unsigned* lower = inputs[r][2 * strip + 1].values;
                    multiply(sums[strip][octet], {upper[0], lower[0], upper[1], lower[1]}, b.x, b.y);
                    multiply(sums[strip][octet], {upper[2], lower[2], upper[3], lower[3]}, b.z, b.w);
                }
            }
        }
    }

    constexpr int width = Octets == 3 ? 2 : Octets * 2;
    constexpr int parts = Octets * 2 / width;
    float values[2 * Strips * parts][width];
    const auto rowOf = [&](int i) { return firstRow + i / parts * 8; };
#pragma unroll
    for (int i = 0; i < 2 * Strips * parts; ++i) {
        float residual[width] = {};
        if (e.residual.data && rowOf(i) < e.rows)
            loadAs<__half>(e.residual.data, rowOf(i) * e.channels + channel + i % parts * width, residual);
#pragma unroll
        for (int k = 0; k < width; ++k)
            values[i][k] = sums[i / parts / 2][(i % parts * width + k) / 2][i / parts % 2 * 2 + k % 2] + residual[k];
    }
    applyActivation<__half>(e.fusedActivation, reinterpret_cast<float(&)[Strips * Octets * 4]>(values));
#pragma unroll
    for (int i = 0; i < 2 * Strips * parts; ++i)
        if (rowOf(i) < e.rows)
            storeAs<__half>(e.out.data, rowOf(i) * e.pitch + channel + i % parts * width, values[i]);
}

/// Where groups share a bundle, each has zeros for the channels of the others.
std::vector<__half> arrangedFilters(const Layer& layer, const Layer& bundled, int octets) {
    const net::Geometry& g = layer.step.geometry;
    const int inputs = g.inChannels / layer.step.groups;
    const int together = layer.step.groups / bundled.step.groups;
    const int rounds = divideUp(bundled.depth(), roundDepth);
    std::vector<__half> filters(std::size_t(g.outChannels) * rounds * roundDepth, __half(0.f));
    const float* next = layer.filters->data();
    for (int output = 0; output < g.outChannels; ++output) {
        const int inChunk = output % (octets * 8);
        const int column = inChunk / (octets * 2) * 2 + inChunk % 2;
        const int firstInput = output / (g.outChannels / layer.step.groups) % together * inputs;
        for (int i = 0; i < layer.depth(); ++i) {
            const int k = i / inputs * inputs * together + firstInput + i % inputs;
            const std::size_t tile = (output / (octets * 8) * rounds + k / roundDepth) * octets + inChunk / 2 % octets;
            filters[(tile * 8 + column) * roundDepth + k % roundDepth] = *next++;
        }
    }
    return filters;
}

template <int Strips> auto kernelFor(int octets) {
    return std::array{groupedKernel<Strips, 1>, groupedKernel<Strips, 2>, groupedKernel<Strips, 3>,
                      groupedKernel<Strips, 4>}[octets - 1];
}

} // namespace

Candidates groupedCandidates(const Layer& layer) {
    const net::Geometry& g = layer.step.geometry;
    const int groups = layer.step.groups;
    const int together = 8 / std::gcd(8, std::gcd(g.inChannels / groups, g.outChannels / groups));
    if (layer.io.in[0].storage != net::Storage::Float16 || groups % together != 0 || layer.isPointwise() ||
        (groups == 1 && layer.depth() > 600))
        return {};
    Layer bundled = layer;
    bundled.step.groups /= together;
    const int allOctets = g.outChannels / bundled.step.groups / 8;
    const int rounds = divideUp(bundled.depth(), roundDepth);
    const auto bytesFor = [&](int octets) { return rounds * (octets * 32 + 4) * 16; };
    int octets = 4;
    while (octets > 0 && (allOctets % octets != 0 || bytesFor(octets) > mostSharedBytes))
        --octets;
    Candidates candidates;
    for (int strips = 2; octets > 0 && strips > 0; --strips) {
        const auto build = [=, bytes = bytesFor(octets)] {
            const OwnedUnfolding unfolding(bundled, 8);
            const auto filters = keepOnDevice(arrangedFilters(layer, bundled, octets));
            const Chunks chunks{reinterpret_cast<const uint4*>(filters.get()), Divisor(g.outChannels / 8 / octets),
                                Divisor(allOctets / octets), rounds};
            const dim3 blocks(divideUp(layer.rows(), threads / 2 * strips) * chunks.all.value);
            const auto kernel = strips == 1 ? kernelFor<1>(octets) : kernelFor<2>(octets);
            return withActivation(layer, [unfolding, filters, chunks, blocks, bytes, kernel,
                                          epilogue = epilogueOf(layer)](const Lane& lane) {
                launch(lane, kernel, {blocks, threads, bytes}, unfolding.view, chunks, epilogue, lane.backwards);
            });
        };
        candidates.push_back({"grouped", std::to_string(threads / 2 * strips) + " cells", build});
    }
    return candidates;
}

} // namespace lamina::cuda
