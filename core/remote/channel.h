#pragma once

#include "core/remote/message.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace lamina::remote {

/// Messages both ways at once, and a sign of life each second. Any thread.
class Channel {
public:
    /// Both are called on a thread of the channel's: `receive` must be quick, and `ended` comes once and last.
    Channel(const Stream& stream, std::function<void(Message)> receive, std::function<void(const std::string&)> ended);

    /// Returns at once.
    void send(Message message);
    /// Drops a call's messages that have not begun to leave.
    void withdraw(std::uint64_t call);
    void close() { m_reader.request_stop(); }

private:
    void write(const Stream& stream, const std::stop_token& stop);

    std::mutex m_mutex;
    std::condition_variable_any m_queued;
    std::deque<Message> m_queue;
    std::jthread m_writer;
    std::jthread m_reader;
};

} // namespace lamina::remote
