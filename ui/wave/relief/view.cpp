#include "ui/wave/relief/view.h"

#include "ui/wave/map/furniture.h"
#include "ui/wave/map/view.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace lamina::ui {
namespace {

constexpr int meshPixels = 360;
constexpr int texturePixels = 1280;
constexpr float viewDegrees = 28;

} // namespace

ReliefView::ReliefView(MapView& map) : m_map(map) {
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAccessibleName("3-D view");
    setCursor(Qt::OpenHandCursor);
    connect(&map, &MapView::viewChanged, this, [this] { stretch(1); });
    connect(&map.scene(), &WaveScene::replaced, this, [this] { m_texture.forget(); });
    connect(&map.scene(), &WaveScene::changed, this, [this] {
        m_waterCurrent = false;
        update();
    });
}

bool ReliefView::available() {
    if (!m_renderer)
        m_renderer = ReliefRenderer::create();
    return *m_renderer != nullptr;
}

MapWindow ReliefView::blockWindow(int pixels) const {
    const MapViewport& viewport = m_map.viewport();
    const QRectF area = viewport.outline(m_map.model()->grid()) & QRectF({}, viewport.size);
    const wave::LonLat low = viewport.toMap(area.bottomLeft());
    const wave::LonLat high = viewport.toMap(area.topRight());
    const QSize size = area.size().scaled(pixels, pixels, Qt::KeepAspectRatio).toSize().expandedTo({4, 4});
    return {size.width(),
            size.height(),
            low.lon,
            high.lat,
            (high.lon - low.lon) / size.width(),
            (high.lat - low.lat) / size.height()};
}

void ReliefView::prepare() {
    const WaveModel& model = *m_map.model();
    const FieldScale& scale = m_map.scale();
    const MapWindow texture = blockWindow(texturePixels);
    if (const std::pair look(theme().dark, ReliefMesh::typicalMetres(scale));
        std::exchange(m_meshLook, look) != look || !m_mesh) {
        m_mesh.emplace(model, blockWindow(meshPixels), scale, m_stretch);
        (*m_renderer)->setGround(*m_mesh, m_texture.draw(model, texture, {}, scale, theme().canvas));
        m_waterCurrent = false;
    }
    if (std::exchange(m_waterCurrent, true))
        return;
    const std::vector<FieldPatch> patches = m_map.scene().patches(WaveScene::Use::Picture, texture);
    (*m_renderer)
        ->setWater(m_mesh->water(patches, m_mesh->waveExaggeration() > 0),
                   m_texture.draw(model, texture, patches, scale, theme().canvas));
}

