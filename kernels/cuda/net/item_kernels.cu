#include "kernels/common/net/indexed_items.h"
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"

#include <stdexcept>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 256;
constexpr int mostBlockThreads = 1024;

/// Reads any storage. The branch is the same for all threads, and saves a kernel for each mix.
struct Source {
    DeviceBuffer buffer;
    __device__ float operator[](int index) const {
        if (buffer.storage == Storage::UInt8)
            return static_cast<const std::uint8_t*>(buffer.data)[index];
        return buffer.storage == Storage::Float16 ? __half2float(static_cast<const __half*>(buffer.data)[index])
                                                  : static_cast<const float*>(buffer.data)[index];
    }
};

struct Sink {
    struct Target {
        DeviceBuffer buffer;
        int index;
        __device__ explicit operator float() const { return Source{buffer}[index]; }
        __device__ void operator=(float value) const {
            if (buffer.storage == Storage::Float16)
                static_cast<__half*>(buffer.data)[index] = __float2half(value);
            else if (buffer.storage == Storage::Float32)
                static_cast<float*>(buffer.data)[index] = value;
            else // The low byte is right for both signed and unsigned.
                static_cast<std::uint8_t*>(buffer.data)[index] = std::uint8_t(int(value));
        }
    };
    DeviceBuffer buffer;
    __device__ Target operator[](int index) const { return {buffer, index}; }
};

struct DeviceOperands {
    Source in[4];
    Sink out;
    const int* table;
    int lane;
    int lanes;
    int teams; ///< If not zero, the block is that many teams, whose threads alternate. Otherwise a team is in one warp.
};

__device__ float acrossTeam(const DeviceOperands& io, Fold fold, float value) {
    for (int away = io.teams == 0 ? io.lanes / 2 : 16; away >= max(io.teams, 1); away /= 2)
        value = foldPair(fold, value, __shfl_xor_sync(~0u, value, away));
    if (io.teams == 0)
        return value;
    __shared__ float shares[mostBlockThreads];
    __syncthreads();
    shares[threadIdx.x] = value;
    __syncthreads();
    value = shares[threadIdx.x % 32];
    for (unsigned other = threadIdx.x % 32 + 32; other < blockDim.x; other += 32)
        value = foldPair(fold, value, shares[other]);
    return value;
}

__device__ bool holdsIntegers(const DeviceOperands& io, int operand) {
    return (operand < 4 ? io.in[operand].buffer : io.out.buffer).storage == Storage::Int64;
}

__device__ const Integer* integersIn(const DeviceOperands& io, int input) {
    return static_cast<const Integer*>(io.in[input].buffer.data);
}

__device__ Integer* integersOut(const DeviceOperands& io) {
    return static_cast<Integer*>(io.out.buffer.data);
}

__device__ DeviceOperands operandsOf(const Binding& io, unsigned lane, unsigned lanes, int teams = 0) {
    return {{{io.in[0]}, {io.in[1]}, {io.in[2]}, {io.in[3]}}, {io.out}, io.table, int(lane), int(lanes), teams};
}

template <class Kind, int Lanes> __global__ void itemKernel(const __grid_constant__ Kind step, Binding io) {
    releaseNext();
    awaitInputs();
    const unsigned item = blockIdx.x * (blockThreads / Lanes) + threadIdx.x / Lanes;
    if (item < unsigned(io.items))
        runItem(step, operandsOf(io, threadIdx.x % Lanes, Lanes), int(item));
}

/// Every thread must meet the barriers, so a team with no item repeats the last.
template <class Kind>
__global__ void __launch_bounds__(mostBlockThreads)
    longRunKernel(const __grid_constant__ Kind step, Binding io, int teams) {
    releaseNext();
    awaitInputs();
    runItem(step, operandsOf(io, threadIdx.x / teams, blockDim.x / teams, teams),
            min(int(blockIdx.x * teams + threadIdx.x % teams), io.items - 1));
}

template <int Lanes, class Kind> void launchTeams(const Lane& lane, const Kind& step, const Binding& io) {
    launch(lane, itemKernel<Kind, Lanes>, {dim3(divideUp(io.items, blockThreads / Lanes)), blockThreads}, step, io);
}

