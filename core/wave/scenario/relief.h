#pragma once

#include "core/wave/scenario/scenario.h"

namespace lamina::wave {

/// The ground of a layer, before the earthquake.
struct Relief {
    Grid grid;
    std::vector<float> elevation; ///< m, positive up; NaN where the file has no value.
    std::vector<std::string> warnings;
    std::string crs;                   ///< As WKT, for a Cartesian grid whose file names one.
    std::vector<std::string> notes;    ///< What was done to the files' values, as users would expect.
    bool signAssumed = false;          ///< Neither the main file nor the scenario says which way is positive.
    std::vector<std::string> readings; ///< By file, as the request lists them: which values, unit and sign were read.
    std::vector<Grid> fileCells;       ///< Likewise: its own cells, in the layer's coordinates.
    bool reprojected = false;          ///< Any of the files is.
};

/// The rings of a polygon: its outside and its holes. None repeats its first point.
using Outline = std::vector<std::vector<LonLat>>;

/// True if the cells go right round the Earth, perhaps with the first meridian repeated.
bool wrapsAround(const Grid& grid);

/// The cells that a request asks for from a file whose own cells are `available`. At the file's cell size they are the
/// file's cells, so that nothing is resampled. Throws InputError if the file does not cover them.
Grid chooseGrid(const Grid& available, const ReliefRequest& request);

} // namespace lamina::wave
