#pragma once

#include "core/wave/fault.h"

#include <filesystem>
#include <vector>

namespace lamina::io {

/// Whether the start of the file is that of a fault model.
bool looksLikeFaultTable(const std::filesystem::path& file);

/// The name of a fault model's format.
std::string faultFormat(const std::filesystem::path& file);

/// Reads a table with titled columns, NOAA's unit sources, `.param`, `.fsp`, GeoJSON, easyWave's `.flt` or PCOMCOT's
/// list, whatever the file is called. Throws InputError, naming the line.
std::vector<wave::Fault> readFaultTable(const std::filesystem::path& file);

} // namespace lamina::io
