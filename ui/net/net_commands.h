#pragma once

#include "ui/shell/workspace.h"

namespace lamina::ui {

class NetWorkspace;

/// Adds the tool bar's controls and the File menu's commands.
void addNetCommands(NetWorkspace& workspace, WorkspaceViews& views);

QAction* addFilesAction(NetWorkspace& workspace, QWidget* parent);
QAction* addFolderAction(NetWorkspace& workspace, QWidget* parent);

/// For the Open dialog.
QString inputsNameFilter();

} // namespace lamina::ui
