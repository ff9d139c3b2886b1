#pragma once

#include "core/session/wave_model.h"

namespace lamina {

/// Gives a model that has its layers its faults, its water, what moves that, and its wave maker. Throws InputError.
void applySource(WaveModel& model, const WaveModel* earlier, const Placement& placement);

} // namespace lamina
