#pragma once

#include "kernels/common/net/steps.h"

#include <cstddef>

// The inner loops of steps without weights, on one thread. They read and write nothing past their operands, and, but
// for those that transpose or go down columns, an output may be an input. Pitches are in elements.
namespace lamina::cpu {

/// Rows of floats to write.
struct Tile {
    float* out;
    std::ptrdiff_t pitch;
    int rows;
    int columns;
};

/// Rows of floats to read.
struct Rows {
    const float* x = nullptr;
    std::ptrdiff_t pitch = 0;
    bool repeats = false; ///< Each row is one value, for all columns.
};

struct SoftmaxRows {
    Rows x;
    float scale = 1;
    Rows bias;
    bool zeroIfMasked = false; ///< A row of -∞ gives zeros, and not NaN.
};

struct ElementKernels {
    int lanes;

    void (*activate)(net::Activation, Rows x, Tile);
    /// Only a way to combine that has no vector code reads operands that it does not use.
    void (*combine)(net::Combine, const Rows* operands, Tile);
    /// The tile's columns are the rows of `x`.
    void (*transpose)(Rows x, Tile);
    /// Row i of the tile is what lies at offsets[i], or the `fill`, if there is one and that is negative.
    void (*gatherRows)(const float* x, const int* offsets, const float* fill, Tile);
    /// Row i of `x`, times factors[i], goes to offsets[i] of the tile, whose pitch is not used.
    void (*scatterRows)(Rows x, const float* factors, const int* offsets, Tile);
    /// Row i of the tile is the sum of `taps` rows of `x`, whose numbers and weights start at i · taps.
    void (*blendRows)(Rows x, const int* indices, const float* weights, int taps, Tile);

    /// Softmax of scale · x + bias, but for the last step: each row is yet to be multiplied by its share.
    void (*exponentiateRows)(const SoftmaxRows&, Tile, float* shares);
    /// The scale and shift lie along a run, which is a row in the first and a column in the second.
    void (*standardiseRows)(const net::NormaliseStep&, const float* x, const float* scale, const float* shift, Tile);
    void (*normaliseColumns)(const net::NormaliseStep&, const float* x, const float* scale, const float* shift, Tile);
    /// A mean is left as a sum. Neither takes a product, and only columns give the index of their maximum.
    void (*foldRows)(net::Fold, Rows x, int rows, int columns, float* out);
    void (*foldColumns)(net::Fold, Rows x, int rows, int columns, float* out);

    /// Rounds to bf16, of which the tile gets two in each float.
    void (*narrow)(Rows x, Tile);
};

/// For the widest instructions that this processor has.
const ElementKernels& elementKernels();

} // namespace lamina::cpu
