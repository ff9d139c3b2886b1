#include "kernels/cpu/cpu_device.h"

#include "kernels/api/net/stage.h"
#include "kernels/api/wave/stage.h"
#include "kernels/common/wave_scheme/okada.h"
#include "kernels/host/host.h"
#include "kernels/host/threads.h"

#include <omp.h>

#include <fstream>

namespace lamina::cpu {
namespace {

DeviceInfo describe(const std::string& id, std::size_t firstCore, std::size_t cores) {
    return {.id = id,
            .name = processorName() + ", " + std::to_string(cores) + (cores == 1 ? " core" : " cores"),
            .capabilities = capabilities,
            .hardware = coreUnits(firstCore, cores),
            .memoryBytes = hostMemoryBytes(),
            .precisions = netPrecisions(),
            .isPart = id != "cpu",
            .batchMacs = 5e7 * double(cores)};
}

/// A run of cores, with a thread for each of their logical processors, or its share of a limit on threads.
class CpuDevice final : public Device {
public:
    CpuDevice(const std::string& id, std::size_t firstCore, std::size_t cores)
        : Device(describe(id, firstCore, cores)) {
        for (std::size_t core = firstCore; core < firstCore + cores; ++core)
            m_processors.insert(m_processors.end(), hostCores()[core].begin(), hostCores()[core].end());
    }

    /// Threads of a team spin for each other, so two on one processor lose milliseconds at every barrier, and the
    /// scheduler is slow to part them. The leader only starts on its own: threads that it makes later inherit its set.
    /// A limited team is not pinned, since other limited programs would choose the same processors.
    void adoptThread() const override {
        omp_set_dynamic(0);
        const int threads = std::max<int>(hostThreads() * m_processors.size() / hostProcessors().size(), 1);
        const bool pinned = threads == std::ssize(m_processors);
        int granted = 1;
        // Teams that overlap must not spin. OpenMP sees to that once its threads outnumber the processors, so a team of
        // one keeps a second asleep.
#pragma omp parallel num_threads(std::max(threads, pinned ? 2 : 1))
        {
            const std::span all(m_processors);
            confineThreadTo(pinned ? all.subspan(omp_get_thread_num() % all.size(), 1) : all);
            if (omp_get_thread_num() == 0)
                granted = omp_get_num_threads();
        }
        confineThreadTo(m_processors);
        // Kernels share out their work in advance, so under OMP_THREAD_LIMIT they must not count on more.
        omp_set_num_threads(std::min(threads, granted));
    }

    std::unique_ptr<NetStage> compile(const NetStageSpec& spec) const override { return compileNet(spec); }
    std::unique_ptr<WaveStage> compile(const WaveStageSpec& spec) const override { return compileWave(info(), spec); }
    [[nodiscard]] RunFilter compileFilter(const MapFilter& filter) const override {
        return cpu::compileFilter(info(), filter);
    }
    std::vector<Vector3> sumFaults(const FaultSum& sum) const override {
        std::vector<Vector3> shifts(sum.sites.size());
#pragma omp parallel for schedule(dynamic, 64)
        for (std::size_t site = 0; site < shifts.size(); ++site)
            shifts[site] = scheme::shiftOfSite(sum.faults.data(), sum.members.data(), sum.sites[site], sum.horizontal);
        return shifts;
    }

private:
    std::vector<int> m_processors;
};

} // namespace

std::string processorName() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (line.starts_with("model name"))
            return line.substr(line.find(':') + 2);
    return "Processor";
}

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
