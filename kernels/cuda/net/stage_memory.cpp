#include "kernels/cuda/net/stage_memory.h"

#include "kernels/cuda/net/own_kernels.h"

#include <algorithm>
#include <set>
#include <utility>

namespace lamina::cuda {
namespace {

using namespace net;

/// Keeps each buffer until no step is left that could run beside one of its users, so that reusing memory does not
/// chain independent branches together.
std::vector<Lease> keptThroughBranches(const Program& program, std::vector<Lease> leases) {
    const std::size_t count = program.steps.size();
    for (std::size_t user = 0; user < count; ++user) {
        const Step& step = program.steps[user];
        std::vector<bool> follows(program.buffers.size());
        follows[step.output] = true;
        std::size_t lastBeside = user;
        for (std::size_t later = user + 1; later < count; ++later) {
            if (std::ranges::any_of(program.steps[later].inputs, [&](BufferId input) { return bool(follows[input]); }))
                follows[program.steps[later].output] = true;
            else
                lastBeside = later;
        }
        std::vector<BufferId> used = step.inputs;
        used.push_back(step.output);
        for (const BufferId buffer : used)
            leases[buffer].lastStep = std::max(leases[buffer].lastStep, lastBeside);
    }
    return leases;
}

} // namespace

StageMemory::StageMemory(const Program& program, std::vector<Lease> leases, std::size_t slotCount,
                         cudaStream_t stream) {
    std::set<BufferId> ports(program.inputs.begin(), program.inputs.end());
    ports.insert(program.outputs.begin(), program.outputs.end());
    if (slotCount > 1)
        for (const BufferId port : ports)
            leases[port] = {leases[port].bytes, 0, program.steps.size()};
    ArenaLayout layout = packArena(leases);
    if (ArenaLayout roomy = packArena(keptThroughBranches(program, leases)); roomy.bytes <= layout.bytes * 6 / 5)
        layout = std::move(roomy);
    m_activationBytes = layout.bytes;

    std::vector offsets(slotCount, layout.offsets);
    std::size_t end = layout.bytes;
    const auto append = [&](BufferId id) {
        return std::exchange(end, end + (program.buffers[id].bytes() + 255) / 256 * 256);
    };
    for (BufferId id = 0; id < program.buffers.size(); ++id) {
        if (program.buffers[id].constant)
            offsets[0][id] = append(id);
        for (std::size_t slot = 1; slot < slotCount; ++slot)
            offsets[slot][id] = ports.contains(id) ? append(id) : offsets[0][id];
    }
    m_arena = allocate<std::byte>(end + overrunBytes);
    check(cudaMemsetAsync(m_arena.get(), 0, end + overrunBytes, stream), "clearing memory");
    m_slots.resize(slotCount);
    for (std::size_t slot = 0; slot < slotCount; ++slot)
        for (BufferId id = 0; id < program.buffers.size(); ++id)
            m_slots[slot].push_back({m_arena.get() + offsets[slot][id], program.buffers[id].storage});
    uploadConstants(program, stream);
    for (const Step& step : program.steps)
        m_tables.push_back(step.table.empty() ? nullptr : upload(stream, step.table));
}

/// They are converted on the device.
void StageMemory::uploadConstants(const Program& program, cudaStream_t stream) {
    std::int64_t largest = 0;
    for (const Buffer& buffer : program.buffers)
        largest = std::max(largest, buffer.constant ? buffer.count : 0);
    const auto staging = allocate<float>(largest);
    for (BufferId id = 0; id < program.buffers.size(); ++id) {
        const Buffer& buffer = program.buffers[id];
        if (!buffer.constant)
            continue;
        if (buffer.integers) {
            check(cudaMemcpyAsync(m_slots[0][id].data, buffer.integers->data(), buffer.bytes(), cudaMemcpyDefault,
                                  stream),
                  "uploading the weights");
            continue;
        }
        const int count = static_cast<int>(buffer.count);
        check(cudaMemcpyAsync(staging.get(), buffer.constant->data(), count * sizeof(float), cudaMemcpyDefault, stream),
              "uploading the weights");
        launchStep({stream}, flatMap(count, {}), {.in = {{staging.get()}}, .out = m_slots[0][id], .items = count});
    }
    check(cudaStreamSynchronize(stream), "uploading the weights");
}

Binding StageMemory::bind(const Program& program, std::size_t slot, std::size_t step) const {
    const Step& planned = program.steps[step];
    Binding io{.out = buffer(slot, planned.output), .table = m_tables[step].get(), .items = planned.items};
    const auto advance = [](DeviceBuffer& place, std::ptrdiff_t elements) {
        place.data = static_cast<std::byte*>(place.data) + elements * bytesOf(place.storage);
    };
    advance(io.out, planned.outOffset);
    for (std::size_t k = 0; k < planned.inputs.size(); ++k)
        advance(io.in[k] = buffer(slot, planned.inputs[k]), planned.inOffsets.at(k));
    return io;
}

} // namespace lamina::cuda
