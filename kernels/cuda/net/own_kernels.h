#pragma once

#include "kernels/cuda/net/kernel.h"

namespace lamina::cuda {

/// Any step, with any mix of storage: a thread, or a warp, for each item of kernels/portable/net_items.h.
void launchItems(cudaStream_t stream, const net::StepKind& kind, const Binding& io);

/// As `launchItems`, but with 16-byte accesses where the step's layout allows.
void launchStep(cudaStream_t stream, const net::StepKind& kind, const Binding& io);

/// An 8-bit convolution with channels last, as a matrix product on tensor cores. Sums are exact in 32 bits.
void launchIntegerConv(cudaStream_t stream, const net::ConvStep& step, const Binding& io);

/// Finishes a library's product in place: out = activation(out + bias + residual), with channels last.
/// Either addend may be null; both have the storage of `out`. Cost: one read and one write of `out`.
void launchEpilogue(cudaStream_t stream, const DeviceBuffer& out, int count, int channels, const void* bias,
                    const void* residual, net::Activation activation);

} // namespace lamina::cuda
