#include "ui/shell/lane_board.h"

#include "ui/shell/text.h"
#include "ui/shell/theme.h"
#include "ui/shell/widgets.h"

#include <QApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <numeric>

namespace lamina::ui {
namespace {

constexpr int margin = 6;
constexpr int gap = 2;

} // namespace

LaneBoard::LaneBoard(Workspace& workspace) : m_workspace(workspace) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAccessibleName("Placement lanes");
    verticalScrollBar()->setSingleStep(20);
    for (const auto changed : {&Workspace::layersChanged, &Workspace::placementChanged, &Workspace::costsChanged,
                               &Workspace::devicesChanged})
        connect(&workspace, changed, this, &LaneBoard::refresh);
    connect(&workspace, &Workspace::placementMenuRequested, this, &LaneBoard::showMenu);
    connect(&workspace, &Workspace::selectionChanged, viewport(), qOverload<>(&QWidget::update));
    refresh();
}

void LaneBoard::refresh() {
    m_lanes = lanesOf(m_workspace, m_workspace.devices());
    int height = 0;
    for (const Detail detail : {Detail::Name, Detail::Kind, Detail::Number, Detail::SmallNumber, Detail::Cell})
        if (height = arrange(detail); height <= viewport()->height())
            break;
    verticalScrollBar()->setRange(0, height - viewport()->height());
    verticalScrollBar()->setPageStep(viewport()->height());
    viewport()->update();
}

int LaneBoard::arrange(Detail detail) {
    const int line = fontMetrics().height();
    const QSize least[] = {{line * 8, line + 8},
                           {line * 4, line + 5},
                           {line * 2 - 4, line + 3},
                           {line * 4 / 3, line - 2},
                           {line - 4, line - 4}};
    const QSize chip = least[static_cast<int>(detail)];
    const int inner = viewport()->width() - 4 * margin;
    m_detail = detail;
    m_columns = std::max(1, (inner + gap) / (chip.width() + gap));
    m_laneRects.clear();
    m_chips.clear();
    int top = margin;
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane) {
        const LayerSet& layers = m_lanes[lane].layers;
        const int chipsTop = top + (layers.empty() ? line + 12 : 2 * line + 10);
        int bottom = chipsTop;
        for (int slot = 0; slot < std::ssize(layers); ++slot) {
            const int left = slot % m_columns * (inner + gap) / m_columns;
            const int right = (slot % m_columns + 1) * (inner + gap) / m_columns - gap;
            const QRect area(2 * margin + left, chipsTop + slot / m_columns * (chip.height() + gap), right - left,
                             chip.height());
            m_chips.push_back({layers[static_cast<std::size_t>(slot)], lane, area});
            bottom = area.bottom() + 1 + margin;
        }
        m_laneRects.emplace_back(margin, top, inner + 2 * margin, bottom - top);
        top = bottom + 4;
    }
    return top;
}

QPoint LaneBoard::scrollOffset() const {
    return {0, verticalScrollBar()->value()};
}

QRect LaneBoard::laneRect(const QString& id) const {
    const auto lane = std::ranges::find(m_lanes, id, &Lane::id);
    return lane == m_lanes.end() ? QRect() : m_laneRects[lane - m_lanes.begin()].translated(-scrollOffset());
}

QRect LaneBoard::chipRect(std::size_t layer) const {
    const auto chip = std::ranges::find(m_chips, layer, &Chip::layer);
    return chip == m_chips.end() ? QRect() : chip->rect.translated(-scrollOffset());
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

void LaneBoard::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().panel);
    if (m_workspace.layers().empty())
        return paintHint(painter, viewport()->rect(), "Layers appear here, to be dragged between devices.");
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(-scrollOffset());
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        paintLane(painter, lane);
    const double longest = m_workspace.longestSeconds();
    painter.setFont(m_detail == Detail::SmallNumber ? scaledFont(0.72) : smallFont());
    for (const Chip& chip : m_chips)
        paintChip(painter, chip, longest);
    painter.translate(scrollOffset());
    if (m_drag && m_drag->moving)
        paintDrag(painter);
}

