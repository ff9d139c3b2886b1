#include "ui/wave/results/gauge_plots.h"

#include "core/map/readings.h"
#include "ui/wave/map/furniture.h"
#include "ui/widgets/plot.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QScrollBar>
#include <qcustomplot.h>

namespace lamina::ui {
namespace {

constexpr int leastPaneWidth = 200;
/// Qt draws a wider line through more points than this too slowly for a live plot.
constexpr int mostThickPoints = 2500;

/// Ticks with their unit, so that the small panes need no axis titles.
PlotAxis axisIn(const QString& unit) {
    return {.label = [unit](double tick) { return tick == 0 ? "0" : formatNumber(tick) + " " + unit; }};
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

GaugePlots::GaugePlots(WaveScene& scene)
    : m_scene(scene), m_plot(new QCustomPlot), m_scroll(new QScrollBar(Qt::Horizontal)) {
    flushColumn(this, {{m_plot, 1}, m_scroll});
    setMinimumHeight(130);
    connect(m_scroll, &QScrollBar::valueChanged, this, &GaugePlots::rebuild);
    connect(&scene, &WaveScene::replaced, this, &GaugePlots::takeModel);
    connect(&scene, &WaveScene::changed, this, &GaugePlots::showTime);
    m_plot->setAccessibleName("Sea level at the gauges");
    m_plot->setToolTip("Circles mark the first crests, by which a record is compared.\n"
                       "Click to go to a time, use the wheel to zoom, and double-click to enlarge.");
    connectMouse();
}

const GaugePlots::Pane* GaugePlots::paneAt(QPointF point) const {
    const auto found = std::ranges::find(m_panes, m_plot->axisRectAt(point),
                                         [](const Pane& pane) { return pane.graph->keyAxis()->axisRect(); });
    return found == m_panes.end() ? nullptr : &*found;
}

void GaugePlots::connectMouse() {
    const auto secondsAt = [this](const Pane& pane, QPointF point) {
        return pane.graph->keyAxis()->pixelToCoord(point.x()) * unitSeconds();
    };
    const auto seek = [=, this](const QMouseEvent* event) {
        if (const Pane* pane = paneAt(event->position()); pane && event->buttons() == Qt::LeftButton)
            m_scene.seek(
                static_cast<int>(std::lround(secondsAt(*pane, event->position()) / m_model->setup.stepSeconds)));
    };
    connect(m_plot, &QCustomPlot::mousePress, this, seek);
    connect(m_plot, &QCustomPlot::mouseMove, this, seek);
    connect(m_plot, &QCustomPlot::mouseDoubleClick, this, [this](const QMouseEvent* event) {
        if (const Pane* pane = paneAt(event->position()))
            QTimer::singleShot(0, this, [this, gauge = pane->gauge] { // The plot still handles the event.
                m_enlarged = !m_enlarged;
                rebuild();
                reveal(gauge);
            });
    });
    connect(m_plot, &QCustomPlot::mouseWheel, this, [=, this](const QWheelEvent* event) {
        const Pane* pane = paneAt(event->position());
        if (!pane)
            return;
        const double anchor = secondsAt(*pane, event->position()) / m_model->scenario.durationSeconds;
        const auto [from, to] = m_shownPart;
        const double factor = std::max(std::pow(0.8, event->angleDelta().y() / 120.0), 0.01 / (to - from));
        m_shownPart = {std::max(std::lerp(anchor, from, factor), 0.0), std::min(std::lerp(anchor, to, factor), 1.0)};
        refresh();
    });
}

void GaugePlots::takeModel() {
    m_model = m_scene.model();
    m_readings.assign(m_model->setup.gauges.size(), {});
    m_highest.assign(m_readings.size(), {});
    m_crests.assign(m_readings.size(), {});
    rebuild();
}

void GaugePlots::append(const wave::GaugeRows& rows) {
    for (std::size_t index = 0; index < rows.metres.size(); ++index) {
        const std::size_t gauge = index % m_readings.size();
        const wave::Sample sample{static_cast<double>(m_readings[gauge].size()) * m_model->setup.stepSeconds,
                                  rows.metres[index]};
        m_crests[gauge].add({sample.seconds, sample.metres - m_model->recordZero(gauge, sample.seconds)});
        if (std::optional<wave::Sample>& top = m_highest[gauge]; sample.metres > (top ? top->metres : -HUGE_VAL))
            top = sample;
        m_readings[gauge].push_back(rows.metres[index]);
    }
    if (rows.firstStep + rows.steps > m_model->steps)
        refresh();
    else if (!m_refresh.isActive())
        m_refresh.start();
}

GaugePlots::Score GaugePlots::score(std::size_t gauge) const {
    const std::optional<wave::Sample> crest = m_crests[gauge].crest();
    if (!crest || crest->metres < m_model->scenario.arrivalThresholdsMetres.front())
        return {};
    const double endSeconds = static_cast<double>(m_readings[gauge].size() - 1) * m_model->setup.stepSeconds;
    return {crest, wave::observedCrest(m_model->observed[gauge], *crest, endSeconds)};
}

QStringList GaugePlots::describe(std::size_t gauge) const {
    const wave::GaugeSite& site = m_model->setup.gauges[gauge];
    if (!site.records())
        return {site.state == wave::GaugeState::Outside ? "Outside the layer" : "On land", ""};
    const auto [modelled, observed] = score(gauge);
    QStringList lines{site.state == wave::GaugeState::Ashore ? "On land, until it floods"
                                                             : "In " + metresText(site.depthMetres) + " of water",
                      m_model->observed[gauge].empty() ? "" : "Observed in grey"};
    if (const std::optional<wave::Sample>& top = m_highest[gauge];
        top && (modelled || std::ssize(m_readings[gauge]) > m_model->steps))
        lines[0] = "Highest " + formatNumber(top->metres) + " m at " + wave::formatDuration(top->seconds).c_str();
    if (observed)
        lines[1] = "First crest " + formatChange(modelled->metres / observed->metres - 1) + ", " +
                   formatDelay(modelled->seconds - observed->seconds).c_str();
    return lines;
}

void GaugePlots::reveal(std::size_t gauge) {
    const auto index = static_cast<int>(gauge);
    m_scroll->setValue(std::clamp(m_scroll->value(), index - panesThatFit() + 1, index));
}

int GaugePlots::panesThatFit() const {
    return m_enlarged ? 1 : std::max(width() / leastPaneWidth, 1);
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
    m_plot->clearItems();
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
    Pane pane{.gauge = gauge, .notes = {caption(m_plot, " ", smallFont(), theme().muted)}};
    auto* area = new QCPAxisRect(m_plot);
    area->setMinimumMargins({4, 8, 8, 4});
    m_plot->plotLayout()->addElement(0, column, caption(m_plot, name, bold, theme().text));
    m_plot->plotLayout()->addElement(1, column, pane.notes[0]);
    const bool scored = std::ranges::any_of(m_model->observed, [](const auto& record) { return !record.empty(); });
    if (scored) {
        pane.notes[1] = caption(m_plot, " ", smallFont(), theme().text);
        m_plot->plotLayout()->addElement(2, column, pane.notes[1]);
    }
    m_plot->plotLayout()->addElement(scored ? 3 : 2, column, area);

    QCPAxis* time = area->axis(QCPAxis::atBottom);
    QCPAxis* level = area->axis(QCPAxis::atLeft);
    styleAxis(*time, axisIn(TimeUnit(m_model->scenario.durationSeconds).name),
              (unitSeconds() == 60 ? 3 : 4) *
                  std::max(width() / (std::min<int>(panesThatFit(), static_cast<int>(m_readings.size())) * 260), 1));
    styleAxis(*level, axisIn("m"), 5);
    time->grid()->setLayer("grid");
    level->grid()->setLayer("grid");

    QCPGraph* observed = pane.observed = m_plot->addGraph(time, level);
    observed->setPen(QPen(theme().muted));
    for (const wave::Sample& sample : m_model->observed[gauge])
        observed->addData(sample.seconds / unitSeconds(), sample.metres + m_model->recordZero(gauge, sample.seconds));
    pane.graph = m_plot->addGraph(time, level);
    pane.graph->setPen(QPen(theme().accent, m_model->steps > mostThickPoints ? 1 : 1.4));
    pane.crests = m_plot->addGraph(time, level);
    pane.crests->setLineStyle(QCPGraph::lsNone);
    pane.crests->setScatterStyle({QCPScatterStyle::ssCircle, theme().text, 6});
    pane.now = new QCPItemStraightLine(m_plot);
    pane.now->setLayer("overlay"); // Which is drawn without the rest.
    pane.now->setClipAxisRect(area);
    pane.now->setPen(QPen(theme().warning));
    for (QCPItemPosition* end : pane.now->positions())
        end->setAxes(time, level);
    m_panes.push_back(pane);
}

void GaugePlots::fitLevels(const Pane& pane) {
    const double threshold = m_model->scenario.arrivalThresholdsMetres.front();
    QCPRange levels(-2 * threshold, 2 * threshold);
    const auto include = [&](const QCPGraph& graph, double fromSeconds) {
        bool found = false;
        const QCPRange own = graph.getValueRange(
            found, QCP::sdBoth, {fromSeconds / unitSeconds(), m_model->scenario.durationSeconds / unitSeconds()});
        if (found)
            levels.expand(own);
    };
    const std::optional<wave::Sample> crest = score(pane.gauge).modelled;
    include(*pane.graph, 0);
    include(*pane.observed, shakingSeconds(*m_model, crest ? std::optional(crest->seconds) : std::nullopt));
    pane.graph->valueAxis()->setRange(levels.lower - 0.07 * levels.size(), levels.upper + 0.07 * levels.size());
}

void GaugePlots::refresh() {
    for (const Pane& pane : m_panes) {
        const wave::GaugeSite& site = m_model->setup.gauges[pane.gauge];
        const std::vector<float>& readings = m_readings[pane.gauge];
        for (int step = pane.graph->dataCount(); step < std::ssize(readings) && site.records(); ++step)
            pane.graph->addData(step * m_model->setup.stepSeconds / unitSeconds(), readings[step]);
        fitLevels(pane);
        const double duration = m_model->scenario.durationSeconds / unitSeconds();
        pane.graph->keyAxis()->setRange(m_shownPart.first * duration, m_shownPart.second * duration);

        pane.crests->data()->clear();
        if (const Score crests = score(pane.gauge); crests.observed)
            for (const wave::Sample& crest : {*crests.modelled, *crests.observed})
                pane.crests->addData(crest.seconds / unitSeconds(),
                                     crest.metres + m_model->recordZero(pane.gauge, crest.seconds));
        const QStringList lines = describe(pane.gauge);
        for (int line = 0; line < 2 && pane.notes[line]; ++line)
            pane.notes[line]->setText(lines[line] + " ");
    }
    placeTimeLines();
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void GaugePlots::placeTimeLines() {
    for (const Pane& pane : m_panes) {
        pane.now->setVisible(m_markedSeconds.has_value());
        pane.now->point1->setCoords(m_markedSeconds.value_or(0) / unitSeconds(), 0);
        pane.now->point2->setCoords(m_markedSeconds.value_or(0) / unitSeconds(), 1);
    }
}

void GaugePlots::showTime() {
    const std::optional<double> seconds = m_scene.showsNewest() ? std::nullopt : std::optional(m_scene.seconds());
    if (std::exchange(m_markedSeconds, seconds) == seconds)
        return;
    placeTimeLines();
    m_plot->layer("overlay")->replot();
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
