#pragma once

#include "core/net/runtime/stage_runner.h"

namespace lamina::net {

/// A stage on another machine's device. That machine is sent the model, lowers it alike, and runs the same nodes.
std::unique_ptr<StageRunner> makeRemoteRunner(Graph unfused, const Device& device, LinkFormat format,
                                              const StageOptions& options);

} // namespace lamina::net
