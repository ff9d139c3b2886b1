#include "core/io/grid/source.h"

#include "core/io/file/files.h"
#include "core/io/grid/crs.h"
#include "core/io/grid/moving_floor.h"
#include "core/io/grid/warp.h"
#include "core/io/text/ambiguous_input.h"
#include "core/io/text/foreign_format.h"
#include "core/io/text/text_lines.h"
#include "core/io/text/words.h"
#include "core/run/limits.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <ogr_spatialref.h>

#include <algorithm>
#include <cmath>
#include <list>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;

/// Text must be read whole, and a file is opened for each layer and each edit, so the last few are kept.
/// GridLibraries guards them.
class TextGridCache {
public:
    using Reader = std::function<std::optional<StoredGrid>()>;

    std::optional<StoredGrid> get(const fs::path& file, const GridFrame& frame, const std::string& column,
                                  const Reader& read) {
        std::error_code ignored;
        const Key key{file, fs::last_write_time(file, ignored), fs::file_size(file, ignored), frame.coordinates,
                      column};
        if (const auto kept = std::ranges::find(m_grids, key, &Entry::first); kept != m_grids.end())
            return kept->second;
        std::optional<StoredGrid> grid = read();
        if (grid && std::get<std::uintmax_t>(key) > quickBytes)
            m_grids.emplace_front(key, *grid);
        std::size_t cells = 0;
        for (auto entry = m_grids.begin(); entry != m_grids.end();) {
            cells += entry->second.raster.grid({}).size();
            entry = cells > mostCells && entry != m_grids.begin() ? m_grids.erase(entry) : std::next(entry);
        }
        return grid;
    }

private:
    using Key = std::tuple<fs::path, fs::file_time_type, std::uintmax_t, Coordinates, std::string>;
    using Entry = std::pair<Key, StoredGrid>;
    static constexpr std::uintmax_t quickBytes = 1 << 18;
    static constexpr std::size_t mostCells = 64 << 20;

    std::list<Entry> m_grids;
};

bool fitsTheEarth(const StoredGrid& stored) {
    const Grid grid = stored.raster.grid({});
    const bool length = measures(stored.axisUnit, Dimension::Length);
    return !length && (stored.rotation || stored.places ||
                       (grid.south >= -90 - grid.cellLat && grid.north() <= 90 + grid.cellLat && grid.west >= -361 &&
                        grid.east() <= 721 && grid.east() - grid.west <= 361));
}

/// Whether it would fit the Earth only with its axes exchanged, and has cells too small for metres.
bool isLatitudeFirst(const StoredGrid& stored) {
    const Grid grid = stored.raster.grid({});
    return stored.format == "XYZ" && !stored.axisUnit && !fitsTheEarth(stored) && grid.cellLat < 0.3 &&
           grid.west >= -90 && grid.east() <= 90 && grid.south >= -180 && grid.north() <= 360;
}

} // namespace

void failGrid(const fs::path& file, const std::string& problem) {
    throw InputError(fmt::format("{} {}.", file.string(), problem));
}

std::optional<wave::Positive> declaredSign(const std::string& positive, const std::string& standardName) {
    if (const std::string word = lowerCase(trimmed(positive)); isAmong(word, "up down"))
        return word == "up" ? wave::Positive::Up : wave::Positive::Down;
    const Words words = wordsOf(standardName);
    return anyAmong(words, "depth") ? std::optional(wave::Positive::Down) : std::nullopt;
}

GridSource::GridSource(const wave::ReliefFile& file, const std::optional<GridFrame>& frame,
                       std::optional<std::size_t> pressureFrame)
    : m_file(fs::absolute(file.file)) {
    std::error_code error;
    static_cast<void>(fs::file_size(m_file, error)); // Also keeps out GDAL's virtual and network paths.
    if (error)
        throw InputError(fmt::format("Cannot read {}: {}.", m_file.string(), error.message()));
    open(file, frame.value_or(GridFrame{}), pressureFrame);
    settleCrs(file, m_stored);
    markHoles(file.noData);
    const bool flat = m_stored.crs.empty() && !fitsTheEarth(m_stored) && !isLatitudeFirst(m_stored);
    place(frame.value_or(GridFrame{flat ? Coordinates::Cartesian : Coordinates::Spherical}));
}

