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

std::vector<const Device*> chooseDevices(const Setup& setup, Placement placement) {
    placement.resize(setup.layers.size());
    std::vector<const Device*> devices;
    for (std::size_t layer = 0; const Assignment& assignment : placement) {
        if (const std::string problem = assignmentProblem(assignment); !problem.empty())
            throw InputError(fmt::format("Layer \"{}\" cannot run as placed. {}", setup.layers[layer].name, problem));
        devices.push_back(assignment.devices.empty() ? nullptr : &requireDevice(assignment.devices.front()));
        ++layer;
    }
    if (std::ranges::count(devices, nullptr) == 0)
        return devices;
    std::vector<const Device*> known = usableDevices(suitsAuto);
    if (known.size() == 1) {
        std::ranges::replace(devices, nullptr, known.front());
        return devices;
    }
    std::ranges::copy_if(devices, std::back_inserter(known), [](const Device* device) { return device != nullptr; });
    placement = StepModel(setup, speedsOf(known)).resolve(placement);
    std::ranges::transform(placement, devices.begin(),
                           [](const Assignment& assignment) { return &requireDevice(assignment.devices.front()); });
    return devices;
}

} // namespace lamina::wave
