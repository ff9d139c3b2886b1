#include "ui/wave/wave_results.h"

#include "kernels/api/error.h"
#include "ui/shell/background.h"
#include "ui/shell/text.h"
#include "ui/shell/widgets.h"
#include "ui/wave/gauge_plots.h"
#include "ui/wave/map_view.h"

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QTemporaryDir>
#include <QToolButton>

namespace lamina::ui {
namespace {

constexpr double longestPlaybackSeconds = 20;

/// The job writes to a folder of its own, which lasts as long as anything holds the job.
struct LiveRun {
    LiveRun(const std::shared_ptr<const WaveModel>& runModel, const Placement& placement)
        : model(runModel), job(runModel, {placement, toPath(folder.path()), true}) {
        if (!folder.isValid())
            throw RunError("Cannot make a temporary folder for the results: " + folder.errorString().toStdString());
    }

    QTemporaryDir folder;
    std::shared_ptr<const WaveModel> model;
    WaveJob job;
};

} // namespace

struct WaveResults::State {
    Workspace& workspace;
    std::shared_ptr<const WaveModel> model;
    std::shared_ptr<LiveRun> live;
    MapView* map = nullptr;
    GaugePlots* plots = nullptr;
    QComboBox* speed = nullptr;
    QAction* saveResults = nullptr;
    Background saving;

    void updateJob() const {
        if (!live)
            return;
        live->job.views.set(map->wantedViews());
        live->job.playbackSpeed = speed->currentData().toDouble();
        if (workspace.run())
            workspace.run()->context().control.nudge();
    }
};

WaveResults::WaveResults(Workspace& workspace) : m_state(new State{workspace}) {}

WaveResults::~WaveResults() = default;

void WaveResults::addViews(WorkspaceViews& views) {
    State& state = *m_state;
    views.centre = state.map = new MapView;
    state.plots = new GaugePlots;
    views.panels.push_back({"gauges", "Gauges", state.plots, Qt::BottomDockWidgetArea});
    connect(state.map, &MapView::wantedViewChanged, this, [this] { m_state->updateJob(); });

    state.speed = new QComboBox;
    state.speed->setObjectName("playback");
    state.speed->setToolTip("How much of the wave passes in a second");
    for (const double seconds : {1, 10, 30, 120, 300, 900, 1800, 3600})
        state.speed->addItem(QString(wave::formatDuration(seconds).c_str()) + " / s", seconds);
    state.speed->addItem("Fastest", 0.0);
    connect(state.speed, &QComboBox::currentIndexChanged, this, [this] { m_state->updateJob(); });

    auto* field = new QComboBox;
    field->setObjectName("field");
    field->addItems({"Wave", "Maximum height", "Arrival time", "Flow depth"});
    connect(field, &QComboBox::currentIndexChanged, this, [this](int index) {
        map().setField(
            std::array{WaveField::Surface, WaveField::MaxHeight, WaveField::Arrival, WaveField::MaxDepth}.at(index));
    });

    state.saveResults = makeAction(this, "saveResults", "Save R&esults…", "export", Qt::CTRL | Qt::Key_E);
    state.saveResults->setEnabled(false);
    connect(state.saveResults, &QAction::triggered, this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(&map(), "Save Results", lastFolder());
            !folder.isEmpty())
            saveResults(folder);
    });

    constexpr double factor = 1.5;
    QAction* zoomIn = makeAction(this, "zoomIn", "Zoom &In", {}, QKeySequence::ZoomIn);
    QAction* zoomOut = makeAction(this, "zoomOut", "Zoom &Out", {}, QKeySequence::ZoomOut);
    QAction* layer = makeAction(this, "zoomToLayer", "Zoom to the &Layer", {}, Qt::CTRL | Qt::Key_L);
    QAction* fit = makeAction(this, "fit", "&Fit the Map", "fit", Qt::CTRL | Qt::Key_0);
    connect(zoomIn, &QAction::triggered, this, [this] { map().zoom(factor); });
    connect(zoomOut, &QAction::triggered, this, [this] { map().zoom(1 / factor); });
    connect(fit, &QAction::triggered, state.map, &MapView::fit);
    connect(layer, &QAction::triggered, this, [this] { map().zoomToLayer(m_state->workspace.currentLayer()); });

    views.toolBar << captioned("Playback", state.speed) << captioned("Show", field) << toolButton(fit)
                  << toolButton(state.saveResults);
    views.fileMenu << state.saveResults;
    views.viewMenu << zoomIn << zoomOut << layer << fit;
}

MapView& WaveResults::map() const {
    return *m_state->map;
}

void WaveResults::setModel(std::shared_ptr<const WaveModel> model) {
    if (QComboBox& speed = *m_state->speed; !m_state->model) {
        int index = 0;
        while (index + 2 < speed.count() &&
               model->scenario.durationSeconds > longestPlaybackSeconds * speed.itemData(index).toDouble())
            ++index;
        speed.setCurrentIndex(index);
    }
    m_state->model = std::move(model);
    forgetRun();
}

void WaveResults::forgetRun() {
    m_state->live.reset();
    m_state->saveResults->setEnabled(false);
    m_state->map->setModel(m_state->model);
    m_state->plots->setModel(m_state->model);
}

void WaveResults::revealGauge(std::size_t gauge) {
    m_state->plots->reveal(gauge);
}

std::shared_ptr<Job> WaveResults::makeJob() {
    auto live = std::make_shared<LiveRun>(m_state->model, m_state->workspace.placement());
    forgetRun();
    m_state->live = live;
    m_state->updateJob();
    return {live, &live->job};
}

void WaveResults::poll() {
    if (!m_state->live)
        return;
    WaveJob& job = m_state->live->job;
    m_state->map->takeFrame(job.frames);
    for (const wave::GaugeRows& rows : job.gaugeRows.drain())
        m_state->plots->append(rows);
    if (Performance measured = job.measured.get(); measured.periodSeconds > 0)
        m_state->workspace.setMeasured(std::move(measured));
}

void WaveResults::runEnded() {
    if (!m_state->live)
        return;
    m_state->map->setResults(m_state->live->job.fields.get());
    m_state->saveResults->setEnabled(!m_state->live->job.summary.get().status.empty());
}

bool WaveResults::busy() const {
    return m_state->saving.pending();
}

void WaveResults::saveResults(const QString& folder) {
    if (!m_state->saveResults->isEnabled())
        return;
    m_state->saving.start(
        [live = m_state->live, folder] {
            copyWaveResults(toPath(live->folder.path()), toPath(folder), *live->model);
            return folder;
        },
        [this](const QString& to) { emit m_state->workspace.message(Severity::Note, "The results are in " + to); },
        [this](const QString& reason) { emit m_state->workspace.message(Severity::Error, reason); });
}

} // namespace lamina::ui
