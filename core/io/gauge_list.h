#pragma once

#include "core/wave/scenario.h"

namespace lamina::io {

/// A table with or without titles, COMCOT's, PCOMCOT's or easyWave's list, or GeoJSON points. Gauges with
/// no name are numbered from `firstNumber`. Throws InputError, naming the line.
std::vector<wave::Gauge> readGaugeList(const std::filesystem::path& file,
                                       Coordinates coordinates = Coordinates::Spherical, std::size_t firstNumber = 1);

} // namespace lamina::io
