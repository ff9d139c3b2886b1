#pragma once

#include "kernels/cpu/net/host_steps.h"

// Products of computed matrices. Each thread packs the right-hand ones that it needs.
namespace lamina::cpu {

/// The scores of a few queries at a time stay in a core's cache.
void runStep(const net::AttentionStep& step, const HostOperands& io, int items);
void runStep(const net::MatMulStep& step, const HostOperands& io, int items);

std::size_t productScratchFloats(const net::AttentionStep& step);
std::size_t productScratchFloats(const net::MatMulStep& step);

} // namespace lamina::cpu
