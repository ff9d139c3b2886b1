#pragma once

#include <cstddef>
#include <vector>

namespace lamina {

/// Zeros, in huge pages where the system has them. Touching ordinary pages is most of the cost of copying weights.
std::vector<float> largeVector(std::size_t count);

} // namespace lamina
