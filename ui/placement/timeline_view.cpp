#include "ui/placement/timeline_view.h"

#include "core/run/round_numbers.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/lanes.h"

#include <QPainter>
#include <QWheelEvent>

#include <cmath>

namespace lamina::ui {
namespace {

constexpr int gutter = 128;
constexpr int rulerHeight = 20;
constexpr int keyHeight = 20;
constexpr std::array activityNames{"Prepare", "Compute", "Copy", "Wait"};

QColor colorOf(Activity activity, const QColor& device) {
    switch (activity) {
    case Activity::Prepare: return blend(theme().panel, device, 0.3);
    case Activity::Compute: return device;
    case Activity::Copy: return 0xe0703a;
    case Activity::Wait: break;
    }
    return blend(theme().panel, theme().muted, 0.45);
}

} // namespace

TimelineView::TimelineView(const Workspace& workspace) : m_workspace(workspace) {
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Timeline");
    setToolTips(*this, [this](QPoint position) { return toolTipAt(position); });
}

void TimelineView::clear() {
    m_spans.clear();
    m_rows.clear();
    m_cursor = 0;
    m_endSeconds = 0;
    m_chosen.reset();
    update();
}

void TimelineView::follow(const Timeline& timeline) {
    std::vector<Span> spans = timeline.spansSince(m_cursor);
    if (spans.empty())
        return;
    for (Span& span : spans) {
        if (rowOf(span.device) == m_rows.size())
            m_rows.push_back({span.device});
        m_endSeconds = std::max(m_endSeconds, span.endSeconds);
        m_spans.push_back(std::move(span));
    }
    while (m_spans.size() > Timeline::capacity)
        m_spans.pop_front();
    for (Row& row : m_rows)
        for (std::size_t activity = 0; activity < row.seconds.size(); ++activity)
            row.seconds[activity] = timeline.totalSeconds(row.device, static_cast<Activity>(activity));
    if (!m_repaint.isActive())
        m_repaint.start();
}

std::size_t TimelineView::rowOf(const std::string& device) const {
    return static_cast<std::size_t>(std::ranges::find(m_rows, device, &Row::device) - m_rows.begin());
}

TimeAxis TimelineView::axis() const {
    const double first = m_spans.size() < Timeline::capacity ? 0 : m_spans.front().startSeconds;
    TimeAxis result = m_chosen.value_or(TimeAxis{first, std::max(m_endSeconds - first, 1e-6)});
    result.left = gutter;
    result.width = std::max(1, width() - gutter - 10);
    return result;
}

QRectF TimelineView::rowRect(std::size_t row) const {
    const double pitch = std::min(44.0, (height() - rulerHeight - keyHeight) / static_cast<double>(m_rows.size()));
    return {0, rulerHeight + static_cast<double>(row) * pitch, static_cast<double>(width()), pitch};
}

/// Copies and waits have a track of their own under the computing, which they may overlap.
QRectF TimelineView::spanRect(const Span& span, const TimeAxis& axis, std::size_t row) const {
    const QRectF lane = rowRect(row).adjusted(0, 3, 0, -3);
    const double split = std::round(lane.top() + lane.height() * 0.68);
    const bool upper = span.activity == Activity::Compute || span.activity == Activity::Prepare;
    const double left = std::max(axis.x(span.startSeconds), axis.left);
    const double right = std::min(axis.x(span.endSeconds), axis.left + axis.width);
    return {QPointF(left, upper ? lane.top() : split + 1),
            QPointF(std::max(right, left + 1), upper ? split : lane.bottom())};
}

void TimelineView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    if (m_spans.empty())
        return paintHint(painter, rect(), "Run to see when each device computes, copies and waits.");
    painter.setFont(smallFont());
    paintRuler(painter, axis());
    for (std::size_t row = 0; row < m_rows.size(); ++row) {
        const QRectF area = rowRect(row);
        const QString device = QString::fromStdString(m_rows[row].device);
        painter.fillRect(QRectF(0, area.top() + 3, 3, area.height() - 6), deviceColor(device));
        const bool isLink = device.contains(' ');
        const double busySeconds =
            m_rows[row].seconds[static_cast<std::size_t>(isLink ? Activity::Copy : Activity::Compute)];
        const bool twoLines = area.height() >= 28 && busySeconds > 0;
        const QRectF label(10, area.center().y() - (twoLines ? 14 : 7), gutter - 14, 14);
        paintText(painter, label, device, theme().text);
        if (const QString timingCaveat = caveatOf(m_workspace, device); !timingCaveat.isEmpty())
            paintText(painter, label.translated(0, twoLines ? 14 : 0),
                      twoLines ? timingCaveat : timingCaveat.left(3) + '.', theme().warning,
                      twoLines ? Qt::AlignLeft : Qt::AlignRight);
        else if (twoLines)
            paintText(painter, label.translated(0, 14), formatSeconds(busySeconds) + " busy", theme().muted);
    }
    paintSpans(painter, axis());
    paintKey(painter);
}

