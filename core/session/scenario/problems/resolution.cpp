// Cells that are too coarse for the source.

#include "core/run/round_numbers.h"
#include "core/session/scenario/problems/finders.h"
#include "core/wave/geo/cell_size.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina {
namespace {

using namespace wave;

/// Of the source's energy. With more lost, a thrust's crest 250 km away is a fifth too low, or worse.
constexpr double mostLost = 0.05;
/// What a fix aims at. The loss goes about as the square of the cells' size.
constexpr double wantedLost = 0.02;

/// By layer: the source's energy within it, as the layer or the nest that sees most of it has it.
std::vector<double> energiesWithin(const WaveModel& model) {
    std::vector<double> energies(model.layers.size());
    for (std::size_t index = energies.size(); index-- > 0;) {
        energies[index] = std::max(energies[index], model.layers[index].resolution.energy);
        if (const std::optional<Nest>& nest = model.setup.layers[index].nest)
            energies[nest->parent] = std::max(energies[nest->parent], energies[index]);
    }
    return energies;
}

struct Loss {
    double share = 0;      ///< Of the whole source's energy.
    bool fromNest = false; ///< The source lies in a nest, whose wave the layer must carry.
};

Loss lossIn(const WaveModel& model, std::size_t index) {
    const SourceResolution& resolution = model.layers[index].resolution;
    const std::vector<double> energies = energiesWithin(model);
    if (resolution.energy == 0)
        return {};
    const double own = resolution.lostOutsideNests / energies.front();
    bool carries = std::ranges::any_of(model.setup.gauges,
                                       [&](const GaugeSite& site) { return site.records() && site.layer == index; });
    for (std::size_t other = 1; other < energies.size(); ++other)
        carries = carries || (std::cmp_equal(model.setup.layers[other].nest->parent, index) &&
                              energies[other] < 0.1 * energies[index]);
    const double all = resolution.lost / resolution.energy * energies[index] / energies.front();
    return carries && all > own ? Loss{all, 2 * own < all} : Loss{own};
}

/// Its nests keep about the cells that they have. None if a nest is as fine as it can be.
std::vector<WaveFix> refine(const WaveModel& model, std::size_t index, int factor) {
    const Layer& layer = model.scenario.layers[index];
    const int ratio = std::min(layer.ratio * factor, mostRatio);
    if (index > 0 && ratio == layer.ratio)
        return {};
    const double finer = index == 0 ? factor : 1.0 * ratio / layer.ratio;
    Grid cells = model.grid(index);
    const double unit = cells.coordinates == Coordinates::Spherical ? 60 : 1;
    const double size = rounded(std::min(cells.cellLon, cells.cellLat) * unit / finer, 1e-7);
    cells.cellLon = size / unit;
    return {{index == 0 ? "Give it cells of " + formatCellSize(cells) : fmt::format("Raise its ratio to {}", ratio),
             [=, name = layer.name](Scenario& scenario) {
                 for (Layer& edited : scenario.layers)
                     if (edited.parent == name)
                         edited.ratio = std::max(static_cast<int>(std::lround(edited.ratio / finer)), leastRatio);
                     else if (edited.name == name && index > 0)
                         edited.ratio = ratio;
                     else if (edited.name == name)
                         edited.bathymetry.cellSize = size;
                 if (index == 0 && scenario.stepSeconds)
                     *scenario.stepSeconds /= finer;
             }}};
}

} // namespace

bool bearsCoarserCells(const WaveModel& model, std::size_t layer) {
    return 10 * lossIn(model, layer).share < mostLost;
}

void findCoarseCells(const WaveModel& model, std::vector<WaveProblem>& problems) {
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const Loss loss = lossIn(model, index);
        if (loss.share <= mostLost)
            continue;
        const Grid& grid = model.grid(index);
        const Cell sharpest = model.layers[index].resolution.sharpest;
        problems.push_back(
            {WaveProblem::Level::Warning,
             "coarse_cells",
             {ScenarioPart::Kind::Layer, index},
             fmt::format("Layer \"{}\" has cells of {}, too coarse for {}: {:.0f}% of the source's energy is in waves "
                         "that they cannot carry, so crests will be much too low.",
                         model.scenario.layers[index].name, formatCellSize(grid),
                         loss.fromNest ? "the wave that leaves its nest" : "the source", 100 * loss.share),
             pointExtent({grid.lon(sharpest.i), grid.lat(sharpest.j)}),
             refine(model, index, static_cast<int>(std::ceil(std::sqrt(loss.share / wantedLost))))});
    }
}

} // namespace lamina
