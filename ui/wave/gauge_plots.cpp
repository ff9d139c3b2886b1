#include "ui/wave/gauge_plots.h"

#include "ui/shell/text.h"
#include "ui/shell/theme.h"
#include "ui/shell/widgets.h"
#include "ui/wave/field_scale.h"

#include <QBoxLayout>
#include <QScrollBar>
#include <qcustomplot.h>

namespace lamina::ui {
namespace {

constexpr int leastPaneWidth = 190;
/// A buoy's first minutes record the shaking of the ground, which must not set the scale.
constexpr double shakingSeconds = 900;

/// Ticks with their unit, so that the small panes need no axis titles.
class UnitTicker final : public QCPAxisTicker {
public:
    UnitTicker(QString unit, int count) : m_unit(std::move(unit)) { setTickCount(count); }

protected:
    double getTickStep(const QCPRange& range) override { return roundStep(range.size(), tickCount()); }
    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        return tick == 0 ? "0" : formatNumber(tick) + " " + m_unit;
    }

private:
    QString m_unit;
};

void styleAxis(QCPAxis& axis, const QString& unit, int ticks) {
    axis.setTicker(QSharedPointer<UnitTicker>::create(unit, ticks));
    axis.setBasePen(QPen(theme().line));
    axis.setTickPen(Qt::NoPen);
    axis.setSubTicks(false);
    axis.setTickLabelFont(smallFont());
    axis.setTickLabelColor(theme().muted);
    axis.setTickLabelPadding(3);
    axis.grid()->setPen(QPen(blend(theme().panel, theme().line, 0.5)));
    axis.grid()->setZeroLinePen(QPen(theme().line));
}

QCPTextElement* caption(QCustomPlot* plot, const QString& text, const QFont& font, const QColor& color) {
    auto* element = new QCPTextElement(plot, text, font);
    element->setTextColor(color);
    element->setTextFlags(Qt::AlignLeft | Qt::AlignVCenter);
    element->setMargins({8, 0, 0, 0});
    element->setMinimumSize(1, 0); // A long text must not widen its pane.
    return element;
}

} // namespace

GaugePlots::GaugePlots() : m_plot(new QCustomPlot), m_scroll(new QScrollBar(Qt::Horizontal)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_plot, 1);
    layout->addWidget(m_scroll);
    setMinimumHeight(130);
    connect(m_scroll, &QScrollBar::valueChanged, this, &GaugePlots::rebuild);
    m_refresh.setSingleShot(true);
    m_refresh.setInterval(100);
    connect(&m_refresh, &QTimer::timeout, this, &GaugePlots::refresh);
}

void GaugePlots::setModel(std::shared_ptr<const WaveModel> model) {
    m_model = std::move(model);
    m_readings.assign(m_model->setup.gauges.size(), {});
    rebuild();
}

void GaugePlots::append(const wave::GaugeRows& rows) {
    for (std::size_t index = 0; index < rows.metres.size(); ++index)
        m_readings[index % m_readings.size()].push_back(rows.metres[index]);
    if (rows.firstStep + rows.steps > m_model->steps)
        refresh();
    else if (!m_refresh.isActive())
        m_refresh.start();
}

void GaugePlots::reveal(std::size_t gauge) {
    const auto index = static_cast<int>(gauge);
    m_scroll->setValue(std::clamp(m_scroll->value(), index - panesThatFit() + 1, index));
}

int GaugePlots::panesThatFit() const {
    return std::max(width() / leastPaneWidth, 1);
}

double GaugePlots::unitSeconds() const {
    return TimeUnit(m_model->scenario.durationSeconds).seconds;
}

void GaugePlots::rebuild() {
    const auto gauges = static_cast<int>(m_readings.size());
    const int panes = std::min(panesThatFit(), gauges);
    const QSignalBlocker quiet(m_scroll);
    m_scroll->setRange(0, gauges - panes);
    m_scroll->setPageStep(panes);
    m_scroll->setVisible(gauges > panes);
    m_plot->setVisible(gauges > 0);

    m_panes.clear();
    m_plot->clearPlottables();
    m_plot->plotLayout()->clear();
    m_plot->plotLayout()->setMargins({0, 5, 8, 0});
    m_plot->plotLayout()->setRowSpacing(0);
    m_plot->setBackground(theme().panel);
    for (int gauge = m_scroll->value(); gauge < m_scroll->value() + panes; ++gauge)
        addPane(gauge);
    refresh();
    update();
}

