#pragma once

#include "core/map/field_scale.h"

namespace lamina {

enum class FigureSize { Full, Half };

/// A map for a page, as an SVG element that needs no other file: relief and field, graticule, nests, gauges and
/// legend, and isochrones if there are `arrivals`.
std::string mapFigure(const WaveModel& model, const wave::Extent& extent, const FieldScale& scale,
                      const LayerFields& fields, const LayerFields& arrivals, FigureSize size);

} // namespace lamina
