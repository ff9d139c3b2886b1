#include "kernels/opencl/discovery.h"

#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/host.h"
#include "kernels/opencl/opencl_device.h"

#include <fmt/core.h>

#include <thread>

namespace lamina::opencl {
namespace {

/// PoCL starts a thread with buffers for each processor, and aborts if it cannot.
constexpr std::size_t poclThreadBytes = 32 << 20;

std::vector<cl::Platform> findPlatforms() try {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    return platforms;
} catch (const cl::Error& error) {
    if (error.err() == CL_PLATFORM_NOT_FOUND_KHR)
        return {};
    throw RunError(fmt::format("OpenCL did not start: {}.", toString(error)));
}

/// Named as the other back ends name the same hardware.
std::vector<std::string> hardwareOf(const cl::Device& device, const std::string& id) {
    if (isProcessor(device))
        return coreUnits(0, hostCores().size());
    constexpr cl_device_info pciBusInfo = 0x410F; // Of cl_khr_pci_bus_info, which older headers lack.
    std::array<cl_uint, 4> address{};
    if (clGetDeviceInfo(device(), pciBusInfo, sizeof address, address.data(), nullptr) != CL_SUCCESS)
        return {id};
    return {fmt::format("pci {:04x}:{:02x}:{:02x}", address[0], address[1], address[2])};
}

std::string whyUnusable(const cl::Device& device) {
    if (!device.getInfo<CL_DEVICE_AVAILABLE>())
        return "Its driver reports that it is not available.";
    if (!device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>())
        return "Its driver has no compiler.";
    const std::string version = device.getInfo<CL_DEVICE_VERSION>();
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
        return fmt::format("Its driver has {}; OpenCL 1.2 or later is needed.", version);
    return {};
}

} // namespace

std::vector<cl::Device> findDevices() {
    const SignalKeeper signals;
    std::vector<cl::Device> gpus;
    std::vector<cl::Device> others;
    std::string reason = "No OpenCL driver is installed, or none loads. Install your GPU vendor's, or PoCL.";
    for (const cl::Platform& platform : findPlatforms()) {
        std::string name = "An OpenCL driver";
        try {
            name = platform.getInfo<CL_PLATFORM_NAME>();
            if (name == "Portable Computing Language" &&
                !canMap(poclThreadBytes * std::thread::hardware_concurrency())) {
                reason = "The limit that ulimit sets leaves too little memory for " + name + ".";
                continue;
            }
            std::vector<cl::Device> devices;
            platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
            for (const cl::Device& device : devices)
                (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU ? gpus : others).push_back(device);
            reason = name + " is installed, but found no device.";
        } catch (const cl::Error& error) {
            reason = fmt::format("{} did not start: {}.", name, toString(error));
        }
    }
    gpus.insert(gpus.end(), others.begin(), others.end());
    if (gpus.empty())
        throw RunError(reason);
    return gpus;
}

DeviceInfo describe(const cl::Device& device, std::string id) {
    DeviceInfo info{.id = std::move(id), .name = "OpenCL device", .capabilities = capabilities};
    try {
        info.name = device.getInfo<CL_DEVICE_NAME>();
        info.hardware = hardwareOf(device, info.id);
        info.memoryBytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
        info.hasDoubles = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos;
        info.reason = whyUnusable(device);
        info.batchMacs = isProcessor(device) ? 0 : 5e8 * device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    } catch (const cl::Error& error) {
        info.reason = fmt::format("Its driver failed: {}.", toString(error));
    }
    info.usable = info.reason.empty();
    return info;
}

bool isFpga(const cl::Device& device) {
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    return platform.getInfo<CL_PLATFORM_NAME>().find("FPGA") != std::string::npos;
}

bool isProcessor(const cl::Device& device) {
    return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
}

} // namespace lamina::opencl
