#include "core/wave/predictor.h"

#include "core/device/devices.h"
#include "core/wave/step_model.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::wave {
namespace {

std::vector<DeviceSpeed> speedsOf(const std::vector<const Device*>& devices) {
    std::vector<DeviceSpeed> speeds;
    for (const Device* device : devices)
        if (std::ranges::count(speeds, device->info().id, [](const DeviceSpeed& speed) { return speed.device.id; }) ==
            0)
            speeds.push_back(measureSpeed(*device));
    return speeds;
}

std::vector<const Device*> usableDevices(bool (*wanted)(const DeviceInfo&)) {
    std::vector<const Device*> devices;
    for (const DeviceInfo& info : listDevices())
        if (info.usable && wanted(info))
            devices.push_back(&requireDevice(info.id));
    return devices;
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
    if (std::ranges::none_of(placement, [](const Assignment& assignment) { return assignment.devices.empty(); }))
        return placement;
    std::vector<const Device*> known = usableDevices(suitsAuto);
    if (known.size() == 1)
        return resolveAuto(std::move(placement), listDevices());
    known.insert(known.end(), named.begin(), named.end());
    return StepModel(setup, speedsOf(known)).resolve(std::move(placement));
}

} // namespace

std::shared_ptr<const Predictor> makePredictor(const Setup& setup) {
    std::vector<DeviceSpeed> speeds;
    for (const Device* device : usableDevices([](const DeviceInfo& info) { return info.kind != DeviceKind::Fpga; })) {
        try {
            speeds.push_back(measureSpeed(*device));
        } catch (const RunError&) {
            // A prediction for it says that it has not been timed, and a run on it gives the driver's error.
        }
    }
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

} // namespace lamina::wave
