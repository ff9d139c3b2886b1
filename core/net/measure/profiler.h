#pragma once

#include "core/net/lowering/lowering.h"
#include "core/net/runtime/pipeline.h"
#include "core/plan/layer_graph.h"
#include "core/plan/profile.h"
#include "core/run/job.h"

namespace lamina::net {

LayerGraph layerGraphOf(const Lowered& lowered);

/// Times the uncut model's layers on a device, and what a cut there would cost. docs/tuning.md has the method.
/// Throws Cancelled if the context's control says stop.
DeviceProfile profileDevice(const Lowered& lowered, std::span<const Tensor> inputs, const Device& device,
                            Precision precision, RunContext& context);

struct PipelineTiming {
    double latencySeconds = 0;
    double periodSeconds = 0;
};

/// Runs one batch over and over for about `seconds`: first one at a time, then with the pipeline full.
/// Throws Cancelled if the control says stop.
PipelineTiming timePipeline(Pipeline& pipeline, const Pipeline::Fill& fill, double seconds, RunContext& context);

} // namespace lamina::net
