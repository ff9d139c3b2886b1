#pragma once

#include "ui/hosts/host_monitor.h"
#include "ui/shell/file_opener.h"
#include "ui/shell/run_controller.h"
#include "ui/widgets/background.h"

#include <QMainWindow>
#include <QUndoGroup>

class QLabel;
class QProgressBar;
class QStackedWidget;
class QBoxLayout;

namespace lamina {
struct LeftRun;
}

namespace lamina::ui {

class ChangeBar;
class HostsDialog;
class LabPage;
class LeftRunBar;
class MessageBar;
class RecoveryBar;
class StartPage;

/// The start page, one workspace, or the kernel lab.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(std::vector<WorkspaceKind> kinds = workspaceKinds());
    /// Waits for a run to stop.
    ~MainWindow() override;

    void open(OpenRequest request) { m_opener.open(std::move(request)); }
    /// Offers any work that a crash or a logout has left behind, and any run that was left on a host.
    void offerRecovery();
    /// For a program that is about to end unasked: puts the unsaved work on disk, with what a live run has so far.
    void keepForNextStart();

    /// Null until something has opened.
    [[nodiscard]] WorkspaceFrame* frame() const { return m_frame.get(); }
    [[nodiscard]] RunController& runs() { return m_runs; }
    [[nodiscard]] MessageBar& messages() const { return *m_messages; }

    /// Whether nothing is loading or running.
    [[nodiscard]] bool settled() const;
    /// Of the latest opening or run.
    [[nodiscard]] Outcome outcome() const { return m_outcome; }

signals:
    void errorShown(const QString& text);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    enum class Page { Start, Workspace, Lab };

    // In main_window_hosts.cpp.
    void followDevices();
    void showDevices();
    void addHostCommands(QMenu& menu);
    HostsDialog& hostsDialog();
    void watch(const LeftRun& run);

    void followOpener();
    void followRuns();
    void createMenus();
    void createEditMenu();
    void createViewMenu();
    void createStatusBar();
    void fillToolBar();
    void chooseFiles();
    void openChosen(const QStringList& files);
    void showOpened(std::unique_ptr<WorkspaceFrame> frame, const OpenRequest& request);
    void recover(const std::shared_ptr<EditBackup>& edits);
    void restore(const std::shared_ptr<EditBackup>& edits);
    void install(std::unique_ptr<WorkspaceFrame> frame);
    void createLab();
    void showPage(Page page);
    void remember(const QStringList& fallback);
    void showRecent();
    void showTitle();
    void showProgress(const Progress& progress);
    void showMessage(Severity severity, const QString& text);

    std::vector<WorkspaceKind> m_kinds;
    FileOpener m_opener; ///< Outlives the workspace, whose messages it passes on.
    std::vector<DeviceInfo> m_ownDevices;
    std::vector<DeviceInfo> m_devices; ///< With the hosts'.
    HostMonitor m_hosts{*this};        ///< Outlives the runs, which may use its connections.
    Background m_discovery;
    Background m_sweeping{Background::Kind::Routine};
    RunController m_runs;
    QUndoGroup m_undo;
    BackupKeeper m_backups;
    std::unique_ptr<WorkspaceFrame> m_frame;
    Outcome m_outcome = Outcome::Done;

    QAction* m_open;
    QAction* m_home;
    QAction* m_labAction;
    QAction* m_undoAction = nullptr;
    QAction* m_redoAction = nullptr;
    QAction* m_fileMenuEnd = nullptr;
    QMenu* m_fileMenu = nullptr;
    QMenu* m_viewMenu = nullptr;
    QMenu* m_runMenu = nullptr;
    QMenu* m_recentMenu = nullptr;
    QStackedWidget* m_pages;
    QBoxLayout* m_startLayout = nullptr;
    StartPage* m_startPage;
    LabPage* m_lab = nullptr; ///< Made when it is first shown.
    MessageBar* m_messages;
    RecoveryBar* m_recovery;
    LeftRunBar* m_leftRuns;
    HostsDialog* m_hostsDialog = nullptr; ///< Made when it is first shown.
    ChangeBar* m_changes;
    QLabel* m_status;
    QProgressBar* m_progress;
};

} // namespace lamina::ui
