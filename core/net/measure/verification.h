#pragma once

#include "kernels/api/tensor.h"

#include <optional>

namespace lamina {

/// What gives the right values. ONNX Runtime shares no code with Lamina, so it also checks how a model was read.
enum class Against { Reference, OnnxRuntime };

constexpr const char* toString(Against against) {
    return against == Against::Reference ? "the reference" : "ONNX Runtime";
}

/// One layer's output against the right one.
struct LayerCheck {
    bool compared = false;    ///< False for a layer that no output needs.
    double relativeError = 0; ///< |x - reference| / |reference| in the L2 norm; infinite if only one is not finite.
    double largestError = 0;
    double tolerance = 0; ///< For the coarsest precision that its inputs have been through.

    [[nodiscard]] bool departs() const { return compared && relativeError > tolerance; }
};

struct Verification {
    std::vector<LayerCheck> layers;
    std::optional<std::size_t> firstDeparture;
    std::vector<Tensor> differences; ///< By layer: its output less the reference's, for the whole batch.
    Against against = Against::Reference;
};

} // namespace lamina
