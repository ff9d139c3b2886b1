#include "ui/net/graph/view.h"

#include "ui/net/workspace.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QWheelEvent>

#include <cmath>

namespace lamina::ui {

GraphView::GraphView(NetWorkspace& workspace) : m_workspace(workspace), m_outline(workspace.outline()) {
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Graph");
    setMinimumSize(160, 80);
    setToolTips(*this, [this](QPoint position) {
        const std::optional<std::size_t> row = rowAt(position);
        return row ? describeRow(m_workspace, *row) : QString();
    });
    connect(&workspace, &Workspace::layersChanged, this, &GraphView::rebuild);
    connect(&workspace, &Workspace::foldingChanged, this, &GraphView::refold);
    connect(&workspace, &Workspace::selectionChanged, this, &GraphView::revealCurrent);
    for (const auto changed : {&Workspace::placementChanged, &Workspace::costsChanged, &Workspace::predictorChanged,
                               &Workspace::previewChanged, &Workspace::suspectChanged, &Workspace::devicesChanged})
        connect(&workspace, changed, this, &GraphView::restyle);
}

void GraphView::layOut() {
    const auto& model = m_workspace.model();
    const double line = fontMetrics().height();
    m_outline = m_workspace.outline();
    m_layout = model ? layOutGraph(model->layers, model->inputs.size(), m_outline,
                                   {{line * 7.6, line * 2 + 4}, {line * 10.6, line * 3 + 6}, line + 2})
                     : GraphLayout();
    restyle();
}

void GraphView::rebuild() {
    layOut();
    m_matches.reset();
    m_userZoomed = false;
    m_zoom = readingZoom();
    panTo({centredX(), 1e9});
}

/// If one block was folded or unfolded in view, it stays where it is. Otherwise the view goes to the current layer.
void GraphView::refold() {
    std::vector<std::size_t> changed;
    for (std::size_t row = 0; row < m_outline.rows().size(); ++row)
        if (const Outline::Row& old = m_outline.rows()[row];
            old.member.isBlock && old.open != m_workspace.outline().openBlocks()[old.member.index])
            changed.push_back(row);
    const QRectF before = changed.size() == 1 ? screenRect(changed.front()) : QRectF();
    layOut();
    if (!m_userZoomed)
        m_zoom = readingZoom();
    if (!before.intersects(canvas())) {
        panTo({centredX(), m_origin.y()});
        return changed.size() == 1 ? reveal(changed.front()) : revealCurrent();
    }
    const QRectF after = screenRect(changed.front()); // The rows above it are as they were.
    panTo(m_origin + QPointF(before.center().x() - after.center().x(), std::max(before.top(), 4.0) - after.top()));
}

void GraphView::restyle() {
    m_looks.clear();
    update();
}

void GraphView::setColorByTime(bool byTime) {
    m_byTime = byTime;
    update();
}

void GraphView::setMatches(std::optional<LayerSet> matches) {
    m_matches = std::move(matches);
    update();
}

QRectF GraphView::canvas() const {
    return rect().adjusted(0, 0, -overviewWidth, 0);
}

double GraphView::centredX() const {
    return canvas().center().x() - m_layout.bounds.center().x() * m_zoom;
}

double GraphView::readingZoom() const {
    return std::clamp(canvas().width() / std::max(m_layout.bounds.width(), 1.0), 0.72, 1.0);
}

double GraphView::wholeZoom() const {
    return std::min({canvas().width() / m_layout.bounds.width(), canvas().height() / m_layout.bounds.height(), 1.0});
}

QRectF GraphView::screenRect(std::size_t node) const {
    const QRectF& box = m_layout.nodes[node];
    return {m_origin + box.topLeft() * m_zoom, box.size() * m_zoom};
}

QRectF GraphView::nodeRect(std::size_t layer) const {
    return screenRect(m_outline.rowOf(layer));
}

/// Of a frame that is wider than the view, the part in sight.
QRectF GraphView::titleOf(const QRectF& box) const {
    const double left = std::max(box.left(), -m_origin.x() / m_zoom);
    const double right = std::min(box.right(), (canvas().width() - m_origin.x()) / m_zoom);
    return {left, box.top(), right - left, fontMetrics().height() + 2.0};
}

std::size_t GraphView::currentRow() const {
    return m_outline.rowOf(m_workspace.currentLayer());
}

void GraphView::toggleFit() {
    if (m_layout.nodes.empty())
        return;
    m_userZoomed = m_zoom == readingZoom();
    m_zoom = m_userZoomed ? wholeZoom() : readingZoom();
    panTo({centredX(), m_origin.y()});
    revealCurrent();
}

void GraphView::zoomTo(double zoom, QPointF fixed) {
    const double before = std::exchange(m_zoom, std::clamp(zoom, wholeZoom(), 2.5));
    m_userZoomed = true;
    panTo(fixed - (fixed - m_origin) * m_zoom / before);
}

void GraphView::panTo(QPointF origin) {
    const QRectF drawn(m_layout.bounds.topLeft() * m_zoom, m_layout.bounds.size() * m_zoom);
    const QRectF room = canvas();
    m_origin.setX(drawn.width() <= room.width() ? centredX()
                                                : std::clamp(origin.x(), room.width() - drawn.right(), -drawn.left()));
    m_origin.setY(std::min(std::max(origin.y(), room.height() - drawn.bottom()), -drawn.top()));
    update();
}

void GraphView::revealCurrent() {
    update();
    if (!m_workspace.layers().empty() && m_gesture == Gesture::None)
        reveal(m_outline.rowOfBlock(m_workspace.selection()).value_or(currentRow()));
}

void GraphView::reveal(std::size_t row) {
    if (!isVisible())
        return;
    QRectF node = screenRect(row);
    if (m_outline.rows()[row].open) // It may be far bigger than the view.
        node = QRectF(node.center().x(), node.top(), 0, std::min(node.height(), height() / 3.0));
    const QPointF toCentre = canvas().center() - node.center();
    panTo(m_origin + QPointF(node.left() < 0 || node.right() > canvas().right() ? toCentre.x() : 0,
                             node.top() < 0 || node.bottom() > height() ? toCentre.y() : 0));
}

std::optional<std::size_t> GraphView::rowAt(QPointF position) const {
    const QPointF point = (position - m_origin) / m_zoom;
    const double slack = 1 / m_zoom;
    for (std::size_t row = m_outline.rows().size(); row-- > 0 && canvas().contains(position);) {
        const QRectF box = m_outline.rows()[row].open ? titleOf(m_layout.nodes[row]) : m_layout.nodes[row];
        if (box.adjusted(-slack, -slack, slack, slack).contains(point))
            return row;
    }
    return std::nullopt;
}

/// Up and down follow an edge, the shortest; left and right stay in the row.
std::size_t GraphView::neighbour(int key) const {
    const std::size_t current = currentRow();
    const auto stepTo = [&](std::size_t row) {
        const QRectF &from = m_layout.nodes[current], &to = m_layout.nodes[row];
        return QPointF(to.center().x() - from.center().x(), to.top() - from.top());
    };
    std::vector<std::size_t> candidates;
    for (const GraphLayout::Edge& edge : m_layout.edges)
        if (key == Qt::Key_Up ? edge.to == current && edge.from < current : key == Qt::Key_Down && edge.from == current)
            candidates.push_back(key == Qt::Key_Up ? edge.from : edge.to);
    for (const std::size_t row : m_outline.leaves())
        if (const QPointF step = stepTo(row);
            std::abs(step.y()) < m_layout.nodes[current].height() &&
            (key == Qt::Key_Left ? step.x() < 0 : key == Qt::Key_Right && step.x() > 0))
            candidates.push_back(row);
    const auto distance = [&](std::size_t row) {
        return std::pair(std::abs(stepTo(row).y()), std::abs(stepTo(row).x()));
    };
    return candidates.empty() ? current : std::ranges::min(candidates, {}, distance);
}

void GraphView::resizeEvent(QResizeEvent*) {
    if (!m_userZoomed)
        m_zoom = readingZoom();
    panTo({m_userZoomed ? m_origin.x() : centredX(), m_origin.y()});
}

void GraphView::wheelEvent(QWheelEvent* event) {
    if (m_layout.nodes.empty())
        return;
    if (event->modifiers() & Qt::ControlModifier)
        zoomTo(m_zoom * std::pow(1.25, event->angleDelta().y() / 120.0), event->position());
    else
        panTo(m_origin +
              (event->modifiers() & Qt::ShiftModifier ? event->angleDelta().transposed() : event->angleDelta()));
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    if (m_workspace.layers().empty())
        return QWidget::keyPressEvent(event);
    const Qt::KeyboardModifiers extend = event->modifiers() & Qt::ShiftModifier;
    const auto goTo = [&](std::size_t row) { m_workspace.pickAll(m_outline.layersAt(row), extend); };
    switch (event->key()) {
    case Qt::Key_Escape: return m_gesture == Gesture::Drag ? endDrag(DragStep::Cancel) : QWidget::keyPressEvent(event);
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right: return goTo(neighbour(event->key()));
    case Qt::Key_Home: return goTo(m_outline.leaves().front());
    case Qt::Key_End: return goTo(m_outline.leaves().back());
    case Qt::Key_PageUp: return panTo(m_origin + QPointF(0, height() * 0.9));
    case Qt::Key_PageDown: return panTo(m_origin - QPointF(0, height() * 0.9));
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomTo(m_zoom * 1.25, canvas().center());
    case Qt::Key_Minus: return zoomTo(m_zoom / 1.25, canvas().center());
    case Qt::Key_F: return toggleFit();
    default: QWidget::keyPressEvent(event);
    }
}

/// A node is dragged to a lane. Anywhere else, a drag pans.
void GraphView::mousePressEvent(QMouseEvent* event) {
    if (m_gesture == Gesture::Drag)
        return endDrag(DragStep::Cancel);
    m_pressed = event->position();
    m_originAtPress = m_origin;
    m_gesture = event->button() == Qt::LeftButton && rowAt(m_pressed) ? Gesture::Press : Gesture::Pan;
    mouseMoveEvent(event);
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    if (m_gesture == Gesture::Press &&
        (event->position() - m_pressed).manhattanLength() >= QApplication::startDragDistance()) {
        if (const auto row = rowAt(m_pressed);
            row && !std::ranges::includes(m_workspace.selection(), m_outline.layersAt(*row)))
            m_workspace.pickAll(m_outline.layersAt(*row));
        m_gesture = Gesture::Drag;
        setCursor(Qt::DragMoveCursor);
    }
    if (m_gesture == Gesture::Drag)
        emit m_workspace.selectionDragged(DragStep::Move, event->globalPosition().toPoint(), event->modifiers());
    if (m_gesture != Gesture::Pan)
        return;
    if (canvas().contains(m_pressed))
        return panTo(m_originAtPress + event->position() - m_pressed);
    const double y = m_layout.bounds.top() + event->position().y() / height() * m_layout.bounds.height();
    panTo({m_origin.x(), canvas().center().y() - y * m_zoom});
}

void GraphView::endDrag(DragStep step, QPoint globalPosition, Qt::KeyboardModifiers modifiers) {
    m_gesture = Gesture::None;
    unsetCursor();
    emit m_workspace.selectionDragged(step, globalPosition, modifiers);
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    m_clickFolded = false;
    if (m_gesture == Gesture::Drag)
        return endDrag(DragStep::Drop, event->globalPosition().toPoint(), event->modifiers());
    const std::optional<std::size_t> row = m_gesture == Gesture::Press ? rowAt(m_pressed) : std::nullopt;
    if (row) {
        const QPointF inBox = (m_pressed - m_origin) / m_zoom - titleOf(m_layout.nodes[*row]).topLeft();
        m_clickFolded = m_outline.blockAt(*row) && std::max(inBox.x(), inBox.y()) < fontMetrics().height() + 4;
        if (m_clickFolded)
            toggleBlock(m_workspace, *row);
        else
            m_workspace.pickAll(m_outline.layersAt(*row), event->modifiers());
    }
    m_gesture = Gesture::None;
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
    const std::optional<std::size_t> row = rowAt(event->position());
    if (!row || !m_outline.blockAt(*row))
        mousePressEvent(event);
    else if (!m_clickFolded && event->button() == Qt::LeftButton)
        toggleBlock(m_workspace, *row);
}

void GraphView::contextMenuEvent(QContextMenuEvent* event) {
    m_gesture = Gesture::None; // The menu takes the release.
    const std::optional<std::size_t> row =
        event->reason() == QContextMenuEvent::Mouse ? rowAt(event->pos()) : std::nullopt;
    if (row && !std::ranges::includes(m_workspace.selection(), m_outline.layersAt(*row)))
        m_workspace.pickAll(m_outline.layersAt(*row));
    emit m_workspace.placementMenuRequested(event->globalPos());
}

} // namespace lamina::ui
