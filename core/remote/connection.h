#pragma once

#include "core/plan/host_link.h"
#include "core/remote/channel.h"
#include "core/remote/ssh.h"
#include "core/run/job.h"

#include <atomic>
#include <future>

namespace lamina::remote {

/// Calls to a server, many at once. Any thread.
class Connection {
public:
    /// A request on its way. One that is dropped is called off.
    class Call {
    public:
        Call(Connection& connection, Message request, RunContext* context = nullptr);
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;
        ~Call();

        /// Throws what the server threw, LinkLost, or Cancelled when asked to stop.
        Message wait(const std::stop_token& stop = {});
        /// Of its reply, as `now` counts.
        [[nodiscard]] double arrivalSeconds() const { return m_arrivalSeconds; }

    private:
        friend Connection;

        Connection& m_connection;
        RunContext* m_context; ///< Gets its progress and warnings.
        std::uint64_t m_number;
        std::optional<Message> m_reply;
        double m_arrivalSeconds = 0;
        std::condition_variable_any m_answered;
    };

    /// As SshProcess, and then checks the version.
    Connection(std::string host, const std::string& program, const Asker& ask, const std::stop_token& stop);

    [[nodiscard]] const std::string& host() const { return m_host; }
    [[nodiscard]] double now() const { return m_clock.seconds(); }
    /// Empty while it works.
    [[nodiscard]] std::string whyLost() const;
    void close() { m_channel->close(); }

    /// With a context, a request to stop calls it off.
    Message call(Message request, RunContext* context = nullptr);
    /// For something that the server is to keep for this connection.
    [[nodiscard]] std::uint64_t newHandle() { return ++m_lastNumber; }
    /// Never throws. Unless `waits`, it returns before the server has freed it.
    void release(std::uint64_t handle, bool waits);

    /// Takes about a second.
    HostLink measureLink();
    /// As last measured.
    [[nodiscard]] std::optional<HostLink> measuredLink() const { return m_measured.get(); }
    /// Likewise, or else its round trip with the rate of a fast one.
    [[nodiscard]] HostLink link() const;

private:
    void receive(Message message);
    void lose(const std::string& why);
    [[nodiscard]] double timeRoundTrip(int tries);
    [[nodiscard]] double timeRate(bool up);

    std::string m_host;
    SshProcess m_process;
    Stopwatch m_clock;
    double m_roundTripSeconds = 0;
    Latest<std::optional<HostLink>> m_measured;
    std::atomic<std::uint64_t> m_lastNumber = 0;
    mutable std::mutex m_mutex; ///< Guards the next two, and the calls' replies.
    std::map<std::uint64_t, Call*> m_calls;
    std::string m_whyLost;
    std::unique_ptr<Channel> m_channel; ///< Last, so that it ends before what it uses.
};

/// Bytes that ssh cannot compress.
Bytes noise(std::size_t bytes);
/// The most that an echo may ask for.
inline constexpr std::uint32_t mostEchoBytes = 16 << 20;

} // namespace lamina::remote
