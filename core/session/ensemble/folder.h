#pragma once

#include "core/map/longitude_frame.h"
#include "core/session/ensemble/report.h"

#include <fstream>

namespace lamina {

/// What to do about an earlier run in an ensemble's folder. One that has not finished goes on from its checkpoint,
/// unless it says otherwise.
enum class EarlierEnsemble {
    GoOn,      ///< Finished results of the same ensemble file are replaced, however that has changed.
    Resume,    ///< Finished results are left alone, and refused if they are of another ensemble.
    Overwrite, ///< As Discard, but for a run that this same choice left unfinished.
    Discard,
};

inline bool discards(EarlierEnsemble earlier) {
    return earlier == EarlierEnsemble::Overwrite || earlier == EarlierEnsemble::Discard;
}

/// Writes an ensemble's folder. Every call may throw RunError.
class EnsembleFolder {
public:
    /// Takes the folder, and changes nothing there. Throws InputError if it is in use, or has results that must stay.
    EnsembleFolder(const std::filesystem::path& folder, const EnsembleModel& model,
                   const MemberFingerprints& fingerprints, RunningStatistics& running, EarlierEnsemble earlier);

    /// The text of the folder's report, if there is nothing left to do.
    [[nodiscard]] const std::string& finishedReport() const { return m_finishedReport; }
    /// Gives the running statistics what an unfinished run there has done, and removes the other results of earlier
    /// runs. Throws InputError if that is of another ensemble, or a file is in the way.
    void start();

    /// Before the member is added to the running statistics. Any thread.
    void record(MemberRecord member);
    // One thread at a time.
    void checkpoint() const;
    /// Only `ensemble.json`, so that progress can be seen from elsewhere.
    void report(const EnsembleSummary& summary);
    /// The maps and tables, and then the report, whose text it returns. Once every member has finished, the checkpoint
    /// goes.
    std::string finish(EnsembleSummary& summary);

private:
    void writeMap(std::size_t layer, const io::MapQuantity& quantity, std::span<const float> values) const;
    [[nodiscard]] std::optional<MemberRecord> recorded(int member);
    void writeMembers();
    void writeCurves(const HazardCurves& curves) const;

    std::filesystem::path m_folder;
    const EnsembleModel& m_model;
    const MemberFingerprints& m_fingerprints;
    RunningStatistics& m_running;
    EarlierEnsemble m_earlier;
    ResultFolder m_results;
    ResultFolder::Notes m_notes;
    LongitudeFrame m_frame;
    bool m_resumes = false;
    std::string m_finishedReport;
    std::size_t m_slotBytes;
    std::string m_checksum;
    std::mutex m_mutex;
    std::fstream m_records; ///< A slot for each member, so that none is kept in memory.
};

/// Of all that decides an ensemble's results.
std::string ensembleChecksum(const EnsembleModel& model, const MemberFingerprints& fingerprints,
                             const RunningStatistics& running, int version = checksumVersion);

/// In any version.
bool isEnsembleChecksum(const std::string& stored, const EnsembleModel& model, const MemberFingerprints& fingerprints,
                        const RunningStatistics& running);

} // namespace lamina
