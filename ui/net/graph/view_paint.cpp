#include "ui/net/graph/view.h"
#include "ui/net/workspace.h"
#include "ui/widgets/color_map.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QPainter>
#include <QPainterPath>

namespace lamina::ui {
namespace {

QColor frameColor(int depth) {
    return blend(theme().panel, theme().muted, 0.05 + 0.04 * std::min(depth, 4));
}

/// The figure is shown whole, and the text has what is left.
void paintWithFigure(QPainter& painter, const QRectF& area, const QString& text, const QColor& color,
                     const QString& figure, const QColor& figureColor) {
    const double taken = figure.isEmpty() ? 0 : QFontMetricsF(smallFont()).horizontalAdvance(figure) + 5;
    paintText(painter, area.adjusted(0, 0, -taken, 0), text, color);
    painter.setFont(smallFont());
    paintText(painter, area, figure, figureColor, Qt::AlignRight);
}

} // namespace

const ColorMap& timeColors() {
    static const ColorMap paleFirst = ColorMap::heat().reversed();
    return theme().dark ? ColorMap::heat() : paleFirst;
}

void GraphView::takeLooks() {
    const std::vector<double> seconds = m_workspace.shownSeconds();
    const std::vector<LayerInfo>& layers = m_workspace.model()->layers;
    m_longestSeconds = longestInSight(m_outline, seconds);
    for (std::size_t row = 0; row < m_outline.rows().size(); ++row)
        m_looks.push_back(
            {totalsOf(m_workspace, m_outline.layersAt(row), seconds),
             std::ranges::all_of(m_outline.layersAt(row), [&](std::size_t layer) { return layers[layer].supported; })});
    m_cutEdges.clear();
    std::vector<QString> devices;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        devices.push_back(m_workspace.deviceOf(layer));
        for (const std::size_t source : layers[layer].sources)
            if (devices[source] != devices[layer])
                m_cutEdges.emplace(m_outline.rowOf(source), m_outline.rowOf(layer));
    }
}

bool GraphView::dimmed(std::size_t row) const {
    return m_matches && (row >= m_looks.size() || countIn(*m_matches, m_outline.layersAt(row)) == 0);
}

bool GraphView::holdsSuspect(std::size_t row) const {
    const std::optional<std::size_t> suspect = m_workspace.suspect();
    return suspect && m_outline.rowOf(*suspect) == row;
}

QColor GraphView::colorOf(std::size_t row) const {
    const auto& [totals, supported] = m_looks[row];
    if (!supported)
        return theme().error;
    if (!m_byTime)
        return deviceColor(totals.shares.front().device);
    return totals.seconds > 0 ? QColor(timeColors().at(static_cast<float>(totals.seconds / m_longestSeconds)))
                              : theme().raised;
}

void GraphView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    if (m_layout.nodes.empty())
        return paintHint(painter, rect(), "Open an ONNX model to see its graph.");
    if (m_looks.empty())
        takeLooks();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setClipRect(canvas());
    painter.translate(m_origin);
    painter.scale(m_zoom, m_zoom);
    const QRectF visible = painter.transform().inverted().mapRect(canvas());
    const std::vector<Outline::Row>& rows = m_outline.rows();
    painter.setPen(theme().line);
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (rows[row].open && m_layout.nodes[row].intersects(visible)) {
            painter.setBrush(frameColor(rows[row].depth));
            painter.drawRoundedRect(m_layout.nodes[row] & visible.adjusted(-20, -20, 20, 20), 5, 5);
        }
    paintEdges(painter, visible);
    for (std::size_t node = 0; node < m_layout.nodes.size(); ++node) {
        if (!m_layout.nodes[node].intersects(visible))
            continue;
        painter.setOpacity(dimmed(node) ? 0.3 : 1);
        if (node >= rows.size() || !rows[node].member.isBlock)
            paintNode(painter, node);
        else if (rows[node].open)
            paintTitle(painter, node);
        else
            paintBlock(painter, node);
    }
    painter.restore();
    paintOverview(painter);
}

