#include "core/device/devices.h"
#include "app/cli/device_list.h"
#include "core/device/remote_devices.h"
#include "core/remote/hosts.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <future>

namespace lamina::cli {
namespace {

class Devices final : public Command {
    std::vector<Option> options() override {
        return {{"--host", &m_hosts, "List those of this ssh host too, as for a host that has been added"}};
    }

    int run(Report report) override {
        for (const std::string& name : m_hosts)
            if (!remote::isAllowed(name))
                remote::allowHost({name});
        std::map<std::string, std::future<std::vector<DeviceInfo>>> asked;
        for (const remote::HostState& host : remote::hostStates())
            asked[host.name] = std::async(std::launch::async, [name = host.name] { return devicesOn(name); });
        std::vector<DeviceInfo> devices = listDevices();
        for (auto& [name, answer] : asked) {
            try {
                std::ranges::move(answer.get(), std::back_inserter(devices));
            } catch (const RunError& error) {
                if (std::ranges::count(m_hosts, name) > 0)
                    throw;
                say("Warning", error.what());
            }
        }
        reportDevices(devices, report.json, report.text);
        return 0;
    }

    std::vector<std::string> m_hosts;
};

const Registration<Devices> devicesCommand("", "devices", "List the devices, and why any is unusable", "--json");

} // namespace

void reportDevices(std::span<const DeviceInfo> devices, nlohmann::ordered_json& json, std::string& text) {
    std::size_t width = 10;
    for (const DeviceInfo& device : devices)
        width = std::max(width, device.id.size() + 2);
    for (const DeviceInfo& device : devices) {
        json.push_back({{"id", device.id},
                        {"name", device.name},
                        {"usable", device.usable},
                        {"reason", device.reason},
                        {"memory_bytes", device.memoryBytes}});
        const double gibibytes = static_cast<double>(device.memoryBytes) / (1 << 30);
        text += device.usable ? fmt::format("{:<{}}{}, {:.0f} GiB\n", device.id, width, device.name, gibibytes)
                              : fmt::format("{:<{}}Not usable. {}\n", device.id, width, device.reason);
    }
}

} // namespace lamina::cli
