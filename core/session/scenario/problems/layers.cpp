#include "core/session/scenario/edits/layers.h"
#include "core/run/round_numbers.h"
#include "core/session/scenario/problems/finders.h"
#include "core/wave/geo/cell_size.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;
using Level = WaveProblem::Level;
using Kind = ScenarioPart::Kind;

struct ReliefSurvey {
    float lowest = std::numeric_limits<float>::infinity();
    float highest = -std::numeric_limits<float>::infinity();
    std::size_t above = 0;
    std::size_t missing = 0;
    Cell firstHole{std::numeric_limits<int>::max(), std::numeric_limits<int>::max()};
    Cell lastHole;
};

ReliefSurvey survey(const Relief& relief) {
    ReliefSurvey found;
    for (int j = 0; j < relief.grid.ny; ++j)
        for (int i = 0; i < relief.grid.nx; ++i) {
            const float metres = relief.elevation[relief.grid.index({i, j})];
            found.lowest = std::min(found.lowest, metres);
            found.highest = std::max(found.highest, metres);
            found.above += metres > 0 ? 1 : 0;
            if (std::isnan(metres)) {
                ++found.missing;
                found.firstHole = {std::min(found.firstHole.i, i), std::min(found.firstHole.j, j)};
                found.lastHole = {std::max(found.lastHole.i, i), j};
            }
        }
    return found;
}

/// By name, since a model may lack some of its scenario's layers.
template <class Change> WaveFix changeLayer(const Layer& layer, std::string text, Change change) {
    return {std::move(text), [name = layer.name, change](Scenario& scenario) {
                change(*std::ranges::find(scenario.layers, name, &Layer::name));
            }};
}

/// The file that a layer's trouble most likely comes from: for a nest, the first that its parent does not read.
ReliefFile suspectFile(const WaveModel& model, std::size_t index) {
    const std::vector<ReliefFile> files = model.scenario.layers[index].bathymetry.files();
    if (index == 0)
        return files.back();
    const auto inherited = model.scenario.layers[model.setup.layers[index].nest->parent].bathymetry.files();
    const auto own =
        std::ranges::find_if(files, [&](const ReliefFile& file) { return std::ranges::count(inherited, file) == 0; });
    return own == files.end() ? files.back() : *own;
}

/// In every layer that reads the same file in the same way.
template <class Change> WaveFix changeReading(const ReliefFile& suspect, std::string text, Change change) {
    return {std::move(text), [suspect, change](Scenario& scenario) {
                for (Layer& layer : scenario.layers) {
                    std::vector<ReliefFile> files = layer.bathymetry.files();
                    for (ReliefFile& file : files)
                        if (file == suspect)
                            change(file);
                    layer.bathymetry.setFiles(std::move(files));
                }
            }};
}

WaveFix turnOver(const ReliefFile& suspect) {
    const bool depths = suspect.positive != Positive::Down;
    return changeReading(suspect, depths ? "Read its values as depths" : "Read its values as heights",
                         [depths](ReliefFile& file) { file.positive = depths ? Positive::Down : Positive::Up; });
}

bool isDry(const WaveModel& model, std::size_t index) {
    // A nest may lie wholly on land that its parent floods.
    return model.setup.layers[index].initial->wetCells == 0 &&
           !(index > 0 && model.wetsAndDries(index) && model.wetsAndDries(model.setup.layers[index].nest->parent));
}

/// Where a nest and its parent disagree on most of what is sea, one of them is upside down.
bool contradictsParent(const WaveModel& model, std::size_t index) {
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
    return 4 * differing > 3 * nest.window.size();
}

