#include "core/session/wave_model.h"

#include "core/io/grid_reader.h"
#include "core/io/scenario_file.h"
#include "core/io/sea_level_record.h"
#include "core/session/wave_layers.h"
#include "core/session/wave_products.h"
#include "core/session/wave_source.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

constexpr double mostSteps = 1 << 24; // Arrivals are step numbers in single precision.
constexpr int defaultSnapshots = 12;
/// Of more cells, snapshots would take gigabytes, and longer to write than a GPU takes to run.
constexpr std::size_t mostCellsForSnapshots = 5'000'000;

/// The two ends of a layer that goes round the Earth are one place, so they are joined unless they are walls.
Boundaries chooseBoundaries(const Scenario& scenario, const Grid& grid) {
    Boundaries sides = scenario.boundaries;
    Boundary& west = sides[static_cast<std::size_t>(Side::West)];
    Boundary& east = sides[static_cast<std::size_t>(Side::East)];
    if (wrapsAround(grid) && west != Boundary::Wall && east != Boundary::Wall)
        west = east = Boundary::Periodic;
    return sides;
}

void placeGauges(WaveModel& model) {
    for (const Gauge& gauge : model.scenario.gauges) {
        const GaugeSite site = locateGauge(model.setup, gauge.position);
        const Grid& grid = model.grid();
        const auto about = [&](const std::string& problem) {
            return fmt::format("Gauge \"{}\" at {} {}.", gauge.name, formatPosition(grid, gauge.position), problem);
        };
        const auto onEdge = [&](const GaugeSite::Share& share) {
            const auto is = [&](bool there, Side side) {
                const Boundary boundary = model.setup.boundaries[static_cast<std::size_t>(side)];
                return there && (boundary == Boundary::Open || boundary == Boundary::Sponge);
            };
            return is(share.cell.i == 0, Side::West) || is(share.cell.i == grid.nx - 1, Side::East) ||
                   is(share.cell.j == 0, Side::South) || is(share.cell.j == grid.ny - 1, Side::North);
        };
        if (site.state == GaugeState::Outside)
            model.warnings.push_back(about("is outside the layer, and records nothing"));
        else if (!site.records() && model.floods(site.layer))
            model.warnings.push_back(about("is where the relief has no value, and records nothing"));
        else if (!site.records())
            model.warnings.push_back(
                about(fmt::format("is on land or in less than {:g} m of water, and records nothing",
                                  model.scenario.layers[site.layer].minDepthMetres)));
        else if (site.state == GaugeState::Moved)
            model.warnings.push_back(about("is on land, and records the water next to it"));
        else if (site.state == GaugeState::Ashore)
            model.warnings.push_back(about("is on land, and records only while it is flooded"));
        else if (site.layer == 0 && std::ranges::any_of(site.shares, onEdge))
            model.warnings.push_back(about("is on the edge of the layer, where the boundary distorts the wave"));
        model.setup.gauges.push_back(site);
        model.observed.push_back(gauge.observed.empty() ? std::vector<Sample>()
                                                        : io::readSeaLevelRecord(gauge.observed));
    }
}

/// Where a nest and its parent disagree on most of what is sea, one of them is upside down.
void compareNests(WaveModel& model) {
    for (std::size_t index = 1; index < model.layers.size(); ++index) {
        const Nest& nest = *model.setup.layers[index].nest;
        std::size_t differing = 0;
        for (int j = 0; j < nest.window.ny; ++j)
            for (int i = 0; i < nest.window.nx; ++i) {
                const Cell middle{i * nest.ratio + nest.ratio / 2, j * nest.ratio + nest.ratio / 2};
                const Cell coarse{nest.window.i + i, nest.window.j + j};
                differing += model.isLand(index, model.grid(index).index(middle)) !=
                                     model.isLand(nest.parent, model.grid(nest.parent).index(coarse))
                                 ? 1
                                 : 0;
            }
        if (4 * differing > 3 * nest.window.size())
            model.warnings.push_back(
                fmt::format("Layer \"{}\" has land where its parent has sea, and sea where it has land. If its "
                            "relief holds depths, give it positive = \"down\".",
                            model.scenario.layers[index].name));
    }
}

