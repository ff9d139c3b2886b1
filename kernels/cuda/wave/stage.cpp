#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/wave/launch_queue.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace scheme;

constexpr unsigned blockColumns = 64;
constexpr unsigned blockRows = 4;
constexpr unsigned mostGridRows = 65535;

int attribute(cudaDeviceAttr which) {
    int device = 0;
    int value = 0;
    check(cudaGetDevice(&device), "finding the device");
    check(cudaDeviceGetAttribute(&value, which, device), "reading the device's properties");
    return value;
}

SweepKernel kernelFor(const WaveArguments& a, int steps) {
    return sweepKernel({a.nonlinear != 0, a.comcot != 0, a.pressure != 0, a.lifted != 0}, steps);
}

class CudaExecutor final : public WaveExecutor {
public:
    explicit CudaExecutor(const DeviceInfo& info) : m_name(info.name) {}
    ~CudaExecutor() override { m_queue->discard(); }

    void allocate(std::size_t floats) override {
        m_memory = cuda::allocate<float>(floats);
        check(cudaMemsetAsync(m_memory.get(), 0, floats * sizeof(float), m_queue->submit()), "clearing the wave");
    }

    // A copy from pageable memory has taken the values when the call returns.
    void upload(Block block, const void* values) override {
        copy(m_memory.get() + block.start, block.pitch, values, block.width, block, cudaMemcpyHostToDevice);
    }

    void download(Block block, void* values) override {
        copy(values, block.width, m_memory.get() + block.start, block.pitch, block, cudaMemcpyDeviceToHost);
        check(cudaStreamSynchronize(m_queue->submit()), "computing the wave");
    }

    void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) override {
        const dim3 block(blockColumns, height > 1 ? blockRows : 1);
        const unsigned rows = (height + block.y - 1) / block.y;
        const unsigned slabs = (rows + mostGridRows - 1) / mostGridRows;
        const dim3 grid((width + block.x - 1) / block.x, (rows + slabs - 1) / slabs, slabs);
        m_queue->push(
            {plainEntry(kernel), grid, block, m_lane, m_lane, {m_memory.get(), {}, arguments, width, height}});
    }

    void submit() override { m_queue->submit(); }

    std::string name() const override { return m_name; }
    Ping ping() const override { return cuda::ping; }

    std::vector<PassShape> passShapes(const WaveStageSpec& /*spec*/, const WaveArguments& arguments) override {
        return sweepShapes(arguments, deepestPass, arguments.pressure != 0 ? 2.4F : 3.5F, [&](int steps) {
            const SweepKernel kernel = kernelFor(arguments, steps);
            const auto* entry = reinterpret_cast<const void*>(kernel.entry);
            const int warps = blockWarps(kernel);
            const int bytes = warps * kernel.warpBytes;
            int blocks = 0;
            check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                  "loading a wave kernel");
            check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, entry, warps * WAVE_LANES, bytes),
                  "loading a wave kernel");
            // The last general block may be all but empty.
            return attribute(cudaDevAttrMultiProcessorCount) * blocks * warps - (warps - 1);
        });
    }

    bool pass(const WaveArguments& arguments, int steps, std::span<const Tile> tiles, bool) override {
        const SweepKernel kernel = kernelFor(arguments, steps);
        const int warps = blockWarps(kernel);
        const int all = static_cast<int>(tiles.size());
        const int general = static_cast<int>(std::ranges::partition_point(tiles, isGeneral) - tiles.begin());
        m_queue->push({kernel.entry,
                       dim3((general + warps - 1) / warps + (all - general + warps - 1) / warps),
                       dim3(warps * WAVE_LANES),
                       m_lane,
                       m_lane,
                       {m_memory.get(), {}, arguments, general, all},
                       static_cast<std::size_t>(warps) * kernel.warpBytes});
        return true;
    }

    bool join(WaveExecutor& given) override {
        auto& other = static_cast<CudaExecutor&>(given);
        if (other.m_queue == m_queue)
            return true;
        check(cudaStreamSynchronize(other.m_queue->submit()), "loading a nest");
        other.m_queue = m_queue;
        other.m_lane = m_queue->addLane();
        return true;
    }

    void copyFrom(WaveExecutor& given, Block block, long target) override {
        const auto& other = static_cast<CudaExecutor&>(given);
        m_queue->push(
            {copyEntry(),
             dim3((block.width + blockColumns - 1) / blockColumns),
             dim3(blockColumns),
             m_lane,
             other.m_lane,
             {m_memory.get() + target, other.m_memory.get() + block.start, {}, static_cast<int>(block.width)}});
    }

private:
    [[nodiscard]] int blockWarps(const SweepKernel& kernel) const {
        return std::min(kernel.mostWarps, m_sharedBytes / kernel.warpBytes);
    }

    void copy(void* target, std::size_t targetPitch, const void* source, std::size_t sourcePitch, Block block,
              cudaMemcpyKind kind) {
        const std::size_t bytes = block.width * sizeof(float);
        cudaStream_t stream = m_queue->submit();
        check(block.rows == 1 ? cudaMemcpyAsync(target, source, bytes, kind, stream)
                              : cudaMemcpy2DAsync(target, targetPitch * sizeof(float), source,
                                                  sourcePitch * sizeof(float), bytes, block.rows, kind, stream),
              "copying the wave");
    }

    std::string m_name;
    int m_sharedBytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    std::shared_ptr<LaunchQueue> m_queue = std::make_shared<LaunchQueue>();
    int m_lane = m_queue->addLane();
    DeviceArray<float> m_memory;
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const DeviceInfo& info, const WaveStageSpec& spec) {
    return makeWaveStage(spec, std::make_unique<CudaExecutor>(info));
}

} // namespace lamina::cuda
