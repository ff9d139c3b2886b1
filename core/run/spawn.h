#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <string>
#include <vector>

namespace lamina {

/// Starts a program, looked for on the PATH, with these variables added to the environment. It has no terminal, and
/// leads a process group of its own. `streams` are its input, output and errors; -1 is for none. It gets no other file.
/// Throws RunError.
pid_t spawnProgram(std::vector<std::string> command, const std::map<std::string, std::string>& variables,
                   std::array<int, 3> streams);

/// The end to read, and the end to write. Throws RunError.
std::array<int, 2> makePipe();

} // namespace lamina
