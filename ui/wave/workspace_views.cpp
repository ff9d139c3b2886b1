// The workspace's widgets and actions, and what they show of the selection.

#include "core/session/scenario/estimate.h"
#include "ui/wave/edit/filters.h"
#include "ui/wave/edit/problem_list.h"
#include "ui/wave/edit/properties/form.h"
#include "ui/wave/edit/scenario_list.h"
#include "ui/wave/edit/scenario_tool.h"
#include "ui/wave/map/strip_marks.h"
#include "ui/wave/map/view.h"
#include "ui/wave/workspace.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QActionGroup>
#include <QFileDialog>
#include <QScopedValueRollback>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;
using Mode = ScenarioTool::Mode;

constexpr int windowReplayFrames = 240;

/// What is left of a selection after an edit.
ScenarioPart existing(ScenarioPart part, const wave::Scenario& scenario) {
    if (part.kind == Kind::Fault && part.index >= scenario.source.faults.size())
        return {Kind::Source};
    if (part.kind == Kind::Gauge && part.index >= scenario.gauges.size())
        return {Kind::Gauges};
    return part.kind == Kind::Layer && part.index >= scenario.layers.size() ? ScenarioPart{} : part;
}

} // namespace

WorkspaceViews WaveWorkspace::createViews() {
    connect(this, &Workspace::devicesChanged, this, [this] {
        if (m_check && !m_checking.pending() && !devices().empty() && !hostOf(devices().back().id).empty())
            predict();
    });
    m_form = new PropertyForm;
    m_problems = new ProblemList;
    WorkspaceViews views{.fileMenu = createFileMenu()};
    m_results.addViews(views);
    new StripMarks(m_results.map(), *this);
    m_tool = new ScenarioTool(m_results.map());
    views.panels.insert(views.panels.begin(),
                        {{"scenario", "Scenario", createScenarioPanel(), Qt::LeftDockWidgetArea, 2},
                         {"properties", "Properties", m_form, Qt::LeftDockWidgetArea, 3},
                         {"problems", "Problems", m_problems, Qt::BottomDockWidgetArea}});
    connectList();
    connectTool();
    connectProblems();
    return views;
}

QWidget* WaveWorkspace::createScenarioPanel() {
    m_list = new ScenarioList;
    m_tools = new QActionGroup(this);
    m_tools->setExclusionPolicy(QActionGroup::ExclusionPolicy::ExclusiveOptional);
    const auto addTool = [&](Mode mode, const QString& name, const QString& tip) {
        QAction* tool =
            makeAction(m_tools, (mode == Mode::Area ? "draw" : "add") + name, name, name.toLower(), name.left(1));
        tool->setToolTip(QString("%1 (%2)").arg(tip, name.left(1)));
        tool->setShortcutContext(Qt::WidgetWithChildrenShortcut); // Other panels have their own uses for letters.
        tool->setCheckable(true);
        connect(tool, &QAction::triggered, this,
                [=, this](bool checked) { m_tool->setMode(checked ? mode : Mode::Select); });
    };
    addTool(Mode::Area, "Area", "Drag out the part of the relief to model");
    addTool(Mode::Nest, "Nest", "Drag out a finer grid");
    addTool(Mode::Fault, "Fault", "Place a fault");
    addTool(Mode::Gauge, "Gauge", "Add gauges");

    m_remove = makeAction(this, "removePart", "Delete", "remove", QKeySequence::Delete);
    m_remove->setToolTip("Delete what is selected (Del)");
    m_remove->setShortcutContext(Qt::WidgetShortcut);
    m_results.map().addAction(m_remove);
    connect(m_remove, &QAction::triggered, this, &WaveWorkspace::removeSelected);
    QAction* zoom = makeAction(this, "zoomToPart", "Zoom to It", "fit");
    connect(zoom, &QAction::triggered, this, [this] { zoomTo(m_tool->scene().extentOf(m_part)); });
    m_list->addActions({zoom, m_remove, m_addFiles});
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);

    auto* panel = new QWidget;
    panel->setFocusProxy(m_list);
    for (QWidget* widget : std::initializer_list<QWidget*>{panel, m_problems, &m_results.map()})
        widget->addActions(m_tools->actions());
    flushColumn(panel, {toolRow(m_tools->actions() << m_addFiles << m_remove), m_list});
    return panel;
}

QList<QAction*> WaveWorkspace::createFileMenu() {
    m_addFiles = makeAction(this, "addFiles", "Add F&iles…", "add", Qt::CTRL | Qt::SHIFT | Qt::Key_O);
    m_addFiles->setIconText("Files");
    m_addFiles->setToolTip(
        "Add finer grids, a fault model, gauges or their records. They can also be dropped on the window");
    QAction* save = makeAction(this, "saveScenario", "&Save Scenario", "save", QKeySequence::Save);
    QAction* saveAs = makeAction(this, "saveScenarioAs", "Save Scenario &As…", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_S);
    connect(m_addFiles, &QAction::triggered, this, [this] {
        const QStringList kinds{"All files (*)", filters::grids, filters::faults, filters::gauges};
        emit openRequested(QFileDialog::getOpenFileNames(m_form, "Add Files", lastFolder(), kinds.join(";;")));
    });
    connect(save, &QAction::triggered, this, [this] { askAndSaveScenario(false); });
    connect(saveAs, &QAction::triggered, this, [this] { askAndSaveScenario(true); });
    QAction* ensemble = makeAction(this, "newEnsemble", "&New Ensemble of This Scenario…");
    connect(ensemble, &QAction::triggered, this, [this] {
        m_form->commit();
        if ((m_scenario.file.empty() || m_scenario != m_savedScenario) && !askAndSaveScenario(false))
            return;
        emit ensembleRequested(toQString(m_scenario.file),
                               !m_scenario.source.faults.empty() || !m_scenario.source.faultTable.empty());
    });
    return {m_addFiles, makeSeparator(this), save, saveAs, ensemble, makeSeparator(this)};
}

