#pragma once

#include "kernels/cuda/net/stage_memory.h"

#include <functional>

namespace lamina::cuda {

/// Steps that one kernel can stand for. Only the last one's output is seen from outside.
struct StepGroup {
    std::vector<std::size_t> steps;
    std::size_t node = 0; ///< Of its first product.
    std::vector<net::BufferId> inputs;
    bool alwaysWins = false; ///< Over its steps one by one, which are then not timed.
    std::function<Candidates(const StageMemory& memory, std::size_t slot)> candidates;
};

/// The first layer, squeeze and excite, and a pointwise product with the scaling or normalisation of its input. None
/// share a step. They refer to the program.
std::vector<StepGroup> findGroups(const net::Graph& graph, const net::Program& program, const Gpu& gpu);

/// A group reads its inputs while it writes its output.
std::vector<Lease> leasesWith(const net::Program& program, std::span<const StepGroup> groups);

/// A Dense or a Conv as a convolution; nothing for other steps.
std::optional<net::ConvStep> asConvolution(const net::StepKind& kind);

} // namespace lamina::cuda
