#include "kernels/common/wave_stage/loads.h"

#include "kernels/common/wave_scheme/kernels.h"

#include <cassert>

namespace lamina::scheme {

LoadReader::LoadReader(const WaveStageSpec& spec, const WaveArguments& a, const Grid& map)
    : task{.columnOrigin = static_cast<float>((spec.grid.lon(spec.region.i) - map.west) / map.cellLon),
           .columnStep = static_cast<float>(spec.grid.cellLon / map.cellLon),
           .rowOrigin = static_cast<float>((spec.grid.south - map.south) / map.cellLat),
           .rowStep = static_cast<float>(spec.grid.cellLat / map.cellLat),
           .rowShift = spec.region.j - a.window.j,
           .columns = map.nx,
           .rows = map.ny,
           .repeats = goesRound(map)} {
    const auto firstFor = [&](int j) {
        return cubicAt(static_cast<float>(j + task.rowShift) * task.rowStep + task.rowOrigin, map.ny, false).first;
    };
    task.firstRow = firstFor(-1);
    keptRows = firstFor(a.ny) + 4 - task.firstRow;
}

void LoadReader::push(WaveExecutor& executor, WaveArguments now, std::span<const float> metreSeconds) const {
    const auto columns = static_cast<std::size_t>(task.columns);
    assert(metreSeconds.size() == columns * task.rows);
    now.load = task;
    executor.upload({task.map, columns * keptRows}, &metreSeconds[columns * task.firstRow]);
    executor.launch(WaveKernel::spreadLoad, now, now.nx + 2, keptRows);
    executor.launch(WaveKernel::pushFlows, now, now.nx, now.ny);
    if (now.seam.ratio > 0)
        executor.launch(WaveKernel::pushSeam, now, 2 * (now.nx + now.ny), 1);
    if (now.crestCount > 0)
        executor.launch(WaveKernel::limitCrests, now, static_cast<int>(now.crestCount), 1);
}

} // namespace lamina::scheme
