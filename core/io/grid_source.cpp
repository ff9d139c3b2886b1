#include "core/io/grid_source.h"

#include "core/io/files.h"
#include "core/io/text_grid.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <gdal_priv.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

using Array = std::shared_ptr<GDALMDArray>;

constexpr float surferBlank = 1.7014e38F; // Any value from here up, not just the one that GDAL declares.

bool isOneOf(const std::string& name, std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* known) { return EQUAL(name.c_str(), known); });
}

/// The variables with two axes that both have coordinates; of several, those named as relief is.
std::vector<Array> gridVariables(const GDALGroup& group) {
    std::vector<Array> grids;
    for (const std::string& name : group.GetMDArrayNames()) {
        const Array array = group.OpenMDArray(name);
        const auto isAxis = [](const auto& axis) { return axis->GetSize() > 1 && axis->GetIndexingVariable(); };
        if (array && array->GetDimensionCount() == 2 && std::ranges::all_of(array->GetDimensions(), isAxis))
            grids.push_back(array);
    }
    std::vector<Array> named;
    std::ranges::copy_if(grids, std::back_inserter(named), [](const Array& array) {
        return isOneOf(array->GetName(),
                       {"z", "elevation", "topo", "topography", "bathymetry", "depth", "height", "rose", "band1"});
    });
    return named.empty() ? grids : named;
}

bool isLongitude(const GDALDimension& axis) {
    return axis.GetType() == GDAL_DIM_TYPE_HORIZONTAL_X || isOneOf(axis.GetName(), {"x", "lon", "long", "longitude"});
}

std::vector<double> coordinatesOf(const GDALDimension& axis) {
    std::vector<double> values(axis.GetSize());
    const GUInt64 start = 0;
    const std::size_t count = values.size();
    if (!axis.GetIndexingVariable()->Read(&start, &count, nullptr, nullptr, GDALExtendedDataType::Create(GDT_Float64),
                                          values.data()))
        return {};
    return values;
}

/// Empty unless the values are evenly spaced.
std::optional<double> evenStep(const std::vector<double>& values) {
    if (values.empty())
        return std::nullopt;
    const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
    for (std::size_t index = 0; index < values.size(); ++index)
        if (!(std::abs(values[index] - values.front() - static_cast<double>(index) * step) < 0.1 * std::abs(step)))
            return std::nullopt;
    return step;
}

std::optional<wave::Positive> parsePositive(const char* word) {
    if (!word || !isOneOf(word, {"up", "down"}))
        return std::nullopt;
    return EQUAL(word, "up") ? wave::Positive::Up : wave::Positive::Down;
}

std::string nameOf(const OGRSpatialReference& system) {
    const int zone = system.GetUTMZone();
    return zone != 0 ? fmt::format("UTM zone {}", zone) : fmt::format("the projection \"{}\"", system.GetName());
}

std::string projectedProblem(const std::string& system) {
    return fmt::format("is in {}, not longitude and latitude. Reproject it, as with \"gdalwarp -t_srs EPSG:4326 -r "
                       "bilinear IN OUT.tif\", or use it in a scenario with coordinates = \"cartesian\"",
                       system);
}

} // namespace

bool isGeoTiff(const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored))
        return false;
    const GridLibraries libraries(std::defer_lock);
    const char* const drivers[]{"GTiff", nullptr};
    const std::unique_ptr<GDALDataset> dataset(
        GDALDataset::Open(std::filesystem::absolute(file).c_str(), GDAL_OF_RASTER, drivers));
    std::array<double, 6> transform{};
    return dataset && dataset->GetGeoTransform(transform.data()) == CE_None;
}

