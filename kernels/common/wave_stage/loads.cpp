#include "kernels/common/wave_stage/loads.h"

#include "kernels/common/wave_scheme/kernels.h"
#include "kernels/common/wave_stage/fields.h"

#include <algorithm>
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

void LoadReader::load(WaveExecutor& executor, WaveArguments a) const {
    a.load = task;
    std::vector<LoadRow> rows(a.ny);
    for (int j = 0; LoadRow & row : rows) {
        const Cubic own = cubicOfRow(&a, j);
        const Cubic next = cubicOfRow(&a, ++j);
        row.first = own.first - task.firstRow;
        std::ranges::copy(own.weights, row.weights);
        std::ranges::transform(own.weights, row.rises, std::negate());
        for (int tap = next.first - own.first; const float weight : next.weights)
            if (tap < std::ssize(row.rises))
                row.rises[tap++] += weight;
    }
    executor.upload({task.weights, rows.size() * sizeof(LoadRow) / sizeof(float)}, rows.data());
}

void LoadReader::push(WaveExecutor& executor, WaveArguments now, const Push& push) const {
    const auto columns = static_cast<std::size_t>(task.columns);
    assert(push.values.size() == columns * task.rows);
    executor.upload({task.map, columns * keptRows}, &push.values[columns * task.firstRow]);
    if (now.lifted != 0 && !push.beyond.empty()) {
        executor.upload({task.beyond, push.beyond.size()}, push.beyond.data());
        now.load = task;
        now.load.scale = push.scale;
        for (const WaveKernel kernel : {WaveKernel::liftBeyond, WaveKernel::pushBeyond})
            for (const Window band : absorbingBands(now)) {
                now.move.given = band;
                executor.launch(kernel, now, band.nx, band.ny);
            }
        if (now.wrap > 0)
            wrapFields(executor, now);
    }
    this->push(executor, now, {task.map - static_cast<long>(columns) * task.firstRow, columns}, push.scale);
}

void LoadReader::push(WaveExecutor& executor, WaveArguments now, Block map, float scale) const {
    now.load = task;
    now.load.pitch = static_cast<int>(map.pitch);
    now.load.map = map.start + static_cast<long>(map.pitch) * task.firstRow;
    now.load.scale = scale;
    executor.launch(WaveKernel::spreadLoad, now, now.nx + 2, keptRows);
    executor.launch(WaveKernel::pushFlows, now, now.nx, now.ny);
    if (now.seam.ratio > 0)
        executor.launch(WaveKernel::pushSeam, now, 2 * (now.nx + now.ny), 1);
    if (now.crestCount > 0)
        executor.launch(WaveKernel::limitCrests, now, static_cast<int>(now.crestCount), 1);
}

} // namespace lamina::scheme
