#include "ui/ensemble/ensemble_kind.h"
#include "ui/net/net_workspace.h"
#include "ui/shell/workspace.h"
#include "ui/wave/run_workspace.h"
#include "ui/wave/wave_kind.h"

namespace lamina::ui {

std::vector<WorkspaceKind> workspaceKinds() {
    return {netWorkspaceKind(), waveKind(), storedRunKind(), ensembleKind()};
}

} // namespace lamina::ui
