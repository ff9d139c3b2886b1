#include "kernels/cpu/net/sequence.h"

#include "kernels/cpu/net/host_steps.h"
#include "kernels/cpu/net/team.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {

using onednn::Layout;

Sequence::Sequence(const net::Program& program)
    : m_program(program), m_bufferLeases(leasesOf(program)), m_forms(program.buffers.size()),
      m_threads(omp_get_max_threads()) {}

Sequence::BlockId Sequence::newBlock(std::size_t bytes, net::BufferId buffer) {
    m_blocks.push_back({{bytes, m_actions.size(), m_actions.size()}, nullptr, m_program.buffers[buffer].storage});
    return m_blocks.size() - 1;
}

void Sequence::add(const std::vector<BlockId>& blocks, std::function<void()> action, std::size_t scratchFloats) {
    for (const BlockId block : blocks)
        m_blocks[block].lease.lastStep = std::max(m_blocks[block].lease.lastStep, m_actions.size());
    m_actions.push_back({std::move(action), m_step});
    m_scratchFloats = std::max(m_scratchFloats, scratchFloats);
}

void Sequence::add(const dnnl::primitive& primitive, const std::map<int, Slot>& arguments) {
    std::unordered_map<int, dnnl::memory> memories;
    std::vector<BlockId> blocks;
    for (const auto& [role, slot] : arguments) {
        memories[role] = dnnl::memory(slot.layout, onednn::engine(), DNNL_MEMORY_NONE);
        m_handles.emplace_back(memories[role], slot.block);
        blocks.push_back(slot.block);
    }
    add(blocks, [this, primitive, memories] {
        primitive.execute(m_stream, memories);
        m_stream.wait();
    });
    m_actions.back().inLibrary = true;
}

void Sequence::add(const net::Step& step, const std::vector<BlockId>& inputs, BlockId output) {
    std::vector<BlockId> blocks = inputs;
    blocks.push_back(output);
    const auto action = [=, this] {
        const auto placeIn = [this](BlockId block, std::ptrdiff_t offset) {
            return address(block) + offset * net::bytesOf(m_blocks[block].storage) / std::ptrdiff_t(sizeof(float));
        };
        HostOperands io{.out = placeIn(output, step.outOffset), .table = step.table.data(), .scratch = m_scratch};
        io.storage[4] = m_blocks[output].storage;
        for (std::size_t k = 0; k < inputs.size(); ++k) {
            io.in[k] = placeIn(inputs[k], step.inOffsets[k]);
            io.storage[k] = m_blocks[inputs[k]].storage;
        }
        runOnHost(step.kind, io, step.items);
    };
    add(blocks, action, scratchFloats(step.kind, step.items));
}

