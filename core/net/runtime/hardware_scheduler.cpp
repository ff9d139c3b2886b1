#include "core/net/runtime/hardware_scheduler.h"

#include "core/plan/pipeline_balance.h"

#include <algorithm>
#include <cmath>

namespace lamina::net {

std::vector<std::unique_lock<std::mutex>> HardwareScheduler::Place::takeTurn() const {
    std::vector<std::unique_lock<std::mutex>> locks;
    for (std::mutex* unit : m_units)
        locks.emplace_back(*unit);
    return locks;
}

double HardwareScheduler::Place::time(const std::string& label, Activity activity, const std::function<void()>& work,
                                      const std::function<std::optional<double>()>& eventSeconds) {
    if (!m_timeline) {
        const Stopwatch clock;
        work();
        return clock.seconds();
    }
    const std::string& id = m_device->info().id;
    std::unique_lock lock(m_mutex);
    const double start = m_timeline->now();
    constexpr double shortestWait = 20e-6;
    if (m_active++ == 0 && m_idleSince && start - *m_idleSince > shortestWait)
        m_timeline->record({id, label, Activity::Wait, *m_idleSince, start});
    lock.unlock();
    work();
    lock.lock();
    --m_active;
    m_idleSince = m_timeline->now();
    const double worked = (eventSeconds ? eventSeconds() : std::nullopt).value_or(INFINITY);
    m_timeline->record({id, label, activity, std::max(start, *m_idleSince - worked), *m_idleSince});
    return *m_idleSince - start;
}

std::shared_ptr<DeviceThread> HardwareScheduler::Place::thread() {
    const std::scoped_lock lock(m_mutex);
    if (!m_thread || !m_device->info().capabilities.usesThreadTeam)
        m_thread = std::make_shared<DeviceThread>(*m_device);
    return m_thread;
}

HardwareScheduler::Place& HardwareScheduler::placeOf(const Device& device) {
    const std::scoped_lock lock(m_mutex);
    Place& place = m_places[device.info().id];
    if (!place.m_device) {
        place.m_device = &device;
        place.m_timeline = m_timeline;
        for (const std::string& unit : hardwareUnits(device.info()))
            place.m_units.push_back(&m_units[unit]);
        std::ranges::sort(place.m_units);
    }
    return place;
}

} // namespace lamina::net
