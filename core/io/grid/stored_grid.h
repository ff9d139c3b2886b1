#pragma once

// A grid as its file has it, and the readers of each family of formats. They are empty for a file of another family,
// and throw InputError for a faulty one. Those that use GDAL need GridLibraries for as long as their result lives.

#include "core/io/grid/raster.h"
#include "core/io/text/units.h"
#include "core/wave/scenario/scenario.h"

#include <array>
#include <memory>

namespace lamina::io {

/// Where each cell of a curvilinear grid lies, in degrees. The rows are the raster's.
struct CellPlaces {
    std::vector<double> lons; ///< East of the meridian, so that none lies beyond a seam.
    std::vector<double> lats;
    double meridian = 0;
};

/// When each frame of a variable holds.
struct FrameTimes {
    std::vector<double> seconds; ///< Ascending.
    bool dated = false;          ///< They count from 1970.
    bool gregorian = false;      ///< Otherwise, only their differences can be trusted.
};

struct StoredGrid {
    Raster raster;
    std::string format;
    std::optional<wave::Positive> positive; ///< What the file says of its values, if anything.
    std::string unitName;
    std::string quantity;         ///< The name of the variable or column, in a format that has several.
    bool declaresNoData = false;  ///< By a number.
    std::string crs;              ///< As WKT, if it names one.
    std::optional<Unit> axisUnit; ///< A length, or degrees.
    /// GDAL's transform, if the rows do not run east. The raster's axes then only count cells, as with `places`.
    std::optional<std::array<double, 6>> rotation;
    std::shared_ptr<const CellPlaces> places;
    FrameTimes times; ///< If it is one of several frames.
};

/// Which way is positive, by CF's attributes `positive` and `standard_name`. GDAL carries them into other formats.
std::optional<wave::Positive> declaredSign(const std::string& positive, const std::string& standardName);

/// A number such as -9999 that seems to mark holes among a window's values, since the ground leaps to it. In a file
/// that `declaresNoData` by another number, only a patch of such cells counts.
std::optional<float> findNoDataMarker(CellWindow window, const float* values, bool declaresNoData);

/// With coordinates for its two axes or for each cell, or in GMT's and GEBCO's old layout. `variable` may be empty.
/// With `pressureFrame`, it is that frame of the air's pressure.
std::optional<StoredGrid> openNetCdfGrid(const std::filesystem::path& file, const std::string& variable,
                                         std::optional<std::size_t> pressureFrame);

/// GeoTIFF, Erdas Imagine, ESRI's and Surfer's binary grids, and huge ESRI ASCII ones.
std::optional<StoredGrid> openGdalGrid(const std::filesystem::path& file);

/// Whether a file's start is the header of a GeoClaw, ESRI ASCII, Surfer ASCII or MOST grid.
bool hasMatrixHeader(std::string_view start);

/// GeoClaw's topotypes 2 and 3, ESRI and Surfer ASCII, and MOST. COMCOT's bare numbers and MOST's deformation lie on
/// the `layer`, if given.
std::optional<StoredGrid> readMatrixGrid(const std::filesystem::path& file, const std::optional<Grid>& layer);

/// A point on each line, in any order and perhaps under titles. `column` may be empty.
std::optional<StoredGrid> readPointGrid(const std::filesystem::path& file, Coordinates coordinates,
                                        const std::string& column);

/// The file's name, then a clause.
[[noreturn]] void failGrid(const std::filesystem::path& file, const std::string& problem);

} // namespace lamina::io
