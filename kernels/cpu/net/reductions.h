#pragma once

#include "kernels/cpu/net/host_steps.h"

// Steps along one axis of outer × length × inner. Both give false, and do nothing, for a kind that is left to go item
// by item.
namespace lamina::cpu {

bool runInVectors(const net::ReduceStep& step, const HostOperands& io, int items);
bool runInVectors(const net::NormaliseStep& step, const HostOperands& io, int items);

std::size_t reductionScratchFloats(const net::ReduceStep& step, int items);

} // namespace lamina::cpu
