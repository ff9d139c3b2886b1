#include "core/remote/ssh.h"

#include "core/remote/local_socket.h"
#include "core/run/spawn.h"
#include "core/run/stopwatch.h"
#include "kernels/host/host.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <sstream>

namespace lamina::remote {
namespace {

constexpr const char* questionVariable = "LAMINA_QUESTIONS";
constexpr double usualConnectSeconds = 12;
/// A second factor may wait for the user's phone.
constexpr double secondsAfterAnswer = 60;
constexpr std::size_t keptErrorBytes = 4096;
constexpr int notFoundStatus = 127;

double connectSeconds() {
    const char* own = std::getenv("LAMINA_CONNECT_SECONDS");
    const double seconds = own ? std::strtod(own, nullptr) : 0;
    return seconds > 0 && std::isfinite(seconds) ? seconds : usualConnectSeconds;
}

std::vector<std::string> commandFor(const std::string& host, const std::string& program) {
    // The shell reads only the user's own command. The host and the program are its arguments.
    if (const char* own = std::getenv("LAMINA_SSH"); own && *own)
        return {"sh", "-c", fmt::format("{} \"$@\"", own), "LAMINA_SSH", host, program, "serve"};
    // No terminal, and nothing of this machine's is lent to the host. Its own limits end it if this process is killed.
    return {"ssh",
            "-Tax",
            "-oClearAllForwardings=yes",
            "-oRemoteCommand=none",
            "-oServerAliveInterval=5",
            fmt::format("-oConnectTimeout={:.0f}", connectSeconds() + 1),
            "--",
            host,
            program,
            "serve"};
}

/// Where `relayQuestion` finds this process.
class QuestionSocket {
public:
    QuestionSocket() : m_folder(std::filesystem::temp_directory_path() / "lamina-XXXXXX") {
        if (!mkdtemp(m_folder.data()))
            throw RunError(fmt::format("Cannot make {}: {}.", m_folder, std::strerror(errno)));
        m_listener = listenAt(file());
    }
    QuestionSocket(const QuestionSocket&) = delete;
    ~QuestionSocket() {
        close(m_listener);
        unlink(file().c_str());
        rmdir(m_folder.c_str());
    }

    [[nodiscard]] std::filesystem::path file() const { return m_folder + "/questions"; }

