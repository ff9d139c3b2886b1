#pragma once

#include <deque>
#include <functional>
#include <future>
#include <utility>

namespace lamina {

/// Runs tasks in order, off the thread that posts them. After one throws, no other runs. Destruction waits for them.
class TaskQueue {
public:
    explicit TaskQueue(std::size_t mostWaiting) : m_mostWaiting(mostWaiting) {}

    /// Waits only while the queue is full. Throws what an earlier task threw.
    void post(std::function<void()> task) {
        waitUntil(m_mostWaiting - 1);
        const std::shared_future<void> before = m_tasks.empty() ? std::shared_future<void>() : m_tasks.back();
        m_tasks.push_back(std::async(std::launch::async, [before = before, task = std::move(task)]() mutable {
            // The future keeps this function, which must not keep its data or every task before it.
            if (before.valid())
                std::exchange(before, {}).get();
            std::exchange(task, {})();
        }));
    }

    /// Throws what a task threw.
    void drain() { waitUntil(0); }

private:
    void waitUntil(std::size_t count) {
        for (; m_tasks.size() > count; m_tasks.pop_front())
            m_tasks.front().get();
    }

    std::size_t m_mostWaiting;
    std::deque<std::shared_future<void>> m_tasks;
};

} // namespace lamina
