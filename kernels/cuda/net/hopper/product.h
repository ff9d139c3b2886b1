#pragma once

#include "kernels/cuda/net/divisor.h"
#include "kernels/cuda/net/epilogue.h"

#include <cuda.h>

#include <array>
#include <numeric>

namespace lamina::cuda::hopper {

/// A block's share of the output: `groups` warpgroups, each with `slabs` times 64 rows.
struct Tile {
    int groups;
    int slabs;
    int columns;
    int mostBlocks;       ///< On one multiprocessor, as far as registers go.
    bool byTurns = false; ///< Each group has a tile of its own, and multiplies while the others finish theirs.

    [[nodiscard]] constexpr int rows() const { return (byTurns ? 1 : groups) * slabs * 64; }
    [[nodiscard]] constexpr int warps() const { return groups * 4; }
    /// Whether the blocks of a cluster can share its depth.
    [[nodiscard]] constexpr bool splits() const { return groups == 1; }
    /// Outputs leave in boxes of 16 rows, each this long.
    [[nodiscard]] constexpr int boxBytes(int elementBytes) const { return std::gcd(128, columns * elementBytes); }
    [[nodiscard]] constexpr bool takesBytes() const { return columns % 3 != 0 && !byTurns; }
    [[nodiscard]] constexpr bool takesTransforms() const {
        return byTurns || groups == 1 || (slabs == 1 && columns > 64);
    }
};

inline constexpr std::array<Tile, 17> tiles{{{2, 1, 128, 2},
                                             {2, 1, 256, 1},
                                             {2, 2, 128, 1},
                                             {3, 1, 128, 1},
                                             {2, 2, 64, 2},
                                             {2, 1, 64, 3},
                                             {1, 1, 128, 3},
                                             {1, 1, 64, 4},
                                             {1, 1, 32, 5},
                                             {3, 1, 192, 1},
                                             {2, 1, 192, 1},
                                             {2, 1, 96, 2},
                                             {2, 1, 32, 3},
                                             {2, 2, 128, 1, true},
                                             {3, 2, 96, 1, true},
                                             {2, 1, 256, 1, true},
                                             {4, 2, 64, 1, true}}};

inline constexpr int mostStages = 16;

/// Offsets into a block's shared memory, whose start is aligned to 1024 bytes and holds the ring of input tiles.
struct SharedLayout {
    int filters;
    int staging;  ///< Residuals arrive here, and outputs leave from here.
    int partials; ///< The sums of the cluster's other blocks.
    int terms;    ///< A bias and a scale for each column.
    int scales;   ///< Of an InputTransform.
    int barriers;
    int bytes;
};

/// An integer layer's epilogue, in steps of its output.
struct ByteEpilogue {
    float termScale = 1; ///< For the biases and scales.
    float termShift = 0;
    bool roundsSum = false; ///< Then terms are in steps of the sum, which is rounded, clamped and scaled.
    float sumLow = 0;
    float sumScale = 0;
    float sumShift = 0;
    float residualScale = 0;
    bool shapes = false; ///< False if saturating to bytes does all that the activation would.
    FusedActivation ramp;
};

/// A step multiplies one line of channels at one tap. A block keeps to one tile of columns, and takes every
/// `rowShares`-th tile of rows.
struct Product {
    CUtensorMap input;
    CUtensorMap filters;
    CUtensorMap residual;
    CUtensorMap output;
    FusedEpilogue epilogue;
    ByteEpilogue bytes;
    InputTransform transform;
    bool transforms;
    net::Geometry geometry;
    SharedLayout shared;
    bool pointwise;
    bool filtersStay;  ///< All of a block's filters are loaded once; otherwise they pass through the ring.
    bool tapsFirst;    ///< Then all blocks read the same channels of neighbouring cells at about the same time.
    bool skipsPadding; ///< A tile leaves out the window's rows that see only padding.
    int lineBytes;     ///< 32, 64 or 128.
    Divisor linesPerTap;
    Divisor windowWidth;
    Divisor windowHeight;
    Divisor outWidth;
    Divisor outHeight;
    int steps;
    int stages;
    int splits; ///< The blocks of a cluster: a power of two.
    int columnTiles;
    int rowShares;
    bool backwards;
};

/// The layer's filters and then its biases, for an input that is only divided by its deviation.
std::shared_ptr<void> standardisedFilters(const Layer& layer, const InputTransform& transform);

std::function<void(const Lane&)> launcher(const Product& product, std::size_t tile, const Gpu& gpu);

} // namespace lamina::cuda::hopper