GridSource::GridSource(const std::filesystem::path& file, Coordinates coordinates)
    : m_file(std::filesystem::absolute(file)), m_grid{.coordinates = coordinates} {
    std::error_code error;
    static_cast<void>(std::filesystem::file_size(m_file, error)); // Also keeps out GDAL's virtual and network paths.
    if (error)
        throw InputError(fmt::format("Cannot read {}: {}.", m_file.string(), error.message()));
    if (!openNetCdf())
        openRaster();
    if (coordinates == Coordinates::Spherical &&
        (m_grid.south < -90 - m_grid.cellLat || m_grid.north() > 90 + m_grid.cellLat || m_grid.west < -361 ||
         m_grid.east() > 721 || m_grid.east() - m_grid.west > 361))
        fail(projectedProblem(fmt::format("coordinates that are not degrees (x from {:g} to {:g}, y from {:g} to {:g})",
                                          m_grid.west, m_grid.east(), m_grid.south, m_grid.north())));
    m_unitName = m_dataset->GetRasterBand(1)->GetUnitType();
}

GridSource::~GridSource() = default;

void GridSource::fail(const std::string& problem) const {
    throw InputError(fmt::format("{} {}.", m_file.string(), problem));
}

void GridSource::takeSystem(const OGRSpatialReference* system) {
    if (!system)
        return;
    if (m_grid.coordinates == Coordinates::Spherical && system->IsProjected())
        fail(projectedProblem(nameOf(*system)));
    if (m_grid.coordinates == Coordinates::Cartesian && (system->IsGeographic() || system->GetLinearUnits() != 1))
        fail("is not in metres, but the scenario is Cartesian. Project it with gdalwarp");
    char* text = nullptr;
    if (system->IsProjected() && system->exportToWkt(&text) == OGRERR_NONE)
        m_crs = text;
    CPLFree(text);
}

void GridSource::requireCrs(const std::string& crs) const {
    if (crs.empty() || m_crs.empty())
        return;
    const OGRSpatialReference own(m_crs.c_str());
    const OGRSpatialReference wanted(crs.c_str());
    if (!own.IsSame(&wanted))
        fail(fmt::format("is in {}, but the first layer is in {}. Reproject it with gdalwarp", nameOf(own),
                         nameOf(wanted)));
}

// GDAL's raster view of netCDF takes the last axis for longitude, whatever it is; its array view tells them apart.
bool GridSource::openNetCdf() {
    const char* const drivers[]{"netCDF", nullptr};
    m_container.reset(GDALDataset::Open(m_file.c_str(), GDAL_OF_MULTIDIM_RASTER, drivers));
    if (!m_container)
        return false;
    const std::vector<Array> grids = gridVariables(*m_container->GetRootGroup());
    if (grids.empty())
        fail("has no variable over two axes with coordinates. If it has GMT's old layout, use \"gmt grdconvert\"");
    if (grids.size() > 1)
        fail(fmt::format("has several grids, such as \"{}\" and \"{}\". Copy the relief out with gdal_translate",
                         grids[0]->GetName(), grids[1]->GetName()));
    const Array& array = grids.front();
    const std::size_t x = isLongitude(*array->GetDimensions()[0]) ? 0 : 1;
    const GDALDimension& xAxis = *array->GetDimensions()[x];
    takeSystem(array->GetSpatialRef().get());
    const std::string unit = lowerCase(xAxis.GetIndexingVariable()->GetUnit());
    if (m_grid.coordinates == Coordinates::Cartesian && (unit.starts_with("deg") || unit == "km"))
        fail(fmt::format("has coordinates in {}, but a Cartesian scenario needs metres", unit));
    if (m_grid.coordinates == Coordinates::Spherical &&
        isOneOf(unit, {"m", "km", "meter", "meters", "metre", "metres"}))
        fail(projectedProblem("coordinates of length"));

    const std::vector<double> lons = coordinatesOf(xAxis);
    const std::vector<double> lats = coordinatesOf(*array->GetDimensions()[1 - x]);
    const std::optional<double> stepLon = evenStep(lons);
    const std::optional<double> stepLat = evenStep(lats);
    if (!stepLon || !stepLat)
        fail("has unevenly spaced coordinates. Resample it to a regular grid first");
    m_dataset.reset(array->AsClassicDataset(x, 1 - x));
    if (!m_dataset)
        fail("cannot be read: " + GridLibraries::lastError());
    orient(lons.front(), *stepLon, lats.front(), *stepLat);
    if (const auto positive = array->GetAttribute("positive"))
        m_positive = parsePositive(positive->ReadAsString());
    return true;
}

