#include "ui/net/net_workspace.h"
#include "ui/shell/workspace.h"

namespace lamina::ui {

std::vector<WorkspaceKind> workspaceKinds() {
    return {netWorkspaceKind()};
}

} // namespace lamina::ui
