#include "ui/workspace/lanes.h"

#include "ui/widgets/text.h"

#include <algorithm>

namespace lamina::ui {
namespace {

/// What a layer cost one of its lanes. Replicas take turns, each with all of the memory; strips have figures of their
/// own, and equal parts until then.
LayerCost shareOf(const Workspace& workspace, std::size_t layer, const std::string& lane) {
    LayerCost cost = workspace.costOf(layer);
    const std::size_t lanes = workspace.placement()[layer].devices.size();
    if (lanes < 2 || cost.seconds <= 0)
        return cost;
    if (const Performance* measured = workspace.measured())
        for (const StripPerformance& strip : measured->strips)
            if (strip.layer == layer && strip.device == lane)
                return {lane, strip.seconds, strip.memoryBytes};
    return {lane, cost.seconds / static_cast<double>(lanes), workspace.isPipeline() ? cost.bytes : cost.bytes / lanes};
}

} // namespace

bool isSeldomUsed(const DeviceInfo& device) {
    return !hostOf(device.id).empty() &&
           (!device.usable || device.capabilities.onlyForChecks || !device.timingCaveat.empty());
}

std::vector<Lane> lanesOf(const Workspace& workspace) {
    const std::vector<DeviceInfo>& devices = workspace.devices();
    std::vector<Lane> lanes{{autoLane, "Lamina chooses", {}, {allPrecisions.begin(), allPrecisions.end()}}};
    for (const DeviceInfo& device : devices) {
        const auto holds = [&](const Assignment& placed) { return std::ranges::count(placed.devices, device.id) > 0; };
        const bool unfit = !device.capabilities.runsWaves && !workspace.isPipeline();
        if ((unfit || isSeldomUsed(device)) && std::ranges::none_of(workspace.placement(), holds))
            continue;
        lanes.push_back({QString::fromStdString(device.id),
                         QString::fromStdString(
                             device.timingCaveat.empty() ? device.name : device.timingCaveat + " · " + device.name),
                         unfit           ? "It runs only networks."
                         : device.usable ? workspace.objection(device)
                                         : QString::fromStdString(device.reason),
                         device.precisions, workspace.budgetOf(device)});
    }
    const QString absent =
        workspace.plansForOtherMachine() ? "The profile has no such device." : "This machine has no such device.";
    const auto laneFor = [&](const QString& id) -> Lane& {
        const auto known = std::ranges::find(lanes, id, &Lane::id);
        if (known != lanes.end())
            return *known;
        const std::string host = hostOf(id.toStdString());
        if (host.empty() || workspace.plansForOtherMachine())
            return lanes.emplace_back(Lane{id, {}, devices.empty() ? "" : absent});
        const bool connected = std::ranges::count(devices, host, [](auto& device) { return hostOf(device.id); }) > 0;
        return lanes.emplace_back(Lane{
            id,
            {},
            QString(connected ? "%1 has no such device." : "Not connected to %1. See Run > Hosts.").arg(host.c_str())});
    };
    QStringList chosen;
    for (std::size_t layer = 0; layer < workspace.layers().size(); ++layer) {
        const LayerCost cost = workspace.costOf(layer);
        std::vector<std::string> ids = workspace.placement()[layer].devices;
        if (const QString& only = workspace.layers()[layer].onlyDevice; ids.empty() && !only.isEmpty()) {
            ids = {only.toStdString()};
        } else if (ids.empty()) {
            ids = {autoLane.toStdString()};
            if (!cost.device.empty())
                chosen << QString::fromStdString(cost.device);
        }
        for (const std::string& id : ids)
            laneFor(QString::fromStdString(id)).layers.push_back(layer);
    }
    chosen.removeDuplicates();
    if (!chosen.isEmpty())
        lanes.front().description = "ran on " + chosen.join(", ");
    return lanes;
}

LaneLoad loadOf(const Workspace& workspace, const Lane& lane) {
    const auto deviceIn = [id = lane.id.toStdString()](const Performance& performance) {
        const auto device = std::ranges::find(performance.devices, id, &DevicePerformance::id);
        return device == performance.devices.end() || performance.periodSeconds <= 0 ? nullptr : &*device;
    };
    LaneLoad load;
    if (const Performance* measured = workspace.measured(); measured && deviceIn(*measured))
        load.measured = deviceIn(*measured)->busySeconds / measured->periodSeconds;
    std::uint64_t bytes = 0;
    for (const std::size_t layer : lane.layers) {
        const LayerCost share = shareOf(workspace, layer, lane.id.toStdString());
        load.measuredSeconds += share.seconds;
        bytes += share.bytes;
    }
    QStringList figures;
    if (const DevicePerformance* device = deviceIn(workspace.shownPrediction())) {
        load.predicted = device->busySeconds / workspace.shownPrediction().periodSeconds;
        load.overBudget = lane.budgetBytes > 0 && device->memoryBytes > lane.budgetBytes;
        figures << "≈ " + formatShare(*load.predicted) << formatSeconds(device->busySeconds)
                << formatBytes(device->memoryBytes);
    } else if (load.measuredSeconds > 0 && !workspace.previewing()) {
        figures << formatSeconds(load.measuredSeconds);
        if (bytes > 0)
            figures << formatBytes(bytes);
    }
    load.figures = figures.join(" · ");
    return load;
}

QString caveatOf(const Workspace& workspace, const QString& device) {
    const auto found = std::ranges::find(workspace.devices(), device.toStdString(), &DeviceInfo::id);
    return found == workspace.devices().end() ? QString() : QString::fromStdString(found->timingCaveat);
}

QString labelled(const QString& figure, const QString& timingCaveat) {
    return timingCaveat.isEmpty() || figure.isEmpty() ? figure : figure + " (" + timingCaveat + ')';
}

LayerSet runnableOn(const Workspace& workspace, LayerSet layers, const Lane& lane) {
    std::erase_if(layers, [&](std::size_t layer) {
        const QString& only = workspace.layers()[layer].onlyDevice;
        return !only.isEmpty() && lane.id != only && lane.id != autoLane;
    });
    return layers;
}

Placement movedTo(Placement placement, const LayerSet& layers, const Lane& lane, bool keepOthers) {
    const std::string id = lane.id.toStdString();
    const auto sibling =
        std::ranges::find_if(placement, [&](auto& placed) { return std::ranges::count(placed.devices, id) > 0; });
    const LinkFormat lanesFormat = sibling == placement.end() ? LinkFormat::Exact : sibling->linkFormat;
    for (const std::size_t layer : layers) {
        auto& [devices, precision, linkFormat] = placement[layer];
        if (!keepOthers || lane.id == autoLane)
            devices.clear();
        if (lane.id != autoLane && std::ranges::count(devices, id) == 0)
            devices.push_back(id);
        if (precision && std::ranges::count(lane.precisions, *precision) == 0)
            precision.reset();
        if (!hostOf(id).empty()) // With another, it would be a stage of its own.
            linkFormat = lanesFormat;
        else if (!isRemote(placement[layer]))
            linkFormat = LinkFormat::Exact;
    }
    return placement;
}

QString describeLayers(const LayerSet& layers) {
    return (layers.size() == 1 ? "layer " : "layers ") + QString::fromStdString(formatLayerRanges(layers));
}

} // namespace lamina::ui
