#pragma once

// What relief that is finer than the cells does to the faces between them.
//
// One sample stands for each cell, and a face's sill is the lowest level at which water gets from one cell's sample to
// the other's. Any way from cell to cell under a level is then a way through the fine relief, so no wall leaks.

#include "core/wave/setup/land/fine_relief.h"
#include "core/wave/setup/nesting.h"

namespace lamina::wave {

struct Face {
    Cell cell;
    Side side = Side::East;

    [[nodiscard]] Cell beyond() const {
        return {cell.i + (side == Side::East) - (side == Side::West),
                cell.j + (side == Side::North) - (side == Side::South)};
    }
};

struct Sills {
    std::vector<Crest> crests;     ///< Between the layer's cells, by rows.
    std::vector<Crest> seamCrests; ///< On a nest's outer faces.
    /// Where still water passes, though one of the two cells lies above it on average.
    std::vector<Face> channels;
    /// By cell: one more than the number of its sample, or zero if that was never needed. Empty if none was.
    std::vector<std::uint16_t> outlets;
};

/// All but those of the seam. Only ground within 100 m of the tide is searched.
Sills findSills(const FineRelief& relief, double tideMetres);

/// Where a wall crosses the seam, the parent's cell lies on one side of it, and some of the nest's on the other.
std::vector<Crest> findSeamCrests(const FineRelief& nest, const Sills& nestSills, const Nest& place,
                                  const FineRelief& parent, const Sills& parentSills, double tideMetres);

/// The outer faces of a grid: west, east, south and then north.
std::vector<Face> outerFaces(const Grid& grid);

/// The parent's cell across an outer face of a nest.
Cell ringCellAt(const Nest& nest, Face face);

} // namespace lamina::wave
