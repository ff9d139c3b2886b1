#include "kernels/opencl/memory.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::opencl {
namespace {

[[noreturn]] void outOfMemory(const Runtime& runtime, std::size_t bytes, const std::string& cause) {
    throw RunError(fmt::format("{} is out of memory: {} bytes are needed, but {}. Give it less work at once.",
                               runtime.id(), bytes, cause));
}

} // namespace

Memory::Memory(Runtime& runtime, cl::CommandQueue queue)
    : largestBuffer(runtime.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()), m_runtime(runtime),
      m_queue(std::move(queue)) {}

void Memory::requireTotal(std::size_t bytes) const {
    if (const std::size_t total = m_runtime.device().getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(); bytes > total)
        outOfMemory(m_runtime, bytes, fmt::format("it has {}", total));
}

void Memory::requireOnePiece(std::size_t bytes) const {
    if (bytes > largestBuffer)
        outOfMemory(m_runtime, bytes, fmt::format("it gives at most {} in one piece", largestBuffer));
}

Region Memory::make(std::size_t bytes, const void* contents) const {
    requireOnePiece(bytes);
    if (bytes == 0)
        return {};
    const cl::Context& context = m_runtime.context();
    try {
        const cl::Buffer buffer(context, CL_MEM_READ_WRITE, bytes);
        if (contents)
            m_queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes, contents);
        else
            m_queue.enqueueFillBuffer(buffer, cl_uint{0}, 0, bytes);
        m_queue.finish();
        return {buffer};
    } catch (const cl::Error& error) {
        const cl_int code = error.err();
        if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY)
            outOfMemory(m_runtime, bytes, toString(error));
        throw;
    }
}

std::shared_ptr<void> Memory::allocatePinned(std::size_t bytes) const try {
    const cl::Buffer buffer(m_runtime.context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
    return {m_queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes),
            [buffer, queue = m_queue](void* memory) {
                clEnqueueUnmapMemObject(queue(), buffer(), memory, 0, nullptr, nullptr);
                clFinish(queue());
            }};
} catch (const cl::Error&) {
    return {};
}

std::vector<Region> Memory::place(const std::vector<Lease>& leases) const {
    std::vector<std::size_t> waiting;
    for (std::size_t lease = 0; lease < leases.size(); ++lease) {
        requireOnePiece(leases[lease].bytes);
        if (leases[lease].bytes > 0)
            waiting.push_back(lease);
    }
    std::vector<Region> regions(leases.size());
    // Each round keeps what fits in one buffer. Some lease lies at offset 0, so each round keeps something.
    while (!waiting.empty()) {
        std::vector<Lease> round;
        for (const std::size_t lease : waiting)
            round.push_back(leases[lease]);
        const ArenaLayout layout = packArena(round);
        const auto endOf = [&](std::size_t i) { return layout.offsets[i] + round[i].bytes; };
        std::size_t bytes = 0;
        for (std::size_t i = 0; i < round.size(); ++i)
            bytes = endOf(i) <= largestBuffer ? std::max(bytes, endOf(i)) : bytes;
        const cl::Buffer buffer = allocate(bytes).buffer;
        std::vector<std::size_t> left;
        for (std::size_t i = 0; i < round.size(); ++i) {
            if (endOf(i) <= bytes)
                regions[waiting[i]] = {buffer, layout.offsets[i]};
            else
                left.push_back(waiting[i]);
        }
        waiting = std::move(left);
    }
    return regions;
}

} // namespace lamina::opencl
