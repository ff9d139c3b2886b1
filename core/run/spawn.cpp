#include "core/run/spawn.h"

#include "kernels/api/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <cstring>

namespace lamina {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t index = 0; index < texts.size(); ++index)
        pointers[index] = texts[index].data();
    return pointers;
}

} // namespace

pid_t spawnProgram(std::vector<std::string> command, const std::map<std::string, std::string>& variables,
                   std::array<int, 3> streams) {
    std::vector<std::string> environment;
    for (char** entry = environ; *entry; ++entry)
        if (!variables.contains(std::string(*entry, std::strcspn(*entry, "="))))
            environment.emplace_back(*entry);
    for (const auto& [name, value] : variables)
        environment.push_back(fmt::format("{}={}", name, value));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int target = 0; const int stream : streams) {
        if (stream < 0)
            posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, stream, target++);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t process = 0;
    const int error = posix_spawnp(&process, command.front().c_str(), &actions, &attributes, pointersTo(command).data(),
                                   pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw RunError(fmt::format("Cannot run {}: {}.", command.front(), std::strerror(error)));
    return process;
}

std::array<int, 2> makePipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        throw RunError(fmt::format("Cannot start another program: {}.", std::strerror(errno)));
    return ends;
}

} // namespace lamina
