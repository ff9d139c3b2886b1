#pragma once

// Times and heights as the window and the report give them.

#include "core/wave/setup/model.h"

namespace lamina {

/// "2.6 min early", "14 s late", "on time".
std::string formatDelay(double seconds);

/// What a run of this length is told in: "h", "min" or "s".
struct TimeUnit {
    explicit TimeUnit(double durationSeconds);

    double seconds;
    const char* name;
};

/// Until when a record may hold the shaking of the ground, which must not set the scale of its plot.
double shakingSeconds(const WaveModel& model, std::optional<double> modelledCrestSeconds);

/// What heights are measured from: "still water", or with a tide "still water (tide +1.5 m)".
std::string describeDatum(const WaveModel& model);

} // namespace lamina
