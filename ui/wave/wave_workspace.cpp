#include "ui/wave/wave_workspace.h"

#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "core/io/scenario_file.h"
#include "core/session/samples.h"
#include "core/wave/cell_size.h"
#include "core/wave/predictor.h"
#include "kernels/api/error.h"
#include "ui/shell/text.h"
#include "ui/shell/widgets.h"
#include "ui/wave/map_view.h"
#include "ui/wave/property_form.h"
#include "ui/wave/scenario_list.h"
#include "ui/wave/scenario_tool.h"

#include <QAction>
#include <QFileDialog>
#include <QMessageBox>
#include <QScopedValueRollback>
#include <QTimer>

#include <algorithm>
#include <cmath>
#include <set>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;

/// Stands in for a run that was asked for while the last edit was still being applied.
class AwaitModel final : public Job {
    void run(RunContext& context) override {
        context.progress.set({"Preparing the scenario"});
        while (context.control.await() != RunControl::Permit::Stop)
            context.control.rest(1);
    }
};

/// A scenario or a relief file, and perhaps a table of subfaults to go with it.
wave::Scenario scenarioFrom(const QStringList& files) {
    std::vector<std::filesystem::path> tables;
    std::vector<std::filesystem::path> others;
    for (const QString& name : files) {
        const std::filesystem::path file = std::filesystem::absolute(toPath(name));
        (io::extensionOf(file) != ".toml" && io::looksLikeFaultTable(file) ? tables : others).push_back(file);
    }
    if (others.empty())
        throw InputError("A fault model needs a sea to lie under. Open a bathymetry file or a scenario first.");
    if (others.size() > 1 || tables.size() > 1)
        throw InputError("Open one scenario or bathymetry file at a time, with at most one fault model.");
    wave::Scenario scenario =
        io::extensionOf(others[0]) == ".toml" ? io::readScenario(others[0]) : scenarioOver(others[0]);
    if (!tables.empty())
        scenario.source = {.faultTable = tables[0]};
    return scenario;
}

/// A great earthquake, or the largest that leaves room round it.
double startingMagnitude(const Grid& grid) {
    const double roomKm =
        wave::unitSize(grid, 0).north * std::min(grid.nx * grid.cellLon, grid.ny * grid.cellLat) / 4000;
    double magnitude = 8.5;
    while (magnitude > 6 && wave::typicalThrust({}, magnitude).lengthKm > roomKm)
        magnitude -= 0.5;
    return magnitude;
}

/// A nest that floods, round a point of the finest layer there, on that layer's relief.
wave::Layer nestAt(const WaveModel& model, wave::LonLat position) {
    constexpr int ratio = 4;
    const std::size_t parent = model.finestLayerAt(position);
    const Grid& grid = model.grid(parent);
    const Cell cell = wave::nearestCell(grid, position);
    const int half = std::clamp(std::min(grid.nx, grid.ny) / 10, 2, 25);
    const CellWindow window = wave::clipNest(grid, {cell.i - half, cell.j - half, 2 * half + 1, 2 * half + 1});
    wave::Layer nest{.name = "",
                     .bathymetry = model.scenario.layers[parent].bathymetry,
                     .equations = Equations::Nonlinear,
                     .parent = model.scenario.layers[parent].name,
                     .ratio = ratio};
    nest.bathymetry.extent = wave::outerExtent(wave::nestGrid(grid, window, 1));
    nest.bathymetry.cellSize.reset();
    for (std::size_t number = model.layers.size();
         nest.name.empty() || std::ranges::count(model.scenario.layers, nest.name, &wave::Layer::name) > 0; ++number)
        nest.name = "nest" + std::to_string(number);
    return nest;
}

/// With all that nests in it.
void removeNest(std::vector<wave::Layer>& layers, std::size_t index) {
    std::set<std::string> removed{layers[index].name};
    for (const wave::Layer& layer : layers)
        if (removed.contains(layer.parent))
            removed.insert(layer.name);
    std::erase_if(layers, [&](const wave::Layer& layer) { return removed.contains(layer.name); });
}

} // namespace

void WaveWorkspace::open(const QStringList& files) {
    if (m_model) {
        wave::Scenario scenario = m_scenario;
        scenario.source = {.faultTable = std::filesystem::absolute(toPath(files.front()))};
        arm(nullptr);
        editScenario("Replace Source", std::move(scenario));
        showPart({Kind::Source});
        QTimer::singleShot(0, this, &Workspace::opened);
        return;
    }
    const auto show = [this](std::shared_ptr<const WaveModel> model) {
        m_savedScenario = m_scenario = model->scenario;
        showLayers();
        setModel(std::move(model));
        emit opened();
        QTimer::singleShot(0, this, [this] { emit panelRequested("gauges"); }); // Once the window shows the views.
        reportProblems(nullptr);
        if (m_scenario.source.empty())
            arm(m_addFault);
    };
    m_preparing.start([files] { return prepareWave(scenarioFrom(files)); }, show,
                      [this](const QString& reason) { emit openFailed(reason); });
}

