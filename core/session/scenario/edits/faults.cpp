#include "core/session/scenario/edits/faults.h"

#include "core/device/devices.h"
#include "core/session/scenario/places.h"
#include "core/wave/geo/bearing.h"
#include "core/wave/geo/cell_size.h"
#include "core/wave/source/uplift.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

/// The azimuth towards which the ground rises, over a disc.
double uphill(const WaveModel& model, LonLat centre, double radiusMetres) {
    constexpr int rings = 4;
    constexpr int spokes = 12;
    const Relief& relief = *model.layers.front().relief;
    const auto heightAt = [&](Bearing bearing) {
        const LonLat point = travelOn(relief.grid.coordinates, centre, bearing);
        return relief.elevation[relief.grid.index(nearestCell(relief.grid, point))];
    };
    double east = 0;
    double north = 0;
    for (int ring = 1; ring <= rings; ++ring)
        for (int spoke = 0; spoke < spokes; ++spoke) {
            const double azimuth = 180.0 * spoke / spokes;
            const double metres = radiusMetres * ring / rings;
            if (const float rise = heightAt({azimuth, metres}) - heightAt({azimuth + 180, metres}); !std::isnan(rise)) {
                east += rise * std::sin(azimuth * radiansPerDegree);
                north += rise * std::cos(azimuth * radiansPerDegree);
            }
        }
    return std::atan2(east, north) / radiansPerDegree;
}

} // namespace

void poseFault(const WaveModel& model, Fault& fault, LonLat centre, double strike) {
    const Grid& grid = model.grid();
    fault.strike = std::fmod(std::fmod(strike, 360) + 360, 360);
    fault.position = centre;
    // Twice, because meridians converge between the centre and the top edge.
    for (int pass = 0; pass < 2; ++pass) {
        const LonLat now = faultCentre(fault, grid.coordinates);
        fault.position = {fault.position.lon + centre.lon - now.lon, fault.position.lat + centre.lat - now.lat};
    }
    fault.position = writtenPosition(model, fault.position, fault.widthKm / unitSize(grid, 0).north * 2);
}

Fault suggestedFault(const WaveModel& model, LonLat centre, ScalingLaw law) {
    const Grid& grid = model.grid();
    const double roomKm = unitSize(grid, 0).north * std::min(grid.nx * grid.cellLon, grid.ny * grid.cellLat) / 1500;
    double magnitude = 8.5;
    // A shallower edge would be too sharp for the cells.
    const double topKm = std::clamp(std::round(1.5 * cellSize(grid, 0).north / 1000), 5.0, 30.0);
    Fault fault{.depthKm = topKm, .dip = 15, .rake = 90};
    while (magnitude > 6 && lengthOfMagnitude(magnitude, fault.rake, law) > roomKm)
        magnitude -= 0.5;
    sizeFault(fault, magnitude, law);
    poseFault(model, fault, centre, std::round(uphill(model, centre, 1000 * fault.lengthKm) - 90));
    return fault;
}

UpliftPatch previewUplift(const WaveModel& model, std::span<const Fault> faults) {
    const Grid& layer = model.grid();
    Extent box{1e30, -1e30, 1e30, -1e30};
    for (const Fault& fault : faults) {
        const LonLat centre = faultCentre(fault, layer.coordinates);
        const Metres unit = unitSize(layer, std::clamp(centre.lat, -85.0, 85.0));
        const double reach = 1000 * (fault.lengthKm + 3 * fault.widthKm + 3 * fault.depthKm);
        const double lon = longitudeOn(layer, centre.lon);
        box = {std::min(box.west, lon - reach / unit.east), std::max(box.east, lon + reach / unit.east),
               std::min(box.south, centre.lat - reach / unit.north),
               std::max(box.north, centre.lat + reach / unit.north)};
    }
    const Extent most = outerExtent(layer);
    box = {std::max(box.west, most.west), std::min(box.east, most.east), std::max(box.south, most.south),
           std::min(box.north, most.north)};
    if (box.west >= box.east || box.south >= box.north)
        return {};
    const int cells = faults.size() > 8 ? 64 : 192;
    const double cellLon = (box.east - box.west) / cells;
    const double cellLat = (box.north - box.south) / cells;
    const Grid grid{cells, cells, box.west + cellLon / 2, box.south + cellLat / 2, cellLon, cellLat, layer.coordinates};
    return {grid, shiftOn(requireDevice("cpu"), grid, faults).up};
}

} // namespace lamina
