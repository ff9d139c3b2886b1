#pragma once

// What every map has round its picture: graticule, legend and labels.

#include "ui/wave/field_scale.h"
#include "ui/wave/map_viewport.h"

class QPainter;

namespace lamina::ui {

QColor faded(QColor color, float alpha);

/// With a rim, so that it reads over any colour.
void paintLabel(QPainter& painter, QPointF baseline, const QString& text, const QColor& color);

/// With its labels along the top and left of what is in sight of the grid.
void paintGraticule(QPainter& painter, const MapViewport& viewport, const Grid& grid);

/// In the lower left corner of `area`.
void paintFieldLegend(QPainter& painter, const QRectF& area, const FieldScale& scale);

/// A line of text on a plate, in the painter's font.
void paintPlate(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text);

} // namespace lamina::ui
