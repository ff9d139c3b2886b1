#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace lamina::io {

struct GeoFeature {
    std::string type;                              ///< "Point", "Polygon", ...
    std::vector<std::array<double, 3>> points;     ///< Of a polygon, its outer ring. A missing third number is NaN.
    std::map<std::string, std::string> properties; ///< Names are in lower case, and numbers are text.
};

/// Whether text starts as a JSON object does.
bool isJson(std::string_view start);

/// Throws InputError.
std::vector<GeoFeature> readGeoJson(const std::filesystem::path& file);

} // namespace lamina::io
