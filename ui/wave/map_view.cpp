#include "ui/wave/map_view.h"

#include "core/wave/cell_size.h"
#include "ui/shell/theme.h"
#include "ui/wave/map_furniture.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

/// The picture is made on the GUI thread at every frame, so on very large screens it is made smaller and stretched.
constexpr double mostRasterPixels = 2e6;
constexpr int plateMargin = 10;

QString clockText(double seconds, double durationSeconds) {
    if (durationSeconds <= 180)
        return QString::asprintf("%.1f s", seconds);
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
    const bool sameGrid = m_model && m_model->grid() == model->grid();
    if (m_model != model)
        m_raster.reset();
    m_model = std::move(model);
    m_frame = {};
    m_preview.reset();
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

void MapView::addTool(MapTool& tool) {
    m_tools.insert(m_tools.begin(), &tool);
}

void MapView::refresh() {
    std::optional<QCursor> wanted;
    if (m_dragging)
        wanted = Qt::ClosedHandCursor;
    for (const MapTool* tool : m_tools)
        if (!wanted && m_model)
            wanted = tool->cursor(eventAt(m_cursor.value_or(QPointF(-100, -100))));
    setCursor(wanted.value_or(Qt::ArrowCursor));
    update();
}

void MapView::setPreview(std::optional<UpliftPreview> preview) {
    m_preview = std::move(preview);
    fieldChanged();
}

MapEvent MapView::eventAt(QPointF point, Qt::KeyboardModifiers modifiers) const {
    return {point, m_viewport.toMap(point), modifiers};
}

void MapView::fit() {
    if (!m_model)
        return;
    m_fitted = true;
    m_viewport = MapViewport::fitting(m_model->grid(), size());
    viewportChanged();
}

void MapView::zoom(double factor) {
    move(m_viewport.centre, QRectF(rect()).center(), factor);
}

void MapView::zoomToLayer(std::size_t layer) {
    if (layer == 0 || layer >= m_model->layers.size())
        return fit();
    const Grid& grid = m_model->grid(layer);
    showExtent({grid.lon(-0.5), grid.lon(grid.nx - 0.5), grid.lat(-0.5), grid.lat(grid.ny - 0.5)});
}

void MapView::showExtent(const wave::Extent& extent) {
    const double across = extent.east - extent.west + (extent.east < extent.west ? 360 : 0);
    const double wanted = std::min(width() / (across * m_viewport.narrowing), height() / (extent.north - extent.south));
    move({wave::longitudeOn(m_model->grid(), extent.west + across / 2), (extent.south + extent.north) / 2},
         QRectF(rect()).center(), 0.85 * wanted / m_viewport.pixelsPerDegree);
}

void MapView::move(wave::LonLat anchor, QPointF point, double factor) {
    if (!m_model)
        return;
    m_fitted = false;
    double finest = m_model->grid().cellLat;
    for (const WaveLayer& layer : m_model->layers)
        finest = std::min(finest, layer.relief->grid.cellLat);
    m_viewport.move(m_model->grid(), finest, anchor, point, factor);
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

std::vector<WaveView> MapView::wantedViews() const {
    std::vector<WaveView> views;
    for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer)
        views.push_back(rasterViewport().view(m_model->grid(layer), m_field));
    return views;
}

/// Whether much of the picture is a layer that floods, seen from close by.
bool MapView::showsCoast() const {
    constexpr double widestMetres = 100e3;
    if (wave::unitSize(m_model->grid(), 0).north * height() / m_viewport.pixelsPerDegree > widestMetres)
        return false;
    for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer)
        if (const QRectF part = m_viewport.outline(m_model->grid(layer)) & rect();
            m_model->floods(layer) && (part.width() > width() / 2.0 || part.height() > height() / 2.0))
            return true;
    return false;
}

const FieldScale& MapView::scale() const {
    if (const bool coastal = showsCoast(); !m_scale || m_scale->coastal() != coastal)
        m_scale.emplace(m_field, *m_model, theme().dark, coastal);
    return *m_scale;
}

FieldPatch MapView::patch(std::size_t layer) const {
    const WaveView whole{m_field, m_model->grid(layer).whole()};
    if (m_results) {
        const auto found = m_results->layers[layer].find(m_field);
        return found == m_results->layers[layer].end() ? FieldPatch{} : FieldPatch{whole, found->second};
    }
    if (started()) {
        const WaveFrame::Patch& latest = m_frame.layers[layer];
        return latest.view.field == m_field ? FieldPatch{latest.view, latest.values} : FieldPatch{};
    }
    return m_field == WaveField::Surface ? FieldPatch{whole, *m_model->layers[layer].displacement} : FieldPatch{};
}

QString MapView::readOut(QPointF point) const {
    if (!m_viewport.outline(m_model->grid()).contains(point))
        return {};
    const wave::LonLat position = m_viewport.toMap(point);
    const std::size_t layer = m_model->finestLayerAt(position);
    const Grid& grid = m_model->grid(layer);
    const Cell cell = wave::nearestCell(grid, position);
    const float elevation = m_model->layers[layer].relief->elevation[grid.index(cell)];
    QStringList parts{wave::formatPosition(grid, position).c_str()};

    parts << (std::isnan(elevation) ? "no data"
                                    : metresText(std::abs(elevation)) + (elevation < 0 ? " deep" : " high"));
    const bool land = m_model->isLand(layer, grid.index(cell));
    if (const float value = patch(layer).at(cell);
        !std::isnan(value) && (land ? m_model->floods(layer) : m_field != WaveField::MaxDepth))
        parts << scale().describe(value);
    return parts.join("  ·  ");
}

