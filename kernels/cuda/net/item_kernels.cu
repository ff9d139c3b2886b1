#include "kernels/cuda/net/own_kernels.h"
#include "kernels/portable/net_items.h"

#include <cuda_fp16.h>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 256;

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
};

__device__ float acrossTeam(const DeviceOperands& io, Fold fold, float value) {
    for (int away = io.lanes / 2; away > 0; away /= 2)
        value = foldPair(fold, value, __shfl_xor_sync(~0u, value, away));
    return value;
}

template <class Kind, int Lanes> __global__ void itemKernel(const __grid_constant__ Kind step, Binding io) {
    const unsigned item = blockIdx.x * (blockThreads / Lanes) + threadIdx.x / Lanes;
    if (item < unsigned(io.items))
        runItem(
            step,
            DeviceOperands{
                {{io.in[0]}, {io.in[1]}, {io.in[2]}, {io.in[3]}}, {io.out}, io.table, int(threadIdx.x % Lanes), Lanes},
            int(item));
}

template <int Lanes, class Kind> void launchTeams(cudaStream_t stream, const Kind& step, const Binding& io) {
    itemKernel<Kind, Lanes><<<(io.items - 1) / (blockThreads / Lanes) + 1, blockThreads, 0, stream>>>(step, io);
}

template <class Kind> void launch(cudaStream_t stream, const Kind& step, const Binding& io) {
    if constexpr (std::is_same_v<Kind, DenseStep>) {
        launchTeams<32>(stream, step, io);
    } else if constexpr (std::is_same_v<Kind, ReduceStep> || std::is_same_v<Kind, NormaliseStep>) {
        // A warp for each run where that makes its reads contiguous, or where runs are too few to fill the GPU.
        if (step.length >= 32 && (step.inner == 1 || io.items < 16 * 1024))
            launchTeams<32>(stream, step, io);
        else
            launchTeams<1>(stream, step, io);
    } else {
        launchTeams<1>(stream, step, io);
    }
}

} // namespace

void launchItems(cudaStream_t stream, const StepKind& kind, const Binding& io) {
    std::visit([&](const auto& step) { launch(stream, step, io); }, kind);
    check(cudaGetLastError(), "launching a kernel");
}

} // namespace lamina::cuda
