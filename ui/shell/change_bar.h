#pragma once

#include "core/io/file/file_versions.h"
#include "ui/widgets/background.h"
#include "ui/widgets/timer.h"
#include "ui/workspace/banner.h"

#include <QPointer>

class QLabel;

namespace lamina::ui {

/// Watches the files that a workspace has read. When one changes, it has it read again if that costs the user nothing,
/// and otherwise says so and offers to. It looks from a timer, since a network's file system gives no notice.
class ChangeBar final : public Banner {
public:
    ChangeBar();

    void setWorkspace(Workspace* workspace);

private:
    void look();
    void consider(io::FileVersions present);
    void reload(bool asked);

    QLabel* m_text;
    QPointer<Workspace> m_workspace;
    Timer m_timer{Timer::Once, 0, [this] { look(); }};
    Background m_looking{Background::Kind::Routine};
    QString m_news; ///< Which files have changed.
    /// At the last look. A file that is still being written is not read.
    std::optional<io::FileVersions> m_seen;
    QString m_failure; ///< Of reading those.
};

} // namespace lamina::ui
