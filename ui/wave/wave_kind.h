#pragma once

#include "ui/shell/workspace.h"

namespace lamina::ui {

WorkspaceKind waveKind();

} // namespace lamina::ui
