#include "core/session/wave_model.h"

#include "core/device/devices.h"
#include "core/io/fault_table.h"
#include "core/io/grid_reader.h"
#include "core/io/scenario_file.h"
#include "core/io/sea_level_record.h"
#include "core/wave/uplift.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

constexpr double mostSteps = 1 << 24; // Arrivals are step numbers in single precision.
constexpr int defaultSnapshots = 12;
constexpr float leastWaveMetres = 1e-4F;

std::shared_ptr<const Basin> makeBasin(const WaveModel& model) {
    const Grid& grid = model.relief->grid;
    std::vector<float> uplift = upliftOn(grid, model.faults);
    if (const std::filesystem::path& file = model.scenario.source.surface; !file.empty()) {
        const std::vector<float> given = io::readUplift(file, grid);
        if (std::ranges::any_of(given, [](float metres) { return std::abs(metres) > 1000; }))
            throw InputError(fmt::format("{} moves the sea by over 1000 m. Is it a grid of uplift, and is its no-data "
                                         "value declared?",
                                         file.string()));
        std::ranges::transform(uplift, given, uplift.begin(), std::plus());
    }
    return std::make_shared<Basin>(fillBasin(*model.relief, std::move(uplift), model.layer().minDepthMetres));
}

void placeGauges(WaveModel& model) {
    for (const Gauge& gauge : model.scenario.gauges) {
        const GaugeSite site = locateGauge(model.basin->grid, model.basin->depth, gauge.position);
        const auto warn = [&](const std::string& problem) {
            model.warnings.push_back(
                fmt::format("Gauge \"{}\" at {} {}.", gauge.name, formatPosition(gauge.position), problem));
        };
        const Grid& grid = model.basin->grid;
        const auto onEdge = [&](const GaugeSite::Share& share) {
            return share.cell.i == 0 || share.cell.j == 0 || share.cell.i == grid.nx - 1 || share.cell.j == grid.ny - 1;
        };
        if (site.state == GaugeState::Outside)
            warn("is outside the layer, and records nothing");
        else if (site.state == GaugeState::OnLand)
            warn(fmt::format("is on land or in less than {:g} m of water, and records nothing",
                             model.layer().minDepthMetres));
        else if (site.state == GaugeState::Moved)
            warn("is on land, and records the water next to it");
        else if (std::ranges::any_of(site.shares, onEdge))
            warn("is on the edge of the layer, where the boundary distorts the wave");
        model.gauges.push_back({site, {}});
        if (!gauge.observed.empty())
            model.gauges.back().observed = io::readSeaLevelRecord(gauge.observed);
    }
}

std::string sourceObstacle(WaveModel& model) {
    const Basin& basin = *model.basin;
    if (model.scenario.source.empty())
        return "The scenario has no source. Add a fault, or a table of subfaults.";
    const auto outside = std::ranges::count_if(model.faults, [&](const Fault& fault) {
        const auto inside = [&](LonLat point) { return contains(basin.grid, point); };
        return !inside(fault.position) && std::ranges::none_of(faultOutline(fault), inside);
    });
    if (outside > 0 && outside == std::ssize(model.faults) && model.scenario.source.surface.empty())
        return fmt::format("The source moves no water: it lies at {}, outside the layer ({} to {}, {} to {}).",
                           formatPosition(model.faults.front().position), formatLongitude(basin.grid.west),
                           formatLongitude(basin.grid.east()), formatLatitude(basin.grid.south),
                           formatLatitude(basin.grid.north()));
    if (std::max(basin.highestSurface, -basin.lowestSurface) < leastWaveMetres)
        return "The source moves no water. Check that it lies under the sea, and that it slips.";
    if (outside > 0)
        model.warnings.push_back(
            fmt::format("{} of the {} fault planes lie outside the layer.", outside, model.faults.size()));
    return {};
}

