#pragma once

#include "ui/shell/workspace.h"

namespace lamina::ui {

/// A device, or `auto`, with the layers placed on it.
struct Lane {
    QString id;
    QString description;
    QString objection; ///< Why it cannot take layers; empty if it can.
    std::vector<Precision> precisions;
    LayerSet layers;
    double seconds = 0; ///< Measured, for its layers.
    std::uint64_t bytes = 0;
};

inline const QString autoLane = "auto";

/// `auto`, then each device, then any device that the placement names and this machine lacks.
std::vector<Lane> lanesOf(const Workspace& workspace, const std::vector<DeviceInfo>& devices);

/// With `layers` on `lane` alone, or with `keepOthers`, on it as well as where they were.
Placement movedTo(Placement placement, const LayerSet& layers, const Lane& lane, bool keepOthers);

/// The consecutive layers around `layer` that are placed as it is.
LayerSet stageAround(const Placement& placement, std::size_t layer);

/// "layer 3", "layers 3-7,9".
QString describeLayers(const LayerSet& layers);

} // namespace lamina::ui
