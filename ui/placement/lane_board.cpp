#include "ui/placement/lane_board.h"

#include "ui/placement/menu.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QScrollBar>

namespace lamina::ui {

LaneBoard::LaneBoard(Workspace& workspace) : m_workspace(workspace) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAccessibleName("Placement lanes");
    verticalScrollBar()->setSingleStep(20);
    for (const auto changed : {&Workspace::layersChanged, &Workspace::placementChanged, &Workspace::costsChanged,
                               &Workspace::devicesChanged, &Workspace::foldingChanged})
        connect(&workspace, changed, this, &LaneBoard::refresh);
    connect(&workspace, &Workspace::placementMenuRequested, this, &LaneBoard::showMenu);
    connect(&workspace, &Workspace::selectionDragged, this, &LaneBoard::followDrag);
    for (const auto changed : {&Workspace::layersChanged, &Workspace::placementChanged, &Workspace::foldingChanged})
        connect(&workspace, changed, this, &LaneBoard::cancelDrag);
    for (const auto changed : {&Workspace::selectionChanged, &Workspace::pinsChanged, &Workspace::predictorChanged,
                               &Workspace::previewChanged, &Workspace::runsChanged, &Workspace::suspectChanged})
        connect(&workspace, changed, viewport(), qOverload<>(&QWidget::update));
    viewport()->setMouseTracking(true);
    setToolTips(*viewport(), [this](QPoint position) { return toolTipAt(position); });
    refresh();
}

QPoint LaneBoard::scrollOffset() const {
    return {0, verticalScrollBar()->value()};
}

QRect LaneBoard::laneRect(const QString& id) const {
    const auto lane = std::ranges::find(m_lanes, id, &Lane::id);
    return lane == m_lanes.end() ? QRect() : m_laneRects[lane - m_lanes.begin()].translated(-scrollOffset());
}

const LaneBoard::Chip* LaneBoard::chipOf(std::size_t layer) const {
    for (const Chip& chip : m_chips)
        if (!chip.row.open && std::ranges::binary_search(chip.layers, layer))
            return &chip;
    return nullptr;
}

QRect LaneBoard::chipRect(std::size_t layer) const {
    const Chip* chip = chipOf(layer);
    return chip ? chip->rect.translated(-scrollOffset()) : QRect();
}

QRect LaneBoard::gripRect(std::size_t layer) const {
    const auto grip = std::ranges::find(m_grips, layer, &Grip::position);
    return grip == m_grips.end() ? QRect() : grip->rect.translated(-scrollOffset());
}

/// Where one stage ends and another begins in the same lane, two coincide, and each has its half.
const LaneBoard::Grip* LaneBoard::gripAt(QPoint position) const {
    const QPoint point = position + scrollOffset();
    const Grip* found = nullptr;
    for (const Grip& grip : m_grips)
        if (grip.rect.adjusted(-1, 0, 1, 0).contains(point) && (!found || point.x() > grip.rect.center().x()))
            found = &grip;
    return found;
}

/// At the nearer side of the nearest chip that the cut can reach.
std::size_t LaneBoard::cutPositionAt(const Cut& cut, QPoint position) const {
    const QPoint point = position + scrollOffset();
    const auto distance = [&](const Chip& chip) {
        const QRect& area = chip.rect;
        return std::tuple(chip.row.open || chip.layers.back() < cut.reach.first || chip.layers.front() >= cut.reach.end,
                          std::abs(point.y() - std::clamp(point.y(), area.top(), area.bottom())),
                          std::abs(point.x() - area.center().x()));
    };
    const Chip& chip = *std::ranges::min_element(m_chips, {}, distance);
    return std::clamp(point.x() >= chip.rect.center().x() ? chip.layers.back() + 1 : chip.layers.front(),
                      cut.reach.first, cut.reach.end);
}

const LaneBoard::Chip* LaneBoard::chipAt(QPoint position) const {
    for (const Chip& chip : m_chips)
        if (chip.rect.adjusted(0, 0, gap, gap).contains(position + scrollOffset()))
            return &chip;
    return nullptr;
}

const Lane* LaneBoard::laneAt(QPoint position) const {
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        if (m_laneRects[lane].adjusted(0, -2, 0, 2).contains(position + scrollOffset()))
            return &m_lanes[lane];
    return nullptr;
}

