// Any function of net::activate, with the switch outside the loop for the common ones.
#pragma once

#include "kernels/cuda/net/epilogue.cuh"

namespace lamina::cuda {

/// These two are out of line, so that a kernel holds their many cases once.
inline __device__ __noinline__ float activateRarely(net::Activation activation, float x) {
    return net::activate(activation, x);
}

inline __device__ __noinline__ float combineRarely(net::Combine how, float a, float b, float c) {
    return net::combine(how, a, b, c);
}

template <int N> __device__ __forceinline__ void activateAll(const net::Activation& activation, float (&values)[N]) {
    using namespace net;
    const auto each = [&](Function known) {
#pragma unroll
        for (float& value : values)
            value = activate(Activation{known, activation.alpha, activation.beta}, value);
    };
    switch (activation.function) {
    case FnIdentity: break;
    case FnRelu: each(FnRelu); break;
    case FnLeakyRelu: each(FnLeakyRelu); break;
    case FnClip: each(FnClip); break;
    case FnLinear: each(FnLinear); break;
    case FnSquare: each(FnSquare); break;
    case FnHardSigmoid: each(FnHardSigmoid); break;
    case FnHardSwish: applyGate<FnHardSwish, float>(values); break;
    case FnSigmoid: applyGate<FnSigmoid, float>(values); break;
    case FnSilu: applyGate<FnSilu, float>(values); break;
    case FnGelu: applyGate<FnGelu, float>(values); break;
    default:
#pragma unroll
        for (float& value : values)
            value = activateRarely(activation, value);
    }
}

} // namespace lamina::cuda
