#pragma once

#include <filesystem>

namespace lamina::test {

/// Writes a scenario and its files, and returns the former. A surge from the east, 3 m high at 600 s, floods a plain
/// that rises by 1 in 2000 from the shore at 10.5°E. The gauge's record has its crest of 2 m at 900 s, after a larger
/// shaking.
std::filesystem::path writeFloodedPlain(const std::filesystem::path& folder);

} // namespace lamina::test
