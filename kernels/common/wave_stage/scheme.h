#pragma once

#include "kernels/common/wave_stage/executor.h"

namespace lamina::scheme {

/// How a layer's equations and terms are stepped. The stage, its passes and halos, and the cost model read this.
struct Scheme {
    const char* name = "";
    std::vector<WaveKernel> plainStep; ///< Over all cells, where an executor has no fused pass.
    std::vector<WaveKernel> terms;     ///< Over all cells, after each step.
    int reach = 1;                     ///< The cells that a step reads on each side.
    int spread = 1;                    ///< The cells that a disturbance can cross in a step.
    int lag = 0;                       ///< The further cells that one or more steps read, to the south and the east.
    bool hasPasses = true;             ///< False if it has only the plain kernels, on every device.
    bool deepPasses = false;           ///< Several steps may share a pass through memory.
};

Scheme schemeOf(const WaveStageSpec& spec);

} // namespace lamina::scheme
