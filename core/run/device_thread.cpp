#include "core/run/device_thread.h"

#include "core/run/stopwatch.h"

namespace lamina {
namespace {

constexpr double lingerSeconds = 3e-3;

} // namespace

DeviceThread::DeviceThread(const Device& device)
    : m_device(device), m_thread([this](const std::stop_token& stop) { serve(stop); }) {}

void DeviceThread::adopt() {
    if (!m_adopted)
        m_device.adoptThread();
    m_adopted = true;
}

void DeviceThread::post(std::function<void()> task, std::function<void(std::exception_ptr)> failed) {
    enqueue([this, task = std::move(task), failed = std::move(failed)] {
        try {
            adopt();
            task();
        } catch (...) {
            failed(std::current_exception());
        }
    });
}

void DeviceThread::enqueue(std::function<void()> task) {
    const std::scoped_lock lock(m_mutex);
    m_tasks.push_back(std::move(task));
    ++m_queued;
    m_posted.notify_one();
}

void DeviceThread::serve(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    while (m_posted.wait(lock, stop, [this] { return !m_tasks.empty(); }) && !stop.stop_requested()) {
        auto task = std::move(m_tasks.front());
        m_tasks.pop_front();
        --m_queued;
        lock.unlock();
        task();
        task = nullptr;
        // A core that sleeps between batches comes back slow, and holds up its whole team.
        for (const Stopwatch idle; m_device.info().capabilities.usesThreadTeam &&
                                   m_device.info().capabilities.usesHostMemory && m_queued == 0 &&
                                   idle.seconds() < lingerSeconds && !stop.stop_requested();)
            std::this_thread::yield();
        lock.lock();
    }
}

} // namespace lamina