/// Those that cross from one device to another are dashed.
void GraphView::paintEdges(QPainter& painter, const QRectF& visible) const {
    for (const auto& [from, to, route] : m_layout.edges) {
        if (route.back().y() < visible.top() || route.front().y() > visible.bottom())
            continue;
        QPainterPath path;
        for (qsizetype point = 1; point < route.size(); ++point) {
            if (route[point].y() < visible.top() || route[point - 1].y() > visible.bottom())
                continue;
            if (path.isEmpty())
                path.moveTo(route[point - 1]);
            const double middle = (route[point - 1].y() + route[point].y()) / 2;
            path.cubicTo({route[point - 1].x(), middle}, {route[point].x(), middle}, route[point]);
        }
        const bool cut = m_cutEdges.contains({from, to});
        const bool current = from == currentRow() || to == currentRow();
        const QColor color = cut ? theme().warning : current ? theme().text : blend(theme().panel, theme().muted, 0.7);
        painter.strokePath(path, QPen(color, cut ? 2 : 1.2, cut ? Qt::DotLine : Qt::SolidLine));
    }
}

QColor GraphView::paintBox(QPainter& painter, std::size_t row) const {
    const QColor color = colorOf(row);
    const bool timed = m_byTime && m_looks[row].supported;
    const QColor fill = timed || m_zoom < leastReadableZoom
                            ? color
                            : blend(theme().panel, color, m_looks[row].totals.parameters > 0 ? 0.34 : 0.12);
    QPen outline(timed ? theme().line : blend(theme().panel, color, 0.75));
    if (const std::size_t selected = countIn(m_workspace.selection(), m_outline.layersAt(row)))
        outline = QPen(theme().text, (row == currentRow() ? 2 : 1.2) / std::min(m_zoom, 1.0),
                       selected == m_outline.layersAt(row).size() ? Qt::SolidLine : Qt::DotLine);
    if (holdsSuspect(row))
        outline = QPen(theme().error, 3 / std::min(m_zoom, 1.0));
    painter.setPen(outline);
    painter.setBrush(fill);
    painter.drawRoundedRect(m_layout.nodes[row], 4, 4);
    return fill;
}

void GraphView::paintNode(QPainter& painter, std::size_t node) const {
    const NetModel& model = *m_workspace.model();
    const QRectF box = m_layout.nodes[node];
    QString title;
    QString detail;
    QColor fill = theme().panel;
    if (node >= m_looks.size()) {
        const PortInfo& input = model.inputs[node - m_looks.size()];
        title = QString::fromStdString(input.name);
        detail = QString::fromStdString(toString(model.shapes[node - m_looks.size()]));
        painter.setPen(theme().line);
        painter.setBrush(fill);
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2);
    } else {
        const std::size_t layer = m_outline.rows()[node].member.index;
        const LayerTotals& totals = m_looks[node].totals;
        title = QString::number(layer + 1) + "  " + m_workspace.layers()[layer].kind;
        detail = holdsSuspect(node)               ? "first to depart"
                 : m_byTime && totals.seconds > 0 ? totals.time()
                                                  : describeShape(model, model.layers[layer], false);
        fill = paintBox(painter, node);
    }
    if (m_zoom < leastReadableZoom)
        return;
    const QRectF upper(box.left() + 5, box.top() + 2, box.width() - 10, box.height() / 2 - 1);
    painter.setFont(scaledFont(0.95, QFont::DemiBold));
    paintText(painter, upper, title, textColorOn(fill), Qt::AlignHCenter);
    painter.setFont(smallFont());
    paintText(painter, upper.translated(0, upper.height() - 1), detail, blend(fill, textColorOn(fill), 0.72),
              Qt::AlignHCenter);
}

