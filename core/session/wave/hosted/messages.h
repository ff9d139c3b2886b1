#pragma once

// What a run on a host and its watcher tell each other, beside protocol.proto.

#include "core/session/wave/job.h"

namespace lamina {

/// In a run's parcel, before its model.
struct HostedJob {
    std::string host; ///< As its client calls it.
    Placement placement;
    int replayFrames = 0;
    bool checkpoints = false;
    bool overwrites = false;
    std::map<std::string, std::string> files; ///< By name, those of a run that is to go on.
    ResultFolder::Notes notes;                ///< Of their folder.
};

/// Since what the watcher has had.
struct RunNews {
    std::vector<LayerCost> costs;
    Performance measured;
    wave::GaugeRows gauges;
    bool hasMoreGauges = false;
    std::vector<std::string> warnings;
    std::vector<Span> spans;
    std::size_t spansHad = 0;
    double clockSeconds = 0; ///< Of the run's timeline.
    WaveSummary summary;     ///< With no status until it has ended.
};

inline constexpr std::uint32_t mostFileChunkBytes = 2 << 20;

/// In half precision, and compressed.
Bytes packFrame(const WaveFrame& frame);
/// Throws RunError unless its views lie in the model's layers.
WaveFrame unpackFrame(Bytes packed, const WaveModel& model);

/// Throws RunError unless it is of that model.
void requireNewsOf(const WaveModel& model, const RunNews& news);

} // namespace lamina
