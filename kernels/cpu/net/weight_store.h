#pragma once

#include <memory>
#include <vector>

namespace lamina::cpu {

/// Zeroed memory that lasts as long as the store. It comes in huge pages where the system has them, which are quicker
/// both to touch first and to stream through.
class WeightStore {
public:
    /// Aligned to 256 bytes, with as many to spare after it. Throws std::bad_alloc.
    float* allocate(std::size_t floats);

private:
    std::vector<std::shared_ptr<void>> m_mappings;
    void* m_free = nullptr;
    std::size_t m_room = 0;
};

} // namespace lamina::cpu