void GaugePlots::addPane(std::size_t gauge) {
    const auto column = static_cast<int>(m_panes.size());
    const QFont bold = scaledFont(0.95, QFont::DemiBold);
    const QString name = QFontMetrics(bold).elidedText(
        QString(m_model->scenario.gauges[gauge].name.c_str()).simplified(), Qt::ElideRight, leastPaneWidth - 20);
    Pane pane{.gauge = gauge, .note = caption(m_plot, " ", smallFont(), theme().muted)};
    auto* area = new QCPAxisRect(m_plot);
    area->setMinimumMargins({4, 8, 8, 4});
    m_plot->plotLayout()->addElement(0, column, caption(m_plot, name, bold, theme().text));
    m_plot->plotLayout()->addElement(1, column, pane.note);
    m_plot->plotLayout()->addElement(2, column, area);

    QCPAxis* time = area->axis(QCPAxis::atBottom);
    QCPAxis* level = area->axis(QCPAxis::atLeft);
    styleAxis(*time, TimeUnit(m_model->scenario.durationSeconds).name, unitSeconds() == 60 ? 3 : 4);
    styleAxis(*level, "m", 5);
    time->grid()->setLayer("grid");
    level->grid()->setLayer("grid");
    const double duration = m_model->scenario.durationSeconds;
    time->setRange(0, duration / unitSeconds());

    QCPGraph* observed = m_plot->addGraph(time, level);
    observed->setPen(QPen(theme().muted));
    for (const wave::Sample& sample : m_model->observed[gauge]) {
        observed->addData(sample.seconds / unitSeconds(), sample.metres);
        if (sample.seconds > std::min(shakingSeconds, duration / 4) && sample.seconds <= duration)
            pane.reachMetres = std::max(pane.reachMetres, std::abs(sample.metres));
    }
    pane.graph = m_plot->addGraph(time, level);
    pane.graph->setPen(QPen(theme().accent, 1.4));
    m_panes.push_back(pane);
}

void GaugePlots::refresh() {
    for (Pane& pane : m_panes) {
        const wave::GaugeSite& site = m_model->setup.gauges[pane.gauge];
        const std::vector<float>& readings = m_readings[pane.gauge];
        for (int step = pane.graph->dataCount(); step < std::ssize(readings) && site.records(); ++step) {
            const wave::Sample sample{step * m_model->setup.stepSeconds, readings[step]};
            pane.graph->addData(sample.seconds / unitSeconds(), sample.metres);
            pane.reachMetres = std::max(pane.reachMetres, std::abs(sample.metres));
            if (sample.metres > pane.highest.metres)
                pane.highest = sample;
        }
        const double threshold = m_model->scenario.arrivalThresholdsMetres.front();
        const double reach = 1.1 * std::max(pane.reachMetres, 2 * threshold);
        pane.graph->valueAxis()->setRange(-reach, reach);

        QString note = site.state == wave::GaugeState::Ashore ? "On land, until it floods"
                                                              : "In " + metresText(site.depthMetres) + " of water";
        if (!site.records())
            note = site.state == wave::GaugeState::Outside ? "Outside the layer" : "On land";
        else if (pane.highest.metres >= threshold)
            note = formatNumber(pane.highest.metres) + " m at " + wave::formatDuration(pane.highest.seconds).c_str();
        pane.note->setText(m_model->observed[pane.gauge].empty() ? note : note + " · observed in grey");
    }
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void GaugePlots::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    if (m_readings.empty())
        paintHint(painter, rect(), "Add a gauge to plot the sea level at a point.");
}

void GaugePlots::resizeEvent(QResizeEvent*) {
    if (std::min<std::size_t>(panesThatFit(), m_readings.size()) != m_panes.size())
        rebuild();
}

void GaugePlots::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        rebuild();
}

} // namespace lamina::ui
