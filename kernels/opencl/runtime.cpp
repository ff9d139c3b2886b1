#include "kernels/opencl/runtime.h"

#include "kernels/host/free_memory.h"
#include "kernels/opencl/discovery.h"

#include <fmt/core.h>

namespace lamina::opencl {

std::string Runtime::signature() const {
    return fmt::format("{} {} {}", m_device.getInfo<CL_DEVICE_NAME>(), m_device.getInfo<CL_DEVICE_VERSION>(),
                       m_device.getInfo<CL_DRIVER_VERSION>());
}

const cl::Context& Runtime::context() {
    const std::scoped_lock lock(m_contextMutex);
    if (!m_context())
        m_context = cl::Context(m_device);
    return m_context;
}

namespace {

constexpr cl_uint nvidia = 0x10DE;

/// NVIDIA's compiler leaves denormal numbers in the instructions whose rounding is spelt out, and lets a group of one
/// warp take so many registers that few fit. Its binaries are PTX text.
cl::Program amended(const cl::Program& built, const std::string& options) {
    const std::vector<unsigned char> binary = built.getInfo<CL_PROGRAM_BINARIES>().front();
    std::string text(binary.begin(), binary.end());
    for (const std::string_view kept : {"fma.rn.f32", "mul.rn.f32", "div.rn.f32", "rcp.rn.f32", "sqrt.rn.f32"})
        for (std::size_t at = 0; (at = text.find(kept, at)) != std::string::npos;)
            text.insert(at + kept.rfind('.'), ".ftz");
    constexpr std::string_view oneWarp = ".reqntid 32, 1, 1";
    for (std::size_t at = 0; (at = text.find(oneWarp, at)) != std::string::npos;)
        text.insert(at += oneWarp.size(), "\n.minnctapersm 12");
    const cl::Program program(built.getInfo<CL_PROGRAM_CONTEXT>(), built.getInfo<CL_PROGRAM_DEVICES>(),
                              cl::Program::Binaries{{text.begin(), text.end()}});
    program.build(options.c_str());
    return program;
}

} // namespace

cl::Program Runtime::program(const std::string& source, const std::string& options) {
    const std::string recipe = options + '\n' + source;
    const std::scoped_lock lock(m_programMutex);
    if (const auto known = m_programs.find(recipe); known != m_programs.end())
        return known->second;
    const std::string key = signature() + '\n' + recipe;
    std::optional<cl::Program> program = fromCache(key, options);
    if (!program) {
        program = fromSource(source, options);
        m_cache.store(key, program->getInfo<CL_PROGRAM_BINARIES>().front());
    }
    return m_programs[recipe] = *program;
}

Ping Runtime::ping() {
    if (isProcessor(m_device))
        return {};
    // Made on first use, since most stages time nothing.
    return [this, queue = cl::CommandQueue(), kernel = cl::Kernel()]() mutable {
        guarded([&] {
            if (!kernel()) {
                queue = cl::CommandQueue(context(), m_device);
                kernel = cl::Kernel(program("kernel void doNothing() {}", ""), "doNothing");
            }
            queue.enqueueNDRangeKernel(kernel, cl::NullRange, {1});
            queue.finish();
        });
    };
}

std::optional<cl::Program> Runtime::fromCache(const std::string& key, const std::string& options) try {
    const auto binary = m_cache.load(key);
    if (!binary)
        return {};
    const cl::Program program(context(), {m_device}, cl::Program::Binaries{*binary});
    program.build(options.c_str());
    return program;
} catch (const cl::Error&) {
    return {}; // A driver may change and keep its version.
}

cl::Program Runtime::fromSource(const std::string& source, const std::string& options) try {
    constexpr double compilerBytes = 256 << 20; // One that runs out may abort, or hang.
    requireMemoryToRun(compilerBytes, "Compiling a kernel for " + m_id);
    const cl::Program program(context(), source);
    program.build(options.c_str());
    const bool flushes = options.find("-cl-denorms-are-zero") != std::string::npos;
    return flushes && m_device.getInfo<CL_DEVICE_VENDOR_ID>() == nvidia ? amended(program, options) : program;
} catch (const cl::BuildError& error) {
    const auto logs = error.getBuildLog();
    throw RunError(fmt::format("{} could not compile a kernel: {}.\n{}", m_id, toString(error),
                               logs.empty() ? "" : logs.front().second));
}

} // namespace lamina::opencl
