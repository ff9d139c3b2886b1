#include "core/io/grid/reader.h"

#include "core/io/grid/source.h"
#include "core/io/table/key_text.h"
#include "core/io/text/ambiguous_input.h"
#include "core/io/text/text_lines.h"
#include "core/io/text/words.h"
#include "core/wave/geo/cell_size.h"
#include "core/wave/scenario/holes.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina::io {
namespace {

using namespace wave;

/// How many of a file's cells a layer with no extent reads: about a second's worth.
constexpr double mostOverviewCells = 2.5e8;

constexpr std::string_view layerAdvice =
    "Give the layer no_data = {:.8g}; or if they are true heights, no_data = \"none\"";
constexpr std::string_view fileAdvice = "Declare it in the file, or write NaN in place of {:.8g}";

/// Empty if the file names one that is no length.
std::optional<Unit> heightUnit(const StoredGrid& stored, const ReliefFile& file) {
    if (file.unit)
        return unitSpelt(wave::words::units[static_cast<std::size_t>(*file.unit)]);
    const bool silent = isAmong(joined(wordsOf(stored.unitName)), "unknown none") || wordsOf(stored.unitName).empty();
    const std::optional<Unit> unit = parseUnit(silent ? "m" : stored.unitName);
    if (unit && unit->name == "ftUS") // Two millionths longer, which no survey of heights can tell.
        return unitSpelt("ft");
    return unit && unit->dimension == Dimension::Length ? unit : std::nullopt;
}

Positive signOf(const StoredGrid& stored, const ReliefFile& file) {
    return file.positive.value_or(stored.positive.value_or(Positive::Up));
}

/// What turns the file's values into metres upward.
float elevationScale(const StoredGrid& stored, const ReliefFile& file) {
    const std::optional<Unit> unit = heightUnit(stored, file);
    if (!unit)
        throw InputError(fmt::format("The values in {} are in \"{}\", which Lamina does not know as a unit of height. "
                                     "If they are heights, give the layer units = \"m\", \"km\" or \"ft\".",
                                     file.file.string(), stored.unitName));
    return static_cast<float>(signOf(stored, file) == Positive::Up ? unit->scale : -unit->scale);
}

std::string describeValues(const StoredGrid& stored, const ReliefFile& file) {
    const std::optional<Unit> unit = heightUnit(stored, file);
    return fmt::format("{}{}{}, in {}{}.", stored.quantity.empty() ? "" : fmt::format("\"{}\": ", stored.quantity),
                       signOf(stored, file) == Positive::Up ? (stored.quantity.empty() ? "Heights" : "heights")
                                                            : (stored.quantity.empty() ? "Depths" : "depths"),
                       file.positive || stored.positive ? "" : " (assumed)", unit ? unit->name : stored.unitName,
                       file.unit || !stored.unitName.empty() ? "" : " (assumed)");
}

/// The cells of `grid`, carried on until they span `other` too.
Grid extended(Grid grid, const Grid& other) {
    const Extent edges = outerExtent(other);
    const double middle = (edges.west + edges.east) / 2;
    const double turn = longitudeOn(grid, middle) - middle;
    const auto extend = [](double& first, int& count, double step, double from, double to) {
        const double before = std::clamp(std::round((first - from) / step - 0.5), 0.0, 1e8);
        const double after = std::clamp(std::round((to - first) / step + 0.5) - count, 0.0, 1e8);
        first -= before * step;
        count += static_cast<int>(before + after);
    };
    if (!wrapsAround(grid))
        extend(grid.west, grid.nx, grid.cellLon, edges.west + turn, edges.east + turn);
    extend(grid.south, grid.ny, grid.cellLat, edges.south, edges.north);
    return grid;
}

/// The main file's cells, over all the files; or with no extent, over those that are tiles of the same grid.
Grid availableCells(const ReliefRequest& request, GridFrame& frame) {
    Grid grid;
    {
        const GridSource main(request, frame);
        grid = main.grid();
        frame.crs = main.crs();
    }
    for (const ReliefFile& overlay : request.overlays)
        if (const Grid other = GridSource(overlay, frame).grid();
            request.extent || std::abs(other.cellLon / grid.cellLon - 1) < 1e-4)
            grid = extended(grid, other);
    return grid;
}

/// The first cell is at the extent's corner, and the last is the nearest to the opposite one.
std::optional<Grid> exactCells(const ReliefRequest& request, Coordinates coordinates) {
    if (request.sampling != Sampling::Comcot || !request.extent || !request.cellSize)
        return std::nullopt;
    const bool flat = coordinates == Coordinates::Cartesian;
    const double step = *request.cellSize / (flat ? 1 : 60);
    Extent extent = *request.extent;
    extent.east += !flat && extent.east < extent.west ? 360 : 0;
    const auto count = [&](double span) { return static_cast<int>(std::clamp(std::round(span / step), 0.0, 1e9)) + 1; };
    const Grid asked{count(extent.east - extent.west),
                     count(extent.north - extent.south),
                     extent.west,
                     extent.south,
                     step,
                     step,
                     coordinates};
    // As if the file had just those cells, so that they are checked as any others are.
    return chooseGrid(asked, {{request.file},
                              Extent{asked.west, std::min(asked.east(), flat ? HUGE_VAL : asked.west + 360),
                                     asked.south, asked.north()}});
}

/// A whole, huge file is only a first look, to be cropped, so it need not have every row in its means.
Resampling resamplingFor(const ReliefRequest& request, const GridSource& source, Relief& relief) {
    Resampling how{.atCentres = request.sampling == Sampling::Comcot};
    const double rows = std::round(relief.grid.cellLat / source.grid().cellLat);
    const double columns =
        std::min<double>(source.grid().nx, relief.grid.nx * relief.grid.cellLon / source.grid().cellLon);
    const double most = std::max(std::floor(mostOverviewCells / columns / relief.grid.ny), 1.0);
    if (request.extent || how.atCentres || most >= rows || source.stored().raster.blockRows > 4 ||
        !source.reprojectedFrom().empty() || static_cast<double>(source.grid().size()) < mostOverviewCells)
        return how;
    how.mostRows = static_cast<int>(most);
    relief.notes.push_back(fmt::format("To open {} quickly, each cell averages {} of its {} rows there. Give the layer "
                                       "an extent to average them all.",
                                       request.file.filename().string(), most, rows));
    return how;
}

/// Text must be read whole, and a reprojection is not sure to give the same bits in parts.
bool readsByRows(const GridSource& source, const ReliefFile& file) {
    return source.reprojectedFrom().empty() && readFileStart(file.file).find('\0') != std::string::npos;
}

/// In metres above the scenario's datum.
std::vector<float> readHeights(const ReliefFile& file, const ReliefRequest& request, Relief& relief,
                               const RowSharer& sharer) {
    const GridSource source(file, GridFrame{relief.grid.coordinates, relief.crs, relief.grid});
    const Resampling how = resamplingFor(request, source, relief);
    const auto readOwn = [&](RowRange rows) { return resampleRows(source.stored().raster, relief.grid, rows, how); };
    std::vector<float> heights = sharer && readsByRows(source, file)
                                     ? sharer({file, relief.crs, relief.grid, how}, readOwn)
                                     : source.valuesOn(relief.grid, how);
    source.refuseMarker(layerAdvice);
    relief.readings.insert(relief.readings.begin(), describeValues(source.stored(), file));
    relief.fileCells.insert(relief.fileCells.begin(), source.grid());
    relief.reprojected = relief.reprojected || !source.reprojectedFrom().empty();
    const float scale = elevationScale(source.stored(), file);
    const auto offset = static_cast<float>(file.offsetMetres);
    float lowest = 0;
    float highest = 0;
#pragma omp parallel for reduction(min : lowest) reduction(max : highest) if (heights.size() > 1'000'000)
    for (float& height : heights) {
        height = scale * height + offset;
        lowest = std::min(lowest, height);
        highest = std::max(highest, height);
    }
    const std::string name = file.file.filename();
    if (lowest < -12'000 || highest > 12'000)
        throw InputError(fmt::format("{} reaches {:g} m, {}. If that marks missing cells, give the layer "
                                     "\"no_data\"; if the unit is not metres, give it \"units\".",
                                     name, lowest < -12'000 ? lowest : highest,
                                     lowest < -12'000 ? "deeper than any sea" : "higher than any land"));
    if (!source.reprojectedFrom().empty())
        relief.notes.push_back(fmt::format("{} was reprojected from {}.", name, source.reprojectedFrom()));
    relief.signAssumed = !file.positive && !source.stored().positive;
    return heights;
}

/// Where two files disagree on nearly all that is sea, one of them is upside down.
void layOver(const std::vector<float>& heights, const ReliefFile& file, Relief& relief) {
    std::size_t covered = 0;
    std::size_t shared = 0;
    std::size_t opposed = 0;
    for (std::size_t cell = 0; cell < heights.size(); ++cell) {
        if (std::isnan(heights[cell]))
            continue;
        const float product = heights[cell] * std::exchange(relief.elevation[cell], heights[cell]);
        ++covered;
        shared += std::isnan(product) ? 0 : 1;
        opposed += product < 0 ? 1 : 0;
    }
    const std::string name = file.file.filename();
    if (covered == 0)
        relief.notes.push_back(fmt::format("{} has no value anywhere in a layer that lists it.", name));
    if (4 * opposed > 3 * shared)
        relief.warnings.push_back(fmt::format("{} has land where the grid under it has sea, and sea where that has "
                                              "land. If either holds depths, give it positive = \"down\".",
                                              name));
}

void readElevation(const ReliefRequest& request, Relief& relief, const RowSharer& sharer) {
    // The relief, and what the source makes of it. It is better to learn so before the long part.
    constexpr double fields = 6;
    requireMemory(fields * sizeof(float) * static_cast<double>(relief.grid.size()),
                  fmt::format("A layer of {} × {} cells", relief.grid.nx, relief.grid.ny));
    relief.elevation = readHeights(request, request, relief, sharer);
    const bool signAssumed = relief.signAssumed;
    for (auto overlay = request.overlays.rbegin(); overlay != request.overlays.rend(); ++overlay)
        layOver(readHeights(*overlay, request, relief, sharer), *overlay, relief);
    relief.signAssumed = signAssumed;
    if (const std::size_t filled = request.fillHoles ? fillHoles(relief.grid, relief.elevation) : 0; filled > 0)
        relief.notes.push_back(fmt::format("{} cells for which {} has no value were filled from their neighbours.",
                                           filled, request.file.filename().string()));
}

} // namespace

Grid readGridShape(const std::filesystem::path& file, std::optional<Coordinates> coordinates) {
    const std::optional<GridFrame> frame = coordinates ? std::optional(GridFrame{*coordinates}) : std::nullopt;
    ReliefFile any{file};
    try {
        return GridSource(any, frame).grid();
    } catch (const AmbiguousInput& doubt) {
        if (doubt.choices().empty())
            throw;
        setKey(any, doubt.key(), doubt.choices().front()); // Its cells are the same, whichever values are meant.
    }
    return GridSource(any, frame).grid();
}

Grid readNestShape(const ReliefRequest& request, const Relief& firstLayer) {
    GridFrame frame{firstLayer.grid.coordinates, firstLayer.crs};
    return request.extent ? availableCells(request, frame) : GridSource(request.files().front(), frame).grid();
}

GridSummary summariseGrid(const ReliefFile& file) {
    const GridSource source(file, std::nullopt);
    const std::optional<Unit> unit = heightUnit(source.stored(), file);
    const StoredGrid& stored = source.stored();
    const Raster& raster = stored.raster;
    const bool reprojected = !source.reprojectedFrom().empty();
    GridSummary summary{.grid = raster.grid(reprojected ? Coordinates::Cartesian : source.grid().coordinates),
                        .format = stored.format,
                        .projection = source.reprojectedFrom(),
                        .onEarth = reprojected ? std::optional(source.grid()) : std::nullopt,
                        .uneven = !raster.x.places.empty() || !raster.y.places.empty(),
                        .depths = signOf(stored, file) == Positive::Down,
                        .quantity = stored.quantity,
                        .unit = unit ? unit->name : stored.unitName,
                        .strangeUnit = !unit,
                        .reading = describeValues(stored, file)};
    float lowest = HUGE_VALF;
    float highest = -HUGE_VALF;
    const int rows = raster.bandRows(raster.x.count);
    std::vector<float> values;
    for (int j = 0; j < raster.y.count; j += rows) {
        const CellWindow band{0, j, raster.x.count, std::min(rows, raster.y.count - j)};
        values.resize(band.size());
        raster.read(band, values.data());
        int missing = 0;
#pragma omp simd reduction(+ : missing) reduction(min : lowest) reduction(max : highest)
        for (std::size_t cell = 0; cell < band.size(); ++cell) {
            const float value = values[cell];
            missing += std::isnan(value) ? 1 : 0;
            lowest = value < lowest ? value : lowest;
            highest = value > highest ? value : highest;
        }
        summary.missing += missing;
    }
    // One that no ground reaches shows itself in the range.
    if (unit && std::abs(source.marker().value_or(0)) * unit->scale < 12'000)
        source.refuseMarker(layerAdvice);
    const float scale = lowest > highest ? std::nanf("") : unit ? elevationScale(stored, file) : 1;
    summary.minMetres = std::min(scale * lowest, scale * highest);
    summary.maxMetres = std::max(scale * lowest, scale * highest);
    return summary;
}

std::vector<float> readRows(const SharedRead& read, RowRange rows) {
    const GridSource source(read.file, GridFrame{read.cells.coordinates, read.crs, read.cells});
    std::vector<float> values = resampleRows(source.stored().raster, read.cells, rows, read.how);
    source.refuseMarker(layerAdvice);
    return values;
}

Relief readRelief(const ReliefRequest& request, Coordinates coordinates, const RowSharer& sharer) {
    GridFrame frame{.coordinates = coordinates, .layer = exactCells(request, coordinates)};
    const Grid available = availableCells(request, frame);
    Relief relief{.grid = frame.layer ? *frame.layer : chooseGrid(available, request), .crs = frame.crs};
    readElevation(request, relief, sharer);
    if (!request.extent && coordinates == Coordinates::Spherical &&
        relief.grid.north() - relief.grid.south + 2 * relief.grid.cellLat < available.north() - available.south)
        relief.warnings.push_back(fmt::format("The layer stops short of the poles, at {} and {}. Give it an extent to "
                                              "choose otherwise.",
                                              formatLatitude(relief.grid.south), formatLatitude(relief.grid.north())));
    return relief;
}

Relief readNestRelief(const ReliefRequest& request, const Grid& grid, const std::string& crs, const RowSharer& sharer) {
    Relief relief{.grid = grid, .crs = crs};
    ReliefRequest placed = request;
    placed.extent = outerExtent(grid);
    readElevation(placed, relief, sharer);
    return relief;
}

std::vector<float> readFineRelief(const ReliefRequest& request, const Relief& layer, const Grid& cells) {
    std::vector<float> heights;
    for (const ReliefFile& file : request.files()) {
        GridSource source(file, GridFrame{cells.coordinates, layer.crs, layer.grid});
        if (const float scale = elevationScale(source.stored(), file); scale != 1)
            source.scaleValues(scale);
        const bool finer = source.grid().cellLon < layer.grid.cellLon || source.grid().cellLat < layer.grid.cellLat;
        std::vector<float> own = source.valuesOn(cells, {.highest = finer});
        const auto offset = static_cast<float>(file.offsetMetres);
        std::size_t holes = 0;
        for (std::size_t cell = 0; cell < own.size(); ++cell) {
            own[cell] = heights.empty() || std::isnan(heights[cell]) ? own[cell] + offset : heights[cell];
            holes += std::isnan(own[cell]) ? 1 : 0;
        }
        heights = std::move(own);
        if (holes == 0)
            break;
    }
    return heights;
}

std::vector<float> readUplift(const std::filesystem::path& file, const Relief& layer, const Grid& firstLayer) {
    const GridSource source({file}, GridFrame{layer.grid.coordinates, layer.crs, firstLayer});
    const float scale = elevationScale(source.stored(), {file});
    std::vector<float> uplift = source.valuesOn(layer.grid);
    source.refuseMarker(fileAdvice);
    for (float& metres : uplift)
        metres = std::isnan(metres) ? 0 : scale * metres;
    if (std::ranges::any_of(uplift, [](float metres) { return std::abs(metres) > 1000; }))
        throw InputError(fmt::format("{} moves the sea by over 1000 m. Is it a grid of uplift, and is its no-data "
                                     "value declared?",
                                     file.string()));
    return uplift;
}

std::vector<float> readValues(const std::filesystem::path& file, const Relief& layer) {
    const GridSource source({file}, GridFrame{layer.grid.coordinates, layer.crs, layer.grid});
    std::vector<float> values = source.valuesOn(layer.grid);
    source.refuseMarker(fileAdvice);
    return values;
}

} // namespace lamina::io
