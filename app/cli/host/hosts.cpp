#include "core/session/hosts.h"
#include "app/cli/device_list.h"
#include "core/session/wave/hosted/runs.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

void describeHost(const std::string& name, const HostReport& found, nlohmann::ordered_json& json, std::string& text) {
    json = {{"host", name},
            {"up_mbit_s", 8e-6 * found.link.upBytesPerSecond},
            {"down_mbit_s", 8e-6 * found.link.downBytesPerSecond},
            {"round_trip_ms", 1e3 * found.link.roundTripSeconds},
            {"runs", nlohmann::ordered_json::array()}};
    text += fmt::format("{}: {}\n", name, found.link.text());
    reportDevices(found.devices, json["devices"], text);
    for (const HostedRun& run : hostedRuns(name)) {
        json["runs"].push_back(
            {{"run", run.id}, {"title", run.title}, {"state", run.state}, {"progress", run.progress.text}});
        text += fmt::format("Run {:.8}  {}: {}, {}\n", run.id, run.title, run.state, run.progress.text);
    }
}

class HostAdd final : public Command {
    std::vector<Option> options() override {
        return {{"HOST", &m_host.name, "As ssh takes it: gpubox, or me@gpubox.example.org", true},
                {"--program", &m_host.program, "Where lamina-cli is there, if not on the PATH of an ssh command"}};
    }

    int run(Report report) override {
        describeHost(m_host.name, addHost(m_host), report.json, report.text);
        return 0;
    }

    remote::HostEntry m_host;
};

class HostList final : public Command {
    std::vector<Option> options() override { return {{"HOST", &m_names, "Default: all that have been added"}}; }

    int run(Report report) override {
        for (const std::string& name : m_names)
            if (!remote::isAllowed(name))
                remote::allowHost({name});
        report.json = nlohmann::ordered_json::array();
        int status = 0;
        for (const remote::HostState& host : remote::hostStates()) {
            if (!m_names.empty() && std::ranges::count(m_names, host.name) == 0)
                continue;
            report.text += report.text.empty() ? "" : "\n";
            try {
                describeHost(host.name, examineHost(host.name), report.json.emplace_back(), report.text);
            } catch (const RunError& error) {
                report.json.back() = {{"host", host.name}, {"error", error.what()}};
                report.text += fmt::format("{}: {}\n", host.name, error.what());
                status = 1;
            }
        }
        if (report.json.empty())
            report.text = "No host has been added. Add one with: lamina-cli host add HOST\n";
        return status;
    }

    std::vector<std::string> m_names;
};

class HostRemove final : public Command {
    std::vector<Option> options() override { return {{"HOST", &m_name, "One that has been added", true}}; }

    int run(Report report) override {
        removeHost(m_name);
        report.json = {{"host", m_name}};
        report.text = fmt::format("{} is no longer one of your hosts.\n", m_name);
        return 0;
    }

    std::string m_name;
};

const Registration<HostAdd> hostAddCommand("host", "add", "Test an ssh host, and let plans use it", "me@gpubox");
const Registration<HostList> hostListCommand("host", "list", "Show each host's link, devices and tsunami runs",
                                             "gpubox");
const Registration<HostRemove> hostRemoveCommand("host", "remove", "Forget a host", "me@gpubox");

} // namespace
} // namespace lamina::cli
