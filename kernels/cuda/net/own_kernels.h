#pragma once

#include "kernels/cuda/net/kernel.h"

namespace lamina::cuda {

/// A step that has no kernel of its own for every case, with any mix of storage: a thread, or a warp, for each item of
/// items.h.
void launchItems(const Lane& lane, const net::StepKind& kind, const Binding& io);

/// Any step but a ConvStep or DenseStep, with 16-byte accesses where the step's layout allows.
void launchStep(const Lane& lane, const net::StepKind& kind, const Binding& io);

/// False, with nothing launched, unless the step only copies and swaps two long axes.
bool launchIfTranspose(const Lane& lane, const net::MapStep& step, const Binding& io);

/// False, with nothing launched, unless it normalises contiguous rows that a warp can hold.
bool launchIfRowNorm(const Lane& lane, const net::NormaliseStep& step, const Binding& io);

void launchMap(const Lane& lane, const net::MapStep& step, const Binding& io);
void launchChain(const Lane& lane, const net::ChainStep& step, const Binding& io);
void launchGather(const Lane& lane, const net::GatherStep& step, const Binding& io);
void launchInterpolation(const Lane& lane, const net::InterpolateStep& step, const Binding& io);
void launchAttention(const Lane& lane, const net::AttentionStep& step, const Binding& io);

/// For standardising runs that no warp can hold, and any with a span.
Candidates longNormCandidates(const net::NormaliseStep& step, const Binding& io, const Gpu& gpu);

/// What a product still lacks. Either addend may be null; both have the storage of the output.
struct Epilogue {
    const void* bias = nullptr;
    const void* residual = nullptr;
    net::Activation activation{};
};

/// In place: out = activation(out + bias + residual). Cost: one read and one write of the output.
void launchEpilogue(const Lane& lane, const Layer& layer, const Epilogue& epilogue);

/// True if our kernels, as compiled for the current device, wait for their inputs when started early.
bool kernelsCanStartEarly();

/// "plain": a thread for each output.
Candidates plainCandidates(const Layer& layer);

/// "direct": tiles in shared memory, on the ordinary arithmetic units. Any shape, in fp32 or fp16.
Candidates directCandidates(const Layer& layer);

/// "tensor": a matrix product on the tensor cores of any GPU from Turing on. One group, in fp16 or int8.
Candidates tensorCandidates(const Layer& layer);

/// "depthwise": a filter for each channel, in one or two dimensions.
Candidates depthwiseCandidates(const Layer& layer);

/// "grouped": narrow groups, or one with few channels, on the tensor cores of any GPU from Turing on. In fp16.
Candidates groupedCandidates(const Layer& layer);

/// "dense": streams the weights once for a few rows. With groups, it runs a batch of classifiers in one launch.
Candidates denseCandidates(const Layer& layer);

/// "hopper": a matrix product by warpgroups, fed by the bulk copy engine. One group, in fp16 or int8.
Candidates hopperCandidates(const Layer& layer, const std::optional<InputTransform>& transform = {});

} // namespace lamina::cuda
