#pragma once

// What is drawn over the map's picture.

#include "ui/wave/field_scale.h"
#include "ui/wave/map_viewport.h"
#include "ui/wave/scenario_part.h"

class QPainter;

namespace lamina::ui {

/// With its labels along the top and left of what is in sight of the grid.
void paintGraticule(QPainter& painter, const MapViewport& viewport, const Grid& grid);

/// Outlines and names.
void paintNests(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);
void paintFaults(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);
void paintGauges(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);

/// The gauge, nest's outline or fault that is drawn at `point`.
std::optional<ScenarioPart> partAt(QPointF point, const MapViewport& viewport, const WaveModel& model);

/// In the lower left corner of `area`.
void paintFieldLegend(QPainter& painter, const QRectF& area, const FieldScale& scale);

/// A line of text on a plate, in the painter's font.
void paintPlate(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text);

} // namespace lamina::ui
