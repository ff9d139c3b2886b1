#pragma once

#include "core/wave/relief.h"

namespace lamina::io {

// All throw InputError. They read only the part of the file that they need, a band of rows at a time.

struct GridSummary {
    Grid grid;
    double minMetres = 0; ///< NaN if every cell is missing.
    double maxMetres = 0;
    std::size_t missing = 0;
};

/// The file's cells, without reading their values.
Grid readGridShape(const std::filesystem::path& file, Coordinates coordinates = Coordinates::Spherical);

GridSummary summariseGrid(const std::filesystem::path& file);

wave::Relief readRelief(const wave::ReliefRequest& request, Coordinates coordinates = Coordinates::Spherical);

/// On cells that are already chosen, whatever extent and cell size the request has.
wave::Relief readNestRelief(const wave::ReliefRequest& request, const Grid& grid, const std::string& crs);

/// Metres, positive up, on a layer's cells; zero outside the file and where it has no value.
std::vector<float> readUplift(const std::filesystem::path& file, const wave::Relief& layer);

/// Plain numbers on a layer's cells; NaN outside the file and where it has no value.
std::vector<float> readValues(const std::filesystem::path& file, const wave::Relief& layer);

} // namespace lamina::io
