#pragma once

#include "kernels/cpu/net/host_steps.h"

namespace lamina::cpu {

/// Attention over the calling thread's OpenMP team. The scores of a few queries at a time stay in a core's cache.
void runAttention(const net::AttentionStep& step, const HostOperands& io);
std::size_t attentionScratchFloats(const net::AttentionStep& step);

} // namespace lamina::cpu
