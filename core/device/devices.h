#pragma once

#include "kernels/api/device.h"

#include <string_view>

namespace lamina {

/// Every device, usable or not. The first call of any function here starts the drivers, which can take a second.
const std::vector<DeviceInfo>& listDevices();

/// Null if the device is absent or unusable.
const Device* findDevice(std::string_view id);

/// Throws InputError with the reason if the device is absent or unusable.
const Device& requireDevice(std::string_view id);

} // namespace lamina
