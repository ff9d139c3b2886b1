#pragma once

// What every map has round its picture: graticule, legend, scale bar and labels.

#include "core/map/field_scale.h"
#include "core/map/isochrones.h"
#include "ui/wave/map/viewport.h"

#include <QColor>
#include <QString>

class QPainter;

namespace lamina::ui {

/// A depth or height, to the metre, or finer if it is small: "5212 m", "3.42 m".
QString metresText(double metres);

/// "1:20:00" or, in a run of a few minutes, "12.5 s".
QString clockText(double seconds, double durationSeconds);

/// With a rim, so that it reads over any colour.
void paintLabel(QPainter& painter, QPointF baseline, const QString& text, const QColor& color);

/// With its labels along the top and left of what is in sight of the grid, but for those that would be `covered`.
void paintGraticule(QPainter& painter, const MapViewport& viewport, const Grid& grid, const QRectF& covered);

void paintIsochrones(QPainter& painter, const Isochrones& lines);

/// In the lower left corner of `area`.
QRectF fieldLegendPlate(const QRectF& area, const FieldScale& scale);
void paintFieldLegend(QPainter& painter, const QRectF& plate, const FieldScale& scale);

inline constexpr int scaleBarHeight = 20;

/// True from west to east at the middle of the map.
void paintScaleBar(QPainter& painter, QPointF bottomLeft, const MapViewport& viewport, const Grid& grid);

/// A line of text on a plate, in the painter's font.
void paintPlate(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text);

} // namespace lamina::ui
