#pragma once

#include "kernels/cuda/net/kernel.h"

namespace lamina::cuda {

/// Squeeze and excite: each image's mean passes through two layers, and the result scales its channels.
struct Excitation {
    Layer narrowing;
    Layer widening; ///< Its depth may be padded.
    int cells = 0;
    net::Activation activation{}; ///< After the scaling.
    DeviceBuffer in;
    DeviceBuffer out;
};

/// "excitation": all of it in one kernel, with a cluster of blocks for each image. For Hopper.
Candidates excitationCandidates(const Excitation& excitation);

} // namespace lamina::cuda
