#pragma once

#include "core/io/checkpoint_file.h"
#include "core/map/wave_products.h"
#include "core/run/task_queue.h"
#include "core/session/wave_summary.h"

#include <fstream>

namespace lamina {

/// Writes a run's folder as the run goes; all but the gauges on another thread, so an error may surface in a later
/// call. `run.json` comes last, so a folder that has one is whole.
class WaveFolder {
public:
    /// Throws InputError if the folder cannot be made. The results of an earlier run there are removed, except what a
    /// run resumed at `step` needs: its checkpoint and its snapshots so far.
    WaveFolder(std::filesystem::path folder, const WaveModel& model, int step, Feed<std::string>& warnings);

    void addGauges(const wave::GaugeRows& rows);
    void addSnapshot(double seconds, std::vector<std::vector<float>> surfaces);
    void addCheckpoint(io::Checkpoint checkpoint);
    void addMap(std::size_t layer, io::MapQuantity quantity, std::vector<float> values);
    void addInundation(std::size_t layer, wave::Inundation inundation);
    /// Waits for all that was added.
    void flush();
    /// A run that has reached its end loses its checkpoint.
    void finish(const WaveSummary& summary);

private:
    [[nodiscard]] std::filesystem::path fileOf(std::size_t layer, const std::string& name) const;
    [[nodiscard]] std::unique_ptr<io::CfFile> startSnapshots(std::size_t layer,
                                                             const std::filesystem::path& file) const;
    void keepSnapshots(std::size_t count, Feed<std::string>& warnings);
    void checkGauges();

    std::filesystem::path m_folder;
    const WaveModel& m_model;
    std::ofstream m_gauges;
    std::vector<std::unique_ptr<io::CfFile>> m_snapshots; ///< By layer.
    std::vector<std::unique_ptr<io::CfFile>> m_maps;
    TaskQueue m_writing; ///< Last, so that it ends before what it uses.
};

/// What a folder holds of an earlier run of the same set-up.
struct EarlierRun {
    std::optional<io::Checkpoint> checkpoint;
    std::string finishedReport; ///< The text of its `run.json`, if it reached its end.
};

/// Throws InputError if the folder holds a run of another set-up, or a damaged checkpoint.
EarlierRun findEarlierRun(const std::filesystem::path& folder, const WaveModel& model);

/// Whether the folder has the whole results of this set-up. Throws InputError if it has those of another.
bool holdsFinishedRun(const std::filesystem::path& folder, const WaveModel& model);

/// Where a run is written whose folder has whole results already, so that a failure leaves those as they were.
class RepeatedRun {
public:
    explicit RepeatedRun(std::filesystem::path results);
    RepeatedRun(const RepeatedRun&) = delete;
    RepeatedRun& operator=(const RepeatedRun&) = delete;
    ~RepeatedRun();

    [[nodiscard]] const std::filesystem::path& folder() const { return m_folder; }
    /// Puts the new results in place of the old.
    void commit(const WaveModel& model) const;

private:
    std::filesystem::path m_results;
    std::filesystem::path m_folder;
};

/// Copies a run's results over those in another folder. Throws InputError or RunError.
void copyWaveResults(const std::filesystem::path& from, const std::filesystem::path& to, const WaveModel& model);

} // namespace lamina
