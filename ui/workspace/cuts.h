#pragma once

#include "ui/workspace/workspace.h"

namespace lamina::ui {

/// Consecutive layers that are placed alike: from `first` up to, but not including, `end`.
struct Stage {
    std::size_t first = 0;
    std::size_t end = 0;

    [[nodiscard]] LayerSet layers() const;
    bool operator==(const Stage&) const = default;
};

std::vector<Stage> stagesOf(const Placement& placement);
Stage stageAround(const Placement& placement, std::size_t layer);

/// The border between two stages. Its position is the first layer after it, anywhere from `reach.first` to
/// `reach.end`; at either of those, one stage has taken all.
struct Cut {
    Stage reach;
    Assignment before;
    Assignment after;

    bool operator==(const Cut&) const = default;
};

/// `layer` must begin a stage, and not be the first.
Cut cutBefore(const Placement& placement, std::size_t layer);

/// The workspace's placement with the cut at `position`. Layers that are pinned, or that only one device runs, stay.
Placement withCut(const Workspace& workspace, const Cut& cut, std::size_t position);

/// With undo.
void moveCut(Workspace& workspace, const Cut& cut, std::size_t position);

/// "Cut after layer 12", "All on cpu".
QString describeCut(const Cut& cut, std::size_t position);

/// Nothing unless a stage begins there.
std::optional<std::uint64_t> bytesBefore(const Performance& performance, std::size_t layer);

/// "cuda:0/fp16", "cpu:0 + cpu:1", "auto".
QString describeAssignment(const Assignment& assignment);
/// As `--place` rules.
QString describePlacement(const Placement& placement);
/// Those, for the workspace's layers. Throws InputError.
Placement parseRules(const Workspace& workspace, const QStringList& rules);

} // namespace lamina::ui
