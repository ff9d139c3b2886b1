#pragma once

#include "core/map/content.h"

#include <span>

namespace lamina {

/// Whether there is such a file, and writeQgisStyle did not make it.
bool isUsersStyle(const std::filesystem::path& file);

/// Writes the `.qml` file that goes beside a layer's map, so that QGIS opens it in the window's colours and scale. A
/// style that the user has saved there is left alone. `values` and `unit` are those of the map's file. Throws RunError.
void writeQgisStyle(const std::filesystem::path& file, const WaveModel& model, const MapContent& content,
                    std::span<const float> values, const std::string& unit);

} // namespace lamina
