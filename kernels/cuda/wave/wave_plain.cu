#include "kernels/api/wave_kernels.h"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/wave/wave_launch.h"

namespace lamina::cuda {
namespace {

using namespace scheme;

constexpr unsigned blockColumns = 64;
constexpr unsigned blockRows = 4;
constexpr unsigned mostGridRows = 65535;

#define WAVE_ENTRY(name)                                                                                               \
    __global__ void name##Entry(float* memory, const __grid_constant__ WaveArguments arguments, int width,             \
                                int height) {                                                                          \
        const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);                                         \
        const int y = static_cast<int>((blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y);              \
        if (x < width && y < height)                                                                                   \
            name(memory, &arguments, x, y);                                                                            \
    }
WAVE_KERNELS(WAVE_ENTRY)

} // namespace

void launchWaveKernel(cudaStream_t stream, WaveKernel kernel, float* memory, const WaveArguments& arguments, int width,
                      int height) {
#define WAVE_ADDRESS(name) name##Entry,
    static constexpr void (*entries[])(float*, WaveArguments, int, int){WAVE_KERNELS(WAVE_ADDRESS)};
    const dim3 block(blockColumns, height > 1 ? blockRows : 1);
    const unsigned rows = (height + block.y - 1) / block.y;
    const unsigned slabs = (rows + mostGridRows - 1) / mostGridRows;
    const dim3 grid((width + block.x - 1) / block.x, (rows + slabs - 1) / slabs, slabs);
    entries[static_cast<int>(kernel)]<<<grid, block, 0, stream>>>(memory, arguments, width, height);
    check(cudaGetLastError(), "launching a wave kernel");
}

} // namespace lamina::cuda
