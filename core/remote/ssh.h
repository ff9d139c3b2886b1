#pragma once

#include "core/remote/hosts.h"
#include "core/remote/message.h"

#include <mutex>
#include <thread>

namespace lamina::remote {

/// `lamina-cli serve` on a host, through `ssh` or what LAMINA_SSH names.
class SshProcess {
public:
    /// Returns once the server has greeted. With no asker, a login that needs an answer fails. Throws RunError.
    SshProcess(const std::string& host, const std::string& program, const Asker& ask, const std::stop_token& stop);
    SshProcess(const SshProcess&) = delete;
    SshProcess& operator=(const SshProcess&) = delete;
    ~SshProcess() { end(); }

    [[nodiscard]] const Stream& stream() const { return *m_stream; }
    /// Ends it with its children, and gives the last that they said.
    std::string end();

private:
    void start(std::vector<std::string> command, const std::filesystem::path& questionSocket);
    void keepErrors(int descriptor, const std::stop_token& stop);
    [[nodiscard]] std::string explainEnd(const std::string& host, const std::string& program);

    pid_t m_process = 0;
    int m_status = 0;
    std::unique_ptr<Stream> m_stream;
    std::string m_errors; ///< The listener's, while that runs.
    std::jthread m_listener;
};

/// ssh asks its questions by running `lamina-cli`, which calls this first. If that is why it runs, this passes the
/// question on, prints the answer and gives the exit status.
std::optional<int> relayQuestion(std::span<char* const> arguments);

} // namespace lamina::remote
