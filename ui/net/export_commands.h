#pragma once

#include <QList>

class QAction;
class QWidget;

namespace lamina::ui {

class NetWorkspace;

/// For the File menu: opening and saving profiles, and exporting the stages and the layer table.
QList<QAction*> exportCommands(NetWorkspace& workspace, QWidget* parent);

/// Writes the model in fixed point, calibrated on the inputs, and opens that.
QAction* quantiseCommand(NetWorkspace& workspace, QWidget* parent);

} // namespace lamina::ui
