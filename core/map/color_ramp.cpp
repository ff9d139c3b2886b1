#include "core/map/color_ramp.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

namespace lamina {
namespace {

std::array<Argb, 256> through(const std::vector<Argb>& stops) {
    std::array<Argb, 256> ramp{};
    for (std::size_t entry = 0; entry < ramp.size(); ++entry) {
        const double position = static_cast<double>(entry * (stops.size() - 1)) / 255;
        const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
        ramp[entry] = 0xff000000;
        for (const int shift : {0, 8, 16}) {
            const double level = std::lerp(stops[below] >> shift & 0xff, stops[below + 1] >> shift & 0xff,
                                           position - static_cast<double>(below));
            ramp[entry] |= static_cast<Argb>(std::lround(level)) << shift;
        }
    }
    return ramp;
}

} // namespace

const std::array<Argb, 256>& colorRamp(std::string_view name) {
    static const std::map<std::string_view, std::array<Argb, 256>> ramps{{"viridis", through({STOPS_viridis})},
                                                                         {"inferno", through({STOPS_inferno})},
                                                                         {"diverging", through({STOPS_diverging})}};
    return ramps.at(name);
}

} // namespace lamina