QImage ReliefView::picture(double ratio) {
    prepare();
    const float aspect = static_cast<float>(width()) / static_cast<float>(height());
    const float distance =
        m_mesh->halfSize().length() / std::tan(qDegreesToRadians(viewDegrees / 2)) * std::max(1.04F / aspect, 0.74F);
    QMatrix4x4 view;
    view.translate(0, 0.03F, -distance);
    view.rotate(static_cast<float>(m_elevation - 90), 1, 0, 0);
    view.rotate(static_cast<float>(m_azimuth), 0, 0, 1);
    QMatrix4x4 camera;
    camera.perspective(viewDegrees, aspect, distance / 4, distance + 3);
    camera *= view;

    QImage picture = (*m_renderer)->render(size() * ratio, camera, view.inverted().map(QVector3D()), theme().canvas);
    picture.setDevicePixelRatio(ratio);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    const auto onScreen = [&](QVector3D point) {
        const QVector3D seen = camera.map(point);
        return QPointF((1 + seen.x()) / 2.0 * width(), (1 - seen.y()) / 2.0 * height());
    };
    painter.setFont(smallFont());
    const WaveModel& model = *m_map.model();
    QRegion taken;
    std::vector<std::pair<QPoint, QString>> heads;
    for (const wave::Gauge& gauge : model.scenario.gauges)
        if (const auto place =
                m_mesh->place({wave::longitudeOn(model.grid(), gauge.position.lon), gauge.position.lat})) {
            const QPointF head = onScreen(*place) - QPointF(0, 22);
            painter.setPen(theme().text);
            painter.drawLine(onScreen(*place), head);
            painter.setPen(Qt::black);
            painter.setBrush(Qt::white);
            painter.drawEllipse(head, 3.5, 3.5);
            taken += QRect(head.toPoint() - QPoint(4, 4), QSize(8, 8));
            heads.emplace_back(head.toPoint(), gauge.name.c_str());
        }
    for (const auto& [head, name] : heads) {
        const QFontMetrics metrics = painter.fontMetrics();
        for (const int left : {7, -7 - metrics.horizontalAdvance(name)})
            if (const QPoint baseline = head + QPoint(left, 4);
                !taken.intersects(metrics.boundingRect(name).translated(baseline))) {
                taken += metrics.boundingRect(name).translated(baseline);
                paintLabel(painter, baseline, name, theme().text);
                break;
            }
    }
    painter.setFont(scaledFont(1, QFont::DemiBold));
    paintLabel(painter, onScreen({0, m_mesh->halfSize().y() + 0.04F, 0.05F}) + QPointF(-5, 0), "N", theme().muted);
    m_map.paintPlates(painter, rect());
    const QPointF aboveLegend = m_map.legendPlate(rect()).topLeft();
    QString heights = "Relief × " + formatNumber(m_mesh->groundExaggeration());
    if (m_mesh->showsCoast())
        heights += " near sea level, and less away from it";
    else if (m_mesh->waveExaggeration() > 0)
        heights += ", wave × " + formatNumber(m_mesh->waveExaggeration());
    painter.setFont(smallFont());
    paintLabel(painter, aboveLegend + QPointF(2, -7), heights, theme().text);
    return picture;
}

void ReliefView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (!available())
        return paintHint(
            painter, rect(),
            "The 3-D view needs OpenGL, which this display does not offer.\nThe map shows the same results.");
    painter.drawImage(rect(), picture(devicePixelRatioF()));
    const double left = m_map.legendPlate(rect()).right() + 10;
    painter.setFont(smallFont());
    paintText(painter, QRectF(left, height() - 30, width() - left - 10, 20),
              "Drag to turn  ·  right-drag to move  ·  Shift+wheel for height", theme().muted, Qt::AlignRight);
}

void ReliefView::turn(QPointF degrees) {
    m_azimuth += degrees.x();
    m_elevation = std::clamp(m_elevation + degrees.y(), 4.0, 90.0);
    update();
}

void ReliefView::stretch(double factor) {
    m_stretch = std::clamp(m_stretch * factor, 1.0 / 16, 8.0);
    m_mesh.reset();
    update();
}

void ReliefView::mousePressEvent(QMouseEvent* event) {
    m_lastPoint = event->position();
}

void ReliefView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF moved = event->position() - std::exchange(m_lastPoint, event->position());
    if (event->buttons() == Qt::LeftButton && !(event->modifiers() & Qt::ShiftModifier))
        turn(0.35 * moved);
    else
        m_map.pan(QTransform().rotate(m_azimuth).map(moved));
}

void ReliefView::wheelEvent(QWheelEvent* event) {
    const double notches = (event->angleDelta().x() + event->angleDelta().y()) / 120.0;
    if (event->modifiers() & Qt::ShiftModifier)
        stretch(std::pow(std::numbers::sqrt2, notches));
    else
        m_map.zoom(std::pow(1.25, notches));
}

void ReliefView::keyPressEvent(QKeyEvent* event) {
    constexpr double degrees = 5;
    switch (event->key()) {
    case Qt::Key_Left: return turn({-degrees, 0});
    case Qt::Key_Right: return turn({degrees, 0});
    case Qt::Key_Up: return turn({0, degrees});
    case Qt::Key_Down: return turn({0, -degrees});
    case Qt::Key_PageUp: return stretch(2);
    case Qt::Key_PageDown: return stretch(0.5);
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace lamina::ui
