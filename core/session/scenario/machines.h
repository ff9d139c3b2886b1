#pragma once

// Which machine a run goes to, and how fast it would be there.

#include "core/wave/solver/step_model.h"

namespace lamina {

/// The other machine that a run's placement names; empty for none. Throws InputError unless all its layers are there,
/// or left to `auto`.
std::string hostOfRun(const Placement& placement);

/// Has a host time its devices, or recall that. Throws as remote::connectionTo does.
std::vector<wave::DeviceSpeed> waveSpeedsOn(const std::string& host);

/// As wave::makePredictor, and for the devices of the hosts that are connected too.
std::shared_ptr<const Predictor> makeWavePredictor(const wave::Setup& setup);

} // namespace lamina