bool WaveWorkspace::accepts(const QStringList& files) const {
    return m_model && files.size() == 1 && io::extensionOf(toPath(files[0])) != ".toml" &&
           io::looksLikeFaultTable(toPath(files[0]));
}

std::shared_ptr<Job> WaveWorkspace::makeJob() {
    m_form->commit();
    if (m_preparing.pending())
        return std::make_shared<AwaitModel>();
    if (!m_modelError.isEmpty())
        throw InputError(m_modelError.toStdString());
    return m_results.makeJob();
}

void WaveWorkspace::editScenario(const QString& text, wave::Scenario scenario) {
    edit(text, m_scenario, std::move(scenario), [this](wave::Scenario edited) {
        edited.file = m_scenario.file; // Saving is not undone.
        setScenario(std::move(edited));
    });
}

void WaveWorkspace::setScenario(wave::Scenario scenario) {
    emit runObsolete();
    m_results.forgetRun();
    outdateRuns();
    m_predicting.cancel();
    m_scenario = std::move(scenario);
    showLayers();
    m_preparing.start([scenario = m_scenario, earlier = m_model,
                       placed = placement()] { return prepareWave(scenario, earlier.get(), placed); },
                      [this](std::shared_ptr<const WaveModel> model) {
                          const std::shared_ptr<const WaveModel> earlier = m_model;
                          setModel(std::move(model));
                          reportProblems(earlier.get());
                          if (run()) {
                              emit runObsolete();
                              emit runRequested();
                          }
                      },
                      [this](const QString& reason) {
                          m_modelError = reason;
                          emit runObsolete();
                          emit message(Severity::Error, reason);
                      });
    // Later, because the list may be in the midst of the click that ended the edit.
    QTimer::singleShot(0, this, [this] {
        m_list->setScenario(m_scenario, m_model->scenario == m_scenario ? m_model.get() : nullptr);
        showPart(m_part);
    });
    showPart(m_part);
}

void WaveWorkspace::setModel(std::shared_ptr<const WaveModel> model) {
    m_model = std::move(model);
    m_modelError.clear();
    setTitle(m_model->title().c_str());
    m_results.setModel(m_model);
    m_list->setScenario(m_scenario, m_model.get());
    showPart(m_part);
    predict();
}

/// Layers keep their devices through an edit.
void WaveWorkspace::showLayers() {
    std::vector<PlacedLayer> shown;
    Placement kept;
    for (const wave::Layer& layer : m_scenario.layers) {
        QString detail =
            layer.equations == Equations::Linear ? "Linear equations" : "Nonlinear equations, with flooding";
        if (!layer.parent.empty())
            detail += QString(", %1 times finer than %2").arg(QString::number(layer.ratio), layer.parent.c_str());
        shown.push_back({layer.name.c_str(), layer.parent.empty() ? "Grid" : "Nest", detail});
        const auto before = std::ranges::find(layers(), shown.back().name, &PlacedLayer::name);
        kept.push_back(before == layers().end() ? Assignment{} : placement()[before - layers().begin()]);
    }
    const QScopedValueRollback replacing(m_replacingLayers, true);
    setLayers(std::move(shown), std::move(kept));
}

void WaveWorkspace::predict() {
    if (m_model->steps == 0)
        return setPredictor(nullptr, "The scenario cannot run yet.");
    setPace({m_model->setup.stepSeconds, "× real time", "step"});
    setPredictor(nullptr, "Timing the devices…");
    m_predicting.start([model = m_model] { return wave::makePredictor(model->setup); },
                       [this](std::shared_ptr<const Predictor> predictor) { setPredictor(std::move(predictor)); },
                       [this](const QString& reason) { setPredictor(nullptr, reason); });
}

/// Only those that are new, so that an edit does not repeat old ones. The lack of a source has its prompt on the map.
void WaveWorkspace::reportProblems(const WaveModel* earlier) {
    for (const std::string& note : m_model->notes)
        if (earlier && std::ranges::count(earlier->notes, note) == 0)
            emit message(Severity::Note, note.c_str());
    for (const std::string& warning : m_model->warnings)
        if (!earlier || std::ranges::count(earlier->warnings, warning) == 0)
            emit message(Severity::Warning, warning.c_str());
    const bool onlyLacksSource = m_scenario.source.empty() && m_model->steps > 0;
    if (!m_model->obstacle.empty() && !onlyLacksSource && (!earlier || earlier->obstacle != m_model->obstacle))
        emit message(Severity::Warning, m_model->obstacle.c_str());
}

