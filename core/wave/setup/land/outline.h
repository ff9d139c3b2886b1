#pragma once

#include "core/wave/scenario/relief.h"

#include <functional>

namespace lamina::wave {

/// Visits the cells whose centres lie inside, in either convention of longitude.
void forEachCellIn(const Outline& outline, const Grid& grid, const std::function<void(std::size_t cell)>& visit);

} // namespace lamina::wave
