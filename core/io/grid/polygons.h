#pragma once

#include "core/wave/scenario/relief.h"

namespace lamina::io {

/// The polygons and closed lines of a vector file, in the coordinates of a scenario's first layer. Throws InputError.
std::vector<wave::Outline> readPolygons(const std::filesystem::path& file, const wave::Relief& firstLayer);

} // namespace lamina::io
