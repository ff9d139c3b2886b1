#pragma once

#include "core/map/field_patch.h"

#include <functional>

namespace lamina {

/// Pixels that one patch of a list shows.
struct PatchArea {
    std::size_t patch = 0;
    int left = 0;
    int top = 0;
    int right = 0; ///< Past the end.
    int bottom = 0;

    [[nodiscard]] int width() const { return right - left; }
};

/// They do not overlap.
std::vector<PatchArea> visibleAreas(std::span<const FieldPatch> patches, const MapWindow& window);

/// Interpolates two quantities over a view at the pixels of an area, a row at a time.
class PairSampler {
public:
    using Pair = float __attribute__((vector_size(8)));
    /// Gives the pairs of a row of the view, from a column on.
    using Source = std::function<void(int row, int column, std::span<Pair> pairs)>;

    PairSampler(const Grid& grid, const WaveView& view, const MapWindow& window, const PatchArea& area, Source source);

    /// Bilinear, from the area's left, and valid until the next call. Quickest from the top down.
    std::span<const Pair> sampleRow(int y);

private:
    struct Between {
        int first;
        float part;
    };
    /// A row of the view, interpolated at the area's columns.
    struct Row {
        int index = -1;
        std::vector<Pair> pairs;
    };

    static Between between(double cell, int cells, int stride);
    void stretch(int index, Row& row);

    Grid m_grid;
    WaveView m_view;
    MapWindow m_window;
    Source m_source;
    std::vector<Between> m_columns;
    std::vector<Pair> m_cells;
    Row m_south;
    Row m_north;
    std::vector<Pair> m_sampled;
};

/// Interpolates a patch among its values that are numbers. It keeps pointing to them.
class PatchSampler {
public:
    PatchSampler(const FieldPatch& patch, const MapWindow& window, const PatchArea& area);

    void sampleRow(int y);

    // Of that row, from the area's left.
    std::vector<float> values;
    std::vector<float> weights; ///< How much the numbers count for, from 0 to 1.

private:
    PairSampler m_sampler;
};

/// A value for each pixel; NaN where those round it that are numbers count for less than `leastWeight`.
std::vector<float> samplePatches(std::span<const FieldPatch> patches, const MapWindow& window, float leastWeight);

} // namespace lamina
