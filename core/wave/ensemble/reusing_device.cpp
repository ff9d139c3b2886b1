#include "core/wave/ensemble/reusing_device.h"

#include "kernels/api/net/stage.h"
#include "kernels/api/wave/faults.h"
#include "kernels/host/threads.h"

#include <omp.h>

#include <algorithm>

namespace lamina::wave {
namespace {

/// The rows from the first to the last in which the ground has not risen just as the surface has: a filtered source's.
CellWindow rowsOfOtherGround(const StillLayer& still, const WaveStageSpec& spec) {
    const int nx = spec.grid.nx;
    int first = spec.grid.ny;
    int end = 0;
    for (int j = 0; j < spec.grid.ny; ++j) {
        const std::size_t start = spec.grid.index({0, j});
        int differ = 0;
#pragma omp simd reduction(| : differ)
        for (std::size_t cell = start; cell < start + nx; ++cell) {
            const float lifted = still.depth[cell] - spec.surface[cell];
            const int wet = (lifted > still.shallowest ? 1 : 0) | (spec.depth[cell] > still.shallowest ? 1 : 0);
            differ |= lifted != spec.depth[cell] ? wet : 0;
        }
        if (differ != 0) {
            first = std::min(first, j);
            end = j + 1;
        }
    }
    return end > 0 ? CellWindow{0, first, nx, end - first} : CellWindow{};
}

} // namespace

void useHostThreads(std::size_t threads) {
    omp_set_num_threads(static_cast<int>(std::clamp<std::size_t>(threads, 1, hostThreads())));
}

ReusingDevice::ReusingDevice(const Device& device, std::span<const StillLayer> layers)
    : Device(device.info()), m_device(device), m_layers(layers) {
    for (const StillLayer& layer : layers)
        m_reusedLayers.push_back({.depth = layer.depth, .shallowest = layer.shallowest});
}

int ReusingDevice::loads() const {
    return std::ranges::max(m_reusedLayers, {}, &ReusedLayerMemory::loads).loads;
}

void ReusingDevice::releaseMemory() {
    for (ReusedLayerMemory& reused : m_reusedLayers)
        reused.executor.reset();
}

std::unique_ptr<NetStage> ReusingDevice::compile(const NetStageSpec& spec) const {
    return m_device.compile(spec);
}

std::unique_ptr<WaveStage> ReusingDevice::compile(const WaveStageSpec& spec) const {
    const std::size_t layer = std::ranges::find(m_layers, spec.grid, &StillLayer::grid) - m_layers.begin();
    WaveStageSpec resident = spec;
    resident.reused = &m_reusedLayers.at(layer);
    resident.reused->sentRows = rowsOfOtherGround(m_layers[layer], spec);
    return m_device.compile(resident);
}

std::vector<Vector3> ReusingDevice::sumFaults(const FaultSum& sum) const {
    return m_device.sumFaults(sum);
}

} // namespace lamina::wave
