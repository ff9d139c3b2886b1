#pragma once

#include "kernels/api/device.h"

namespace lamina::wave {

struct BenchmarkResult {
    int steps = 0;
    double stepSeconds = 0; ///< The median over blocks of steps.
    double gigacellsPerSecond = 0;
};

/// Times the solver as a run uses it (open edges, maxima, arrivals, four gauges and the divergence check) on a sea
/// that is all wet and all in motion, for about `seconds` after a warm-up.
BenchmarkResult benchmark(const Device& device, int nx, int ny, double seconds);

} // namespace lamina::wave
