#pragma once

#include "kernels/api/device.h"

#include <string_view>

namespace lamina {

namespace remote {
struct Message;
}

// A device on another machine only describes itself. Its stages and runs are made by that machine's own engine.
// These connect if need be, and throw as remote::connectionTo does.

/// Those of a host, usable or not; or only those of the same back end as `like`, which starts no other driver there.
std::vector<DeviceInfo> devicesOn(const std::string& host, const std::string& like = {});

/// Null if the device is absent or unusable, or its host is not one of the user's.
const Device* findRemoteDevice(std::string_view id);

/// Of the hosts that are connected, as far as they have been listed. It waits for none.
std::vector<DeviceInfo> knownRemoteDevices();

/// A server's reply to `devicesOn`.
remote::Message describeOwnDevices(const std::string& like);

/// What is left of a back end's capabilities for another machine that uses it.
Capabilities acrossLink(Capabilities capabilities);

} // namespace lamina
