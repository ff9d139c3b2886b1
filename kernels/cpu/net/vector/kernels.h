#pragma once

#include "kernels/cpu/net/vector/elements.h"

#include <cstddef>
#include <cstdint>

// The inner loops of our own kernels, on one thread. Tensors are channels-last, and pitches are in elements. Inputs may
// be read up to a vector past their end.
namespace lamina::cpu {

/// Where a result goes: out = activation(clamp(sum + bias + residual, low, high)). The residual may be the output
/// itself.
struct Destination {
    float* out = nullptr;
    std::ptrdiff_t pitch = 0;
    const float* bias = nullptr; ///< Padded to whole vectors.
    const float* residual = nullptr;
    std::ptrdiff_t residualPitch = 0;
    float low = -INFINITY;
    float high = INFINITY;
    net::Activation activation{};

    [[nodiscard]] Destination at(std::ptrdiff_t row, int column) const {
        Destination moved = *this;
        moved.out += row * pitch + column;
        moved.bias = bias ? bias + column : nullptr;
        moved.residual = residual ? residual + row * residualPitch + column : nullptr;
        return moved;
    }

    /// Applies the activation to what was just written, while that is in the cache.
    void activate(int rows, int columns) const {
        if (activation.function != net::FnIdentity)
            elementKernels().activate(activation, {out, pitch}, {out, pitch, rows, columns});
    }
};

/// (rows × depth) times one panel of weights, which is depth × columns with its rows padded to whole vectors.
struct PanelProduct {
    const float* left;
    std::ptrdiff_t pitch;
    int rows;
    int depth;
    const float* panel;
    int columns;
    Destination to;
    /// What the next product reads from far away. It is fetched into the second cache meanwhile.
    const float* ahead;
    std::ptrdiff_t aheadFloats;
    /// A row's terms may lie in several equal runs, this far apart.
    int runs = 1;
    std::ptrdiff_t runPitch = 0;
    /// Or anywhere: run i of row r is at starts[i · rows + r] + shift. One that starts at `left` holds only zeros.
    const float* const* starts = nullptr;
    std::ptrdiff_t shift = 0;
    /// Each float of both operands holds two terms in bf16.
    bool inPairs = false;
};

/// A geometry whose input may be some channels of a wider tensor.
struct PitchedGeometry : net::Geometry {
    std::ptrdiff_t inPitch; ///< From one cell to the next.
};

/// A 3 × 3 convolution in square tiles of outputs, counted along the rows of all images. With a dilation, the cells of
/// a tile lie so far apart, and as many tiles are interleaved.
struct Tiling {
    PitchedGeometry geometry;
    int side; ///< 2 or 4. A transformed tile has (side + 2)² positions.
    int down;
    int across;
    const float* zeros; ///< A cell of them.

    /// The first output of a tile along an axis of the window, given the tile's number along it.
    [[nodiscard]] int originOf(int axis, int number) const {
        const int apart = geometry.window.dilation[axis];
        return apart == 1 ? number * side : number / apart * apart * side + number % apart;
    }
};

/// Winograd's F(4, 3) evaluates at 0, ±near, ±far and infinity. These lose about a third as much as ±1 and ±2.
inline constexpr float nearPoint = 0.625f;
inline constexpr float farPoint = 1.5f;

struct VectorKernels {
    int lanes;
    int widestPanel; ///< In vectors. With 2, a panel may have 3, so that none is left with 1.

    void (*multiply)(const PanelProduct&);
    /// `count` units from as many rows of `weights`, as they are stored. It reads nothing past the end.
    void (*dotRows)(const float* x, const float* weights, int depth, int count, float* sums);

    /// Positions lie `stride` apart, each with a cell padded to whole vectors.
    void (*transformInput)(const Tiling&, const float* x, int tile, float* positions, std::ptrdiff_t stride);
    void (*transformOutput)(const Tiling&, const float* positions, std::ptrdiff_t stride, int tile, const Destination&);

    /// One output row from the input rows under its window. Null rows are padding. The filters are
    /// height × width × lanes for each vector of channels.
    void (*depthwiseRow)(const PitchedGeometry&, const float* const* rows, const float* filters, const Destination&);
    void (*maximumRow)(const net::Geometry&, const float* const* rows, const Destination&);
};

/// For the widest instructions that this processor has.
const VectorKernels& vectorKernels();

} // namespace lamina::cpu
