#include "core/io/grid_writer.h"

#include "core/io/files.h"
#include "core/io/grid_libraries.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <gdal_priv.h>
#include <netcdf.h>

#include <cmath>
#include <map>

namespace lamina::io {

void writeGeoTiff(const std::filesystem::path& file, const Grid& grid, std::span<const float> values,
                  const std::string& description, const std::string& unit) {
    const GridLibraries libraries;
    writeAtomically(std::filesystem::absolute(file), [&](const std::filesystem::path& partial) {
        const char* const options[]{"COMPRESS=DEFLATE",     "ZLEVEL=1",         "PREDICTOR=3", "TILED=YES",
                                    "NUM_THREADS=ALL_CPUS", "BIGTIFF=IF_SAFER", nullptr};
        std::unique_ptr<GDALDataset> dataset(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
            partial.c_str(), grid.nx, grid.ny, 1, GDT_Float32, const_cast<char**>(options)));
        bool written = false;
        if (dataset) {
            double transform[]{grid.lon(-0.5), grid.cellLon, 0, grid.lat(grid.ny - 0.5), 0, -grid.cellLat};
            dataset->SetGeoTransform(transform);
            dataset->SetProjection(SRS_WKT_WGS84_LAT_LONG);
            GDALRasterBand& band = *dataset->GetRasterBand(1);
            band.SetNoDataValue(std::nan(""));
            band.SetDescription(description.c_str());
            band.SetUnitType(unit.c_str());
            CPLErrorReset();
            auto* northRow = const_cast<float*>(&values[grid.index({0, grid.ny - 1})]);
            written = band.RasterIO(GF_Write, 0, 0, grid.nx, grid.ny, northRow, grid.nx, grid.ny, GDT_Float32, 0,
                                    -static_cast<GSpacing>(grid.nx * sizeof(float)), nullptr) == CE_None;
            dataset.reset();
        }
        if (!written || CPLGetLastErrorType() >= CE_Failure)
            throw RunError(fmt::format("Cannot write {}: {}.", file.string(), GridLibraries::lastError()));
    });
}

SnapshotFile::SnapshotFile(std::filesystem::path file, const Grid& grid, std::span<const float> depth,
                           const std::string& title)
    : m_file(std::move(file)), m_grid(grid) {
    const GridLibraries libraries;
    check(nc_create(std::filesystem::canonical(m_file.parent_path()).append(m_file.filename().string()).c_str(),
                    NC_NETCDF4 | NC_CLOBBER, &m_id));
    try {
        define(depth, title);
    } catch (...) {
        nc_close(m_id);
        throw;
    }
}

SnapshotFile::~SnapshotFile() {
    const GridLibraries libraries;
    nc_close(m_id);
}

void SnapshotFile::check(int status) const {
    if (status != NC_NOERR)
        throw RunError(fmt::format("Cannot write {}: {}.", m_file.string(), nc_strerror(status)));
}

void SnapshotFile::define(std::span<const float> depth, const std::string& title) {
    using Attributes = std::map<std::string, std::string>;
    const auto describe = [&](int variable, const Attributes& attributes) {
        for (const auto& [name, text] : attributes)
            check(nc_put_att_text(m_id, variable, name.c_str(), text.size(), text.c_str()));
    };
    const auto variable = [&](const char* name, nc_type type, std::span<const int> axes, const Attributes& attributes) {
        int id = 0;
        check(nc_def_var(m_id, name, type, static_cast<int>(axes.size()), axes.data(), &id));
        describe(id, attributes);
        if (axes.size() > 1) {
            const float fill = std::nanf("");
            const std::array<std::size_t, 3> chunk{1, static_cast<std::size_t>(std::min(m_grid.ny, 256)),
                                                   static_cast<std::size_t>(std::min(m_grid.nx, 256))};
            check(nc_def_var_chunking(m_id, id, NC_CHUNKED, &chunk[3 - axes.size()]));
            check(nc_def_var_deflate(m_id, id, 1, 1, 1));
            check(nc_def_var_fill(m_id, id, NC_FILL, &fill));
            describe(id, {{"units", "m"}, {"grid_mapping", "crs"}});
        }
        return id;
    };
    std::array<int, 3> ids{};
    const std::span axes(ids);
    check(nc_def_dim(m_id, "time", NC_UNLIMITED, &ids[0]));
    check(nc_def_dim(m_id, "lat", m_grid.ny, &ids[1]));
    check(nc_def_dim(m_id, "lon", m_grid.nx, &ids[2]));
    describe(NC_GLOBAL, {{"Conventions", "CF-1.8"}, {"title", title}, {"source", "Lamina"}});
    variable("crs", NC_INT, {}, {{"grid_mapping_name", "latitude_longitude"}, {"crs_wkt", SRS_WKT_WGS84_LAT_LONG}});
    m_time = variable("time", NC_DOUBLE, axes.first(1),
                      {{"long_name", "time since the earthquake"}, {"units", "s"}, {"axis", "T"}});
    const int lat =
        variable("lat", NC_DOUBLE, axes.subspan(1, 1), {{"standard_name", "latitude"}, {"units", "degrees_north"}});
    const int lon =
        variable("lon", NC_DOUBLE, axes.last(1), {{"standard_name", "longitude"}, {"units", "degrees_east"}});
    const int still = variable("depth", NC_FLOAT, axes.last(2),
                               {{"long_name", "still depth after the earthquake, zero on land"}, {"positive", "down"}});
    m_surface = variable("surface", NC_FLOAT, axes, {{"standard_name", "sea_surface_height_above_mean_sea_level"}});
    check(nc_enddef(m_id));

    std::vector<double> coordinates(std::max(m_grid.nx, m_grid.ny));
    for (int j = 0; j < m_grid.ny; ++j)
        coordinates[j] = m_grid.lat(j);
    check(nc_put_var_double(m_id, lat, coordinates.data()));
    for (int i = 0; i < m_grid.nx; ++i)
        coordinates[i] = m_grid.lon(i);
    check(nc_put_var_double(m_id, lon, coordinates.data()));
    check(nc_put_var_float(m_id, still, depth.data()));
}

void SnapshotFile::append(double seconds, std::span<const float> surface) {
    const GridLibraries libraries;
    const std::size_t start[]{m_snapshots++, 0, 0};
    const std::size_t count[]{1, static_cast<std::size_t>(m_grid.ny), static_cast<std::size_t>(m_grid.nx)};
    check(nc_put_vara_float(m_id, m_surface, start, count, surface.data()));
    check(nc_put_var1_double(m_id, m_time, start, &seconds));
    check(nc_sync(m_id));
}

} // namespace lamina::io
