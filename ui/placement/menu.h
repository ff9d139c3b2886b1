#pragma once

#include "ui/workspace/lanes.h"

class QMenu;

namespace lamina::ui {

/// Adds the commands that move, replicate and pin the selected layers, and set their precision.
void fillPlacementMenu(QMenu& menu, Workspace& workspace);

/// Any of it.
bool takesSelection(const Workspace& workspace, const Lane& lane);

/// With undo. A message says why, if the lane cannot take them all.
void moveSelection(Workspace& workspace, const Lane& lane, bool keepOthers);

/// Pins the selected layers or, if all of them are pinned, frees them.
void togglePins(Workspace& workspace);

} // namespace lamina::ui
