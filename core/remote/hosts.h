#pragma once

// The hosts that this process may connect to: those that the user has added, and those that they have typed. A name
// that only a file gives is never among them. Any thread.

#include "core/plan/host_link.h"

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace lamina::remote {

class Connection;

inline constexpr const char* usualProgram = "lamina-cli";

struct HostEntry {
    std::string name;
    std::string program = usualProgram; ///< As the host's shell finds it.

    /// Throws InputError unless both are plain.
    void check() const;
};

/// What ssh wants to know before it goes on: a password, or whether to trust a new host key.
struct Question {
    std::string text;
    bool isYesOrNo = false;
};
/// Nothing calls the connection off.
using Asker = std::function<std::optional<std::string>(const Question&)>;

/// A line for each host that has been added: its name, and perhaps its program.
std::filesystem::path hostsFile();
/// Throws InputError for a line that is not a host.
std::vector<HostEntry> addedHosts();

/// For a host that the user has typed. Throws InputError.
void allowHost(const HostEntry& host);
/// Likewise, for all that typed rules or lists of devices name.
void allowHostsIn(std::span<const std::string> texts);
/// Closes its connection, and forgets that it was typed.
void dropHost(const std::string& name);
bool isAllowed(const std::string& name);

/// For the logins from now on. It is called on the thread that connects.
void setAsker(Asker ask);

/// The connection that there is, or else a new one. Throws InputError for a host that is not allowed, and RunError.
std::shared_ptr<Connection> connectionTo(const std::string& name, bool mayAsk = true);

struct HostState {
    std::string name;
    std::shared_ptr<Connection> connection; ///< The latest, which may be lost; null if there has been none.
    bool connecting = false;
    std::string problem; ///< Why the last attempt failed, or the connection was lost.

    [[nodiscard]] bool connected() const { return connection && problem.empty(); }
};

/// Of those added or typed, by name. It waits for none.
std::vector<HostState> hostStates();

/// Closes all, and ends the attempts that are under way.
void closeConnections();

} // namespace lamina::remote
