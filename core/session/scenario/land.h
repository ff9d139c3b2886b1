#pragma once

#include "core/wave/setup/model.h"

namespace lamina {

/// Gives a model that has its layers the outlines of its polygons. Throws InputError.
void readOutlines(WaveModel& model, const WaveModel* earlier);

/// Gives a model whose layers have just got their water its crests, and dries the ground that the sea does not reach.
/// Throws InputError.
void settleLand(WaveModel& model, const WaveModel* earlier);

} // namespace lamina