WaveProblem noWater(const WaveModel& model, std::size_t index, const ReliefSurvey& relief) {
    const Layer& layer = model.scenario.layers[index];
    WaveProblem problem{
        Level::Error,
        "no_water",
        {Kind::Layer, index},
        fmt::format("Layer \"{}\" has no water{}. If {} holds depths, positive down, give the layer positive = "
                    "\"down\"; if they are not metres, give it \"units\".",
                    layer.name,
                    model.wetsAndDries(index) ? ""
                                              : fmt::format(" deeper than {:g} m (min_depth_m)", layer.minDepthMetres),
                    suspectFile(model, index).file.filename().string()),
        outerExtent(model.grid(index))};
    const Grid& grid = model.grid(index);
    const bool wide = grid.ny * cellSize(grid, 0).north > 20e3;
    if (index > 0 && !contradictsParent(model, index) && relief.lowest >= 0) {
        problem.text = fmt::format("Layer \"{}\" has no water: it lies wholly on land.", layer.name);
        problem.fixes.push_back({"Remove it", [name = layer.name](Scenario& edited) { removeNest(edited, name); }});
        return problem;
    }
    if (wide && relief.lowest < 0 && relief.lowest > -12 && relief.highest < 9 && !layer.bathymetry.unit)
        problem.fixes.push_back(changeReading(suspectFile(model, index), "Read its values as kilometres",
                                              [](ReliefFile& file) { file.unit = HeightUnit::Kilometres; }));
    if (relief.highest > std::max(-relief.lowest, 0.0F))
        problem.fixes.push_back(turnOver(suspectFile(model, index)));
    if (relief.lowest < model.scenario.tideMetres && !model.wetsAndDries(index))
        problem.fixes.push_back(
            changeLayer(layer, "Put the coast at the shoreline", [](Layer& edited) { edited.minDepthMetres = 0; }));
    return problem;
}

/// Land that is far higher than the sea is deep is more often a grid of depths than a mountain coast.
bool seemsUpsideDown(const Relief& relief, const ReliefSurvey& found) {
    return relief.signAssumed && found.lowest < 0 && 2 * found.above > relief.elevation.size() &&
           found.highest > -2 * found.lowest;
}

WaveProblem holes(const WaveModel& model, std::size_t index, const ReliefSurvey& relief) {
    const Layer& layer = model.scenario.layers[index];
    const Grid& grid = model.grid(index);
    return {Level::Warning,
            "holes",
            {Kind::Layer, index},
            fmt::format("{} has no value for {} of the cells of layer \"{}\". They are treated as land.",
                        layer.bathymetry.file.filename().string(), relief.missing, layer.name),
            Extent{grid.lon(relief.firstHole.i - 0.5), grid.lon(relief.lastHole.i + 0.5),
                   grid.lat(relief.firstHole.j - 0.5), grid.lat(relief.lastHole.j + 0.5)},
            {changeLayer(layer, "Fill them from their neighbours",
                         [](Layer& edited) { edited.bathymetry.fillHoles = true; })}};
}

LonLat limitingPoint(const WaveModel& model, std::size_t index) {
    const Cell cell = model.setup.layers[index].limit.cell;
    return {model.grid(index).lon(cell.i), model.grid(index).lat(cell.j)};
}

/// Cells narrow towards the poles, so a far row may set the step for a whole ocean.
std::optional<WaveFix> dropPolarRows(const WaveModel& model) {
    constexpr double latitude = 65;
    const Grid& grid = model.grid();
    const auto beyond = [&](const WaveLayer& layer) {
        return layer.relief->grid.south < -latitude + 1 || layer.relief->grid.north() > latitude - 1;
    };
    if (grid.coordinates == Coordinates::Cartesian || std::abs(limitingPoint(model, 0).lat) < latitude + 2 ||
        grid.south > latitude - 20 || grid.north() < 20 - latitude ||
        std::any_of(model.layers.begin() + 1, model.layers.end(), beyond))
        return std::nullopt;
    const Layer& layer = model.scenario.layers.front();
    Extent extent = layer.bathymetry.extent.value_or(Extent{grid.west, grid.east(), grid.south, grid.north()});
    extent.south = std::max(extent.south, -latitude);
    extent.north = std::min(extent.north, latitude);
    return changeLayer(layer, fmt::format("End the layer {}° from the equator", latitude),
                       [extent](Layer& edited) { edited.bathymetry.extent = extent; });
}

