#include "kernels/common/wave_stage/executor.h"

#include <algorithm>
#include <stdexcept>

namespace lamina::scheme {

bool WaveExecutor::pass(const WaveArguments&, int, std::span<const Tile>, bool) {
    throw std::logic_error("This executor has no passes.");
}

void WaveExecutor::copyFrom(WaveExecutor&, Block, long) {
    throw std::logic_error("This executor joins no other.");
}

std::vector<PassShape> sweepShapes(const WaveArguments& arguments, int deepest, float edgeCost,
                                   const std::function<int(int)>& teams) {
    const bool nonlinear = arguments.nonlinear != 0;
    std::vector<PassShape> shapes;
    if (arguments.lifted != 0)
        deepest = std::min(deepest, 4); // More would not fit in the registers.
    for (const int steps : {1, 4, deepestPass}) {
        if (steps > (nonlinear ? 1 : deepest))
            break;
        // Tall tiles waste least on halos; short ones keep the rows in flight close together, and end together.
        for (const int rows : {256, 96, 48, 24})
            if (rows > 3 * steps)
                shapes.push_back({steps, 4 * (WAVE_LANES - 2 * WAVE_HALO_LANES(steps)), rows, 4, teams(steps),
                                  nonlinear ? 1 : edgeCost});
    }
    return shapes;
}

} // namespace lamina::scheme
