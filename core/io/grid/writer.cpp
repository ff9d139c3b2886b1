#include "core/io/grid/writer.h"

#include "core/io/file/files.h"
#include "core/io/file/write_error.h"
#include "core/io/grid/cf_mapping.h"
#include "core/io/grid/libraries.h"
#include "core/io/image/library_threads.h"
#include "core/io/text/utc_time.h"

#include <gdal_priv.h>
#include <netcdf.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

/// netCDF deflates on one thread, and only halves a wave. On a large layer that takes longer than a GPU's whole run.
constexpr std::size_t mostDeflatedCells = 1 << 20;

std::string systemOf(const Grid& grid, const std::string& crs) {
    return grid.coordinates == Coordinates::Spherical ? SRS_WKT_WGS84_LAT_LONG : crs;
}

/// CF has no time without a date.
std::string timeUnits(std::optional<double> originUtcSeconds) {
    std::string date = formatUtc(originUtcSeconds.value_or(0));
    std::ranges::replace(date, 'T', ' ');
    date.pop_back();
    return "seconds since " + date;
}

/// CF's names have only letters, digits and underscores: `arrival_s_0.5m` becomes `arrival_s_0p5m`.
std::string variableName(std::string name) {
    std::ranges::replace(name, '.', 'p');
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return name;
}

} // namespace

void writeGeoTiff(const std::filesystem::path& file, const Grid& grid, std::span<const float> values,
                  const MapQuantity& quantity, const GridLabels& labels) {
    const GridLibraries libraries(std::defer_lock);
    writeAtomically(std::filesystem::absolute(file), [&](const std::filesystem::path& partial) {
        const char* const options[]{"COMPRESS=DEFLATE",  "ZLEVEL=1",         "PREDICTOR=3", "TILED=YES",
                                    gdalThreadsOption(), "BIGTIFF=IF_SAFER", nullptr};
        errno = 0;
        std::unique_ptr<GDALDataset> dataset(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
            partial.c_str(), grid.nx, grid.ny, 1, GDT_Float32, const_cast<char**>(options)));
        bool written = false;
        if (dataset) {
            double transform[]{grid.lon(-0.5), grid.cellLon, 0, grid.lat(grid.ny - 0.5), 0, -grid.cellLat};
            dataset->SetGeoTransform(transform);
            if (const std::string system = systemOf(grid, labels.crs); !system.empty())
                dataset->SetProjection(system.c_str());
            if (labels.originUtcSeconds)
                dataset->SetMetadataItem("ORIGIN_TIME", formatUtc(*labels.originUtcSeconds).c_str());
            if (!labels.datum.empty())
                dataset->SetMetadataItem("VERTICAL_DATUM", labels.datum.c_str());
            GDALRasterBand& band = *dataset->GetRasterBand(1);
            band.SetNoDataValue(std::nan(""));
            band.SetDescription(quantity.description.c_str());
            band.SetUnitType(quantity.unit.c_str());
            CPLErrorReset();
            auto* northRow = const_cast<float*>(&values[grid.index({0, grid.ny - 1})]);
            written = band.RasterIO(GF_Write, 0, 0, grid.nx, grid.ny, northRow, grid.nx, grid.ny, GDT_Float32, 0,
                                    -static_cast<GSpacing>(grid.nx * sizeof(float)), nullptr) == CE_None;
            dataset.reset();
        }
        if (!written || CPLGetLastErrorType() >= CE_Failure)
            throw cannotWrite(file, GridLibraries::lastError());
    });
}

CfFile::CfFile(std::filesystem::path file, const Grid& grid, GridLabels labels)
    : m_file(std::move(file)), m_grid(grid), m_labels(std::move(labels)) {
    const GridLibraries libraries;
    errno = 0;
    check(nc_create(std::filesystem::canonical(m_file.parent_path()).append(m_file.filename().string()).c_str(),
                    NC_NETCDF4 | NC_CLOBBER, &m_id));
    try {
        describe(NC_GLOBAL, {{"Conventions", "CF-1.8"},
                             {"title", m_labels.title},
                             {"source", "Lamina"},
                             {"history", "Written by Lamina"}});
        if (m_labels.originUtcSeconds)
            describe(NC_GLOBAL, {{"time_coverage_start", formatUtc(*m_labels.originUtcSeconds)}});
        if (!m_labels.datum.empty())
            describe(NC_GLOBAL, {{"vertical_datum", m_labels.datum}});
        defineGrid(systemOf(grid, m_labels.crs));
    } catch (...) {
        nc_close(m_id);
        throw;
    }
}

CfFile::~CfFile() {
    const GridLibraries libraries;
    nc_close(m_id);
}

void CfFile::check(int status) const {
    if (status != NC_NOERR)
        throw cannotWrite(m_file, nc_strerror(status));
    errno = 0;
}

void CfFile::describe(int variable, const Attributes& attributes) const {
    for (const auto& [name, text] : attributes)
        check(nc_put_att_text(m_id, variable, name.c_str(), text.size(), text.c_str()));
}

