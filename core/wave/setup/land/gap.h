#pragma once

#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/land/fine_relief.h"

namespace lamina::wave {

/// m: the width of the narrowest place on the widest way between two samples, past all that is higher than `level`.
/// Nothing unless the way opens out on both sides of that place. It holds for a wall in any direction.
std::optional<double> gapWidth(const FinePatch& patch, CellWindow window, Metres sample, Cell from, Cell to,
                               float level);

} // namespace lamina::wave