void WaveWorkspace::connectList() {
    const auto choose = [this](ScenarioPart part) {
        m_form->commit();
        showPart(part);
    };
    connect(m_list, &ScenarioList::partChosen, this, choose);
    connect(m_tool, &ScenarioTool::partChosen, this, choose);
    connect(m_list, &ScenarioList::partOpened, this,
            [this](ScenarioPart part) { zoomTo(m_tool->scene().extentOf(existing(part, m_scenario))); });
    connect(this, &Workspace::selectionChanged, this, [this] {
        if (m_modelled && !m_replacingLayers)
            showPart({Kind::Layer, currentLayer()});
    });
    connect(m_form, &PropertyForm::edited, this, &WaveWorkspace::editProperty);
}

void WaveWorkspace::connectTool() {
    connect(m_tool, &ScenarioTool::modeEnded, this, &WaveWorkspace::putToolsDown);
    connect(m_tool, &ScenarioTool::edited, this,
            [this](const Draft& draft) { editScenario(draft.action, draft.scenario, draft.part); });
    connect(m_tool, &ScenarioTool::drafted, this, [this](const Draft* draft) {
        if (!draft)
            showPart(m_part);
        else if (!draft->action.isEmpty())
            m_form->setProperties(draft->part, propertiesOf(draft->part, draft->scenario, model(), m_law));
    });
    connect(m_tool, &ScenarioTool::problemChosen, this, [this](std::size_t problem) {
        emit panelRequested("problems");
        m_problems->select(problem);
    });
}

void WaveWorkspace::connectProblems() {
    connect(m_problems, &ProblemList::problemChosen, this,
            [this](const WaveProblem& problem) { showPart(problem.part); });
    connect(m_problems, &ProblemList::problemOpened, this,
            [this](const WaveProblem& problem) { zoomTo(problem.place); });
    connect(m_problems, &ProblemList::fixChosen, this, [this](const WaveFix& fix, ScenarioPart part) {
        if (!fix.apply) {
            showPart(fix.asks == "origin_time" ? ScenarioPart{Kind::Gauges} : part);
            emit panelRequested("properties");
            // Other keys have their own names for labels.
            const QString key = QString(fix.asks.c_str()).replace('_', ' ');
            return m_form->ask(key == "faults" ? "Fault model" : key == "bathymetry" ? "Add relief" : capitalised(key));
        }
        wave::Scenario scenario = m_scenario;
        fix.apply(scenario);
        if (const std::size_t faults = scenario.source.faults.size(); faults > m_scenario.source.faults.size())
            part = {Kind::Fault, faults - 1};
        editScenario(fix.text.c_str(), std::move(scenario), part);
    });
    connect(m_problems, &ProblemList::frontChanged, m_tool, &ScenarioTool::showNotes);
    for (const auto changed : {&Workspace::predictorChanged, &Workspace::placementChanged})
        connect(this, changed, this, &WaveWorkspace::showSummary);
}

void WaveWorkspace::putToolsDown() {
    if (QAction* tool = m_tools->checkedAction())
        tool->setChecked(false);
    m_tool->setMode(Mode::Select);
}

void WaveWorkspace::showPart(ScenarioPart part) {
    m_part = part = existing(part, m_scenario);
    if (part.kind == Kind::Layer && currentLayer() != part.index) {
        const QScopedValueRollback choosing(m_replacingLayers, true);
        select({part.index}, part.index);
    }
    m_list->setSelected(part);
    m_tool->setSelected(part);
    m_tool->setLaw(m_law);
    m_form->setProperties(part, propertiesOf(part, m_scenario, model(), m_law));
    m_remove->setEnabled(part.kind == Kind::Fault || part.kind == Kind::Gauge ||
                         (part.kind == Kind::Layer && part.index > 0) ||
                         (part.kind == Kind::Gauges && !m_scenario.gauges.empty()) ||
                         (part.kind == Kind::Source && !m_scenario.source.empty()));
    if (part.kind == Kind::Gauge && part.index < model().scenario.gauges.size())
        m_results.revealGauge(part.index);
}

/// A point is shown among the cells round it.
void WaveWorkspace::zoomTo(const std::optional<wave::Extent>& extent) {
    if (!extent)
        return;
    wave::Extent shown = m_tool->scene().framed(*extent);
    if (shown.north - shown.south + shown.east - shown.west == 0) {
        const double margin = 20 * model().grid(model().finestLayerAt({shown.west, shown.south})).cellLat;
        shown = {shown.west - margin, shown.east + margin, shown.south - margin, shown.north + margin};
    }
    m_results.map().showExtent(shown);
}

void WaveWorkspace::showSummary() {
    if (!m_check || !runnable())
        return m_problems->setSummary(m_checking.pending() ? "Checking…" : "The scenario cannot run yet.");
    const WaveEstimate estimate = estimateWave(model(), windowReplayFrames);
    const std::string terms = wave::costlyTerms(model().physics);
    QStringList parts{QString::fromStdString(terms.empty() ? "Ready to run" : "Ready to run, with " + terms),
                      QString(roughBytes(estimate.memoryBytes()).c_str()) + " of memory",
                      QString("up to %1 of disk").arg(roughBytes(estimate.diskBytes).c_str())};
    if (predicted().periodSeconds > 0)
        parts << QString("%1 of computing (predicted)")
                     .arg(roughDuration(predicted().periodSeconds * model().steps).c_str());
    m_problems->setSummary(parts.join("  ·  "));
}

} // namespace lamina::ui
