// A product of standardised rows is a product of the rows themselves, divided by their deviation, once its filters have
// taken in the scales and lost their own mean.
#include "kernels/cuda/net/hopper/product.h"
#include "kernels/cuda/net/launch.cuh"

#include <cuda_fp16.h>

namespace lamina::cuda::hopper {
namespace {

__device__ float warpSum(float sum) {
    for (int away = 16; away > 0; away /= 2)
        sum += __shfl_xor_sync(~0u, sum, away);
    return sum;
}

/// A warp for each unit.
__global__ void foldKernel(const __half* filters, const __half* bias, InputTransform transform, int depth,
                           __half* folded) {
    awaitInputs();
    const int unit = blockIdx.x;
    const auto scaled = [&](int k) {
        return float(filters[unit * depth + k]) * (transform.scales ? transform.scales[k] : 1);
    };
    float sum = 0;
    float shift = 0;
    for (int k = threadIdx.x; k < depth; k += 32) {
        sum += scaled(k);
        shift += transform.shifts ? float(filters[unit * depth + k]) * transform.shifts[k] : 0;
    }
    const float mean = transform.centres ? warpSum(sum) / float(depth) : 0;
    for (int k = threadIdx.x; k < depth; k += 32)
        folded[unit * depth + k] = scaled(k) - mean;
    shift = warpSum(shift);
    if (threadIdx.x == 0)
        folded[gridDim.x * depth + unit] = float(bias[unit]) + shift;
}

} // namespace

std::shared_ptr<void> standardisedFilters(const Layer& layer, const InputTransform& transform) {
    const int units = layer.step.geometry.outChannels;
    auto folded = allocate<__half>(std::size_t(units) * (layer.depth() + 1) + overrunBytes / 8);
    launch({cudaStreamPerThread}, foldKernel, {dim3(units), 32}, static_cast<const __half*>(layer.io.in[1].data),
           static_cast<const __half*>(layer.io.in[2].data), transform, layer.depth(), folded.get());
    check(cudaStreamSynchronize(cudaStreamPerThread), "preparing filters");
    return folded;
}

} // namespace lamina::cuda::hopper
