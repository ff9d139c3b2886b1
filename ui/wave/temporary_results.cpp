#include "ui/wave/temporary_results.h"

#include "kernels/api/error.h"
#include "ui/shell/text.h"

namespace lamina::ui {

TemporaryResults::TemporaryResults()
    : m_folder(QDir::temp().filePath("lamina-run-XXXXXX")), m_lock(m_folder.path() + ".lock") {
    if (!m_folder.isValid())
        throw RunError("Cannot make a temporary folder for the results: " + m_folder.errorString().toStdString());
    m_lock.tryLock(); // It fails on a full disk, which the run then reports.
}

void TemporaryResults::sweep() {
    for (const QFileInfo& entry : QDir::temp().entryInfoList({"lamina-run-??????.lock"}, QDir::Files)) {
        QLockFile lock(entry.filePath());
        lock.setStaleLockTime(0); // Only the death of its program frees it.
        if (std::error_code ignored; lock.tryLock())
            std::filesystem::remove_all(toPath(entry.filePath()).replace_extension(), ignored);
    }
}

} // namespace lamina::ui
