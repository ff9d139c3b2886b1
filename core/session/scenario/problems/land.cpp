#include "core/session/scenario/problems/finders.h"
#include "core/wave/analysis/inundation.h"
#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/land/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

using namespace wave;
using Level = WaveProblem::Level;
using Kind = ScenarioPart::Kind;

/// A nest with wider cells is there to carry the wave, and could not show a flood.
constexpr double widestCoastalCellMetres = 1000;

/// More than a rock or a corner.
bool liesOverLand(const WaveModel& model, std::size_t index) {
    const std::vector<float>& elevation = model.layers[index].relief->elevation;
    const auto isLand = [&](float metres) { return metres >= model.scenario.tideMetres; };
    return 100 * std::ranges::count_if(elevation, isLand) > std::ssize(elevation);
}

void findLinearNests(const WaveModel& model, std::vector<WaveProblem>& problems) {
    const std::vector<Layer>& layers = model.scenario.layers;
    for (std::size_t index = 1; index < layers.size(); ++index) {
        // A nest with nests of its own only carries the wave to them.
        const bool innermost = std::ranges::count(layers, layers[index].name, &Layer::parent) == 0;
        if (model.wetsAndDries(index) || !innermost || cellSize(model.grid(index), 0).north > widestCoastalCellMetres ||
            !liesOverLand(model, index))
            continue;
        const auto letItFlood = [name = layers[index].name](Scenario& scenario) {
            Layer& layer = *std::ranges::find(scenario.layers, name, &Layer::name);
            layer.equations = Equations::Nonlinear;
            layer.dispersionCorrection = false;
        };
        problems.push_back({Level::Warning,
                            "linear_nest_on_land",
                            {Kind::Layer, index},
                            fmt::format("Layer \"{}\" lies over land, but is linear, so its coast is a wall and "
                                        "nothing floods. For a flood, give it equations = \"nonlinear\".",
                                        layers[index].name),
                            outerExtent(model.grid(index)),
                            {{"Make it nonlinear", letItFlood}}});
    }
}

WaveProblem dryLowland(const WaveModel& model, std::size_t index) {
    const Lowland& lowland = *model.layers[index].lowland;
    const Grid& grid = model.grid(index);
    const LonLat place{grid.lon(lowland.deepest.i), grid.lat(lowland.deepest.j)};
    Polygon lake{.starts = Wetness::Wet};
    for (const auto& [x, y] : {std::pair(-0.5, -0.5), {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}})
        lake.points.push_back(writtenPosition(model, {place.lon + x * grid.cellLon, place.lat + y * grid.cellLat},
                                              std::min(grid.cellLon, grid.cellLat) / 100));
    WaveProblem problem{
        Level::Note,
        "dry_lowland",
        {Kind::Layer, index},
        fmt::format("In layer \"{}\", {} of ground below still water starts dry, since the sea does not reach it. The "
                    "largest part is at {}. If that is water, put a [[polygon]] with starts = \"wet\" on it.",
                    model.scenario.layers[index].name, formatArea(lowland.squareMetres), formatPosition(grid, place)),
        pointExtent(place)};
    problem.fixes.push_back({"Start that part wet", [lake](Scenario& scenario) { scenario.polygons.push_back(lake); }});
    return problem;
}

bool coversFloodingCell(const WaveModel& model, const std::vector<Outline>& outlines) {
    bool covers = false;
    for (std::size_t index = 0; index < model.layers.size(); ++index)
        for (const Outline& outline : outlines)
            if (!covers && model.wetsAndDries(index))
                forEachCellIn(outline, model.grid(index), [&](std::size_t) { covers = true; });
    return covers;
}

} // namespace

WaveFix removePolygon(std::size_t index) {
    return {"Remove the polygon", [index](Scenario& scenario) {
                scenario.polygons.erase(scenario.polygons.begin() + static_cast<std::ptrdiff_t>(index));
            }};
}

void findLandProblems(const WaveModel& model, std::vector<WaveProblem>& problems) {
    findLinearNests(model, problems);
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const Lowland* lowland = model.layers[index].lowland.get();
        if (!lowland)
            continue;
        problems.push_back(dryLowland(model, index));
        if (!lowland->besideWater)
            continue;
        const Grid& grid = model.grid(index);
        const LonLat place{grid.lon(lowland->besideWater->i), grid.lat(lowland->besideWater->j)};
        problems.push_back({Level::Warning,
                            "polygon_beside_water",
                            {Kind::Layer, index},
                            fmt::format("In layer \"{}\", a polygon starts ground dry at {}, but nothing there holds "
                                        "the water back, so it floods at once. Draw its side along a dike.",
                                        model.scenario.layers[index].name, formatPosition(grid, place)),
                            pointExtent(place)});
    }
    for (std::size_t index = 0; index < model.outlines.size(); ++index) {
        const Polygon& polygon = model.scenario.polygons[index];
        if (polygon.starts && coversFloodingCell(model, model.outlines[index]))
            continue;
        problems.push_back({Level::Warning,
                            "polygon_unused",
                            {},
                            fmt::format("Polygon {} changes nothing: {}.",
                                        polygon.name.empty() ? std::to_string(index + 1) : '"' + polygon.name + '"',
                                        polygon.starts ? "it holds no cell's centre on a nonlinear layer"
                                                       : "give it starts = \"wet\" or \"dry\""),
                            {},
                            {removePolygon(index)}});
    }
}

} // namespace lamina
