#pragma once

#include "kernels/api/wave_scheme.h"

#include <cuda_runtime_api.h>

namespace lamina::cuda {

/// The steps that one pass through memory takes, when that many are due.
inline constexpr int deepPassSteps = 4;
/// Row weights are read this far outside the region.
inline constexpr int weightMarginRows = 2 * deepPassSteps + 1;

struct WaveState {
    float* surface = nullptr;
    float* east = nullptr;
    float* north = nullptr;
};

/// Device pointers to a region, in its layout.
struct WavePass {
    scheme::Layout layout;
    WaveState from;
    WaveState to;
    const float* depth = nullptr;
    float* firstSurface = nullptr;
    float* maxHeight = nullptr;
    float* arrival = nullptr;
    const scheme::MassRow* massRows = nullptr; ///< At row 0.
    const scheme::MomentumRow* momentumRows = nullptr;
    const scheme::ProbeTable::Entry* probes = nullptr;
    const int* probeRowStart = nullptr;
    int probeCount = 0;
    float* samples = nullptr; ///< For the pass's first step.
    float arrivalThreshold = 0;
    int stepsBefore = 0;
};

/// How many warps of the deep pass the current GPU holds at once.
int residentWaveWarps();

/// Takes `steps` steps, 1 or deepPassSteps, from `from` into `to`, with open edges, maxima, arrivals and probes.
/// Launch  Asynchronous; any size. A warp owns 120 columns of a band of rows; bands are sized to fill the GPU.
/// Cost    Per cell and pass, 24 B read and 12 B written, plus halos and new maxima.
void launchWavePass(cudaStream_t stream, const WavePass& pass, int steps, int residentWarps);

/// Clears the surface in `from` on land, keeps it as the first, and starts maxima and arrivals.
void launchWaveStart(cudaStream_t stream, const WavePass& pass);

void launchWaveView(cudaStream_t stream, const scheme::Layout& layout, const float* field, const float* depth,
                    const WaveView& view, float* values);

/// Raises `worst` to the bits of the largest magnitude beyond `limit`, shifted left by 32, plus its row-major index.
void launchRunawaySearch(cudaStream_t stream, const scheme::Layout& layout, const float* surface, float limit,
                         unsigned long long* worst);

} // namespace lamina::cuda
