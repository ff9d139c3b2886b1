#pragma once

#include "core/wave/scenario.h"

namespace lamina::io {

/// Throws InputError, naming the line, for anything unknown, impossible or not supported. Opens no other file.
wave::Scenario readScenario(const std::filesystem::path& file);

/// With paths relative to `file`.
void writeScenario(const std::filesystem::path& file, const wave::Scenario& scenario);

} // namespace lamina::io