void WaveWorkspace::showPart(ScenarioPart part) {
    if (part.kind == Kind::Fault && part.index >= m_scenario.source.faults.size())
        part = {Kind::Source};
    if (part.kind == Kind::Gauge && part.index >= m_scenario.gauges.size())
        part = {Kind::Gauges};
    if (part.kind == Kind::Layer && part.index >= m_scenario.layers.size())
        part = {Kind::Run};
    m_part = part;
    if (part.kind == Kind::Layer && currentLayer() != part.index)
        select({part.index}, part.index);
    m_list->setSelected(part);
    m_tool->setSelected(part);
    m_form->setProperties(part, propertiesOf(part, m_scenario, *m_model));
    m_remove->setEnabled(part.kind == Kind::Fault || part.kind == Kind::Gauge ||
                         (part.kind == Kind::Layer && part.index > 0) ||
                         (part.kind == Kind::Source && !m_scenario.source.empty()));
    if (part.kind == Kind::Gauge)
        m_results.revealGauge(part.index);
}

void WaveWorkspace::editProperty(const Property& property, const QString& text) {
    try {
        wave::Scenario scenario = m_scenario;
        property.set(scenario, text);
        editScenario("Change " + property.label, std::move(scenario));
    } catch (const InputError& error) {
        emit message(Severity::Error, error.what());
    }
    showPart(m_part);
}

void WaveWorkspace::arm(QAction* tool) {
    m_addNest->setChecked(tool == m_addNest);
    m_addFault->setChecked(tool == m_addFault);
    m_addGauge->setChecked(tool == m_addGauge);
    m_tool->setPrompt(tool == m_addFault   ? "Click the sea to place a fault, or open a table of subfaults."
                      : tool == m_addGauge ? "Click the sea to place a gauge."
                      : tool == m_addNest  ? "Click a coast to place a finer grid that floods it."
                                           : "");
}

void WaveWorkspace::place(wave::LonLat position) {
    m_form->commit();
    wave::Scenario scenario = m_scenario;
    if (m_addFault->isChecked()) {
        scenario.source.faults.push_back(wave::typicalThrust(position, startingMagnitude(m_model->grid())));
        editScenario("Add Fault", std::move(scenario));
        showPart({Kind::Fault, m_scenario.source.faults.size() - 1});
    } else if (m_addNest->isChecked()) {
        if (m_model->scenario.layers != m_scenario.layers)
            return emit message(Severity::Warning, "Mend or undo the last change to the layers before adding a nest.");
        scenario.layers.push_back(nestAt(*m_model, position));
        editScenario("Add Nest", std::move(scenario));
        showPart({Kind::Layer, m_scenario.layers.size() - 1});
    } else {
        std::string name;
        for (std::size_t number = scenario.gauges.size() + 1;
             name.empty() || std::ranges::count(scenario.gauges, name, &wave::Gauge::name) > 0; ++number)
            name = "Gauge " + std::to_string(number);
        scenario.gauges.push_back({name, position});
        editScenario("Add Gauge", std::move(scenario));
        showPart({Kind::Gauge, m_scenario.gauges.size() - 1});
    }
    arm(nullptr);
}

void WaveWorkspace::removeSelected() {
    m_form->commit();
    wave::Scenario scenario = m_scenario;
    const auto index = static_cast<std::ptrdiff_t>(m_part.index);
    if (m_part.kind == Kind::Gauge)
        scenario.gauges.erase(scenario.gauges.begin() + index);
    else if (m_part.kind == Kind::Fault)
        scenario.source.faults.erase(scenario.source.faults.begin() + index);
    else if (m_part.kind == Kind::Layer)
        removeNest(scenario.layers, m_part.index);
    else
        scenario.source = {};
    editScenario("Remove", std::move(scenario));
}

bool WaveWorkspace::saveScenario(const QString& file) try {
    m_form->commit();
    io::writeScenario(toPath(file), m_scenario);
    m_scenario.file = std::filesystem::absolute(toPath(file));
    m_savedScenario = m_scenario;
    emit saved(file);
    return true;
} catch (const std::exception& error) {
    emit message(Severity::Error, error.what());
    return false;
}

bool WaveWorkspace::askAndSaveScenario(bool alwaysAsk) {
    std::error_code ignored;
    const bool sample =
        std::filesystem::equivalent(m_scenario.file.parent_path(), samplesFolder() / "tsunami", ignored);
    if (!alwaysAsk && !m_scenario.file.empty() && !sample)
        return saveScenario(toQString(m_scenario.file));
    QFileDialog dialog(m_map, "Save Scenario", lastFolder(), "Scenarios (*.toml)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("toml");
    dialog.selectFile(
        toQString((m_scenario.file.empty() ? m_scenario.layers.front().bathymetry.file : m_scenario.file).stem()) +
        ".toml");
    if (dialog.exec() != QDialog::Accepted)
        return false;
    rememberFolderOf(dialog.selectedFiles().front());
    return saveScenario(dialog.selectedFiles().front());
}

bool WaveWorkspace::mayClose() {
    m_form->commit();
    if (m_scenario == m_savedScenario)
        return true;
    const auto answer = QMessageBox::question(m_map, "Unsaved Changes", "Save the changes to this scenario?",
                                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && askAndSaveScenario(false));
}

} // namespace lamina::ui
