// A fully connected layer for a few rows, at the speed of memory. A block streams the weights of four units past the
// inputs, with eight loads of them in flight for each thread. Cost: the weights are read once for every four rows.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"

namespace lamina::cuda {
namespace {

constexpr int mostWarps = 8;
constexpr int units = 4;
constexpr int packsInFlight = 2;

struct Dense {
    const uint4* input;
    const uint4* weights;
    int packs; ///< In one unit's weights.
    int groups;
    int groupUnits;
    Divisor groupBlocks;
};

/// Leaves the first-level cache to the inputs.
__device__ uint4 stream(const uint4* weights) {
    uint4 pack;
    asm volatile("ld.global.nc.L1::no_allocate.v4.b32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(pack.x), "=r"(pack.y), "=r"(pack.z), "=r"(pack.w)
                 : "l"(weights));
    return pack;
}

template <class T, class Sum> __device__ void addProducts(Sum& sum, const uint4& inputs, const uint4& weights) {
    if constexpr (sizeof(T) == 1) {
#pragma unroll
        for (int i = 0; i < 4; ++i)
            asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"((&inputs.x)[i]), "r"((&weights.x)[i]));
    } else {
        Pack<T> x;
        Pack<T> w;
        memcpy(&x, &inputs, sizeof x);
        memcpy(&w, &weights, sizeof w);
#pragma unroll
        for (int i = 0; i < Pack<T>::width; ++i)
            sum += float(x.values[i]) * float(w.values[i]);
    }
}

template <class T, int Rows>
__global__ void __launch_bounds__(mostWarps * 32, Rows == 1 ? 4 : 2)
    denseKernel(const __grid_constant__ Dense d, const __grid_constant__ FusedEpilogue epilogue) {
    using Sum = std::conditional_t<sizeof(T) == 1, int, float>;
    __shared__ Sum shares[mostWarps][Rows * units];
    releaseNext();
    int group = blockIdx.x;
    const int firstInGroup = d.groupBlocks.takeRemainder(group) * units;
    const int firstUnit = group * d.groupUnits + firstInGroup;
    const int firstRow = blockIdx.y * Rows;

    // Past the end, the last weights are read again and meet zeros.
    uint4 weights[packsInFlight][units];
    const auto fetch = [&](int first) {
#pragma unroll
        for (int i = 0; i < packsInFlight * units; ++i)
            weights[i / units][i % units] =
                stream(d.weights + (min(firstUnit + i % units, epilogue.channels - 1) * d.packs +
                                    min(first + i / units * int(blockDim.x), d.packs - 1)));
    };
    fetch(threadIdx.x);
    awaitInputs();
    Sum sums[Rows * units] = {};
#pragma unroll 1
    for (int first = threadIdx.x;; fetch(first)) {
        uint4 inputs[packsInFlight * Rows];
#pragma unroll
        for (int i = 0; i < packsInFlight * Rows; ++i) {
            const int pack = first + i / Rows * blockDim.x;
            inputs[i] = loadOrZeros(
                d.input + ((min(firstRow + i % Rows, epilogue.rows - 1) * d.groups + group) * d.packs + pack),
                pack < d.packs);
        }
#pragma unroll
        for (int i = 0; i < packsInFlight * Rows * units; ++i)
            addProducts<T>(sums[i % (Rows * units)], inputs[i / units], weights[i / units / Rows][i % units]);
        if ((first += packsInFlight * blockDim.x) >= d.packs)
            break;
    }
#pragma unroll
    for (int i = 0; i < Rows * units; ++i) {
        for (int away = 16; away > 0; away /= 2)
            sums[i] += __shfl_xor_sync(~0u, sums[i], away);
        if (threadIdx.x % 32 == 0)
            shares[threadIdx.x / 32][i] = sums[i];
    }
    __syncthreads();
    const int row = threadIdx.x / units;
    const int unit = threadIdx.x % units;
    if (row >= Rows || firstRow + row >= epilogue.rows || firstInGroup + unit >= d.groupUnits)
        return;
    Sum total = 0;
    for (int warp = 0; warp < blockDim.x / 32; ++warp)
        total += shares[warp][threadIdx.x];
    float sum[1] = {float(total)};
    finishOutputs(epilogue, firstRow + row, firstUnit + unit, sum);
}

template <int Rows> auto kernelFor(net::Storage storage) {
    return storage == net::Storage::Float32   ? denseKernel<float, Rows>
           : storage == net::Storage::Float16 ? denseKernel<__half, Rows>
                                              : denseKernel<std::uint8_t, Rows>;
}

} // namespace

Candidates denseCandidates(const Layer& layer) {
    const net::Storage storage = layer.io.in[0].storage;
    const std::int64_t bytes = std::int64_t{layer.depth()} * bytesOf(storage);
    if (!layer.isPointwise() || layer.rows() > 64 || layer.step.inPitch != 0 || bytes % 16 != 0)
        return {};
    const auto kernel = layer.rows() == 1 ? kernelFor<1>(storage) : kernelFor<4>(storage);
    const int groupUnits = layer.step.geometry.outChannels / layer.step.groups;
    const Dense problem{static_cast<const uint4*>(layer.io.in[0].data),
                        static_cast<const uint4*>(layer.io.in[1].data),
                        int(bytes / 16),
                        layer.step.groups,
                        groupUnits,
                        Divisor(divideUp(groupUnits, units))};
    const dim3 blocks(problem.groups * problem.groupBlocks.value, divideUp(layer.rows(), 4));
    Candidates candidates;
    for (const int threads : {128, 32, 64, 256})
        candidates.push_back({"dense", std::to_string(threads) + " threads", [=] {
                                  return withActivation(layer, [=, epilogue = epilogueOf(layer)](const Lane& lane) {
                                      launch(lane, kernel, {blocks, threads}, problem, epilogue);
                                  });
                              }});
    return candidates;
}

} // namespace lamina::cuda
