#pragma once

#include "core/wave/setup/model.h"

namespace lamina::wave {

/// What a motion adds to the level at a gauge in all.
double liftAt(const FloorMotion& motion, const GaugeSite& site);

/// How far the ground under a gauge rises, as the corners of a line through time, at the times that the solver moves
/// it. It is taken as the layer's cells resolve it: by how far it lifts the water there. A landslide moves no gauge.
std::vector<Sample> groundRiseAt(const WaveModel& model, const GaugeSite& site);

} // namespace lamina::wave
