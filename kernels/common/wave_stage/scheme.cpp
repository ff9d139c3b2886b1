#include "kernels/common/wave_stage/scheme.h"

#include "kernels/common/wave_stage/fields.h"

#include <algorithm>

namespace lamina::scheme {
namespace {

/// By Gershgorin's theorem, no mode of the grid is faster than twice the largest sum of a cell's couplings to its
/// neighbours, and leapfrog is stable while dt² times that is under 4. Rows are weighed as the solver weighs them.
StepLimit linearRowLimit(const WaveStageSpec& layer, int j) {
    const Grid& grid = layer.grid;
    const bool comcot = layer.numerics == Numerics::Comcot;
    const WaveStageSpec unitStep{.grid = grid, .region = grid.whole(), .numerics = layer.numerics, .stepSeconds = 1};
    const MassRow mass = massRow(unitStep, j);
    const MomentumRow momentum = momentumRow(unitStep, j);
    StepLimit limit;
    double strongest = 0;
    for (int i = 0; i < grid.nx; ++i) {
        const double here = layer.depth[grid.index({i, j})];
        if (here <= 0)
            continue;
        const bool endsRow = i == 0 || i == grid.nx - 1;
        const auto face = [&](int x, int y) {
            const double next = grid.whole().contains({x, y}) ? layer.depth[grid.index({x, y})] : 0;
            const double sum = next > 0 ? here + next : 0;
            // Absorbing cells beyond the edge have this cell's depth on both sides.
            const bool extended = !comcot && (x != i ? endsRow : j == 0 || j == grid.ny - 1);
            return extended ? std::max(sum, 2 * here) : sum;
        };
        const double halfCell = comcot && endsRow ? 2 : 1;
        const double coupling = halfCell * mass.east * momentum.slopeEast * (face(i - 1, j) + face(i + 1, j)) +
                                momentum.slopeNorth * (mass.north * face(i, j + 1) + mass.south * face(i, j - 1));
        if (coupling > strongest) {
            strongest = coupling;
            limit = {std::sqrt(2 / coupling), {i, j}};
        }
    }
    return limit;
}

/// A simple wave's crest travels at 3 sqrt(g D) - 2 sqrt(g h), current included.
StepLimit nonlinearRowLimit(const WaveStageSpec& layer, int j, double waveMetres) {
    const Grid& grid = layer.grid;
    const double inverseCell = std::hypot(1 / cellWidth(grid, j), 1 / cellHeight(grid));
    const auto speedIn = [](double depth) { return std::sqrt(gravity * std::max(depth, 0.0)); };
    StepLimit limit;
    for (int i = 0; i < grid.nx; ++i) {
        const std::size_t cell = grid.index({i, j});
        const double depth = layer.depth[cell];
        if (std::isnan(depth))
            continue;
        const double sea = std::max(depth, 0.0);
        double now = speedIn(depth + layer.surface[cell]);
        for (const std::span<const float> velocity : {layer.velocityEast, layer.velocityNorth})
            now += velocity.empty() || !(layer.depth[cell] + layer.surface[cell] > 0) ? 0 : std::abs(velocity[cell]);
        const double seconds = 1 / (inverseCell * std::max(now, 3 * speedIn(sea + waveMetres) - 2 * speedIn(sea)));
        if (seconds < limit.seconds)
            limit = {seconds, {i, j}};
    }
    return limit;
}

} // namespace

Scheme schemeOf(const WaveStageSpec& spec) {
    const bool linear = spec.equations == Equations::Linear;
    Scheme scheme = linear
                        ? Scheme{.name = "linear",
                                 .plainStep = {WaveKernel::linearMass, WaveKernel::linearNorth, WaveKernel::linearEast},
                                 .lag = spec.numerics == Numerics::Usual ? 1 : 0}
                        : Scheme{.name = "nonlinear",
                                 .plainStep = {WaveKernel::nonlinearMass, WaveKernel::nonlinearNorth,
                                               WaveKernel::nonlinearEast, WaveKernel::nonlinearLimit},
                                 .reach = 2};
    if (!linear && (spec.terms.dispersion || spec.terms.secondOrder)) {
        scheme.plainStep = {WaveKernel::nonlinearMass, WaveKernel::northWithTerms, WaveKernel::eastWithTerms,
                            WaveKernel::nonlinearLimit};
        scheme.reach = 3;
        scheme.hasPasses = false;
    }
    if (!linear && spec.terms.dispersion) {
        scheme.plainStep.insert(scheme.plainStep.begin() + 1, WaveKernel::stepPressure);
        scheme.plainStep.push_back(WaveKernel::keepPressure);
    }
    if (linear && spec.terms.dispersion)
        scheme.name = "dispersive";
    const auto addTerm = [&](WaveKernel kernel, int reach) {
        scheme.terms.push_back(kernel);
        scheme.reach += reach;
        scheme.spread += reach;
    };

    if (linear && spec.terms.dispersionCorrection)
        addTerm(WaveKernel::correctDispersion, 1);

    scheme.deepPasses = linear && scheme.terms.empty() && !tracksMore(spec);
    return scheme;
}

} // namespace lamina::scheme

lamina::StepLimit lamina::rowStepLimit(const WaveStageSpec& layer, int j, double waveMetres) {
    StepLimit limit = layer.equations == Equations::Linear ? scheme::linearRowLimit(layer, j)
                                                           : scheme::nonlinearRowLimit(layer, j, waveMetres);
    // The Coriolis term adds to the fastest mode's rate: up to f, where depths are rough.
    if (layer.numerics == Numerics::Usual && std::isfinite(limit.seconds))
        limit.seconds /= 1 + limit.seconds * 2 * earthRotation * std::abs(std::sin(latitudeRadians(layer.grid, j)));
    // Dispersion's own waves, which must be faster than the sea's, take what this leaves.
    if (layer.terms.dispersion)
        limit.seconds *= layer.equations == Equations::Linear ? 0.71 : 0.455;
    return limit;
}
