#pragma once

#include <deque>
#include <functional>
#include <future>
#include <utility>

namespace lamina {

/// Runs tasks in order, off the thread that posts them. After one throws, no other runs. Destruction waits for them.
class TaskQueue {
public:
    /// The tasks that wait may hold this much memory between them, or more if there is only one.
    explicit TaskQueue(std::size_t mostBytes) : m_mostBytes(mostBytes) {}

    /// Waits only while the queue is full. Throws what an earlier task threw.
    void post(std::size_t bytes, std::function<void()> task) {
        const auto isDone = [](const Posted& posted) {
            return posted.done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        };
        while (!m_tasks.empty() &&
               (isDone(m_tasks.front()) || m_bytes + bytes > m_mostBytes || m_tasks.size() >= mostTasks))
            finishFirst();
        std::shared_future<void> before = m_tasks.empty() ? std::shared_future<void>() : m_tasks.back().done;
        m_tasks.push_back({bytes, std::async(std::launch::async, [before, task = std::move(task)]() mutable {
                               // The future keeps this function, which must not keep its data or every task before it.
                               if (before.valid())
                                   std::exchange(before, {}).get();
                               std::exchange(task, {})();
                           })});
        m_bytes += bytes;
    }

    /// Throws what a task threw.
    void drain() {
        while (!m_tasks.empty())
            finishFirst();
    }

private:
    /// Each has a thread.
    static constexpr std::size_t mostTasks = 32;

    struct Posted {
        std::size_t bytes;
        std::shared_future<void> done;
    };

    void finishFirst() {
        m_tasks.front().done.get();
        m_bytes -= m_tasks.front().bytes;
        m_tasks.pop_front();
    }

    std::size_t m_mostBytes;
    std::size_t m_bytes = 0;
    std::deque<Posted> m_tasks;
};

} // namespace lamina
