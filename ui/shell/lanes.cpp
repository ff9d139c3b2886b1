#include "ui/shell/lanes.h"

#include <algorithm>

namespace lamina::ui {

std::vector<Lane> lanesOf(const Workspace& workspace, const std::vector<DeviceInfo>& devices) {
    std::vector<Lane> lanes{{autoLane, "Lamina chooses", {}, {allPrecisions.begin(), allPrecisions.end()}}};
    for (const DeviceInfo& device : devices)
        lanes.push_back({QString::fromStdString(device.id), QString::fromStdString(device.name),
                         device.usable ? workspace.objection(device) : QString::fromStdString(device.reason),
                         device.precisions});
    const auto laneFor = [&](const QString& id) -> Lane& {
        const auto known = std::ranges::find(lanes, id, &Lane::id);
        if (known != lanes.end())
            return *known;
        return lanes.emplace_back(Lane{id, {}, devices.empty() ? "" : "This machine has no such device."});
    };
    QStringList chosen;
    for (std::size_t layer = 0; layer < workspace.layers().size(); ++layer) {
        const LayerCost cost = workspace.costs().empty() ? LayerCost{} : workspace.costs()[layer];
        std::vector<std::string> ids = workspace.placement()[layer].devices;
        if (ids.empty()) {
            ids = {autoLane.toStdString()};
            if (!cost.device.empty())
                chosen << QString::fromStdString(cost.device);
        }
        for (const std::string& id : ids) {
            Lane& lane = laneFor(QString::fromStdString(id));
            lane.layers.push_back(layer);
            lane.seconds += cost.seconds;
            lane.bytes += cost.bytes;
        }
    }
    chosen.removeDuplicates();
    if (!chosen.isEmpty())
        lanes.front().description = "ran on " + chosen.join(", ");
    return lanes;
}

Placement movedTo(Placement placement, const LayerSet& layers, const Lane& lane, bool keepOthers) {
    const std::string id = lane.id.toStdString();
    for (const std::size_t layer : layers) {
        auto& [devices, precision] = placement[layer];
        if (!keepOthers || lane.id == autoLane)
            devices.clear();
        if (lane.id != autoLane && std::ranges::count(devices, id) == 0)
            devices.push_back(id);
        if (precision && std::ranges::count(lane.precisions, *precision) == 0)
            precision.reset();
    }
    return placement;
}

LayerSet stageAround(const Placement& placement, std::size_t layer) {
    std::size_t next = layer;
    while (next > 0 && placement[next - 1] == placement[layer])
        --next;
    LayerSet layers;
    while (next < placement.size() && placement[next] == placement[layer])
        layers.push_back(next++);
    return layers;
}

QString describeLayers(const LayerSet& layers) {
    return (layers.size() == 1 ? "layer " : "layers ") + QString::fromStdString(formatLayerRanges(layers));
}

} // namespace lamina::ui
