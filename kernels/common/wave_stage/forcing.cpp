#include "kernels/common/wave_stage/forcing.h"

#include <algorithm>
#include <cmath>

namespace lamina::scheme {
namespace {

/// Nothing outside the series.
std::optional<float> levelAt(const WaveMaker& maker, double seconds) {
    if (seconds < maker.seconds.front() || seconds >= maker.seconds.back())
        return {};
    const auto next =
        static_cast<std::size_t>(std::ranges::upper_bound(maker.seconds, seconds) - maker.seconds.begin());
    const double share = (seconds - maker.seconds[next - 1]) / (maker.seconds[next] - maker.seconds[next - 1]);
    return std::lerp(maker.metres[next - 1], maker.metres[next], static_cast<float>(share));
}

std::int64_t stepAt(double steps) {
    return static_cast<std::int64_t>(std::clamp(steps, 0.0, 1e12));
}

} // namespace

Forcing::Forcing(const WaveStageSpec& spec, const WaveMemory& memory)
    : m_absorbing(memory.arguments, memory.absorbingPieces), m_driven(memory.placed(memory.stored)),
      m_maker(spec.maker), m_stepSeconds(spec.stepSeconds), m_stepsPerTopStep(spec.stepsPerTopStep) {
    // All layers keep to the top layer's steps, or the seams would see a step in the surface.
    const double topSeconds = spec.stepSeconds * spec.stepsPerTopStep;
    for (std::size_t index = 0; const FloorMotion& given : spec.motions) {
        Motion motion{memory.placed(withAbsorbingCells(spec, given.window)), memory.placed(given.window),
                      memory.motions[index++], given.startSeconds / topSeconds,
                      std::max(given.riseSeconds, 0.0) / topSeconds};
        const bool jumps = motion.length == 0;
        const std::int64_t first = stepAt(jumps ? std::ceil(motion.start - 1e-6) : std::floor(motion.start));
        const std::int64_t end = std::max(first + 1, stepAt(std::ceil(motion.start + motion.length)));
        motion.firstStep = first * m_stepsPerTopStep;
        motion.endStep = jumps ? motion.firstStep + 1 : end * m_stepsPerTopStep;
        if (given.window.size() > 0)
            m_motions.push_back(motion);
    }
    for (int index = 0; index < 4; ++index) {
        const auto side = static_cast<Side>(index);
        m_edges[index] = edgeKind(spec, side);
        if (const int cells = absorbingCells(spec, side); cells > 0 && memory.arguments.nonlinear) {
            const CellWindow band = bandOf({0, 0, memory.arguments.nx, memory.arguments.ny}, side, cells + 1);
            m_absorbing.mark({band.i, band.j, band.nx, band.ny});
        }
        if (const SpongeBand band = spongeBand(spec, side); band.window.size() > 0)
            m_bands.push_back({memory.placed(band.window), {index, spec.spongeCells, band.beyond}});
    }
}

std::int64_t Forcing::stepsWithoutMotion(std::int64_t step) const {
    std::int64_t quiet = std::numeric_limits<std::int64_t>::max();
    for (const Motion& motion : m_motions)
        if (step < motion.endStep)
            quiet = std::min(quiet, std::max<std::int64_t>(motion.firstStep - step, 0));
    return quiet;
}

bool Forcing::move(WaveExecutor& executor, WaveArguments arguments, std::int64_t step, bool jumps) const {
    bool moved = false;
    for (const Motion& motion : m_motions) {
        if (step < motion.firstStep || step >= motion.endStep || jumps != (motion.length == 0))
            continue;
        const auto doneBefore = [&](std::int64_t topStep) {
            const double share = std::clamp((static_cast<double>(topStep) - motion.start) / motion.length, 0.0, 1.0);
            return topStep == 0 ? 0 : share;
        };
        const std::int64_t topStep = step / m_stepsPerTopStep;
        const double share = jumps ? 1 : (doneBefore(topStep + 1) - doneBefore(topStep)) / m_stepsPerTopStep;
        arguments.window = motion.window;
        arguments.move = {motion.values.ground, motion.values.surface, motion.given, static_cast<float>(share)};
        executor.launch(WaveKernel::moveFloor, arguments, motion.window.nx, motion.window.ny);
        moved = true;
    }
    return moved;
}

void Forcing::jump(WaveExecutor& executor, const WaveArguments& arguments, std::int64_t step) const {
    move(executor, arguments, step, true);
}

bool Forcing::disturb(WaveExecutor& executor, WaveArguments arguments, std::int64_t step) const {
    const bool moved = move(executor, arguments, step, false);
    for (const Band& band : m_bands) {
        arguments.window = band.window;
        arguments.sponge = band.task;
        executor.launch(WaveKernel::dampBand, arguments, band.window.nx, band.window.ny);
    }
    return moved || !m_bands.empty();
}

void Forcing::driveEdges(WaveExecutor& executor, WaveArguments arguments, std::int64_t step) const {
    for (int side = 0; EdgeKind kind : m_edges) {
        if (kind > EdgeOpen) {
            // A level is reached as the step ends; a flux acts in the middle of it.
            const double when = static_cast<double>(step) + (kind == EdgeImposed ? 1 : 0.5);
            const std::optional<float> level = levelAt(*m_maker, when * m_stepSeconds);
            arguments.edge.level = level.value_or(0);
            kind = level ? kind : EdgeOpen;
        }
        arguments.edge.kinds |= kind << 2 * side++;
    }
    arguments.window = m_driven;
    m_absorbing.launch(executor, WaveKernel::absorbFlow, arguments);
    if (arguments.edge.kinds != 0)
        executor.launch(WaveKernel::driveEdge, arguments, 2 * (m_driven.nx + m_driven.ny), 1);
    m_absorbing.launch(executor, WaveKernel::absorbLevels, arguments);
}

} // namespace lamina::scheme
