#include "kernels/common/wave_stage/halos.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace lamina::scheme {
namespace {

std::size_t bytesOf(const std::vector<Block>& blocks) {
    std::size_t floats = 0;
    for (const Block& block : blocks)
        floats += block.size();
    return floats * sizeof(float);
}

} // namespace

Halos::Halos(const WaveStageSpec& spec, const WaveMemory& memory, WaveExecutor& executor)
    : m_executor(executor), m_spec(spec.halo) {
    const Window owned = memory.placed(memory.owned);
    if (memory.owned.j > 0)
        m_cuts.push_back({Side::South, owned.j, 0});
    if (const int end = owned.j + owned.ny; memory.owned.j + owned.ny < memory.whole.ny)
        m_cuts.push_back({Side::North, end - m_spec.rows, end});
    assert(m_cuts.empty() || (m_spec.exchange && m_spec.steps > 0 && owned.ny >= m_spec.rows));
}

std::vector<Block> Halos::blocksFrom(const WaveArguments& now, int row) const {
    const auto rows = static_cast<std::size_t>(m_spec.rows);
    std::vector<Block> blocks;
    for (const long field : steppedFields(now))
        blocks.push_back({field + static_cast<long>(row) * now.pitch, static_cast<std::size_t>(now.nx), rows,
                          static_cast<std::size_t>(now.pitch)});
    if (const int ratio = now.seam.ratio; ratio > 0) {
        // The west and east seams: their faces, and what has passed them so far in the parent's step.
        const auto ny = static_cast<std::size_t>(now.ny);
        blocks.push_back({now.seam.velocity + row, rows, 2, ny});
        blocks.push_back({now.seam.reply + static_cast<long>(row / ratio * replyFloats), rows / ratio * replyFloats, 2,
                          ny / ratio * replyFloats});
    }
    return blocks;
}

void Halos::send(const WaveArguments& now) {
    constexpr std::size_t addressBytes = 64; // So that a transport can add to the message without copying it.
    for (const Cut& cut : m_cuts) {
        const std::vector<Block> blocks = blocksFrom(now, cut.sentRow);
        std::vector<std::byte> message;
        message.reserve(bytesOf(blocks) + addressBytes);
        message.resize(bytesOf(blocks));
        for (std::byte* next = message.data(); const Block& block : blocks) {
            m_executor.download(block, next);
            next += block.size() * sizeof(float);
        }
        m_spec.exchange->send(cut.side, std::move(message));
    }
    m_sent = true;
}

void Halos::exchange(const WaveArguments& now) {
    if (!m_sent)
        send(now);
    m_sent = false;
    m_executor.submit();
    for (const Cut& cut : m_cuts) {
        const std::vector<Block> blocks = blocksFrom(now, cut.haloRow);
        const std::vector<std::byte> message = m_spec.exchange->receive(cut.side);
        assert(message.size() == bytesOf(blocks));
        for (const std::byte* next = message.data(); const Block& block : blocks) {
            m_executor.upload(block, next);
            next += block.size() * sizeof(float);
        }
    }
}

void Halos::expect(const WaveArguments& now, int steps) {
    if (!exist())
        return;
    if (!std::exchange(m_started, true))
        exchange(now); // Limiting a first flow has made the halos stale as a step does.
    m_stepsLeft = std::min(m_spec.steps, steps);
}

void Halos::follow(const WaveArguments& now, int taken, int expected) {
    if (!exist())
        return;
    m_stepsLeft -= taken;
    if (m_stepsLeft > 0)
        return;
    exchange(now);
    m_stepsLeft = std::min(m_spec.steps, expected);
}

} // namespace lamina::scheme
