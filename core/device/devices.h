#pragma once

#include "kernels/api/device.h"

#include <span>
#include <string_view>

namespace lamina {

// A back end's driver starts when one of its devices is first asked for, which can take a second.

/// Every device of this machine, usable or not.
const std::vector<DeviceInfo>& listDevices();
/// Those of the same back end.
std::span<const DeviceInfo> devicesLike(std::string_view id);
/// The usable devices that `auto` prefers, in order.
std::vector<const Device*> autoGpus();

/// The device that takes ONNX as it is stored. It may be absent, and this starts no driver.
std::string onnxDeviceId();

/// Null if the device is absent or unusable. For one on another machine it connects, and throws RunError if it cannot.
const Device* findDevice(std::string_view id);

/// Throws InputError with the reason if the device is absent or unusable.
const Device& requireDevice(std::string_view id);

/// Throws RunError if `work` needs more memory than its `others` have left of the device's.
void requireRoom(const DeviceInfo& device, std::uint64_t takenBytes, std::uint64_t bytes, const std::string& work,
                 const std::string& others);

/// Whether a back end names its devices so. It starts no driver.
bool isDeviceName(std::string_view id);

/// By Capabilities::backEnd. It starts no driver. Throws InputError.
Capabilities capabilitiesOf(std::string_view backEnd);

} // namespace lamina
