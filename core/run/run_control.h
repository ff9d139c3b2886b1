#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>

namespace lamina {

/// Thrown out of work that has no result to give when the control says stop.
struct Cancelled : std::exception {};

/// Pause, step and stop, between the thread that asks and the worker that obeys.
class RunControl {
public:
    enum class Permit {
        Run,  ///< Go on, by as much work as suits.
        Step, ///< Do one unit (a batch, a frame of the wave), show it, and ask again.
        Stop,
    };

    void pause();
    void resume();
    /// Pauses, and lets one more unit of work through.
    void step();
    void stop();
    /// Makes a paused worker call its `whileIdle`, after a change in what is watched.
    void nudge();

    [[nodiscard]] bool paused() const;
    [[nodiscard]] bool stopRequested() const;
    /// For work that cannot ask, and must be told.
    [[nodiscard]] std::stop_token stopToken() const { return m_stop.get_token(); }

    /// Worker, between units of work. Blocks while paused, calling `whileIdle` at first and on each nudge.
    [[nodiscard]] Permit await(const std::function<void()>& whileIdle = {});

    /// Worker that passes requests on, in place of `await`: the steps asked for since its last call.
    [[nodiscard]] int takeSteps();

    /// Worker. Sleeps to hold a playback speed, but no longer than until the next request.
    void rest(double seconds);

private:
    void change(const std::function<void()>& edit);

    mutable std::mutex m_mutex;
    std::condition_variable m_changed;
    bool m_paused = false;
    std::stop_source m_stop;
    bool m_nudged = false;
    int m_steps = 0;
};

} // namespace lamina