void LaneBoard::paintLane(QPainter& painter, std::size_t index) const {
    const Lane& lane = m_lanes[index];
    const bool usable = lane.objection.isEmpty();
    const bool target = m_drag && m_drag->moving && laneAt(m_drag->position) == &lane;
    const QColor color = usable ? deviceColor(lane.id) : lane.layers.empty() && !target ? theme().muted : theme().error;
    const QRectF area = QRectF(m_laneRects[index]).adjusted(0.5, 0.5, -0.5, -0.5);
    painter.setPen(QPen(target ? color : theme().line, 1, usable ? Qt::SolidLine : Qt::DashLine));
    painter.setBrush(blend(theme().panel, color, target ? 0.22 : lane.layers.empty() ? 0 : 0.06));
    painter.drawRoundedRect(area, 5, 5);

    const int line = fontMetrics().height();
    QRectF text(area.left() + margin + 14, area.top() + 5, area.width() - 2 * margin - 14, line);
    painter.setPen(color);
    painter.setBrush(usable ? QBrush(color) : Qt::NoBrush);
    painter.drawEllipse(QPointF(text.left() - 9, text.center().y()), 3.5, 3.5);
    painter.setFont(scaledFont(1, QFont::DemiBold));
    paintText(painter, text, lane.id, usable ? theme().text : color);
    const int idWidth = painter.fontMetrics().horizontalAdvance(lane.id) + 8;
    painter.setFont(smallFont());
    paintText(painter, text.adjusted(idWidth, 1, 0, 1), usable ? lane.description : lane.objection, theme().muted);
    if (lane.layers.empty())
        return;

    text.adjust(-14, line + 2, 0, line + 2);
    QStringList figures;
    if (lane.seconds > 0)
        figures << formatSeconds(lane.seconds);
    if (lane.bytes > 0)
        figures << formatBytes(lane.bytes);
    paintText(painter, text, countOf(lane.layers.size(), "layer"), theme().muted);
    paintText(painter, text, figures.isEmpty() ? "not measured yet" : figures.join("  ·  "),
              figures.isEmpty() ? theme().muted : theme().text, Qt::AlignRight);
}

/// The longer a layer takes, the stronger its colour.
void LaneBoard::paintChip(QPainter& painter, const Chip& chip, double longestSeconds) const {
    const Lane& lane = m_lanes[chip.lane];
    const bool selected = std::ranges::binary_search(m_workspace.selection(), chip.layer);
    const double share = longestSeconds > 0 ? m_workspace.secondsOf(chip.layer) / longestSeconds : 0.1;
    const QColor device = deviceColor(lane.id == autoLane ? m_workspace.deviceOf(chip.layer) : lane.id);
    const QColor fill = blend(theme().panel, device, 0.22 + 0.7 * share);
    painter.setOpacity(selected && m_drag && m_drag->moving ? 0.45 : 1);
    painter.setBrush(fill);
    painter.setPen(selected ? QPen(theme().text, chip.layer == m_workspace.currentLayer() ? 1.8 : 1) : Qt::NoPen);
    painter.drawRoundedRect(QRectF(chip.rect).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);

    const PlacedLayer& layer = m_workspace.layers()[chip.layer];
    const QString number = QString::number(chip.layer + 1);
    const auto& precision = m_workspace.placement()[chip.layer].precision;
    const QRect inside = chip.rect.adjusted(4, 0, -2, 0);
    // Exporters' names are paths, which differ at the end.
    const int room = inside.width() - painter.fontMetrics().horizontalAdvance(number + "  ");
    QString text =
        number + ' ' +
        (m_detail == Detail::Name ? painter.fontMetrics().elidedText(layer.name, Qt::ElideLeft, room) : layer.kind);
    // In so little room, an ellipsis would cost two letters.
    while (m_detail == Detail::Kind && !text.isEmpty() &&
           painter.fontMetrics().horizontalAdvance(text) >= inside.width())
        text.chop(1);
    if (m_detail == Detail::Number || m_detail == Detail::SmallNumber)
        paintText(painter, chip.rect, number, textColorOn(fill), Qt::AlignHCenter);
    else if (m_detail != Detail::Cell)
        paintText(painter, inside, text, textColorOn(fill));
    if (precision) {
        const QPointF corner = QRectF(chip.rect).topRight() + QPointF(-1, 1);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().warning);
        painter.drawPolygon(QPolygonF({corner, corner + QPointF(-6, 0), corner + QPointF(0, 6)}));
    }
    painter.setOpacity(1);
}

void LaneBoard::paintDrag(QPainter& painter) const {
    painter.setFont(smallFont());
    const QString text = describeLayers(m_workspace.selection());
    QRectF tag(0, 0, std::min(painter.fontMetrics().horizontalAdvance(text) + 16, 200), fontMetrics().height() + 6);
    tag.moveTopLeft(m_drag->position + QPoint(10, 8));
    tag.moveRight(std::min<double>(tag.right(), viewport()->width() - 2));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().text);
    painter.drawRoundedRect(tag, 4, 4);
    paintText(painter, tag.adjusted(4, 0, -4, 0), text, theme().panel, Qt::AlignHCenter);
}

QString LaneBoard::toolTipAt(QPoint position) const {
    if (const Chip* chip = chipAt(position))
        return plainToolTip(m_workspace.describeLayer(chip->layer));
    const Lane* lane = laneAt(position);
    return lane ? plainToolTip((lane->description + '\n' + lane->objection).trimmed()) : QString();
}

bool LaneBoard::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), toolTipAt(help->pos()), this);
    return true;
}

