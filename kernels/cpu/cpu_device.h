#pragma once

#include "kernels/api/device.h"

namespace lamina::cpu {

inline constexpr Capabilities capabilities{
    .backEnd = "cpu", .usesHostMemory = true, .usesThreadTeam = true, .autoChoice = AutoChoice::Fallback};

/// Adds `cpu` (all cores) and its halves, `cpu:0` and `cpu:1`.
void discover(Discovery& found);

std::string processorName();
std::vector<Precision> netPrecisions();

/// Stages use the OpenMP team of the calling thread, which Device::adoptThread sizes and pins.
std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec);
std::unique_ptr<WaveStage> compileWave(const DeviceInfo& info, const WaveStageSpec& spec);
RunFilter compileFilter(const DeviceInfo& info, const MapFilter& filter);

} // namespace lamina::cpu
