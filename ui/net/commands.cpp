#include "ui/net/commands.h"

#include "core/io/image/camera.h"
#include "ui/net/export_commands.h"
#include "ui/net/tuning/tuning_tools.h"
#include "ui/net/workspace.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/blocks.h"

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QMenu>
#include <QSpinBox>
#include <QToolButton>

namespace lamina::ui {
namespace {

QWidget* precisionControl(NetWorkspace& workspace) {
    auto* box = new QComboBox;
    box->setObjectName("precision");
    box->setToolTip("For the layers that have no precision of their own");
    for (const Precision precision : allPrecisions)
        box->addItem(QString::fromUtf8(toString(precision)));
    QObject::connect(box, &QComboBox::activated, &workspace, [&workspace](int index) {
        workspace.editSetup("Set the precision",
                            [=](NetSetup& setup) { setup.precision = allPrecisions[static_cast<std::size_t>(index)]; });
    });
    QObject::connect(&workspace, &NetWorkspace::setupChanged, box, [box, &workspace] {
        box->setCurrentText(QString::fromUtf8(toString(workspace.setup().precision)));
    });
    return captioned("Precision", box);
}

QWidget* batchControl(NetWorkspace& workspace) {
    auto* box = new QSpinBox;
    box->setObjectName("batch");
    box->setToolTip("How many inputs go through together. With auto, each run chooses");
    box->setRange(0, 65536);
    box->setSpecialValueText("auto");
    box->setKeyboardTracking(false);
    QObject::connect(box, &QSpinBox::valueChanged, &workspace, [&workspace](int batch) {
        workspace.editSetup("Set the batch", [=](NetSetup& setup) {
            setup.batch = std::max(batch, 1);
            setup.autoBatch = batch == 0;
        });
    });
    QObject::connect(&workspace, &NetWorkspace::setupChanged, box, [box, &workspace] {
        const QSignalBlocker blocker(box);
        const NetSetup& setup = workspace.setup();
        box->setValue(setup.autoBatch && setup.batch == 1 ? 0 : setup.batch);
    });
    return captioned("Batch", box);
}

QList<QAction*> outputActions(NetWorkspace& workspace, QWidget* parent) {
    QAction* save = makeAction(parent, "savePlan", "&Save Plan", "save", Qt::CTRL | Qt::Key_S);
    QObject::connect(save, &QAction::triggered, &workspace,
                     [&workspace, parent] { workspace.plan().askAndSave(parent, false); });
    QAction* saveAs = makeAction(parent, "savePlanAs", "Save Plan &As…", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_S);
    QObject::connect(saveAs, &QAction::triggered, &workspace,
                     [&workspace, parent] { workspace.plan().askAndSave(parent, true); });
    QAction* results = makeAction(parent, "exportResults", "&Export Results…", "export", Qt::CTRL | Qt::Key_E);
    QObject::connect(results, &QAction::triggered, &workspace, [&workspace, parent] {
        if (const QString folder = chooseOutputFolder(parent, "Export Results", {"results.csv", "output_*.npy"});
            !folder.isEmpty())
            workspace.exportResults(folder);
    });
    QAction* pictures = makeAction(parent, "exportPictures", "Export Results as Pi&ctures…");
    QObject::connect(pictures, &QAction::triggered, &workspace, [&workspace, parent] {
        if (const QString folder =
                chooseOutputFolder(parent, "Export Results as Pictures", {"results.csv", "output_*.npy"});
            !folder.isEmpty())
            workspace.exportResults(folder, {.tensors = false, .annotated = true, .maps = true});
    });
    const QList<QAction*> actions{save, saveAs, results, pictures};
    for (QAction* action : actions)
        QObject::connect(&workspace, &NetWorkspace::setupChanged, action,
                         [&workspace, action] { action->setEnabled(workspace.model() != nullptr); });
    return actions;
}

QList<QAction*> foldingActions(NetWorkspace& workspace, QWidget* parent) {
    QList<QAction*> actions;
    const auto add = [&](const char* id, const char* text, QKeyCombination keys, void (*command)(Workspace&)) {
        QAction* action = actions.emplace_back(makeAction(parent, id, text, {}, keys));
        QObject::connect(action, &QAction::triggered, &workspace, [&workspace, command] { command(workspace); });
        QObject::connect(&workspace, &Workspace::layersChanged, action,
                         [&workspace, action] { action->setEnabled(workspace.outline().hasBlocks()); });
    };
    add("unfoldBlock", "&Unfold Block", Qt::ALT | Qt::Key_Right, unfoldSelection);
    add("foldBlock", "Fold &Block", Qt::ALT | Qt::Key_Left, foldSelection);
    add("unfoldAll", "Unfold &All", Qt::ALT | Qt::SHIFT | Qt::Key_Right, [](Workspace& all) { setAllOpen(all, true); });
    add("foldAll", "F&old All", Qt::ALT | Qt::SHIFT | Qt::Key_Left, [](Workspace& all) { setAllOpen(all, false); });
    return actions;
}

} // namespace

QString patternsOf(std::span<const std::string_view> extensions) {
    QStringList patterns;
    for (const std::string_view extension : extensions)
        patterns << '*' + QString::fromStdString(std::string(extension));
    return patterns.join(' ');
}

QString inputsNameFilter() {
    return QString("Images, videos and tensors (%1 %2 %3)")
        .arg(patternsOf(extensionsOf(InputKind::Image)), patternsOf(extensionsOf(InputKind::Video)),
             patternsOf(extensionsOf(InputKind::Tensor)));
}

QAction* addFilesAction(NetWorkspace& workspace, QWidget* parent) {
    QAction* action = makeAction(parent, "addFiles", "Add &Inputs…", "add");
    QObject::connect(action, &QAction::triggered, &workspace, [&workspace, parent] {
        emit workspace.openRequested(
            QFileDialog::getOpenFileNames(parent, "Add Inputs", lastFolder(), inputsNameFilter() + ";;All files (*)"));
    });
    return action;
}

QAction* addFolderAction(NetWorkspace& workspace, QWidget* parent) {
    QAction* action = makeAction(parent, "addFolder", "Add a &Folder…", "folder");
    QObject::connect(action, &QAction::triggered, &workspace, [&workspace, parent] {
        if (const QString folder = QFileDialog::getExistingDirectory(parent, "Add a Folder", lastFolder());
            !folder.isEmpty())
            emit workspace.openRequested({folder});
    });
    return action;
}

QAction* addCameraAction(NetWorkspace& workspace, QWidget* parent) {
    QAction* action = makeAction(parent, "useCamera", "Use a Ca&mera", "video");
    auto* menu = new QMenu(parent);
    action->setMenu(menu);
    QObject::connect(menu, &QMenu::aboutToShow, &workspace, [&workspace, menu] {
        menu->clear();
        for (const io::CameraInfo& camera : io::listCameras())
            menu->addAction(plainMenuText(QString::fromStdString(camera.name + " (" + camera.file.string() + ')')),
                            &workspace,
                            [&workspace, file = toQString(camera.file)] { emit workspace.openRequested({file}); });
        if (menu->isEmpty())
            menu->addAction("No camera was found")->setEnabled(false);
    });
    return action;
}

void addNetCommands(NetWorkspace& workspace, WorkspaceViews& views) {
    QWidget* parent = views.centre;
    QAction* repeat = makeAction(parent, "repeat", "Repeat", "repeat");
    repeat->setCheckable(true);
    repeat->setToolTip("Go round the inputs until stopped. Moving a layer then takes effect at once.");
    QObject::connect(repeat, &QAction::toggled, &workspace, &NetWorkspace::setRepeat);
    auto* stretch = new QWidget;
    stretch->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    views.toolBar = {toolButton(repeat, Qt::ToolButtonTextBesideIcon), precisionControl(workspace),
                     batchControl(workspace), stretch};

    const QList<QAction*> outputs = outputActions(workspace, parent);
    views.toolBar << toolButton(outputs.front(), Qt::ToolButtonTextBesideIcon)
                  << toolButton(outputs[2], Qt::ToolButtonTextBesideIcon);
    const QList<QAction*> exports = exportCommands(workspace, parent);
    views.fileMenu << addFilesAction(workspace, parent) << addFolderAction(workspace, parent)
                   << addCameraAction(workspace, parent) << makeSeparator(parent) << outputs.first(2)
                   << makeSeparator(parent) << exports.first(2) << makeSeparator(parent) << outputs.last(2)
                   << exports.last(2) << quantiseCommand(workspace, parent);
    views.fileMenu.front()->setShortcut(Qt::CTRL | Qt::Key_I);

    auto* tools = new TuningTools(workspace);
    views.placementTools = tools;
    views.runMenu = tools->commands();

    QAction* find = makeAction(parent, "findLayer", "&Find a Layer", "search", Qt::CTRL | Qt::Key_F);
    QObject::connect(find, &QAction::triggered, &workspace, [&workspace] { emit workspace.panelRequested("graph"); });
    views.viewMenu << find;
    for (const int step : {-1, 1}) {
        QAction* action =
            makeAction(parent, step < 0 ? "previousLayer" : "nextLayer", step < 0 ? "&Previous Layer" : "&Next Layer",
                       {}, Qt::ALT | (step < 0 ? Qt::Key_Up : Qt::Key_Down));
        QObject::connect(action, &QAction::triggered, &workspace, [&workspace, step] {
            if (const std::size_t layer = workspace.currentLayer() + step; layer < workspace.layers().size())
                workspace.pick(layer);
        });
        views.viewMenu << action;
    }
    views.viewMenu << foldingActions(workspace, parent);
}

} // namespace lamina::ui
