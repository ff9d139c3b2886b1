#include "kernels/cuda/cuda_device.h"

#include "kernels/api/error.h"
#include "kernels/api/net/stage.h"
#include "kernels/api/wave/faults.h"
#include "kernels/api/wave/stage.h"
#include "kernels/cuda/runtime.h"
#include "kernels/host/launcher.h"
#include "module_entry.h"

#include <fmt/core.h>

namespace lamina::cuda {
namespace {

class CudaDevice final : public Device {
public:
    CudaDevice(DeviceInfo info, int ordinal) : Device(std::move(info)), m_ordinal(ordinal) {}

    void adoptThread() const override {
        const cudaError_t status = cudaSetDevice(m_ordinal);
        if (status != cudaErrorMemoryAllocation)
            return check(status, "selecting the device");
        cudaGetLastError();
        throw OutOfDeviceMemory(info().id +
                                " is out of memory: other programs hold nearly all of it. End one of them, or place "
                                "the layers on another device.");
    }

    /// A GPU that is too full for a context, or that another program has to itself, has none.
    std::uint64_t freeBytes() const override {
        std::size_t bytes = 0;
        std::size_t total = 0;
        if (cudaSetDevice(m_ordinal) != cudaSuccess || cudaMemGetInfo(&bytes, &total) != cudaSuccess)
            bytes = 0;
        cudaGetLastError();
        return bytes;
    }

    Ping ping() const override {
        return [this] {
            adoptThread();
            cuda::ping();
        };
    }

    std::unique_ptr<NetStage> compile([[maybe_unused]] const NetStageSpec& spec) const override {
#ifdef LAMINA_HAS_CUDNN
        return compileNet(spec);
#else
        throw InputError(info().id + " cannot run networks: Lamina was built without cuDNN.");
#endif
    }

    std::unique_ptr<WaveStage> compile(const WaveStageSpec& spec) const override { return compileWave(info(), spec); }

    std::vector<Vector3> sumFaults(const FaultSum& sum) const override {
        adoptThread();
        return cuda::sumFaults(sum);
    }

private:
    int m_ordinal;
};

std::string whyNoDevice(cudaError_t status) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        return "No NVIDIA driver is installed.";
    if (status == cudaErrorInsufficientDriver)
        return fmt::format("The NVIDIA driver supports CUDA {}; this build needs {}.", driver / 1000,
                           CUDART_VERSION / 1000);
    if (status == cudaSuccess || status == cudaErrorNoDevice)
        return "No NVIDIA GPU was found.";
    return fmt::format("The NVIDIA driver did not start: {}.", cudaGetErrorString(status));
}

DeviceInfo describe(int ordinal) {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, ordinal), "reading the device's properties");
    DeviceInfo info{
        .name = gpu.name,
        .capabilities = capabilities,
        .hardware = {fmt::format("pci {:04x}:{:02x}:{:02x}", gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID)},
        .memoryBytes = gpu.totalGlobalMem,
        .precisions = {},
        .batchMacs = 4.5e9 * gpu.multiProcessorCount};
#ifdef LAMINA_HAS_CUDNN
    info.precisions = {Precision::Fp32, Precision::Fp16, Precision::Int8};
    if (gpu.major >= 8)
        info.precisions.insert(info.precisions.begin() + 1, Precision::Tf32);
#endif
    if (gpu.major * 10 + gpu.minor < 75) {
        info.usable = false;
        info.reason = fmt::format("Its compute capability is {}.{}; 7.5 or more is needed.", gpu.major, gpu.minor);
    }
    return info;
}

} // namespace

extern "C" __attribute__((visibility("default"))) void LAMINA_MODULE_ENTRY(Discovery& found) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess || count == 0)
        throw RunError(whyNoDevice(status));
    for (int index = 0; index < count; ++index) {
        const int ordinal = (firstLocalGpu(count) + index) % count;
        DeviceInfo info = describe(ordinal);
        info.id = fmt::format("cuda:{}", index);
        if (info.usable)
            found.devices.push_back(std::make_unique<CudaDevice>(std::move(info), ordinal));
        else
            found.unusable.push_back(std::move(info));
    }
}

} // namespace lamina::cuda
