#include "core/remote/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <random>

namespace lamina::remote {

Connection::Call::Call(Connection& connection, Message request, RunContext* context)
    : m_connection(connection), m_context(context), m_number(++connection.m_lastNumber) {
    request.envelope.set_call(m_number);
    const std::scoped_lock lock(connection.m_mutex);
    if (!connection.m_whyLost.empty())
        throw LinkLost(connection.m_whyLost);
    connection.m_channel->send(std::move(request));
    connection.m_calls[m_number] = this;
}

Connection::Call::~Call() {
    const std::scoped_lock lock(m_connection.m_mutex);
    if (m_connection.m_calls.erase(m_number) == 0)
        return;
    m_connection.m_channel->withdraw(m_number);
    Message cancel;
    cancel.envelope.set_call(m_number);
    cancel.envelope.mutable_cancel();
    m_connection.m_channel->send(std::move(cancel));
}

Message Connection::Call::wait(const std::stop_token& stop) {
    std::unique_lock lock(m_connection.m_mutex);
    if (!m_answered.wait(lock, stop, [this] { return m_reply || !m_connection.m_whyLost.empty(); }))
        throw Cancelled();
    if (!m_reply)
        throw LinkLost(m_connection.m_whyLost);
    const std::string prefix = fmt::format("On {}: ", m_connection.m_host);
    if (m_reply->envelope.has_failure())
        throwFailure(m_reply->envelope.failure(), prefix);
    for (const std::string& warning : m_reply->reply().warnings())
        if (m_context)
            m_context->warnings.push(prefix + warning);
    return std::move(*m_reply);
}

Connection::Connection(std::string host, const std::string& program, const Asker& ask, const std::stop_token& stop)
    : m_host(std::move(host)), m_process(m_host, program, ask, stop) {
    try {
        requireSameVersion(m_process.stream().receive(stop).envelope.hello(), m_host);
    } catch (const LinkLost& error) {
        throw RunError(fmt::format("Cannot connect to {}. {}{}", m_host, error.what(), m_process.end()));
    }
    m_channel = std::make_unique<Channel>(m_process.stream(), std::bind_front(&Connection::receive, this),
                                          std::bind_front(&Connection::lose, this));
    m_channel->send(hello());
    m_roundTripSeconds = timeRoundTrip(1);
}

void Connection::receive(Message message) {
    const std::scoped_lock lock(m_mutex);
    const auto waiting = m_calls.find(message.envelope.call());
    if (waiting == m_calls.end())
        return;
    Call& call = *waiting->second;
    if (message.envelope.has_progress()) {
        const wire::Progress& progress = message.envelope.progress();
        if (call.m_context)
            call.m_context->progress.set(
                {fmt::format("{}: {}", m_host, progress.text()), progress.fraction() <= 1 ? progress.fraction() : -1});
        return;
    }
    call.m_reply = std::move(message);
    call.m_arrivalSeconds = m_clock.seconds();
    call.m_answered.notify_all();
    m_calls.erase(waiting);
}

void Connection::lose(const std::string& why) {
    const std::string said = m_process.end();
    const std::scoped_lock lock(m_mutex);
    m_whyLost = fmt::format("The connection to {} is lost. {}{}", m_host, why, said);
    for (const auto& [number, call] : std::exchange(m_calls, {}))
        call->m_answered.notify_all();
}

std::string Connection::whyLost() const {
    const std::scoped_lock lock(m_mutex);
    return m_whyLost;
}

Message Connection::call(Message request, RunContext* context) {
    return Call(*this, std::move(request), context).wait(context ? context->control.stopToken() : std::stop_token());
}

void Connection::release(std::uint64_t handle, bool waits) try {
    Message request;
    request.ask().set_close(handle);
    if (waits)
        call(std::move(request));
    else
        m_channel->send(std::move(request));
} catch (const std::exception&) { // A server that has gone keeps nothing.
}

double Connection::timeRoundTrip(int tries) {
    std::vector<double> seconds;
    while (std::ssize(seconds) < tries) {
        Message request;
        request.ask().set_echo(0);
        const Stopwatch clock;
        call(std::move(request));
        seconds.push_back(clock.seconds());
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
}

/// From the first reply of a train of messages to the last, which leaves out the round trip and any burst that the link
/// allows.
double Connection::timeRate(bool up) {
    constexpr int train = 6;
    constexpr double enoughSeconds = 0.25;
    for (double bytes = 4096;;) {
        const auto size = static_cast<std::uint32_t>(bytes);
        const Bytes load = noise(up ? size : 0);
        std::list<Call> calls;
        while (calls.size() < train) {
            Message request{.parts = {load}};
            request.ask().set_echo(up ? 0 : size);
            calls.emplace_back(*this, std::move(request));
        }
        std::vector<double> arrivals;
        for (Call& call : calls) {
            call.wait();
            arrivals.push_back(call.arrivalSeconds());
        }
        const auto [first, last] = std::ranges::minmax(arrivals);
        const double seconds = std::max(last - first, 1e-6);
        if (seconds >= enoughSeconds || size == mostEchoBytes)
            return (train - 1) * bytes / seconds;
        bytes = std::min<double>(bytes * std::min(1.3 * enoughSeconds / seconds, 8.0), mostEchoBytes);
    }
}

HostLink Connection::measureLink() {
    const double roundTripSeconds = timeRoundTrip(7);
    const HostLink link{timeRate(true), timeRate(false), roundTripSeconds};
    m_measured.set(link);
    return link;
}

HostLink Connection::link() const {
    constexpr double gigabit = 125e6;
    return measuredLink().value_or(HostLink{gigabit, gigabit, m_roundTripSeconds});
}

Bytes noise(std::size_t bytes) {
    static const Bytes block = [] {
        Bytes made(128 << 10); // More than zlib looks back.
        std::ranges::generate(made, [random = std::mt19937(1)]() mutable { return std::byte(random()); });
        return made;
    }();
    Bytes all;
    all.reserve(bytes);
    while (all.size() < bytes)
        all.insert(all.end(), block.begin(),
                   block.begin() + std::ptrdiff_t(std::min(block.size(), bytes - all.size())));
    return all;
}

} // namespace lamina::remote
