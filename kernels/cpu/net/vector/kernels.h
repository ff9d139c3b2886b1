#pragma once

#include "kernels/common/net/steps.h"

#include <cstddef>
#include <cstdint>

// The inner loops of our own kernels, on one thread. Tensors are channels-last, and pitches are in elements. Inputs may
// be read up to a vector past their end.
namespace lamina::cpu {

/// Where a result goes: out = clamp(sum + bias + residual, low, high). The residual may be the output itself.
struct Destination {
    float* out = nullptr;
    std::ptrdiff_t pitch = 0;
    const float* bias = nullptr; ///< Padded to whole vectors.
    const float* residual = nullptr;
    std::ptrdiff_t residualPitch = 0;
    float low = -INFINITY;
    float high = INFINITY;

    [[nodiscard]] Destination at(std::ptrdiff_t row, int column) const {
        return {out + row * pitch + column,
                pitch,
                bias ? bias + column : nullptr,
                residual ? residual + row * residualPitch + column : nullptr,
                residualPitch,
                low,
                high};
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
};

/// A 3 × 3 convolution in square tiles of outputs, counted along the rows of all images.
struct Tiling {
    net::Geometry geometry;
    int side; ///< 2 or 4. A transformed tile has (side + 2)² positions.
    int down;
    int across;
    const float* zeros; ///< A cell of them.
};

/// Winograd's F(4, 3) evaluates at 0, ±near, ±far and infinity. These lose about a third as much as ±1 and ±2.
inline constexpr float nearPoint = 0.625f;
inline constexpr float farPoint = 1.5f;

struct VectorKernels {
    int lanes;
    int widestPanel; ///< In vectors.

    void (*multiply)(const PanelProduct&);
    /// `count` units from as many rows of `weights`, as they are stored. It reads nothing past the end.
    void (*dotRows)(const float* x, const float* weights, int depth, int count, float* sums);
    /// Copies the windows of `count` output cells into rows, tap by tap. It may write a vector past the end.
    void (*gatherWindows)(const net::Geometry&, const float* x, int first, int count, float* rows);

    /// Positions lie `stride` apart, each with a cell padded to whole vectors.
    void (*transformInput)(const Tiling&, const float* x, int tile, float* positions, std::ptrdiff_t stride);
    void (*transformOutput)(const Tiling&, const float* positions, std::ptrdiff_t stride, int tile, const Destination&);

    /// One output row from the input rows under its window. The filters are 3 × 3 × channels, padded to whole vectors.
    void (*depthwiseRow)(const net::Geometry&, const float* const* rows, const float* filters, const Destination&);
    void (*maximumRow)(const net::Geometry&, const float* const* rows, int rowCount, const Destination&);

    /// softmax(scale · x + bias), where the bias may be null and `out` may be `x`. Returns the largest term.
    float (*softmaxRow)(const float* x, float scale, const float* bias, int length, float* out);
    void (*standardiseRow)(const net::NormaliseStep&, const float* x, const float* scale, const float* shift,
                           float* out);
};

/// For the widest instructions that this processor has.
VectorKernels vectorKernels();

} // namespace lamina::cpu
