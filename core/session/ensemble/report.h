#pragma once

// An ensemble's `ensemble.json`.

#include "core/session/ensemble/running_statistics.h"
#include "core/session/result_kinds.h"

namespace lamina {

inline constexpr const char* ensembleReliefName = "relief";
inline constexpr const char* ensembleLowlandName = "dry_lowland";

/// How far an ensemble has come.
struct EnsembleSummary {
    struct Worker {
        int rank = 0;
        std::string device;
        int members = 0;
        int loads = 0;
    };
    struct Failure {
        int member = 0; ///< From 1.
        std::string name;
        std::string error;
    };
    static constexpr std::size_t mostFailuresKept = 100;

    std::string status = "running"; ///< Or `finished`, `stopped` or `failed`.
    std::string error;
    int members = 0;
    int finished = 0;
    int skipped = 0; ///< Of those, how many an earlier run had finished.
    int failed = 0;
    int ranks = 1;
    std::vector<Failure> failures; ///< The lowest numbers, in order.
    std::vector<Worker> workers;   ///< One for each device of each rank.
    double memberSeconds = 0;      ///< From the start of the first to the end of the last.
    double writeSeconds = 0;       ///< After that.
    double sourceSeconds = 0;      ///< These are summed over members, which overlap.
    double waveSeconds = 0;
    double statisticsSeconds = 0;
    double checkpointSeconds = 0;
};

/// The text of the report. It lists the maps and the gauges' hazard once the run has ended.
std::string describeEnsemble(const EnsembleModel& model, const RunningStatistics& running,
                             const EnsembleSummary& summary, const std::string& checksum);

/// What a folder's report says of which ensemble it is.
struct ReportedEnsemble {
    std::string text;
    std::string checksum;
    std::filesystem::path file;
    bool whole = false; ///< Every member has finished.
};

/// Nothing if the report is damaged. Throws InputError for a later format.
std::optional<ReportedEnsemble> readReportedEnsemble(const std::filesystem::path& folder);

/// What a row of `members.csv` says of a member, apart from its gauges.
struct MemberRow {
    std::string name;
    std::string status = "waiting";
    MemberRecord::Figures figures;
    std::string device;
    std::string message;
};

/// An ensemble that has ended or is running elsewhere, from its folder alone.
struct StoredEnsemble {
    std::filesystem::path folder;
    std::filesystem::path file; ///< That it was run from, where it was run.
    std::string title;
    std::string checksum;
    std::shared_ptr<const WaveModel> model; ///< It can be shown, but not run.
    EnsembleSummary summary;
    std::vector<std::vector<io::MapQuantity>> maps; ///< By layer.
    HazardCurves curves;

    /// Empty if the layer has no map of that name. Throws InputError.
    [[nodiscard]] std::vector<float> map(std::size_t layer, const std::string& name) const;
    /// None while it is running.
    [[nodiscard]] std::vector<MemberRow> members() const;
};

/// Whether it is an `ensemble.json`, or a folder that has one.
bool isStoredEnsemble(const std::filesystem::path& path);

/// Takes either. With a `model` of its layers, their relief is not read again. Throws InputError.
StoredEnsemble openStoredEnsemble(const std::filesystem::path& path, std::shared_ptr<const WaveModel> model = {});

} // namespace lamina
