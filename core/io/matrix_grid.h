#pragma once

#include "core/io/raster.h"

#include <filesystem>

namespace lamina::io {

/// Whether a file's start is the header of a GeoClaw, ESRI ASCII, Surfer ASCII or MOST grid.
bool hasMatrixHeader(std::string_view start);

/// How far the sea floor has risen by a time.
struct FloorRaster {
    double seconds = 0;
    Raster rise;
};

/// COMCOT's XYT landslide, or GeoClaw's dtopo of type 3. Throws InputError.
std::vector<FloorRaster> readMovingFloor(const std::filesystem::path& file);

} // namespace lamina::io
