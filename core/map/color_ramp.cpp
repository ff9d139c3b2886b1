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
        ramp[entry] =
            mixColors(stops[below], stops[below + 1], std::lround(256 * (position - static_cast<double>(below))));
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
