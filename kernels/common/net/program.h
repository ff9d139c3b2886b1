#pragma once

#include "kernels/api/net/graph.h"
#include "kernels/common/net/steps.h"
#include "kernels/host/arena.h"

namespace lamina::net {

enum class Storage { Float32, Float16, UInt8, Int8, Int64 };

constexpr int bytesOf(Storage storage) {
    return storage == Storage::Int64 ? 8 : storage == Storage::Float32 ? 4 : storage == Storage::Float16 ? 2 : 1;
}

using BufferId = std::size_t;

struct Buffer {
    std::int64_t count = 0;
    Storage storage = Storage::Float32;
    std::shared_ptr<const std::vector<float>> constant;        ///< To be converted to `storage` and uploaded once.
    std::shared_ptr<const std::vector<std::int64_t>> integers; ///< To be uploaded instead, for Int64.

    [[nodiscard]] std::size_t bytes() const { return count * bytesOf(storage); }
};

using StepKind = std::variant<MapStep, GatherStep, InterpolateStep, ReduceStep, NormaliseStep, LrnStep, ConvStep,
                              PoolStep, DenseStep, MatMulStep, IntegerMapStep, IndexStep, ScatterStep, RankStep,
                              ScanStep, SampleStep, AttentionStep, ChainStep>;

/// One kernel launch. It writes no element that it reads.
struct Step {
    StepKind kind;
    std::vector<BufferId> inputs;
    BufferId output = 0;
    int items = 0;
    std::vector<int> table;
    std::size_t node = 0;           ///< The graph's node that it serves.
    bool writesPart = false;        ///< Other such steps fill the rest of its output, in any order.
    int outOffset = 0;              ///< Where the output of a step with a pitch starts in its buffer.
    std::array<int, 4> inOffsets{}; ///< The same for its inputs.
    bool doesLaterNodes = false;    ///< A product whose weights, residual or activation are no longer its node's alone.
    bool exact = false;             ///< A product of whole numbers in Float32, which no kernel may transform or narrow.
};

/// A graph as launches over flat buffers. Its inputs and outputs are row-major, in Float32 or Int64.
struct Program {
    std::vector<Buffer> buffers;
    std::vector<Step> steps;
    std::vector<BufferId> inputs;
    std::vector<BufferId> outputs;
};

struct LayoutOptions {
    bool channelsLast = false; ///< For convolutions; other steps follow the layout that they are given.
    bool filtersChannelsLast = false;
    /// Of computed tensors. All operands of a product have it, unless that is exact; other steps may mix.
    Storage storage = Storage::Float32;
    bool alignChannels = false; ///< Pads a convolution's input channels with zeros to what tensor cores take.
    bool bytes = false;         ///< Keeps quantised tensors as UInt8, for maps, maximum pools and integer convolutions.
    bool foldZeroPoints = false; ///< Moves an integer ConvStep's zero point into its bias, and its padding into a copy.
    /// With channels last, convolutions, maps and gathers take pitches and offsets, aligned to 32 bytes. Splitting and
    /// joining channels then copies nothing.
    bool pitches = false;
    bool listsRows = false; ///< Attention takes AttentionStep::listsRows, so that its windows are not copied.
    bool spans = false;     ///< Takes NormaliseStep::span, for rows of a multiple of 8 elements up to 2048.
    bool unfoldsPatches =
        false; ///< A convolution of few channels over large patches becomes a copy and a pointwise one.
};

/// Chooses each tensor's layout. Transposes, reshapes and slices cost nothing unless a later step needs another order.
Program planProgram(const Graph& graph, const LayoutOptions& options);

/// When each buffer is in use. Constants lease no bytes; inputs last throughout, and outputs to the end.
std::vector<Lease> leasesOf(const Program& program);

/// Applies an activation to `count` elements of a buffer, which may be its output too.
MapStep flatMap(int count, Activation activation);

} // namespace lamina::net
