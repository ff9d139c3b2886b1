#pragma once

#include "core/session/wave/job.h"

namespace lamina {

/// Does a job's work on the host that its placement names: starts the run or finds it there, passes on what the job's
/// viewer asks and what the run does, and fetches its results.
void runOnHost(WaveJob& job, const WaveModel& model, WaveSettings& settings, RunContext& context);

} // namespace lamina
