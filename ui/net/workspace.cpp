#include "ui/net/workspace.h"

#include "core/device/devices.h"
#include "core/session/net/blocks.h"
#include "core/session/net/boards.h"
#include "core/session/net/sample.h"
#include "core/session/net_tools/profile.h"
#include "kernels/api/error.h"
#include "ui/net/commands.h"
#include "ui/net/graph/layer_table.h"
#include "ui/net/graph/panel.h"
#include "ui/net/inspect/centre_view.h"
#include "ui/net/inspect/film_strip.h"
#include "ui/net/inspect/preprocessing_panel.h"
#include "ui/net/preprocessing_question.h"
#include "ui/net/tuning/cuts/panel.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/lanes.h"
#include "ui/workspace/run_slot.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QMenu>

namespace lamina::ui {
namespace {

/// In a shorter run, filling the pipeline and the caches takes much of the time.
constexpr int fewestSteadyBatches = 20;

/// The times of one of a batch's equal parts. Its latency is still the whole's.
Performance perPart(Performance whole, double parts) {
    whole.periodSeconds /= parts;
    for (StagePerformance& stage : whole.stages) {
        stage.computeSeconds /= parts;
        stage.copySeconds /= parts;
    }
    for (DevicePerformance& device : whole.devices)
        device.busySeconds /= parts;
    return whole;
}

std::vector<PlacedLayer> placedLayersOf(const NetModel& model) {
    std::vector<PlacedLayer> layers;
    for (const LayerInfo& layer : model.layers) {
        const QString op = QString::fromStdString(layer.op);
        QString detail = op + "  " + describeShape(model, layer);
        if (layer.parameters > 0)
            detail += "\nParameters: " + formatCount(static_cast<double>(layer.parameters));
        if (layer.macs > 0)
            detail += "\nMACs: " + formatCount(static_cast<double>(layer.macs));
        const QString kind = op.section('.', -1).replace("Normalization", "Norm").replace("Average", "Avg");
        layers.push_back({QString::fromStdString(layer.name), kind, detail, static_cast<double>(layer.macs),
                          static_cast<double>(layer.parameters)});
        if (layer.supported && !layer.foreign.empty()) {
            layers.back().onlyDevice = QString::fromStdString(onnxDeviceId());
            layers.back().whyOnly = "Only ONNX Runtime runs " + QString::fromStdString(layer.foreign) + '.';
        }
    }
    return layers;
}

} // namespace

NetWorkspace::NetWorkspace() : m_viewer(*this) {
    connect(this, &Workspace::placementChanged, this, [this] {
        m_verifier.forget();
        if (run() && m_job && m_repeat && m_exportFolder.isEmpty())
            emit runRequested();
        else if (!m_viewer.waiting())
            m_viewer.dropSideRun();
    });
    connect(&m_sideTask, &SideTask::message, this, &Workspace::message);
    connect(&m_sideTask, &SideTask::starting, this, [this](SideTask::Kind kind) {
        if (run() && kind == SideTask::Kind::Timed)
            run()->context().control.stop();
        emit messagesObsolete();
    });
    connect(this, &Workspace::placementChanged, this, &NetWorkspace::showTitle);
    connect(this, &Workspace::pinsChanged, this, &NetWorkspace::showTitle);
    connect(this, &NetWorkspace::setupChanged, this, &NetWorkspace::showTitle);
    connect(this, &Workspace::saved, this, &NetWorkspace::showTitle);
    connect(this, &Workspace::saved, this, [this] {
        if (m_onlyPlanFailed)
            m_reloadFailure.clear();
    });
}

WorkspaceViews NetWorkspace::createViews() {
    WorkspaceViews views{widgetOf(vbox({new PreprocessingQuestion(*this), {new CentreView(*this), 1}}, {}, 0)),
                         {{"graph", "Graph", new GraphPanel(*this), Qt::LeftDockWidgetArea, 5},
                          {"inputs", "Inputs", new FilmStrip(*this), Qt::LeftDockWidgetArea, 3},
                          {"preprocessing", "Preprocessing", new PreprocessingPanel(*this), Qt::RightDockWidgetArea},
                          {"cuts", "Cuts", new CutPanel(*this), Qt::BottomDockWidgetArea},
                          {"layers", "Layers", new LayerTable(*this), Qt::BottomDockWidgetArea}}};
    m_centre = views.centre;
    addNetCommands(*this, views);
    return views;
}

bool NetWorkspace::accepts(const QStringList& files) const {
    return std::ranges::none_of(files, [](const QString& file) { return roleOf(file) == NetFileRole::None; });
}

QStringList NetWorkspace::files() const {
    QStringList all;
    if (m_model)
        all << (m_plan.file().isEmpty() ? toQString(m_model->file) : m_plan.file());
    if (m_plan.file().isEmpty() && !m_setup.labelsFile.empty())
        all << toQString(m_setup.labelsFile);
    if (m_setup.inputs->sources.size() <= 500) // More would bloat the settings file.
        for (const std::filesystem::path& source : m_setup.inputs->sources)
            all << toQString(source);
    return all;
}

void NetWorkspace::open(const QStringList& files) {
    const auto replacesModel = [](const QString& file) {
        return roleOf(file) == NetFileRole::Model || roleOf(file) == NetFileRole::Plan;
    };
    if (std::ranges::any_of(files, replacesModel) && !mayClose())
        return emit openFailed({});
    m_loader.start([files, present = NetOpening{m_model, m_setup}] { return openNetFiles(files, present); },
                   [this](NetOpening opening) {
                       adopt(std::move(opening));
                       emit opened();
                   },
                   [this](const QString& reason) { emit openFailed(reason); });
}

void NetWorkspace::adopt(NetOpening opening) {
    if (m_model && opening.model && opening.model->source == m_model->source) {
        const bool moreInputs = opening.setup.inputs != m_setup.inputs;
        m_versions.include(opening.versions);
        const auto firstNew = static_cast<int>(m_setup.inputs->files.size());
        editSetup(moreInputs ? "Add inputs" : "Choose labels", [&](NetSetup& setup) {
            setup.inputs = opening.setup.inputs;
            setup.labelsFile = opening.setup.labelsFile;
            setup.labels = opening.setup.labels;
        });
        if (firstNew < m_inputs.rowCount() && !run())
            m_viewer.choose(firstNew);
        if (opening.profile)
            m_profiler.use(opening.profile);
        return;
    }
    replaceModel(std::move(opening), false);
}

void NetWorkspace::replaceModel(NetOpening opening, bool keepsPlan) {
    emit runObsolete();
    m_reloader.cancel();
    m_describer.cancel();
    m_reloadFailure.clear();
    m_versions = std::move(opening.versions);
    undoStack().clear();
    m_viewer.forgetRuns();
    m_verifier.forget();
    forgetRuns();
    m_model = std::move(opening.model);
    m_setup = std::move(opening.setup);

    m_inputs.setInputs(m_setup.inputs);
    m_inputs.setLabels(m_setup.labels);
    setLayers(m_model ? placedLayersOf(*m_model) : std::vector<PlacedLayer>(),
              m_model ? blocksOf(*m_model) : flatTree(0), std::move(opening.placement), std::move(opening.pinned));
    if (!keepsPlan) {
        m_plan.reset(opening.planFile);
        setDocument(std::move(opening.document));
    }
    m_viewer.reset();
    emit setupChanged();
    m_profiler.use(opening.profile);
    for (const QString& warning : opening.warnings)
        emit message(Severity::Warning, warning);
    if (m_model && !m_model->problem.empty())
        emit message(Severity::Warning, QString::fromStdString(m_model->problem));
}

void NetWorkspace::describeAnew() {
    if (!m_model)
        return;
    m_describer.start([model = m_model, now = settings()] { return describedFor(model, now); },
                      [this](std::shared_ptr<const NetModel> model) {
                          if (model == m_model)
                              return;
                          const LayerSet selected = selection();
                          const std::size_t current = currentLayer();
                          m_model = std::move(model);
                          setLayers(placedLayersOf(*m_model), blocksOf(*m_model), placement(), pinned());
                          select(selected, current);
                          m_profiler.reload();
                          emit setupChanged();
                          if (m_model->sizeIsWrong)
                              emit message(Severity::Warning, QString::fromStdString(m_model->problem));
                      },
                      [this](const QString& reason) { emit message(Severity::Error, reason); });
}

void NetWorkspace::showTitle() {
    if (!m_plan.file().isEmpty())
        setTitle(QFileInfo(m_plan.file()).fileName(), m_plan.edited());
    else if (m_model && !m_model->settingsFiles.empty() && m_model->file.stem() == "model")
        setTitle(toQString(m_model->settingsFiles.front().parent_path().filename()));
    else
        setTitle(m_model ? toQString(m_model->file.filename()) : "No model");
}

void NetWorkspace::editSetup(const QString& text, const std::function<void(NetSetup&)>& change) {
    NetSetup after = m_setup;
    change(after);
    edit(text, m_setup, std::move(after), [this](const NetSetup& setup) { applySetup(setup); });
}

void NetWorkspace::applySetup(const NetSetup& setup) {
    const NetSetup before = std::exchange(m_setup, setup);
    const bool otherInputs = setup.inputs != before.inputs;
    const bool otherResults = setup.preprocessing != before.preprocessing || setup.precision != before.precision ||
                              setup.kernels != before.kernels || setup.namedInputs != before.namedInputs;
    const bool otherWork =
        otherInputs || otherResults || setup.batch != before.batch || setup.autoBatch != before.autoBatch;
    const bool otherReading = setup.results != before.results;
    // An export keeps the task and limits that it began with. One from a camera is kept, and not begun again.
    const bool exporting = !m_exportFolder.isEmpty();
    const bool obsolete = run() && (otherWork || (otherReading && m_job && !exporting));
    const bool restart =
        obsolete && m_job && run()->state() == RunState::Running && !(exporting && hasCamera(before.inputs->sources));
    if (obsolete)
        emit runObsolete();
    m_inputs.setLabels(setup.labels);
    if (otherInputs) {
        m_inputs.setInputs(setup.inputs);
        m_viewer.reset();
    } else if (otherResults) {
        m_inputs.clearResults();
        m_viewer.refresh();
    } else if (otherReading || setup.labels != before.labels) {
        if (otherReading)
            m_inputs.clearResults();
        m_viewer.reread();
    }
    if (otherInputs || setup.preprocessing != before.preprocessing || setup.namedInputs != before.namedInputs)
        describeAnew();
    if (otherWork) {
        outdateRuns();
        m_verifier.forget();
        m_profiler.reload();
    } else if (setup.boards != before.boards || setup.links != before.links) {
        m_profiler.reload();
    } else if (setup.budgets != before.budgets) {
        emit costsChanged(); // The lanes weigh their memory anew.
    }
    emit setupChanged();
    if (restart && !setup.inputs->files.empty())
        exportResults(m_exportFolder, m_exported); // With no folder, a plain run.
}

void NetWorkspace::setRepeat(bool repeat) {
    m_repeat = repeat;
    if (run() && m_job && m_exportFolder.isEmpty())
        emit runRequested();
}

void NetWorkspace::pinKernel(const LayerSet& layers, const std::string& kernel) {
    const QString text = kernel.empty() ? "Unpin the kernel of " : "Pin " + QString::fromStdString(kernel) + " to ";
    editSetup(text + describeLayers(layers), [&](NetSetup& setup) {
        for (const std::size_t layer : layers) {
            if (kernel.empty())
                setup.kernels.erase(layer);
            else
                setup.kernels[layer] = kernel;
        }
    });
}

void NetWorkspace::addLayerCommands(QMenu& menu) {
    menu.addSeparator();
    menu.addAction("Compare Kernels", this, &Workspace::labRequested)
        ->setEnabled(runnable() && m_model->layers[currentLayer()].macs > 0);
    LayerSet pinnedKernels = selection();
    std::erase_if(pinnedKernels, [this](std::size_t layer) { return !m_setup.kernels.contains(layer); });
    menu.addAction("Unpin Kernel", this, [=, this] { pinKernel(pinnedKernels, {}); })
        ->setEnabled(!pinnedKernels.empty());
}

NetSettings NetWorkspace::settings() const {
    return {.inputs = m_setup.inputs->sources,
            .placement = placement(),
            .precision = m_setup.precision,
            .batch = m_setup.batch,
            .preprocessing = m_setup.preprocessing,
            .labels = m_setup.labels,
            .watched = true,
            .pinned = pinned(),
            .budgets = m_setup.budgets,
            .boards = m_setup.boards,
            .kernels = m_setup.kernels,
            .results = m_setup.results,
            .namedInputs = m_setup.namedInputs,
            .autoBatch = m_setup.autoBatch,
            .links = m_setup.links};
}

bool NetWorkspace::usesCamera() const {
    return !m_setup.inputs->files.empty() && m_setup.inputs->files[0].kind == InputKind::Camera;
}

bool NetWorkspace::runnable() const {
    return m_model && !m_model->layers.empty() && std::ranges::all_of(m_model->layers, &LayerInfo::supported);
}

QString NetWorkspace::describeSettings() const {
    return QString("%1, batch %2%3")
        .arg(QString::fromUtf8(toString(m_setup.precision)))
        .arg(m_job && settings().choosesBatch() ? "auto" : QString::number(m_setup.batch))
        .arg(m_job ? ", with inputs" : "");
}

std::uint64_t NetWorkspace::budgetOf(const DeviceInfo& device) const {
    return memoryLimit(device, m_setup.budgets);
}

void NetWorkspace::measure() {
    m_measureRequest = true;
    emit runRequested();
}

void NetWorkspace::exportResults(const QString& folder, SavedFiles saved) {
    m_exported = saved;
    m_exportRequest = folder;
    emit runRequested();
}

std::shared_ptr<Job> NetWorkspace::makeJob() {
    if (m_reloader.pending()) {
        m_job.reset();
        m_measureJob.reset();
        return standInJob("Reading the model again");
    }
    QString folder = std::exchange(m_exportRequest, {});
    bool measuring = std::exchange(m_measureRequest, false);
    if (run() && !measuring && folder.isEmpty()) { // A restart does again what the live run does.
        measuring = !m_job;
        folder = m_exportFolder;
    }
    if (!m_reloadFailure.isEmpty())
        throw InputError(m_reloadFailure.toStdString());
    if (!m_model)
        throw InputError("There is no model to run. Open an ONNX file, or drop one here.");
    checkRunnable(*m_model, settings());
    if (m_setup.inputs->files.empty() && !measuring)
        throw InputError("There is no input to run. Add images, a folder, a video or tensors.");
    requireRealPlacement(settings());
    if (m_sideTask.active(SideTask::Kind::Timed))
        m_sideTask.stop();
    m_measureJob = measuring ? std::make_shared<MeasureJob>(m_model, settings()) : nullptr;
    m_job.reset();
    if (measuring)
        return m_measureJob;
    NetSettings chosen = settings();
    chosen.outputFolder = toPath(folder);
    chosen.saved = folder.isEmpty() ? SavedFiles() : m_exported;
    chosen.repeat = m_repeat && folder.isEmpty();
    m_exportFolder = folder;
    m_job = std::make_shared<NetJob>(m_model, std::move(chosen));
    m_inputs.clearResults();
    m_viewer.follow(m_job);
    return m_job;
}

void NetWorkspace::poll() {
    if (m_job)
        m_inputs.addResults(m_job->results.drain());
    if (m_sinceMeasurement.seconds() > 0.5) // Slow enough to read.
        takeMeasurement();
}

void NetWorkspace::takeMeasurement() {
    m_sinceMeasurement.restart();
    if (!m_job) {
        if (Performance measured = m_measureJob ? m_measureJob->measured.get() : Performance();
            measured.periodSeconds > 0)
            setMeasured(std::move(measured));
        return;
    }
    NetSummary summary = m_job->summary.get();
    // Predictions, and so the panels, are for the batch that is set.
    const double chosen = std::max(static_cast<double>(summary.batch) / pace().workPerPeriod, 1.0);
    const double batches = static_cast<double>(summary.items) / (chosen * pace().workPerPeriod);
    summary.measured = perPart(std::move(summary.measured), chosen);
    if (summary.measured.periodSeconds <= 0 || batches < 1) // A part of a batch says nothing about a full one.
        return;
    if (batches < fewestSteadyBatches)
        summary.measured.bottleneck = "a short run; use Measure";
    setMeasured(std::move(summary.measured));
}

void NetWorkspace::runEnded(RunState outcome) {
    m_exportRequest.clear(); // Its run was stopped before it began.
    m_measureRequest = false;
    takeMeasurement();
    if (!m_job)
        return;
    const NetSummary summary = m_job->summary.get();
    if (summary.items == 0) { // A side run would only meet the same end.
        m_viewer.forgetRuns();
        m_viewer.refresh();
    }
    if (outcome != RunState::Failed && summary.failures > 0)
        emit message(Severity::Warning, countOf(summary.failures, "input") +
                                            " could not be read. The Inputs panel marks each, and says why.");
    if (outcome != RunState::Failed && !summary.byRank.empty() && !m_exportFolder.isEmpty())
        emit message(Severity::Note, QString("Wrote %1 to %2.").arg(countOf(summary.items, "result"), m_exportFolder));
    m_job.reset();
}

QString NetWorkspace::objection(const DeviceInfo& device) const {
    if (device.capabilities.fixedPoint && m_model &&
        std::ranges::count(m_model->layers, "QuantizeLinear", &LayerInfo::op) == 0)
        return "It needs fixed point: File > Quantise for FPGA.";
    return device.precisions.empty() ? "It cannot run networks." : "";
}

} // namespace lamina::ui