void Sequence::reorder(const Slot& from, const Slot& to) {
    const dnnl::reorder::primitive_desc description(onednn::engine(), from.layout, onednn::engine(), to.layout);
    add(dnnl::reorder(description), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
    m_actions.back().reorders = true;
}

Sequence::BlockId Sequence::writePlain(net::BufferId buffer) {
    Forms& forms = m_forms[buffer];
    if (!forms.plain)
        forms.plain = newBlock(m_program.buffers[buffer].bytes(), buffer);
    return *forms.plain;
}

Sequence::BlockId Sequence::readPlain(net::BufferId buffer) {
    Forms& forms = m_forms[buffer];
    if (forms.plain)
        return *forms.plain;
    if (const auto& integers = m_program.buffers[buffer].integers) {
        m_storage.push_back(integers);
        m_blocks.push_back(
            {{}, reinterpret_cast<float*>(const_cast<std::int64_t*>(integers->data())), net::Storage::Int64});
        return *(forms.plain = m_blocks.size() - 1);
    }
    if (const auto& constant = m_program.buffers[buffer].constant) {
        m_storage.push_back(constant);
        m_blocks.push_back({{}, const_cast<float*>(constant->data())});
        return *(forms.plain = m_blocks.size() - 1);
    }
    reorder(forms.blocked.at(0), {writePlain(buffer), forms.declared});
    return *forms.plain;
}

Sequence::BlockId Sequence::editPlain(net::BufferId buffer) {
    const BlockId block = readPlain(buffer);
    m_forms[buffer] = {block};
    return block;
}

Sequence::Slot Sequence::packConstant(net::BufferId buffer, const Layout& declared, const Layout& wanted) {
    dnnl::memory stored(declared, onednn::engine(), const_cast<float*>(m_program.buffers[buffer].constant->data()));
    std::vector<std::int8_t> bytes;
    if (m_program.buffers[buffer].storage == net::Storage::Int8) {
        bytes.assign(valuesOf(buffer).begin(), valuesOf(buffer).end());
        stored.set_data_handle(bytes.data());
    }
    float* address = m_store.allocate(wanted.get_size() / sizeof(float));
    dnnl::memory packed(wanted, onednn::engine(), address);
    dnnl::reorder(stored, packed).execute(m_stream, stored, packed);
    m_stream.wait();
    m_blocks.push_back({{}, address});
    return {m_blocks.size() - 1, wanted};
}

Sequence::Slot Sequence::readAsMade(net::BufferId buffer, const Layout& declared) {
    const Forms& forms = m_forms[buffer];
    return !forms.blocked.empty() && forms.declared == declared ? forms.blocked[0] : Slot{readPlain(buffer), declared};
}

Sequence::Slot Sequence::read(net::BufferId buffer, const Layout& declared, const Layout& wanted) {
    if (wanted == declared && m_program.buffers[buffer].storage != net::Storage::Int8)
        return {readPlain(buffer), declared};
    if (m_program.buffers[buffer].constant)
        return packConstant(buffer, declared, wanted);
    Forms& forms = m_forms[buffer];
    if (forms.blocked.empty())
        forms.declared = declared;
    const bool sameAxes = forms.declared == declared;
    if (const auto known = std::ranges::find(forms.blocked, wanted, &Slot::layout);
        sameAxes && known != forms.blocked.end())
        return *known;
    const Slot source = readAsMade(buffer, declared);
    const Slot copy{newBlock(wanted.get_size(), buffer), wanted};
    reorder(source, copy);
    if (sameAxes && onednn::typeOf(wanted) == onednn::typeOf(declared)) // No other reader may take a rounded copy.
        forms.blocked.push_back(copy);
    return copy;
}

Sequence::Slot Sequence::write(net::BufferId buffer, const Layout& declared, const Layout& actual) {
    if (actual == declared)
        return {writePlain(buffer), declared};
    m_forms[buffer] = {.blocked = {{newBlock(actual.get_size(), buffer), actual}}, .declared = declared};
    return m_forms[buffer].blocked[0];
}

bool Sequence::isSpent(net::BufferId buffer) const {
    return m_bufferLeases[buffer].lastStep == m_step && !m_program.buffers[buffer].constant &&
           std::ranges::count(m_program.steps[m_step].inputs, buffer) == 1;
}

Sequence::Slot Sequence::writeOver(net::BufferId buffer, net::BufferId source, const Layout& declared,
                                   const Layout& actual) {
    if (!isSpent(source)) {
        const Slot from = readAsMade(source, declared);
        const Slot output = write(buffer, declared, actual);
        reorder(from, output);
        return output;
    }
    const Slot taken = read(source, declared, actual);
    m_forms[buffer] = actual == declared ? Forms{taken.block} : Forms{.blocked = {taken}, .declared = declared};
    return taken;
}

void Sequence::keep(BlockId block, bool fromStart) {
    Lease& lease = m_blocks[block].lease;
    lease = {lease.bytes, fromStart ? 0 : lease.firstStep, SIZE_MAX};
}

void Sequence::allocate() {
    std::vector<Lease> leases;
    for (const Block& block : m_blocks)
        leases.push_back(block.lease);
    const ArenaLayout layout = packArena(leases);
    m_arenaBytes = layout.bytes;
    float* arena = m_store.allocate(layout.bytes / sizeof(float));
    m_scratch = m_store.allocate(m_scratchFloats);
    for (BlockId block = 0; block < m_blocks.size(); ++block)
        if (!m_blocks[block].address)
            m_blocks[block].address = arena + layout.offsets[block] / sizeof(float);
    for (const auto& [memory, block] : m_handles)
        memory.set_data_handle(address(block));
}

void Sequence::run(std::span<double> seconds) const {
    std::size_t next = 0;
    const auto runAlike = [&] {
        for (const bool inLibrary = m_actions[next].inLibrary;
             next < m_actions.size() && m_actions[next].inLibrary == inLibrary; ++next) {
            const double start = seconds.empty() ? 0 : omp_get_wtime();
            m_actions[next].run();
            if (!seconds.empty())
                seconds[next] = omp_get_wtime() - start;
        }
    };
    while (next < m_actions.size()) {
        if (m_actions[next].inLibrary)
            runAlike();
        else
            leadTeam(std::min(m_threads, omp_get_max_threads()), runAlike);
    }
}

} // namespace lamina::cpu