std::string dryObstacle(const WaveModel& model) {
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const Layer& layer = model.scenario.layers[index];
        // A nest may lie wholly on land that its parent floods.
        if (model.setup.layers[index].basin->wetCells > 0 ||
            (index > 0 && model.floods(index) && model.floods(model.setup.layers[index].nest->parent)))
            continue;
        return fmt::format("Layer \"{}\" has no water{}. If {} holds depths, positive down, give the layer positive = "
                           "\"down\"; if they are not metres, give it \"units\".",
                           layer.name,
                           model.floods(index) ? ""
                                               : fmt::format(" deeper than {:g} m (min_depth_m)", layer.minDepthMetres),
                           layer.bathymetry.file.filename().string());
    }
    return {};
}

std::string chooseSteps(WaveModel& model) try {
    const Scenario& scenario = model.scenario;
    for (std::size_t index = 0; index < model.layers.size(); ++index)
        model.layers[index].limit = stepLimit(*model.setup.layers[index].basin, model.setup.amplitude());
    planSteps(model.setup, scenario.stepSeconds);
    const double stepSeconds = model.setup.stepSeconds;
    const double steps = std::max(std::ceil(scenario.durationSeconds / stepSeconds - 1e-6), 1.0);
    if (steps > mostSteps)
        return fmt::format("The run would take {:.0f} steps of {:g} s; the most is {:.0f}. Shorten duration_s.", steps,
                           stepSeconds, mostSteps);
    model.steps = static_cast<int>(steps);
    std::size_t cells = 0;
    for (const WaveLayer& layer : model.layers)
        cells += layer.relief->grid.size();
    const double interval = scenario.snapshotSeconds.value_or(
        cells > mostCellsForSnapshots ? 0 : scenario.durationSeconds / defaultSnapshots);
    if (interval > 0)
        model.snapshotSteps = static_cast<int>(std::clamp(std::round(interval / stepSeconds), 1.0, steps));
    return {};
} catch (const InputError& error) {
    return error.what();
}

} // namespace

std::string WaveModel::title() const {
    if (!scenario.title.empty())
        return scenario.title;
    return (scenario.file.empty() ? scenario.layers.front().bathymetry.file : scenario.file).stem();
}

std::size_t WaveModel::finestLayerAt(LonLat point) const {
    std::size_t layer = layers.size() - 1;
    while (layer > 0 && !contains(grid(layer), point))
        --layer;
    return layer;
}

std::shared_ptr<const WaveModel> prepareWave(Scenario scenario, const WaveModel* earlier, const Placement& placement) {
    auto model = std::make_shared<WaveModel>(WaveModel{.scenario = std::move(scenario)});
    readLayers(*model, earlier);
    compareNests(*model);
    model->setup.boundaries = chooseBoundaries(model->scenario, model->grid());
    model->setup.spongeCells = model->scenario.spongeCells;
    model->setup.tracking = trackingFor(*model);
    applySource(*model, earlier, placement);
    placeGauges(*model);
    model->obstacle = dryObstacle(*model);
    if (model->obstacle.empty())
        model->obstacle = chooseSteps(*model);
    if (model->obstacle.empty())
        model->obstacle = sourceObstacle(*model);
    return model;
}

std::shared_ptr<const WaveModel> openScenario(const std::filesystem::path& file) {
    return prepareWave(io::readScenario(file));
}

Scenario scenarioOver(const std::filesystem::path& bathymetry) {
    constexpr double mostCells = 16e6;
    constexpr double typicalSpeed = 1.8e-3; // Degrees a second, in 4000 m of water.
    const Grid grid = io::readGridShape(bathymetry);
    Layer layer{.bathymetry = {.file = std::filesystem::absolute(bathymetry)}};
    if (const double coarsening = std::ceil(std::sqrt(static_cast<double>(grid.size()) / mostCells)); coarsening > 1)
        layer.bathymetry.cellSize = coarsening * grid.cellLon * 60;
    const double crossing = std::max(grid.nx * grid.cellLon, grid.ny * grid.cellLat) / typicalSpeed;
    return {.durationSeconds = std::clamp(1800 * std::ceil(crossing / 1800), 1800.0, 6 * 3600.0), .layers = {layer}};
}

} // namespace lamina
