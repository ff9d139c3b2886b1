#pragma once

#include "core/map/field_patch.h"

namespace lamina {

/// Lines of equal arrival time, in a window's pixels.
struct Isochrones {
    /// Pixels between the values that they are traced through.
    static constexpr double spacing = 4;

    struct Point {
        float x = 0;
        float y = 0;
    };
    struct Piece {
        Point from;
        Point to;
        int level = 0; ///< Its time, in intervals.
    };
    struct Label {
        Point centre;
        std::string text;
    };

    double intervalSeconds = 0; ///< A round time, which suits the times in sight.
    std::vector<Piece> pieces;
    std::vector<Label> labels;
};

/// Across all layers at once, so that lines do not break at a nest's edge.
Isochrones traceIsochrones(std::span<const FieldPatch> arrivals, const MapWindow& window);

} // namespace lamina
