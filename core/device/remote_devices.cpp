#include "core/device/remote_devices.h"

#include "core/device/devices.h"
#include "core/remote/connection.h"
#include "kernels/api/net/stage.h"
#include "kernels/api/wave/faults.h"
#include "kernels/api/wave/stage.h"

#include <fmt/core.h>

#include <list>
#include <regex>

namespace lamina {
namespace {

class RemoteDevice final : public Device {
public:
    using Device::Device;

    [[nodiscard]] std::uint64_t freeBytes() const override {
        remote::Message request;
        request.ask().set_free_bytes(nameOnHost(info().id));
        const remote::Message answer = remote::connectionTo(hostOf(info().id))->call(std::move(request));
        remote::requireSound(answer.reply().numbers_size() == 1, "a reply");
        return answer.reply().numbers(0);
    }

    [[nodiscard]] std::unique_ptr<NetStage> compile(const NetStageSpec& /*spec*/) const override { refuse(); }
    [[nodiscard]] std::unique_ptr<WaveStage> compile(const WaveStageSpec& /*spec*/) const override { refuse(); }
    [[nodiscard]] std::vector<Vector3> sumFaults(const FaultSum& /*sum*/) const override { refuse(); }

private:
    [[noreturn]] void refuse() const {
        throw InputError(
            fmt::format("This command cannot use {}, which is on another machine. Run it there.", info().id));
    }
};

/// What a connection has listed.
struct Listing {
    std::weak_ptr<remote::Connection> connection;
    std::string like;
    std::list<RemoteDevice> devices;
};

struct Listings {
    std::mutex mutex;
    std::list<Listing> all; ///< Never shortened: a device may be in use.
};

Listings& listings() {
    static auto& kept = *new Listings;
    return kept;
}

DeviceInfo toInfo(const wire::Device& device, const std::string& host) {
    static const std::regex plain(R"([a-z]+(:\d+)?)");
    remote::requireSound(device.id().size() < 32 && std::regex_match(device.id(), plain) &&
                             device.timing_caveat().size() < 32 && device.batch_macs() >= 0,
                         "a device");
    DeviceInfo info{.id = deviceAt(device.id(), host), .name = device.name(), .precisions = {}};
    info.capabilities = acrossLink(capabilitiesOf(device.back_end()));
    info.usable = device.usable();
    info.reason = device.reason();
    for (const std::string& unit : device.hardware())
        info.hardware.push_back(deviceAt(unit, host));
    info.memoryBytes = device.memory_bytes();
    for (const std::string& precision : device.precisions())
        info.precisions.push_back(parsePrecision(precision));
    info.isPart = device.is_part();
    info.timingCaveat = device.timing_caveat();
    info.batchMacs = device.batch_macs();
    return info;
}

const Listing& listingOf(const std::string& host, const std::string& like) {
    const std::shared_ptr<remote::Connection> connection = remote::connectionTo(host);
    const std::string stem = like.substr(0, like.find(':'));
    std::unique_lock lock(listings().mutex);
    for (const Listing& known : listings().all)
        if (known.connection.lock() == connection && (known.like.empty() || known.like == stem))
            return known;
    lock.unlock();
    remote::Message request;
    request.ask().set_list_devices(stem);
    const remote::Message answer = connection->call(std::move(request));
    Listing listing{connection, stem};
    for (const wire::Device& device : answer.reply().devices())
        listing.devices.emplace_back(toInfo(device, host));
    lock.lock();
    return listings().all.emplace_back(std::move(listing));
}

} // namespace

std::vector<DeviceInfo> devicesOn(const std::string& host, const std::string& like) {
    std::vector<DeviceInfo> infos;
    for (const RemoteDevice& device : listingOf(host, like).devices)
        infos.push_back(device.info());
    return infos;
}

const Device* findRemoteDevice(std::string_view id) {
    if (!remote::isAllowed(hostOf(id)))
        return nullptr;
    for (const RemoteDevice& device : listingOf(hostOf(id), nameOnHost(id)).devices)
        if (device.info().id == id && device.info().usable)
            return &device;
    return nullptr;
}

std::vector<DeviceInfo> knownRemoteDevices() {
    std::vector<DeviceInfo> infos;
    for (const remote::HostState& host : remote::hostStates()) {
        const std::scoped_lock lock(listings().mutex);
        for (const Listing& listing : listings().all)
            for (const RemoteDevice& device : listing.devices)
                if (host.connected() && listing.connection.lock() == host.connection &&
                    std::ranges::count(infos, device.info().id, &DeviceInfo::id) == 0)
                    infos.push_back(device.info());
    }
    return infos;
}

remote::Message describeOwnDevices(const std::string& like) {
    remote::Message reply;
    for (const DeviceInfo& info : like.empty() ? std::span(listDevices()) : devicesLike(like)) {
        wire::Device& device = *reply.answer().add_devices();
        device.set_id(info.id);
        device.set_name(info.name);
        device.set_back_end(info.capabilities.backEnd);
        device.set_usable(info.usable);
        device.set_reason(info.reason);
        device.mutable_hardware()->Add(info.hardware.begin(), info.hardware.end());
        device.set_memory_bytes(info.memoryBytes);
        for (const Precision precision : info.precisions)
            device.add_precisions(std::string(toString(precision)));
        device.set_is_part(info.isPart);
        device.set_timing_caveat(info.timingCaveat);
        device.set_batch_macs(info.batchMacs);
    }
    return reply;
}

Capabilities acrossLink(Capabilities capabilities) {
    capabilities.usesHostMemory = false;
    capabilities.autoChoice = AutoChoice::Never;
    capabilities.preparesImages = true;
    return capabilities;
}

} // namespace lamina
