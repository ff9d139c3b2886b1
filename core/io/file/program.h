#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lamina::io {

struct ProgramEnd {
    bool succeeded = false;
    std::vector<std::string> lastLines; ///< Of its output and errors together, without blank ones.
};

/// Runs a program, looked for on the PATH, with these variables added to the environment. `watch` gets its latest line
/// ten times a second or more; if that returns false, the program and its children are killed and nothing is returned.
/// Throws RunError if it cannot be started.
std::optional<ProgramEnd> runProgram(std::vector<std::string> command,
                                     const std::map<std::string, std::string>& variables,
                                     const std::function<bool(const std::string& line)>& watch);

} // namespace lamina::io
