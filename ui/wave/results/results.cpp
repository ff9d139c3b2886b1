#include "ui/wave/results/results.h"

#include "core/session/scenario/setup_checksum.h"
#include "core/session/wave/run.h"
#include "core/session/wave/run_json.h"
#include "ui/wave/map/view.h"
#include "ui/wave/results/exports.h"
#include "ui/wave/results/gauge_plots.h"
#include "ui/wave/results/views.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/unsaved_results.h"

#include <QAction>
#include <QJsonDocument>
#include <QToolButton>

#include <unistd.h>

namespace lamina::ui {

constexpr int replayFrames = 240;
constexpr int runNiceness = 5;

/// The job writes to a folder of its own, which lasts as long as anything holds the job or the archive.
struct LiveRun final : Job {
    LiveRun(const std::shared_ptr<const WaveModel>& model, const Placement& placement)
        : archive{toPath(folder->path()), model, std::ranges::any_of(placement, isRemote)},
          job(model, {.placement = placement, .folder = archive.folder, .replayFrames = replayFrames, .live = true}) {}

    void run(RunContext& context) override {
        // This thread, and those that it starts, give way to the window: a run on every core must not make it stutter.
        std::ignore = nice(runNiceness);
        UnsavedResults::sweep();
        job.run(context);
    }

    std::shared_ptr<UnsavedResults> folder = UnsavedResults::make();
    RunArchive archive;
    WaveRunJob job;
    wave::GaugeRows gauges;
};

/// One that has ended, and written its folder.
struct EndedRun {
    std::shared_ptr<UnsavedResults> folder;
    RunArchive archive;
    io::FileVersions versions;
    wave::GaugeRows gauges;
    int steps = 0;
    bool hasMaps = false;
    double computeSeconds = 0;
    std::shared_ptr<const WaveFields> last;
    /// After a crash, its setupChecksum, until a model is found that has the same.
    std::optional<std::uint64_t> soughtSetup;
    bool saved = false;
};

EndedRun readEndedRun(const std::shared_ptr<UnsavedResults>& folder) {
    StoredRun stored = openStoredRun(toPath(folder->path()));
    const QJsonDocument report = QJsonDocument::fromJson(stored.report.c_str());
    const int steps = stored.gauges.steps - 1;
    return {.folder = folder,
            .archive = std::move(stored.archive),
            .gauges = std::move(stored.gauges),
            .steps = steps,
            .hasMaps = stored.status != "failed",
            .computeSeconds = report["timings"]["compute_s"].toDouble(),
            .soughtSetup = readReportedRun(stored.report).value_or(ReportedRun{}).setupChecksum};
}

std::shared_ptr<EndedRun> share(EndedRun run) {
    return {new EndedRun(std::move(run)), deleteInBackground<EndedRun>};
}

/// Saving under another name changes no result.
bool sameRun(wave::Scenario scenario, const wave::Scenario& other) {
    scenario.file = other.file;
    return scenario == other;
}

struct WaveResults::State {
    Workspace& workspace;
    std::optional<ResultViews> views;
    std::optional<ResultExports> exports;
    io::FileVersions versions; ///< Of the model's files.
    bool modelIsCurrent = false;
    std::shared_ptr<LiveRun> live;
    std::shared_ptr<EndedRun> kept; ///< The last that ended, for an undo to bring back.
    bool showsKept = false;
    std::shared_ptr<UnsavedResults> arriving; ///< While they are being read, after a crash.
    QAction* saveResults = nullptr;
    Background saving;
    Background restoring;
    Background matching;

    void updateJob() const {
        if (!live)
            return;
        live->job.stepping()->views.set(views->scene().liveViews());
        live->job.stepping()->playbackSpeed = views->speed();
        if (workspace.run())
            workspace.run()->context().control.nudge();
    }

    void setKept(std::shared_ptr<EndedRun> run, bool shown) {
        kept = std::move(run);
        showsKept = shown;
        saveResults->setEnabled(kept != nullptr);
        saveResults->setText(kept && !shown ? "Save the Earlier R&esults…" : "Save R&esults…");
        saveResults->setToolTip(kept && !shown ? "Save the results from before the change (Ctrl+E)"
                                               : "Save Results (Ctrl+E)");
        emit workspace.resultsChanged();
    }

    void letGo() {
        if (live)
            live->job.stepping()->abandoned = true;
        live.reset();
        matching.cancel();
        setKept(kept, false);
    }

    void showKept() {
        views->scene().beginRun({kept, &kept->archive});
        views->gauges().append(kept->gauges);
        views->scene().endRun(kept->steps, kept->hasMaps, kept->last);
        setKept(kept, true);
    }

