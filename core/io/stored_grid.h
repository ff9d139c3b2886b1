#pragma once

// A grid as its file has it, and the readers of each family of formats. They are empty for a file of another family,
// and throw InputError for a faulty one. Those that use GDAL need GridLibraries for as long as their result lives.

#include "core/io/raster.h"
#include "core/wave/scenario.h"

#include <array>

namespace lamina::io {

struct StoredGrid {
    Raster raster;
    std::string format;
    std::optional<wave::Positive> positive; ///< What the file says of its values, if anything.
    std::string unitName;
    std::string crs;      ///< As WKT, if it names one.
    std::string axisUnit; ///< In lower case, if it names one.
    /// GDAL's transform, if the rows do not run east. The raster's axes then only count cells.
    std::optional<std::array<double, 6>> rotation;
};

/// With two axes of coordinates, or in GMT's and GEBCO's old layout. `variable` may be empty.
std::optional<StoredGrid> openNetCdfGrid(const std::filesystem::path& file, const std::string& variable);

/// GeoTIFF, Erdas Imagine, ESRI's and Surfer's binary grids, and huge ESRI ASCII ones.
std::optional<StoredGrid> openGdalGrid(const std::filesystem::path& file);

/// GeoClaw's topotypes 2 and 3, ESRI and Surfer ASCII, and MOST. COMCOT's bare numbers and MOST's deformation lie on
/// the `layer`, if given.
std::optional<StoredGrid> readMatrixGrid(const std::filesystem::path& file, const std::optional<Grid>& layer);

/// A point on each line, in any order and perhaps under titles.
std::optional<StoredGrid> readPointGrid(const std::filesystem::path& file, Coordinates coordinates);

/// The file's name, then a clause.
[[noreturn]] void failGrid(const std::filesystem::path& file, const std::string& problem);

} // namespace lamina::io
