#include "kernels/opencl/wave/wave_stage.h"

#include "kernels/api/wave_processor.h"
#include "kernels/opencl/memory.h"

#include <algorithm>
#include <bit>

namespace lamina::opencl {
namespace {

using namespace scheme;

// clang-format off
constexpr const char* source =
#include "embedded/wave_prelude.cl.inc"
#include "embedded/wave_arguments.h.inc"
#include "embedded/wave_scalar.inc.inc"
#include "embedded/wave_arithmetic.inc.inc"
#include "embedded/wave_cell_kernels.inc.inc"
#include "embedded/wave_linear_kernels.inc.inc"
#include "embedded/wave_rim_kernels.inc.inc"
#include "embedded/wave_field_kernels.inc.inc"
#include "embedded/wave_entries.cl.inc"
    ;
// clang-format on

#define WAVE_ENTRY_NAME(name) #name "Entry",
constexpr const char* entryNames[]{WAVE_KERNELS(WAVE_ENTRY_NAME)};

/// To round as the other devices do, where the driver can.
std::string optionsFor(const cl::Device& device) {
    const bool exact = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    return std::string("-cl-denorms-are-zero -w") + (exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

class OpenClProcessor final : public WaveProcessor {
public:
    explicit OpenClProcessor(Runtime& runtime) : m_runtime(runtime), m_queue(runtime.context(), runtime.device()) {
        const cl::Program program = runtime.program(source, optionsFor(runtime.device()));
        for (const char* name : entryNames) {
            const cl::Kernel& kernel = m_kernels.emplace_back(program, name);
            m_groupItems = std::min(m_groupItems, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device()));
        }
        m_groupItems = std::bit_floor(m_groupItems);
    }

    ~OpenClProcessor() override { clFinish(m_queue()); }

    void allocate(std::size_t floats) override {
        m_runtime.guarded([&] {
            m_memory = Memory(m_runtime, m_queue).allocate(floats * sizeof(float)).buffer;
            for (cl::Kernel& kernel : m_kernels)
                kernel.setArg(0, m_memory);
        });
    }

    void upload(Block block, const void* values) override {
        m_runtime.guarded([&] {
            if (block.rows == 1)
                m_queue.enqueueWriteBuffer(m_memory, CL_TRUE, bytes(block.start), bytes(block.width), values);
            else
                m_queue.enqueueWriteBufferRect(m_memory, CL_TRUE, origin(block), {}, extent(block), bytes(block.pitch),
                                               0, 0, 0, values);
        });
    }

    void download(Block block, float* values) override {
        m_runtime.guarded([&] {
            if (block.rows == 1)
                m_queue.enqueueReadBuffer(m_memory, CL_TRUE, bytes(block.start), bytes(block.width), values);
            else
                m_queue.enqueueReadBufferRect(m_memory, CL_TRUE, origin(block), {}, extent(block), bytes(block.pitch),
                                              0, 0, 0, values);
        });
    }

    // Groups have one of two shapes whatever the size, since some drivers compile a kernel anew for each.
    void launch(WaveKernel which, const WaveArguments& arguments, int width, int height) override {
        const std::size_t columns = std::min<std::size_t>(m_groupItems, 64);
        const std::size_t rows = height > 1 ? m_groupItems / columns : 1;
        m_runtime.guarded([&] {
            cl::Kernel& kernel = m_kernels[static_cast<int>(which)];
            kernel.setArg(1, arguments);
            kernel.setArg(2, width);
            kernel.setArg(3, height);
            m_queue.enqueueNDRangeKernel(kernel, cl::NullRange,
                                         {(width + columns - 1) / columns * columns, (height + rows - 1) / rows * rows},
                                         {columns, rows});
        });
    }

private:
    using Triple = cl::array<cl::size_type, 3>;

    static std::size_t bytes(std::size_t floats) { return floats * sizeof(float); }
    static Triple origin(Block block) { return {bytes(block.start), 0, 0}; }
    static Triple extent(Block block) { return {bytes(block.width), block.rows, 1}; }

    Runtime& m_runtime;
    cl::CommandQueue m_queue;
    cl::Buffer m_memory;
    std::vector<cl::Kernel> m_kernels;
    std::size_t m_groupItems = 256;
};

} // namespace

std::unique_ptr<WaveStage> compileWave(Runtime& runtime, const WaveStageSpec& spec) {
    return makeWaveStage(spec, runtime.guarded([&] { return std::make_unique<OpenClProcessor>(runtime); }));
}

} // namespace lamina::opencl
