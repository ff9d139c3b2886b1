#include "ui/net/inspect/item_viewer.h"

#include "core/session/net/boards.h"
#include "core/session/net/ports.h"
#include "ui/net/workspace.h"

namespace lamina::ui {

ItemViewer::ItemViewer(NetWorkspace& workspace) : m_workspace(workspace) {
    connect(&workspace, &Workspace::selectionChanged, this, [this] {
        if (std::exchange(m_layer, m_workspace.currentLayer()) != m_workspace.currentLayer())
            watchCurrentLayer();
    });
}

bool ItemViewer::waiting() const {
    return m_awaitingSideRun || m_analysis.pending() || (m_job && (!m_workspace.run() || !m_inspection.features));
}

void ItemViewer::follow(std::shared_ptr<NetJob> job) {
    dropSideRun();
    m_job = std::move(job);
    m_job->watch(m_layer);
    m_following = m_hasRun = true;
    m_timer.start();
    emit itemChanged();
    emit inspectionChanged();
}

void ItemViewer::choose(int row, std::size_t part) {
    if (row == m_row && part == m_part)
        return;
    m_row = row;
    m_part = part;
    m_following = false;
    refresh();
    emit itemChanged();
}

void ItemViewer::setFollowing(bool following) {
    m_following = following;
    emit itemChanged();
}

void ItemViewer::setResultEnlarged(bool enlarged) {
    if (!std::exchange(m_resultEnlarged, enlarged) && enlarged &&
        (m_inspection.picture.image.isNull() || m_analysis.pending()))
        reread();
}

void ItemViewer::setQuery(std::optional<QPointF> place) {
    if (!m_inspection.attention)
        return;
    attendFrom(m_inspection, m_query = place);
    emit inspectionChanged();
}

void ItemViewer::reread() {
    m_rereadWanted = m_analysis.pending();
    if (!m_rereadWanted && m_inspection.outputs)
        analyse([inspection = m_inspection] { return inspection; });
}

void ItemViewer::forgetRuns() {
    dropSideRun();
    m_job.reset();
    m_hasRun = false;
    emit inspectionChanged();
}

void ItemViewer::reset() {
    m_job.reset();
    m_row = m_workspace.setup().inputs->files.empty() ? -1 : 0;
    m_part = 0;
    m_layer = m_workspace.currentLayer();
    m_inspection = {};
    m_query.reset();
    refresh();
    emit itemChanged();
}

void ItemViewer::dropSideRun() {
    m_sideRun.drop();
    m_sideJob.reset();
    m_awaitingSideRun = false;
}

void ItemViewer::refresh() {
    if (!m_workspace.run())
        m_job.reset(); // Its last frame is out of date.

    dropSideRun();
    m_analysis.cancel();
    if (m_row >= 0)
        m_hasRun ? startSideRun() : preview();
    emit inspectionChanged();
}

void ItemViewer::watchCurrentLayer() {
    if (m_job)
        m_job->watch(m_layer);
    if (m_job && m_following && !m_sideJob) {
        if (Run* run = m_workspace.run())
            run->context().control.nudge();
    } else if (m_sideJob) {
        m_sideJob->watch(m_layer);
        m_sideRun.get()->context().control.nudge();
        m_awaitingSideRun = true;
        m_timer.start();
    } else if (m_hasRun && m_row >= 0) {
        startSideRun();
    }
}

NetSettings ItemViewer::itemSettings() const {
    const std::vector<InputFile>& files = m_workspace.setup().inputs->files;
    NetSettings settings = m_workspace.settings();
    settings.batch = 1;
    settings.autoBatch = false;
    settings.inputs.clear();
    if (m_row < 0)
        return settings;
    // A model with several inputs takes that many tensors in a row.
    const std::size_t group = filesPerItem(*m_workspace.model(), settings, files[m_row].kind == InputKind::Tensor);
    const std::size_t first = static_cast<std::size_t>(m_row) / group * group;
    for (std::size_t index = first; index < std::min(first + group, files.size()); ++index)
        settings.inputs.push_back(files[index].file);
    if (files[first].kind != InputKind::Tensor)
        settings.onlyFrame = m_part;
    return settings;
}

void ItemViewer::startSideRun() {
    NetSettings settings = itemSettings();
    if (placedBoard(settings)) // It runs nothing, but its maps would be the same anywhere.
        settings.placement.clear();
    settings.results = {}; // The outputs are read again here, where a task that does not fit can be changed.
    m_sideJob = std::make_shared<NetJob>(m_workspace.model(), settings);
    m_sideJob->watch(m_layer);
    m_sideRun.start(m_sideJob, Run::Start::OneStep);
    m_awaitingSideRun = true;
    m_timer.start();
}

void ItemViewer::poll() {
    if (m_analysis.pending()) // Leaving a frame unread tells its job to make no more.
        return;
    if (m_job)
        pollRun();
    if (m_awaitingSideRun && !m_analysis.pending())
        pollSideRun();
    if (!m_job && !m_awaitingSideRun)
        m_timer.stop();
}

void ItemViewer::pollRun() {
    const Run* run = m_workspace.run();
    NetFrame frame;
    const bool arrived = m_job->frames.take(frame);
    const bool stepped = arrived && run && run->state() == RunState::Paused && m_lastItemOfRun != frame.result.item;
    const bool shown = arrived && (m_following || stepped);
    if (arrived)
        m_lastItemOfRun = frame.result.item;
    if (shown) {
        dropSideRun();
        m_following = true;
        m_row = m_workspace.inputs().rowOf(frame.result.file);
        m_part = frame.result.part;
        emit itemChanged();
    }
    if (!run) {
        m_job.reset();
        // The layer may have been chosen too late for the run's last frame.
        const bool stale = shown ? frame.layer != m_layer : m_inspection.features && m_inspection.layer != m_layer;
        if (stale && !m_sideJob)
            startSideRun();
        emit itemChanged();
        emit inspectionChanged();
    }
    if (shown)
        analyse(std::move(frame));
}

void ItemViewer::pollSideRun() {
    const Run& run = *m_sideRun.get();
    NetFrame frame;
    if (m_sideJob->frames.take(frame)) {
        m_awaitingSideRun = frame.layer != m_layer;
        return analyse(std::move(frame));
    }
    const std::string error = run.error();
    for (const NetResult& result : m_sideJob->results.drain()) {
        if (!result.error.empty()) {
            dropSideRun();
            return publish({result});
        }
    }
    if (!error.empty()) {
        dropSideRun();
        preview(error);
    }
}

void ItemViewer::preview(const std::string& error) {
    const InputFile& input = m_workspace.setup().inputs->files[static_cast<std::size_t>(m_row)];
    const Inspection bare{{.file = input.file, .name = input.name, .error = error}};
    m_analysis.start(
        [bare, model = m_workspace.model(), preprocessing = m_workspace.setup().preprocessing] {
            Inspection inspection = bare;
            const std::filesystem::path& file = bare.result.file;
            inspection.input = toImage(model ? previewInput(*model, file, preprocessing) : thumbnail(file, 512));
            return inspection;
        },
        [this](Inspection inspection) { publish(std::move(inspection)); },
        [this, bare](const QString& reason) {
            Inspection inspection = bare;
            inspection.result.error = reason.toStdString();
            publish(std::move(inspection));
        });
}

void ItemViewer::analyse(NetFrame frame) {
    analyse([frame = std::make_shared<NetFrame>(std::move(frame)), model = m_workspace.model()] {
        return inspect(std::move(*frame), *model);
    });
}

void ItemViewer::analyse(std::function<Inspection()> source) {
    const NetSetup& setup = m_workspace.setup();
    m_analysis.start(
        [source = std::move(source), model = m_workspace.model(), enlarged = m_resultEnlarged,
         settings =
             NetSettings{.preprocessing = setup.preprocessing, .labels = setup.labels, .results = setup.results}] {
            Inspection inspection = source();
            readResults(inspection, *model, settings, enlarged);
            return inspection;
        },
        [this](Inspection inspection) {
            if (!m_workspace.run() && !m_rereadWanted && !m_awaitingSideRun)
                m_workspace.inputs().addResults({inspection.result});
            if (inspection.attention && m_query)
                attendFrom(inspection, m_query);
            publish(std::move(inspection));
        },
        [this](const QString& reason) { emit m_workspace.message(Severity::Error, reason); });
}

void ItemViewer::publish(Inspection inspection) {
    m_inspection = std::move(inspection);
    if (m_rereadWanted)
        reread();
    emit inspectionChanged();
}

} // namespace lamina::ui
