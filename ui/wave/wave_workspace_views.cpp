// The workspace's widgets and actions. What they do is in wave_workspace.cpp.

#include "ui/shell/theme.h"
#include "ui/shell/widgets.h"
#include "ui/wave/gauge_plots.h"
#include "ui/wave/map_view.h"
#include "ui/wave/property_form.h"
#include "ui/wave/scenario_list.h"
#include "ui/wave/wave_workspace.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QToolButton>

namespace lamina::ui {

WorkspaceViews WaveWorkspace::createViews() {
    m_map = new MapView;
    m_form = new PropertyForm;
    m_plots = new GaugePlots;
    WorkspaceViews views{.centre = m_map,
                         .panels = {{"scenario", "Scenario", createScenarioPanel()},
                                    {"properties", "Properties", m_form},
                                    {"gauges", "Gauges", m_plots, Qt::BottomDockWidgetArea}},
                         .toolBar = createToolBar(),
                         .fileMenu = createFileMenu(),
                         .viewMenu = createViewMenu()};
    views.toolBar << toolButton(views.viewMenu.back()) << toolButton(m_saveResults);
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

QList<QWidget*> WaveWorkspace::createToolBar() {
    m_speed = new QComboBox;
    m_speed->setObjectName("playback");
    m_speed->setToolTip("How much of the wave passes in a second");
    for (const double seconds : {1, 10, 30, 120, 300, 900, 1800, 3600})
        m_speed->addItem(QString(wave::formatDuration(seconds).c_str()) + " / s", seconds);
    m_speed->addItem("Fastest", 0.0);
    connect(m_speed, &QComboBox::currentIndexChanged, this, &WaveWorkspace::updateJob);

    auto* field = new QComboBox;
    field->setObjectName("field");
    field->addItems({"Wave", "Maximum height", "Arrival time", "Flow depth"});
    connect(field, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_map->setField(
            std::array{WaveField::Surface, WaveField::MaxHeight, WaveField::Arrival, WaveField::MaxDepth}.at(index));
    });
    return {captioned("Playback", m_speed), captioned("Show", field)};
}

QList<QAction*> WaveWorkspace::createFileMenu() {
    QAction* save = makeAction(this, "saveScenario", "&Save Scenario", "save", QKeySequence::Save);
    QAction* saveAs = makeAction(this, "saveScenarioAs", "Save Scenario &As…", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_S);
    m_saveResults = makeAction(this, "saveResults", "Save R&esults…", "export", Qt::CTRL | Qt::Key_E);
    m_saveResults->setEnabled(false);
    connect(save, &QAction::triggered, this, [this] { askAndSaveScenario(false); });
    connect(saveAs, &QAction::triggered, this, [this] { askAndSaveScenario(true); });
    connect(m_saveResults, &QAction::triggered, this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(m_map, "Save Results", lastFolder());
            !folder.isEmpty())
            saveResults(folder);
    });
    return {save, saveAs, m_saveResults};
}

QList<QAction*> WaveWorkspace::createViewMenu() {
    constexpr double factor = 1.5;
    QAction* zoomIn = makeAction(this, "zoomIn", "Zoom &In", {}, QKeySequence::ZoomIn);
    QAction* zoomOut = makeAction(this, "zoomOut", "Zoom &Out", {}, QKeySequence::ZoomOut);
    QAction* layer = makeAction(this, "zoomToLayer", "Zoom to the &Layer", {}, Qt::CTRL | Qt::Key_L);
    QAction* fit = makeAction(this, "fit", "&Fit the Map", "fit", Qt::CTRL | Qt::Key_0);
    connect(zoomIn, &QAction::triggered, this, [this] { m_map->zoom(factor); });
    connect(zoomOut, &QAction::triggered, this, [this] { m_map->zoom(1 / factor); });
    connect(fit, &QAction::triggered, m_map, &MapView::fit);
    connect(layer, &QAction::triggered, this, [this] { m_map->zoomToLayer(currentLayer()); });
    return {zoomIn, zoomOut, layer, fit};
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
    connect(m_map, &MapView::partClicked, this, choose);
    connect(m_map, &MapView::placed, this, &WaveWorkspace::place);
    connect(m_map, &MapView::placingCancelled, this, [this] { arm(nullptr); });
    connect(m_map, &MapView::wantedViewChanged, this, &WaveWorkspace::updateJob);
    connect(m_form, &PropertyForm::edited, this, &WaveWorkspace::editProperty);
}

} // namespace lamina::ui
