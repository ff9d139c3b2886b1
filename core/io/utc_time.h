#pragma once

#include <optional>
#include <span>
#include <string>

namespace lamina::io {

/// Seconds since 1970 from year, month and day, and perhaps hour, minute and second. Empty if there is no such time.
std::optional<double> utcSeconds(std::span<const double> parts);

/// "2011-03-11T05:46:24Z", "2011/03/11 05:46", "2011-03-11T14:46:24+09:00". With no zone it is UTC. The year must
/// come first, since the other orders cannot be told apart.
std::optional<double> parseUtc(std::string_view text);

/// As TOML has it: "2011-03-11T05:46:24Z".
std::string formatUtc(double seconds);

} // namespace lamina::io
