#pragma once

#include "kernels/cuda/net/divisor.h"
#include "kernels/cuda/net/kernel.h"

namespace lamina::cuda {

/// A bias in halves, as the lanes hold their scores: for each matrix, strip of sixteen queries and sixteen keys, eight
/// for each lane.
struct ArrangedBias {
    void* data = nullptr;
    Divisor matrixSize;
    int rows = 0;
    int strips = 0;
    int columns = 0;
};

/// An attention step with what its kernels on tensor cores need to know of it.
struct Attending {
    net::AttentionStep step;
    Binding io;
    Gpu gpu;
    std::vector<net::AttentionPlaces> places;
    net::Buffer bias;

    [[nodiscard]] bool suitsTensorCores() const {
        return io.out.storage == net::Storage::Float16 && step.depth % 8 == 0 && step.valueDepth % 8 == 0 &&
               step.scale > 1e-20f;
    }
};

/// A constant bias is arranged once, and a computed one before each launch.
Kernel withBias(const Attending& attending, const std::function<void(const Lane&, const ArrangedBias&)>& attend);

/// "tensor": on any GPU from Turing on.
Candidates tensorCandidates(const Attending& attending);

/// "hopper": by warpgroups, for rows of 32 or 64 at one pitch.
Candidates hopperCandidates(const Attending& attending);

} // namespace lamina::cuda