QString MapView::hint() const {
    for (const MapTool* tool : m_tools)
        if (QString prompt = tool->prompt(); !prompt.isEmpty())
            return prompt;
    const auto tracked = [&] { return std::ranges::count(m_model->setup.tracking.products, m_field) > 0; };
    if (m_field == WaveField::MaxDepth && !tracked())
        return m_model->scenario.products.contains(wave::Product::FlowDepth)
                   ? "Only a nonlinear layer floods land."
                   : "The scenario's products leave out flow_depth.";
    return !started() && m_field != WaveField::Surface ? "Run the wave to see this map." : "";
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
        m_raster.emplace(*m_model, rasterViewport(), m_dark);
    if (m_picture.isNull()) {
        std::vector<FieldPatch> patches;
        for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer)
            patches.push_back(
                m_preview
                    ? FieldPatch{{WaveField::Surface, m_preview->grid.whole()}, m_preview->metres, m_preview->grid}
                    : patch(layer));
        m_picture = m_raster->picture(patches, m_preview ? FieldScale(WaveField::Surface, *m_model, m_dark) : scale());
    }
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter.drawImage(rect(), m_picture);
    paintGraticule(painter, m_viewport, m_model->grid());
    for (auto tool = m_tools.rbegin(); tool != m_tools.rend(); ++tool) {
        painter.save();
        (*tool)->paint(painter, m_viewport);
        painter.restore();
    }
    paintPlates(painter);
}

void MapView::paintPlates(QPainter& painter) const {
    const QRectF area = rect().adjusted(plateMargin, plateMargin, -plateMargin, -plateMargin);
    const QRectF belowLabels = area.adjusted(0, 14, 0, 0);
    if (!m_model->scenario.source.empty())
        paintFieldLegend(painter, area, scale());
    painter.setFont(scaledFont(1.25, QFont::DemiBold));
    if (started())
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignRight,
                   clockText(seconds(), m_model->scenario.durationSeconds));
    painter.setFont(font());
    if (const QString text = hint(); !text.isEmpty())
        paintPlate(painter, belowLabels, Qt::AlignTop | Qt::AlignHCenter, text);
    painter.setFont(smallFont());
    if (const QString text = m_cursor ? readOut(*m_cursor) : ""; !text.isEmpty())
        paintPlate(painter, area.adjusted(230, 0, 0, 0), Qt::AlignBottom | Qt::AlignRight, text);
}

void MapView::resizeEvent(QResizeEvent*) {
    m_viewport.size = size();
    m_fitted ? fit() : viewportChanged();
}

void MapView::mousePressEvent(QMouseEvent* event) {
    if (m_gesture)
        return;
    m_pressPoint = event->position();
    m_pressPosition = m_viewport.toMap(m_pressPoint);
    if (!m_model || event->button() != Qt::LeftButton)
        return;
    const MapEvent press = eventAt(event->position(), event->modifiers());
    if (const auto taker = std::ranges::find_if(m_tools, [&](MapTool* tool) { return tool->press(press); });
        taker != m_tools.end())
        m_gesture = *taker;
}

void MapView::mouseMoveEvent(QMouseEvent* event) {
    m_cursor = event->position();
    if (!m_model)
        return;
    if (!m_gesture && event->buttons() & (Qt::LeftButton | Qt::MiddleButton))
        m_dragging = m_dragging || (*m_cursor - m_pressPoint).manhattanLength() >= QApplication::startDragDistance();
    if (m_gesture)
        m_gesture->drag(eventAt(*m_cursor, event->modifiers()));
    else if (m_dragging)
        move(m_pressPosition, *m_cursor, 1);
    else
        for (MapTool* tool : m_tools)
            tool->hover(eventAt(*m_cursor, event->modifiers()));
    refresh();
}

void MapView::mouseReleaseEvent(QMouseEvent* event) {
    const MapEvent release = eventAt(event->position(), event->modifiers());
    if (!std::exchange(m_dragging, false) && m_model && event->button() == Qt::LeftButton) {
        if (m_gesture)
            std::exchange(m_gesture, nullptr)->release(release);
        else
            std::ignore = std::ranges::any_of(m_tools, [&](MapTool* tool) { return tool->click(release); });
    }
    refresh();
}

void MapView::mouseDoubleClickEvent(QMouseEvent* event) {
    const MapEvent click = eventAt(event->position(), event->modifiers());
    if (m_model && std::ranges::none_of(m_tools, [&](MapTool* tool) { return tool->doubleClick(click); }))
        if (const std::size_t layer = m_model->finestLayerAt(click.position); layer > 0)
            zoomToLayer(layer);
    mousePressEvent(event);
}

void MapView::wheelEvent(QWheelEvent* event) {
    move(m_viewport.toMap(event->position()), event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void MapView::keyPressEvent(QKeyEvent* event) {
    if (m_model && std::ranges::any_of(m_tools, [&](MapTool* tool) { return tool->key(*event); }))
        return;
    constexpr double stride = 60;
    const auto pan = [&](double x, double y) { move(m_viewport.centre, QRectF(rect()).center() - QPointF(x, y), 1); };
    switch (event->key()) {
    case Qt::Key_Left: return pan(-stride, 0);
    case Qt::Key_Right: return pan(stride, 0);
    case Qt::Key_Up: return pan(0, -stride);
    case Qt::Key_Down: return pan(0, stride);
    default: QWidget::keyPressEvent(event);
    }
}

void MapView::leaveEvent(QEvent*) {
    m_cursor.reset();
    for (MapTool* tool : m_tools)
        if (m_model)
            tool->hover({});
    update();
}

} // namespace lamina::ui
