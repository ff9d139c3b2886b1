#pragma once

#include "core/wave/setup/setup.h"

namespace lamina::wave {

/// The least of rowStepLimit.
StepLimit stepLimit(const InitialState& initial, double waveMetres = 0, Numerics numerics = Numerics::Usual,
                    Terms terms = {});

/// A step safely under the limit, such that every whole minute, or a whole number of them, ends a step.
double chooseStepSeconds(double limitSeconds);

/// Sets each layer's limit; then the first layer's step, to `stepSeconds` if that is given, and each nest's substeps.
/// Call it once the sources are in the set-up. Throws InputError if the step given is unstable, or if the first layer
/// has no water.
void planSteps(Setup& setup, std::optional<double> stepSeconds = {});

} // namespace lamina::wave