std::string chooseSteps(WaveModel& model) {
    const Scenario& scenario = model.scenario;
    const Basin& basin = *model.basin;
    model.limit = stepLimit(basin);
    if (!std::isfinite(model.limit.seconds))
        return fmt::format("Layer \"{}\" has no water deeper than {:g} m (min_depth_m). If {} holds depths, positive "
                           "down, give the layer positive = \"down\"; if they are not metres, give it \"units\".",
                           model.layer().name, model.layer().minDepthMetres,
                           model.layer().bathymetry.file.filename().string());
    model.stepSeconds = scenario.stepSeconds.value_or(chooseStepSeconds(model.limit.seconds));
    if (model.stepSeconds > model.limit.seconds)
        return fmt::format("A time step of {:g} s is unstable: the water at {} allows at most {:.4g} s. Shorten "
                           "time_step_s, or leave it out.",
                           model.stepSeconds,
                           formatPosition({basin.grid.lon(model.limit.cell.i), basin.grid.lat(model.limit.cell.j)}),
                           model.limit.seconds);
    const double steps = std::max(std::ceil(scenario.durationSeconds / model.stepSeconds - 1e-6), 1.0);
    if (steps > mostSteps)
        return fmt::format("The run would take {:.0f} steps of {:g} s; the most is {:.0f}. Shorten duration_s.", steps,
                           model.stepSeconds, mostSteps);
    model.steps = static_cast<int>(steps);
    const double interval = scenario.snapshotSeconds.value_or(scenario.durationSeconds / defaultSnapshots);
    if (interval > 0)
        model.snapshotSteps = static_cast<int>(std::clamp(std::round(interval / model.stepSeconds), 1.0, steps));
    return {};
}

} // namespace

std::string WaveModel::title() const {
    if (!scenario.title.empty())
        return scenario.title;
    return (scenario.file.empty() ? layer().bathymetry.file : scenario.file).stem();
}

Setup WaveModel::setup() const {
    Setup setup{.layers = {{layer().name, basin}},
                .stepSeconds = stepSeconds,
                .boundaries = allSides(scenario.boundary),
                .tracking = {{static_cast<float>(scenario.arrivalThresholdMetres)}}};
    for (const WaveGauge& gauge : gauges)
        setup.gauges.push_back(gauge.site);
    return setup;
}

std::shared_ptr<const WaveModel> prepareWave(Scenario scenario, const WaveModel* earlier) {
    auto model = std::make_shared<WaveModel>(WaveModel{.scenario = std::move(scenario)});
    const Source& source = model->scenario.source;
    model->faults = source.faults;
    for (const Fault& fault : source.faults)
        if (const std::string problem = faultProblem(fault); !problem.empty())
            throw InputError(fmt::format("The fault is impossible: {}.", problem));
    if (!source.faultTable.empty())
        std::ranges::copy(io::readFaultTable(source.faultTable), std::back_inserter(model->faults));

    const bool sameRelief = earlier && earlier->layer().bathymetry == model->layer().bathymetry;
    model->relief = sameRelief ? earlier->relief : std::make_shared<Relief>(io::readRelief(model->layer().bathymetry));
    model->warnings = model->relief->warnings;
    const bool sameBasin = sameRelief && earlier->faults == model->faults &&
                           earlier->scenario.source.surface == source.surface &&
                           earlier->layer().minDepthMetres == model->layer().minDepthMetres;
    model->basin = sameBasin ? earlier->basin : makeBasin(*model);
    placeGauges(*model);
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
        layer.bathymetry.cellArcMinutes = coarsening * grid.cellLon * 60;
    const double crossing = std::max(grid.nx * grid.cellLon, grid.ny * grid.cellLat) / typicalSpeed;
    return {.durationSeconds = std::clamp(1800 * std::ceil(crossing / 1800), 1800.0, 6 * 3600.0), .layers = {layer}};
}

const Device& waveDevice(Placement placement) {
    placement.resize(1);
    if (placement.front().devices.size() > 1)
        throw InputError("This version of Lamina cannot split a grid layer over several devices. Give it one.");
    if (placement.front().precision.value_or(Precision::Fp32) != Precision::Fp32)
        throw InputError("Waves are computed in fp32 only.");
    if (placement.front().devices.empty())
        placement = resolveAuto(std::move(placement), listDevices());
    return requireDevice(placement.front().devices.front());
}

} // namespace lamina
