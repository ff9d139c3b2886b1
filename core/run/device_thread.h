#pragma once

#include "kernels/api/device.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <thread>

namespace lamina {

/// The thread that owns a stage on a device. Tasks run in order; those still queued at destruction are dropped.
class DeviceThread {
public:
    explicit DeviceThread(const Device& device);

    /// The future gives what the task returns or throws.
    template <class Task> auto post(Task task) {
        auto packaged = std::make_shared<std::packaged_task<std::invoke_result_t<Task>()>>(
            [this, task = std::move(task)]() mutable {
                adopt();
                return task();
            });
        auto future = packaged->get_future();
        enqueue([packaged] { (*packaged)(); });
        return future;
    }

    /// For a task that nobody waits for. `failed` is called on this thread with what it throws.
    void post(std::function<void()> task, std::function<void(std::exception_ptr)> failed);

private:
    void adopt();
    void enqueue(std::function<void()> task);
    void serve(const std::stop_token& stop);

    const Device& m_device;
    bool m_adopted = false;
    std::mutex m_mutex;
    std::condition_variable_any m_posted;
    std::deque<std::function<void()>> m_tasks;
    std::atomic<std::size_t> m_queued = 0; ///< Their number, to be read without the lock.
    std::jthread m_thread;
};

} // namespace lamina
