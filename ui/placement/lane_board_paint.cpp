#include "ui/placement/lane_board.h"
#include "ui/placement/menu.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

namespace lamina::ui {

void LaneBoard::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().panel);
    if (m_workspace.layers().empty())
        return paintHint(painter, viewport()->rect(), "Layers appear here, to be dragged between devices.");
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(-scrollOffset());
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        paintLane(painter, lane);
    // Until there are times, blocks are weighed by their MACs.
    const std::vector<double> seconds = m_workspace.shownSeconds();
    const bool byMacs = m_workspace.outline().hidesLayers() && std::ranges::max(seconds) <= 0;
    std::vector<double> costs;
    double largest = 0;
    for (const Chip& chip : m_chips) {
        double& cost = costs.emplace_back();
        for (const std::size_t layer : chip.layers)
            cost += byMacs ? m_workspace.layers()[layer].macs : seconds[layer];
        largest = chip.row.open ? largest : std::max(largest, cost);
    }
    painter.setFont(m_detail >= Detail::SmallNumber ? scaledFont(0.72) : smallFont());
    const QRect visible = viewport()->rect().translated(scrollOffset());
    for (std::size_t index = 0; index < m_chips.size(); ++index) {
        const Chip& chip = m_chips[index];
        if (!chip.rect.intersects(visible))
            continue;
        QString cost;
        if (chip.row.member.isBlock && costs[index] > 0)
            cost = describeCost(chip, costs[index], byMacs);
        paintChip(painter, chip, largest > 0 ? costs[index] / largest * (byMacs ? 0.5 : 1) : 0.1, cost);
    }
    painter.setPen(QPen(theme().panel, 1));
    painter.setBrush(theme().accent);
    for (const Grip& grip : gripsOf(m_workspace.shownPlacement()))
        painter.drawRoundedRect(QRectF(grip.rect).adjusted(0.5, -0.5, -0.5, 0.5), 2.5, 2.5);
    painter.translate(scrollOffset());
    if (m_drag && m_drag->moving)
        paintDrag(painter, *m_drag);
}

/// In a short chip, to two figures.
QString LaneBoard::describeCost(const Chip& chip, double cost, bool isMacs) const {
    const bool roomy = m_detail == Detail::Name || chip.row.open;
    const double shown = roomy ? cost : QString::number(cost, 'g', 2).toDouble();
    if (isMacs)
        return formatCount(shown) + (roomy ? " MACs" : "");
    return (m_workspace.showsPredictedSeconds() ? "≈" : "") +
           labelled(formatSeconds(shown), totalsOf(m_workspace, chip.layers, {}).caveat);
}

void LaneBoard::paintLane(QPainter& painter, std::size_t index) const {
    const Lane& lane = m_lanes[index];
    const bool usable = lane.objection.isEmpty();
    const bool target = m_drag && m_drag->moving && !m_drag->cut && laneAt(m_drag->position) == &lane;
    const bool refuses = target ? !takesSelection(m_workspace, lane) : !usable && !lane.layers.empty();
    const QColor color = refuses ? theme().error : usable ? deviceColor(lane.id) : theme().muted;
    const QRectF area = QRectF(m_laneRects[index]).adjusted(0.5, 0.5, -0.5, -0.5);
    painter.setPen(QPen(target ? color : theme().line, 1, usable ? Qt::SolidLine : Qt::DashLine));
    painter.setBrush(blend(theme().panel, color, target ? 0.22 : lane.layers.empty() ? 0 : 0.06));
    painter.drawRoundedRect(area, 5, 5);

    const int line = fontMetrics().height();
    const QRectF title(area.left() + margin, area.top() + 3, area.width() - 2 * margin, line);
    painter.setPen(color);
    painter.setBrush(usable ? QBrush(color) : Qt::NoBrush);
    painter.drawEllipse(QPointF(title.left() + 5, title.center().y()), 3.5, 3.5);
    painter.setFont(scaledFont(1, QFont::DemiBold));
    paintText(painter, title.adjusted(14, 0, 0, 0), lane.id, usable ? theme().text : color);
    const QRectF rest = title.adjusted(22 + painter.fontMetrics().horizontalAdvance(lane.id), 1, 0, 1);
    painter.setFont(smallFont());

    const LaneLoad load = loadOf(m_workspace, lane);
    const QColor figures = load.overBudget ? theme().error : theme().text;
    paintLoad(painter, lane, load, title);
    if (lane.layers.empty() && load.predicted) // It takes `auto`'s layers, or is about to take some.
        return paintText(painter, rest, (caveatOf(m_workspace, lane.id) + ' ' + load.figures).trimmed(), figures,
                         Qt::AlignRight);
    if (m_laneRects[index].width() < viewport()->width() - 2 * margin) // Of a pair: its tool tip has the rest.
        return;
    paintText(painter, rest, usable ? lane.description : lane.objection, theme().muted);
    if (lane.layers.empty())
        return;
    const QRectF second = title.translated(0, line + 8);
    const auto mustStay = [&](std::size_t layer) { return m_workspace.layers()[layer].onlyDevice == lane.id; };
    QString count = countOf(lane.layers.size(), "layer");
    if (std::ranges::all_of(lane.layers, mustStay))
        count += " that no other device runs";
    else if (m_workspace.outline().hidesLayers())
        count += " · " + formatCount(totalsOf(m_workspace, lane.layers, {}).macs) + " MACs";
    paintText(painter, second, load.figures.isEmpty() ? count : load.figures,
              load.figures.isEmpty() ? theme().muted : figures);
    const QRectF free = second.adjusted(painter.fontMetrics().horizontalAdvance(load.figures) + 8, 0, 0, 0);
    if (load.measured)
        paintText(painter, free, "ran " + formatShare(*load.measured), theme().muted, Qt::AlignRight);
}