WaveProblem limitingCell(const WaveModel& model, std::size_t index) {
    const Layer& layer = model.scenario.layers[index];
    const Grid& grid = model.grid(index);
    const StepLimit& limit = model.setup.layers[index].limit;
    const LonLat point = limitingPoint(model, index);
    const float depth = model.setup.layers[index].initial->depth[grid.index(limit.cell)];
    WaveProblem problem{
        Level::Note,
        "time_step",
        {Kind::Layer, index},
        fmt::format("Layer \"{}\" takes steps of {:.3g} s, limited by {} at {}.", layer.name,
                    model.setup.stepSeconds / model.setup.stepsPerTopStep(index),
                    depth > 0 ? fmt::format("{:.{}f} m of water", depth, depth < 10 ? 2 : 0) : "the flow over land",
                    formatPosition(grid, point)),
        pointExtent(point)};
    if (index > 0) {
        if (const int ratio = std::max(layer.ratio * 2 / 3, leastRatio);
            ratio < layer.ratio && bearsCoarserCells(model, index))
            problem.fixes.push_back(changeLayer(layer, fmt::format("Lower its ratio to {}", ratio),
                                                [ratio](Layer& edited) { edited.ratio = ratio; }));
    } else if (model.scenario.stepSeconds) {
        problem.text += fmt::format(" It allows {:.3g} s.", limit.seconds);
        problem.fixes.push_back({"Let Lamina choose the step", [](Scenario& edited) { edited.stepSeconds.reset(); }});
    } else if (std::optional<WaveFix> fix = dropPolarRows(model)) {
        problem.fixes.push_back(*std::move(fix));
    } else if (std::min(grid.nx, grid.ny) >= 100 && bearsCoarserCells(model, 0)) {
        const double size = rounded(2 * grid.cellLon * (grid.coordinates == Coordinates::Spherical ? 60 : 1), 1e-7);
        problem.fixes.push_back(changeLayer(layer, "Make its cells twice as wide",
                                            [size](Layer& edited) { edited.bathymetry.cellSize = size; }));
    }
    return problem;
}

} // namespace

void findReliefProblems(const WaveModel& model, std::vector<WaveProblem>& problems) {
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const Layer& layer = model.scenario.layers[index];
        const Relief& relief = *model.layers[index].relief;
        const ReliefSurvey found = survey(relief);
        const auto upsideDown = [&](std::string text) {
            problems.push_back({Level::Warning,
                                "depth_sign",
                                {Kind::Layer, index},
                                std::move(text),
                                outerExtent(relief.grid),
                                {turnOver(suspectFile(model, index))}});
        };
        if (isDry(model, index))
            problems.push_back(noWater(model, index, found));
        else if (index == 0 && seemsUpsideDown(relief, found))
            upsideDown(fmt::format("{} was read as heights, positive up, which makes most of the layer land. If it "
                                   "holds depths, give the layer positive = \"down\".",
                                   layer.bathymetry.file.filename().string()));
        else if (index > 0 && contradictsParent(model, index))
            upsideDown(fmt::format("Layer \"{}\" has land where its parent has sea, and sea where it has land. If its "
                                   "relief holds depths, give it positive = \"down\".",
                                   layer.name));
        if (found.missing > 0)
            problems.push_back(holes(model, index, found));
    }
}

void findStepProblems(const WaveModel& model, std::vector<WaveProblem>& problems) {
    const bool limited = std::isfinite(model.setup.layers.front().limit.seconds);
    if (model.steps == 0) {
        WaveProblem problem{Level::Error, "time_step", {}, model.whyNotRunnable};
        if (limited)
            problem.place = pointExtent(limitingPoint(model, 0));
        if (model.scenario.stepSeconds)
            problem.fixes.push_back(
                {"Let Lamina choose the step", [](Scenario& edited) { edited.stepSeconds.reset(); }});
        return problems.push_back(std::move(problem));
    }
    const auto work = [&](std::size_t index) { return model.grid(index).size() * model.setup.stepsPerTopStep(index); };
    std::size_t costliest = 0;
    for (std::size_t index = 1; index < model.layers.size(); ++index)
        if (work(index) > work(costliest) && std::isfinite(model.setup.layers[index].limit.seconds))
            costliest = index;
    problems.push_back(limitingCell(model, 0));
    if (costliest > 0)
        problems.push_back(limitingCell(model, costliest));
}

} // namespace lamina
