#pragma once

#include "core/session/wave_summary.h"

namespace lamina {

/// The model's settings, inputs, layers, gauges and warnings as JSON text; with a summary, the content of `run.json`.
std::string describeWave(const WaveModel& model, const WaveSummary* summary = nullptr);

/// Of all that decides a run's results, wherever its files lie.
std::uint32_t setupChecksum(const WaveModel& model);

/// That checksum, if the text is the `run.json` of a run that reached its end. Throws InputError for a later format.
std::optional<std::uint32_t> finishedSetup(const std::string& report);

} // namespace lamina
