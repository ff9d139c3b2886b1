#include "core/io/results/inundation_files.h"

#include "core/io/file/files.h"
#include "core/io/grid/projection.h"

#include <fmt/format.h>

#include <utility>

namespace lamina::io {

using namespace wave;

void writeInundationLine(const std::filesystem::path& file, const Relief& layer, const Inundation& inundation) {
    std::optional<Projection> projection;
    if (!layer.crs.empty())
        projection.emplace(layer.crs);
    std::vector<std::string> features;
    std::vector<std::string> points;
    const auto endLine = [&] {
        if (points.size() > 1)
            features.push_back(fmt::format(
                R"({{"type":"Feature","properties":{{}},"geometry":{{"type":"LineString","coordinates":[{}]}}}})",
                fmt::join(points, ",")));
        points.clear();
    };
    for (const std::vector<LonLat>& line : inundation.lines) {
        for (double last = 0; const LonLat& given : line) {
            const LonLat point = projection ? projection->toDegrees(given) : given;
            if (projection &&
                std::abs(point.lon - std::exchange(last, point.lon)) > 180) // RFC 7946 cuts at the date line.
                endLine();
            points.push_back(fmt::format("[{:.10g},{:.10g}]", point.lon, point.lat));
        }
        endLine();
    }
    writeFile(file,
              fmt::format("{{\"type\":\"FeatureCollection\",\"features\":[\n{}\n]}}\n", fmt::join(features, ",\n")));
}

void writeRunUps(const std::filesystem::path& file, const Relief& layer, const Inundation& inundation) {
    std::string text = layer.grid.coordinates == Coordinates::Spherical ? "lon,lat" : "x,y";
    text += ",runup_m,ground_m,relief_m\n";
    for (const RunUp& runUp : inundation.runUps) {
        const LonLat point = runUp.position;
        text += fmt::format("{:.10g},{:.10g},{},{},{}\n", point.lon, point.lat, runUp.heightMetres, runUp.groundMetres,
                            runUp.reliefMetres);
    }
    writeFile(file, text);
}

} // namespace lamina::io
