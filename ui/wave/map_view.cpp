#include "ui/wave/map_view.h"

#include "ui/shell/theme.h"
#include "ui/wave/map_marks.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace lamina::ui {
namespace {

/// The picture is made on the GUI thread at every frame, so on very large screens it is made smaller and stretched.
constexpr double mostRasterPixels = 2e6;
constexpr int plateMargin = 10;

QString clockText(double seconds) {
    const auto whole = static_cast<int>(std::lround(seconds));
    return QString::asprintf("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

} // namespace

MapView::MapView() {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(320, 200);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAccessibleName("Map");
}

void MapView::setModel(std::shared_ptr<const WaveModel> model) {
    const bool sameGrid = m_model && m_model->basin->grid == model->basin->grid;
    if (!m_model || m_model->relief != model->relief)
        m_raster.reset();
    m_model = std::move(model);
    m_frame = {};
    m_results.reset();
    m_scale.reset();
    fieldChanged();
    if (!sameGrid)
        fit();
}

void MapView::takeFrame(Mailbox<WaveFrame>& frames) {
    if (frames.take(m_frame))
        fieldChanged();
}

void MapView::setResults(std::shared_ptr<const WaveFields> fields) {
    m_results = std::move(fields);
    fieldChanged();
}

void MapView::setField(WaveField field) {
    m_field = field;
    m_scale.reset();
    fieldChanged();
    emit wantedViewChanged();
}

void MapView::setSelected(ScenarioPart part) {
    m_selected = part;
    update();
}

void MapView::setPrompt(const QString& prompt) {
    m_prompt = prompt;
    setCursor(prompt.isEmpty() ? Qt::ArrowCursor : Qt::CrossCursor);
    if (!prompt.isEmpty())
        setFocus();
    update();
}

void MapView::fit() {
    if (!m_model)
        return;
    m_fitted = true;
    m_viewport = MapViewport::fitting(m_model->basin->grid, size());
    viewportChanged();
}

void MapView::zoom(double factor) {
    move(m_viewport.centre, QRectF(rect()).center(), factor);
}

void MapView::move(wave::LonLat anchor, QPointF point, double factor) {
    if (!m_model)
        return;
    m_fitted = false;
    m_viewport.move(m_model->basin->grid, anchor, point, factor);
    viewportChanged();
}

void MapView::viewportChanged() {
    m_raster.reset();
    fieldChanged();
    emit wantedViewChanged();
}

void MapView::fieldChanged() {
    m_picture = {};
    update();
}

MapViewport MapView::rasterViewport() const {
    return m_viewport.scaled(std::min(devicePixelRatioF(), std::sqrt(mostRasterPixels / (width() * height()))));
}

WaveView MapView::wantedView() const {
    return rasterViewport().view(m_model->basin->grid, m_field);
}

const FieldScale& MapView::scale() const {
    return m_scale ? *m_scale : m_scale.emplace(m_field, *m_model, theme().dark);
}

FieldPatch MapView::patch() const {
    const WaveView whole{m_field, m_model->basin->grid.whole()};
    if (m_results)
        return {whole, m_field == WaveField::Surface     ? m_results->surface
                       : m_field == WaveField::MaxHeight ? m_results->maxHeight
                                                         : m_results->arrivalSeconds};
    if (!m_frame.values.empty())
        return m_frame.view.field == m_field ? FieldPatch{m_frame.view, m_frame.values} : FieldPatch{};
    return m_field == WaveField::Surface ? FieldPatch{whole, m_model->basin->uplift} : FieldPatch{};
}

QString MapView::readOut(QPointF point) const {
    const Grid& grid = m_model->basin->grid;
    if (!m_viewport.outline(grid).contains(point))
        return {};
    const wave::LonLat position = m_viewport.toMap(point);
    const Cell cell = wave::nearestCell(grid, position);
    const float elevation = m_model->relief->elevation[grid.index(cell)];
    QStringList parts{wave::formatPosition(position).c_str()};
    parts << (std::isnan(elevation)
                  ? "no data"
                  : QString::asprintf(elevation < 0 ? "%.0f m deep" : "%.0f m high", std::abs(elevation)));
    if (const float value = patch().at(cell); m_model->basin->depth[grid.index(cell)] > 0 && !std::isnan(value))
        parts << scale().describe(value);
    return parts.join("  ·  ");
}

void MapView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (!m_model)
        return;
    if (std::exchange(m_dark, theme().dark) != theme().dark) {
        m_scale.reset();
        m_raster.reset();
        m_picture = {};
    }
    if (!m_raster)
        m_raster.emplace(*m_model->relief, rasterViewport(), m_dark);
    if (m_picture.isNull())
        m_picture = m_raster->picture(patch(), scale());
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter.drawImage(rect(), m_picture);
    paintGraticule(painter, m_viewport, m_model->basin->grid);
    paintFaults(painter, m_viewport, *m_model, m_selected);
    paintGauges(painter, m_viewport, *m_model, m_selected);
    paintPlates(painter);
}

void MapView::paintPlates(QPainter& painter) const {
    const QRectF area = rect().adjusted(plateMargin, plateMargin, -plateMargin, -plateMargin);
    const QRectF belowLabels = area.adjusted(0, 14, 0, 0);
    const bool started = m_results || !m_frame.values.empty();
    if (!m_model->scenario.source.empty())
        paintFieldLegend(painter, area, scale());
    painter.setFont(scaledFont(1.25, QFont::DemiBold));
    if (started)
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignRight, clockText(seconds()));
    painter.setFont(font());
    if (!m_prompt.isEmpty())
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignHCenter, m_prompt);
    else if (!started && m_field != WaveField::Surface)
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignHCenter, "Run the wave to see this map.");
    painter.setFont(smallFont());
    if (const QString text = m_cursor ? readOut(*m_cursor) : ""; !text.isEmpty())
        paintPlate(painter, area.adjusted(230, 0, 0, 0), Qt::AlignBottom | Qt::AlignRight, text);
}

