#include "core/session/scenario/machines.h"

#include "core/device/remote_devices.h"
#include "core/remote/connection.h"
#include "core/wave/solver/predictor.h"

#include <fmt/core.h>

namespace lamina {
namespace {

/// A run is on one machine, so each has a model of its own.
class MachinesPredictor final : public Predictor {
public:
    explicit MachinesPredictor(const wave::Setup& setup) : m_machines{{"", wave::makePredictor(setup)}} {
        for (const remote::HostState& host : remote::hostStates()) {
            try {
                if (host.connected())
                    m_machines[host.name] = std::make_shared<wave::StepModel>(setup, waveSpeedsOn(host.name));
            } catch (const RunError&) { // A prediction says that it has not been timed, and a run gives the cause.
            }
        }
    }

    [[nodiscard]] Performance predict(const Placement& placement) const override try {
        const std::string host = hostOfRun(placement);
        const auto machine = m_machines.find(host);
        return machine == m_machines.end() ? Performance{.problem = host + " has not been timed on waves."}
                                           : machine->second->predict(placement);
    } catch (const InputError& error) {
        return {.problem = error.what()};
    }

private:
    std::map<std::string, std::shared_ptr<const Predictor>> m_machines;
};

} // namespace

std::string hostOfRun(const Placement& placement) {
    const std::string* first = nullptr;
    for (const Assignment& assignment : placement) {
        for (const std::string& id : assignment.devices) {
            first = first ? first : &id;
            if (hostOf(id) != hostOf(*first))
                throw InputError(
                    fmt::format("A run goes whole to one machine, but this one has {} and {}. Place all its "
                                "layers on one; only MPI spreads a run over several.",
                                *first, id));
        }
    }
    return first ? hostOf(*first) : "";
}

std::vector<wave::DeviceSpeed> waveSpeedsOn(const std::string& host) {
    const std::vector<DeviceInfo> devices = devicesOn(host);
    remote::Message request;
    request.ask().mutable_time_waves();
    remote::Message answer = remote::connectionTo(host)->call(std::move(request));
    std::vector<wave::DeviceSpeed> speeds;
    for (Bytes& part : answer.parts) {
        Unpacker packed(std::move(part));
        const auto device = std::ranges::find(devices, deviceAt(packed.next<std::string>(), host), &DeviceInfo::id);
        remote::requireSound(device != devices.end(), "a device");
        wave::DeviceSpeed& speed = speeds.emplace_back(wave::DeviceSpeed{*device});
        packed.read(speed.device.capabilities.autoChoice, speed.steps, speed.seamSeconds, speed.handOffSeconds,
                    speed.secondsPerByte);
        remote::requireSound(std::ranges::all_of(speed.steps, [](const auto& points) { return points.size() > 1; }),
                             "times");
    }
    remote::requireSound(std::ranges::any_of(speeds, wave::suitsAuto, &wave::DeviceSpeed::device), "a list of devices");
    return speeds;
}

std::shared_ptr<const Predictor> makeWavePredictor(const wave::Setup& setup) {
    return std::make_shared<MachinesPredictor>(setup);
}

} // namespace lamina
