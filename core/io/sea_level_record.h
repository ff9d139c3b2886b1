#pragma once

#include "core/wave/gauge.h"

#include <filesystem>

namespace lamina::io {

/// Reads two columns: time since the earthquake, and sea level without the tide. They are seconds and metres unless
/// their titles say otherwise. Gaps are dropped, times sorted, and repeats averaged. Throws InputError.
std::vector<wave::Sample> readSeaLevelRecord(const std::filesystem::path& file);

} // namespace lamina::io
