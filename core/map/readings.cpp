#include "core/map/readings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {

std::string formatDelay(double seconds) {
    if (seconds == 0)
        return "on time";
    const double size = std::abs(seconds);
    return (size < 90 ? fmt::format("{:.2g} s", size) : fmt::format("{:.1f} min", size / 60)) +
           (seconds < 0 ? " early" : " late");
}

TimeUnit::TimeUnit(double durationSeconds) : seconds(3600), name("h") {
    if (durationSeconds <= 3 * 3600) {
        seconds = durationSeconds > 180 ? 60 : 1;
        name = durationSeconds > 180 ? "min" : "s";
    }
}

double shakingSeconds(const WaveModel& model, std::optional<double> modelledCrestSeconds) {
    return std::min(900.0, modelledCrestSeconds.value_or(model.scenario.durationSeconds / 2) / 2);
}

std::string describeDatum(const WaveModel& model) {
    const double tide = model.scenario.tideMetres;
    return tide == 0 ? "still water" : fmt::format("still water (tide {:+g} m)", tide);
}

} // namespace lamina
