#include "app/cli/net/performance_report.h"

#include "core/plan/pipeline_balance.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

constexpr double mebibyte = 1 << 20;

} // namespace

nlohmann::ordered_json toJson(const Performance& performance) {
    nlohmann::ordered_json json{{"latency_ms", 1e3 * performance.latencySeconds},
                                {"period_ms", 1e3 * performance.periodSeconds},
                                {"bottleneck", performance.bottleneck},
                                {"basis", performance.timingCaveat}};
    for (const StagePerformance& stage : performance.stages)
        json["stages"].push_back({{"first_layer", stage.firstLayer + 1},
                                  {"last_layer", stage.lastLayer + 1},
                                  {"devices", stage.devices},
                                  {"compute_ms", 1e3 * stage.computeSeconds},
                                  {"copy_ms", 1e3 * stage.copySeconds},
                                  {"cut_bytes", stage.cutBytes}});
    for (const DevicePerformance& device : performance.devices) {
        json["devices"].push_back({{"id", device.id}, {"load", device.busySeconds / performance.periodSeconds}});
        if (device.memoryBytes > 0)
            json["devices"].back()["memory_bytes"] = device.memoryBytes;
    }
    for (std::size_t stage = 0; !performance.links.empty() && stage < performance.stages.size(); ++stage)
        json["stages"][stage]["link_ms"] = 1e3 * performance.stages[stage].linkSeconds;
    for (const LinkPerformance& link : performance.links)
        json["links"].push_back(
            {{"id", link.id}, {"load", link.busySeconds / performance.periodSeconds}, {"bytes", link.bytes}});
    return json;
}

std::string describeStages(const Performance& performance) {
    std::size_t width = 11;
    for (const DevicePerformance& device : performance.devices)
        width = std::max(width, device.id.size() + 3); // Its link's name is no longer.
    const bool linked = !performance.links.empty();
    std::string text = fmt::format("{:<10}{:<{}}{:>12}{:>10}{}{:>16}\n", "Layers", "On", width + 10, "Compute ms",
                                   "Copy ms", linked ? "   Link ms" : "", "Cut before MiB");
    for (const StagePerformance& stage : performance.stages)
        text += fmt::format("{:<10}{:<{}}{:12.3f}{:10.3f}{}{:16.2f}\n",
                            fmt::format("{}-{}", stage.firstLayer + 1, stage.lastLayer + 1),
                            fmt::to_string(fmt::join(stage.devices, " + ")), width + 10, 1e3 * stage.computeSeconds,
                            1e3 * stage.copySeconds, linked ? fmt::format("{:10.3f}", 1e3 * stage.linkSeconds) : "",
                            double(stage.cutBytes) / mebibyte);
    const auto load = [&](const auto& entry) {
        return fmt::format("{:<{}}{:5.0f}%", entry.id, width, 100 * entry.busySeconds / performance.periodSeconds);
    };
    text += fmt::format("\n{:<{}}{:>6}{:>12}\n", "Device", width, "Load", "Memory MiB");
    for (const DevicePerformance& device : performance.devices)
        text += fmt::format("{}{:12.1f}\n", load(device), double(device.memoryBytes) / mebibyte);
    for (const LinkPerformance& link : performance.links)
        text += load(link) + '\n';
    return text;
}

std::string describeSpeed(const Performance& performance, std::int64_t batch) {
    return withCaveat(fmt::format("{:.3f} ms latency, {:.1f} inputs a second", 1e3 * performance.latencySeconds,
                                  double(batch) / performance.periodSeconds),
                      performance.timingCaveat);
}

} // namespace lamina::cli
