#include "core/device/devices.h"

#include "kernels/api/error.h"
#include "kernels/api/host.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/fpga/fpga_device.h"
#include "kernels/opencl/opencl_device.h"
#include "kernels/reference/reference_device.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

namespace lamina {
namespace {

/// The module stays loaded for good: its devices and their stages hold its code.
void discoverCuda(Discovery& found) {
    for (const auto& folder : {programFolder(), programFolder().parent_path() / "lib" / "lamina"}) {
        const auto file = folder / "lamina-cuda.so";
        if (!std::filesystem::exists(file))
            continue;
        void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
        if (!module)
            throw RunError(fmt::format("The CUDA module did not load: {}", dlerror()));
        auto* entry = reinterpret_cast<ModuleEntry*>(dlsym(module, moduleEntryName));
        if (!entry)
            throw RunError(fmt::format("{} belongs to another version of Lamina.", file.string()));
        entry(found);
        return;
    }
    throw RunError(
        "Lamina's CUDA module is not installed. Add the package lamina-cuda, or build with the CUDA Toolkit.");
}

struct BackEnd {
    void (*discover)(Discovery&);
    DeviceInfo whenAbsent; ///< Listed, with the error as its reason, if discovery throws.
};

struct Registry {
    std::vector<std::unique_ptr<Device>> devices;
    std::vector<DeviceInfo> infos;
};

Registry discoverAll() {
    const BackEnd backEnds[] = {
        {reference::discover, {.id = "ref", .name = "Plain reference", .kind = DeviceKind::Reference}},
        {cpu::discover, {.id = "cpu", .name = "Processor", .kind = DeviceKind::Cpu}},
        {discoverCuda, {.id = "cuda:0", .name = "NVIDIA GPU", .kind = DeviceKind::Cuda}},
        {opencl::discover, {.id = "opencl:0", .name = "OpenCL device", .kind = DeviceKind::OpenCl}},
        {fpga::discover, {.id = "fpga:0", .name = "FPGA", .kind = DeviceKind::Fpga}},
    };
    Registry registry;
    for (const BackEnd& backEnd : backEnds) {
        Discovery found;
        try {
            backEnd.discover(found);
        } catch (const std::exception& error) {
            DeviceInfo& info = found.unusable.emplace_back(backEnd.whenAbsent);
            info.usable = false;
            info.reason = error.what();
        }
        for (auto& device : found.devices) {
            registry.infos.push_back(device->info());
            registry.devices.push_back(std::move(device));
        }
        registry.infos.insert(registry.infos.end(), found.unusable.begin(), found.unusable.end());
    }
    return registry;
}

/// Never destroyed: drivers unload themselves at exit, in an order that is not ours.
const Registry& registry() {
    static const Registry& instance = *new Registry(discoverAll());
    return instance;
}

} // namespace

const std::vector<DeviceInfo>& listDevices() {
    return registry().infos;
}

const Device* findDevice(std::string_view id) {
    for (const auto& device : registry().devices)
        if (device->info().id == id)
            return device.get();
    return nullptr;
}

const Device& requireDevice(std::string_view id) {
    if (const Device* device = findDevice(id))
        return *device;
    std::vector<std::string> usable;
    for (const DeviceInfo& info : listDevices()) {
        if (info.id == id)
            throw InputError(fmt::format("{} cannot be used. {}", id, info.reason));
        if (info.usable)
            usable.push_back(info.id);
    }
    throw InputError(fmt::format("There is no device \"{}\". This machine has {}.", id, fmt::join(usable, ", ")));
}

} // namespace lamina
