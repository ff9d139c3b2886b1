#include "core/io/file/program.h"

#include "kernels/api/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

namespace lamina::io {
namespace {

constexpr std::size_t keptLines = 20;
constexpr std::size_t longestKeptLine = 2000;

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t index = 0; index < texts.size(); ++index)
        pointers[index] = texts[index].data();
    return pointers;
}

/// A running program, in a process group of its own so that its children end with it.
class Child {
public:
    Child(std::vector<std::string> command, std::vector<std::string> environment) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0)
            throw RunError(fmt::format("Cannot run {}: {}.", command.front(), std::strerror(errno)));
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        const int error = posix_spawnp(&m_process, command.front().c_str(), &actions, &attributes,
                                       pointersTo(command).data(), pointersTo(environment).data());
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        m_output = ends[0];
        if (error != 0) {
            close(m_output);
            throw RunError(fmt::format("Cannot run {}: {}.", command.front(), std::strerror(error)));
        }
    }
    Child(const Child&) = delete;

    ~Child() {
        if (m_process > 0) {
            kill(-m_process, SIGKILL);
            wait();
        }
        close(m_output);
    }

    /// What it prints within a tenth of a second. Nothing at the end.
    [[nodiscard]] std::optional<std::string> read() const {
        pollfd waiting{m_output, POLLIN, 0};
        if (poll(&waiting, 1, 100) <= 0)
            return "";
        std::array<char, 4096> bytes{};
        const ssize_t count = ::read(m_output, bytes.data(), bytes.size());
        return count > 0 ? std::optional(std::string(bytes.data(), count)) : std::nullopt;
    }

    /// Whether it succeeded.
    bool wait() {
        int status = -1;
        while (waitpid(m_process, &status, 0) < 0 && errno == EINTR) {
        }
        m_process = 0;
        return status == 0;
    }

private:
    pid_t m_process = 0;
    int m_output = -1;
};

} // namespace

std::optional<ProgramEnd> runProgram(std::vector<std::string> command,
                                     const std::map<std::string, std::string>& variables,
                                     const std::function<bool(const std::string& line)>& watch) {
    std::vector<std::string> environment;
    for (char** entry = environ; *entry; ++entry)
        if (!variables.contains(std::string(*entry, std::strcspn(*entry, "="))))
            environment.emplace_back(*entry);
    for (const auto& [name, value] : variables)
        environment.push_back(fmt::format("{}={}", name, value));

    Child child(std::move(command), std::move(environment));
    std::vector<std::string> lines;
    std::string line;
    const auto endLine = [&] {
        if (!line.empty())
            lines.push_back(std::exchange(line, {}));
        if (lines.size() > keptLines)
            lines.erase(lines.begin());
    };
    while (const std::optional<std::string> text = child.read()) {
        for (const unsigned char letter : *text) {
            if (letter == '\n' || letter == '\r')
                endLine();
            else if (letter >= ' ' && line.size() < longestKeptLine && (letter != ' ' || !line.empty()))
                line += static_cast<char>(letter);
        }
        if (!watch(lines.empty() ? "" : lines.back()))
            return std::nullopt;
    }
    endLine();
    return ProgramEnd{child.wait(), std::move(lines)};
}

} // namespace lamina::io