/// Its name and layers; its work and time; its weights and devices, which a bar shows too if they are several.
void GraphView::paintBlock(QPainter& painter, std::size_t row) const {
    const QColor fill = paintBox(painter, row);
    const QRectF box = m_layout.nodes[row];
    const Block& block = *m_outline.blockAt(row);
    const LayerTotals& totals = m_looks[row].totals;
    QRectF band(box.left() + 3, box.bottom() - 4.5, 0, 3);
    for (const LayerTotals::Share& share : totals.shares) {
        band.setWidth((box.width() - 6) * static_cast<double>(share.layers) / static_cast<double>(block.layers.size()));
        if (totals.shares.size() > 1)
            painter.fillRect(band, deviceColor(share.device));
        band.moveLeft(band.right());
    }
    if (m_zoom < leastReadableZoom)
        return;
    const QColor text = textColorOn(fill);
    const QColor muted = blend(fill, text, 0.72);
    const QRectF line(box.left() + 6, box.top() + 2, box.width() - 12, (box.height() - 6) / 3);
    paintFoldMark(painter, {line.left() + 3, line.center().y()}, false, muted);
    painter.setFont(scaledFont(0.95, QFont::DemiBold));
    const QString label = QString::fromStdString(block.label);
    const bool found = m_matches && !dimmed(row);
    const QString count =
        found ? QString("%1 found").arg(countIn(*m_matches, block.layers)) : countOf(block.layers.size(), "layer");
    const bool roomy =
        painter.fontMetrics().horizontalAdvance(label) + QFontMetrics(smallFont()).horizontalAdvance(count) <
        line.width() - 15;
    paintWithFigure(painter, line.adjusted(10, 0, 0, 0), label, text, roomy || found ? count : QString(), muted);
    const auto counted = [](double value, const char* unit) {
        return value > 0 ? formatCount(value) + unit : QString();
    };
    const QString about = totals.seconds > 0 && m_workspace.showsPredictedSeconds() ? "≈ " : "";
    paintWithFigure(painter, line.translated(0, line.height()), counted(totals.macs, " MACs"), muted,
                    about + totals.time(), text);
    paintWithFigure(painter, line.translated(0, 2 * line.height()), counted(totals.parameters, " weights"), muted,
                    holdsSuspect(row)        ? "departs"
                    : m_looks[row].supported ? totals.devices()
                                             : "not supported",
                    muted);
}

/// Over the edges that enter the block.
void GraphView::paintTitle(QPainter& painter, std::size_t row) const {
    if (m_zoom < leastReadableZoom)
        return;
    const QRectF title = titleOf(m_layout.nodes[row]).adjusted(4, 1, -6, 0);
    const Block& block = *m_outline.blockAt(row);
    const LayerTotals& totals = m_looks[row].totals;
    const QColor color = block.layers == m_workspace.selection() ? theme().text : theme().muted;
    painter.fillRect(title, frameColor(m_outline.rows()[row].depth));
    paintFoldMark(painter, {title.left() + 5, title.center().y()}, true, color);
    painter.setFont(scaledFont(0.88, QFont::DemiBold));
    const QString macs = totals.macs > 0 ? formatCount(totals.macs) + " MACs" : QString();
    paintWithFigure(painter, title.adjusted(12, 0, 0, 0), QString::fromStdString(block.label), color,
                    totals.seconds > 0 ? totals.time() : macs, theme().muted);
}

void GraphView::paintOverview(QPainter& painter) const {
    const QRectF& bounds = m_layout.bounds;
    if (bounds.height() * m_zoom <= height() + 1)
        return;
    const double scale = height() / bounds.height();
    const QRectF strip(width() - overviewWidth, 0, overviewWidth, height());
    painter.fillRect(strip, theme().canvas);
    // Twice, so that what the user is looking for is not painted over by its neighbours.
    for (const bool marks : {false, true})
        for (const std::size_t row : m_outline.leaves()) {
            const bool wrong = !m_looks[row].supported || holdsSuspect(row);
            const bool marked = m_matches ? !dimmed(row) : wrong || row == currentRow();
            const QRectF& node = m_layout.nodes[row];
            const QRectF bar(strip.left() + 3, (node.top() - bounds.top()) * scale, overviewWidth - 6,
                             std::max(node.height() * scale, marks ? 2.0 : 1.0));
            if (!marks)
                painter.fillRect(bar, blend(theme().canvas, colorOf(row), m_matches ? 0.3 : 0.8));
            else if (marked)
                painter.fillRect(bar.adjusted(-2, 0, 2, 0), wrong ? theme().error : theme().text);
        }
    painter.setPen(theme().muted);
    painter.setBrush(QColor(128, 128, 128, 50));
    painter.drawRect(QRectF(strip.left(), (-m_origin.y() / m_zoom - bounds.top()) * scale, overviewWidth - 1,
                            height() / m_zoom * scale - 1));
}

} // namespace lamina::ui
