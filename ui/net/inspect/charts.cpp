#include "ui/net/inspect/charts.h"

#include "core/run/round_numbers.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

#include <cmath>

namespace lamina::ui {

QString formatPercent(double fraction) {
    return QString::number(fraction * 100, 'f', 1) + "%";
}

BarList::BarList() {
    setToolTips(*this, [this](QPoint position) {
        const auto row = static_cast<std::size_t>(position.y() / pitch());
        return (row < m_bars.size() ? m_bars[row].name + '\n' + m_bars[row].detail : m_hint).trimmed();
    });
}

void BarList::setBars(std::vector<Bar> bars, const QString& hint) {
    m_bars = std::move(bars);
    m_hint = hint;
    update();
}

int BarList::pitch() const {
    return std::clamp(height() / 5, fontMetrics().height() + 4, fontMetrics().height() + 22);
}

void BarList::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    if (m_bars.empty()) {
        painter.fillRect(rect(), theme().canvas);
        return paintHint(painter, rect(), m_hint);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    QRectF area(0, 0, width(), pitch() - 3);
    for (const Bar& bar : m_bars) {
        if (area.bottom() > height())
            break;
        const bool first = &bar == m_bars.data() && bar.fraction >= 0;
        painter.setFont(scaledFont(1, first ? QFont::DemiBold : QFont::Normal));
        const QString figure = bar.fraction >= 0 ? formatPercent(bar.fraction) : QString();
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().canvas);
        painter.drawRoundedRect(area, 3, 3);
        if (bar.fraction > 0) {
            painter.setBrush(blend(theme().canvas, bar.color.isValid() ? bar.color : theme().accent, 0.45));
            painter.drawRoundedRect(
                QRectF(area.topLeft(), QSizeF(std::max(3.0, area.width() * bar.fraction), area.height())), 3, 3);
        }
        paintText(painter, area.adjusted(8, 0, -14 - painter.fontMetrics().horizontalAdvance(figure), 0), bar.name,
                  theme().text);
        paintText(painter, area.adjusted(0, 0, -8, 0), figure,
                  first || bar.fraction > 0.8 ? theme().text : theme().muted, Qt::AlignRight);
        area.translate(0, pitch());
    }
}

void HistogramView::setSheet(std::shared_ptr<const TileSheet> sheet) {
    m_sheet = std::move(sheet);
    setToolTip(m_sheet
                   ? plainToolTip("Bar heights are logarithmic. A dead channel is zero throughout, for this input.\n" +
                                  lines().join('\n'))
                   : QString());
    update();
}

QStringList HistogramView::lines() const {
    if (!m_sheet)
        return {};
    const TensorStats& stats = m_sheet->stats;
    QString last = QString("%1% zero").arg(100 * stats.zeros / std::max<std::size_t>(stats.count, 1));
    if (stats.nonFinite > 0)
        last = QString("%1 NaN or infinite").arg(stats.nonFinite);
    else if (m_sheet->tilesAreChannels() && m_sheet->tile != QSize(1, 1))
        last += QString(", %1 of %2 dead").arg(stats.deadCount()).arg(m_sheet->tiles);
    return {QString("mean %1, σ %2").arg(formatNumber(stats.mean), formatNumber(stats.deviation)), last};
}

void HistogramView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (!m_sheet)
        return paintHint(painter, rect(), "The spread of the layer's values");
    const TensorStats& stats = m_sheet->stats;
    painter.setFont(smallFont());
    const int line = painter.fontMetrics().height();
    const QRectF plot = QRectF(rect()).adjusted(8, 8, -8, -3 * line - 8);
    const double tallest = std::log1p(static_cast<double>(std::max<std::size_t>(std::ranges::max(stats.histogram), 1)));
    const double pitch = plot.width() / static_cast<double>(stats.histogram.size());
    double x = plot.left();
    for (const std::size_t count : stats.histogram) {
        const double top = plot.bottom() - std::log1p(static_cast<double>(count)) / tallest * plot.height();
        painter.fillRect(QRectF(QPointF(std::round(x), top), QPointF(std::round(x + pitch), plot.bottom())),
                         blend(theme().canvas, theme().accent, 0.75));
        x += pitch;
    }
    QRectF text(plot.left(), plot.bottom() + 1, plot.width(), line);
    painter.fillRect(QRectF(plot.bottomLeft(), QSizeF(plot.width(), 1)), theme().line);
    paintText(painter, text, formatNumber(stats.range.low), theme().muted);
    paintText(painter, text, formatNumber(stats.range.high), theme().muted, Qt::AlignRight);
    const QStringList figures = lines();
    paintText(painter, text.translated(0, line + 2), figures[0], theme().text);
    paintText(painter, text.translated(0, 2 * line + 2), figures[1],
              stats.nonFinite > 0 ? theme().error : theme().text);
}

void LegendView::setScale(std::optional<ColorScale> scale, const QString& caption) {
    m_scale = scale;
    m_caption = caption;
    update();
}

void LegendView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setFont(smallFont());
    if (!m_scale)
        return paintText(painter, rect(), m_caption, theme().muted, Qt::AlignRight);
    const ColorScale& scale = *m_scale;
    const QRectF area = rect();
    painter.setPen(theme().muted);
    const QFontMetricsF metrics(painter.font());
    const double indent = m_caption.isEmpty() ? 0 : metrics.horizontalAdvance(m_caption) + 8;
    const QRectF bar(area.left() + indent, area.top() + 2, area.width() - indent, 8);
    painter.drawText(QPointF(area.left(), bar.center().y() + metrics.capHeight() / 2), m_caption);

    QImage ramp(256, 1, QImage::Format_RGB32);
    for (int x = 0; x < 256; ++x)
        ramp.setPixel(x, 0, scale.map->at(static_cast<float>(x) / 255));
    painter.drawImage(bar, ramp);

    const double span = static_cast<double>(scale.high) - scale.low;
    if (span <= 0 || !std::isfinite(span))
        return;
    const double step = roundStep(span, bar.width() / 42);
    double taken = area.left() - 8;
    for (const double value : ticksBetween(scale.low - step * 1e-4, scale.high + step * 1e-4, step)) {
        const double x = bar.left() + (value - scale.low) / span * (bar.width() - 1);
        const QString label = formatNumber(value, 5);
        const double width = metrics.horizontalAdvance(label);
        const double left = std::max(area.left(), std::min(x - width / 2, area.right() - width));
        painter.drawLine(QPointF(x, bar.bottom()), QPointF(x, bar.bottom() + 2));
        if (left < taken + 4)
            continue;
        painter.drawText(QPointF(left, bar.bottom() + 3 + metrics.ascent()), label);
        taken = left + width;
    }
}

} // namespace lamina::ui
