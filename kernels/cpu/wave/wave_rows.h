#pragma once

#include "kernels/api/wave_host_processor.h"

namespace lamina::cpu {

/// One row of each field that a step replaces. Rows are aligned, with margins as a field has.
struct StateRow {
    float* surface = nullptr;
    float* east = nullptr;
    float* north = nullptr;
};

/// The vector kernels for the best instruction set of this processor. `nx` is rounded up to whole vectors.
struct RowKernels {
    /// The new surface of a row, as if no cell of it lay on an open edge.
    void (*mass)(int nx, scheme::MassRow weights, StateRow row, const float* southFlux, float* surface);

    /// The new fluxes of a row, into `next`, whose surface is already new.
    void (*momentum)(int nx, scheme::MomentumRow weights, StateRow row, const float* southFlux, const float* eastAbove,
                     const float* depth, const float* depthAbove, const float* surfaceAbove, StateRow next);

    /// Raises maxima, and marks arrivals with `step`.
    void (*record)(int nx, const float* surface, const float* firstSurface, float threshold, float step,
                   float* maxHeight, float* arrival);

    /// Those of WAVE_CELL_KERNELS, which come first in scheme::WaveKernel.
    std::vector<scheme::RowKernel> cellKernels;
};

RowKernels rowKernels();

} // namespace lamina::cpu
