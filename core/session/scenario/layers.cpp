#include "core/session/scenario/layers.h"

#include "core/io/grid/reader.h"
#include "core/run/limits.h"
#include "core/session/scenario/ranks.h"
#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

using namespace wave;

std::string extentText(const Extent& extent) {
    return fmt::format("[{:.8g}, {:.8g}, {:.8g}, {:.8g}]", extent.west, extent.east, extent.south, extent.north);
}

/// The most cells that `outer` reaches beyond `inner` on a side.
int overhang(CellWindow outer, CellWindow inner) {
    return std::max({inner.i - outer.i, inner.j - outer.j, outer.i + outer.nx - inner.i - inner.nx,
                     outer.j + outer.ny - inner.j - inner.ny});
}

/// The part of a window over which a file has values for all of a nest's cells.
CellWindow coveredPart(const Grid& parent, CellWindow window, int ratio, const Grid& file) {
    const auto covered = [&](double i, double j) { return contains(file, {parent.lon(i), parent.lat(j)}); };
    const double reach = 0.5 - 0.5 / ratio;
    const Cell middle{window.i + window.nx / 2, window.j + window.ny / 2};
    for (; window.nx > 0 && !covered(window.i - reach, middle.j); --window.nx)
        ++window.i;
    for (; window.ny > 0 && !covered(middle.i, window.j - reach); --window.ny)
        ++window.j;
    while (window.nx > 0 && !covered(window.i + window.nx - 1 + reach, middle.j))
        --window.nx;
    while (window.ny > 0 && !covered(middle.i, window.j + window.ny - 1 + reach))
        --window.ny;
    return window;
}

Nest placeNest(WaveModel& model, const Layer& layer) {
    const std::vector<Layer>& layers = model.scenario.layers;
    const auto parent = static_cast<int>(std::ranges::find(layers, layer.parent, &Layer::name) - layers.begin());
    const auto fail = [&](const std::string& problem) {
        throw InputError(fmt::format("Layer \"{}\" cannot nest in \"{}\": {}.", layer.name, layer.parent, problem));
    };
    if (parent >= std::ssize(model.layers))
        fail("that is not an earlier layer");
    const Grid& grid = model.grid(parent);
    // With COMCOT's sampling, what the files do not cover is land.
    const bool exact = layer.bathymetry.sampling == Sampling::Comcot && layer.bathymetry.extent;
    const Grid file = exact ? grid : io::readNestShape(layer.bathymetry, *model.layers[0].relief);
    const Extent extent = layer.bathymetry.extent.value_or(outerExtent(file));
    if (extent.south >= extent.north || extent.west == extent.east ||
        (grid.coordinates == Coordinates::Cartesian && extent.west > extent.east))
        fail(fmt::format("its extent {} must be west, east, south, north", extentText(extent)));

    const CellWindow wanted = snapNest(grid, extent);
    const CellWindow inside = clipNest(grid, wanted);
    if (overhang(wanted, grid.whole()) > 1)
        fail(fmt::format("{} {} reaches outside its parent. Give it an extent within {}",
                         layer.bathymetry.extent ? "its extent" : "its file's extent", extentText(extent),
                         extentText(outerExtent(nestGrid(grid, clipNest(grid, grid.whole()), 1)))));
    const CellWindow window = coveredPart(grid, inside, layer.ratio, file);
    if (inside.nx > 0 && inside.ny > 0 && overhang(inside, window) > 1)
        fail(fmt::format("its extent {} reaches outside {}, which covers {}", extentText(extent),
                         layer.bathymetry.file.filename().string(), extentText(outerExtent(file))));
    std::vector<CellWindow> siblings;
    for (const LayerSetup& other : model.setup.layers)
        if (other.nest && other.nest->parent == parent)
            siblings.push_back(other.nest->window);
    if (const std::string problem = nestProblem(grid, window, layer.ratio, siblings); !problem.empty())
        fail(problem);

    const Extent snapped = outerExtent(nestGrid(grid, window, 1));
    const auto moved = [](double from, double to, double cell) { return std::abs(from - to) > cell / 100; };
    if (moved(longitudeOn(grid, extent.west), snapped.west, grid.cellLon) ||
        moved(longitudeOn(grid, extent.east), snapped.east, grid.cellLon) ||
        moved(extent.south, snapped.south, grid.cellLat) || moved(extent.north, snapped.north, grid.cellLat))
        model.notes.push_back(fmt::format("Layer \"{}\" was snapped to the cells of \"{}\"{}: its extent is {}.",
                                          layer.name, layer.parent, inside == wanted ? "" : ", clear of their edge",
                                          extentText(snapped)));
    return {parent, window, layer.ratio};
}

