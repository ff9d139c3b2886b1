// Faults, slides and gauges.

#include "core/map/section.h"
#include "core/session/scenario/places.h"
#include "core/wave/geo/bearing.h"
#include "ui/wave/edit/gestures.h"
#include "ui/widgets/text.h"

#include <QLineF>

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

using namespace wave;
using Kind = ScenarioPart::Kind;
using Role = Handle::Role;

constexpr double leastMagnitude = 5;
constexpr double mostMagnitude = 9.6;

Draft withFault(const GestureStart& start, std::size_t index, const Fault& fault, const QString& action) {
    Draft draft{start.scenario,
                {Kind::Fault, index},
                action,
                QString::asprintf("Mw %.2f  ·  %g × %g km  ·  slip %g m  ·  strike %g°", momentMagnitude({&fault, 1}),
                                  fault.lengthKm, fault.widthKm, fault.slipMetres, fault.strike)};
    std::vector<Fault>& faults = draft.scenario.source.faults;
    faults.resize(std::max(faults.size(), index + 1));
    faults[index] = fault;
    return draft;
}

/// Where a point comes to if it follows the mouse.
LonLat carried(const GestureStart& start, LonLat point, LonLat mouse) {
    const double lat = point.lat + mouse.lat - start.press.lat;
    return {point.lon + mouse.lon - start.press.lon,
            start.scenario.coordinates == Coordinates::Spherical ? std::clamp(lat, -89.0, 89.0) : lat};
}

LonLat written(const GestureStart& start, LonLat point) {
    return writtenPosition(start.model(), point, 1 / start.viewport.pixelsPerDegree);
}

/// Kilometres by which the mouse has come along an azimuth, as seen from a point.
double advanceKm(const GestureStart& start, LonLat from, double azimuth, LonLat mouse) {
    const auto along = [&](LonLat point) {
        const Bearing bearing = bearingOf(start.scenario.coordinates, from, point);
        return bearing.metres / 1000 * std::cos((bearing.azimuth - azimuth) * radiansPerDegree);
    };
    return along(mouse) - along(start.press);
}

double tidyMagnitude(double magnitude) {
    return std::clamp(std::round(magnitude * 20) / 20, leastMagnitude, mostMagnitude);
}

Draft withGauge(const GestureStart& start, std::size_t index, Gauge gauge, const QString& action) {
    const WaveModel& model = start.model();
    const std::size_t layer = model.finestLayerAt(gauge.position);
    const Grid& grid = model.grid(layer);
    const float height = groundOf(model, layer, grid.index(nearestCell(grid, gauge.position)));
    Draft draft{start.scenario,
                {Kind::Gauge, index},
                action,
                !contains(grid, gauge.position) ? "outside"
                : height < 0                    ? metresText(-height) + " deep"
                                                : "on land"};
    draft.scenario.gauges.resize(std::max(draft.scenario.gauges.size(), index + 1));
    draft.scenario.gauges[index] = std::move(gauge);
    return draft;
}

} // namespace

std::vector<Handle> faultHandles(const MapScene& scene, std::size_t fault) {
    const Fault& plane = scene.scenario.source.faults[fault];
    const QPolygonF shape = scene.shape(plane);
    const QPointF centre = (shape[0] + shape[2]) / 2;
    const QPointF along = QLineF({}, shape[1] - shape[0]).unitVector().p2();
    const QPointF across(-along.y(), along.x());
    // Those of a small plane stand off from it, so that each can be caught.
    const auto at = [&](QPointF stem, QPointF direction, double leastPixels, double beyond = 0) {
        return stem + (std::max(leastPixels - QPointF::dotProduct(stem - centre, direction), 0.0) + beyond) * direction;
    };
    const QPointF front = (shape[1] + shape[2]) / 2;
    const QPointF back = (shape[0] + shape[3]) / 2;
    const QPointF foot = (shape[2] + shape[3]) / 2;
    return {{Role::Turn, 0, 0, at(front, along, 16, 24), front, "Strike"},
            {Role::Magnitude, 0, 0, at(at(shape[3], -along, 16, 9), across, 16, 9), shape[3],
             "Magnitude, by the scaling law"},
            {Role::Length, 1, 0, at(front, along, 16), front, "Length"},
            {Role::Length, -1, 0, at(back, -along, 16), back, "Length"},
            {Role::Width, 0, 0, at(foot, across, 16), foot, "Width"}};
}

