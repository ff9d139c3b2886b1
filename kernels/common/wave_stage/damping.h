#pragma once

#include "kernels/common/wave_stage/memory.h"
#include "kernels/common/wave_stage/pieces.h"

namespace lamina::scheme {

/// Damps the short waves of shallow water, between passes. Steps are counted from the start of the run, so that it
/// acts at the same steps however they are grouped.
class Damping {
public:
    /// The steps between two dampings, and the cells that one reads on each side.
    static constexpr int period = deepestPass;
    static constexpr int reach = 3;

    /// False with COMCOT's numerics, and where cells are so fine that only the last metre of water would be damped.
    static bool applies(const WaveStageSpec& spec);

    explicit Damping(const WaveMemory& memory);

    /// Once the depths are on the device. Sets what the kernels need in `now`.
    void load(const WaveStageSpec& spec, WaveExecutor& executor, WaveArguments& now);

    [[nodiscard]] bool isDue(std::int64_t step) const { return !m_pieces.empty() && step % period == 0; }
    /// From this step to the next that is due.
    [[nodiscard]] std::int64_t stepsLeft(std::int64_t step) const;
    void run(WaveExecutor& executor, const WaveArguments& now) const;

private:
    void startField(const WaveStageSpec& spec, WaveExecutor& executor) const;

    const WaveMemory& m_memory;
    Pieces m_pieces;
};

} // namespace lamina::scheme
