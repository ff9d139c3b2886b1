#include "ui/wave/map/marks.h"

#include "core/session/scenario/edits/layers.h"
#include "core/wave/geo/cell_size.h"
#include "ui/widgets/theme.h"

#include <QPainter>

#include <algorithm>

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

/// Where it starts: a ring, or a front with an arrow.
void paintPulse(QPainter& painter, const MapScene& scene, const wave::PressurePulse& pulse, const QColor& color) {
    constexpr double size = 12;
    painter.save();
    painter.translate(scene.point(pulse.from));
    painter.setPen(QPen(color, 1.5));
    if (pulse.heading) {
        painter.rotate(*pulse.heading);
        const QPointF tip(0, -2 * size);
        painter.drawLine(QPointF(-2 * size, 0), QPointF(2 * size, 0));
        painter.drawLine(QPointF(), tip);
        painter.drawPolyline(QPolygonF{tip + QPointF(-4, 8), tip, tip + QPointF(4, 8)});
    } else {
        for (const double radius : {size / 6, size / 1.7, size})
            painter.drawEllipse(QPointF(), radius, radius);
    }
    painter.restore();
}

/// Which parts of the screen are taken, in small squares: testing boxes in pairs is too slow for thousands of gauges.
class Room {
public:
    explicit Room(QSizeF size)
        : m_squares(squaresOf(QRectF({}, size))), m_taken(m_squares.width() * m_squares.height()) {}

    void take(const QRectF& box) {
        const QRect part = squaresOf(box) & m_squares;
        for (int y = part.top(); y <= part.bottom(); ++y)
            std::fill_n(m_taken.begin() + offsetOf(part.left(), y), part.width(), true);
    }

    [[nodiscard]] bool has(const QRectF& box) const {
        const QRect part = squaresOf(box);
        if (!m_squares.contains(part))
            return false;
        for (int y = part.top(); y <= part.bottom(); ++y)
            if (const auto row = m_taken.begin() + offsetOf(part.left(), y);
                std::count(row, row + part.width(), true) > 0)
                return false;
        return true;
    }

private:
    static QRect squaresOf(const QRectF& box) { return QRectF(box.topLeft() / 2, box.size() / 2).toAlignedRect(); }
    [[nodiscard]] std::ptrdiff_t offsetOf(int x, int y) const { return std::ptrdiff_t{y} * m_squares.width() + x; }

    QRect m_squares;
    std::vector<char> m_taken;
};

/// Empty if the layer is not outlined, or out of sight.
QRectF nestOutline(const MapScene& scene, std::size_t layer, bool chosen) {
    const std::optional<wave::Extent> extent = scene.layerExtent(layer);
    const QRectF sight = QRectF({}, scene.viewport.size).adjusted(-20, -20, 20, 20);
    return extent && (layer > 0 || chosen) ? scene.box(*extent) & sight : QRectF();
}

std::vector<MapLabel> nestLabels(const MapScene& scene, ScenarioPart selected) {
    const std::vector<wave::Layer>& layers = scene.scenario.layers;
    const QFontMetricsF metrics(smallFont());
    std::vector<MapLabel> labels;
    for (std::size_t index = 0; index < layers.size(); ++index) {
        const bool chosen = selected == ScenarioPart{Kind::Layer, index};
        const QRectF shape = nestOutline(scene, index, chosen);
        const QString name = metrics.elidedText(layers[index].name.c_str(), Qt::ElideRight, 160);
        const QRectF box(shape.left() + (chosen ? 7 : 0), shape.top() - metrics.height() - (chosen ? 5 : 2),
                         metrics.horizontalAdvance(name), metrics.height());
        if (shape.isEmpty() || box.left() < 0 || box.top() < 14)
            continue;
        const auto inTheWay = [&](const MapLabel& other) { return other.box.intersects(box); };
        const bool tiny = layers[index].parent != layers.front().name && std::max(shape.width(), shape.height()) < 24;
        if (chosen)
            std::erase_if(labels, inTheWay);
        if (chosen || (!tiny && std::ranges::none_of(labels, inTheWay)))
            labels.push_back({index, name, box});
    }
    return labels;
}

