#include "core/run/run_control.h"

#include <chrono>
#include <utility>

namespace lamina {

void RunControl::change(const std::function<void()>& edit) {
    const std::scoped_lock lock(m_mutex);
    edit();
    m_changed.notify_all();
}

void RunControl::pause() {
    change([this] { m_paused = true; });
}

void RunControl::resume() {
    change([this] {
        m_paused = false;
        m_steps = 0;
    });
}

void RunControl::step() {
    change([this] {
        m_paused = true;
        ++m_steps;
    });
}

void RunControl::stop() {
    m_stop.request_stop();
    change([] {});
}

void RunControl::nudge() {
    change([this] { m_nudged = true; });
}

bool RunControl::paused() const {
    const std::scoped_lock lock(m_mutex);
    return m_paused;
}

bool RunControl::stopRequested() const {
    return m_stop.stop_requested();
}

RunControl::Permit RunControl::await(const std::function<void()>& whileIdle) {
    std::unique_lock lock(m_mutex);
    m_nudged = true;
    while (!stopRequested() && m_paused && m_steps == 0) {
        if (std::exchange(m_nudged, false) && whileIdle) {
            lock.unlock();
            whileIdle();
            lock.lock();
        } else {
            m_changed.wait(lock);
        }
    }
    if (stopRequested())
        return Permit::Stop;
    if (!m_paused)
        return Permit::Run;
    --m_steps;
    return Permit::Step;
}

int RunControl::takeSteps() {
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_steps, 0);
}

void RunControl::rest(double seconds) {
    std::unique_lock lock(m_mutex);
    if (!stopRequested() && !m_paused)
        m_changed.wait_for(lock, std::chrono::duration<double>(seconds));
}

} // namespace lamina