void GridSource::open(const wave::ReliefFile& file, const GridFrame& frame, std::optional<std::size_t> pressureFrame) {
    static TextGridCache cache;
    const std::string start = readFileStart(m_file);
    const bool text = start.find('\0') == std::string::npos;
    if (pressureFrame && !start.starts_with("CDF") && !start.starts_with("\x89HDF"))
        failGrid(m_file, "is not netCDF, as frames of air pressure must be. grib_to_netcdf or CDO converts GRIB");
    refuseForeignFormat(m_file, "a grid");
    if (text && hasFloorHeader(start))
        failGrid(m_file,
                 "has the frames of a moving sea floor, not one grid. Give it as the source's \"moving_floor\"");
    std::optional<StoredGrid> grid;
    if (text)
        grid = cache.get(m_file, frame, file.column, [&] { return readMatrixGrid(m_file, std::nullopt); });
    if (!grid && !text)
        grid = openNetCdfGrid(m_file, file.variable, pressureFrame);
    if (!grid && !pressureFrame && (!text || hasMatrixHeader(start)))
        grid = openGdalGrid(m_file);
    const std::string cause = GridLibraries::lastError();
    if (!grid && text && frame.layer) // This is not kept, since the layer's cells may change.
        grid = readMatrixGrid(m_file, frame.layer);
    if (!grid && text)
        grid = cache.get(m_file, frame, file.column,
                         [&] { return readPointGrid(m_file, frame.coordinates, file.column); });
    if (!grid && (start.starts_with("CDF") || start.starts_with("\x89HDF")))
        failGrid(m_file, "is damaged or incomplete netCDF");
    if (!grid && (start.empty() || (!text && isAmong(extensionOf(m_file), ".csv .txt .xyz"))))
        failGrid(m_file, start.empty() ? "is empty" : "is not UTF-8 text");
    if (!grid)
        failGrid(m_file, "is not a grid that Lamina can read: netCDF, GeoTIFF, ESRI, Surfer, GeoClaw, MOST or XYZ" +
                             (cause.empty() ? "" : " (" + cause + ")"));
    m_stored = std::move(*grid);
    const Grid cells = m_stored.raster.grid({});
    const std::string subject = fmt::format("{}, of {} × {} cells,", m_file.string(), cells.nx, cells.ny);
    limits::gridFileSide.require(std::max(cells.nx, cells.ny), subject);
    limits::gridFileCells.require(cells.size(), subject);
    if (!std::isfinite(cells.east() + cells.north()) || !(cells.cellLon > 0 && cells.cellLat > 0))
        failGrid(m_file, "does not say where on Earth it lies");
}

void GridSource::markHoles(std::optional<double> noData) {
    m_stored.raster.read = [read = m_stored.raster.read, noData, declared = m_stored.declaresNoData,
                            marker = m_marker](CellWindow window, float* values) {
        read(window, values);
        if (noData)
            Packing{{*noData}}.unpack(values, window.size());
        else if (const std::optional<float> found = *marker ? std::nullopt : findNoDataMarker(window, values, declared))
            *marker = found;
    };
}

void GridSource::scaleValues(float scale) {
    Raster& raster = m_stored.raster;
    raster.read = [read = std::move(raster.read), scale](CellWindow window, float* values) {
        read(window, values);
        for (float& value : std::span(values, window.size()))
            value *= scale;
    };
}

void GridSource::refuseMarker(std::string_view advice) const {
    if (*m_marker)
        throw AmbiguousInput(
            fmt::format("{} has cells of {:.8g} that stand apart from those round them, but does not declare "
                        "that as its no-data value. {}.",
                        m_file.string(), **m_marker, fmt::format(fmt::runtime(advice), **m_marker)),
            m_file, "no_data", {fmt::format("{:.8g}", **m_marker), "none"});
}

void GridSource::place(const GridFrame& frame) {
    const OGRSpatialReference system(m_stored.crs.c_str());
    const bool known = !m_stored.crs.empty();
    m_grid = m_stored.raster.grid(frame.coordinates);
    bool differs = false;
    if (m_stored.places) {
        if (frame.coordinates == Coordinates::Cartesian && frame.crs.empty())
            failGrid(m_file, "is in longitude and latitude, but the scenario is Cartesian and names no projection");
        m_crs = frame.crs;
    } else if (frame.coordinates == Coordinates::Spherical) {
        differs = known && (system.IsProjected() || isShifted(m_stored.crs, m_grid));
        if (!differs && isLatitudeFirst(m_stored))
            failGrid(m_file, "has latitudes beyond the poles. If its first column is the latitude, give it the titles "
                             "lat, lon and z");
        if (!differs && !fitsTheEarth(m_stored))
            failGrid(m_file, fmt::format("is in coordinates that are not degrees (x from {:g} to {:g}, y from {:g} to "
                                         "{:g}). Name its projection, as in crs = \"EPSG:32654\", or use it in a "
                                         "scenario with coordinates = \"cartesian\"",
                                         m_grid.west, m_grid.east(), m_grid.south, m_grid.north()));
    } else if (known && !frame.crs.empty()) {
        const OGRSpatialReference wanted(frame.crs.c_str());
        differs = !system.IsSame(&wanted);
        m_crs = frame.crs;
    } else {
        if (known ? system.IsGeographic() || system.GetLinearUnits() != 1
                  : measures(m_stored.axisUnit, Dimension::Angle))
            failGrid(m_file, "is not in metres, but the scenario is Cartesian. Remove coordinates = \"cartesian\", "
                             "or project it with gdalwarp");
        m_crs = known ? m_stored.crs : frame.crs;
    }
    if (!differs && !m_stored.rotation && !m_stored.places)
        return;
    m_reprojectedFrom = differs ? crsName(m_stored.crs) : m_stored.places ? "a curvilinear grid" : "a rotated frame";
    m_grid = GridWarp(m_file, m_stored, m_crs).cells(frame.coordinates);
}

std::vector<float> GridSource::valuesOn(const Grid& target, Resampling how) const {
    if (m_reprojectedFrom.empty())
        return resample(m_stored.raster, target, how);
    const bool coarser = target.cellLon * target.cellLat > 2 * m_grid.cellLon * m_grid.cellLat;
    using Method = GridWarp::Method;
    const Method usual = coarser && !how.atCentres ? Method::Average : Method::Interpolate;
    return GridWarp(m_file, m_stored, m_crs).valuesOn(target, how.highest ? Method::Highest : usual);
}

} // namespace lamina::io
