#pragma once

#include "kernels/common/wave_stage/memory.h"
#include "kernels/common/wave_stage/pieces.h"

namespace lamina::scheme {

/// What acts on a stage from outside, step by step: moving floors, sponges, open edges and the wave maker.
/// Steps are counted from 0.
class Forcing {
public:
    Forcing(const WaveStageSpec& spec, const WaveMemory& memory);

    void load(WaveExecutor& executor) { m_absorbing.upload(executor); }

    /// How many steps from this one on are free of moving floors.
    [[nodiscard]] std::int64_t stepsWithoutMotion(std::int64_t step) const;

    /// The motions that take no time. They come before anything else in a step.
    void jump(WaveExecutor& executor, const WaveArguments& arguments, std::int64_t step) const;

    /// The other motions, and sponges. False if there was nothing to do.
    bool disturb(WaveExecutor& executor, WaveArguments arguments, std::int64_t step) const;

    /// The last thing before a step.
    void driveEdges(WaveExecutor& executor, WaveArguments arguments, std::int64_t step) const;

private:
    struct Motion {
        Window window; ///< With absorbing cells.
        Window given;
        WaveMemory::Motion values;
        double start = 0; ///< In top-layer steps.
        double length = 0;
        std::int64_t firstStep = 0;
        std::int64_t endStep = 0;
    };
    struct Band {
        Window window;
        SpongeTask task;
    };

    bool move(WaveExecutor& executor, WaveArguments arguments, std::int64_t step, bool jumps) const;

    std::vector<Motion> m_motions;
    std::vector<Band> m_bands;
    std::array<EdgeKind, 4> m_edges{};
    Pieces m_absorbing; ///< Of a nonlinear layer.
    Window m_driven;    ///< A wave maker goes on through the absorbing cells beside it.
    std::optional<WaveMaker> m_maker;
    double m_stepSeconds;
    int m_stepsPerTopStep;
};

} // namespace lamina::scheme
