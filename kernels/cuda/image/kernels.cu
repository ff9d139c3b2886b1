#include "kernels/common/image/huffman.h"
#include "kernels/common/image/pack.h"
#include "kernels/common/image/pixels.h"
#include "kernels/cuda/image/uploader.h"

namespace lamina::cuda {
namespace {

using namespace image;

constexpr int stepThreads = 128;
/// Each thread takes several pixels, over which it spreads the cost of reading its task.
constexpr int itemsPerThread = 4;

struct BlockTeam {
    template <class Work> __device__ void each(int count, Work work) const {
        for (int index = threadIdx.x; index < count; index += blockDim.x)
            work(index);
        __syncthreads();
    }

    template <class Test> __device__ bool any(int count, Test test) const {
        bool found = false;
        for (int index = threadIdx.x; index < count; index += blockDim.x)
            found |= test(index);
        return __syncthreads_or(found) != 0;
    }
};

__global__ void __launch_bounds__(mostTeamThreads) decodeBitsKernel(Memory memory) {
    __shared__ Codes codes;
    decodeBits(BlockTeam(), memory, blockIdx.x, codes);
}

/// What is read through a restricted pointer stays in registers across the stores.
template <class Step>
__global__ void __launch_bounds__(stepThreads)
    stepKernel(const std::byte* __restrict__ packed, std::byte* zeroed, std::byte* scratch, float* input) {
    const Memory memory{packed, zeroed, scratch, input};
    const Task& task = at<Task>(packed, 0)[blockIdx.y];
    const int count = Step::count(task, *at<InputLayout>(packed, task.layout));
    for (int index = blockIdx.x * stepThreads + threadIdx.x; index < count; index += gridDim.x * stepThreads)
        Step::run(memory, task, blockIdx.y, index);
}

} // namespace

void prepareImages(cudaStream_t stream, const Pack& pack, const Memory& memory) {
    const auto images = static_cast<unsigned>(pack.rows().size());
    if (const int pieces = pack.mostPieces(); pieces > 0)
        decodeBitsKernel<<<images, std::clamp((pieces + 31) / 32 * 32, 256, mostTeamThreads), 0, stream>>>(memory);
    forEachStep([&]<class Step>(Step) {
        // Few blocks, since the smaller images of a mixed batch get as many.
        const int perBlock = stepThreads * (std::is_same_v<Step, TransformBlocks> ? 1 : itemsPerThread);
        const int blocks = std::min((pack.mostItems<Step>() + perBlock - 1) / perBlock, 512);
        if (blocks > 0)
            stepKernel<Step><<<dim3(blocks, images), stepThreads, 0, stream>>>(memory.packed, memory.zeroed,
                                                                               memory.scratch, memory.input);
    });
    check(cudaGetLastError(), "preparing images");
}

} // namespace lamina::cuda