void GridSource::openRaster() {
    const std::string name = (extensionOf(m_file) == ".gz" ? "/vsigzip/" : "") + m_file.string();
    m_dataset.reset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER));
    if (!m_dataset || m_dataset->GetRasterCount() == 0) {
        const std::string cause = GridLibraries::lastError();
        if (openText(name))
            return;
        fail("is not a grid that Lamina can read: netCDF, GeoTIFF, ESRI ASCII, Surfer, GeoClaw or XYZ" +
             (cause.empty() ? "" : " (" + cause + ")"));
    }
    takeSystem(m_dataset->GetSpatialRef());
    std::array<double, 6> transform{};
    if (m_dataset->GetGeoTransform(transform.data()) != CE_None || transform[1] == 0 || transform[5] == 0)
        fail("does not say where on Earth it lies");
    if (transform[2] != 0 || transform[4] != 0)
        fail(projectedProblem("a rotated frame"));
    // GDAL gives the outer corner of the first cell, however the file is registered.
    orient(transform[0] + transform[1] / 2, transform[1], transform[3] + transform[5] / 2, transform[5]);
    m_positive = parsePositive(m_dataset->GetRasterBand(1)->GetMetadataItem("positive"));
}

bool GridSource::openText(const std::string& name) {
    std::optional<TextGrid> text;
    try {
        text = readTextGrid(name);
    } catch (const InputError& error) {
        fail(error.what());
    }
    if (!text)
        return false;
    const Grid& grid = text->grid;
    m_dataset.reset(
        GetGDALDriverManager()->GetDriverByName("MEM")->Create("", grid.nx, grid.ny, 1, GDT_Float32, nullptr));
    if (!m_dataset || m_dataset->GetRasterBand(1)->RasterIO(GF_Write, 0, 0, grid.nx, grid.ny, text->values.data(),
                                                            grid.nx, grid.ny, GDT_Float32, 0, 0, nullptr) != CE_None)
        fail("cannot be read: " + GridLibraries::lastError());
    orient(grid.west, grid.cellLon, grid.south, grid.cellLat);
    return true;
}

void GridSource::orient(double firstLon, double stepLon, double firstLat, double stepLat) {
    const int nx = m_dataset->GetRasterXSize();
    const int ny = m_dataset->GetRasterYSize();
    m_eastFirst = stepLon < 0;
    m_northFirst = stepLat < 0;
    m_grid = {.nx = nx,
              .ny = ny,
              .west = m_eastFirst ? firstLon + (nx - 1) * stepLon : firstLon,
              .south = m_northFirst ? firstLat + (ny - 1) * stepLat : firstLat,
              .cellLon = std::abs(stepLon),
              .cellLat = std::abs(stepLat),
              .coordinates = m_grid.coordinates};
}

void GridSource::read(CellWindow window, float* values, std::size_t pitch) const {
    GDALRasterBand& band = *m_dataset->GetRasterBand(1);
    std::vector<float> raw(window.size());
    if (band.RasterIO(GF_Read, m_eastFirst ? m_grid.nx - window.i - window.nx : window.i,
                      m_northFirst ? m_grid.ny - window.j - window.ny : window.j, window.nx, window.ny, raw.data(),
                      window.nx, window.ny, GDT_Float32, 0, 0, nullptr) != CE_None)
        fail("is damaged or incomplete: " + GridLibraries::lastError());
    int hasFill = 0;
    const auto fill = static_cast<float>(band.GetNoDataValue(&hasFill));
    const double scale = band.GetScale();
    const double offset = band.GetOffset();
    for (int y = 0; y < window.ny; ++y) {
        const float* row = &raw[static_cast<std::size_t>(m_northFirst ? window.ny - 1 - y : y) * window.nx];
        for (int x = 0; x < window.nx; ++x) {
            const float value = row[m_eastFirst ? window.nx - 1 - x : x];
            const bool missing = (hasFill && value == fill) || !(std::abs(value) < surferBlank);
            values[y * pitch + x] = missing ? std::nanf("") : static_cast<float>(value * scale + offset);
        }
    }
}

} // namespace lamina::io