/// A bar for the predicted load, and a tick for the measured one.
void LaneBoard::paintLoad(QPainter& painter, const Lane& lane, const LaneLoad& load, QRectF title) const {
    if (!load.predicted && !load.measured)
        return;
    const QRectF bar(title.left(), std::round(title.bottom()) + 2, title.width(), 3);
    const auto at = [&](double share) { return bar.width() * std::min(share, 1.0); };
    painter.fillRect(bar, blend(theme().panel, theme().line, 0.8));
    painter.fillRect(QRectF(bar.topLeft(), QSizeF(at(load.predicted.value_or(0)), 3)), deviceColor(lane.id));
    if (load.measured)
        painter.fillRect(QRectF(bar.left() + at(*load.measured) - 1, bar.top() - 1, 2, 5), theme().text);
}

/// The longer a layer takes, the stronger its colour.
void LaneBoard::paintChip(QPainter& painter, const Chip& chip, double heat, const QString& cost) const {
    for (int level = 0; chip.startsLine && level < chip.row.depth; ++level)
        painter.fillRect(2 * margin + level * indent + 2, chip.rect.top() - gap, 1, chip.rect.height() + gap,
                         blend(theme().panel, theme().muted, 0.5));
    const std::size_t selected = countIn(m_workspace.selection(), chip.layers);
    if (chip.row.open)
        return paintBlockText(painter, chip, selected == chip.layers.size() ? theme().text : theme().muted, cost);

    const Lane& lane = m_lanes[chip.lane];
    const std::vector<std::string>& devices = m_workspace.shownPlacement()[chip.layers.front()].devices;
    const bool stays = std::ranges::count(devices, lane.id.toStdString()) > 0;
    const QColor device = deviceColor(stays ? lane.id : m_workspace.deviceOf(chip.layers.front()));
    const QColor fill = blend(theme().panel, device, 0.26 + 0.68 * heat);
    const auto holds = [&](std::optional<std::size_t> layer) {
        return layer && std::ranges::binary_search(chip.layers, *layer);
    };
    painter.setBrush(fill);
    if (holds(m_workspace.suspect()))
        painter.setPen(QPen(theme().error, 2.4));
    else if (selected > 0)
        painter.setPen(QPen(theme().text, holds(m_workspace.currentLayer()) ? 1.8 : 1,
                            selected == chip.layers.size() ? Qt::SolidLine : Qt::DotLine));
    else
        painter.setPen(Qt::NoPen);
    painter.drawRoundedRect(QRectF(chip.rect).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    paintMarks(painter, chip, fill);
    if (chip.row.member.isBlock)
        paintBlockText(painter, chip, textColorOn(fill), cost);
    else if (m_detail != Detail::Cell)
        paintLayerText(painter, chip, textColorOn(fill));
}

void LaneBoard::paintLayerText(QPainter& painter, const Chip& chip, const QColor& color) const {
    const PlacedLayer& layer = m_workspace.layers()[chip.layers.front()];
    const QString number = QString::number(chip.layers.front() + 1);
    if (m_detail == Detail::Number || m_detail == Detail::SmallNumber)
        return paintText(painter, chip.rect, number, color, Qt::AlignHCenter);
    const QRect inside = chip.rect.adjusted(4, 0, -2, 0);
    // Exporters' names are paths, which differ at the end.
    const int room = inside.width() - painter.fontMetrics().horizontalAdvance(number + "  ");
    const QString kind = layer.kind.endsWith("Pool") ? "Pool" : layer.kind; // Shortened, it would lose that part.
    QString text = number + ' ' +
                   (m_detail == Detail::Name && !m_workspace.outline().hidesLayers()
                        ? painter.fontMetrics().elidedText(layer.name, Qt::ElideLeft, room)
                        : kind);
    // In so little room, an ellipsis would cost two letters.
    while (m_detail == Detail::Kind && !text.isEmpty() &&
           painter.fontMetrics().horizontalAdvance(text) >= inside.width())
        text.chop(1);
    paintText(painter, inside, text, color);
}

/// That it is only a part always shows, and its cost where there is room.
void LaneBoard::paintBlockText(QPainter& painter, const Chip& chip, const QColor& color, const QString& cost) const {
    const QFont font = painter.font();
    const QFont figureFont = m_detail == Detail::Name || m_detail >= Detail::SmallNumber ? font : scaledFont(0.76);
    const QFontMetrics metrics(font);
    const auto roomBeside = [&, width = chip.rect.width() - markWidth - 3](const QString& figures) {
        return width - (figures.isEmpty() ? 0 : QFontMetrics(figureFont).horizontalAdvance(figures) + 5);
    };
    const QString both = chip.part.isEmpty() || cost.isEmpty() ? chip.part + cost : chip.part + " · " + cost;
    const QString figures = metrics.horizontalAdvance(chip.label) <= roomBeside(both) ? both : chip.part;
    const QRect inside = chip.rect.adjusted(markWidth, 0, -3, 0);
    paintFoldMark(painter, QPointF(chip.rect.left() + 6.5, QRectF(chip.rect).center().y()), chip.row.open,
                  faded(color, 0.7F));
    paintText(painter, inside, metrics.elidedText(chip.label, Qt::ElideMiddle, roomBeside(figures) + 1), color);
    painter.setFont(figureFont);
    paintText(painter, inside, figures, faded(color, 0.8F), Qt::AlignRight);
    painter.setFont(font);
}

/// A corner for a precision of its own, and a pin's head for a pin.
void LaneBoard::paintMarks(QPainter& painter, const Chip& chip, const QColor& fill) const {
    const auto hasPrecision = [this](std::size_t layer) {
        return m_workspace.shownPlacement()[layer].precision.has_value();
    };
    if (std::ranges::any_of(chip.layers, hasPrecision)) {
        const QPointF corner = QRectF(chip.rect).bottomRight() - QPointF(1, 1);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().warning);
        painter.drawPolygon(QPolygonF({corner, corner - QPointF(6, 0), corner - QPointF(0, 6)}));
    }
    if (countIn(m_workspace.pinned(), chip.layers) > 0) {
        painter.setPen(fill);
        painter.setBrush(theme().text);
        painter.drawEllipse(QRectF(chip.rect).topRight() + QPointF(-3, 2), 3, 3);
    }
}

void LaneBoard::paintDrag(QPainter& painter, const Drag& drag) const {
    QString text = drag.cut ? describeCut(*drag.cut, drag.cutPosition) : describeSelection(m_workspace);
    if (const Lane* lane = laneAt(drag.position);
        !drag.cut && lane && runnableOn(m_workspace, m_workspace.selection(), *lane).empty())
        text = lane->id + " cannot run " + text;
    if (const auto bytes = bytesBefore(m_workspace.shownPrediction(), drag.cutPosition))
        text += ": " + formatBytes(*bytes);
    paintTag(painter, drag.position + QPoint(10, 12), text, viewport()->rect());
}

} // namespace lamina::ui
