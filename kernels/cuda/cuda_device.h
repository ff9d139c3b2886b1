#pragma once

#include "kernels/api/device.h"

namespace lamina::cuda {

inline constexpr Capabilities capabilities{.backEnd = "cuda",
                                           .keepsSeams = true,
                                           .autoChoice = AutoChoice::Preferred,
                                           .concurrentMembers = 8,
                                           .preparesImages = true};

/// Stages live on the calling thread's current GPU, which Device::adoptThread sets.
std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec);
std::unique_ptr<WaveStage> compileWave(const DeviceInfo& info, const WaveStageSpec& spec);
std::vector<Vector3> sumFaults(const FaultSum& sum);
/// As Device::ping, on that GPU.
void ping();

} // namespace lamina::cuda
