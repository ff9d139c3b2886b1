#include "ui/shell/main_window.h"

#include "kernels/host/host.h"
#include "kernels/host/threads.h"
#include "ui/ensemble/kind.h"
#include "ui/hosts/hosts_dialog.h"
#include "ui/hosts/left_run_bar.h"
#include "ui/net/lab/lab_page.h"
#include "ui/placement/menu.h"
#include "ui/placement/timeline_view.h"
#include "ui/shell/change_bar.h"
#include "ui/shell/message_bar.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/recovery_bar.h"
#include "ui/shell/start_page.h"
#include "ui/shell/workspace_frame.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/cuts.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QFileDialog>
#include <QInputDialog>
#include <QMenuBar>
#include <QMimeData>
#include <QProgressBar>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>

namespace lamina::ui {
namespace {

QStringList localFiles(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile())
            files << url.toLocalFile();
    return files;
}

} // namespace

MainWindow::MainWindow(std::vector<WorkspaceKind> kinds)
    : m_kinds(std::move(kinds)),
      m_opener(m_kinds, {.current = [this] { return m_frame ? &m_frame->workspace() : nullptr; },
                         .afresh = [this] { return m_home->isChecked(); },
                         .adopt = std::bind_front(&MainWindow::showOpened, this)}),
      m_open(makeAction(this, "open", "&Open…", "open", Qt::CTRL | Qt::Key_O)),
      m_home(makeAction(this, "home", "&Start Page", "home", Qt::ALT | Qt::Key_Home)),
      m_labAction(makeAction(this, "lab", "&Kernel Lab", "lab", Qt::CTRL | Qt::Key_K)), m_pages(new QStackedWidget),
      m_startPage(new StartPage(m_kinds, m_open, m_labAction)), m_messages(new MessageBar),
      m_recovery(new RecoveryBar([this](const std::shared_ptr<EditBackup>& edits) { recover(edits); })),
      m_leftRuns(new LeftRunBar([this](const LeftRun& run) { watch(run); }, [this] { hostsDialog().show(); })),
      m_changes(new ChangeBar), m_status(new ElidedLabel), m_progress(new QProgressBar) {
    m_startLayout = vbox({{m_startPage, 1}}, {}, 0);
    m_pages->addWidget(widgetOf(m_startLayout));
    setCentralWidget(widgetOf(vbox({m_recovery, m_leftRuns, m_changes, {m_pages, 1}}, {}, 0)));
    setAcceptDrops(true);
    createMenus();
    createStatusBar();
    showRecent();
    showPage(Page::Start);
    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(QSize(1600, 1000).boundedTo(screen()->availableSize() - QSize(16, 48))); // With room for its frame.

    connect(m_startPage, &StartPage::openRequested, this, [this](const QStringList& files) { open({files}); });
    connect(m_startPage, &StartPage::sampleRequested, this,
            [this](const QStringList& files) { open({files, {}, true}); });
    connect(m_startPage, &StartPage::resumeRequested, this, [this] { showPage(Page::Workspace); });
    followOpener();
    followRuns();
    followDevices();
}

MainWindow::~MainWindow() {
    m_hosts.refuseQuestions();
    m_backups.setWorkspace(nullptr);
    m_runs.setWorkspace(nullptr);
}

void MainWindow::followOpener() {
    connect(&m_opener, &FileOpener::message, this, &MainWindow::showMessage);
    connect(&m_opener, &FileOpener::requested, m_messages, &MessageBar::clear);
    connect(&m_opener, &FileOpener::began, this, [this](const QString& file) {
        m_status->setText("Opening " + QFileInfo(file).fileName() + "…");
        m_progress->setRange(0, 0);
        m_progress->show();
    });
    connect(&m_opener, &FileOpener::declined, this, [this] { showProgress({}); });
    connect(&m_opener, &FileOpener::refused, this, [this](const QString& reason) {
        m_outcome = Outcome::BadInput;
        showProgress({});
        if (!reason.isEmpty())
            showMessage(Severity::Error, reason);
    });
}

void MainWindow::followRuns() {
    connect(&m_runs, &RunController::message, this, &MainWindow::showMessage);
    connect(&m_runs, &RunController::ended, this, [this](Outcome outcome) { m_outcome = outcome; });
    connect(&m_runs, &RunController::started, this, [this] {
        if (!m_opener.busy()) // What the opening had to say is still news.
            m_messages->clear();
        m_frame->timeline().clear();
        if (m_lab)
            m_lab->stop();
    });
    connect(&m_runs, &RunController::polled, this, [this](RunContext& context) {
        m_frame->timeline().follow(context.timeline);
        showProgress(context.progress.get());
    });
    connect(&m_runs, &RunController::dropped, this, [this] {
        if (m_frame)
            m_frame->timeline().clear();
        showProgress({});
    });
}

