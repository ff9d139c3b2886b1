#include "core/wave/setup/time_step.h"

#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::wave {
namespace {

/// Leapfrog is least dispersive close to its limit; the margin is for Coriolis and rounding.
constexpr double safeShare = 0.9;
/// How many times the height of its source a wave is taken to reach, by shoaling and reflection.
constexpr double shoaling = 3;
constexpr double mostStepsPerTopStep = 1e6;

} // namespace

StepLimit stepLimit(const InitialState& initial, double waveMetres, Numerics numerics, Terms terms) {
    WaveStageSpec layer = initial.stageSpec();
    layer.numerics = numerics;
    layer.terms = terms;
    std::vector<StepLimit> rows(initial.grid.ny);
#pragma omp parallel for schedule(static)
    for (int j = 0; j < initial.grid.ny; ++j)
        rows[j] = rowStepLimit(layer, j, waveMetres);
    return std::ranges::min(rows, {}, &StepLimit::seconds);
}

double chooseStepSeconds(double limitSeconds) {
    const double safe = safeShare * limitSeconds;
    return safe >= 60 ? 60 * std::floor(safe / 60) : 60 / std::ceil(60 / safe);
}

void planSteps(Setup& setup, std::optional<double> stepSeconds) {
    const double wave = shoaling * setup.amplitude();
    for (LayerSetup& layer : setup.layers)
        layer.limit = stepLimit(*layer.initial, wave, setup.numerics, layer.terms);
    checkSetup(setup);
    const InitialState& top = *setup.layers[0].initial;
    const StepLimit& limit = setup.layers[0].limit;
    if (!std::isfinite(limit.seconds))
        throw InputError(fmt::format("Layer \"{}\" has no water that can move.", setup.layers[0].name));
    if (stepSeconds > limit.seconds)
        if (const StepLimit still = stepLimit(top, 0, setup.numerics, setup.layers[0].terms);
            *stepSeconds > still.seconds)
            throw InputError(fmt::format(
                "A time step of {:g} s is unstable: the water at {} allows at most {:.4g} s. Shorten time_step_s, or "
                "leave it out.",
                *stepSeconds, formatPosition(top.grid, {top.grid.lon(still.cell.i), top.grid.lat(still.cell.j)}),
                still.seconds));
    const double chosen = chooseStepSeconds(limit.seconds);
    setup.stepSeconds = stepSeconds.value_or(chosen);
    // A shorter step shortens those of the nests too, so that it cures a divergence in any layer.
    for (std::size_t index = 1; index < setup.layers.size(); ++index) {
        LayerSetup& layer = setup.layers[index];
        const int parentSteps = setup.stepsPerTopStep(layer.nest->parent);
        const double longest = safeShare * layer.limit.seconds;
        const double substeps = std::ceil(std::max(chosen, setup.stepSeconds) / parentSteps / longest);
        if (std::max<double>(substeps, layer.askedSubsteps.value_or(1)) * parentSteps > mostStepsPerTopStep)
            throw InputError(fmt::format("Layer \"{}\" would take over a million steps for each of the first layer's. "
                                         "Check the units of its depths.",
                                         layer.name));
        layer.substeps = std::max(static_cast<int>(substeps), 1);
        if (layer.askedSubsteps)
            layer.substeps =
                std::max(*layer.askedSubsteps, static_cast<int>(std::ceil(setup.stepSeconds / parentSteps / longest)));
    }
}

} // namespace lamina::wave
