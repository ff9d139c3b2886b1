// The workspace's widgets and actions. What they do is in wave_workspace.cpp.

#include "ui/shell/theme.h"
#include "ui/shell/widgets.h"
#include "ui/wave/map_view.h"
#include "ui/wave/property_form.h"
#include "ui/wave/scenario_list.h"
#include "ui/wave/scenario_tool.h"
#include "ui/wave/wave_workspace.h"

#include <QAction>
#include <QBoxLayout>
#include <QToolButton>

namespace lamina::ui {

WorkspaceViews WaveWorkspace::createViews() {
    m_form = new PropertyForm;
    WorkspaceViews views{.fileMenu = createFileMenu()};
    m_results.addViews(views);
    m_map = &m_results.map();
    m_tool = new ScenarioTool(*m_map);
    views.panels.insert(views.panels.begin(),
                        {{"scenario", "Scenario", createScenarioPanel()}, {"properties", "Properties", m_form}});
    connectViews();
    return views;
}

QWidget* WaveWorkspace::createScenarioPanel() {
    m_list = new ScenarioList;
    m_addNest = makeAction(this, "addNest", "Nest", "add");
    m_addNest->setToolTip("Add a finer grid, by a click on the map");
    m_addFault = makeAction(this, "addFault", "Fault", "add");
    m_addFault->setToolTip("Add a fault, by a click on the map");
    m_addGauge = makeAction(this, "addGauge", "Gauge", "add");
    m_addGauge->setToolTip("Add a gauge, by a click on the map");
    m_remove = makeAction(this, "removePart", "Remove", "remove", QKeySequence::Delete);
    m_remove->setShortcutContext(Qt::WidgetShortcut);
    m_list->addAction(m_remove);
    m_map->addAction(m_remove);
    connect(m_remove, &QAction::triggered, this, &WaveWorkspace::removeSelected);

    auto* buttons = new QHBoxLayout;
    buttons->setContentsMargins(4, 3, 4, 3);
    for (QAction* tool : {m_addNest, m_addFault, m_addGauge}) {
        tool->setCheckable(true);
        connect(tool, &QAction::triggered, this, [=, this](bool checked) { arm(checked ? tool : nullptr); });
        buttons->addWidget(toolButton(tool, Qt::ToolButtonTextBesideIcon));
    }
    buttons->addStretch();
    buttons->addWidget(toolButton(m_remove));

    auto* panel = new QWidget;
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(buttons);
    layout->addWidget(m_list);
    return panel;
}

QList<QAction*> WaveWorkspace::createFileMenu() {
    QAction* save = makeAction(this, "saveScenario", "&Save Scenario", "save", QKeySequence::Save);
    QAction* saveAs = makeAction(this, "saveScenarioAs", "Save Scenario &As…", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_S);
    connect(save, &QAction::triggered, this, [this] { askAndSaveScenario(false); });
    connect(saveAs, &QAction::triggered, this, [this] { askAndSaveScenario(true); });
    return {save, saveAs};
}

void WaveWorkspace::connectViews() {
    const auto choose = [this](ScenarioPart part) {
        m_form->commit();
        showPart(part);
    };
    connect(m_list, &ScenarioList::partChosen, this, choose);
    connect(m_list, &ScenarioList::partOpened, this, [this](ScenarioPart part) {
        if (part.kind == ScenarioPart::Kind::Layer)
            m_map->zoomToLayer(part.index);
    });
    connect(this, &Workspace::selectionChanged, this, [this] {
        if (m_model && !m_replacingLayers)
            showPart({ScenarioPart::Kind::Layer, currentLayer()});
    });
    connect(m_tool, &ScenarioTool::partClicked, this, choose);
    connect(m_tool, &ScenarioTool::placed, this, &WaveWorkspace::place);
    connect(m_tool, &ScenarioTool::placingCancelled, this, [this] { arm(nullptr); });
    connect(m_form, &PropertyForm::edited, this, &WaveWorkspace::editProperty);
}

} // namespace lamina::ui
