#pragma once

// The parts of a scenario on the map.

#include "ui/wave/map_furniture.h"
#include "ui/wave/scenario_part.h"

class QPainter;

namespace lamina::ui {

/// Outlines and names.
void paintNests(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);
void paintFaults(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);
void paintGauges(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);

/// The gauge, nest's outline or fault that is drawn at `point`.
std::optional<ScenarioPart> partAt(QPointF point, const MapViewport& viewport, const WaveModel& model);

} // namespace lamina::ui
