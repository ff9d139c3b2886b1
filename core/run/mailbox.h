#pragma once

#include <mutex>
#include <utility>

namespace lamina {

/// Holds the newest frame only. Frames circulate by swapping, so steady running allocates nothing.
template <class Frame> class Mailbox {
public:
    /// Worker thread. Leaves a spare in `frame`.
    void publish(Frame& frame) {
        const std::scoped_lock lock(m_mutex);
        std::swap(frame, m_newest);
        m_unread = true;
    }

    /// Worker thread. False while the last frame lies unread, so that a run nobody watches makes no more.
    [[nodiscard]] bool wanted() const {
        const std::scoped_lock lock(m_mutex);
        return !m_unread;
    }

    /// Viewer's thread. Returns false, with `frame` untouched, when nothing new has arrived.
    [[nodiscard]] bool take(Frame& frame) {
        const std::scoped_lock lock(m_mutex);
        if (m_unread)
            std::swap(frame, m_newest);
        return std::exchange(m_unread, false);
    }

private:
    mutable std::mutex m_mutex;
    Frame m_newest;
    bool m_unread = false;
};

} // namespace lamina
