#pragma once

#include "ui/workspace/workspace.h"

#include <span>

namespace lamina::ui {

class NetWorkspace;

/// Adds the tool bar's controls and the File menu's commands.
void addNetCommands(NetWorkspace& workspace, WorkspaceViews& views);

QAction* addFilesAction(NetWorkspace& workspace, QWidget* parent);
/// Its menu lists the cameras that are there when it opens.
QAction* addCameraAction(NetWorkspace& workspace, QWidget* parent);
QAction* addFolderAction(NetWorkspace& workspace, QWidget* parent);

/// For the Open dialog.
QString patternsOf(std::span<const std::string_view> extensions);
QString inputsNameFilter();

} // namespace lamina::ui
