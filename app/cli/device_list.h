#pragma once

#include "app/cli/command.h"
#include "kernels/api/device.h"

#include <span>

namespace lamina::cli {

/// Adds a line of text, and an element of a list, for each.
void reportDevices(std::span<const DeviceInfo> devices, nlohmann::ordered_json& json, std::string& text);

} // namespace lamina::cli
