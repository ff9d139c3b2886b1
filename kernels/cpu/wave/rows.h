#pragma once

#include "kernels/common/wave_stage/host_executor.h"

namespace lamina::cpu {

/// The vector kernels for the best instruction set of this processor.
struct RowKernels {
    /// Takes linear steps of one tile, into the next time level. `scratch` has scratchFloats(tile.nx).
    void (*linearTile)(float* memory, const scheme::WaveArguments& arguments, scheme::Tile tile, int steps,
                       float* scratch);

    /// Those of WAVE_CELL_KERNELS, which come first in scheme::WaveKernel.
    std::vector<scheme::RowKernel> cellKernels;
};

RowKernels rowKernels();

/// The rows that each step of a tile keeps: two of the surface, two of the east flux, and two of the north with
/// one of turns; or with COMCOT's numerics, three of the north.
inline constexpr int stepRingRows = 7;
/// With dispersion, two of the head besides.
inline constexpr int dispersiveStepRingRows = stepRingRows + 2;
/// The rings that all steps share.
enum SharedRing { EastWeights, NorthWeights, Highest, Corners, Splits, Pressures, Verticals, SharedRings };
/// Of a layer whose fields are expected to stay in cache between passes.
inline constexpr long mostCachedCells = 1 << 20;

/// With a halo and a margin on each side. An odd number of cache lines keeps rows out of each other's sets.
constexpr long ringPitch(int columns) {
    return ((columns + 5L * scheme::marginColumns - 1) / scheme::marginColumns | 1) * scheme::marginColumns;
}

constexpr std::size_t scratchFloats(int columns) {
    return (deepestPass + 1L) * (dispersiveStepRingRows + SharedRings) * ringPitch(columns);
}

} // namespace lamina::cpu