    /// Shows a run from before a crash, if it is of this model.
    void match() {
        if (!kept || !kept->soughtSetup || !modelIsCurrent)
            return;
        const std::shared_ptr<const WaveModel> model = views->scene().model();
        matching.start(
            [model, sought = *kept->soughtSetup] { return model->steps > 0 && modelWithChecksum(model, sought); },
            [this, model](bool same) {
                if (!same)
                    return emit workspace.message(
                        Severity::Warning,
                        "The results are from before a change to the scenario or its files, and so are not "
                        "shown. File > Save the Earlier Results keeps them.");
                EndedRun matched = *kept; // A save may be reading the other.
                matched.archive.model = model;
                matched.versions = versions;
                matched.soughtSetup.reset();
                kept = share(std::move(matched));
                showKept();
            });
    }
};

WaveResults::WaveResults(Workspace& workspace) : m_state(new State{workspace}) {}

WaveResults::~WaveResults() = default;

void WaveResults::addViews(WorkspaceViews& views) {
    State& state = *m_state;
    state.views.emplace(state.workspace, views);
    connect(&state.views->scene(), &WaveScene::liveViewsChanged, this, [this] { m_state->updateJob(); });
    connect(&*state.views, &ResultViews::speedChanged, this, [this] { m_state->updateJob(); });

    state.saveResults = makeAction(this, "saveResults", "Save R&esults…", "export", Qt::CTRL | Qt::Key_E);
    state.saveResults->setEnabled(false);
    connect(state.saveResults, &QAction::triggered, this, [this] {
        if (const QString folder =
                chooseOutputFolder(&map(), "Save Results", {"run.json", "replay.bin", "checkpoint.bin"});
            !folder.isEmpty())
            saveResults(folder);
    });
    views.toolBar << toolButton(state.saveResults);
    views.fileMenu << state.saveResults;
    state.exports.emplace(state.workspace, *state.views, views);
}

MapView& WaveResults::map() const {
    return m_state->views->map();
}

void WaveResults::setModel(std::shared_ptr<const WaveModel> model, io::FileVersions versions) {
    State& state = *m_state;
    const bool asKept = state.kept && !state.kept->soughtSetup && versions == state.kept->versions &&
                        sameRun(model->scenario, state.kept->archive.model->scenario) &&
                        model->steps == state.kept->archive.model->steps;
    state.letGo();
    state.versions = std::move(versions);
    state.modelIsCurrent = true;
    state.views->scene().setModel(std::move(model));
    asKept ? state.showKept() : state.match();
}

void WaveResults::forgetRun() {
    m_state->letGo();
    m_state->modelIsCurrent = false;
    m_state->views->scene().beginRun(nullptr);
}

void WaveResults::revealGauge(std::size_t gauge) {
    m_state->views->gauges().reveal(gauge);
}

std::shared_ptr<Job> WaveResults::makeJob() {
    State& state = *m_state;
    std::shared_ptr<LiveRun> live(new LiveRun(map().model(), state.workspace.placement()), deleteInBackground<LiveRun>);
    state.restoring.cancel();
    state.arriving.reset();
    state.kept.reset();
    state.letGo();
    state.live = live;
    state.views->scene().beginRun({live, &live->archive});
    state.views->gauges().append(live->gauges);
    state.updateJob();
    return live;
}

void WaveResults::poll() {
    if (!m_state->live)
        return;
    LiveRun& live = *m_state->live;
    m_state->views->scene().takeFrame(live.job.stepping()->frames);
    for (const wave::GaugeRows& rows : live.job.stepping()->gaugeRows.drain()) {
        m_state->views->gauges().append(rows);
        live.gauges.steps += rows.steps;
        live.gauges.metres.insert(live.gauges.metres.end(), rows.metres.begin(), rows.metres.end());
    }
    if (Performance measured = live.job.stepping()->measured.get(); measured.periodSeconds > 0)
        m_state->workspace.setMeasured(std::move(measured));
}

void WaveResults::runEnded() {
    if (!m_state->live)
        return;
    const WaveSummary summary = m_state->live->job.stepping()->summary.get();
    if (summary.status.empty())
        return forgetRun();
    const std::shared_ptr<LiveRun> live = std::exchange(m_state->live, {});
    const std::shared_ptr<EndedRun> ended =
        share({live->folder, live->archive, m_state->versions, std::move(live->gauges), summary.steps,
               summary.status != "failed", summary.computeSeconds, live->job.stepping()->fields.get()});
    m_state->views->scene().endRun(ended->steps, ended->hasMaps, ended->last);
    m_state->setKept(ended, true);
}

bool WaveResults::busy() const {
    return m_state->saving.pending() || m_state->exports->busy();
}

bool WaveResults::runsOnHost() const {
    return m_state->live && m_state->live->job.stepping()->isOnHost;
}

bool WaveResults::leaveRunToHost() {
    if (runsOnHost())
        m_state->live->job.stepping()->leftToHost = true;
    return runsOnHost();
}

double WaveResults::unsavedSeconds() const {
    return m_state->kept && !m_state->kept->saved ? m_state->kept->computeSeconds : 0;
}

std::shared_ptr<UnsavedResults> WaveResults::unsaved() const {
    const State& state = *m_state;
    return state.live ? state.live->folder : state.kept && !state.kept->saved ? state.kept->folder : state.arriving;
}

void WaveResults::restore(const std::shared_ptr<UnsavedResults>& results) {
    m_state->arriving = results;
    m_state->restoring.start([results] { return readEndedRun(results); },
                             [this](EndedRun run) {
                                 std::exchange(m_state->arriving, {})->adopt();
                                 m_state->setKept(share(std::move(run)), false);
                                 m_state->match();
                             },
                             [this](const QString& reason) {
                                 m_state->arriving.reset();
                                 emit m_state->workspace.message(Severity::Error,
                                                                 "The results cannot be restored. " + reason);
                             });
}

bool WaveResults::showsRun() const {
    return m_state->showsKept;
}

void WaveResults::saveResults(const QString& folder) {
    if (!m_state->kept)
        return;
    m_state->saving.start(
        [run = m_state->kept, folder] {
            copyWaveResults(run->archive.folder, toPath(folder), *run->archive.model);
            return run->folder;
        },
        [this, folder](const std::shared_ptr<UnsavedResults>& copied) {
            copied->markSaved();
            if (m_state->kept && m_state->kept->folder == copied)
                m_state->kept->saved = true;
            emit m_state->workspace.resultsChanged();
            emit m_state->workspace.saved(folder);
            emit m_state->workspace.message(Severity::Note, "The results are in " + folder);
        },
        [this](const QString& reason) { emit m_state->workspace.message(Severity::Error, reason); });
}

} // namespace lamina::ui
