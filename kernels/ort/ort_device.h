#pragma once

#include "kernels/api/device.h"

namespace lamina::ort {

inline constexpr Capabilities capabilities{
    .backEnd = "onnxruntime", .runsWaves = false, .usesHostMemory = true, .fusesItself = true, .takesOnnx = true};

/// Adds `ort`: ONNX Runtime, on all of the processor.
void discover(Discovery& found);

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec);
std::vector<net::Value> describeOutputs(const std::string& model);

} // namespace lamina::ort
