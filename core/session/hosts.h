#pragma once

#include "core/remote/hosts.h"
#include "kernels/api/device.h"

namespace lamina {

/// What a host has, and how it is reached.
struct HostReport {
    std::vector<DeviceInfo> devices;
    HostLink link;
};

// These throw InputError or RunError.

/// Connects, lists its devices and times its link.
HostReport examineHost(const std::string& name, bool mayAsk = true);

/// Examines it, and only then keeps it for good.
HostReport addHost(const remote::HostEntry& host);

/// Its runs go on.
void removeHost(const std::string& name);

} // namespace lamina
