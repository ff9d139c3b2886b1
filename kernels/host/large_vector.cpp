#include "kernels/host/large_vector.h"

#include <sys/mman.h>

#include <memory>

namespace lamina {

void preferHugePages(void* start, std::size_t bytes) {
    constexpr std::size_t hugePageBytes = 2 << 20;
    if (std::align(hugePageBytes, hugePageBytes, start, bytes))
        madvise(start, bytes / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
}

std::vector<float> largeVector(std::size_t count) {
    std::vector<float> values;
    values.reserve(count);
    preferHugePages(values.data(), count * sizeof(float));
    values.resize(count);
    return values;
}

} // namespace lamina
