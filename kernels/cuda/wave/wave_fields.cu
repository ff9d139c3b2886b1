#include "kernels/cuda/runtime.h"
#include "kernels/cuda/wave/wave_kernels.h"

namespace lamina::cuda {
namespace {

using namespace scheme;

constexpr int blockThreads = 256;

// Each kernel here has a block per row, whose threads stride along it.

__global__ void start(WavePass pass) {
    for (int i = static_cast<int>(threadIdx.x); i < pass.layout.nx; i += blockThreads) {
        const std::size_t cell = pass.layout.at(i, static_cast<int>(blockIdx.x));
        const float surface = pass.depth[cell] > 0 ? pass.from.surface[cell] : 0;
        pass.from.surface[cell] = surface;
        pass.firstSurface[cell] = surface;
        pass.maxHeight[cell] = fmaxf(surface, 0);
        pass.arrival[cell] = notArrived;
    }
}

__global__ void reduce(Layout layout, const float* field, const float* depth, WaveView view, float* values) {
    const int y = static_cast<int>(blockIdx.x);
    for (int x = static_cast<int>(threadIdx.x); x < view.width(); x += blockThreads)
        values[static_cast<std::size_t>(y) * view.width() + x] = reduceSquare(layout, field, depth, view, x, y);
}

__global__ void searchRunaway(Layout layout, const float* surface, float limit, unsigned long long* worst) {
    for (int i = static_cast<int>(threadIdx.x); i < layout.nx; i += blockThreads) {
        const float height = fabsf(surface[layout.at(i, static_cast<int>(blockIdx.x))]);
        if (!(height <= limit)) // As integers, the bits of a NaN rank above every number.
            atomicMax(worst,
                      static_cast<unsigned long long>(__float_as_uint(height)) << 32 | (blockIdx.x * layout.nx + i));
    }
}

} // namespace

void launchWaveStart(cudaStream_t stream, const WavePass& pass) {
    start<<<pass.layout.ny, blockThreads, 0, stream>>>(pass);
    check(cudaGetLastError(), "launching the wave's start");
}

void launchWaveView(cudaStream_t stream, const Layout& layout, const float* field, const float* depth,
                    const WaveView& view, float* values) {
    reduce<<<view.height(), blockThreads, 0, stream>>>(layout, field, depth, view, values);
    check(cudaGetLastError(), "launching a view of the wave");
}

void launchRunawaySearch(cudaStream_t stream, const Layout& layout, const float* surface, float limit,
                         unsigned long long* worst) {
    searchRunaway<<<layout.ny, blockThreads, 0, stream>>>(layout, surface, limit, worst);
    check(cudaGetLastError(), "launching the divergence check");
}

} // namespace lamina::cuda
