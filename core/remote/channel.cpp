#include "core/remote/channel.h"

namespace lamina::remote {

Channel::Channel(const Stream& stream, std::function<void(Message)> receive,
                 std::function<void(const std::string&)> ended)
    : m_writer([this, &stream](const std::stop_token& stop) { write(stream, stop); }),
      m_reader([this, &stream, receive = std::move(receive), ended = std::move(ended)](const std::stop_token& stop) {
          try {
              while (!stop.stop_requested())
                  if (Message message = stream.receive(stop); message.envelope.content_case() != 0)
                      receive(std::move(message));
              throw LinkLost("It was closed.");
          } catch (const std::exception& error) {
              m_writer.request_stop();
              ended(error.what());
          }
      }) {}

void Channel::send(Message message) {
    const std::scoped_lock lock(m_mutex);
    m_queue.push_back(std::move(message));
    m_queued.notify_one();
}

void Channel::withdraw(std::uint64_t call) {
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_queue, [call](const Message& message) { return message.envelope.call() == call; });
}

void Channel::write(const Stream& stream, const std::stop_token& stop) try {
    while (!stop.stop_requested()) {
        Message message;
        if (std::unique_lock lock(m_mutex);
            m_queued.wait_for(lock, stop, std::chrono::seconds(1), [this] { return !m_queue.empty(); })) {
            message = std::move(m_queue.front());
            m_queue.pop_front();
        }
        stream.send(message, stop);
    }
} catch (const LinkLost&) { // The other end then hears nothing and leaves, which the reader sees.
}

} // namespace lamina::remote
