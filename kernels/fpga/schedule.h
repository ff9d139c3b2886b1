#pragma once

#include "kernels/fpga/device/layer_table.h"
#include "kernels/fpga/formats.h"

#include <climits>

namespace lamina::fpga {

/// A tensor in a board's memory.
struct Map {
    Extents extents;
    bool wide = false; ///< int32, which only the host reads.
};

/// One trip of a map through the pipeline, for any design. Its fields mean what Row's do.
struct Pass {
    std::size_t node = 0; ///< The one that its time is charged to.
    std::size_t source = 0;
    Slide y{};
    Slide x{};
    int maps = 0;
    int groups = 1;
    std::shared_ptr<const std::vector<float>> weights; ///< Null for filters of 1, with a group for each map.
    int weightFraction = 0;
    double reach = 128; ///< Of the sums of products.

    int sumShift = 0;
    std::vector<int> bias;
    std::optional<std::size_t> residual;
    int residualShift = 0;
    int shift = 0;
    std::vector<int> wrappingBias;
    int low = INT_MIN;
    int high = INT_MAX;

    Slide poolY{};
    Slide poolX{};

    int divisor = 1;
    std::optional<net::Lrn> lrn;
    int lrnInputFraction = 0;
    int lrnOutputFraction = 0;

    std::size_t target = 0;
    int targetChannel = 0;
};

/// A map and the float tensor on the host that it stands for.
struct Port {
    net::ValueId value = 0;
    std::size_t map = 0;
    int fraction = 0;
    // What turns a wide map into floats.
    int divisor = 1;
    std::optional<net::Lrn> lrn;
    float low = -INFINITY;
    float high = INFINITY;
};

/// A stage as passes. Quantising floats is part of loading a board, so the host does that, along with any bias or ReLU
/// that a cut has left before it.
struct Schedule {
    std::vector<Map> maps;
    std::vector<Pass> passes;
    std::vector<std::size_t> hostNodes;
    std::vector<Port> inputs;  ///< Inputs of the stage, or results of its host nodes.
    std::vector<Port> outputs; ///< The outputs that are neither.
};

/// For a part of the graph that `formats` were surveyed on, with no node that was objected to.
Schedule schedule(const net::Graph& stage, const std::vector<Format>& formats);

/// As the reference computes it, from an integer and the sum of its neighbours' squares.
float normalised(const net::Lrn& lrn, int x, int squares, int fraction);

} // namespace lamina::fpga
