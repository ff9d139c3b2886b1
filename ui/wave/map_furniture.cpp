#include "ui/wave/map_furniture.h"

#include "ui/shell/text.h"
#include "ui/shell/theme.h"
#include "ui/wave/map_raster.h"

#include <QPainter>
#include <QPainterPath>

#include <cmath>

namespace lamina::ui {
namespace {

void paintPlateShape(QPainter& painter, const QRectF& plate) {
    painter.setPen(theme().line);
    painter.setBrush(faded(theme().panel, 0.92F));
    painter.drawRoundedRect(QRectF(plate.toRect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
}

double graticuleStep(double pixelsPerUnit, Coordinates coordinates) {
    constexpr double leastPixels = 80;
    const double step = roundStep(leastPixels / pixelsPerUnit, 1);
    return coordinates == Coordinates::Cartesian || step < 50 ? step : step == 50 ? 30 : 60;
}

QString distanceText(double metres, double step) {
    return step >= 1000 ? QString::number(metres / 1000, 'g', 9) + " km" : QString::number(metres, 'g', 9) + " m";
}

} // namespace

QColor faded(QColor color, float alpha) {
    color.setAlphaF(alpha);
    return color;
}

void paintLabel(QPainter& painter, QPointF baseline, const QString& text, const QColor& color) {
    QPainterPath letters;
    letters.addText(baseline, painter.font(), text);
    painter.strokePath(letters, QPen(faded(theme().panel, 0.9F), 3.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setPen(color);
    painter.drawText(baseline, text);
}

void paintGraticule(QPainter& painter, const MapViewport& viewport, const Grid& grid) {
    const QRectF area = viewport.outline(grid) & QRectF({}, viewport.size);
    const wave::LonLat low = viewport.toMap(area.bottomLeft());
    const wave::LonLat high = viewport.toMap(area.topRight());
    const double step = graticuleStep(viewport.pixelsPerDegree * viewport.narrowing, grid.coordinates);
    const bool flat = grid.coordinates == Coordinates::Cartesian;
    const QColor line = faded(theme().text, 0.14F);
    const QColor label = faded(theme().text, 0.8F);
    painter.setFont(smallFont());
    for (auto tick = static_cast<int>(std::ceil(low.lon / step)); tick * step < high.lon; ++tick) {
        const double x = std::floor(viewport.toScreen({tick * step, 0}).x()) + 0.5;
        painter.setPen(line);
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
        if (x > area.left() + 40 && x < area.right() - 45)
            paintLabel(painter, {x + 4, area.top() + 13},
                       flat ? distanceText(tick * step, step) : wave::formatLongitude(tick * step, 5).c_str(), label);
    }
    for (auto tick = static_cast<int>(std::ceil(low.lat / step)); tick * step < high.lat; ++tick) {
        const double y = std::floor(viewport.toScreen({0, tick * step}).y()) + 0.5;
        painter.setPen(line);
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        if (y > area.top() + 16)
            paintLabel(painter, {area.left() + 4, y - 4},
                       flat ? distanceText(tick * step, step) : wave::formatLatitude(tick * step, 5).c_str(), label);
    }
}

void paintFieldLegend(QPainter& painter, const QRectF& area, const FieldScale& scale) {
    painter.setFont(smallFont());
    const QFontMetricsF metrics(painter.font());
    const double height = 2 * metrics.height() + 24;
    const QRectF plate(area.left(), area.bottom() - height, 220, height);
    paintPlateShape(painter, plate);

    const QRectF bar(plate.left() + 14, plate.top() + metrics.height() + 8, plate.width() - 28, 9);
    QImage ramp(256, 1, QImage::Format_ARGB32);
    for (int x = 0; x < ramp.width(); ++x)
        ramp.setPixel(x, 0, scale.colorAt(x / 255.0));
    painter.fillRect(bar, seaColor(theme().dark));
    painter.drawImage(bar, ramp);
    painter.setPen(theme().text);
    painter.drawText(QPointF(bar.left(), plate.top() + 4 + metrics.ascent()), scale.caption());
    for (const double tick : scale.ticks()) {
        const double x = bar.left() + scale.fraction(tick) * bar.width();
        const QString label = scale.tickLabel(tick);
        painter.drawLine(QPointF(x, bar.bottom()), QPointF(x, bar.bottom() + 2));
        painter.drawText(QPointF(x - metrics.horizontalAdvance(label) / 2, bar.bottom() + 3 + metrics.ascent()), label);
    }
}

void paintPlate(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text) {
    const QRectF room = area.adjusted(8, 4, -8, -4);
    const QString shown = QFontMetricsF(painter.font()).elidedText(text, Qt::ElideLeft, room.width());
    const QRectF box = painter.boundingRect(room, static_cast<int>(alignment), shown);
    paintPlateShape(painter, box.adjusted(-8, -4, 8, 4));
    painter.setPen(theme().text);
    painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, shown);
}

} // namespace lamina::ui