void paintName(QPainter& painter, const MapLabel& label, const QColor& color) {
    painter.setFont(smallFont());
    paintLabel(painter, label.box.topLeft() + QPointF(0, QFontMetricsF(painter.font()).ascent()), label.text, color);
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

std::vector<MapLabel> gaugeLabels(const MapScene& scene, ScenarioPart selected) {
    constexpr double gap = 9;
    Room room(scene.viewport.size);
    for (const MapLabel& nest : nestLabels(scene, selected))
        room.take(nest.box);
    std::vector<std::pair<std::size_t, QPointF>> seen;
    for (std::size_t index = 0; index < scene.scenario.gauges.size(); ++index) {
        const QPointF point = scene.point(scene.scenario.gauges[index].position);
        if (!QRectF({}, scene.viewport.size).contains(point))
            continue;
        room.take(QRectF(point, point).adjusted(-gaugeRadius, -gaugeRadius, gaugeRadius, gaugeRadius));
        seen.insert(selected == ScenarioPart{Kind::Gauge, index} ? seen.begin() : seen.end(), {index, point});
    }
    const QFontMetricsF metrics(smallFont());
    std::vector<MapLabel> labels;
    for (const auto& [index, point] : seen) {
        const QString name = metrics.elidedText(scene.scenario.gauges[index].name.c_str(), Qt::ElideRight, 160);
        const QSizeF size(metrics.horizontalAdvance(name), metrics.height());
        const std::array places{QRectF(point + QPointF(gap, -size.height() / 2), size),
                                QRectF(point - QPointF(gap + size.width(), size.height() / 2), size),
                                QRectF(point + QPointF(-size.width() / 2, gap - 2), size),
                                QRectF(point - QPointF(size.width() / 2, gap - 2 + size.height()), size)};
        const auto free = std::ranges::find_if(places, [&](const QRectF& place) { return room.has(place); });
        if (free == places.end() && selected != ScenarioPart{Kind::Gauge, index})
            continue;
        labels.push_back({index, name, free == places.end() ? places.front() : *free});
        room.take(labels.back().box.adjusted(-3, 0, 3, 0));
    }
    return labels;
}

void paintNests(QPainter& painter, const MapScene& scene, ScenarioPart selected) {
    const auto isChosen = [&](std::size_t layer) { return selected == ScenarioPart{Kind::Layer, layer}; };
    const auto colorOf = [&](std::size_t layer) {
        return isChosen(layer) ? theme().accent : faded(theme().text, 0.85F);
    };
    painter.setBrush(Qt::NoBrush);
    for (std::size_t layer = 0; layer < scene.scenario.layers.size(); ++layer) {
        const QRectF shape = nestOutline(scene, layer, isChosen(layer));
        if (shape.isEmpty())
            continue;
        const QRectF crisp = QRectF(shape.toRect()).translated(0.5, 0.5);
        painter.setPen(QPen(faded(theme().panel, 0.6F), isChosen(layer) ? 4 : 3));
        painter.drawRect(crisp);
        painter.setPen(QPen(colorOf(layer), isChosen(layer) ? 2 : 1));
        painter.drawRect(crisp);
    }
    for (const MapLabel& label : nestLabels(scene, selected))
        paintName(painter, label, colorOf(label.index));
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
    if (source.pressure)
        paintPulse(painter, scene, *source.pressure, whole ? theme().accent : faded(theme().text, 0.8F));
}

void paintGauges(QPainter& painter, const MapScene& scene, ScenarioPart selected) {
    const WaveModel& model = scene.model;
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
    }
    for (const MapLabel& label : gaugeLabels(scene, selected))
        paintName(painter, label, theme().text);
}

void paintScenario(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected) {
    for (const auto paint : {paintFaults, paintNests, paintGauges})
        paint(painter, {model.scenario, model, viewport}, selected);
}

} // namespace lamina::ui
