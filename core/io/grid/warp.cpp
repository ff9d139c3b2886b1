#include "core/io/grid/warp.h"

#include "core/io/grid/crs.h"
#include "core/io/grid/libraries.h"

#include <fmt/format.h>
#include <gdal_alg.h>
#include <gdal_priv.h>
#include <gdalwarper.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina::io {
namespace {

using wave::Extent;
using wave::LonLat;

constexpr int blockSide = 512;

/// Shows GDAL's warper a Raster, whatever its format.
class RasterBand final : public GDALRasterBand {
public:
    explicit RasterBand(const Raster& raster) : m_raster(raster) {
        eDataType = GDT_Float32;
        nBlockXSize = nBlockYSize = blockSide;
    }

    std::exception_ptr failure;

private:
    CPLErr IReadBlock(int column, int row, void* block) override try {
        const CellWindow window{column * blockSide, row * blockSide,
                                std::min(blockSide, m_raster.x.count - column * blockSide),
                                std::min(blockSide, m_raster.y.count - row * blockSide)};
        std::vector<float> values(window.size());
        m_raster.read(window, values.data());
        for (std::size_t j = 0; std::cmp_less(j, window.ny); ++j)
            std::copy_n(&values[j * window.nx], window.nx, static_cast<float*>(block) + j * blockSide);
        return CE_None;
    } catch (...) {
        failure = std::current_exception();
        return CE_Failure;
    }

    const Raster& m_raster;
};

class RasterDataset final : public GDALDataset {
public:
    explicit RasterDataset(const Raster& raster) : band(new RasterBand(raster)) {
        nRasterXSize = raster.x.count;
        nRasterYSize = raster.y.count;
        SetBand(1, band);
    }

    RasterBand* band; ///< The dataset owns it.
};

std::array<double, 6> pixelsOf(const Grid& grid) {
    return {grid.lon(-0.5), grid.cellLon, 0, grid.lat(-0.5), 0, grid.cellLat};
}

} // namespace

GridWarp::GridWarp(std::filesystem::path file, const StoredGrid& grid, std::string crs)
    : m_file(std::move(file)), m_grid(grid), m_crs(crs.empty() ? SRS_WKT_WGS84_LAT_LONG : std::move(crs)) {
    if (!grid.raster.x.places.empty() || !grid.raster.y.places.empty())
        failGrid(m_file, "has unevenly spaced coordinates, so it cannot be reprojected");
}

/// GDAL takes the places of cells only from other datasets, which it opens by name.
GridWarp::Transformer GridWarp::curvilinearTo(std::array<double, 6> pixels) const {
    const int nx = m_grid.raster.x.count;
    const int ny = m_grid.raster.y.count;
    const auto nameOf = [&](const std::vector<double>& degrees) {
        return fmt::format("MEM:::DATAPOINTER={},PIXELS={},LINES={},DATATYPE=Float64", fmt::ptr(degrees.data()), nx,
                           ny);
    };
    CPLStringList layout(CSLTokenizeString("X_BAND=1 Y_BAND=1 PIXEL_OFFSET=0 LINE_OFFSET=0 PIXEL_STEP=1 LINE_STEP=1 "
                                           "GEOREFERENCING_CONVENTION=PIXEL_CENTER"));
    layout.SetNameValue("X_DATASET", nameOf(m_grid.places->lons).c_str());
    layout.SetNameValue("Y_DATASET", nameOf(m_grid.places->lats).c_str());
    OGRSpatialReference system;
    system.importFromProj4(fmt::format("+proj=longlat +datum=WGS84 +pm={}", m_grid.places->meridian).c_str());
    layout.SetNameValue("SRS", wktOf(system).c_str());
    RasterDataset source(m_grid.raster);
    source.SetMetadata(layout.List(), "GEOLOCATION");
    CPLStringList options;
    options.SetNameValue("SRC_METHOD", "GEOLOC_ARRAY");
    options.SetNameValue("DST_SRS", m_crs.c_str());
    const CPLConfigOptionSetter exact("GDAL_GEOLOC_INVERSE_METHOD", "QUADTREE", false);
    const CPLConfigOptionSetter inMemory("GDAL_MEM_ENABLE_OPEN", "YES", false);
    Transformer transformer(GDALCreateGenImgProjTransformer2(GDALDataset::ToHandle(&source), nullptr, options.List()),
                            GDALDestroyGenImgProjTransformer);
    if (!transformer)
        failGrid(m_file, "cannot be reprojected: " + GridLibraries::lastError());
    GDALSetGenImgProjTransformerDstGeoTransform(transformer.get(), pixels.data());
    return transformer;
}

GridWarp::Transformer GridWarp::transformerTo(const std::array<double, 6>& pixels) const {
    if (m_grid.places)
        return curvilinearTo(pixels);
    const std::array<double, 6> own = m_grid.rotation.value_or(pixelsOf(m_grid.raster.grid({})));
    OGRSpatialReference from((m_grid.crs.empty() ? m_crs : m_grid.crs).c_str());
    OGRSpatialReference to(m_crs.c_str());
    from.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    to.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    // Longitudes must come out in the file's frame.
    if (from.IsGeographic() && !from.IsDerivedGeographic() && !m_grid.rotation)
        from.SetExtension("GEOGCS", "CENTER_LONG", CPLSPrintf("%.9f", own[0] + own[1] * m_grid.raster.x.count / 2));
    Transformer transformer(GDALCreateGenImgProjTransformer4(OGRSpatialReference::ToHandle(&from), own.data(),
                                                             OGRSpatialReference::ToHandle(&to), pixels.data(),
                                                             nullptr),
                            GDALDestroyGenImgProjTransformer);
    if (!transformer)
        failGrid(m_file, "cannot be reprojected: " + GridLibraries::lastError());
    return transformer;
}

