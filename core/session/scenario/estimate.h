#pragma once

#include "core/io/results/replay_file.h"
#include "core/session/scenario/prepare.h"

namespace lamina {

/// What a run of a model will take.
struct WaveEstimate {
    std::uint64_t deviceBytes = 0;   ///< Of all layers, wherever they are placed.
    std::uint64_t hostBytes = 0;     ///< The program, the model, and the copies that are being written.
    std::uint64_t diskBytes = 0;     ///< Of the results before compression, and so at most.
    std::uint64_t snapshotBytes = 0; ///< The part of that which is snapshots.

    [[nodiscard]] std::uint64_t memoryBytes() const { return deviceBytes + hostBytes; }
};

/// The model must have steps. By default, the replay is that of `wave run`.
WaveEstimate estimateWave(const WaveModel& model, int replayFrames = io::usualReplayFrames);

struct WaveTimeEstimate {
    double seconds = 0; ///< Of computing alone.
    std::vector<std::string> devices;
    bool timedWhileBusy = false;
};

/// Times the devices that are new to this machine's cache, for about a second each. Throws InputError for one that is
/// missing.
WaveTimeEstimate estimateWaveTime(const WaveModel& model, const Placement& placement);

/// The model with none of the terms that take time, and the steps that it would then have.
WaveModel withLongWaves(WaveModel model);

/// "640 kB", "1.2 GB".
std::string roughBytes(std::uint64_t bytes);
/// "under a second", "about 40 s", "about 1 h 20 min".
std::string roughDuration(double seconds);

} // namespace lamina