Gesture shapeFault(const GestureStart& start, std::size_t fault, const Handle& handle) {
    return [=](LonLat at) {
        const Coordinates coordinates = start.scenario.coordinates;
        const Fault& before = start.scenario.source.faults[fault];
        Fault plane = before;
        LonLat centre = faultCentre(before, coordinates);
        const Bearing pressed = bearingOf(coordinates, centre, start.press);
        const Bearing now = bearingOf(coordinates, centre, at);
        double strike = before.strike;
        if (handle.role == Role::Turn) {
            strike = std::round(strike + now.azimuth - pressed.azimuth);
        } else if (handle.role == Role::Magnitude) {
            const double growth = std::log10(std::max(now.metres / pressed.metres, 1e-3));
            const double magnitude = std::max(momentMagnitude({&before, 1}), leastMagnitude);
            sizeFault(plane, tidyMagnitude(magnitude + 1.8 * growth), start.law);
        } else if (handle.role == Role::Length) {
            const double outward = strike + (handle.east > 0 ? 0 : 180);
            stretchFault(plane, before.lengthKm + advanceKm(start, centre, outward, at), before.widthKm);
            centre = travelOn(coordinates, centre, {outward, 500 * (plane.lengthKm - before.lengthKm)});
        } else {
            // A steep plane has no width to be seen from above, so it takes the mouse's own distance.
            const double seen = std::cos(before.dip * radiansPerDegree);
            stretchFault(plane, before.lengthKm,
                         before.widthKm + advanceKm(start, centre, strike + 90, at) / (seen > 0.3 ? seen : 1));
            centre = travelOn(coordinates, centre, {strike + 90, 500 * seen * (plane.widthKm - before.widthKm)});
        }
        poseFault(start.model(), plane, centre, strike);
        return withFault(start, fault, plane, handle.role == Role::Turn ? "Turn Fault" : "Resize Fault");
    };
}

Gesture moveFault(const GestureStart& start, std::size_t fault) {
    return [=](LonLat at) {
        Fault plane = start.scenario.source.faults[fault];
        plane.position = written(start, carried(start, plane.position, at));
        return withFault(start, fault, plane, "Move Fault");
    };
}

Gesture drawFault(const GestureStart& start) {
    return [=](LonLat at) {
        const Coordinates coordinates = start.scenario.coordinates;
        const Bearing edge = bearingOf(coordinates, start.press, carried(start, start.press, at));
        const LonLat middle = travelOn(coordinates, start.press, {edge.azimuth, edge.metres / 2});
        Fault plane = suggestedFault(start.model(), middle, start.law);
        sizeFault(plane, tidyMagnitude(magnitudeOfLength(std::max(edge.metres, 1.0) / 1000, plane.rake, start.law)),
                  start.law);
        const double strike = std::round(bearingOf(coordinates, middle, at).azimuth);
        const double across = 500 * plane.widthKm * std::cos(plane.dip * radiansPerDegree);
        poseFault(start.model(), plane, travelOn(coordinates, middle, {strike + 90, across}), strike);
        return withFault(start, start.scenario.source.faults.size(), plane, "Add Fault");
    };
}

Draft dropFault(const GestureStart& start) {
    return withFault(start, start.scenario.source.faults.size(), suggestedFault(start.model(), start.press, start.law),
                     "Add Fault");
}

std::vector<Handle> slideHandles(const MapScene& scene) {
    const std::optional<Landslide>& slide = scene.scenario.source.landslide;
    if (!slide)
        return {};
    const QPointF from = scene.point(slide->from);
    const QPointF to = scene.point(slide->to);
    return {{Role::SlideEnd, 1, 0, to, to, "Where it stops"}, {Role::SlideEnd, -1, 0, from, from, "Where it starts"}};
}

Gesture moveSlideEnd(const GestureStart& start, const Handle& handle) {
    return [=](LonLat at) {
        Draft draft{start.scenario, {Kind::Source}, "Move Landslide"};
        if (std::optional<Landslide>& slide = draft.scenario.source.landslide) {
            LonLat& end = handle.east > 0 ? slide->to : slide->from;
            end = written(start, carried(start, end, at));
            draft.caption =
                formatNumber(bearingOf(start.scenario.coordinates, slide->from, slide->to).metres / 1000) + " km";
        }
        return draft;
    };
}

Gesture moveGauge(const GestureStart& start, std::size_t gauge) {
    return [=](LonLat at) {
        Gauge moved = start.scenario.gauges[gauge];
        moved.position = written(start, carried(start, moved.position, at));
        return withGauge(start, gauge, moved, "Move Gauge");
    };
}

Draft dropGauge(const GestureStart& start) {
    const std::vector<Gauge>& gauges = start.scenario.gauges;
    std::string name;
    for (std::size_t number = gauges.size() + 1; name.empty() || std::ranges::count(gauges, name, &Gauge::name) > 0;
         ++number)
        name = "Gauge " + std::to_string(number);
    return withGauge(start, gauges.size(), {name, written(start, start.press)}, "Add Gauge");
}

} // namespace lamina::ui
