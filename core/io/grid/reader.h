#pragma once

#include "core/io/grid/shared_read.h"

namespace lamina::io {

// All throw InputError. Of a file that is not text, they read only the part that they need, a band of rows at a time.

struct GridSummary {
    Grid grid;            ///< The file's own cells: Cartesian if it is projected.
    double minMetres = 0; ///< NaN if every cell is missing.
    double maxMetres = 0;
    std::size_t missing = 0;
    std::string format;
    std::string projection;      ///< Its name, if a spherical scenario reprojects the file.
    std::optional<Grid> onEarth; ///< The cells that it then takes.
    bool uneven = false;         ///< The grid has the mean spacing.
    bool depths = false;         ///< The file is positive down.
    std::string quantity;        ///< The variable or column, in a format that has several.
    std::string unit;
    bool strangeUnit = false; ///< It is no known unit of height, so the values are given as they are.
    std::string reading;      ///< All that, in words.
};

/// The file's cells, without reading their values. With no coordinates, they are spherical if the file allows that.
Grid readGridShape(const std::filesystem::path& file, std::optional<Coordinates> coordinates = {});

/// Cells that span all of a nest's files; or if it has no extent, the first of them, which then gives it one.
Grid readNestShape(const wave::ReliefRequest& request, const wave::Relief& firstLayer);

GridSummary summariseGrid(const wave::ReliefFile& file);

wave::Relief readRelief(const wave::ReliefRequest& request, Coordinates coordinates = Coordinates::Spherical,
                        const RowSharer& sharer = {});

/// On cells that are already chosen, whatever extent and cell size the request has.
wave::Relief readNestRelief(const wave::ReliefRequest& request, const Grid& grid, const std::string& crs,
                            const RowSharer& sharer = {});

/// The relief that `layer` was read from, on cells finer than its own. Each takes the highest that it holds, so that
/// no wall is averaged away. NaN where no file has a value.
std::vector<float> readFineRelief(const wave::ReliefRequest& request, const wave::Relief& layer, const Grid& cells);

/// Metres, positive up, on a layer's cells; zero outside the file and where it has no value. A file that has no
/// coordinates lies on the first layer.
std::vector<float> readUplift(const std::filesystem::path& file, const wave::Relief& layer, const Grid& firstLayer);

/// Plain numbers on a layer's cells; NaN outside the file and where it has no value.
std::vector<float> readValues(const std::filesystem::path& file, const wave::Relief& layer);

} // namespace lamina::io
