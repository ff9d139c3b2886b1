#pragma once

#include "kernels/cpu/net/host_steps.h"

// Steps that move elements about, or combine them one by one.
namespace lamina::cpu {

void runStep(const net::MapStep& step, const HostOperands& io, int items);
void runStep(const net::ChainStep& step, const HostOperands& io, int items);
void runStep(const net::GatherStep& step, const HostOperands& io, int items);
void runStep(const net::InterpolateStep& step, const HostOperands& io, int items);
void runStep(const net::SampleStep& step, const HostOperands& io, int items);

std::size_t interpolationScratchFloats(const net::InterpolateStep& step, int items);

} // namespace lamina::cpu
