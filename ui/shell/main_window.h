#pragma once

#include "ui/shell/background.h"
#include "ui/shell/edit_backup.h"
#include "ui/shell/run_controller.h"

#include <QMainWindow>
#include <QUndoGroup>

class QLabel;
class QProgressBar;
class QStackedWidget;
class QVBoxLayout;

namespace lamina::ui {

class LabPage;
class MessageBar;
class RecoveryBar;
class StartPage;
class WorkspaceFrame;

/// Files to open, and what to do once they are.
struct OpenRequest {
    QStringList files;
    QStringList placeRules;
    bool run = false;
    std::shared_ptr<EditBackup> edits; ///< To be made again, in a new workspace.
};

/// The start page, one workspace, or the kernel lab.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(std::vector<WorkspaceKind> kinds = workspaceKinds());
    /// Waits for a run to stop.
    ~MainWindow() override;

    void open(OpenRequest request);
    /// Offers any edits that a crash has left behind.
    void offerRecovery();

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

    void createMenus();
    void createEditMenu();
    void createViewMenu();
    void createStatusBar();
    void fillToolBar();
    void chooseFiles();
    void route(OpenRequest request);
    void beginOpening(Workspace& workspace, const OpenRequest& request);
    void finishOpening(const OpenRequest& request);
    void recover(const std::shared_ptr<EditBackup>& edits);
    void restoreEdits(const std::shared_ptr<EditBackup>& edits);
    void refuse(const QString& reason);
    void install(std::unique_ptr<WorkspaceFrame> frame);
    void createLab();
    void showPage(Page page);
    void remember(const QStringList& fallback);
    void showRecent();
    void showTitle();
    void showProgress(const Progress& progress);
    void showMessage(Severity severity, const QString& text);

    std::vector<WorkspaceKind> m_kinds;
    std::vector<DeviceInfo> m_devices;
    Background m_discovery;
    RunController m_runs;
    QUndoGroup m_undo;
    BackupKeeper m_backups;
    std::unique_ptr<WorkspaceFrame> m_frame;
    std::unique_ptr<WorkspaceFrame> m_candidate; ///< Replaces m_frame if it opens.
    std::unique_ptr<QObject> m_opening;          ///< Lives, with its connections, while files are being opened.
    QList<OpenRequest> m_waiting;                ///< For the workspace that is opening.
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
    QVBoxLayout* m_startLayout = nullptr;
    StartPage* m_startPage;
    LabPage* m_lab = nullptr; ///< Made when it is first shown.
    MessageBar* m_messages;
    RecoveryBar* m_recovery;
    QLabel* m_status;
    QProgressBar* m_progress;
};

} // namespace lamina::ui
