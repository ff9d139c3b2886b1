#include "kernels/opencl/wave/stage.h"

#include "kernels/common/wave_stage/executor.h"
#include "kernels/opencl/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace lamina::opencl {
namespace {

using namespace scheme;

// clang-format off
constexpr const char* commonSource =
#include "embedded/opencl/wave/prelude.cl.inc"
#include "embedded/api/wave/fields.h.inc"
#include "embedded/common/wave_scheme/arguments.h.inc"
#include "embedded/common/wave_scheme/places.inc.inc"
    ;
constexpr const char* plainSource =
#include "embedded/common/wave_scheme/scalar.inc.inc"
#include "embedded/common/wave_scheme/arithmetic.inc.inc"
#include "embedded/common/wave_scheme/absorbing_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/linear_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/nonlinear_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/cell_kernels.inc.inc"
#include "embedded/common/wave_scheme/dispersion_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/second_order_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/nonhydrostatic_kernels.inc.inc"
#include "embedded/common/wave_scheme/term_kernels.inc.inc"
#include "embedded/common/wave_scheme/load_kernels.inc.inc"
#include "embedded/common/wave_scheme/damping_kernels.inc.inc"
#include "embedded/common/wave_scheme/absorbing_kernels.inc.inc"
#include "embedded/common/wave_scheme/linear_kernels.inc.inc"
#include "embedded/common/wave_scheme/weir_kernels.inc.inc"
#include "embedded/common/wave_scheme/edge_kernels.inc.inc"
#include "embedded/common/wave_scheme/field_kernels.inc.inc"
#include "embedded/common/wave_scheme/physics_kernels.inc.inc"
#include "embedded/opencl/wave/entries.cl.inc"
    ;
constexpr const char* sweepSource =
#include "embedded/opencl/wave/quad.cl.inc"
#include "embedded/common/wave_scheme/arithmetic.inc.inc"
#include "embedded/common/wave_scheme/absorbing_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/linear_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/nonlinear_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/dispersion_arithmetic.inc.inc"
#include "embedded/common/wave_scheme/sweep.inc.inc"
#include "embedded/common/wave_scheme/linear_sweep.inc.inc"
#include "embedded/common/wave_scheme/nonlinear_sweep.inc.inc"
#include "embedded/opencl/wave/sweep_entry.cl.inc"
    ;
// clang-format on

#define WAVE_ENTRY_NAME(name) #name "Entry",
constexpr const char* entryNames[]{WAVE_KERNELS(WAVE_ENTRY_NAME)};

/// To round as the other devices do, where the driver can.
std::string optionsFor(const cl::Device& device) {
    const bool exact = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    return std::string("-cl-denorms-are-zero -w") + (exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

class OpenClExecutor final : public WaveExecutor {
public:
    explicit OpenClExecutor(Runtime& runtime) : m_runtime(runtime), m_queue(runtime.context(), runtime.device()) {
        const cl::Program program =
            runtime.program(std::string(commonSource) + plainSource, optionsFor(runtime.device()));
        for (const char* name : entryNames) {
            const cl::Kernel& kernel = m_kernels.emplace_back(program, name);
            m_groupItems = std::min(m_groupItems, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device()));
        }
        m_groupItems = std::bit_floor(m_groupItems);
    }

    ~OpenClExecutor() override { clFinish(m_queue()); }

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

    void download(Block block, void* values) override {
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

    [[nodiscard]] std::string name() const override { return m_runtime.signature(); }
    [[nodiscard]] Ping ping() const override { return m_runtime.ping(); }

    // A processor's driver turns each barrier into another loop, and is faster with the plain kernels.
    std::vector<PassShape> passShapes(const WaveStageSpec& spec, const WaveArguments& arguments) override {
        return m_runtime.guarded([&] {
            const cl::Device& device = m_runtime.device();
            const bool onProcessor = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
            if ((onProcessor && spec.tiling.steps == 0) || m_groupItems < WAVE_LANES)
                return std::vector<PassShape>();
            // OpenCL does not tell how many groups a unit holds. This is what 64K registers do.
            const int units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
            return sweepShapes(arguments, 4, 1.5F, [&](int) { return 12 * units; });
        });
    }

    bool pass(const WaveArguments& arguments, int steps, std::span<const Tile> tiles, bool) override {
        m_runtime.guarded([&] {
            cl::Kernel& kernel = sweep(arguments, steps);
            kernel.setArg(1, arguments);
            m_queue.enqueueNDRangeKernel(kernel, cl::NullRange, {tiles.size() * WAVE_LANES}, {WAVE_LANES});
        });
        return true;
    }

    bool join(WaveExecutor& given) override {
        auto& other = static_cast<OpenClExecutor&>(given);
        m_runtime.guarded([&] {
            other.m_queue.finish();
            other.m_queue = m_queue;
        });
        return true;
    }

    void copyFrom(WaveExecutor& other, Block block, long target) override {
        m_runtime.guarded([&] {
            m_queue.enqueueCopyBuffer(static_cast<OpenClExecutor&>(other).m_memory, m_memory, bytes(block.start),
                                      bytes(target), bytes(block.width));
        });
    }

private:
    cl::Kernel& sweep(const WaveArguments& a, int steps) {
        const std::string kind =
            fmt::format(" -DWAVE_STEPS={} -DWAVE_COMCOT={} -DWAVE_DISPERSES={:d} -DWAVE_FORCED={:d}",
                        a.nonlinear ? 0 : steps, a.comcot, a.pressure != 0, a.lifted != 0);
        cl::Kernel& kernel = m_sweeps[kind];
        if (!kernel()) {
            const std::string options = optionsFor(m_runtime.device()) + kind;
            kernel = cl::Kernel(m_runtime.program(std::string(commonSource) + sweepSource, options), "sweep");
            kernel.setArg(0, m_memory);
        }
        return kernel;
    }

    using Triple = cl::array<cl::size_type, 3>;

    static std::size_t bytes(std::size_t floats) { return floats * sizeof(float); }
    static Triple origin(Block block) { return {bytes(block.start), 0, 0}; }
    static Triple extent(Block block) { return {bytes(block.width), block.rows, 1}; }

    Runtime& m_runtime;
    cl::CommandQueue m_queue;
    cl::Buffer m_memory;
    std::vector<cl::Kernel> m_kernels;
    std::map<std::string, cl::Kernel> m_sweeps; ///< Built when first used.
    std::size_t m_groupItems = 256;
};

} // namespace

std::unique_ptr<WaveStage> compileWave(Runtime& runtime, const WaveStageSpec& spec) {
    return makeWaveStage(spec, runtime.guarded([&] { return std::make_unique<OpenClExecutor>(runtime); }));
}

} // namespace lamina::opencl
