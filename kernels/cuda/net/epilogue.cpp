#include "kernels/cuda/net/epilogue.h"

#include "kernels/cuda/net/own_kernels.h"

#include <algorithm>

namespace lamina::cuda {

using namespace net;

std::optional<FusedActivation> fusedActivationOf(const Activation& activation) {
    switch (activation.function) {
    case FnIdentity: return FusedActivation{};
    case FnRelu: return FusedActivation{.low = 0};
    case FnLeakyRelu: return FusedActivation{.slope = activation.alpha};
    case FnClip: return FusedActivation{.low = std::min(activation.alpha, activation.beta), .high = activation.beta};
    case FnSilu:
    case FnGelu:
    case FnGeluTanh:
    case FnSigmoid:
    case FnHardSwish: return FusedActivation{.gate = activation.function};
    default: return {};
    }
}

FusedEpilogue epilogueOf(const Layer& layer) {
    const ConvStep& s = layer.step;
    const int channels = s.geometry.outChannels;
    return {.bias = layer.io.in[2],
            .scales = s.usesIntegers ? static_cast<const float*>(layer.io.in[2].data) + channels : nullptr,
            .residual = layer.io.in[3],
            .out = layer.io.out,
            .fusedActivation = fusedActivationOf(s.activation).value_or(FusedActivation{}),
            .rows = layer.rows(),
            .channels = channels,
            .pitch = layer.outPitch(),
            .residualScale = s.residualScale != 0 ? s.residualScale : 1,
            .residualZeroPoint = float(s.residualZeroPoint),
            .outputScale = s.outputScale,
            .outputZeroPoint = float(s.outputZeroPoint),
            .sumScale = s.sumScale,
            .sumZeroPoint = float(s.sumZeroPoint)};
}

Kernel withActivation(const Layer& layer, std::function<void(const Lane&)> launch) {
    if (fusedActivationOf(layer.step.activation))
        return {std::move(launch)};
    return {[launch = std::move(launch), layer = Layer{layer.step, layer.io}](const Lane& lane) {
        launch(lane);
        launchEpilogue(lane, layer, {.activation = layer.step.activation});
    }};
}

} // namespace lamina::cuda
