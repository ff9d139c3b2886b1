#include "ui/placement/performance_view.h"

#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

namespace lamina::ui {
namespace {

constexpr int margin = 12;
constexpr int remarkLines = 3;

int rowHeight() {
    return QFontMetrics(scaledFont(1.15)).height() + 2;
}

} // namespace

PerformanceView::PerformanceView(Workspace& workspace) : m_workspace(workspace) {
    setAccessibleName("Predicted and measured performance");
    setToolTips(*this, [this](QPoint) { return remarks(); });
    setFixedHeight(2 * rowHeight() + (1 + remarkLines) * QFontMetrics(smallFont()).lineSpacing() + 12);
    for (const auto changed : {&Workspace::placementChanged, &Workspace::predictorChanged, &Workspace::previewChanged,
                               &Workspace::runsChanged})
        connect(&workspace, changed, this, qOverload<>(&QWidget::update));
}

std::array<PerformanceView::Row, 2> PerformanceView::rows() const {
    const Pace& pace = m_workspace.pace();
    const bool pipeline = m_workspace.isPipeline();
    const auto row = [&](const QString& title, const auto& valueOf, const auto& format, int better) {
        const auto figure = [&](double value) { return Figure{value > 0 ? format(value) : "–"}; };
        const double predicted = valueOf(m_workspace.shownPrediction());
        if (!m_workspace.previewing())
            return Row{title, figure(predicted), figure(m_workspace.measured() ? valueOf(*m_workspace.measured()) : 0)};
        const double before = valueOf(m_workspace.predicted());
        if (before <= 0 || predicted <= 0)
            return Row{title, figure(predicted), figure(0)};
        const double change = predicted / before - 1;
        return Row{title, figure(predicted), {formatChange(change), better * qRound(change * 100)}};
    };
    const auto speedOf = [&](const Performance& performance) { return pace.speedOf(performance); };
    const auto timeOf = std::mem_fn(pipeline ? &Performance::latencySeconds : &Performance::periodSeconds);
    return {row(
                capitalised(pace.unit), speedOf, [](double speed) { return formatNumber(speed); }, 1),
            row(pipeline ? "Latency" : "One " + pace.period, timeOf, formatSeconds, -1)};
}

QString PerformanceView::remarks() const {
    const Performance& predicted = m_workspace.shownPrediction();
    const Performance* measured = m_workspace.previewing() ? nullptr : m_workspace.measured();
    QStringList lines;
    if (measured && !measured->bottleneck.empty())
        lines << "Measured limit: " + QString::fromStdString(measured->bottleneck);
    else if (!predicted.bottleneck.empty())
        lines << "Limit: " + QString::fromStdString(predicted.bottleneck);
    if (!predicted.problem.empty())
        lines << QString::fromStdString(predicted.problem);
    const std::vector<StagePerformance>& stages = predicted.stages;
    std::uint64_t cutBytes = 0;
    for (const StagePerformance& stage : stages)
        cutBytes += stage.cutBytes;
    QStringList carried;
    for (const LinkPerformance& link : predicted.links)
        carried << formatBytes(static_cast<std::uint64_t>(link.bytes)) + ' ' + QString::fromStdString(link.id);
    if (!carried.isEmpty())
        lines << carried.join(", ");
    else if (m_workspace.isPipeline() && stages.size() == 2)
        lines << QString("Cut: %1 after %2").arg(formatBytes(cutBytes)).arg(stages[1].firstLayer);
    else if (m_workspace.isPipeline() && stages.size() > 2)
        lines << countOf(stages.size() - 1, "cut") + ": " + formatBytes(cutBytes) + " in all";
    return lines.join('\n');
}

void PerformanceView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const int small = QFontMetrics(smallFont()).lineSpacing();
    const double column = (width() - 2 * margin) / 3.0;
    const auto cell = [&](int index, int top, int height) {
        return QRectF(margin + index * column, top, column, height);
    };
    painter.setFont(smallFont());
    const Performance* measured = m_workspace.measured();
    const std::string& timingCaveat = (measured ? *measured : m_workspace.shownPrediction()).timingCaveat;
    paintText(painter, cell(0, 4, small).adjusted(0, 0, column / 3, 0),
              capitalised(QString::fromStdString(timingCaveat).replace(" and", ",")), theme().warning);
    paintText(painter, cell(1, 4, small), "Predicted", theme().muted, Qt::AlignRight);
    paintText(painter, cell(2, 4, small), m_workspace.previewing() ? "Change" : "Measured", theme().muted,
              Qt::AlignRight);
    int top = 4 + small;
    for (const auto& [title, predicted, other] : rows()) {
        painter.setFont(scaledFont(1));
        paintText(painter, cell(0, top, rowHeight()), title, theme().muted);
        painter.setFont(scaledFont(1.15, QFont::DemiBold));
        paintText(painter, cell(1, top, rowHeight()), predicted.text, theme().text, Qt::AlignRight);
        const QColor color = other.verdict > 0 ? theme().good : other.verdict < 0 ? theme().error : theme().text;
        paintText(painter, cell(2, top, rowHeight()), other.text, color, Qt::AlignRight);
        top += rowHeight();
    }
    painter.setFont(smallFont());
    painter.setPen(theme().muted);
    painter.drawText(QRect(margin, top + 3, width() - 2 * margin, remarkLines * small), Qt::TextWordWrap, remarks());
}

} // namespace lamina::ui
