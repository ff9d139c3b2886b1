#pragma once

#include "core/wave/setup/gauge.h"

namespace lamina::wave {

/// Takes the tide and the mean level out of a record in order of time, of any length and however unevenly sampled.
/// The tide is a fit of its main constituents, over a few days at a time, that gives little weight to outliers.
///
/// A gauge that rose by a tenth of a metre or more at time zero, or sank, keeps the step that this left in its record.
/// The step is fitted where the record has an hour on each side of it, and is otherwise taken from `groundRiseMetres`.
void removeTide(std::span<Sample> record, double groundRiseMetres = 0);

} // namespace lamina::wave
