#include "ui/wave/map_marks.h"

#include "ui/shell/text.h"
#include "ui/shell/theme.h"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;

constexpr double gaugeRadius = 4.5;

/// Never too small to be seen.
QRectF nestShape(const MapViewport& viewport, const Grid& grid) {
    const QRectF outline = viewport.outline(grid);
    return outline | QRectF(outline.center() - QPointF(2, 2), QSizeF(4, 4));
}

QPointF screenPoint(const MapViewport& viewport, const WaveModel& model, wave::LonLat point) {
    return viewport.toScreen({wave::longitudeOn(model.grid(), point.lon), point.lat});
}

QPolygonF faultShape(const MapViewport& viewport, const WaveModel& model, wave::Fault fault) {
    fault.position.lon = wave::longitudeOn(model.grid(), fault.position.lon);
    QPolygonF shape;
    for (const wave::LonLat corner : wave::faultOutline(fault, model.scenario.coordinates))
        shape << viewport.toScreen(corner);
    return shape;
}

} // namespace

void paintNests(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected) {
    painter.setFont(smallFont());
    painter.setBrush(Qt::NoBrush);
    const QFontMetricsF metrics(painter.font());
    const QRectF sight = QRectF({}, viewport.size).adjusted(-20, -20, 20, 20);
    std::vector<QRectF> labels;
    for (std::size_t index = 1; index < model.layers.size(); ++index) {
        const QRectF shape = nestShape(viewport, model.grid(index)) & sight;
        if (shape.isEmpty())
            continue;
        const bool chosen = selected == ScenarioPart{Kind::Layer, index};
        const QColor color = chosen ? theme().accent : faded(theme().text, 0.85F);
        const QRectF crisp = QRectF(shape.toRect()).translated(0.5, 0.5);
        painter.setPen(QPen(faded(theme().panel, 0.6F), chosen ? 4 : 3));
        painter.drawRect(crisp);
        painter.setPen(QPen(color, chosen ? 2 : 1));
        painter.drawRect(crisp);

        const QString name = metrics.elidedText(model.scenario.layers[index].name.c_str(), Qt::ElideRight, 160);
        const QRectF label(shape.left(), shape.top() - metrics.height() - 2, metrics.horizontalAdvance(name),
                           metrics.height());
        const bool crowded =
            (model.setup.layers[index].nest->parent > 0 && std::max(shape.width(), shape.height()) < 24) ||
            std::ranges::any_of(labels, [&](const QRectF& other) { return other.intersects(label); });
        if (label.left() < 0 || label.top() < 14 || (crowded && !chosen))
            continue;
        labels.push_back(label);
        paintLabel(painter, {label.left(), label.top() + metrics.ascent()}, name, color);
    }
}

void paintFaults(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected) {
    painter.setBrush(Qt::NoBrush);
    for (std::size_t index = 0; index < model.faults.size(); ++index) {
        const QPolygonF shape = faultShape(viewport, model, model.faults[index]);
        const bool own = index < model.scenario.source.faults.size();
        const bool chosen = selected == ScenarioPart{Kind::Fault, index};
        const QColor color = chosen ? theme().accent : faded(theme().text, own ? 0.8F : 0.25F);
        painter.setPen(QPen(color, chosen ? 1.8 : 1));
        painter.drawPolygon(shape);
        if (own) { // The top edge is heavier, which shows the way it dips.
            painter.setPen(QPen(color, chosen ? 3.5 : 2, Qt::SolidLine, Qt::FlatCap));
            painter.drawLine(shape[0], shape[1]);
        }
    }
}

void paintGauges(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected) {
    painter.setFont(smallFont());
    const QFontMetricsF metrics(painter.font());
    std::vector<QRectF> labels;
    for (std::size_t index = 0; index < model.setup.gauges.size(); ++index) {
        const wave::Gauge& gauge = model.scenario.gauges[index];
        const QPointF point = screenPoint(viewport, model, gauge.position);
        if (!QRectF({}, viewport.size).contains(point))
            continue;
        const bool chosen = selected == ScenarioPart{Kind::Gauge, index};
        const double radius = gaugeRadius + (chosen ? 1.5 : 0);
        painter.setPen(QPen(Qt::black, 1.2));
        painter.setBrush(chosen ? theme().accent : model.setup.gauges[index].records() ? Qt::white : theme().error);
        painter.drawEllipse(point, radius, radius);

        const QString name = metrics.elidedText(gauge.name.c_str(), Qt::ElideRight, 160);
        QRectF label(point.x() + 9, point.y() - metrics.height() / 2, metrics.horizontalAdvance(name),
                     metrics.height());
        if (label.right() > viewport.size.width())
            label.moveRight(point.x() - 9);
        if (!chosen && std::ranges::any_of(labels, [&](const QRectF& other) { return other.intersects(label); }))
            continue;
        labels.push_back(label);
        paintLabel(painter, {label.left(), label.top() + metrics.ascent()}, name, theme().text);
    }
}

std::optional<ScenarioPart> partAt(QPointF point, const MapViewport& viewport, const WaveModel& model) {
    const wave::Scenario& scenario = model.scenario;
    for (std::size_t index = 0; index < scenario.gauges.size(); ++index)
        if (QLineF(point, screenPoint(viewport, model, scenario.gauges[index].position)).length() < 2 * gaugeRadius)
            return ScenarioPart{Kind::Gauge, index};
    for (std::size_t index = 1; index < model.layers.size(); ++index)
        if (const QRectF shape = nestShape(viewport, model.grid(index));
            shape.adjusted(-4, -4, 4, 4).contains(point) && !shape.adjusted(4, 4, -4, -4).contains(point))
            return ScenarioPart{Kind::Layer, index};
    for (std::size_t index = 0; index < model.faults.size(); ++index)
        if (faultShape(viewport, model, model.faults[index]).containsPoint(point, Qt::OddEvenFill))
            return index < scenario.source.faults.size() ? ScenarioPart{Kind::Fault, index}
                                                         : ScenarioPart{Kind::Source};
    return std::nullopt;
}

} // namespace lamina::ui
