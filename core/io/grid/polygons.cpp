#include "core/io/grid/polygons.h"

#include "core/io/grid/libraries.h"
#include "core/io/grid/stored_grid.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <ogrsf_frmts.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

/// Those of formats that hold their own shapes. Others, as VRT and WFS, point to files or servers.
const char* const* vectorDrivers() {
    static std::once_flag registered;
    std::call_once(registered, [] {
        for (const auto add :
             {RegisterOGRGeoJSON, RegisterOGRGeoJSONSeq, RegisterOGRESRIJSON, RegisterOGRTopoJSON, RegisterOGRShape,
              RegisterOGRGeoPackage, RegisterOGRFlatGeobuf, RegisterOGROpenFileGDB, RegisterOGRKML, RegisterOGRGML,
              RegisterOGRTAB, RegisterOGRDXF, RegisterOGRGMT, RegisterOGRCSV})
            add();
    });
    static const char* const names[]{"GeoJSON", "GeoJSONSeq",   "ESRIJSON",    "TopoJSON", "ESRI Shapefile",
                                     "GPKG",    "FlatGeobuf",   "OpenFileGDB", "KML",      "GML",
                                     "DXF",     "MapInfo File", "OGR_GMT",     "CSV",      nullptr};
    return names;
}

bool couldBeDegrees(const OGRGeometry& shape) {
    OGREnvelope box;
    shape.getEnvelope(&box);
    return box.MinX >= -360 && box.MaxX <= 720 && box.MinY >= -90 && box.MaxY <= 90;
}

void addOutlines(const OGRGeometry& shape, std::vector<wave::Outline>& outlines) {
    const auto cornersOf = [](const OGRLineString& ring) {
        std::vector<wave::LonLat> corners;
        for (int index = 0; index < ring.getNumPoints() - (ring.get_IsClosed() ? 1 : 0); ++index)
            corners.push_back({ring.getX(index), ring.getY(index)});
        return corners;
    };
    const OGRwkbGeometryType kind = wkbFlatten(shape.getGeometryType());
    if (OGR_GT_IsSubClassOf(kind, wkbGeometryCollection)) {
        for (const OGRGeometry* part : *shape.toGeometryCollection())
            addOutlines(*part, outlines);
    } else if (kind == wkbPolygon && !shape.IsEmpty()) {
        wave::Outline& outline = outlines.emplace_back();
        for (const OGRLinearRing* ring : *shape.toPolygon())
            outline.push_back(cornersOf(*ring));
    } else if (kind == wkbLineString && shape.toLineString()->get_IsClosed()) {
        outlines.push_back({cornersOf(*shape.toLineString())});
    }
}

void addLayerOutlines(OGRLayer& layer, const std::filesystem::path& file, const wave::Relief& firstLayer,
                      std::vector<wave::Outline>& outlines) {
    const bool flat = firstLayer.grid.coordinates == Coordinates::Cartesian;
    const OGRSpatialReference* own = layer.GetSpatialRef();
    std::unique_ptr<OGRCoordinateTransformation> transformation;
    if (own && (own->IsGeographic() || own->IsProjected()) && (!flat || !firstLayer.crs.empty())) {
        OGRSpatialReference wanted(flat ? firstLayer.crs.c_str() : SRS_WKT_WGS84_LAT_LONG);
        wanted.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
        transformation.reset(OGRCreateCoordinateTransformation(own, &wanted));
        if (!transformation)
            failGrid(file, "cannot be reprojected: " + GridLibraries::lastError());
    }
    for (const auto& feature : layer) {
        if (!feature->GetGeometryRef())
            continue;
        const std::unique_ptr<OGRGeometry> shape(feature->GetGeometryRef()->getLinearGeometry());
        // GeoJSON claims to be in degrees, whatever it holds.
        const bool asItIs = !transformation || (own->IsGeographic() && !couldBeDegrees(*shape));
        if (!asItIs && shape->transform(transformation.get()) != OGRERR_NONE)
            failGrid(file, "cannot be reprojected: " + GridLibraries::lastError());
        if (!flat && !couldBeDegrees(*shape))
            failGrid(file, "is in coordinates that are not degrees, and names no projection. Give it one, as with "
                           "ogr2ogr -a_srs");
        addOutlines(*shape, outlines);
    }
}

} // namespace

std::vector<wave::Outline> readPolygons(const std::filesystem::path& file, const wave::Relief& firstLayer) {
    const std::filesystem::path path = std::filesystem::absolute(file);
    if (std::error_code error; !std::filesystem::exists(path, error)) // Also keeps out GDAL's virtual paths.
        throw InputError(fmt::format("Cannot read {}: there is no such file.", path.string()));
    const GridLibraries libraries(std::defer_lock);
    const char* const options[]{"@WRITE_GFS=NO", nullptr};
    const std::string name = (path.extension() == ".zip" ? "/vsizip/" : "") + path.string();
    const std::unique_ptr<GDALDataset> dataset(
        GDALDataset::Open(name.c_str(), GDAL_OF_VECTOR, vectorDrivers(), options));
    if (!dataset)
        failGrid(path, "is not a vector file that Lamina can read, such as GeoJSON, GeoPackage, a shapefile or KML");
    std::vector<wave::Outline> outlines;
    for (OGRLayer* layer : dataset->GetLayers())
        addLayerOutlines(*layer, path, firstLayer, outlines);
    if (outlines.empty())
        failGrid(path, "holds no polygon");
    for (const wave::Outline& outline : outlines)
        for (const std::vector<wave::LonLat>& ring : outline)
            if (!std::ranges::all_of(ring, [](wave::LonLat point) { return std::isfinite(point.lon + point.lat); }))
                failGrid(path, "has a corner that is not a number");
    return outlines;
}

} // namespace lamina::io
