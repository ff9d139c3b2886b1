#include "ui/shell/workspace.h"

namespace lamina::ui {

std::vector<WorkspaceKind> workspaceKinds() {
    return {};
}

} // namespace lamina::ui
