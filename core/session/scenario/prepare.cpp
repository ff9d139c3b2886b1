#include "core/session/scenario/prepare.h"

#include "core/io/gauges/list.h"
#include "core/io/grid/reader.h"
#include "core/io/records/reader.h"
#include "core/map/products.h"
#include "core/run/limits.h"
#include "core/session/scenario/land.h"
#include "core/session/scenario/layers.h"
#include "core/session/scenario/problems/problems.h"
#include "core/session/scenario/source.h"
#include "core/wave/setup/ground_rise.h"
#include "core/wave/solver/predictor.h"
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
        model.setup.gauges.push_back(model.scenario.gaugeSampling == Sampling::Comcot
                                         ? countLandAsZero(site, model.grid(site.layer), gauge.position,
                                                           model.setup.reachesAcrossJoin(site.layer))
                                         : site);
        if (gauge.feelsAir)
            model.setup.gauges.back().feelsAirAt = gauge.position;
        model.groundRises.push_back(groundRiseAt(model, model.setup.gauges.back()));
        io::SeaLevelFile record;
        if (!gauge.observed.empty())
            record = io::readSeaLevelRecord(gauge.observed, model.scenario.originUtcSeconds, gauge.observedKeys,
                                            model.recordZero(model.observed.size(), HUGE_VAL));
        model.observed.push_back(std::move(record.samples));
        model.recordReadings.push_back(std::move(record.reading));
        if (!record.warning.empty())
            model.warnings.push_back(std::move(record.warning));
    }
}

void noteRowsPassedOver(WaveModel& model) try {
    std::string note;
    if (!model.scenario.gaugeList.empty())
        io::readGaugeList(model.scenario.gaugeList, model.scenario.coordinates, 1, nullptr, &note);
    if (!note.empty())
        model.notes.push_back(std::move(note));
} catch (const InputError&) { // The scenario has its gauges already, whatever has become of their file.
}

std::string chooseSteps(WaveModel& model) try {
    const Scenario& scenario = model.scenario;
    model.physics = choosePhysics(scenario, model.isLocated(), model.setup);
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

std::shared_ptr<const WaveModel> prepareWave(Scenario scenario, const WaveModel* earlier, const Placement& placement,
                                             Cluster& cluster) {
    limits::layers.require(scenario.layers.size(), "The scenario");
    limits::gauges.require(scenario.gauges.size(), "The scenario");
    auto model = std::make_shared<WaveModel>(WaveModel{.scenario = std::move(scenario)});
    model->warnings = model->scenario.notHonoured;
    readLayers(*model, earlier, cluster);
    readOutlines(*model, earlier);
    model->setup.numerics = model->scenario.numerics();
    model->setup.boundaries = chooseBoundaries(model->scenario, model->grid());
    model->setup.spongeCells = model->scenario.spongeCells;
    model->setup.tracking = trackingFor(*model);
    if (std::vector<WaveField>& tracked = model->setup.tracking.products;
        model->scenario.comcotOutput && std::ranges::count(tracked, WaveField::MinHeight) == 0)
        tracked.push_back(WaveField::MinHeight);
    noteRowsPassedOver(*model);
    applySource(*model, earlier, placement);
    model->whyNotRunnable = chooseSteps(*model);
    placeGauges(*model);
    recordProblems(*model);
    if (model->steps > 0)
        std::ranges::move(roomWarnings(model->setup, placement, cluster.size()), std::back_inserter(model->warnings));
    return model;
}

Scenario scenarioOver(const std::filesystem::path& bathymetry) {
    constexpr double mostCells = 16e6;
    constexpr double overviewCells = 3e6; // Of a file so large that it will be cropped before it is run.
    const Grid grid = io::readGridShape(bathymetry);
    const bool flat = grid.coordinates == Coordinates::Cartesian;
    const auto cells = static_cast<double>(grid.size());
    Layer layer{.bathymetry = {{.file = std::filesystem::absolute(bathymetry)}}};
    if (cells > mostCells) {
        const double coarsening = std::sqrt(cells / (cells > 10 * mostCells ? overviewCells : mostCells));
        layer.bathymetry.cellSize = std::ceil(coarsening) * grid.cellLon * (flat ? 1 : 60);
    }
    // Metres a second in 100 m of water, or degrees a second in 4000 m.
    const double crossing = std::max(grid.nx * grid.cellLon, grid.ny * grid.cellLat) / (flat ? 30 : 1.8e-3);
    return {.coordinates = grid.coordinates,
            .durationSeconds = std::clamp(1800 * std::ceil(crossing / 1800), 1800.0, 6 * 3600.0),
            .layers = {layer}};
}

} // namespace lamina
