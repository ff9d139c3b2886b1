#pragma once

#include "kernels/common/wave_stage/executor.h"

namespace lamina::scheme {

/// How a stage reads the map of one of its loads.
struct LoadReader {
    /// All but the task's places in memory.
    LoadReader(const WaveStageSpec& spec, const WaveArguments& arguments, const Grid& map);

    void load(WaveExecutor& executor, WaveArguments arguments) const;
    void push(WaveExecutor& executor, WaveArguments now, const Push& push) const;
    /// From a whole map that is in memory already.
    void push(WaveExecutor& executor, WaveArguments now, Block map, float scale) const;

    LoadTask task;
    int keptRows; ///< Of the map: those that the stage's cells read.
};

} // namespace lamina::scheme
