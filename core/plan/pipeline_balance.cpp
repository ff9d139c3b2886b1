#include "core/plan/pipeline_balance.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace lamina {
namespace {

/// Something that batches queue for.
struct Resource {
    double seconds = 0; ///< In each period.
    std::vector<std::string> devices;
    std::vector<const PipelineStage*> stages;
    const char* work = "computing";

    void add(const PipelineStage& stage, const std::string& device, double busySeconds) {
        seconds += busySeconds;
        if (std::ranges::count(devices, device) == 0)
            devices.push_back(device);
        stages.push_back(&stage);
    }

    [[nodiscard]] std::string describe() const {
        std::set<std::size_t> layers;
        for (const PipelineStage* stage : stages)
            for (std::size_t layer = stage->firstLayer; layer <= stage->lastLayer; ++layer)
                layers.insert(layer);
        return fmt::format("{}{}, {} layer{} {}", fmt::join(devices, " and "),
                           devices.size() > 1 ? " on shared hardware" : "", work, layers.size() > 1 ? "s" : "",
                           formatLayerRanges(std::vector(layers.begin(), layers.end())));
    }
};

template <class Entry> Entry& entryFor(std::vector<Entry>& entries, const std::string& id) {
    const auto known = std::ranges::find(entries, id, &Entry::id);
    return known != entries.end() ? *known : entries.emplace_back(Entry{id});
}

} // namespace

std::vector<std::string> hardwareUnits(const DeviceInfo& device) {
    return device.hardware.empty() ? std::vector{device.id} : device.hardware;
}

int elementBytes(const DeviceInfo& device, Precision precision) {
    return device.capabilities.fixedPoint ? 1 : precision == Precision::Fp16 ? 2 : 4;
}

bool shareHardware(const DeviceInfo& a, const DeviceInfo& b) {
    const std::vector<std::string> units = hardwareUnits(a);
    return std::ranges::find_first_of(units, hardwareUnits(b)) != units.end();
}

bool isRivalPart(const DeviceInfo& own, const DeviceInfo& other) {
    return hostOf(own.id) == hostOf(other.id) && own.capabilities.usesThreadTeam && other.capabilities.usesThreadTeam &&
           (!shareHardware(own, other) || other.hardware.size() < own.hardware.size());
}

std::string withCaveat(const std::string& figure, const std::string& timingCaveat) {
    return timingCaveat.empty() ? figure : fmt::format("{} ({})", figure, timingCaveat);
}

Performance balance(const std::vector<PipelineStage>& stages) {
    Performance result;
    std::map<std::string, Resource> units;
    Resource slowest;
    std::set<std::string> caveats;
    for (const PipelineStage& stage : stages) {
        StagePerformance summary{
            .firstLayer = stage.firstLayer, .lastLayer = stage.lastLayer, .cutBytes = stage.cutBytes};
        const double share = 1.0 / double(stage.replicas.size());
        for (const auto& [device, cost] : stage.replicas) {
            summary.devices.push_back(device->id);
            caveats.insert(device->timingCaveat);
            summary.computeSeconds += share * cost.computeSeconds;
            summary.copySeconds += share * cost.copySeconds;
            result.latencySeconds += share * cost.latency();
            DevicePerformance& total = entryFor(result.devices, device->id);
            total.busySeconds += share * cost.occupancy();
            total.memoryBytes += cost.memoryBytes;
            for (const std::string& unit : hardwareUnits(*device))
                units[unit].add(stage, device->id, share * cost.occupancy());
            if (const std::string host = hostOf(device->id); !host.empty()) {
                summary.linkSeconds += share * cost.link.seconds();
                for (const auto& [name, seconds, bytes] :
                     {LinkPerformance{uplinkName(host), cost.link.upSeconds, cost.link.upBytes},
                      LinkPerformance{downlinkName(host), cost.link.downSeconds, cost.link.downBytes}}) {
                    entryFor(result.links, name).busySeconds += share * seconds;
                    entryFor(result.links, name).bytes += share * bytes;
                    units.try_emplace(name, Resource{.work = "carrying the tensors of"})
                        .first->second.add(stage, "the link " + name, share * seconds);
                }
            }
            if (share * cost.turnaround() > slowest.seconds) {
                slowest = {.work =
                               cost.link.seconds() > cost.copySeconds ? "waiting on round trips for" : "copying for"};
                slowest.add(stage, device->id, share * cost.turnaround());
            }
        }
        result.stages.push_back(std::move(summary));
    }
    for (const auto& [name, unit] : units)
        if (unit.seconds >= slowest.seconds)
            slowest = unit;
    result.periodSeconds = slowest.seconds;
    caveats.erase("");
    result.timingCaveat = fmt::to_string(fmt::join(caveats, " and "));
    if (!stages.empty())
        result.bottleneck = slowest.describe();
    return result;
}

} // namespace lamina
