#include "core/remote/hosts.h"

#include "core/remote/connection.h"
#include "kernels/host/user_folder.h"

#include <fmt/core.h>

#include <fstream>
#include <regex>
#include <sstream>

namespace lamina::remote {
namespace {

using Attempt = std::shared_future<std::shared_ptr<Connection>>;

struct KnownHost {
    std::optional<HostEntry> typed;
    Attempt attempt; ///< While it is under way. All who ask meanwhile share it.
    bool attemptAsks = false;
    std::stop_source stop;
    std::shared_ptr<Connection> connection;
    std::string problem;
};

struct Registry {
    std::mutex mutex;
    std::map<std::string, KnownHost> hosts;
    Asker ask;
};

/// Never destroyed: a server leaves when this process's end closes its pipes.
Registry& registry() {
    static auto& all = *new Registry;
    return all;
}

std::optional<HostEntry> addedHost(const std::string& name) {
    const std::vector<HostEntry> added = addedHosts();
    const auto found = std::ranges::find(added, name, &HostEntry::name);
    return found == added.end() ? std::nullopt : std::optional(*found);
}

/// Its connection takes a moment to end, and so is for the caller to drop outside the lock.
std::shared_ptr<Connection> closeHost(KnownHost& host) {
    std::exchange(host.stop, {}).request_stop();
    host.problem.clear();
    if (host.connection)
        host.connection->close();
    return std::exchange(host.connection, {});
}

} // namespace

void HostEntry::check() const {
    requireHostName(name);
    static const std::regex plain(R"([\w~/.][\w/.+@-]*)");
    if (program.size() > 1024 || !std::regex_match(program, plain))
        throw InputError(fmt::format("\"{}\" cannot be the program on {}. Give a path with no spaces or quotes, such "
                                     "as ~/lamina/bin/lamina-cli.",
                                     program, name));
}

std::filesystem::path hostsFile() {
    return userFolder("XDG_CONFIG_HOME", ".config") / "hosts";
}

std::vector<HostEntry> addedHosts() try {
    std::vector<HostEntry> hosts;
    std::ifstream file(hostsFile());
    for (std::string line; std::getline(file, line);) {
        std::istringstream words(line.substr(0, line.find('#')));
        if (HostEntry host; words >> host.name) {
            words >> host.program;
            host.check();
            hosts.push_back(host);
        }
    }
    return hosts;
} catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", hostsFile().string(), error.what()));
}

void allowHost(const HostEntry& host) {
    host.check();
    const std::scoped_lock lock(registry().mutex);
    registry().hosts[host.name].typed = host;
}

void allowHostsIn(std::span<const std::string> texts) {
    for (std::string text : texts) {
        std::erase_if(text, [](unsigned char letter) { return std::isspace(letter); });
        std::istringstream list(text.substr(0, text.find('=')));
        for (std::string device; std::getline(list, device, ',');)
            if (const std::string name = hostOf(device.substr(0, device.find('/'))); !name.empty() && !isAllowed(name))
                allowHost({name});
    }
}

void dropHost(const std::string& name) {
    std::shared_ptr<Connection> ending;
    const std::scoped_lock lock(registry().mutex);
    KnownHost& host = registry().hosts[name];
    ending = closeHost(host);
    host.typed.reset();
}

bool isAllowed(const std::string& name) {
    const std::scoped_lock lock(registry().mutex);
    return registry().hosts[name].typed || addedHost(name);
}

void setAsker(Asker ask) {
    const std::scoped_lock lock(registry().mutex);
    registry().ask = std::move(ask);
}

std::shared_ptr<Connection> connectionTo(const std::string& name, bool mayAsk) {
    std::unique_lock lock(registry().mutex);
    KnownHost& host = registry().hosts[name];
    while (host.attempt.valid()) {
        const Attempt attempt = host.attempt;
        const bool couldDoMore = mayAsk && !host.attemptAsks;
        lock.unlock();
        if (!couldDoMore)
            return attempt.get();
        attempt.wait();
        lock.lock();
    }
    if (host.connection && host.connection->whyLost().empty())
        return host.connection;
    const std::optional<HostEntry> entry = host.typed ? host.typed : addedHost(name);
    if (!entry)
        throw InputError(fmt::format("{0} is not one of your hosts, and Lamina connects to no other. If you trust it, "
                                     "add it with Run > Hosts, or with: lamina-cli host add {0}",
                                     name));
    std::packaged_task connect([&, ask = mayAsk ? registry().ask : Asker(), stop = host.stop.get_token()] {
        return std::make_shared<Connection>(name, entry->program, ask, stop);
    });
    const Attempt attempt = host.attempt = connect.get_future().share();
    host.attemptAsks = mayAsk;
    lock.unlock();
    connect();
    lock.lock();
    host.attempt = {};
    try {
        host.problem.clear();
        return host.connection = attempt.get();
    } catch (const std::exception& error) {
        host.problem = error.what();
        throw;
    }
}

std::vector<HostState> hostStates() {
    const std::vector<HostEntry> added = addedHosts();
    const std::scoped_lock lock(registry().mutex);
    for (const HostEntry& entry : added)
        registry().hosts.try_emplace(entry.name);
    std::vector<HostState> states;
    for (const auto& [name, host] : registry().hosts)
        if (host.typed || std::ranges::count(added, name, &HostEntry::name) > 0)
            states.push_back({name, host.connection, host.attempt.valid(),
                              host.problem.empty() && host.connection ? host.connection->whyLost() : host.problem});
    return states;
}

void closeConnections() {
    std::vector<std::shared_ptr<Connection>> ending;
    const std::scoped_lock lock(registry().mutex);
    for (auto& [name, host] : registry().hosts)
        ending.push_back(closeHost(host));
}

} // namespace lamina::remote
