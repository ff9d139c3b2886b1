#pragma once

#include "core/run/job.h"
#include "core/run/mailbox.h"
#include "core/session/wave/folder.h"

#include <atomic>
#include <map>

namespace lamina {

struct WaveSettings {
    Placement placement;                      ///< Empty for `auto`.
    std::shared_ptr<ResultFolder> results;    ///< Null for none. An earlier run there is replaced.
    bool watched = false;                     ///< Makes frames, feeds gauges, and keeps the last fields.
    bool checkpoints = false;                 ///< In the folder, so that the run can be resumed.
    std::optional<io::Checkpoint> resumeFrom; ///< Of that folder, and checked against the model.
    int replayFrames = 0;                     ///< In the folder, about. Zero for no replay.
    bool keepsMaps = true;                    ///< If watched. Otherwise the last fields are the surface alone.
    bool overwrites = false;                  ///< To be noted there while the run is unfinished.
    std::string host;                         ///< What the client of this run calls this machine, if it has one.
};

struct WaveFrame {
    struct Patch {
        WaveView view;
        std::vector<float> values; ///< None for a layer that is not shown.
    };
    double seconds = 0;
    std::vector<Patch> layers; ///< As the views.
};

/// The surface and the maps at the end of a run, with NaN where there was no water. Arrivals are of the first
/// threshold.
struct WaveFields {
    double seconds = 0;
    std::vector<std::map<WaveField, std::vector<float>>> layers;
};

/// Whether a view lies in a layer, and is of a field that a run keeps there.
bool canShow(const WaveModel& model, std::size_t layer, const WaveView& view);

/// Steps a wave, here or on the host that its placement names, for a WaveRunJob or with no folder. Every member but
/// `run` is for the viewer's thread.
class WaveJob final : public Job {
public:
    /// Throws InputError if the model cannot run. Of several ranks, the leader runs the job while the others are in
    /// serveWave.
    WaveJob(std::shared_ptr<const WaveModel> model, WaveSettings settings, Cluster& cluster = soleProcess());

    /// A run that is stopped still writes its results so far.
    void run(RunContext& context) override;

    /// What the frames show: a view of each layer, an empty one for nothing, and perhaps further such sets. While
    /// paused, nudge the control after a change.
    Latest<std::vector<WaveView>> views;
    /// Simulated seconds to a real second; zero for as fast as the device goes.
    std::atomic<double> playbackSpeed = 0;
    /// Set before it is stopped, this spares the run the writing of results that nobody will see.
    std::atomic<bool> abandoned = false;
    /// Set, it ends the job, and leaves a run that is on a host to go on there.
    std::atomic<bool> leftToHost = false;
    /// Set, it brings the next checkpoint forward to now.
    std::atomic<bool> checkpointWanted = false;

    std::atomic<bool> isOnHost = false; ///< From when it would go on there without this process.
    Mailbox<WaveFrame> frames;
    Feed<wave::GaugeRows> gaugeRows; ///< Every step once, in order, from step 0.
    /// Set when the run ends, unless it fails or is on a host.
    Latest<std::shared_ptr<const WaveFields>> fields;
    Latest<WaveSummary> summary;
    /// Of the steps so far.
    Latest<Performance> measured;

private:
    class Worker;

    std::shared_ptr<const WaveModel> m_model;
    WaveSettings m_settings;
    Cluster& m_cluster;
};

} // namespace lamina