void MainWindow::createMenus() {
    m_fileMenu = menuBar()->addMenu("&File");
    m_fileMenu->addAction(m_open);
    connect(m_open, &QAction::triggered, this, &MainWindow::chooseFiles);
    QAction* openFolder = makeAction(this, "openFolder", "Open Fol&der…");
    m_fileMenu->addAction(openFolder);
    connect(openFolder, &QAction::triggered, this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(this, "Open a Folder", lastFolder());
            !folder.isEmpty())
            openChosen({folder});
    });
    m_recentMenu = m_fileMenu->addMenu("Open &Recent");
    m_fileMenu->addSeparator();
    m_fileMenuEnd = m_fileMenu->addSeparator();
    m_fileMenu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);

    createEditMenu();
    createViewMenu();
    m_runMenu = menuBar()->addMenu("&Run");
    m_runMenu->addActions(m_runs.actions());
    QAction* threads = makeAction(this, "threads", "Processor T&hreads…");
    connect(threads, &QAction::triggered, this, [this] {
        bool accepted = false;
        const int count = QInputDialog::getInt(this, "Processor Threads",
                                               "The most that compute, from the next run on:", int(hostThreads()), 1,
                                               int(hostProcessors().size()), 1, &accepted);
        if (accepted)
            limitThreads(count);
    });
    m_runMenu->addAction(threads);
    addHostCommands(*m_runMenu);
    m_runMenu->addSeparator();
    menuBar()->addMenu("&Help")->addAction("&About Lamina", this, [this] {
        showMessage(Severity::Note, "Lamina " LAMINA_VERSION " runs neural networks and tsunami models on mixed "
                                    "hardware. Its window is built with Qt " QT_VERSION_STR ".");
    });
}

