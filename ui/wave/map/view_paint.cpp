// What the map shows. How it is moved is in view.cpp.

#include "core/map/section.h"
#include "ui/wave/map/furniture.h"
#include "ui/wave/map/marks.h"
#include "ui/wave/map/view.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

#include <QPainter>

#include <cmath>

namespace lamina::ui {
namespace {

using Use = WaveScene::Use;

constexpr int plateMargin = 10;

/// From still water, as levels are, and where the water meets it.
QString describeGround(const WaveModel& model, std::size_t layer, std::size_t cell) {
    const double before = model.layers[layer].relief->elevation[cell] - model.scenario.tideMetres;
    if (std::isnan(before))
        return "no data";
    const double ground = groundOf(model, layer, cell);
    if (ground < 0 && !model.isLand(layer, cell))
        return metresText(-ground) + " deep";
    const QString text = "ground " + metresText(std::abs(ground)) + (ground < 0 ? " below" : " above") + " still water";
    const double rise = ground - before;
    return std::abs(rise) >= 0.01 ? text + (rise < 0 ? ", sunk " : ", lifted ") + formatNumber(std::abs(rise), 2) + " m"
                                  : text;
}

} // namespace

const FieldScale& MapView::scale() const {
    const MapContent& content = m_preview ? MapContent() : m_content;
    ScaleStyle style{theme().dark, showsCoast(m_viewport.window(), *model()),
                     content == m_content ? m_scaleTop : std::nullopt};
    if (!content.product && (m_preview || m_scene.phase() == WaveScene::Phase::BeforeRun)) {
        float metres = m_preview ? 0 : std::max(model()->highestSource, -model()->lowestSource);
        for (const float uplift : m_preview ? std::span<const float>(m_preview->metres) : std::span<const float>())
            metres = std::fmax(metres, std::abs(uplift));
        style.suitSource(metres);
    } else {
        style.suitLayer(m_scene.ranges(), layerInSight(m_viewport.window(), *model()));
    }
    if (!m_scale || m_scale->style() != style || m_scale->content() != content)
        m_scale.emplace(content, *model(), style);
    return *m_scale;
}

const Isochrones& MapView::isochrones() const {
    if (!m_isochrones)
        m_isochrones =
            m_preview ? Isochrones() : traceIsochrones(m_scene.patches(Use::Isochrones), m_viewport.window());
    return *m_isochrones;
}

QString MapView::readOut(QPointF point) const {
    const WaveModel& shown = *model();
    if (!m_viewport.outline(shown.grid()).contains(point))
        return {};
    const wave::LonLat position = m_viewport.toMap(point);
    const std::size_t layer = shown.finestLayerAt(position);
    const Grid& grid = shown.grid(layer);
    const std::size_t cell = grid.index(wave::nearestCell(grid, position));
    const bool land = shown.isLand(layer, cell);
    QStringList parts{wave::formatPosition(grid, position).c_str()};
    if (layer > 0)
        parts << shown.scenario.layers[layer].name.c_str();
    parts << describeGround(shown, layer, cell);

    const auto valueOf = [&](Use use) {
        // As fine as there is.
        const std::vector<FieldPatch> patches = m_scene.patches(use, m_viewport.window(1000));
        const FieldPatch* patch = patchAt(patches, position);
        return patch && (!land || shown.wetsAndDries(layer)) ? patch->at(position) : std::nanf("");
    };
    if (const float value = valueOf(Use::Picture);
        !m_preview && !std::isnan(value) && (land ? m_content.coversLand() : m_content.coversSea()))
        parts << scale().describe(value).c_str();
    if (const float arrival = valueOf(Use::Isochrones); !std::isnan(arrival) && m_content.field != WaveField::Arrival)
        parts << QString("arrives at ") + wave::formatDuration(arrival).c_str();
    if (shown.scenario.tideMetres != 0)
        parts << QString::asprintf("still water is the tide of %+g m", shown.scenario.tideMetres);
    return parts.join("  ·  ");
}

QRectF MapView::legendPlate(const QRectF& area) const {
    QRectF plate = fieldLegendPlate(area.adjusted(plateMargin, plateMargin, -plateMargin, -plateMargin), scale());
    if (m_scene.phase() == WaveScene::Phase::BeforeRun && !m_preview && !m_scene.hasMap(m_content) &&
        model()->scenario.source.empty())
        plate.setTop(plate.bottom());
    return plate;
}

void MapView::paintMap(QPainter& painter, const QImage& picture) const {
    painter.drawImage(rect(), picture);
    painter.setRenderHint(QPainter::Antialiasing);
    paintGraticule(painter, m_viewport, model()->grid(), legendPlate(rect()).adjusted(0, -scaleBarHeight, 0, 0));
    paintIsochrones(painter, isochrones());
}

void MapView::paintPlates(QPainter& painter, const QRectF& area, const QString& prompt) const {
    const QRectF belowLabels = area.adjusted(plateMargin, plateMargin + 14, -plateMargin, -plateMargin);
    if (const QRectF legend = legendPlate(area); !legend.isEmpty())
        paintFieldLegend(painter, legend, scale());
    painter.setFont(scaledFont(1.25, QFont::DemiBold));
    if (m_scene.phase() != WaveScene::Phase::BeforeRun)
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignRight,
                   clockText(seconds(), model()->scenario.durationSeconds));
    painter.setFont(font());
    if (const QString text = prompt.isEmpty() ? m_scene.lack(Use::Picture) : prompt; !text.isEmpty())
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignHCenter, text);
}

void MapView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    if (!model())
        return painter.fillRect(rect(), theme().canvas);
    if (std::exchange(m_drawnStyle, scale().style()) != scale().style()) {
        const std::vector<FieldPatch> patches =
            m_preview
                ? std::vector<FieldPatch>{{m_preview->grid, {.window = m_preview->grid.whole()}, m_preview->metres}}
                : m_scene.patches(Use::Picture);
        m_picture.draw(*model(), rasterWindow(), patches, scale(), theme().canvas, !m_preview);
    }
    paintMap(painter, m_picture.image());
    QString prompt;
    for (auto tool = m_tools.rbegin(); tool != m_tools.rend(); ++tool) {
        painter.save();
        (*tool)->paint(painter, m_viewport);
        painter.restore();
        if (QString own = (*tool)->prompt(); !own.isEmpty())
            prompt = std::move(own);
    }
    paintPlates(painter, rect(), prompt);
    paintScaleBar(painter, legendPlate(rect()).topLeft(), m_viewport, model()->grid());
    painter.setFont(smallFont());
    if (const QString text = m_cursor ? readOut(*m_cursor) : ""; !text.isEmpty())
        paintPlate(painter,
                   QRectF(rect()).adjusted(legendPlate(rect()).right() + plateMargin, 0, -plateMargin, -plateMargin),
                   Qt::AlignBottom | Qt::AlignRight, text);
}

QImage MapView::picture(double ratio) {
    const MapWindow window = m_viewport.window(ratio);
    QImage picture(window.width, window.height, QImage::Format_RGB32);
    picture.setDevicePixelRatio(ratio);
    picture.fill(theme().canvas);
    QPainter painter(&picture);
    paintMap(painter,
             m_exported.draw(*model(), window, m_scene.patches(Use::Picture, window), scale(), theme().canvas));
    paintScenario(painter, m_viewport, *model(), {});
    paintPlates(painter, rect());
    paintScaleBar(painter, legendPlate(rect()).topLeft(), m_viewport, model()->grid());
    return picture;
}

} // namespace lamina::ui