void LaneBoard::resizeEvent(QResizeEvent*) {
    refresh();
}

QString LaneBoard::toolTipAt(QPoint position) const {
    if (const Grip* grip = gripAt(position))
        return QString("Drag to move the cut after layer %1").arg(grip->position);
    if (const Chip* chip = chipAt(position))
        return describeRow(m_workspace, chip->rowNumber) +
               (chip->part.isEmpty() ? "" : "\nIn this lane: " + describeLayers(chip->layers));
    const Lane* lane = laneAt(position);
    if (!lane)
        return {};
    const LaneLoad load = loadOf(m_workspace, *lane);
    QStringList lines{lane->description, lane->objection};
    if (load.predicted)
        lines
            << QString("Predicted load, time for each %1, and memory: %2").arg(m_workspace.pace().period, load.figures);
    if (load.overBudget)
        lines << "That is more than the " + formatBytes(lane->budgetBytes) + " that it may use.";
    if (load.measured)
        lines << "Measured load: " + formatShare(*load.measured);
    if (load.measuredSeconds > 0)
        lines << "Its layers took " + formatSeconds(load.measuredSeconds);
    lines.removeAll(QString());
    return lines.join('\n');
}

void LaneBoard::mousePressEvent(QMouseEvent* event) {
    const bool left = event->button() == Qt::LeftButton;
    cancelDrag();
    if (const Grip* grip = gripAt(event->pos()); grip && left) {
        m_drag = Drag{event->pos(), event->pos(), cutBefore(m_workspace.placement(), grip->position), grip->position};
        return;
    }
    if (const Chip* chip = chipAt(event->pos())) {
        // A press inside the selection may start a drag of all of it, so the release decides.
        if (left && chip->row.member.isBlock && event->pos().x() < chip->rect.left() + markWidth)
            m_foldOnRelease = chip->rowNumber;
        if (!std::ranges::includes(m_workspace.selection(), chip->layers))
            m_workspace.pickAll(chip->layers, event->modifiers());
        else if (left)
            m_pickOnRelease = chip->layers;
    } else if (const Lane* lane = laneAt(event->pos()); left && lane && !lane->layers.empty()) {
        m_workspace.select(lane->layers, m_workspace.currentLayer());
    } else {
        return;
    }
    if (left)
        m_drag = Drag{event->pos(), event->pos()};
}

void LaneBoard::mouseMoveEvent(QMouseEvent* event) {
    if (!m_drag)
        return viewport()->setCursor(gripAt(event->pos()) ? Qt::SplitHCursor : Qt::ArrowCursor);
    m_drag->position = event->pos();
    m_drag->moving |= (event->pos() - m_drag->start).manhattanLength() >= QApplication::startDragDistance();
    const int beyond = event->pos().y() - std::clamp(event->pos().y(), 0, viewport()->height());
    verticalScrollBar()->setValue(verticalScrollBar()->value() + beyond / 2);
    previewDrag(event->modifiers());
}

void LaneBoard::previewDrag(Qt::KeyboardModifiers modifiers) {
    if (!m_drag || !m_drag->moving)
        return;
    if (m_drag->cut) {
        m_drag->cutPosition = cutPositionAt(*m_drag->cut, m_drag->position);
        m_workspace.preview(withCut(m_workspace, *m_drag->cut, m_drag->cutPosition));
    } else if (const Lane* lane = laneAt(m_drag->position); lane && lane->objection.isEmpty()) {
        m_workspace.preview(movedTo(m_workspace.placement(), runnableOn(m_workspace, m_workspace.selection(), *lane),
                                    *lane, modifiers & Qt::ControlModifier));
    } else {
        m_workspace.preview({});
    }
    viewport()->update();
}

void LaneBoard::followDrag(DragStep step, QPoint globalPosition, Qt::KeyboardModifiers modifiers) {
    const QPoint position = viewport()->mapFromGlobal(globalPosition);
    const bool over = viewport()->visibleRegion().contains(position);
    if (step == DragStep::Move && over) {
        m_drag = Drag{.start = position, .position = position, .moving = true};
        return previewDrag(modifiers);
    }
    cancelDrag();
    if (const Lane* lane = laneAt(position); step == DragStep::Drop && over && lane)
        moveSelection(m_workspace, *lane, modifiers & Qt::ControlModifier);
}

