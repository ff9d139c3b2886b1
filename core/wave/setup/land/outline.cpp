#include "core/wave/setup/land/outline.h"

#include <algorithm>
#include <map>

namespace lamina::wave {
namespace {

/// The first of `count` cells whose centre is not before a place.
int firstCentreFrom(double place, double first, double step, int count) {
    return static_cast<int>(std::clamp<double>(std::ceil((place - first) / step), 0, count));
}

} // namespace

void forEachCellIn(const Outline& outline, const Grid& grid, const std::function<void(std::size_t)>& visit) {
    if (outline.empty() || outline.front().empty())
        return;
    const bool flat = grid.coordinates == Coordinates::Cartesian;
    const double anchor = longitudeOn(grid, outline.front().front().lon);
    std::map<int, std::vector<double>> crossings; // By row.
    for (std::vector<LonLat> ring : outline) {
        // Each side takes the short way, so that a ring may cross the date line.
        for (double last = anchor; LonLat & corner : ring)
            last = corner.lon = flat ? corner.lon : longitudeNear(corner.lon, last);
        for (std::size_t index = 0; index < ring.size(); ++index) {
            const auto [low, high] =
                std::ranges::minmax(ring[index], ring[(index + 1) % ring.size()], {}, &LonLat::lat);
            const int end = firstCentreFrom(high.lat, grid.south, grid.cellLat, grid.ny);
            for (int j = firstCentreFrom(low.lat, grid.south, grid.cellLat, grid.ny); j < end; ++j)
                crossings[j].push_back(std::lerp(low.lon, high.lon, (grid.lat(j) - low.lat) / (high.lat - low.lat)));
        }
    }
    for (auto& [j, places] : crossings) {
        std::ranges::sort(places);
        for (std::size_t index = 0; index + 1 < places.size(); index += 2)
            for (int turn = flat ? 0 : -360; turn <= (flat ? 0 : 360); turn += 360) {
                const int end = firstCentreFrom(places[index + 1] + turn, grid.west, grid.cellLon, grid.nx);
                for (int i = firstCentreFrom(places[index] + turn, grid.west, grid.cellLon, grid.nx); i < end; ++i)
                    visit(grid.index({i, j}));
            }
    }
}

} // namespace lamina::wave
