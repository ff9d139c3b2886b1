#pragma once

#include "core/session/wave/job.h"

namespace lamina {

/// The other machine that a run's placement names; empty for none. Throws InputError unless all its layers are there,
/// or left to `auto`.
std::string hostOfRun(const Placement& placement);

/// Does a job's work on that host: starts the run or finds it there, passes on what the job's viewer asks and what the
/// run does, and fetches its results.
void runOnHost(WaveJob& job, const WaveModel& model, WaveSettings& settings, RunContext& context);

/// As wave::makePredictor, and for the devices of the hosts that are connected too.
std::shared_ptr<const Predictor> makeWavePredictor(const wave::Setup& setup);

} // namespace lamina
