#include "kernels/cpu/cpu_device.h"

#include "kernels/api/host.h"
#include "kernels/api/net_stage.h"
#include "kernels/api/wave_stage.h"

#include <omp.h>
#include <sched.h>

#include <fstream>

namespace lamina::cpu {
namespace {

std::string processorName() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (line.starts_with("model name"))
            return line.substr(line.find(':') + 2);
    return "Processor";
}

DeviceInfo describe(std::string id, std::size_t firstCore, std::size_t cores) {
    return {.id = std::move(id),
            .name = processorName() + ", " + std::to_string(cores) + (cores == 1 ? " core" : " cores"),
            .kind = DeviceKind::Cpu,
            .hardware = coreUnits(firstCore, cores),
            .memoryBytes = hostMemoryBytes(),
            .precisions = netPrecisions()};
}

/// A run of cores, with a thread for each of their logical processors.
class CpuDevice final : public Device {
public:
    CpuDevice(std::string id, std::size_t firstCore, std::size_t cores)
        : Device(describe(std::move(id), firstCore, cores)) {
        CPU_ZERO(&m_processors);
        for (std::size_t core = firstCore; core < firstCore + cores; ++core)
            for (const int processor : hostCores()[core])
                CPU_SET(processor, &m_processors);
    }

    void adoptThread() const override {
        omp_set_num_threads(CPU_COUNT(&m_processors));
#pragma omp parallel
        sched_setaffinity(0, sizeof m_processors, &m_processors);
    }

    std::unique_ptr<NetStage> compile(const NetStageSpec& spec) const override { return compileNet(spec); }
    std::unique_ptr<WaveStage> compile(const WaveStageSpec& spec) const override { return compileWave(spec); }

private:
    cpu_set_t m_processors{};
};

} // namespace

void discover(Discovery& found) {
    const std::size_t cores = hostCores().size();
    const std::size_t half = cores / 2;
    found.devices.push_back(std::make_unique<CpuDevice>("cpu", 0, cores));
    if (half > 0) {
        found.devices.push_back(std::make_unique<CpuDevice>("cpu:0", 0, half));
        found.devices.push_back(std::make_unique<CpuDevice>("cpu:1", half, cores - half));
        return;
    }
    // Hyper-threads of one core still give two independent workers.
    found.devices.push_back(std::make_unique<CpuDevice>("cpu:0", 0, 1));
    found.devices.push_back(std::make_unique<CpuDevice>("cpu:1", 0, 1));
}

} // namespace lamina::cpu
