#pragma once

#include <cstdlib>
#include <filesystem>

namespace lamina {

/// Lamina's part of one of XDG's base folders, given its variable and its usual place in the home. It may not exist.
inline std::filesystem::path userFolder(const char* variable, const char* usual) {
    if (const char* named = std::getenv(variable); named && *named)
        return std::filesystem::path(named) / "lamina";
    const char* home = std::getenv("HOME");
    return std::filesystem::path(home ? home : "/nonexistent") / usual / "lamina";
}

inline std::filesystem::path stateFolder() {
    return userFolder("XDG_STATE_HOME", ".local/state");
}

} // namespace lamina
