#include "ui/wave/map_marks.h"

#include "core/session/wave_edits_layers.h"
#include "core/wave/cell_size.h"
#include "ui/shell/theme.h"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;

constexpr double gaugeRadius = 4.5;
constexpr double reachPixels = 5;

bool isNearOutline(const QPolygonF& shape, QPointF at) {
    for (qsizetype corner = 0; corner < shape.size(); ++corner) {
        const QPointF from = shape[corner];
        const QPointF along = shape[(corner + 1) % shape.size()] - from;
        const double share = QPointF::dotProduct(at - from, along) / std::max(QPointF::dotProduct(along, along), 1e-9);
        if (QLineF(from + std::clamp(share, 0.0, 1.0) * along, at).length() <= reachPixels)
            return true;
    }
    return false;
}

void paintSlide(QPainter& painter, const MapScene& scene, const wave::Landslide& slide, const QColor& color) {
    const QLineF path(scene.point(slide.from), scene.point(slide.to));
    const double pixelsPerMetre = scene.viewport.pixelsPerDegree / wave::unitSize(scene.model.grid(), 0).north;
    painter.save();
    painter.translate(path.p1());
    painter.rotate(-path.angle());
    painter.setPen(QPen(color, 1.5));
    painter.drawEllipse(QPointF(), std::max(slide.halfLengthMetres * pixelsPerMetre, 3.0),
                        std::max(slide.halfWidthMetres * pixelsPerMetre, 3.0));
    const QPointF tip(path.length(), 0);
    painter.drawLine(QPointF(), tip);
    painter.drawPolyline(QPolygonF{tip + QPointF(-8, -4), tip, tip + QPointF(-8, 4)});
    painter.restore();
}

} // namespace

wave::Extent MapScene::framed(wave::Extent extent) const {
    const bool acrossDateLine = scenario.coordinates == Coordinates::Spherical && extent.east < extent.west;
    const double width = extent.east - extent.west + (acrossDateLine ? 360 : 0);
    const double middle = wave::longitudeOn(model.grid(), extent.west + width / 2);
    return {middle - width / 2, middle + width / 2, extent.south, extent.north};
}

QPointF MapScene::point(wave::LonLat position) const {
    return viewport.toScreen({wave::longitudeOn(model.grid(), position.lon), position.lat});
}

QRectF MapScene::box(const wave::Extent& extent) const {
    const QRectF outline =
        QRectF(viewport.toScreen({extent.west, extent.north}), viewport.toScreen({extent.east, extent.south}))
            .normalized();
    return outline | QRectF(outline.center() - QPointF(2, 2), QSizeF(4, 4));
}

QPolygonF MapScene::shape(wave::Fault fault) const {
    fault.position.lon = wave::longitudeOn(model.grid(), fault.position.lon);
    QPolygonF corners;
    for (const wave::LonLat corner : wave::faultOutline(fault, scenario.coordinates))
        corners << viewport.toScreen(corner);
    return corners;
}

std::optional<std::size_t> MapScene::builtLayer(std::size_t layer) const {
    const wave::Layer& given = scenario.layers[layer];
    const std::optional<std::size_t> built = layerNamed(model, given.name);
    return built && model.scenario.layers[*built].bathymetry.extent == given.bathymetry.extent ? built : std::nullopt;
}

std::optional<wave::Extent> MapScene::layerExtent(std::size_t layer) const {
    if (const std::optional<std::size_t> built = builtLayer(layer))
        return wave::outerExtent(model.grid(*built));
    const std::optional<wave::Extent>& given = scenario.layers[layer].bathymetry.extent;
    return given ? std::optional(framed(*given)) : std::nullopt;
}

std::span<const wave::Fault> MapScene::tableFaults() const {
    if (scenario.source.faultTable != model.scenario.source.faultTable)
        return {};
    return std::span(model.faults).subspan(std::min(model.scenario.source.faults.size(), model.faults.size()));
}

