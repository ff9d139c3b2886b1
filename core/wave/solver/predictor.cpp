#include "core/wave/solver/predictor.h"

#include "core/device/auto_device.h"
#include "core/device/devices.h"
#include "core/wave/solver/step_model.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace lamina::wave {
namespace {

bool isAmong(const std::string& id, const std::vector<DeviceSpeed>& speeds) {
    return std::ranges::count(speeds, id, [](const DeviceSpeed& speed) { return speed.device.id; }) > 0;
}

/// Cuts the memory of the GPUs that `auto` would choose to what is free. Asking a GPU takes time and some of its
/// memory, so the others are left alone.
void narrowToRoom(std::vector<DeviceSpeed>& speeds, const Setup& setup, const Placement& placement) {
    std::set<std::string> asked;
    for (std::size_t before = SIZE_MAX; std::exchange(before, asked.size()) != asked.size();)
        for (const Assignment& assignment : StepModel(setup, speeds).resolve(placement))
            for (DeviceInfo& device : speeds | std::views::transform(&DeviceSpeed::device))
                if (device.capabilities.autoChoice == AutoChoice::Preferred &&
                    std::ranges::count(assignment.devices, device.id) > 0 &&
                    asked.insert(device.id).second) // Zero would mean that it is not known.
                    device.memoryBytes = std::max<std::uint64_t>(roomOn(requireDevice(device.id)), 1);
}

/// Checked, and with a device for each `auto` layer.
Placement resolved(const Setup& setup, Placement placement) {
    placement.resize(setup.layers.size());
    std::vector<const Device*> named;
    for (std::size_t layer = 0; layer < placement.size(); ++layer) {
        const std::vector<std::string>& ids = placement[layer].devices;
        std::string problem = assignmentProblem(placement[layer]);
        if (problem.empty() && ids.size() > 1)
            problem = StripCutter(setup, layer).problem(ids.size());
        if (!problem.empty())
            throw InputError(fmt::format("Layer \"{}\" cannot run as placed. {}", setup.layers[layer].name, problem));
        for (const std::string& id : ids)
            named.push_back(&requireDevice(id));
    }
    if (!hasAuto(placement) || autoGpus().empty())
        return resolveAuto(std::move(placement), {});
    std::vector speeds{measureSpeed(requireDevice("cpu"))};
    for (const Device* gpu : autoGpus()) {
        try {
            speeds.push_back(measureSpeed(*gpu));
        } catch (const OutOfDeviceMemory&) {
            // Then it has no room for the layers either.
        }
    }
    for (const Device* device : named)
        if (!isAmong(device->info().id, speeds))
            speeds.push_back(measureSpeed(*device));
    narrowToRoom(speeds, setup, placement);
    return StepModel(setup, std::move(speeds)).resolve(std::move(placement));
}

} // namespace

std::shared_ptr<const Predictor> makePredictor(const Setup& setup) {
    std::vector<DeviceSpeed> speeds;
    for (const DeviceInfo& device : listDevices()) {
        try {
            if (device.usable && device.capabilities.runsWaves)
                speeds.push_back(measureSpeed(requireDevice(device.id)));
        } catch (const RunError&) {
            // A prediction for it says that it has not been timed, and a run on it gives the driver's error.
        }
    }
    if (!autoGpus().empty() && isAmong("cpu", speeds))
        narrowToRoom(speeds, setup, {});
    return std::make_shared<StepModel>(setup, std::move(speeds));
}

Layout planLayout(const Setup& setup, Placement placement) {
    placement = resolved(setup, std::move(placement));
    Layout layout;
    for (std::size_t layer = 0; layer < placement.size(); ++layer) {
        std::vector<DeviceSpeed> speeds;
        for (const std::string& id : placement[layer].devices)
            speeds.push_back({requireDevice(id).info()});
        const DeviceInfo first = speeds.front().device;
        if (speeds.size() == 1) {
            layout.push_back({{{0, first.id, first.name, {0, setup.grid(layer).ny}}}});
            continue;
        }
        const bool mixed =
            std::ranges::any_of(speeds, [&](const auto& speed) { return speed.device.name != first.name; });
        std::vector<const DeviceSpeed*> among;
        for (DeviceSpeed& speed : speeds) {
            if (mixed)
                speed = measureSpeed(requireDevice(speed.device.id));
            among.push_back(&speed);
        }
        layout.push_back(StripCutter(setup, layer).cut(among));
    }
    return layout;
}

std::vector<const Device*> chooseDevices(const Setup& setup, Placement placement) {
    std::vector<const Device*> devices;
    for (const Assignment& assignment : resolved(setup, std::move(placement))) {
        if (assignment.devices.size() > 1)
            throw InputError(
                fmt::format("Layer \"{}\" has several devices, but this command cannot split it. Give it one.",
                            setup.layers[devices.size()].name));
        devices.push_back(&requireDevice(assignment.devices.front()));
    }
    return devices;
}

std::uint64_t deviceBytes(const Setup& setup) {
    std::uint64_t bytes = 0;
    for (std::size_t layer = 0; layer < setup.layers.size(); ++layer)
        bytes += deviceBytes(setup, layer);
    return bytes;
}

std::vector<std::string> roomWarnings(const Setup& setup, const Placement& placement, int ranks) {
    if (!hasAuto(placement) || std::ranges::any_of(placement, isRemote) || autoGpus().empty())
        return {};
    std::uint64_t bytes = 0;
    for (std::size_t layer = 0; layer < std::min(placement.size(), setup.layers.size()); ++layer)
        bytes += placement[layer].devices.empty() ? deviceBytes(setup, layer) / ranks : 0;
    std::vector<std::string> warnings;
    for (const Device* gpu : autoGpus()) {
        if (roomOn(*gpu) > bytes)
            break;
        warnings.push_back(describeLackOfRoom(*gpu));
    }
    return warnings;
}

} // namespace lamina::wave
