#pragma once

#include "kernels/cuda/net/kernel.h"

namespace lamina::cuda {

/// A program's buffers on the device. Slots differ only in their inputs and outputs.
class StageMemory {
public:
    StageMemory(const net::Program& program, std::vector<Lease> leases, std::size_t slotCount, cudaStream_t stream);

    [[nodiscard]] const DeviceBuffer& buffer(std::size_t slot, net::BufferId id) const { return m_slots[slot][id]; }
    [[nodiscard]] Binding bind(const net::Program& program, std::size_t slot, std::size_t step) const;
    /// Of one slot, without the constants.
    [[nodiscard]] std::size_t activationBytes() const { return m_activationBytes; }

private:
    void uploadConstants(const net::Program& program, cudaStream_t stream);

    DeviceArray<std::byte> m_arena;
    std::size_t m_activationBytes = 0;
    std::vector<std::vector<DeviceBuffer>> m_slots;
    std::vector<DeviceArray<int>> m_tables; ///< By step.
};

} // namespace lamina::cuda
