#pragma once

#include "kernels/cuda/net/kernel.h"

#include <limits>

namespace lamina::cuda {

/// The activations that our kernels apply themselves: `slope` below zero, then a clamp; or else a gate.
struct FusedActivation {
    float slope = 1;
    float low = -std::numeric_limits<float>::infinity();
    float high = std::numeric_limits<float>::infinity();
    net::Function gate = net::FnIdentity; ///< Or FnSilu, FnHardSwish, FnGelu, FnGeluTanh or FnSigmoid.
};

std::optional<FusedActivation> fusedActivationOf(const net::Activation& activation);

/// What turns a layer's sums into its output. The fields are those of net::ConvStep.
struct FusedEpilogue {
    DeviceBuffer bias;
    const float* scales = nullptr;
    DeviceBuffer residual;
    DeviceBuffer out;
    FusedActivation fusedActivation;
    int rows = 0;
    int channels = 0;
    int pitch = 0;
    float residualScale = 1;
    float residualZeroPoint = 0;
    float outputScale = 0;
    float outputZeroPoint = 0;
    float sumScale = 0;
    float sumZeroPoint = 0;
};

FusedEpilogue epilogueOf(const Layer& layer);

/// A kernel that ends with `epilogueOf(layer)`, followed by a pass for any activation that is no FusedActivation.
Kernel withActivation(const Layer& layer, std::function<void(const Lane&)> launch);

} // namespace lamina::cuda