void MainWindow::createEditMenu() {
    QMenu* edit = menuBar()->addMenu("&Edit");
    m_undoAction = m_undo.createUndoAction(this);
    m_undoAction->setObjectName("undo");
    m_undoAction->setIcon(icon("undo"));
    m_undoAction->setShortcuts(QKeySequence::Undo);
    m_redoAction = m_undo.createRedoAction(this);
    m_redoAction->setObjectName("redo");
    m_redoAction->setIcon(icon("redo"));
    m_redoAction->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    // Qt would take the names in an edit's text for marks.
    const auto name = [](QAction* action, const QString& verb, const QString& text) {
        action->setText(('&' + verb + ' ' + plainMenuText(text)).trimmed());
        action->setToolTip(plainToolTip((verb + ' ' + text).trimmed() + " (" + action->shortcut().toString() + ')'));
    };
    connect(&m_undo, &QUndoGroup::undoTextChanged, this,
            [=, this](const QString& text) { name(m_undoAction, "Undo", text); });
    connect(&m_undo, &QUndoGroup::redoTextChanged, this,
            [=, this](const QString& text) { name(m_redoAction, "Redo", text); });
    edit->addActions({m_undoAction, m_redoAction});
    edit->addSeparator();
    QMenu* place = edit->addMenu("&Place Selected Layers");
    connect(edit, &QMenu::aboutToShow, this, [=, this] {
        qDeleteAll(place->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        place->clear();
        place->setEnabled(m_frame != nullptr);
        if (m_frame)
            fillPlacementMenu(*place, m_frame->workspace());
    });
}

void MainWindow::createViewMenu() {
    m_viewMenu = menuBar()->addMenu("&View");
    for (const auto& [action, page] : {std::pair(m_home, Page::Start), std::pair(m_labAction, Page::Lab)}) {
        action->setCheckable(true);
        connect(action, &QAction::triggered, this, [this, own = page](bool on) {
            showPage(on ? own : m_frame ? Page::Workspace : Page::Start);
        });
        m_viewMenu->addAction(action);
    }
    QAction* dark = makeAction(this, "darkTheme", "&Dark Theme", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_D);
    dark->setCheckable(true);
    dark->setChecked(theme().dark);
    connect(dark, &QAction::toggled, this, [](bool on) {
        QSettings().setValue("theme", on ? "dark" : "light");
        applyTheme(on);
    });
    m_viewMenu->addAction(dark);
    m_viewMenu->addAction("&Reset Layout", this, [this] {
        if (m_frame)
            m_frame->resetLayout();
    });
    m_viewMenu->addSeparator();
}

void MainWindow::createStatusBar() {
    m_status->setObjectName("status");
    m_status->setContentsMargins(6, 0, 0, 0);
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(220);
    statusBar()->setSizeGripEnabled(false);
    statusBar()->setContentsMargins(0, 0, 8, 0);
    statusBar()->addPermanentWidget(m_status, 1);
    statusBar()->addPermanentWidget(m_progress);
    m_progress->hide();
}

void MainWindow::fillToolBar() {
    QToolBar& bar = m_frame->toolBar();
    bar.addActions({m_home, m_open});
    if (m_frame->workspace().isPipeline())
        bar.addAction(m_labAction);
    bar.addSeparator();
    bar.addActions({m_undoAction, m_redoAction});
    bar.addSeparator();
    for (QAction* action : m_runs.actions().first(4))
        bar.addWidget(toolButton(action, Qt::ToolButtonTextBesideIcon));
    bar.addSeparator();
    for (QWidget* widget : m_frame->views().toolBar)
        bar.addWidget(widget);
}

void MainWindow::chooseFiles() {
    const QStringList filters = QStringList{"All files (*)"} + m_opener.nameFilters();
    openChosen(QFileDialog::getOpenFileNames(this, "Open", lastFolder(), filters.join(";;")));
}

void MainWindow::openChosen(const QStringList& files) {
    if (!files.isEmpty())
        rememberFolderOf(files.front());
    open({files});
}

void MainWindow::showOpened(std::unique_ptr<WorkspaceFrame> frame, const OpenRequest& request) {
    const QStringList firstFiles = frame ? request.files : QStringList();
    if (frame)
        install(std::move(frame));
    remember(firstFiles);
    showPage(Page::Workspace);
    showProgress({});
    m_outcome = Outcome::Done;
    if (!request.placeRules.isEmpty())
        m_frame->workspace().setPlacement(parseRules(m_frame->workspace(), request.placeRules));
    if (request.edits)
        restore(request.edits);
    if (request.run)
        m_runs.start();
}

void MainWindow::install(std::unique_ptr<WorkspaceFrame> frame) {
    if (m_frame && m_frame->workspace().leaveRunToHost())
        m_leftRuns->offer();
    m_runs.setWorkspace(&frame->workspace());
    m_backups.setWorkspace(&frame->workspace());
    m_changes->setWorkspace(&frame->workspace());
    showPage(Page::Start); // Takes the message bar out of the old frame.
    m_frame = std::move(frame);
    Workspace& workspace = m_frame->workspace();
    m_undo.addStack(&workspace.undoStack());
    m_undo.setActiveStack(&workspace.undoStack());
    workspace.setLocalDevices(m_devices);
    m_fileMenu->insertActions(m_fileMenuEnd, m_frame->views().fileMenu);
    m_runMenu->addActions(m_frame->views().runMenu);
    m_viewMenu->addActions(m_frame->views().viewMenu + m_frame->panelActions());
    fillToolBar();
    m_pages->addWidget(m_frame.get());
    connect(&workspace, &Workspace::openRequested, this, &MainWindow::openChosen, Qt::QueuedConnection);
    if (m_lab)
        m_lab->setWorkspace(&workspace);
    connect(&workspace, &Workspace::labRequested, this, [this] {
        showPage(Page::Lab);
        m_lab->compareCurrentLayer();
    });
    connect(&workspace, &Workspace::ensembleRequested, this, [this, &workspace](const QString& file, bool hasFaults) {
        startEnsemble(workspace, this, toPath(file), hasFaults);
    });
    connect(&workspace, &Workspace::messagesObsolete, m_messages, &MessageBar::clear);
    connect(&workspace, &Workspace::resultsChanged, this, [this] {
        if (!m_runs.state() && !m_opener.busy())
            showProgress({});
    });
    connect(&workspace, &Workspace::titleChanged, this, &MainWindow::showTitle);
    connect(&workspace, &Workspace::saved, this, [this](const QString& file) {
        m_messages->clear(); // Such as that it could not be saved.
        remember({file});
    });
}

void MainWindow::createLab() {
    m_lab = new LabPage({m_home, m_open, m_labAction, makeSeparator(this), m_undoAction, m_redoAction});
    m_lab->setDevices(m_devices);
    m_lab->setWorkspace(m_frame ? &m_frame->workspace() : nullptr);
    m_pages->addWidget(m_lab);
    connect(m_lab, &LabPage::message, this, &MainWindow::showMessage);
    connect(m_lab, &LabPage::started, this, [this] {
        m_messages->clear();
        if (Run* run = m_frame ? m_frame->workspace().run() : nullptr) // Each would spoil the other's figures.
            run->context().control.stop();
    });
}

void MainWindow::showPage(Page page) {
    if (page != Page::Workspace && m_frame)
        m_frame->saveLayout();
    if (page == Page::Lab && !m_lab)
        createLab();
    m_home->setChecked(page == Page::Start);
    m_home->setEnabled(m_frame || page == Page::Lab);
    m_labAction->setChecked(page == Page::Lab);
    m_startPage->setResumable(m_frame ? m_frame->workspace().title() : QString());
    if (page == Page::Start) {
        m_startLayout->insertWidget(0, m_messages);
        m_pages->setCurrentIndex(0);
    } else if (page == Page::Lab) {
        m_lab->adoptMessageBar(m_messages);
        m_pages->setCurrentWidget(m_lab);
    } else {
        m_frame->adoptMessageBar(m_messages);
        m_pages->setCurrentWidget(m_frame.get());
    }
    m_messages->setVisible(!m_messages->text().isEmpty());
    statusBar()->setVisible(page != Page::Lab); // It speaks of the workspace's run.
    showTitle();
}

void MainWindow::remember(const QStringList& fallback) {
    const QStringList own = m_frame->workspace().files();
    if (const QStringList files = own.isEmpty() ? fallback : own; !files.isEmpty())
        rememberRecent(files);
    showRecent();
}

void MainWindow::showRecent() {
    const QList<QStringList> recent = recentFiles();
    m_startPage->setRecent(recent);
    for (QAction* action : m_recentMenu->actions()) {
        m_recentMenu->removeAction(action);
        action->deleteLater();
    }
    for (const QStringList& files : recent)
        m_recentMenu->addAction(plainMenuText(files.front()), this, [=, this] { open({files}); });
    m_recentMenu->addSeparator();
    m_recentMenu->addAction("&Clear", this, [this] {
        forgetRecent();
        showRecent();
    });
    m_recentMenu->setEnabled(!recent.isEmpty());
}

void MainWindow::showTitle() {
    if (!m_frame)
        return setWindowTitle("Lamina");
    const Workspace& workspace = m_frame->workspace();
    // To Qt, a single "[*]" is the place for a mark of its own.
    setWindowTitle((workspace.edited() ? "*" : "") + QString(workspace.title()).replace("[*]", "[*][*]") + " – Lamina");
}

void MainWindow::showProgress(const Progress& progress) {
    static const char* const names[] = {"Running", "Paused", "Stopping", "Finished", "Stopped", "Failed"};
    const std::optional<RunState> state = m_runs.state();
    QString text = state ? names[static_cast<int>(*state)]
                   : m_frame && m_frame->workspace().costs().empty() && !m_frame->workspace().showsResults()
                       ? "Not run yet"
                       : "";
    if (!progress.text.empty() && state != RunState::Failed)
        text += "  ·  " + QString::fromStdString(progress.text);
    m_status->setText(text);
    const bool known = progress.fraction >= 0;
    m_progress->setVisible(state == RunState::Running || state == RunState::Stopping ||
                           (state == RunState::Paused && known));
    showFraction(*m_progress, progress.fraction);
}

void MainWindow::showMessage(Severity severity, const QString& text) {
    m_messages->add(severity, text);
    if (severity == Severity::Error)
        emit errorShown(text);
}

bool MainWindow::settled() const {
    return !m_opener.busy() && !m_runs.live() && !Background::anyPending() && !(m_lab && m_lab->running()) &&
           !(m_frame && m_frame->workspace().busy());
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_frame && !m_frame->workspace().mayClose())
        return event->ignore();
    m_backups.setWorkspace(nullptr);
    if (m_frame)
        m_frame->workspace().leaveRunToHost();
    m_runs.drop();
    if (m_lab)
        m_lab->stop();
    QSettings().setValue("geometry", saveGeometry());
    if (m_frame)
        m_frame->saveLayout();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!localFiles(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction); // A move would have the file manager delete the file.
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    open({localFiles(*event->mimeData())});
}

} // namespace lamina::ui
