#pragma once

#include <cstddef>
#include <vector>

namespace lamina {

/// Asks for huge pages, where the system has them, for memory that has not been touched.
void preferHugePages(void* start, std::size_t bytes);

/// Zeros, in such pages. Touching ordinary pages is most of the cost of copying weights.
std::vector<float> largeVector(std::size_t count);

} // namespace lamina