void TimelineView::paintRuler(QPainter& painter, const TimeAxis& axis) const {
    const double step = roundStep(axis.spanSeconds, axis.width / 90);
    const double end = axis.startSeconds + axis.spanSeconds;
    const bool inSeconds = end >= 1;
    const double unit = inSeconds ? 1 : 1e-3;
    const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step / unit) - 1e-6)));
    for (const double seconds : ticksBetween(axis.startSeconds, end, step)) {
        const double x = std::round(axis.x(seconds));
        painter.fillRect(QRectF(x, 4, 1, height() - keyHeight - 4), blend(theme().panel, theme().line, 0.6));
        const QString label = QString::number(seconds / unit, 'f', decimals) + (inSeconds ? " s" : " ms");
        if (x + 4 + painter.fontMetrics().horizontalAdvance(label) < width())
            paintText(painter, QRectF(x + 4, 0, 86, rulerHeight), label, theme().muted);
    }
}

void TimelineView::paintSpans(QPainter& painter, const TimeAxis& axis) const {
    // Thousands of spans can share a pixel column, which is painted once for each row and activity.
    std::vector<std::array<int, activityNames.size()>> lastColumn(m_rows.size());
    for (const Span& span : m_spans) {
        if (span.endSeconds < axis.startSeconds || span.startSeconds > axis.startSeconds + axis.spanSeconds)
            continue;
        const std::size_t row = rowOf(span.device);
        QRectF area = spanRect(span, axis, row);
        int& last = lastColumn[row][static_cast<std::size_t>(span.activity)];
        if (std::exchange(last, qRound(area.right())) == qRound(area.right()) && area.width() < 2)
            continue;
        if (area.width() > 4)
            area.adjust(0, 0, -1, 0);
        const QColor color = colorOf(span.activity, deviceColor(QString::fromStdString(span.device)));
        painter.fillRect(area, color);
        if (area.width() > 72 && area.height() >= 12)
            paintText(painter, area.adjusted(4, 0, -2, 0), QString::fromStdString(span.label), textColorOn(color));
    }
}

void TimelineView::paintKey(QPainter& painter) const {
    QRectF area(gutter, height() - keyHeight, width() - gutter - 10, keyHeight);
    for (std::size_t activity = 0; activity < activityNames.size(); ++activity) {
        const QColor device = deviceColor(QString::fromStdString(m_rows.back().device));
        painter.fillRect(QRectF(area.left(), area.center().y() - 4, 8, 8),
                         colorOf(static_cast<Activity>(activity), device));
        paintText(painter, area.adjusted(12, 0, 0, 0), activityNames[activity], theme().muted);
        area.adjust(26 + painter.fontMetrics().horizontalAdvance(activityNames[activity]), 0, 0, 0);
    }
    paintText(painter, area, m_chosen ? "Drag to pan, double-click to fit" : "Scroll to zoom", theme().muted,
              Qt::AlignRight);
}

QString TimelineView::toolTipAt(QPoint position) const {
    for (std::size_t row = 0; row < m_rows.size() && position.x() < gutter; ++row) {
        QStringList totals;
        for (std::size_t activity = 0; activity < activityNames.size(); ++activity)
            totals << QString("%1: %2").arg(activityNames[activity], formatSeconds(m_rows[row].seconds[activity]));
        if (rowRect(row).contains(position))
            return totals.join('\n');
    }
    const TimeAxis shown = axis();
    const double seconds = shown.seconds(position.x());
    const double slack = 2 * shown.spanSeconds / shown.width;
    const auto span = std::find_if(m_spans.rbegin(), m_spans.rend(), [&](const Span& near) {
        return near.startSeconds - slack <= seconds && seconds <= near.endSeconds + slack &&
               spanRect(near, shown, rowOf(near.device)).adjusted(-2, 0, 2, 0).contains(position);
    });
    if (span == m_spans.rend())
        return {};
    const QString device = QString::fromStdString(span->device);
    return QString("%1\n%2 on %3: %4")
        .arg(QString::fromStdString(span->label), activityNames[static_cast<std::size_t>(span->activity)], device,
             labelled(formatSeconds(span->endSeconds - span->startSeconds), caveatOf(m_workspace, device)));
}

void TimelineView::showStretch(double startSeconds, double spanSeconds) {
    if (spanSeconds >= m_endSeconds)
        m_chosen.reset();
    else
        m_chosen = TimeAxis{std::clamp(startSeconds, 0.0, m_endSeconds - spanSeconds), spanSeconds};
    update();
}

void TimelineView::zoom(double factor, double x) {
    const TimeAxis before = axis();
    const double span = std::max(before.spanSeconds / factor, 1e-6);
    showStretch(before.seconds(x) - (x - before.left) / before.width * span, span);
}

void TimelineView::wheelEvent(QWheelEvent* event) {
    zoom(std::pow(1.4, event->angleDelta().y() / 120.0), std::max<double>(event->position().x(), gutter));
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
    const TimeAxis shown = axis();
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoom(2, shown.left + shown.width / 2);
    case Qt::Key_Minus: return zoom(0.5, shown.left + shown.width / 2);
    case Qt::Key_Left: return showStretch(shown.startSeconds - shown.spanSeconds / 5, shown.spanSeconds);
    case Qt::Key_Right: return showStretch(shown.startSeconds + shown.spanSeconds / 5, shown.spanSeconds);
    case Qt::Key_F: return showStretch(0, m_endSeconds);
    default: QWidget::keyPressEvent(event);
    }
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
    m_grabbedSeconds = axis().seconds(event->position().x());
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
    const TimeAxis shown = axis();
    showStretch(shown.startSeconds + m_grabbedSeconds - shown.seconds(event->position().x()), shown.spanSeconds);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent*) {
    showStretch(0, m_endSeconds);
}

} // namespace lamina::ui
