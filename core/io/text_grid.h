#pragma once

#include "kernels/api/wave_grid.h"

#include <optional>
#include <string>
#include <vector>

namespace lamina::io {

struct TextGrid {
    Grid grid;
    std::vector<float> values; ///< NaN where the file has no point.
};

/// GeoClaw's topotypes 2 and 3, or a point on each line, in any order and perhaps under titles. `name` is as GDAL takes
/// it. Empty if the file is neither; throws InputError, with a clause about the file, if it is a faulty one.
std::optional<TextGrid> readTextGrid(const std::string& name);

} // namespace lamina::io
