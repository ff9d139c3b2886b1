#pragma once

#include "core/net/measure/verification.h"
#include "core/net/runtime/engine.h"

namespace lamina::net {

/// Compares each layer's output, as placed, with the right one. A model that the reference cannot run is compared with
/// ONNX Runtime. Without a `tolerance`, each precision has its own. Throws Cancelled if the context's control says
/// stop.
Verification verify(const Model& model, std::span<const Tensor> inputs, const EngineOptions& options,
                    std::optional<double> tolerance = {}, Against against = Against::Reference);

} // namespace lamina::net
