#pragma once

#include <QLockFile>
#include <QTemporaryDir>

namespace lamina::ui {

/// The folder of a run that has not been saved. It goes with this object, or after a crash at the next sweep.
class TemporaryResults {
public:
    /// Throws RunError.
    TemporaryResults();

    [[nodiscard]] QString path() const { return m_folder.path(); }

    /// Removes the folders of programs that have died. They can be gigabytes, so this is not for the window's thread.
    static void sweep();

private:
    QTemporaryDir m_folder;
    QLockFile m_lock;
};

} // namespace lamina::ui
