#pragma once

#include "kernels/api/wave_processor.h"

#include <cuda_runtime_api.h>

namespace lamina::cuda {

/// How many warps of the deep pass the current GPU holds at once.
int residentWaveWarps();

/// Takes `steps` linear steps, 1 or scheme::deepestPass, with open edges, maxima, arrivals and probes.
/// Launch  Asynchronous; any size. A warp owns 120 columns of a band of rows; bands are sized to fill the GPU.
/// Cost    Per cell and pass, 24 B read and 12 B written, plus halos and new maxima.
void launchWavePass(cudaStream_t stream, float* memory, const scheme::WaveArguments& arguments, int steps,
                    int residentWarps);

/// A portable kernel, with a thread for each x and y. Asynchronous.
void launchWaveKernel(cudaStream_t stream, scheme::WaveKernel kernel, float* memory,
                      const scheme::WaveArguments& arguments, int width, int height);

} // namespace lamina::cuda
