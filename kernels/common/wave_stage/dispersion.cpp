#include "kernels/common/wave_stage/dispersion.h"

namespace lamina::scheme {

void startDispersion(const WaveStageSpec& spec, const WaveMemory& memory, WaveExecutor& executor) {
    const WaveArguments& a = memory.arguments;
    if (a.pressure == 0)
        return;
    memory.fill(executor, a.pressureWeight, memory.whole, 1);
    for (const Side side : {Side::West, Side::East, Side::South, Side::North})
        if (endsGrid(spec, side) && (spec.seam || edgeKind(spec, side) != EdgeClosed))
            memory.fill(executor, a.pressureWeight, bandOf(memory.whole, side, 1), 0);
    for (const CellWindow& nest : spec.nests)
        memory.fill(executor, a.pressureWeight, withinRegion(spec, {nest.i - 1, nest.j - 1, nest.nx + 2, nest.ny + 2}),
                    0);
    if (a.nonlinear)
        return;
    if (a.wrap > 0)
        wrapFields(executor, a);
    executor.launch(WaveKernel::startDispersion, a, a.nx, a.ny);
}

} // namespace lamina::scheme