std::optional<wave::Extent> MapScene::extentOf(ScenarioPart part) const {
    if (part.kind == Kind::Layer || part.kind == Kind::Run)
        return layerExtent(part.index);
    std::optional<wave::Extent> all;
    const auto include = [&](wave::LonLat at) {
        at.lon = wave::longitudeOn(model.grid(), at.lon);
        const wave::Extent now = all.value_or(wave::Extent{at.lon, at.lon, at.lat, at.lat});
        all = {std::min(now.west, at.lon), std::max(now.east, at.lon), std::min(now.south, at.lat),
               std::max(now.north, at.lat)};
    };
    const auto includeFault = [&](const wave::Fault& fault) {
        std::ranges::for_each(wave::faultOutline(fault, scenario.coordinates), include);
    };
    if (part.kind == Kind::Gauge)
        include(scenario.gauges[part.index].position);
    if (part.kind == Kind::Gauges)
        std::ranges::for_each(scenario.gauges, include, &wave::Gauge::position);
    if (part.kind == Kind::Fault)
        includeFault(scenario.source.faults[part.index]);
    if (part.kind == Kind::Source) {
        std::ranges::for_each(scenario.source.faults, includeFault);
        std::ranges::for_each(tableFaults(), includeFault);
        if (const std::optional<wave::Landslide>& slide = scenario.source.landslide)
            std::ranges::for_each(std::array{slide->from, slide->to}, include);
    }
    return all;
}

std::optional<ScenarioPart> MapScene::outlineAt(QPointF at) const {
    for (std::size_t index = scenario.gauges.size(); index-- > 0;)
        if (QLineF(at, point(scenario.gauges[index].position)).length() < 2 * gaugeRadius)
            return ScenarioPart{Kind::Gauge, index};
    for (std::size_t index = 1; index < scenario.layers.size(); ++index)
        if (const std::optional<wave::Extent> extent = layerExtent(index); extent && isNearOutline(box(*extent), at))
            return ScenarioPart{Kind::Layer, index};
    for (std::size_t index = 0; index < scenario.source.faults.size(); ++index)
        if (isNearOutline(shape(scenario.source.faults[index]), at))
            return ScenarioPart{Kind::Fault, index};
    return std::nullopt;
}

std::optional<ScenarioPart> MapScene::faultAt(QPointF at) const {
    const auto holds = [&](const wave::Fault& fault) { return shape(fault).containsPoint(at, Qt::OddEvenFill); };
    const std::vector<wave::Fault>& own = scenario.source.faults;
    if (const auto found = std::ranges::find_if(own, holds); found != own.end())
        return ScenarioPart{Kind::Fault, static_cast<std::size_t>(found - own.begin())};
    return std::ranges::any_of(tableFaults(), holds) ? std::optional(ScenarioPart{Kind::Source}) : std::nullopt;
}

void paintNests(QPainter& painter, const MapScene& scene, ScenarioPart selected) {
    painter.setFont(smallFont());
    painter.setBrush(Qt::NoBrush);
    const std::vector<wave::Layer>& layers = scene.scenario.layers;
    const QFontMetricsF metrics(painter.font());
    const QRectF sight = QRectF({}, scene.viewport.size).adjusted(-20, -20, 20, 20);
    std::vector<QRectF> labels;
    for (std::size_t index = 0; index < layers.size(); ++index) {
        const bool chosen = selected == ScenarioPart{Kind::Layer, index};
        const std::optional<wave::Extent> extent = scene.layerExtent(index);
        const QRectF shape = extent && (index > 0 || chosen) ? scene.box(*extent) & sight : QRectF();
        if (shape.isEmpty())
            continue;
        const QColor color = chosen ? theme().accent : faded(theme().text, 0.85F);
        const QRectF crisp = QRectF(shape.toRect()).translated(0.5, 0.5);
        painter.setPen(QPen(faded(theme().panel, 0.6F), chosen ? 4 : 3));
        painter.drawRect(crisp);
        painter.setPen(QPen(color, chosen ? 2 : 1));
        painter.drawRect(crisp);

        const QString name = metrics.elidedText(layers[index].name.c_str(), Qt::ElideRight, 160);
        const QRectF label(shape.left() + (chosen ? 7 : 0), shape.top() - metrics.height() - (chosen ? 5 : 2),
                           metrics.horizontalAdvance(name), metrics.height());
        const bool crowded =
            (layers[index].parent != layers.front().name && std::max(shape.width(), shape.height()) < 24) ||
            std::ranges::any_of(labels, [&](const QRectF& other) { return other.intersects(label); });
        if (label.left() < 0 || label.top() < 14 || (crowded && !chosen))
            continue;
        labels.push_back(label);
        paintLabel(painter, {label.left(), label.top() + metrics.ascent()}, name, color);
    }
}