void checkSize(const Layer& layer, const Grid& grid) {
    limits::layerCells.require(grid.size(),
                               fmt::format("Layer \"{}\", of {} × {} cells,", layer.name, grid.nx, grid.ny));
    if (grid.size() * 4 * sizeof(float) > hostMemoryBytes())
        throw InputError(
            fmt::format("Layer \"{}\" would have {} × {} cells, more than this computer can hold. Give it a "
                        "smaller extent or ratio.",
                        layer.name, grid.nx, grid.ny));
}

std::vector<float> readFriction(WaveModel& model, const Layer& layer, const Relief& relief) {
    if (layer.equations == Equations::Linear || (layer.manningGrid.empty() && layer.manning == 0))
        return {};
    if (layer.manningGrid.empty())
        return {static_cast<float>(layer.manning)};
    std::vector<float> values = io::readValues(layer.manningGrid, relief);
    const std::string name = layer.manningGrid.filename();
    std::size_t missing = 0;
    for (float& value : values) {
        if (value < 0 || value > 1)
            throw InputError(
                fmt::format("{} holds {:g}, but Manning's n lies between 0 and 1. If its values are classes of "
                            "land cover, turn them into n first.",
                            name, value));
        missing += std::isnan(value) ? 1 : 0;
        value = std::isnan(value) ? static_cast<float>(layer.manning) : value;
    }
    if (missing == values.size())
        throw InputError(fmt::format("{} has no value anywhere in layer \"{}\".", name, layer.name));
    if (missing > 0)
        model.notes.push_back(fmt::format("{} has no value for {} cells of layer \"{}\". They take manning = {}.", name,
                                          missing, layer.name, layer.manning));
    return values;
}

/// On a machine that has none of the files.
void takeLayers(WaveModel& model, const WaveModel& earlier) {
    if (model.scenario.layers != earlier.scenario.layers)
        throw InputError("This machine was sent other layers than the scenario has.");
    for (std::size_t index = 0; index < earlier.layers.size(); ++index) {
        const LayerSetup& setup = earlier.setup.layers[index];
        model.layers.push_back({earlier.layers[index].relief});
        model.setup.layers.push_back(
            {.name = setup.name, .nest = setup.nest, .manning = setup.manning, .askedSubsteps = setup.askedSubsteps});
    }
}

} // namespace

void readLayers(WaveModel& model, const WaveModel* earlier, Cluster& cluster) {
    if (earlier && earlier->knownChecksum)
        return takeLayers(model, *earlier);
    const io::RowSharer sharer = shareRowsAmong(cluster);
    for (const Layer& layer : model.scenario.layers) {
        const std::size_t index = model.layers.size();
        std::shared_ptr<const Relief> relief;
        if (earlier && index < earlier->layers.size() && earlier->scenario.coordinates == model.scenario.coordinates &&
            earlier->scenario.layers[index].bathymetry == layer.bathymetry)
            relief = earlier->layers[index].relief;
        LayerSetup setup{.name = layer.name, .askedSubsteps = layer.substeps};
        if (index > 0) {
            setup.nest = placeNest(model, layer);
            const Grid grid = nestGrid(model.grid(setup.nest->parent), setup.nest->window, layer.ratio);
            checkSize(layer, grid);
            if (!relief || relief->grid != grid)
                relief = std::make_shared<Relief>(
                    io::readNestRelief(layer.bathymetry, grid, model.layers[0].relief->crs, sharer));
        } else if (!relief) {
            relief = std::make_shared<Relief>(io::readRelief(layer.bathymetry, model.scenario.coordinates, sharer));
        }
        setup.manning = readFriction(model, layer, *relief);
        std::ranges::copy(relief->warnings, std::back_inserter(model.warnings));
        for (const std::string& note : relief->notes)
            if (std::ranges::count(model.notes, note) == 0)
                model.notes.push_back(note);
        model.layers.push_back({std::move(relief)});
        model.setup.layers.push_back(std::move(setup));
    }
}

} // namespace lamina
