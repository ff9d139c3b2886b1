#pragma once

#include "ui/workspace/workspace.h"

namespace lamina::ui {

/// A device, or `auto`, with the layers placed on it.
struct Lane {
    QString id;
    QString description;
    QString objection; ///< Why it cannot take layers; empty if it can.
    std::vector<Precision> precisions;
    std::uint64_t budgetBytes = 0; ///< Zero if it is not known.
    LayerSet layers;
};

inline const QString autoLane = "auto";

/// A host's device that has no lane until layers are placed on it.
bool isSeldomUsed(const DeviceInfo& device);

/// `auto`, then each device, then any device that the placement names and this machine lacks. A layer that `auto` can
/// give to only one device is in that lane.
std::vector<Lane> lanesOf(const Workspace& workspace);

/// What the shown placement asks of a lane. A load is the share of the time that it is busy.
struct LaneLoad {
    std::optional<double> predicted;
    std::optional<double> measured;
    QString figures; ///< Load, time and memory as predicted, after a "≈"; or else its layers' measured totals.
    bool overBudget = false;
    double measuredSeconds = 0; ///< For its part of its layers.
};

LaneLoad loadOf(const Workspace& workspace, const Lane& lane);

/// "emulated" or "modelled", for a device whose figures are; else empty.
QString caveatOf(const Workspace& workspace, const QString& device);

/// "4 ms (modelled)"; just the figure if there is no basis to name.
QString labelled(const QString& figure, const QString& timingCaveat);

/// Those of `layers` that the lane can run.
LayerSet runnableOn(const Workspace& workspace, LayerSet layers, const Lane& lane);

/// With `layers` on `lane` alone, or with `keepOthers`, on it as well as where they were.
Placement movedTo(Placement placement, const LayerSet& layers, const Lane& lane, bool keepOthers);

/// "layer 3", "layers 3-7,9".
QString describeLayers(const LayerSet& layers);

} // namespace lamina::ui
