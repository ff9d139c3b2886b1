#include "kernels/api/wave/reused_memory.h"

#include "kernels/common/wave_stage/memory.h"

#include <cassert>

namespace lamina::scheme {
namespace {

/// Memory is cleared as rows of this many floats.
constexpr int clearedRow = 4096;

void clear(WaveExecutor& executor, std::size_t rows) {
    WaveArguments a{};
    a.pitch = clearedRow;
    executor.launch(WaveKernel::fillWindow, a, clearedRow, static_cast<int>(rows));
}

} // namespace

std::shared_ptr<WaveExecutor> provideMemory(const WaveStageSpec& spec, std::unique_ptr<WaveExecutor> fresh) {
    const std::size_t floats = WaveMemory(spec).floats;
    ReusedLayerMemory* reused = spec.reused;
    if (!reused) {
        fresh->allocate(floats);
        return fresh;
    }
    assert(spec.region == spec.grid.whole() && reused->depth.size() == spec.grid.size());
    const std::size_t rows = floats / clearedRow + 1;
    if (reused->executor && rows * clearedRow <= reused->floats) {
        clear(*reused->executor, rows);
        return reused->executor;
    }
    reused->executor.reset();
    reused->floats = (rows + 1) * clearedRow; // A source may change which cells a gauge reads, and how many.
    fresh->allocate(reused->floats + reused->depth.size());
    fresh->upload({static_cast<long>(reused->floats), reused->depth.size()}, reused->depth.data());
    ++reused->loads;
    return reused->executor = std::move(fresh);
}

void liftReusedGround(const WaveStageSpec& spec, const WaveMemory& memory) {
    const ReusedLayerMemory& reused = *spec.reused;
    WaveArguments a = memory.arguments;
    a.move.ground = static_cast<long>(reused.floats);
    a.move.surface = a.surface;
    a.fill.value = reused.shallowest;
    reused.executor->launch(WaveKernel::liftGround, a, a.window.nx, a.window.ny);
    if (const CellWindow rows = reused.sentRows; rows.size() > 0)
        reused.executor->upload(memory.cells(a.depth, rows), &spec.depth[spec.grid.index({0, rows.j})]);
}

} // namespace lamina::scheme
