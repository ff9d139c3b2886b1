#include "core/map/section.h"

#include "core/map/longitude_frame.h"
#include "core/map/patch_sampler.h"
#include "core/wave/geo/cell_size.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

constexpr int steps = 600;

} // namespace

MapWindow SectionLine::window() const {
    const double across = std::abs(to.lon - from.lon);
    const double down = std::abs(to.lat - from.lat);
    const double pixel = std::max({across, down, 1e-9}) / steps;
    return MapWindow{static_cast<int>(across / pixel),
                     static_cast<int>(down / pixel),
                     std::min(from.lon, to.lon),
                     std::max(from.lat, to.lat),
                     pixel,
                     pixel}
        .widened(2);
}

std::vector<float> sampleGround(const WaveModel& model, const MapWindow& window) {
    std::vector<FieldPatch> patches;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        patches.push_back({model.grid(layer),
                           {.window = model.grid(layer).whole()},
                           model.wetsAndDries(layer) ? model.setup.layers[layer].initial->depth
                                                     : model.layers[layer].relief->elevation});
    std::vector<float> heights = samplePatches(patches, window, 0.5F);
    const auto tide = static_cast<float>(model.scenario.tideMetres);
    for (const PatchArea& area : visibleAreas(patches, window))
        for (std::ptrdiff_t y = area.top; y < area.bottom; ++y)
            for (float& metres : std::span(heights).subspan(y * window.width + area.left, area.width()))
                metres = model.wetsAndDries(area.patch) ? -metres : metres - tide;
    return heights;
}

float groundOf(const WaveModel& model, std::size_t layer, std::size_t cell) {
    return model.wetsAndDries(layer)
               ? -model.setup.layers[layer].initial->depth[cell]
               : model.layers[layer].relief->elevation[cell] - static_cast<float>(model.scenario.tideMetres);
}

std::vector<SectionPoint> cutSection(const WaveModel& model, const SectionLine& line,
                                     std::span<const FieldPatch> surface, std::span<const FieldPatch> highest) {
    std::vector<SectionPoint> points;
    double metres = 0;
    for (int step = 0; step <= steps; ++step) {
        const double part = static_cast<double>(step) / steps;
        const wave::LonLat position{std::lerp(line.from.lon, line.to.lon, part),
                                    std::lerp(line.from.lat, line.to.lat, part)};
        if (step > 0) {
            const wave::LonLat last = points.back().position;
            const wave::Metres unit = wave::unitSize(model.grid(), (position.lat + last.lat) / 2);
            metres += std::hypot((position.lon - last.lon) * unit.east, (position.lat - last.lat) * unit.north);
        }
        constexpr double speck = 1e-9;
        const MapWindow pixel{1, 1, position.lon - speck / 2, position.lat + speck / 2, speck, speck};
        points.push_back({position, metres, sampleGround(model, pixel)[0], samplePatches(surface, pixel, 0.5F)[0],
                          samplePatches(highest, pixel, 0.5F)[0]});
    }
    return points;
}

std::string sectionAsCsv(std::span<const SectionPoint> points, const WaveModel& model) {
    const bool flat = model.scenario.coordinates == Coordinates::Cartesian;
    const LongitudeFrame frame(model);
    const auto cell = [](float metres) { return std::isnan(metres) ? "" : fmt::format("{:.6g}", metres); };
    std::string text = fmt::format("distance_m,{},ground_m,level_m,max_height_m\n", flat ? "x,y" : "lon,lat");
    for (const SectionPoint& point : points)
        text += fmt::format("{:.8g},{:.10g},{:.10g},{},{},{}\n", point.metres, frame.of(point.position).lon,
                            point.position.lat, cell(point.ground), cell(point.level), cell(point.highest));
    return text;
}

} // namespace lamina
