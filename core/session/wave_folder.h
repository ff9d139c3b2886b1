#pragma once

#include "core/io/grid_writer.h"
#include "core/session/wave_summary.h"

#include <fstream>
#include <future>

namespace lamina {

/// The fields at the end of a run, over the whole layer, with NaN for land and for water never reached.
struct WaveFields {
    double seconds = 0;
    std::vector<float> surface;
    std::vector<float> maxHeight;
    std::vector<float> arrivalSeconds;
};

/// Writes a run's folder as the run goes. `run.json` comes last, so a folder that has one is whole.
class WaveFolder {
public:
    /// Throws InputError if the folder cannot be made. The results of an earlier run there are removed.
    WaveFolder(std::filesystem::path folder, const WaveModel& model);

    void addGauges(const wave::GaugeRows& rows);
    /// Compresses on another thread, and waits only for the snapshot before.
    void addSnapshot(double seconds, std::vector<float> surface);
    void addMaps(const WaveFields& fields);
    void finish(const WaveSummary& summary);

private:
    void checkGauges();

    std::filesystem::path m_folder;
    const WaveModel& m_model;
    std::ofstream m_gauges;
    std::optional<io::SnapshotFile> m_snapshots;
    std::future<void> m_writing; ///< Last, so that it ends before what it uses.
};

/// Copies a run's results over those in another folder. Throws InputError or RunError.
void copyWaveResults(const std::filesystem::path& from, const std::filesystem::path& to, const WaveModel& model);

} // namespace lamina
