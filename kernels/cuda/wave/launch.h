#pragma once

#include "kernels/common/wave_stage/executor.h"

namespace lamina::cuda {

/// What every wave kernel takes. It has no padding.
struct WaveLaunch {
    float* memory = nullptr;
    const float* source = nullptr; ///< For a copy.
    scheme::WaveArguments arguments{};
    int width = 0;
    int height = 0;
};

using WaveEntry = void (*)(WaveLaunch);

/// A portable kernel, with a thread for each x and y. Rows go on from the grid's y into its z.
WaveEntry plainEntry(scheme::WaveKernel kernel);

/// Copies `width` floats from `source` to `memory`, with a thread for each.
WaveEntry copyEntry();

/// A kernel with a warp for each tile. Its launch's `width` is the number of general tiles, which come first in the
/// list and have blocks of their own, and `height` that of all tiles.
struct SweepKernel {
    WaveEntry entry = nullptr;
    int mostWarps = 0; ///< In a block.
    int warpBytes = 0; ///< Of dynamic shared memory.
};

struct SweepKind {
    bool nonlinear = false;
    bool comcot = false;
    bool disperses = false;
    bool forced = false; ///< By the air, in absorbing cells.
};

/// For a pass of one of sweepShapes.
SweepKernel sweepKernel(SweepKind kind, int steps);

} // namespace lamina::cuda
