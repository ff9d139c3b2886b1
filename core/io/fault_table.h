#pragma once

#include "core/wave/fault.h"

#include <filesystem>
#include <vector>

namespace lamina::io {

/// Whether the start of the file has the column titles of a table of subfaults.
bool looksLikeFaultTable(const std::filesystem::path& file);

/// Reads a table with a titled column for each parameter, or the UCSB layout. Throws InputError, naming the line.
std::vector<wave::Fault> readFaultTable(const std::filesystem::path& file);

} // namespace lamina::io
