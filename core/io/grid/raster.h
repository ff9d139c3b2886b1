#pragma once

#include "kernels/api/wave/strip.h"

#include <functional>
#include <limits>
#include <optional>
#include <vector>

namespace lamina::io {

/// Where the centres of a file's columns, or rows, lie.
struct Axis {
    int count = 0;
    double first = 0;
    double step = 0;            ///< The mean, if they are uneven. Negative if they descend.
    std::vector<double> places; ///< Only if they are uneven.

    /// Places that are even but for rounding are taken as even. Empty unless there are several, in order.
    static std::optional<Axis> of(std::vector<double> places);

    [[nodiscard]] double last() const { return first + (count - 1) * step; }
    /// With a fraction, and beyond the ends too. The axis must ascend.
    [[nodiscard]] double indexOf(double place) const;
};

/// A file's values, seen from the south-west.
struct Raster {
    /// Fills rows that follow one another. NaN is no value. Throws InputError.
    using Reader = std::function<void(CellWindow window, float* values)>;

    Axis x;
    Axis y;
    Reader read;
    int blockRows = 1; ///< How many rows the file packs together.

    /// From axes and a reader that follow the order of the file.
    static Raster fromStored(Axis x, Axis y, Reader stored, int blockRows = 1);
    /// Likewise, from all the values.
    static Raster fromValues(Axis x, Axis y, std::vector<float> values);

    /// Even cells from end to end.
    [[nodiscard]] Grid grid(Coordinates coordinates) const;
    /// How many rows of a width to read at once.
    [[nodiscard]] int bandRows(int width) const;
};

/// How numbers are stored.
struct Packing {
    std::vector<double> fills; ///< Each marks a cell that has no value, as does any number outside `least` to `most`.
    double scale = 1;
    double offset = 0;
    double least = -std::numeric_limits<double>::infinity();
    double most = std::numeric_limits<double>::infinity();

    /// Masks first, since those are packed values.
    void unpack(float* values, std::size_t count) const;
};

struct Resampling {
    bool atCentres = false;                         ///< Interpolates even where the cells are coarser than the file's.
    int mostRows = std::numeric_limits<int>::max(); ///< Of the file's, evenly spread, in the mean of a cell.
    bool highest = false; ///< Takes the highest of the file's cells that a cell holds, or else the nearest.
};

/// A cell takes the mean of what it overlaps, or if it is finer than the file, interpolates. It is NaN outside, and if
/// most of what it overlaps is. Only that part of the file is read, a band of rows at a time.
std::vector<float> resample(const Raster& raster, const Grid& target, Resampling how = {});
/// Just these rows of that, to the bit.
std::vector<float> resampleRows(const Raster& raster, const Grid& target, RowRange rows, Resampling how);

} // namespace lamina::io
