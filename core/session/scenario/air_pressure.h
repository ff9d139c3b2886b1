#pragma once

#include "core/session/scenario/prepare.h"

namespace lamina {

/// Gives a model that has its layers its source's air pressure, if there is any. Throws InputError.
void applyAirPressure(WaveModel& model, const WaveModel* earlier);

/// Whether it is netCDF with a pressure at several times.
bool holdsPressureFrames(const std::filesystem::path& file);

} // namespace lamina
