#pragma once

#include "core/run/device_thread.h"
#include "core/session/ensemble/member_runner.h"
#include "core/session/server/call.h"

#include <list>

namespace lamina::server {

/// The workers that run a client's members on one device. Any thread.
class ServedMembers final : public Held {
public:
    explicit ServedMembers(const wire::StartMembers& asked);
    ~ServedMembers() override;

    [[nodiscard]] std::size_t workers() const { return m_workers.size(); }
    /// Waits for a worker.
    Message run(Call& call);

private:
    struct Worker {
        explicit Worker(const Device& device) : thread(device) {}

        std::optional<MemberRunner> runner; ///< The thread's.
        DeviceThread thread;
    };

    std::optional<MemberOutcome> runOn(Worker& worker, Call& call);

    const Device& m_device;
    std::shared_ptr<const WaveModel> m_baseModel;
    std::vector<wave::StillLayer> m_layers;
    FirstLoad m_firstLoad;
    std::list<Worker> m_workers;
    std::mutex m_mutex;
    std::vector<Worker*> m_idle;
    std::condition_variable m_freed;
};

} // namespace lamina::server
