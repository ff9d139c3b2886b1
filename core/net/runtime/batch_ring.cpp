#include "core/net/runtime/batch_ring.h"

#include "kernels/host/arena.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/large_vector.h"

#include <new>

namespace lamina::net {
namespace {

/// Drivers pin whole pages, and refuse one that is pinned already.
constexpr std::size_t pageBytes = 4096;
constexpr std::size_t largeBlockBytes = 16 << 20;

std::shared_ptr<void> allocateBlock(std::size_t bytes, std::span<NetStage* const> stages) {
    for (NetStage* stage : stages)
        if (auto pinned = stage->allocatePinned(bytes))
            return pinned;
    std::shared_ptr<void> block(operator new(bytes, std::align_val_t(pageBytes)),
                                [](void* memory) { operator delete(memory, std::align_val_t(pageBytes)); });
    if (stages.empty() || bytes < largeBlockBytes)
        return block;
    // A driver that pins it would fault each small page in by itself, at about a second for each gigabyte.
    preferHugePages(block.get(), bytes);
    auto* const first = static_cast<char*>(block.get());
#pragma omp parallel for schedule(static)
    for (std::size_t page = 0; page < bytes; page += pageBytes)
        first[page] = 0;
    return block;
}

} // namespace

BatchRing::BatchRing(const Graph& graph, const std::vector<StagePlan>& plans, std::size_t depth,
                     std::span<NetStage* const> stages, std::optional<ValueId> imageInput)
    : m_imageInput(imageInput), m_images(depth) {
    std::map<ValueId, Lease> lives;
    const auto need = [&](ValueId value, std::size_t stage) {
        while (graph.values[value].varies && m_varying[value].size() < depth)
            m_varying[value].push_back(std::make_unique<Tensor>());
        lives.try_emplace(value, Lease{graph.values[value].bytes(), stage}).first->second.lastStep = stage;
    };
    for (const ValueId input : graph.inputs)
        need(input, 0);
    for (std::size_t stage = 0; stage < plans.size(); ++stage)
        for (const auto* values : {&plans[stage].graph.inputs, &plans[stage].graph.outputs})
            for (const ValueId value : *values)
                need(value, stage);
    for (const auto* values : {&graph.inputs, &graph.outputs})
        for (const ValueId value : *values)
            if (lives.contains(value))
                need(value, plans.size());

    if (imageInput) {
        lives.erase(*imageInput);
        for (Images& images : m_images)
            images.values = allocateBlock(graph.values[*imageInput].bytes(), {});
    }
    std::vector<Lease> leases;
    for (const auto& [value, lease] : lives)
        leases.push_back(lease);
    const ArenaLayout layout = packArena(leases);
    auto offset = layout.offsets.begin();
    for (const auto& [value, lease] : lives)
        m_offsets[value] = *offset++;
    const std::size_t bytes = (layout.bytes / pageBytes + 1) * pageBytes;
    requireMemoryToRun(double(bytes) * double(depth), "Passing batches to and from the network");
    while (m_blocks.size() < depth) {
        m_blocks.push_back(allocateBlock(bytes, stages));
        for (NetStage* stage : stages)
            m_pins.push_back(stage->pin(m_blocks.back().get(), bytes));
    }
}

void* BatchRing::at(std::size_t batch, ValueId value) const {
    const std::size_t block = batch % m_blocks.size();
    if (value == m_imageInput)
        return m_images[block].values.get();
    if (const auto varying = m_varying.find(value); varying != m_varying.end())
        return varying->second[block].get();
    return static_cast<std::byte*>(m_blocks[block].get()) + m_offsets.at(value);
}

std::vector<void*> BatchRing::at(std::size_t batch, const std::vector<ValueId>& values) const {
    std::vector<void*> addresses;
    for (const ValueId value : values)
        addresses.push_back(at(batch, value));
    return addresses;
}

} // namespace lamina::net
