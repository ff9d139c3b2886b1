#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lamina::io {

/// Class names, in class order. Text has a name a line, perhaps after its number or WordNet id, or all on one line.
/// A table may have other columns too. JSON is a list, or an object that pairs names with numbers. Throws InputError.
std::vector<std::string> readLabels(const std::filesystem::path& file);

} // namespace lamina::io
