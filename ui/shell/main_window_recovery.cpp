// Keeping unsaved work through a crash or a logout, and bringing it back.

#include "ui/hosts/left_run_bar.h"
#include "ui/shell/main_window.h"
#include "ui/shell/recovery_bar.h"
#include "ui/shell/workspace_frame.h"
#include "ui/workspace/cuts.h"
#include "ui/workspace/unsaved_results.h"

#include <QFileInfo>
#include <QScopeGuard>

#include <thread>

namespace lamina::ui {
namespace {

void restoreSettings(Workspace& workspace, const EditBackup& backup) {
    if (!backup.hasEdits && backup.placeRules.isEmpty())
        return;
    workspace.undoStack().beginMacro("Restore the Changes");
    const auto end = qScopeGuard([&] { workspace.undoStack().endMacro(); });
    if (backup.hasEdits)
        workspace.restoreEdits(backup.file());
    if (backup.hasEdits && !backup.basis.isEmpty()) { // The file may have changed since.
        Document document = workspace.document();
        document.setBasis(backup.basis.toStdString());
        workspace.setDocument(std::move(document));
    }
    try {
        if (!backup.placeRules.isEmpty())
            workspace.editPlacement("Restore the Placement", parseRules(workspace, backup.placeRules));
    } catch (const InputError& error) {
        emit workspace.message(Severity::Warning, QString("The placement no longer fits. ") + error.what());
    }
}

} // namespace

void MainWindow::keepForNextStart() {
    m_backups.keep();
    m_hosts.refuseQuestions();
    if (m_frame && m_frame->workspace().leaveRunToHost())
        return;
    // A run that is stopped writes its results, or an ensemble its checkpoint.
    if (Run* run = m_frame ? m_frame->workspace().run() : nullptr)
        for (run->context().control.stop(); !run->ended();)
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void MainWindow::offerRecovery() {
    m_recovery->offerNext();
    m_leftRuns->offer();
    m_sweeping.start([] { UnsavedResults::sweep(); }, [] {});
}

void MainWindow::recover(const std::shared_ptr<EditBackup>& edits) {
    if (!QFileInfo::exists(edits->originals.front())) {
        QString text = edits->originals.front() + " is no longer there.";
        if (edits->hasEdits)
            text +=
                QString(" Open %1, which has the changes, and save it under a name of your own.").arg(edits->file());
        if (edits->results)
            text += QString(" Copy %1 to keep the results.").arg(edits->results->path());
        return showMessage(Severity::Error, text);
    }
    QStringList files = edits->originals;
    files.removeIf([](const QString& file) { return !QFileInfo::exists(file); }); // Such as one of many images.
    open({.files = files, .edits = edits});
}

void MainWindow::restore(const std::shared_ptr<EditBackup>& edits) try {
    Workspace& workspace = m_frame->workspace();
    restoreSettings(workspace, *edits);
    if (edits->results)
        workspace.restoreResults(edits->results);
    const QString news = edits->hasEdits  ? "Your changes are back, and not yet saved. Undo takes them away."
                         : edits->results ? "Your results are back, and not yet saved."
                                          : "Your placement is back.";
    m_backups.adopt(edits);
    m_recovery->offerNext();
    showMessage(Severity::Note, news);
} catch (const std::exception& error) {
    showMessage(Severity::Error, QString("The changes cannot be restored. ") + error.what());
}

} // namespace lamina::ui
