#pragma once

#include "core/wave/setup/model.h"

namespace lamina::wave {

/// Land that the wave covered, next to land that it did not.
struct RunUp {
    LonLat position;
    float heightMetres = 0; ///< Of the water, above still water.
    float groundMetres = 0; ///< Likewise, as the earthquake left it.
    float reliefMetres = 0; ///< The ground before the earthquake, above the relief's datum.
};

struct Inundation {
    /// Between the cells that were ever wet and the rest, with the water on the left. A ring ends where it starts.
    std::vector<std::vector<LonLat>> lines;
    std::vector<RunUp> runUps;
    double floodedSquareMetres = 0;

    [[nodiscard]] std::optional<RunUp> highest() const;
};

/// A nonlinear layer's fields at the end of a run.
struct FloodFields {
    std::span<const float> maxHeight; ///< NaN where the water never was.
    std::span<const float> depth;     ///< As WaveField::Depth.
};

/// Of the cells that the layer computes itself: those under its nests are theirs to count.
Inundation traceInundation(const WaveModel& model, std::size_t layer, FloodFields fields);

/// A warning, if the flood has reached an edge of the layer that cuts it short; or else empty.
std::string describeFloodAtEdge(const WaveModel& model, std::size_t layer, FloodFields fields);

/// "850 m²", "1.25 km²".
std::string formatArea(double squareMetres);

} // namespace lamina::wave
