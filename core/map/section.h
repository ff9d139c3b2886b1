#pragma once

#include "core/map/field_patch.h"
#include "core/wave/setup/model.h"

namespace lamina {

/// Straight on the map.
struct SectionLine {
    wave::LonLat from;
    wave::LonLat to;

    /// A window round it that is fine enough for a section.
    [[nodiscard]] MapWindow window() const;
};

/// At each pixel, above still water; NaN where the relief has no value. On layers that flood it is the ground that the
/// water meets, which the earthquake has moved.
std::vector<float> sampleGround(const WaveModel& model, const MapWindow& window);

/// The same, of one cell.
float groundOf(const WaveModel& model, std::size_t layer, std::size_t cell);

/// Heights are above still water, and NaN where there is none.
struct SectionPoint {
    wave::LonLat position;
    double metres = 0; ///< Along the line.
    float ground = 0;
    float level = 0;
    float highest = 0;
};

/// At even steps, each from the finest layer there.
std::vector<SectionPoint> cutSection(const WaveModel& model, const SectionLine& line,
                                     std::span<const FieldPatch> surface, std::span<const FieldPatch> highest);

std::string sectionAsCsv(std::span<const SectionPoint> points, const WaveModel& model);

} // namespace lamina
