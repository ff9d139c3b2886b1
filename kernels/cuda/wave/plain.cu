#include "kernels/common/wave_scheme/kernels.h"
#include "kernels/cuda/wave/launch.h"

namespace lamina::cuda {
namespace {

using namespace scheme;

template <auto Kernel> LAMINA_CELL void onCell(const WaveLaunch& launch) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = static_cast<int>((blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y);
    if (x < launch.width && y < launch.height)
        Kernel(launch.memory, &launch.arguments, x, y);
}

/// For a kernel with few threads that each read much. With all the registers, its loads need not wait for each other.
template <auto Kernel>
__global__ void __launch_bounds__(256, 1) withAllRegisters(const __grid_constant__ WaveLaunch launch) {
    onCell<Kernel>(launch);
}

#define WAVE_ENTRY(name)                                                                                               \
    __global__ void name##Entry(const __grid_constant__ WaveLaunch launch) {                                           \
        onCell<name>(launch);                                                                                          \
    }
WAVE_KERNELS(WAVE_ENTRY)

__global__ void copyRow(const __grid_constant__ WaveLaunch launch) {
    if (const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); x < launch.width)
        launch.memory[x] = launch.source[x];
}

} // namespace

WaveEntry plainEntry(WaveKernel kernel) {
#define WAVE_ADDRESS(name) name##Entry,
    static constexpr WaveEntry entries[]{WAVE_KERNELS(WAVE_ADDRESS)};
    return kernel == WaveKernel::mixRows ? withAllRegisters<mixRows> : entries[static_cast<int>(kernel)];
}

WaveEntry copyEntry() {
    return copyRow;
}

} // namespace lamina::cuda
