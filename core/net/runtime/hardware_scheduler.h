#pragma once

#include "core/run/device_thread.h"
#include "core/run/timeline.h"

#include <map>
#include <optional>

namespace lamina::net {

/// What the stages of one pipeline share on each device: its turn on the hardware, and its row of the timeline.
class HardwareScheduler {
public:
    class Place {
    public:
        /// Waits until no other stage computes on any of this device's hardware.
        [[nodiscard]] std::vector<std::unique_lock<std::mutex>> takeTurn() const;

        /// Returns the seconds that `work` took. The time before it in which the device did nothing is a wait.
        /// Where the device's own events then tell how long it worked, the timeline shows that.
        double time(const std::string& label, Activity activity, const std::function<void()>& work,
                    const std::function<std::optional<double>()>& eventSeconds = {});

        /// A new thread, except on a processor: a second team of threads there would only be in the first one's way.
        [[nodiscard]] std::shared_ptr<DeviceThread> thread();

    private:
        friend HardwareScheduler;

        const Device* m_device = nullptr;
        Timeline* m_timeline = nullptr;
        std::vector<std::mutex*> m_units; ///< In one order for all devices.
        std::mutex m_mutex;               ///< Guards the next three.
        std::shared_ptr<DeviceThread> m_thread;
        int m_active = 0;
        std::optional<double> m_idleSince;
    };

    /// `timeline` may be null.
    explicit HardwareScheduler(Timeline* timeline) : m_timeline(timeline) {}

    [[nodiscard]] Place& placeOf(const Device& device);

private:
    Timeline* m_timeline;
    std::mutex m_mutex; ///< Guards the next two.
    std::map<std::string, std::mutex> m_units;
    std::map<std::string, Place> m_places;
};

} // namespace lamina::net
