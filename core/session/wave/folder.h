#pragma once

#include "core/io/results/checkpoint_file.h"
#include "core/map/longitude_frame.h"
#include "core/map/products.h"
#include "core/run/task_queue.h"
#include "core/session/result_kinds.h"
#include "core/session/wave/summary.h"

#include <fstream>

namespace lamina {

// The notes on a run or an ensemble in its folder's list. Folders of format 1 have them, so they may not change.
/// Of what the first version of `setupChecksum` left out. With another, it is another scenario.
inline constexpr const char* scenarioNote = "scenario";
/// Of what the files say about themselves. A run that goes on writes all that afresh.
inline constexpr const char* labelsNote = "labels";
/// On an unfinished run that was told to overwrite, so that the same command goes on with it.
inline constexpr const char* overwritingNote = "overwriting";

/// The first two.
ResultFolder::Notes waveNotes(const WaveModel& model);

/// Takes off the list the styles that the user has saved in that folder.
void spareUsersStyles(const std::filesystem::path& folder, FileNames& names);

/// All that a run writes in that folder.
FileNames runFileNames(const std::filesystem::path& folder, const WaveModel& model, bool replay, bool checkpoints);

/// Of those, what a run that goes on needs of its earlier part.
FileNames keptOnResuming(const WaveModel& model, bool replay);

/// Throws InputError if it is in use, or holds an ensemble.
std::shared_ptr<ResultFolder> takeRunFolder(const std::filesystem::path& folder, const WaveModel& model,
                                            ResultFolder::Changed changed = ResultFolder::Changed::Refuse);

/// Writes a run's folder as the run goes; all but the gauges on another thread, so an error may surface in a later
/// call. `run.json` comes last, so a folder that has one is whole.
class WaveFolder {
public:
    struct Start {
        int step = 0;
        bool replay = false;
        bool checkpoints = false;
        bool overwrites = false;
    };

    /// Throws InputError if a file is in the way. The results of an earlier run there are removed, except what a
    /// resumed run needs: its checkpoint, and its snapshots and replay so far.
    WaveFolder(std::shared_ptr<ResultFolder> results, const WaveModel& model, Start start, Feed<std::string>& warnings);

    [[nodiscard]] const std::filesystem::path& path() const { return m_results->path(); }

    void addGauges(const wave::GaugeRows& rows);
    void addSnapshot(double seconds, std::vector<std::vector<float>> surfaces);
    void addCheckpoint(io::Checkpoint checkpoint);
    void addMap(std::size_t layer, WaveMap map, std::vector<float> values);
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

    std::shared_ptr<ResultFolder> m_results;
    const WaveModel& m_model;
    LongitudeFrame m_frame;
    bool m_resumable; ///< It has a checkpoint from after the start.
    std::ofstream m_gauges;
    std::vector<std::unique_ptr<io::CfFile>> m_snapshots; ///< By layer.
    std::vector<std::unique_ptr<io::CfFile>> m_maps;
    TaskQueue m_writing; ///< Last, so that it ends before what it uses.
};

/// Where new results are made whole while the folder still has the old, so that a failure leaves those as they were.
std::filesystem::path stagingFolder(const ResultFolder& results);

/// Puts the files of the staging folder in place of the results.
void moveStagedResults(FileNames names, ResultFolder::Notes notes, ResultFolder& results);

/// Copies a run's results over those of any run in another folder. Throws InputError or RunError.
void copyWaveResults(const std::filesystem::path& from, const std::filesystem::path& to, const WaveModel& model);

} // namespace lamina
