#include "core/wave/setup/setup.h"

#include "core/wave/source/air_pressure.h"
#include "core/wave/source/load_map.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <cmath>

namespace lamina::wave {
namespace {

/// The farthest that the motions take any cell, as they end one after another.
float motionAmplitude(std::span<const FloorMotion> motions) {
    if (motions.empty())
        return 0;
    Cell first{motions[0].window.i, motions[0].window.j};
    Cell end = first;
    std::vector<const FloorMotion*> order;
    for (const FloorMotion& motion : motions) {
        const CellWindow& window = motion.window;
        first = {std::min(first.i, window.i), std::min(first.j, window.j)};
        end = {std::max(end.i, window.i + window.nx), std::max(end.j, window.j + window.ny)};
        order.push_back(&motion);
    }
    std::ranges::stable_sort(order, {}, [](const FloorMotion* m) { return m->startSeconds + m->riseSeconds; });
    const Grid bounds{end.i - first.i, end.j - first.j};
    std::vector<float> lifted(bounds.size());
    float most = 0;
    for (const FloorMotion* motion : order) {
        auto lift = (motion->surface.empty() ? motion->ground : motion->surface).begin();
        for (int j = 0; j < motion->window.ny; ++j)
            for (int i = 0; i < motion->window.nx; ++i) {
                float& sum = lifted[bounds.index({motion->window.i + i - first.i, motion->window.j + j - first.j})];
                most = std::max(most, std::abs(sum += *lift++));
            }
    }
    return most;
}

std::string layerProblem(const Setup& setup, std::size_t index) {
    const LayerSetup& layer = setup.layers[index];
    if (layer.terms.dispersionCorrection && layer.initial->equations != Equations::Linear)
        return "the dispersion correction is for the linear equations only";
    if (layer.terms.dispersion && setup.numerics != Numerics::Usual)
        return "dispersion needs the usual numerics";
    if (layer.terms.dispersion && layer.terms.dispersionCorrection)
        return "it has both dispersion and COMCOT's correction, so remove dispersion_correction";
    if (!std::ranges::all_of(layer.manning, [](float n) { return n >= 0 && std::isfinite(n); }))
        return "Manning's n must be a number, zero or more, in every cell";
    if (index == 0)
        return layer.nest ? "the first layer cannot have a parent" : "";
    if (!layer.nest || layer.nest->parent < 0 || layer.nest->parent >= static_cast<int>(index))
        return "it needs a parent, listed before it";
    std::vector<CellWindow> siblings;
    for (std::size_t other = 1; other < index; ++other)
        if (setup.layers[other].nest->parent == layer.nest->parent)
            siblings.push_back(setup.layers[other].nest->window);
    return nestProblem(setup.grid(layer.nest->parent), layer.nest->window, layer.nest->ratio, siblings);
}

/// What only a caller's mistake can break.
[[maybe_unused]] bool sizesFit(const LayerSetup& layer) {
    const InitialState& initial = *layer.initial;
    const std::size_t cells = initial.grid.size();
    const auto fits = [&](const FloorMotion& motion) {
        const std::size_t size = motion.window.size();
        return overlap(motion.window, initial.grid.whole()).size() == size && motion.ground.size() == size &&
               (motion.surface.empty() || motion.surface.size() == size);
    };
    return initial.depth.size() == cells && initial.surface.size() == cells &&
           (initial.velocityEast.empty() || initial.velocityEast.size() == cells) &&
           (initial.velocityNorth.empty() || initial.velocityNorth.size() == cells) &&
           (layer.manning.size() <= 1 || layer.manning.size() == cells) && std::ranges::all_of(layer.motions, fits) &&
           (!layer.nest || (initial.grid.nx == layer.nest->window.nx * layer.nest->ratio &&
                            initial.grid.ny == layer.nest->window.ny * layer.nest->ratio));
}

/// A gauge reads no cell that a crest above still water parts from its own. Returns how many it has lost.
std::size_t eraseSharesBehindCrests(const LayerSetup& layer, GaugeSite& site) {
    if (site.shares.empty())
        return 0;
    const Cell own = std::ranges::max(site.shares, {}, &GaugeSite::Share::weight).cell;
    const InitialState& initial = *layer.initial;
    const auto isClosed = [&](Cell a, Cell b) {
        const Cell first{std::min(a.i, b.i), std::min(a.j, b.j)};
        const float lowestSill =
            initial.depth[initial.grid.index(first)] -
            std::min({initial.depth[initial.grid.index(a)], initial.depth[initial.grid.index(b)], 0.0F});
        return a != b && std::ranges::any_of(layer.crests, [&](const Crest& crest) {
                   return crest.cell == first && crest.side == (a.j == b.j ? Side::East : Side::North) &&
                          crest.sill > lowestSill;
               });
    };
    return std::erase_if(site.shares, [&](const GaugeSite::Share& share) {
        const auto isClosedBy = [&](Cell corner) { return isClosed(own, corner) || isClosed(corner, share.cell); };
        return isClosedBy({share.cell.i, own.j}) && isClosedBy({own.i, share.cell.j});
    });
}

void checkBoundaries(const Setup& setup) {
    const Grid& grid = setup.grid(0);
    const auto is = [&](Side side, Boundary boundary) { return setup.boundaries[static_cast<int>(side)] == boundary; };
    const bool periodic = is(Side::West, Boundary::Periodic);
    if (periodic != is(Side::East, Boundary::Periodic) || is(Side::South, Boundary::Periodic) ||
        is(Side::North, Boundary::Periodic))
        throw InputError("Only the west and east boundaries can be periodic, and only together.");
    if (periodic && grid.coordinates == Coordinates::Spherical &&
        std::abs(grid.nx * grid.cellLon - 360) > grid.cellLon / 2)
        throw InputError(fmt::format("A periodic layer must go once round the Earth, but \"{}\" spans {:g}°.",
                                     setup.layers[0].name, grid.nx * grid.cellLon));
    if (periodic && grid.nx < 4)
        throw InputError("A periodic layer must be at least 4 cells wide.");
    if (std::ranges::count(setup.boundaries, Boundary::Sponge) > 0 && setup.spongeCells < 1)
        throw InputError("A sponge must be at least one cell wide.");
    if (!setup.maker)
        return;
    const WaveMaker& maker = *setup.maker;
    if (is(maker.side, Boundary::Periodic))
        throw InputError("A wave maker cannot stand on a periodic boundary.");
    if (maker.seconds.size() < 2 || maker.seconds.size() != maker.metres.size() ||
        !std::ranges::is_sorted(maker.seconds))
        throw InputError("A wave maker needs two or more levels, in order of time.");
}

} // namespace

int Setup::stepsPerTopStep(std::size_t layer) const {
    return layer == 0 ? 1 : layers[layer].substeps * stepsPerTopStep(layers[layer].nest->parent);
}

std::vector<CellWindow> Setup::nestsIn(std::size_t layer) const {
    std::vector<CellWindow> windows;
    for (const LayerSetup& other : layers)
        if (other.nest && other.nest->parent == static_cast<int>(layer))
            windows.push_back(other.nest->window);
    return windows;
}

Grid Setup::loadingMap() const {
    constexpr double loadingDegrees = 1.0 / 3; // With 1°, traces across the Pacific change by a quarter.
    return loadMapOver(grid(0), static_cast<int>(std::clamp(loadingDegrees / grid(0).cellLat + 0.25, 1.0, 1e6)));
}

float Setup::amplitude() const {
    float most = air ? static_cast<float>(std::abs(air->peakMetres())) : 0;
    for (const LayerSetup& layer : layers)
        most = std::max(most, std::max(layer.initial->highestSurface, -layer.initial->lowestSurface) +
                                  motionAmplitude(layer.motions));
    if (maker)
        for (const float level : maker->metres)
            most = std::max(most, std::abs(level));
    return most;
}

WaveStageSpec Setup::stageSpec(std::size_t index) const {
    const LayerSetup& layer = layers[index];
    WaveStageSpec spec = layer.initial->stageSpec();
    spec.numerics = numerics;
    spec.boundaries = boundaries;
    spec.spongeCells = spongeCells;
    spec.terms = layer.terms;
    spec.stepsPerTopStep = stepsPerTopStep(index);
    spec.stepSeconds = stepSeconds / spec.stepsPerTopStep;
    spec.manning = layer.manning;
    spec.crests = layer.crests;
    spec.motions = layer.motions;
    spec.maker = layer.nest ? std::nullopt : maker;
    spec.loadMaps = {air ? std::optional(air->map()) : std::nullopt,
                     loading ? std::optional(loadingMap()) : std::nullopt};
    spec.tracking = tracking;
    spec.arrivalFloor = layer.arrivalFloor.get();
    spec.tiling = tiling;
    if (layer.nest)
        spec.seam = {layer.nest->ratio, layer.substeps, layers[layer.nest->parent].initial->equations};
    spec.nests = nestsIn(index);
    for (const GaugeSite& gauge : gauges)
        if (gauge.layer == index)
            for (const GaugeSite::Share& share : gauge.shares)
                spec.probes.push_back(share.cell);
    return spec;
}

void checkSetup(const Setup& setup) {
    assert(!setup.layers.empty());
    for (std::size_t index = 0; index < setup.layers.size(); ++index) {
        if (const std::string problem = layerProblem(setup, index); !problem.empty())
            throw InputError(fmt::format("Layer \"{}\" cannot run: {}.", setup.layers[index].name, problem));
        assert(sizesFit(setup.layers[index]));
    }
    checkBoundaries(setup);
    const std::vector<float>& thresholds = setup.tracking.arrivalThresholds;
    if (thresholds.empty() || thresholds.size() > Tracking::mostArrivalThresholds ||
        !(std::ranges::min(thresholds) > 0))
        throw InputError(
            fmt::format("Give from 1 to {} arrival thresholds, each above zero.", Tracking::mostArrivalThresholds));
}

GaugeSite locateGauge(const Setup& setup, LonLat position) {
    std::size_t finest = 0;
    for (std::size_t index = 1; index < setup.layers.size(); ++index)
        if (contains(setup.grid(index), position))
            finest = index;
    const InitialState& initial = *setup.layers[finest].initial;
    GaugeSite site =
        locateGauge(initial.grid, initial.depth, position, initial.equations, setup.reachesAcrossJoin(finest));
    site.layer = finest;
    if (site.state == GaugeState::InWater && !initial.isWet(initial.grid.index(nearestCell(initial.grid, position))))
        site.state = GaugeState::Ashore;

    // Beside a nest, the layer does not compute the cells on the other side.
    const auto covered = [&](const GaugeSite::Share& share) {
        return std::ranges::any_of(setup.layers, [&](const LayerSetup& layer) {
            return layer.nest && layer.nest->parent == static_cast<int>(finest) &&
                   layer.nest->window.contains(share.cell);
        });
    };
    if (eraseSharesBehindCrests(setup.layers[finest], site) + std::erase_if(site.shares, covered) == 0)
        return site;
    float total = 0;
    for (const GaugeSite::Share& share : site.shares)
        total += share.weight;
    for (GaugeSite::Share& share : site.shares)
        share.weight /= total;
    if (!site.records())
        site.state = GaugeState::OnLand;
    return site;
}

std::uint64_t deviceBytes(const Setup& setup, std::size_t layer) {
    return footprintOf(setup.stageSpec(layer)).bytes;
}

} // namespace lamina::wave