void MapView::resizeEvent(QResizeEvent*) {
    m_viewport.size = size();
    m_fitted ? fit() : viewportChanged();
}

void MapView::mousePressEvent(QMouseEvent* event) {
    m_pressPoint = event->position();
    m_pressPosition = m_viewport.toMap(m_pressPoint);
}

void MapView::mouseMoveEvent(QMouseEvent* event) {
    m_cursor = event->position();
    if (event->buttons() & (Qt::LeftButton | Qt::MiddleButton))
        m_dragging = m_dragging || (*m_cursor - m_pressPoint).manhattanLength() >= QApplication::startDragDistance();
    if (m_dragging) {
        setCursor(Qt::ClosedHandCursor);
        move(m_pressPosition, *m_cursor, 1);
    }
    update();
}

void MapView::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(m_dragging, false))
        return setPrompt(m_prompt);
    if (!m_model || event->button() != Qt::LeftButton)
        return;
    if (m_prompt.isEmpty()) {
        if (const std::optional<ScenarioPart> part = partAt(event->position(), m_viewport, *m_model))
            emit partClicked(*part);
    } else if (m_viewport.outline(m_model->basin->grid).contains(event->position())) {
        // With no more digits than a pixel is worth.
        const double scale = std::pow(10, std::max(std::ceil(std::log10(m_viewport.pixelsPerDegree)), 1.0));
        const wave::LonLat position = m_viewport.toMap(event->position());
        emit placed({std::round(wave::longitudeNear(position.lon, 0) * scale) / scale,
                     std::round(position.lat * scale) / scale});
    }
}

void MapView::wheelEvent(QWheelEvent* event) {
    move(m_viewport.toMap(event->position()), event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void MapView::keyPressEvent(QKeyEvent* event) {
    constexpr double stride = 60;
    const auto pan = [&](double x, double y) { move(m_viewport.centre, QRectF(rect()).center() - QPointF(x, y), 1); };
    switch (event->key()) {
    case Qt::Key_Left: return pan(-stride, 0);
    case Qt::Key_Right: return pan(stride, 0);
    case Qt::Key_Up: return pan(0, -stride);
    case Qt::Key_Down: return pan(0, stride);
    case Qt::Key_Escape: emit placingCancelled(); return;
    default: QWidget::keyPressEvent(event);
    }
}

void MapView::leaveEvent(QEvent*) {
    m_cursor.reset();
    update();
}

} // namespace lamina::ui
