#include "ui/net/tuning/tuning_tools.h"

#include "ui/net/tuning/boards_dialog.h"
#include "ui/net/tuning/tune_dialog.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QFileInfo>
#include <QGridLayout>
#include <QInputDialog>
#include <QProgressBar>
#include <QToolButton>

namespace lamina::ui {

TuningTools::TuningTools(NetWorkspace& workspace)
    : m_workspace(workspace), m_status(new QWidget), m_text(new ElidedLabel), m_progress(new QProgressBar),
      m_dismiss(makeAction(this, "dismissTask", "Stop", "close")) {
    createCommands();
    m_text->setObjectName("taskStatus");
    m_text->setFont(smallFont());
    m_progress->setTextVisible(false);
    auto* status = new QGridLayout(m_status);
    status->setContentsMargins(6, 0, 0, 0);
    status->setSpacing(2);
    status->addWidget(m_text, 0, 0);
    status->addWidget(m_progress, 1, 0);
    status->addWidget(toolButton(m_dismiss), 0, 1, 2, 1);
    setLayout(vbox({toolRow(m_commands.first(4)), m_status}, {4, 0, 4, 0}, 2));

    connect(m_dismiss, &QAction::triggered, this, [this] {
        m_workspace.sideTask().active() ? m_workspace.sideTask().stop() : m_workspace.profiler().use(nullptr);
    });
    connect(&workspace.sideTask(), &SideTask::changed, this, &TuningTools::refresh);
    connect(&workspace.profiler(), &Profiler::changed, this, &TuningTools::refresh);
    connect(&workspace, &Workspace::devicesChanged, this, &TuningTools::refresh);
    refresh();
}

void TuningTools::createCommands() {
    const auto add = [this](QAction* action, const QString& purpose, const std::function<void()>& triggered) {
        action->setToolTip(action->toolTip() + '\n' + purpose);
        connect(action, &QAction::triggered, this, triggered);
        m_commands << action;
    };
    auto* dialog = new TuneDialog(m_workspace, this);
    add(makeAction(this, "profile", "Pro&file", "profile", Qt::Key_F7),
        "Time every layer on every device, for the predictions", [this] { m_workspace.profiler().profile(); });
    add(makeAction(this, "tune", "T&une…", "tune", Qt::Key_F8), "Find the best placement", [=] { dialog->open(); });
    add(makeAction(this, "measure", "&Measure", "measure", Qt::Key_F9),
        "Time this placement for two seconds, without reading or showing inputs", [this] { m_workspace.measure(); });
    add(makeAction(this, "verify", "&Verify", "verify", Qt::SHIFT | Qt::Key_F9),
        "Compare every layer with the reference, on the input in view", [this] { m_workspace.verifier().start(); });
    add(makeAction(this, "verifyAgainstOrt", "Verify Against ONN&X Runtime"),
        "Compare every layer with a program that shares no code with Lamina",
        [this] { m_workspace.verifier().start({}, Against::OnnxRuntime); });
    add(makeAction(this, "verifyWithin", "Verify &Within…"), "With a tolerance of your own",
        [this] { askTolerance(); });
    auto* boards = new BoardsDialog(m_workspace, this);
    add(makeAction(this, "boards", "Modelled &Boards…", "add"), "Add lanes for FPGA boards that you do not have",
        [=] { boards->open(); });
}

void TuningTools::askTolerance() {
    const QString text =
        QInputDialog::getText(this, "Verify", "The relative error that a layer may have:", QLineEdit::Normal, "1e-6");
    if (const std::optional<double> tolerance = parseNumber(text); tolerance && *tolerance >= 0)
        m_workspace.verifier().start(tolerance);
    else if (!text.isEmpty())
        emit m_workspace.message(Severity::Error, '"' + text + "\" is not a tolerance. Type a number such as 1e-6.");
}

void TuningTools::refresh() {
    const SideTask& task = m_workspace.sideTask();
    const Profiler& profiler = m_workspace.profiler();
    for (QAction* action : m_commands)
        action->setEnabled(m_workspace.runnable() && !m_workspace.devices().empty() && !task.active());
    const Progress progress = task.progress();
    const bool working = task.active() || profiler.tuning();
    m_status->setVisible(working || profiler.opened());
    m_progress->setVisible(working);
    showFraction(*m_progress, progress.fraction);
    m_dismiss->setEnabled(!profiler.tuning());
    m_dismiss->setText(task.active() ? "Stop" : "Go back to this machine");
    if (working)
        m_text->setText(!progress.text.empty() ? QString::fromStdString(progress.text)
                        : task.active()        ? "Starting"
                                               : "Searching");
    else if (profiler.opened())
        m_text->setText("Predicting from " + QFileInfo(profiler.opened()->file).fileName());
}

} // namespace lamina::ui