void LaneBoard::cancelDrag() {
    m_pickOnRelease.clear();
    m_foldOnRelease.reset();
    if (std::exchange(m_drag, std::nullopt))
        m_workspace.preview({});
    viewport()->update();
}

void LaneBoard::mouseReleaseEvent(QMouseEvent* event) {
    const auto drag = m_drag;
    const LayerSet pressed = m_pickOnRelease;
    const auto marked = m_foldOnRelease;
    cancelDrag();
    m_clickFolded = drag && !drag->moving && marked;
    if (!drag)
        return;
    if (drag->moving && drag->cut)
        moveCut(m_workspace, *drag->cut, cutPositionAt(*drag->cut, event->pos()));
    else if (const Lane* lane = laneAt(event->pos()); drag->moving && lane)
        moveSelection(m_workspace, *lane, event->modifiers() & Qt::ControlModifier);
    else if (!drag->moving && marked)
        toggleBlock(m_workspace, *marked);
    else if (!drag->moving && !pressed.empty())
        m_workspace.pickAll(pressed, event->modifiers());
}

void LaneBoard::mouseDoubleClickEvent(QMouseEvent* event) {
    const Chip* chip = chipAt(event->pos());
    if (!chip || m_clickFolded)
        return;
    if (chip->row.member.isBlock)
        return toggleBlock(m_workspace, chip->rowNumber);
    m_workspace.select(stageAround(m_workspace.placement(), chip->layers.front()).layers(), chip->layers.front());
    m_drag = Drag{event->pos(), event->pos()};
}

void LaneBoard::moveSelectionBy(int direction) {
    if (m_workspace.selection().empty())
        return;
    const Chip* chip = chipOf(m_workspace.selection().front());
    for (auto lane = static_cast<int>(chip->lane) + direction; lane >= 0 && lane < std::ssize(m_lanes);
         lane += direction)
        if (takesSelection(m_workspace, m_lanes[lane]))
            return moveSelection(m_workspace, m_lanes[lane], false);
}

/// By layers' numbers or, where blocks are folded, by what is in sight.
void LaneBoard::stepSelection(int steps, Qt::KeyboardModifiers modifiers) {
    const Outline& outline = m_workspace.outline();
    const std::vector<std::size_t>& leaves = outline.leaves();
    const std::size_t current = m_workspace.currentLayer();
    const auto from = outline.hidesLayers() ? std::ranges::lower_bound(leaves, outline.rowOf(current)) - leaves.begin()
                                            : static_cast<std::ptrdiff_t>(current);
    const auto to = static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(from + steps, 0, std::ssize(leaves) - 1));
    m_workspace.pickAll(outline.layersAt(outline.hidesLayers() ? leaves[to] : outline.rowOf(to)), modifiers);
}

void LaneBoard::keyPressEvent(QKeyEvent* event) {
    const auto count = static_cast<int>(m_workspace.layers().size());
    if (count == 0)
        return;
    const auto step = [&](int steps) { stepSelection(steps, event->modifiers() & Qt::ShiftModifier); };
    const bool moves = event->modifiers() & Qt::ControlModifier;
    if (event->matches(QKeySequence::SelectAll))
        return m_workspace.select(Stage{0, m_workspace.layers().size()}.layers(), m_workspace.currentLayer());
    if (event->key() == Qt::Key_P && m_workspace.isPipeline())
        return togglePins(m_workspace);
    switch (event->key()) {
    case Qt::Key_Left: return step(-1);
    case Qt::Key_Right: return step(1);
    case Qt::Key_Up: return moves ? moveSelectionBy(-1) : step(-m_columns);
    case Qt::Key_Down: return moves ? moveSelectionBy(1) : step(m_columns);
    case Qt::Key_Home: return step(-count);
    case Qt::Key_End: return step(count);
    case Qt::Key_Escape: return cancelDrag();
    case Qt::Key_Control: return previewDrag(Qt::ControlModifier);
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

void LaneBoard::contextMenuEvent(QContextMenuEvent* event) {
    showMenu(event->globalPos());
}

void LaneBoard::showMenu(QPoint globalPosition) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    fillPlacementMenu(*menu, m_workspace);
    menu->popup(globalPosition);
}

} // namespace lamina::ui