    /// False if there was no question. Throws RunError if it gets no answer.
    [[nodiscard]] bool serve(const Asker& ask, const std::string& host) const {
        const std::unique_ptr<Stream> relay = acceptFrom(m_listener, 0);
        if (!relay)
            return false;
        const std::optional<std::string> answer = ask(relay->receive().unpack<Question>(0));
        if (!answer)
            throw RunError(fmt::format("The login to {} was called off.", host));
        Message reply{.parts = {pack(*answer)}};
        relay->send(reply);
        return true;
    }

private:
    std::string m_folder;
    int m_listener = -1;
};

} // namespace

SshProcess::SshProcess(const std::string& host, const std::string& program, const Asker& ask,
                       const std::stop_token& stop) {
    std::optional<QuestionSocket> questions;
    if (ask)
        questions.emplace();
    start(commandFor(host, program), questions ? questions->file() : "");
    try {
        double allowed = connectSeconds();
        std::string heard;
        for (Stopwatch clock; !heard.ends_with(greeting);) {
            if (questions && questions->serve(ask, host)) {
                allowed = std::max(allowed, secondsAfterAnswer);
                clock.restart();
            }
            if (stop.stop_requested() || clock.seconds() > allowed)
                throw RunError(fmt::format("{} has not answered within {:.0f} s.{}", host, clock.seconds(), end()));
            // By the byte, since what follows the greeting is not for this.
            pollfd waiting{m_stream->input(), POLLIN, 0};
            if (char letter = 0; poll(&waiting, 1, 20) > 0 && read(waiting.fd, &letter, 1) == 1)
                heard = heard.substr(heard.size() > greeting.size() ? 1 : 0) + letter;
            else if (waiting.revents != 0)
                throw RunError(explainEnd(host, program));
        }
    } catch (...) {
        end();
        throw;
    }
}

void SshProcess::start(std::vector<std::string> command, const std::filesystem::path& questionSocket) {
    std::map<std::string, std::string> variables{{"SSH_ASKPASS_REQUIRE", "never"}};
    if (!questionSocket.empty())
        variables = {{"SSH_ASKPASS_REQUIRE", "force"},
                     {"SSH_ASKPASS", programFolder() / "lamina-cli"},
                     {questionVariable, questionSocket}};
    const auto [theirInput, requests] = makePipe();
    const auto [replies, theirOutput] = makePipe();
    const auto [errors, theirErrors] = makePipe();
    m_stream = std::make_unique<Stream>(replies, requests);
    m_listener = std::jthread([this, from = errors](const std::stop_token& stop) { keepErrors(from, stop); });
    const std::array theirs{theirInput, theirOutput, theirErrors};
    const std::shared_ptr<void> closing(nullptr, [&](void*) { std::ranges::for_each(theirs, close); });
    m_process = spawnProgram(std::move(command), variables, theirs);
}

/// A shared connection of ssh's may hold the pipe open for good, so this does not wait for its end.
void SshProcess::keepErrors(int descriptor, const std::stop_token& stop) {
    std::array<char, keptErrorBytes> bytes{};
    for (bool last = false; !last;) {
        last = stop.stop_requested();
        pollfd waiting{descriptor, POLLIN, 0};
        if (poll(&waiting, 1, last ? 0 : 100) <= 0)
            continue;
        const ssize_t count = read(descriptor, bytes.data(), bytes.size());
        if (count <= 0)
            break;
        m_errors.append(bytes.data(), count);
        m_errors.erase(0, m_errors.size() - std::min(m_errors.size(), keptErrorBytes));
    }
    close(descriptor);
}

std::string SshProcess::end() {
    constexpr int waits = 30;
    // It first has a moment to end by itself, and say why. It is reaped last, so that its group is still its own.
    for (const int signal : {SIGTERM, SIGKILL}) {
        siginfo_t ended{};
        for (int wait = 0; m_process > 0 && wait < waits && ended.si_pid == 0; ++wait) {
            std::this_thread::sleep_for(std::chrono::milliseconds(wait > 0 ? 10 : 0));
            waitid(P_PID, m_process, &ended, WEXITED | WNOHANG | WNOWAIT);
        }
        if (m_process > 0)
            kill(-m_process, signal);
    }
    if (m_process > 0)
        waitpid(std::exchange(m_process, 0), &m_status, 0);
    m_listener = {};
    std::vector<std::string> lines;
    std::istringstream said(m_errors);
    for (std::string line; std::getline(said >> std::ws, line);)
        if (std::erase(line, '\r'); !line.starts_with("Warning: Permanently added"))
            lines.push_back(' ' + line);
    return fmt::format("{}", fmt::join(std::span(lines).last(std::min<std::size_t>(lines.size(), 3)), ""));
}

std::string SshProcess::explainEnd(const std::string& host, const std::string& program) {
    const std::string said = end();
    if (m_errors.find("\"serve\" is not a command") != std::string::npos)
        return fmt::format("{} has a version of Lamina from before hosts, and this machine has {}. Install the same "
                           "version on both.",
                           host, hello().envelope.hello().version());
    if (WIFEXITED(m_status) && WEXITSTATUS(m_status) == notFoundStatus && said.find(program) != std::string::npos)
        return fmt::format("{} cannot start {}. Install Lamina there, or add the host with the program's path.{}", host,
                           program, said);
    return fmt::format("Cannot connect to {}.{}", host, said);
}

std::optional<int> relayQuestion(std::span<char* const> arguments) {
    const char* socket = std::getenv(questionVariable);
    if (!socket || arguments.size() != 2 || arguments[1] == std::string_view("serve"))
        return std::nullopt;
    const char* kind = std::getenv("SSH_ASKPASS_PROMPT");
    if (kind && kind == std::string_view("none")) // Only a notice, as to touch a key.
        return 0;
    const std::unique_ptr<Stream> asker = connectTo(socket);
    if (!asker)
        return 1;
    const std::string text = arguments[1];
    Message question{.parts = {pack(Question{text, kind || text.find("(yes/no") != std::string::npos})}};
    asker->send(question);
    pollfd waiting{asker->input(), POLLIN, 0};
    poll(&waiting, 1, -1); // The user may take any time.
    fmt::print("{}\n", asker->receive().unpack<std::string>(0));
    return 0;
}

} // namespace lamina::remote
