#pragma once

#include "core/map/field_patch.h"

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

/// Interpolates a patch at the pixels of an area, a row at a time: bilinear among the values that are numbers.
class PatchSampler {
public:
    /// It keeps pointing to the patch's values.
    PatchSampler(const FieldPatch& patch, const MapWindow& window, const PatchArea& area);

    /// Quickest from the top down.
    void sampleRow(int y);

    // Of that row, from the area's left.
    std::vector<float> values;
    std::vector<float> weights; ///< How much the numbers count for, from 0 to 1.

private:
    struct Between {
        int first;
        int second;
        float part;
    };
    /// A row of the patch, interpolated at the area's columns.
    struct Row {
        int index = -1;
        std::vector<float> sums;
        std::vector<float> weights;
    };

    static Between between(double cell, int cells, int stride);
    void stretch(int index, Row& row);

    FieldPatch m_patch;
    MapWindow m_window;
    std::vector<Between> m_columns;
    Row m_south;
    Row m_north;
    std::vector<std::array<float, 2>> m_cells; ///< A value or zero, and its weight.
};

/// A value for each pixel; NaN where those round it that are numbers count for less than `leastWeight`.
std::vector<float> samplePatches(std::span<const FieldPatch> patches, const MapWindow& window, float leastWeight);

/// Likewise, at one point.
float samplePatches(std::span<const FieldPatch> patches, wave::LonLat point, float leastWeight);

} // namespace lamina
