#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/wave/wave_launch.h"

namespace lamina::cuda {
namespace {

using namespace scheme;

class CudaProcessor final : public WaveProcessor {
public:
    void allocate(std::size_t floats) override {
        m_memory = cuda::allocate<float>(floats);
        check(cudaMemsetAsync(m_memory.get(), 0, floats * sizeof(float), stream()), "clearing the wave");
    }

    // A copy from pageable memory has taken the values when the call returns.
    void upload(Block block, const void* values) override {
        copy(m_memory.get() + block.start, block.pitch, values, block.width, block, cudaMemcpyHostToDevice);
    }

    void download(Block block, float* values) override {
        copy(values, block.width, m_memory.get() + block.start, block.pitch, block, cudaMemcpyDeviceToHost);
        check(cudaStreamSynchronize(stream()), "computing the wave");
    }

    void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) override {
        launchWaveKernel(stream(), kernel, m_memory.get(), arguments, width, height);
    }

    int linearPass(const WaveArguments& arguments, int steps) override {
        const int taken = steps == deepestPass ? steps : 1;
        launchWavePass(stream(), m_memory.get(), arguments, taken, m_residentWarps);
        return taken;
    }

private:
    [[nodiscard]] cudaStream_t stream() const { return m_stream.get(); }

    void copy(void* target, std::size_t targetPitch, const void* source, std::size_t sourcePitch, Block block,
              cudaMemcpyKind kind) {
        const std::size_t bytes = block.width * sizeof(float);
        check(block.rows == 1 ? cudaMemcpyAsync(target, source, bytes, kind, stream())
                              : cudaMemcpy2DAsync(target, targetPitch * sizeof(float), source,
                                                  sourcePitch * sizeof(float), bytes, block.rows, kind, stream()),
              "copying the wave");
    }

    Stream m_stream = makeStream();
    int m_residentWarps = residentWaveWarps();
    DeviceArray<float> m_memory;
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec& spec) {
    return makeWaveStage(spec, std::make_unique<CudaProcessor>());
}

} // namespace lamina::cuda
