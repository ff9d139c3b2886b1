#include "kernels/host/large_vector.h"

#include <sys/mman.h>

#include <memory>

namespace lamina {

std::vector<float> largeVector(std::size_t count) {
    constexpr std::size_t hugePageBytes = 2 << 20;
    std::vector<float> values;
    values.reserve(count);
    void* start = values.data();
    if (std::size_t bytes = count * sizeof(float); std::align(hugePageBytes, hugePageBytes, start, bytes))
        madvise(start, bytes / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
    values.resize(count);
    return values;
}

} // namespace lamina
