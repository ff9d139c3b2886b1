#pragma once

#include <filesystem>

namespace lamina {

/// The samples that ship with Lamina.
std::filesystem::path samplesFolder();

} // namespace lamina
