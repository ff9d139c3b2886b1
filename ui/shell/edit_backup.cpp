#include "ui/shell/edit_backup.h"

#include "core/io/files.h"
#include "kernels/api/error.h"
#include "ui/shell/text.h"
#include "ui/shell/workspace.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSettings>
#include <QUuid>

namespace lamina::ui {
namespace {

QDir backupFolder() {
    return QFileInfo(QSettings().fileName()).dir().filePath("unsaved");
}

} // namespace

EditBackup::EditBackup(const QString& id) : m_stem(backupFolder().filePath(id)), m_lock(m_stem + ".lock") {
    m_lock.setStaleLockTime(0); // Only the death of its program frees it.
}

std::shared_ptr<EditBackup> EditBackup::claimOrphan() {
    for (const QFileInfo& entry : backupFolder().entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        auto backup = std::make_shared<EditBackup>(entry.completeBaseName());
        QFile file(backup->indexFile());
        if (!backup->m_lock.tryLock() || !file.open(QIODevice::ReadOnly))
            continue;
        const QJsonDocument index = QJsonDocument::fromJson(file.readAll());
        backup->title = index["title"].toString();
        backup->originals = index["files"].toVariant().toStringList();
        if (!backup->originals.isEmpty())
            return backup;
    }
    return nullptr;
}

void EditBackup::keep(const Workspace& workspace) {
    const std::optional<UnsavedEdits> edits = workspace.unsavedEdits();
    if (!edits)
        return discard();
    io::makeFolder(toPath(backupFolder().path()));
    if (!m_lock.isLocked() && !m_lock.tryLock())
        throw RunError("Cannot write in " + backupFolder().path().toStdString() + ".");
    edits->write(file());
    const QJsonObject index{{"title", workspace.title()}, {"files", QJsonArray::fromStringList(edits->originals)}};
    io::writeFile(toPath(indexFile()), QJsonDocument(index).toJson().toStdString());
}

void EditBackup::discard() {
    if (!m_lock.isLocked())
        return;
    QFile::remove(indexFile());
    QFile::remove(file());
    m_lock.unlock();
}

QDateTime EditBackup::time() const {
    return QFileInfo(indexFile()).lastModified();
}

BackupKeeper::BackupKeeper() : m_backup(std::make_shared<EditBackup>(QUuid::createUuid().toString(QUuid::Id128))) {
    m_delay.setSingleShot(true);
    m_delay.setInterval(250); // An edit is drawn first, and a burst of them is written once.
    connect(&m_delay, &QTimer::timeout, this, &BackupKeeper::keep);
}

BackupKeeper::~BackupKeeper() {
    m_backup->discard();
}

void BackupKeeper::setWorkspace(Workspace* workspace) {
    m_backup->discard();
    m_workspace = workspace;
    if (!workspace)
        return;
    const auto keepSoon = [this] {
        if (!m_delay.isActive())
            m_delay.start();
    };
    connect(&workspace->undoStack(), &QUndoStack::indexChanged, this, keepSoon);
    connect(workspace, &Workspace::titleChanged, this, keepSoon); // It has been saved, or holds another file.
}

void BackupKeeper::adopt(std::shared_ptr<EditBackup> orphan) {
    std::exchange(m_backup, std::move(orphan))->discard();
    m_delay.start();
}

void BackupKeeper::keep() try {
    if (m_workspace)
        m_backup->keep(*m_workspace);
    m_failing = false;
} catch (const std::exception& error) {
    if (!std::exchange(m_failing, true))
        emit m_workspace->message(Severity::Warning,
                                  QString("Your edits would not come back after a crash. ") + error.what());
}

} // namespace lamina::ui
