#pragma once

#include "core/plan/host_link.h"
#include "kernels/api/device.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lamina {

/// Where one layer runs.
struct Assignment {
    std::vector<std::string> devices;   ///< None means `auto`. Several split a grid layer or replicate a network's.
    std::optional<Precision> precision; ///< Overrides the run's precision.
    LinkFormat linkFormat = LinkFormat::Exact; ///< For its devices on other machines.

    bool operator==(const Assignment&) const = default;
};

/// An assignment for each layer. Users count layers from 1; code counts them from 0.
using Placement = std::vector<Assignment>;

/// Reads rules as `--place` takes them: `cpu`, `cuda:0/fp16=5,6,7-`, `cuda:0@gpubox/link:int8=7-`. A rule without
/// numbers takes the layers that no other rule names. Throws InputError. Whether the devices exist is not checked here.
Placement parsePlacement(std::span<const std::string> rules, std::size_t layerCount);

/// One device and perhaps its precision: `cuda:0/fp16`. Throws InputError.
Assignment parseDevice(const std::string& text);

/// The reverse, for one of an assignment's devices.
std::string formatDevice(const std::string& device, const Assignment& assignment);

/// The rules that give `placement`.
std::vector<std::string> formatPlacement(const Placement& placement);

/// Layer numbers from 0, ascending, as users write them: `1-4,7`.
std::string formatLayerRanges(std::span<const std::size_t> layers);

/// The reverse, without repeats. Throws InputError.
std::vector<std::size_t> parseLayerRanges(std::string text, std::size_t layerCount);

bool hasAuto(const Placement& placement);
/// Whether any of its devices is on another machine.
bool isRemote(const Assignment& assignment);

/// Gives each `auto` layer the first usable GPU for which `suits` holds, or else `cpu`.
Placement resolveAuto(Placement placement, std::span<const DeviceInfo> devices,
                      bool (*suits)(const DeviceInfo&) = nullptr);

} // namespace lamina