int CfFile::define(const std::string& name, int type, std::span<const int> axes, const Attributes& attributes) const {
    int id = 0;
    check(nc_def_var(m_id, name.c_str(), type, static_cast<int>(axes.size()), axes.data(), &id));
    describe(id, attributes);
    if (axes.size() < 2)
        return id;
    const float fill = std::nanf("");
    const std::array<std::size_t, 3> chunk{1, static_cast<std::size_t>(std::min(m_grid.ny, 256)),
                                           static_cast<std::size_t>(std::min(m_grid.nx, 256))};
    check(nc_def_var_chunking(m_id, id, NC_CHUNKED, &chunk[3 - axes.size()]));
    if (m_grid.size() <= mostDeflatedCells)
        check(nc_def_var_deflate(m_id, id, 1, 1, 1));
    check(nc_def_var_fill(m_id, id, NC_FILL, &fill));
    describe(id, m_location);
    return id;
}

void CfFile::defineGrid(const std::string& crs) {
    const bool flat = m_grid.coordinates == Coordinates::Cartesian;
    const auto axis = [&](int& id, const char* name, int count, double first, double step,
                          const Attributes& attributes) {
        check(nc_def_dim(m_id, name, count, &id));
        std::vector<double> coordinates(count);
        for (int index = 0; index < count; ++index)
            coordinates[index] = first + index * step;
        check(nc_put_var_double(m_id, define(name, NC_DOUBLE, {&id, 1}, attributes), coordinates.data()));
    };
    axis(m_axes[1], flat ? "y" : "lat", m_grid.ny, m_grid.south, m_grid.cellLat,
         {{"standard_name", flat ? "projection_y_coordinate" : "latitude"},
          {"units", flat ? "m" : "degrees_north"},
          {"axis", "Y"}});
    axis(m_axes[2], flat ? "x" : "lon", m_grid.nx, m_grid.west, m_grid.cellLon,
         {{"standard_name", flat ? "projection_x_coordinate" : "longitude"},
          {"units", flat ? "m" : "degrees_east"},
          {"axis", "X"}});
    if (crs.empty())
        return;
    const CfMapping mapping = cfMappingOf(crs);
    if (mapping.name.empty()) {
        m_location = {{"crs", crs}}; // GDAL looks there too.
        return;
    }
    m_location = {{"grid_mapping", "crs"}};
    const int id =
        define("crs", NC_INT, {}, {{"grid_mapping_name", mapping.name}, {"crs_wkt", crs}, {"spatial_ref", crs}});
    for (const auto& [name, values] : mapping.parameters)
        check(nc_put_att_double(m_id, id, name.c_str(), NC_DOUBLE, values.size(), values.data()));
}

void CfFile::addMap(const MapQuantity& quantity, std::span<const float> values) {
    const GridLibraries libraries;
    const int id = define(variableName(quantity.name), NC_FLOAT, std::span(m_axes).last(2),
                          {{"long_name", quantity.description}, {"units", quantity.unit}});
    if (quantity.name == "depth")
        describe(id, {{"positive", "down"}});
    check(nc_put_var_float(m_id, id, values.data()));
    check(nc_sync(m_id));
}

void CfFile::addSnapshot(double seconds, std::span<const float> surface) {
    const GridLibraries libraries;
    append(seconds, surface);
}

void CfFile::append(double seconds, std::span<const float> surface) {
    if (m_snapshots == 0) {
        check(nc_def_dim(m_id, "time", NC_UNLIMITED, m_axes.data()));
        m_time = define("time", NC_DOUBLE, std::span(m_axes).first(1),
                        {{"standard_name", "time"},
                         {"long_name", "time since the start"},
                         {"units", timeUnits(m_labels.originUtcSeconds)},
                         {"calendar", "proleptic_gregorian"},
                         {"axis", "T"}});
        if (!m_labels.originUtcSeconds)
            describe(m_time, {{"comment", "The scenario has no origin_time, so the date means nothing."}});
        m_surface =
            define("surface", NC_FLOAT, m_axes, {{"long_name", "sea surface above still water"}, {"units", "m"}});
    }
    const std::size_t start[]{m_snapshots++, 0, 0};
    const std::size_t count[]{1, static_cast<std::size_t>(m_grid.ny), static_cast<std::size_t>(m_grid.nx)};
    check(nc_put_vara_float(m_id, m_surface, start, count, surface.data()));
    check(nc_put_var1_double(m_id, m_time, start, &seconds));
    check(nc_sync(m_id));
}

bool CfFile::copySnapshots(const std::filesystem::path& from, std::size_t count) {
    const GridLibraries libraries;
    std::error_code error;
    int id = 0;
    if (nc_open(std::filesystem::canonical(from, error).c_str(), NC_NOWRITE, &id) != NC_NOERR)
        return false;
    const std::unique_ptr<int, void (*)(int*)> closer(&id, [](int* file) { nc_close(*file); });
    int time = 0;
    int surface = 0;
    if (!findSnapshots(id, time, surface))
        return false;
    std::vector<float> values(m_grid.size());
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t start[]{index, 0, 0};
        const std::size_t size[]{1, static_cast<std::size_t>(m_grid.ny), static_cast<std::size_t>(m_grid.nx)};
        double seconds = 0;
        if (nc_get_var1_double(id, time, start, &seconds) != NC_NOERR ||
            nc_get_vara_float(id, surface, start, size, values.data()) != NC_NOERR)
            return false;
        append(seconds, values);
    }
    return true;
}

} // namespace lamina::io
