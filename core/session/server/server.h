#pragma once

#include <filesystem>

namespace lamina::server {

/// Serves one client over a pair of descriptors, and returns when that has gone or fallen silent. Work may still be
/// under way then, so the process must end without destroying anything. Throws RunError if the versions do not fit.
void serve(int in, int out);

/// Is the process of a tsunami run that `serve` has started in that folder. Its watchers come to `listener`.
void hostRun(const std::filesystem::path& folder, int listener);

} // namespace lamina::server
