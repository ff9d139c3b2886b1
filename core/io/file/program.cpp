#include "core/io/file/program.h"

#include "core/run/spawn.h"
#include "kernels/api/error.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace lamina::io {
namespace {

constexpr std::size_t keptLines = 20;
constexpr std::size_t longestKeptLine = 2000;

/// A running program, in a process group of its own so that its children end with it.
class Child {
public:
    Child(std::vector<std::string> command, const std::map<std::string, std::string>& variables) {
        const auto [output, theirs] = makePipe();
        m_output = output;
        try {
            m_process = spawnProgram(std::move(command), variables, {-1, theirs, theirs});
        } catch (const RunError&) {
            close(theirs);
            close(m_output);
            throw;
        }
        close(theirs);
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
    Child child(std::move(command), variables);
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
