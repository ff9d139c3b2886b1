#include "kernels/opencl/net/launcher.h"

#include "kernels/opencl/net/sources.h"

#include <fmt/core.h>

namespace lamina::opencl {
namespace {

constexpr int teamSize = 64;

/// Warnings are off because some drivers print them. Exact division keeps quantisation's ties where ONNX has them.
std::string optionsFor(const cl::Device& device) {
    const bool exact = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return std::string("-cl-std=CL1.2 -w") + (exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

Launch bind(cl::Kernel kernel, StepBytes step, const Operands& io, int items, const std::array<int, 3>& groups,
            int groupSize) {
    cl_uint argument = 0;
    kernel.setArg(argument++, step.size(), step.data());
    cl_ulong8 offsets{};
    for (const Region& region : {io.in[0], io.in[1], io.in[2], io.in[3], io.out, io.table}) {
        offsets.s[argument - 1] = region.offset / sizeof(float);
        kernel.setArg(argument++, region.buffer);
    }
    offsets.s[6] = io.wide;
    kernel.setArg(argument++, offsets);
    kernel.setArg(argument, items);
    return {kernel, cl::NDRange(std::size_t(groups[0]) * groupSize, groups[1], groups[2]), cl::NDRange(groupSize, 1, 1),
            io};
}

} // namespace

Launcher::Launcher(Runtime& runtime, KernelFamily family)
    : m_runtime(runtime), m_family(std::move(family)), m_options(optionsFor(runtime.device())),
      m_groupSize(int(
          std::min<std::size_t>(m_family.gpu ? 256 : 64, runtime.device().getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()))),
      m_queue(runtime.context(), runtime.device()),
      m_timedQueue(runtime.context(), runtime.device(), CL_QUEUE_PROFILING_ENABLE), m_memory(runtime, m_queue) {}

Launch Launcher::items(std::string_view item, std::string_view stepType, StepBytes step, const Operands& io, int count,
                       bool shared) const {
    const int groupSize = shared ? teamSize : m_groupSize;
    const cl::Program program =
        m_runtime.program(sources::items, fmt::format("{} -DNET_REAL=float -DITEM={} -DSTEP={} -DGROUP={} -DTEAM={}",
                                                      m_options, item, stepType, groupSize, shared ? teamSize : 1));
    return bind({program, "runItems"}, step, io, count, {shared ? count : divideUp(count, groupSize), 1, 1}, groupSize);
}

cl::Program Launcher::vectorProgram(const char* kernels, const std::string& options) const {
    return m_runtime.program(std::string(sources::vectorPrelude) + kernels,
                             fmt::format("{0} -DWIDTH={1} -DNET_REAL=float{1} {2}", m_options, width(), options));
}

Launch Launcher::stream(const std::string& name, StepBytes step, const Operands& io, int count, int runLength) const {
    const int items = count / runLength * divideUp(runLength, width());
    const cl::Program program =
        vectorProgram(sources::streams, fmt::format("-DBUILD_{} -DGROUP={}", name, m_groupSize));
    return bind({program, name.c_str()}, step, io, items, {divideUp(items, m_groupSize), 1, 1}, m_groupSize);
}

Launch Launcher::attention(const net::AttentionStep& step, const Operands& io) const {
    const int groupSize = m_family.gpu ? 128 : 8;
    const cl::Program program =
        vectorProgram(m_family.gpu ? sources::attentionLocal : sources::attentionRegisters,
                      fmt::format("-DDEPTH={} -DVALUE_DEPTH={} -DGROUP={}", step.depth, step.valueDepth, groupSize));
    return bind({program, "attention"}, step, io, 0,
                {divideUp(step.queries, m_family.gpu ? 32 : groupSize), step.batch, 1}, groupSize);
}

Launch Launcher::product(const Tile& tile, const net::ProductStep& step, const Operands& io) const {
    const cl::Program program =
        vectorProgram(m_family.gpu ? sources::productLocal : sources::productRegisters,
                      fmt::format("-DTILE_ROWS={} -DTILE_COLUMNS={} -DITEM_ROWS={} -DITEM_COLUMNS={} -DGROUP={}",
                                  tile.rows, tile.columns, tile.itemRows, tile.itemColumns, tile.workItems()));
    return bind({program, "product"}, step, io, 0,
                {divideUp(step.rows, tile.rows), divideUp(step.columns, tile.columns), step.groups * step.splits},
                tile.workItems());
}

void Launcher::enqueue(std::span<const Launch> launches) const {
    for (const Launch& launch : launches)
        m_queue.enqueueNDRangeKernel(launch.kernel, cl::NullRange, launch.workItems, launch.groupSize);
}

void Launcher::run(std::span<const Launch> launches) const {
    enqueue(launches);
    m_queue.finish();
}

std::vector<double> Launcher::time(std::span<const Launch> launches) const {
    std::vector<cl::Event> events;
    for (const Launch& launch : launches)
        m_timedQueue.enqueueNDRangeKernel(launch.kernel, cl::NullRange, launch.workItems, launch.groupSize, nullptr,
                                          &events.emplace_back());
    m_timedQueue.finish();
    std::vector<double> seconds;
    for (const cl::Event& event : events)
        seconds.push_back(1e-9 * double(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                        event.getProfilingInfo<CL_PROFILING_COMMAND_START>()));
    return seconds;
}

double Launcher::timeTogether(std::span<const Launches> lists) {
    while (m_sideQueues.size() < lists.size())
        m_sideQueues.emplace_back(m_runtime.context(), m_runtime.device(), CL_QUEUE_PROFILING_ENABLE);
    std::vector<cl::Event> events;
    for (std::size_t list = 0; list < lists.size(); ++list) {
        for (const Launch& launch : lists[list])
            m_sideQueues[list].enqueueNDRangeKernel(launch.kernel, cl::NullRange, launch.workItems, launch.groupSize,
                                                    nullptr, &events.emplace_back());
        m_sideQueues[list].flush();
    }
    for (const cl::CommandQueue& queue : m_sideQueues)
        queue.finish();
    cl_ulong start = CL_ULONG_MAX;
    cl_ulong end = 0;
    for (const cl::Event& event : events) {
        start = std::min(start, event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
        end = std::max(end, event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
    }
    return events.empty() ? 0 : 1e-9 * double(end - start);
}

} // namespace lamina::opencl