void paintFaults(QPainter& painter, const MapScene& scene, ScenarioPart selected) {
    const wave::Source& source = scene.scenario.source;
    const bool whole = selected.kind == Kind::Source;
    painter.setBrush(Qt::NoBrush);
    for (const wave::Fault& fault : scene.tableFaults()) {
        // Small ones fade, or their mesh would hide the uplift.
        const QPolygonF shape = scene.shape(fault);
        const auto strength = static_cast<float>(std::min(QLineF(shape[0], shape[2]).length() / 30, 1.0));
        painter.setPen(whole ? faded(theme().accent, 0.6F * strength) : faded(theme().text, 0.3F * strength));
        painter.drawPolygon(shape);
    }
    for (std::size_t index = 0; index < source.faults.size(); ++index) {
        const QPolygonF shape = scene.shape(source.faults[index]);
        const bool chosen = selected == ScenarioPart{Kind::Fault, index};
        const QColor color = chosen ? theme().accent : faded(theme().text, 0.8F);
        painter.setPen(QPen(faded(theme().panel, chosen ? 0.7F : 0.45F), chosen ? 4 : 3));
        painter.drawPolygon(shape);
        painter.setPen(QPen(color, chosen ? 1.8 : 1));
        painter.drawPolygon(shape);
        // The top edge is heavier, which shows the way it dips.
        painter.setPen(QPen(color, chosen ? 4 : 2, Qt::SolidLine, Qt::FlatCap));
        painter.drawLine(shape[0], shape[1]);
    }
    if (source.landslide)
        paintSlide(painter, scene, *source.landslide, whole ? theme().accent : faded(theme().text, 0.8F));
}

void paintGauges(QPainter& painter, const MapScene& scene, ScenarioPart selected) {
    painter.setFont(smallFont());
    const QFontMetricsF metrics(painter.font());
    const WaveModel& model = scene.model;
    std::vector<QRectF> labels;
    for (std::size_t index = 0; index < scene.scenario.gauges.size(); ++index) {
        const wave::Gauge& gauge = scene.scenario.gauges[index];
        const QPointF point = scene.point(gauge.position);
        if (!QRectF({}, scene.viewport.size).contains(point))
            continue;
        const bool chosen = selected == ScenarioPart{Kind::Gauge, index};
        const bool silent = index < model.setup.gauges.size() &&
                            model.scenario.gauges[index].position == gauge.position &&
                            !model.setup.gauges[index].records();
        const double radius = gaugeRadius + (chosen ? 1.5 : 0);
        painter.setPen(QPen(Qt::black, 1.2));
        painter.setBrush(chosen ? theme().accent : silent ? theme().error : Qt::white);
        painter.drawEllipse(point, radius, radius);

        const QString name = metrics.elidedText(gauge.name.c_str(), Qt::ElideRight, 160);
        QRectF label(point.x() + 9, point.y() - metrics.height() / 2, metrics.horizontalAdvance(name),
                     metrics.height());
        if (label.right() > scene.viewport.size.width())
            label.moveRight(point.x() - 9);
        if (!chosen && std::ranges::any_of(labels, [&](const QRectF& other) { return other.intersects(label); }))
            continue;
        labels.push_back(label);
        paintLabel(painter, {label.left(), label.top() + metrics.ascent()}, name, theme().text);
    }
}

} // namespace lamina::ui
