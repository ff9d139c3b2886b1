#include "core/device/devices.h"

#include "core/device/remote_devices.h"
#include "core/plan/host_link.h"
#include "kernels/api/error.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/fpga/fpga_device.h"
#include "kernels/host/host.h"
#include "kernels/opencl/opencl_device.h"
#include "kernels/ort/ort_device.h"
#include "kernels/reference/reference_device.h"
#include "module_entry.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

namespace lamina {
namespace {

/// Drivers set these as they start, on whichever thread asks for them. Adding a variable frees the list that `getenv`
/// may be reading on another thread, while changing one does not. So they are added before there are threads.
[[gnu::constructor]] void addDriversVariables() {
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", 0); // PoCL.
    setenv("ORT_DISABLE_TELEMETRY", "1", 0);
}

/// The module stays loaded for good: its devices and their stages hold its code.
void discoverCuda(Discovery& found) {
    for (const auto& folder : {programFolder(), programFolder().parent_path() / "lib" / "lamina"}) {
        const auto file = folder / "lamina-cuda.so";
        if (!std::filesystem::exists(file))
            continue;
        void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
        if (!module)
            throw RunError(fmt::format("The CUDA module did not load: {}", dlerror()));
        auto* entry = reinterpret_cast<void (*)(Discovery&)>(dlsym(module, LAMINA_MODULE_ENTRY_NAME));
        if (!entry)
            throw RunError(fmt::format("{} belongs to another version of Lamina. Install lamina-cuda of the same "
                                       "version as lamina, or build both together.",
                                       file.string()));
        entry(found);
        return;
    }
    throw RunError(
        "Lamina's CUDA module is not installed. Add the package lamina-cuda, or build with the CUDA Toolkit.");
}

struct BackEnd {
    void (*discover)(Discovery&);
    DeviceInfo whenAbsent; ///< Listed, with the error as its reason, if discovery throws.
    std::once_flag started;
    std::vector<std::unique_ptr<Device>> devices;
    std::vector<DeviceInfo> infos;
};

/// Never destroyed: drivers unload themselves at exit, in an order that is not ours.
auto& backEnds() {
    static auto& all = *new std::array{
        BackEnd{reference::discover, {"ref", "Plain reference", reference::capabilities}},
        BackEnd{cpu::discover, {"cpu", "Processor", cpu::capabilities}},
        BackEnd{discoverCuda, {"cuda:0", "NVIDIA GPU", cuda::capabilities}},
        BackEnd{opencl::discover, {"opencl:0", "OpenCL device", opencl::capabilities}},
        BackEnd{fpga::discover, {"fpga:0", "FPGA", fpga::capabilities}},
        BackEnd{ort::discover, {"ort", "ONNX Runtime", ort::capabilities}},
    };
    return all;
}

void discover(BackEnd& backEnd) {
    static std::mutex oneAtATime; // Drivers swap the process's signal handlers as they start.
    const std::scoped_lock lock(oneAtATime);
    Discovery found;
    try {
        backEnd.discover(found);
    } catch (const std::exception& error) {
        DeviceInfo& info = found.unusable.emplace_back(backEnd.whenAbsent);
        info.usable = false;
        info.reason = error.what();
    }
    backEnd.devices = std::move(found.devices);
    for (const auto& device : backEnd.devices)
        backEnd.infos.push_back(device->info());
    backEnd.infos.insert(backEnd.infos.end(), found.unusable.begin(), found.unusable.end());
}

const BackEnd& started(BackEnd& backEnd) {
    std::call_once(backEnd.started, discover, backEnd);
    return backEnd;
}

/// Null if no back end has such names.
BackEnd* backEndOf(std::string_view id) {
    const auto stem = [](std::string_view name) { return name.substr(0, name.find(':')); };
    for (BackEnd& backEnd : backEnds())
        if (stem(backEnd.whenAbsent.id) == stem(id))
            return &backEnd;
    return nullptr;
}

} // namespace

const std::vector<DeviceInfo>& listDevices() {
    static const auto& all = *new std::vector([] {
        std::vector<DeviceInfo> infos;
        for (BackEnd& backEnd : backEnds())
            std::ranges::copy(started(backEnd).infos, std::back_inserter(infos));
        return infos;
    }());
    return all;
}

std::span<const DeviceInfo> devicesLike(std::string_view id) {
    BackEnd* backEnd = backEndOf(id);
    return backEnd ? started(*backEnd).infos : std::span<const DeviceInfo>();
}

std::vector<const Device*> autoGpus() {
    std::vector<const Device*> gpus;
    for (BackEnd& backEnd : backEnds())
        if (backEnd.whenAbsent.capabilities.autoChoice == AutoChoice::Preferred)
            for (const auto& device : started(backEnd).devices)
                gpus.push_back(device.get());
    return gpus;
}

std::string onnxDeviceId() {
    const auto takesOnnx = [](const BackEnd& backEnd) { return backEnd.whenAbsent.capabilities.takesOnnx; };
    return std::ranges::find_if(backEnds(), takesOnnx)->whenAbsent.id;
}

void requireRoom(const DeviceInfo& device, std::uint64_t takenBytes, std::uint64_t bytes, const std::string& work,
                 const std::string& others) {
    if (device.memoryBytes > 0 && takenBytes + bytes > device.memoryBytes)
        throw RunError(fmt::format("{} needs {} MiB, but {} has {} MiB{}.", work, bytes >> 20, device.id,
                                   (device.memoryBytes - takenBytes) >> 20,
                                   takenBytes > 0 ? " beside its other " + others : ""));
}

bool isDeviceName(std::string_view id) {
    return backEndOf(nameOnHost(id)) != nullptr;
}

Capabilities capabilitiesOf(std::string_view backEnd) {
    for (const BackEnd& known : backEnds())
        if (known.whenAbsent.capabilities.backEnd == backEnd)
            return known.whenAbsent.capabilities;
    throw InputError(fmt::format("\"{}\" is not a kind of device.", backEnd));
}

const Device* findDevice(std::string_view id) {
    if (!hostOf(id).empty())
        return findRemoteDevice(id);
    if (BackEnd* backEnd = backEndOf(id))
        for (const auto& device : started(*backEnd).devices)
            if (device->info().id == id)
                return device.get();
    return nullptr;
}

const Device& requireDevice(std::string_view id) {
    if (const Device* device = findDevice(id))
        return *device;
    const std::string host = hostOf(id);
    const std::span<const DeviceInfo> local = devicesLike(host.empty() ? id : "");
    for (const DeviceInfo& info :
         host.empty() ? std::vector(local.begin(), local.end()) : devicesOn(host, nameOnHost(id)))
        if (info.id == id)
            throw InputError(fmt::format("{} cannot be used. {}", id, info.reason));
    std::vector<std::string> usable;
    for (const DeviceInfo& info : host.empty() ? listDevices() : devicesOn(host))
        if (info.usable)
            usable.push_back(info.id);
    throw InputError(fmt::format("There is no device \"{}\". {} has {}.", id, host.empty() ? "This machine" : host,
                                 fmt::join(usable, ", ")));
}

} // namespace lamina