template <class Kind> void launchKind(const Lane& lane, const Kind& step, const Binding& io) {
    if constexpr (std::is_same_v<Kind, ReduceStep> || std::is_same_v<Kind, NormaliseStep>) {
        // Threads share a run where that makes their reads contiguous, or where runs are too few to fill the GPU.
        const int teams = step.inner == 1 ? 1 : io.items < 2048 ? 4 : 16;
        if (step.inner == 1 ? step.length > 2048 : step.length >= 64 && io.items < 128 * 1024)
            launch(lane, longRunKernel<Kind>,
                   {dim3(divideUp(io.items, teams)), step.length >= 8192 / teams ? mostBlockThreads : blockThreads},
                   step, io, teams);
        else if (step.length >= 32 && (step.inner == 1 || io.items < 16 * 1024))
            launchTeams<32>(lane, step, io);
        else
            launchTeams<1>(lane, step, io);
    } else if constexpr (std::is_same_v<Kind, AttentionStep>) {
        launchAttention(lane, step, io);
    } else if constexpr (std::is_same_v<Kind, ConvStep> || std::is_same_v<Kind, DenseStep> ||
                         std::is_same_v<Kind, ChainStep> || std::is_same_v<Kind, GatherStep> ||
                         std::is_same_v<Kind, InterpolateStep>) {
        throw std::logic_error("That step has kernels of its own.");
    } else {
        launchTeams<1>(lane, step, io);
    }
}

template <class Input, class Weight, class Sum>
__global__ void plainKernel(const __grid_constant__ ConvStep s, int depth, const Input* input, const Weight* filters,
                            const __grid_constant__ FusedEpilogue epilogue) {
    releaseNext();
    awaitInputs();
    const unsigned item = blockIdx.x * blockThreads + threadIdx.x;
    if (item >= unsigned(epilogue.rows * epilogue.channels))
        return;
    const Place place = locate(s.geometry, int(item));
    const int* size = s.geometry.window.size;
    input += place.imageStart + place.channel / (epilogue.channels / s.groups) * depth;
    filters += place.channel * size[0] * size[1] * size[2] * depth;
    Sum sum = 0;
    for (int d = 0; d < size[0]; ++d) {
        for (int h = 0; h < size[1]; ++h) {
            for (int w = 0; w < size[2]; ++w, filters += depth) {
                const int cell = cellUnder(s.geometry, place, d, h, w);
                for (int c = 0; cell >= 0 && c < depth; ++c)
                    sum += Sum(input[cell * place.cellStride + c]) * Sum(filters[c]);
            }
        }
    }
    float sums[1] = {float(sum)};
    finishOutputs(epilogue, int(item) / epilogue.channels, place.channel, sums);
}

template <class Input, class Weight, class Sum> Kernel plain(const Layer& layer) {
    ConvStep s = layer.step;
    s.geometry = layer.pitchedGeometry();
    return withActivation(layer, [s, depth = layer.depth() / layer.taps(), io = layer.io,
                                  epilogue = epilogueOf(layer)](const Lane& lane) {
        launch(lane, plainKernel<Input, Weight, Sum>, {dim3(divideUp(io.items, blockThreads)), blockThreads}, s, depth,
               static_cast<const Input*>(io.in[0].data), static_cast<const Weight*>(io.in[1].data), epilogue);
    });
}

} // namespace

void launchItems(const Lane& lane, const StepKind& kind, const Binding& io) {
    std::visit([&](const auto& step) { launchKind(lane, step, io); }, kind);
}

bool kernelsCanStartEarly() {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, itemKernel<MapStep, 1>), "preparing a kernel");
    return attributes.ptxVersion >= 90;
}

Candidates plainCandidates(const Layer& layer) {
    const auto build = layer.step.usesIntegers                      ? plain<std::uint8_t, std::int8_t, int>
                       : layer.io.in[0].storage == Storage::Float16 ? plain<__half, __half, float>
                                                                    : plain<float, float, float>;
    return {{"plain", "", [=] { return build(layer); }, Tier::Plain}};
}

} // namespace lamina::cuda