Grid GridWarp::cells(Coordinates coordinates) const {
    const Transformer transformer = transformerTo({0, 1, 0, 0, 0, 1});
    const double nx = m_grid.raster.x.count;
    const double ny = m_grid.raster.y.count;
    const auto placeOf = [&](double i, double j, double near) {
        double z = 0;
        int sound = 0;
        GDALGenImgProjTransform(transformer.get(), FALSE, 1, &i, &j, &z, &sound);
        if (!sound || !std::isfinite(i + j))
            failGrid(m_file, "reaches beyond what its projection covers. Crop it, as with gdal_translate");
        return LonLat{coordinates == Coordinates::Spherical ? wave::longitudeNear(i, near) : i, j};
    };
    const LonLat middle = placeOf(nx / 2, ny / 2, 0);
    const LonLat right = placeOf(nx / 2 + 1, ny / 2, middle.lon);
    const LonLat up = placeOf(nx / 2, ny / 2 + 1, middle.lon);
    const double cellLon = std::hypot(right.lon - middle.lon, up.lon - middle.lon);
    const double cellLat = std::hypot(right.lat - middle.lat, up.lat - middle.lat);

    // Each side of the file bounds the inner box on the side that it faces.
    constexpr int samples = 32;
    Extent outer{middle.lon, middle.lon, middle.lat, middle.lat};
    Extent inner{-HUGE_VAL, HUGE_VAL, -HUGE_VAL, HUGE_VAL};
    for (const auto& [i, j, di, dj] : {std::array{0.0, 0.0, nx, 0.0}, {0, ny, nx, 0}, {0, 0, 0, ny}, {nx, 0, 0, ny}}) {
        const LonLat half = placeOf(i + di / 2, j + dj / 2, middle.lon);
        const double east = (half.lon - middle.lon) / cellLon;
        const double north = (half.lat - middle.lat) / cellLat;
        for (int sample = 0; sample <= samples; ++sample) {
            const auto [lon, lat] = placeOf(i + di * sample / samples, j + dj * sample / samples, middle.lon);
            outer = {std::min(outer.west, lon), std::max(outer.east, lon), std::min(outer.south, lat),
                     std::max(outer.north, lat)};
            if (std::abs(east) > std::abs(north))
                east < 0 ? inner.west = std::max(inner.west, lon) : inner.east = std::min(inner.east, lon);
            else
                north < 0 ? inner.south = std::max(inner.south, lat) : inner.north = std::min(inner.north, lat);
        }
    }
    const double across = (inner.east - inner.west) / (outer.east - outer.west);
    const double along = (inner.north - inner.south) / (outer.north - outer.south);
    const Extent& box = across > 0.7 && across < 1.001 && along > 0.7 && along < 1.001 ? inner : outer;
    const auto count = [](double cells) { return static_cast<int>(std::clamp(std::floor(cells + 1e-3), 1.0, 1e8)); };
    return {count((box.east - box.west) / cellLon),
            count((box.north - box.south) / cellLat),
            box.west + cellLon / 2,
            box.south + cellLat / 2,
            cellLon,
            cellLat,
            coordinates};
}

std::vector<float> GridWarp::valuesOn(const Grid& target, Method method) const {
    std::vector<float> values(target.size(), std::nanf(""));
    const std::unique_ptr<GDALDataset> result(
        GetGDALDriverManager()->GetDriverByName("MEM")->Create("", target.nx, target.ny, 0, GDT_Float32, nullptr));
    CPLStringList memory;
    result->AddBand(GDT_Float32, memory.AddString(CPLSPrintf("DATAPOINTER=%p", values.data())).List());
    RasterDataset source(m_grid.raster);

    constexpr double pixelError = 0.02;
    const Transformer exact = transformerTo(pixelsOf(target));
    const Transformer quick(GDALCreateApproxTransformer(GDALGenImgProjTransform, exact.get(), pixelError),
                            GDALDestroyApproxTransformer);
    const std::unique_ptr<GDALWarpOptions, void (*)(GDALWarpOptions*)> options(GDALCreateWarpOptions(),
                                                                               GDALDestroyWarpOptions);
    options->hSrcDS = GDALDataset::ToHandle(&source);
    options->hDstDS = GDALDataset::ToHandle(result.get());
    options->eResampleAlg = method == Method::Highest   ? GRA_Max
                            : method == Method::Average ? GRA_Average
                                                        : GRA_Bilinear;
    options->pfnTransformer = GDALApproxTransform;
    options->pTransformerArg = quick.get();
    options->papszWarpOptions = CSLSetNameValue(nullptr, "INIT_DEST", "NO_DATA");
    GDALWarpInitDefaultBandMapping(options.get(), 1);
    GDALWarpInitSrcNoDataReal(options.get(), std::nan(""));
    GDALWarpInitDstNoDataReal(options.get(), std::nan(""));
    GDALWarpOperation warp;
    const bool done =
        warp.Initialize(options.get()) == CE_None && warp.ChunkAndWarpImage(0, 0, target.nx, target.ny) == CE_None;
    if (source.band->failure)
        std::rethrow_exception(source.band->failure);
    if (!done)
        failGrid(m_file, "cannot be reprojected: " + GridLibraries::lastError());
    result->FlushCache();
    return values;
}

} // namespace lamina::io
