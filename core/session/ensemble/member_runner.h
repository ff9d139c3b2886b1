#pragma once

#include "core/run/job.h"
#include "core/session/ensemble/member.h"
#include "core/session/wave/summary.h"
#include "core/wave/ensemble/reusing_device.h"

namespace lamina {

/// The layers of an ensemble, as its members' devices keep them.
std::vector<wave::StillLayer> stillLayers(const WaveModel& baseModel);

/// How many members a device gains from running at once, where so many devices share the host.
std::size_t usualWorkers(const WaveModel& baseModel, const Device& device, std::size_t devices);

/// What the workers on one device share. The first to load may time its kernels, which others would disturb.
struct FirstLoad {
    std::mutex mutex;
    bool done = false;
};

/// Runs one member after another, on a device that reuses its memory. It belongs to a thread that the device has
/// adopted, and its arguments must outlive it.
class MemberRunner {
public:
    /// Makes a member's model, with its faults summed on that placement. Throws InputError.
    using Prepare = std::function<std::shared_ptr<const WaveModel>(const Placement&)>;

    MemberRunner(const WaveModel& baseModel, std::span<const wave::StillLayer> layers, const Device& device,
                 FirstLoad& firstLoad);

    /// Nothing if the run is to stop; with the permit for a step, it does not pause. A member that fails has an outcome
    /// too. Throws if the device has failed.
    std::optional<MemberOutcome> run(int member, const Prepare& prepare, RunContext& context,
                                     RunControl::Permit permit);

private:
    void requireSoundDevice();
    void describe(const WaveModel& model, MemberRecord& record) const;
    bool advanceToEnd(wave::Simulation& simulation, const WaveModel& model, WaveSummary& summary, RunControl& control);
    bool compute(MemberOutcome& outcome, const Prepare& prepare, RunContext& context);

    const WaveModel& m_baseModel;
    wave::ReusingDevice m_reusingDevice;
    std::vector<const Device*> m_devices;
    FirstLoad& m_firstLoad;
    RunControl::Permit m_permit = RunControl::Permit::Run;
    int m_block = 1;
};

/// Makes it a member that has failed.
void blame(MemberOutcome& outcome, const char* why);

} // namespace lamina
