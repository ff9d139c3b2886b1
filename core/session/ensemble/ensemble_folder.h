#pragma once

#include "core/session/ensemble/ensemble_report.h"

#include <fstream>

namespace lamina {

/// Writes an ensemble's folder. Every call may throw RunError.
class EnsembleFolder {
public:
    /// Gives the tally what an unfinished run there has done, unless it is to `restart`, and removes the other results
    /// of earlier runs. Throws InputError if that is of another ensemble, or the folder cannot be used.
    EnsembleFolder(std::filesystem::path folder, const EnsembleModel& model, const MemberPrints& prints, Tally& tally,
                   bool restart);

    /// Before the member is added to the tally. Any thread.
    void record(MemberRecord member);
    // One thread at a time.
    void checkpoint() const;
    /// Only `ensemble.json`, so that progress can be seen from elsewhere.
    void report(const EnsembleSummary& summary);
    /// The maps and tables, and then the report, whose text it returns. Once every member has finished, the checkpoint
    /// goes.
    std::string finish(EnsembleSummary& summary);

private:
    [[nodiscard]] std::filesystem::path mapFile(std::size_t layer, const std::string& name) const;
    void clear(bool keepState) const;
    [[nodiscard]] std::optional<MemberRecord> recorded(int member);
    void writeMembers();
    void writeCurves(const HazardCurves& curves) const;

    std::filesystem::path m_folder;
    const EnsembleModel& m_model;
    const MemberPrints& m_prints;
    const Tally& m_tally;
    std::size_t m_slotBytes;
    std::string m_checksum;
    std::mutex m_mutex;
    std::fstream m_records; ///< A slot for each member, so that none is kept in memory.
};

/// Of all that decides an ensemble's results.
std::string ensembleChecksum(const EnsembleModel& model, const MemberPrints& prints, const Tally& tally);

} // namespace lamina
