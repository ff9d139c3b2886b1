#pragma once

#include "core/run/job.h"
#include "core/session/ensemble/member_runner.h"
#include "core/session/ensemble/model.h"

#include <atomic>
#include <list>
#include <thread>

namespace lamina {

/// Those named; or for none, every GPU that `auto` prefers with room for a member (on one of several ranks, the first),
/// or else the processor. Throws InputError.
std::vector<const Device*> ensembleDevices(const std::vector<std::string>& names, bool oneOfSeveralRanks,
                                           const WaveModel& layers, Feed<std::string>& warnings);

/// A process's workers. Each has a thread and a device that reuses its memory, and runs one member after another until
/// the queue has no more. A GPU has several, so that it computes while the host makes other members' sources and
/// statistics. A device of another machine has its workers there.
class MemberWorkers {
public:
    /// Starts them. `perDevice` is zero for as many as suit each device.
    MemberWorkers(const EnsembleModel& model, const std::vector<const Device*>& devices, int perDevice,
                  MemberQueue& queue, RunContext& context);
    /// Stops the run if they are still at work, and waits for them.
    ~MemberWorkers();

    [[nodiscard]] bool working() const { return m_working > 0; }
    /// Why the work cannot go on, through no fault of a member; empty if it can. A failure stops the run.
    [[nodiscard]] std::string failure() const { return m_failure.get(); }

private:
    void work(const Device& device, FirstLoad& firstLoad);

    const EnsembleModel& m_model;
    MemberQueue& m_queue;
    RunContext& m_context;
    std::vector<wave::StillLayer> m_layers;
    std::list<FirstLoad> m_firstLoads; ///< By device.
    std::atomic<int> m_working = 0;
    Latest<std::string> m_failure;
    std::vector<std::jthread> m_threads; ///< Last, so that they end before what they use.
};

} // namespace lamina