void LaneBoard::mousePressEvent(QMouseEvent* event) {
    const bool left = event->button() == Qt::LeftButton;
    if (const Chip* chip = chipAt(event->pos())) {
        // A press inside the selection may start a drag of all of it, so the release decides.
        if (!std::ranges::binary_search(m_workspace.selection(), chip->layer))
            m_workspace.pick(chip->layer, event->modifiers());
        else if (left)
            m_pickOnRelease = chip->layer;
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
        return;
    m_drag->position = event->pos();
    m_drag->moving |= (event->pos() - m_drag->start).manhattanLength() >= QApplication::startDragDistance();
    const int beyond = event->pos().y() - std::clamp(event->pos().y(), 0, viewport()->height());
    verticalScrollBar()->setValue(verticalScrollBar()->value() + beyond / 2);
    viewport()->update();
}

void LaneBoard::mouseReleaseEvent(QMouseEvent* event) {
    const auto drag = std::exchange(m_drag, std::nullopt);
    const auto pressed = std::exchange(m_pickOnRelease, std::nullopt);
    if (drag && drag->moving) {
        if (const Lane* lane = laneAt(event->pos()))
            moveSelection(*lane, event->modifiers() & Qt::ControlModifier);
    } else if (drag && pressed && *pressed < m_workspace.layers().size()) {
        m_workspace.pick(*pressed, event->modifiers());
    }
    viewport()->update();
}

void LaneBoard::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const Chip* chip = chipAt(event->pos())) {
        m_workspace.select(stageAround(m_workspace.placement(), chip->layer), chip->layer);
        m_drag = Drag{event->pos(), event->pos()};
    }
}

void LaneBoard::moveSelection(const Lane& lane, bool keepOthers) {
    if (!lane.objection.isEmpty())
        emit m_workspace.message(Severity::Warning, lane.id + " cannot be used. " + lane.objection);
    else
        m_workspace.editPlacement(QString("Move %1 to %2").arg(describeLayers(m_workspace.selection()), lane.id),
                                  movedTo(m_workspace.placement(), m_workspace.selection(), lane, keepOthers));
}

void LaneBoard::moveSelectionBy(int direction) {
    if (m_workspace.selection().empty())
        return;
    const auto chip = std::ranges::find(m_chips, m_workspace.selection().front(), &Chip::layer);
    for (auto lane = static_cast<int>(chip->lane) + direction; lane >= 0 && lane < std::ssize(m_lanes);
         lane += direction)
        if (m_lanes[lane].objection.isEmpty())
            return moveSelection(m_lanes[lane], false);
}

void LaneBoard::keyPressEvent(QKeyEvent* event) {
    const auto count = static_cast<int>(m_workspace.layers().size());
    if (count == 0)
        return;
    const auto goTo = [&](int layer) {
        m_workspace.pick(static_cast<std::size_t>(std::clamp(layer, 0, count - 1)),
                         event->modifiers() & Qt::ShiftModifier);
    };
    const auto current = static_cast<int>(m_workspace.currentLayer());
    const bool moves = event->modifiers() & Qt::ControlModifier;
    if (event->matches(QKeySequence::SelectAll)) {
        LayerSet all(m_workspace.layers().size());
        std::iota(all.begin(), all.end(), 0);
        return m_workspace.select(all, m_workspace.currentLayer());
    }
    switch (event->key()) {
    case Qt::Key_Left: return goTo(current - 1);
    case Qt::Key_Right: return goTo(current + 1);
    case Qt::Key_Up: return moves ? moveSelectionBy(-1) : goTo(current - m_columns);
    case Qt::Key_Down: return moves ? moveSelectionBy(1) : goTo(current + m_columns);
    case Qt::Key_Home: return goTo(0);
    case Qt::Key_End: return goTo(count - 1);
    case Qt::Key_Escape: m_drag.reset(); return viewport()->update();
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

void LaneBoard::fillMenu(QMenu& menu) {
    const LayerSet selection = m_workspace.selection();
    if (selection.empty()) {
        menu.addAction("Select layers to place them")->setEnabled(false);
        return;
    }
    const auto addLane = [&](QMenu& parent, const QString& text, const Lane& lane, bool keepOthers) {
        parent.addAction(text, this, [=, this] { moveSelection(lane, keepOthers); })
            ->setEnabled(lane.objection.isEmpty());
    };
    for (const Lane& lane : m_lanes)
        addLane(menu, "Move to " + lane.id, lane, false);
    menu.addSeparator();
    QMenu* also = menu.addMenu("Also Run On");
    for (const Lane& lane : m_lanes)
        if (lane.id != autoLane)
            addLane(*also, lane.id, lane, true);
    if (!m_workspace.hasPrecisions())
        return;
    QMenu* precisions = menu.addMenu("Precision");
    const auto addPrecision = [&](const QString& text, std::optional<Precision> precision) {
        QAction* action = precisions->addAction(text, this, [=, this] {
            Placement placement = m_workspace.placement();
            for (const std::size_t layer : selection)
                placement[layer].precision = precision;
            m_workspace.editPlacement("Set the precision of " + describeLayers(selection), placement);
        });
        action->setCheckable(true);
        action->setChecked(m_workspace.placement()[selection.front()].precision == precision);
    };
    addPrecision("As the Run", std::nullopt);
    for (const Precision precision : allPrecisions)
        addPrecision(QString::fromUtf8(toString(precision)), precision);
}

void LaneBoard::contextMenuEvent(QContextMenuEvent* event) {
    showMenu(event->globalPos());
}

void LaneBoard::showMenu(QPoint globalPosition) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    fillMenu(*menu);
    menu->popup(globalPosition);
}

} // namespace lamina::ui
