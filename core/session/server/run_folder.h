#pragma once

// A tsunami run on this machine has a process of its own, which outlasts its client, and a folder through which any
// server finds it.

#include "core/session/server/call.h"
#include "core/session/wave/hosted/messages.h"

namespace lamina::server {

inline constexpr const char* runRequestName = "request"; ///< Its StartRun.
inline constexpr const char* runSocketName = "socket";   ///< While it goes on.
inline constexpr const char* runOutcomeName = "outcome"; ///< Its RunRecord, once it has ended.
inline constexpr const char* runLogName = "log";
inline constexpr const char* runResultsName = "results";

/// All that a run has had to tell.
struct RunRecord {
    wire::RunState state;
    RunNews news; ///< With every gauge row and warning.

    /// What the watcher has not had of it.
    [[nodiscard]] Message answer(const wire::WatchRun& watch) const;

    void write(const std::filesystem::path& file) const;
    /// Nothing if it is absent or damaged. One of another version has no news, but its files can still be fetched.
    static std::optional<RunRecord> read(const std::filesystem::path& file);
};

} // namespace lamina::server
