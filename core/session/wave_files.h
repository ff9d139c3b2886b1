#pragma once

#include "core/wave/scenario.h"

namespace lamina {

enum class WaveFileKind { Unknown, Scenario, ComcotProject, Grid, FaultModel, GaugeList, SeaLevelRecord };

/// From its name and its first few kilobytes, so it is quick, and never throws. A folder that holds `comcot.ctl` is a
/// COMCOT project.
WaveFileKind waveFileKind(const std::filesystem::path& file);

/// A scenario file as it is, a COMCOT project translated, or a scenario with no source over a bare grid. Only the
/// first has `file` set. Throws InputError, saying what the file is if it is of another kind.
wave::Scenario openAsScenario(const std::filesystem::path& file);

} // namespace lamina
