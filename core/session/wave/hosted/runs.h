#pragma once

// The tsunami runs that a host has, going or ended. These connect, and throw InputError or RunError.

#include "core/run/job.h"
#include "core/session/result_folder.h"

namespace lamina {

namespace remote {
class Connection;
}
namespace wire {
class RunState;
}

struct HostedRun {
    std::string host;
    std::string id;
    std::string title;
    std::string state; ///< `running`, `finished`, `stopped` or `failed`.
    Progress progress; ///< Or why it failed.
    bool hasResults = false;
};

std::vector<HostedRun> hostedRuns(const std::string& host);
/// It then writes its results so far.
void stopHostedRun(const std::string& host, const std::string& id);
/// Ends it, and removes all that the host has of it.
void discardHostedRun(const std::string& host, const std::string& id);

/// Moves the results of a run that has ended to a folder that has none.
class FetchResultsJob final : public Job {
public:
    FetchResultsJob(std::string host, std::string id, std::filesystem::path folder)
        : m_host(std::move(host)), m_id(std::move(id)), m_folder(std::move(folder)) {}

    void run(RunContext& context) override;

private:
    std::string m_host;
    std::string m_id;
    std::filesystem::path m_folder;
};

/// Puts a run's files in place of the results once all have come, and then has the host discard it. `mayBe` says which
/// names the host may give. It throws Cancelled if `givesUp` says so.
void fetchResults(remote::Connection& connection, const wire::RunState& run, ResultFolder& results,
                  const std::function<bool(const std::filesystem::path&)>& mayBe, RunContext& context,
                  const std::function<bool()>& givesUp);

/// A run that a window has started, and not yet fetched: what another needs to watch it again.
struct LeftRun {
    std::string host;
    std::string id;
    std::string title;
    std::filesystem::path scenario; ///< Its own file, or a copy if it differs from that.
    std::vector<std::string> rules;
};

/// From this machine's notes. It connects to nothing.
std::vector<LeftRun> leftRuns();
/// The folder for a copy of a run's scenario. With `.json` added, it is the file of the notes.
std::filesystem::path leftRunStem(const std::string& id);
void noteLeftRun(const LeftRun& run);
void forgetLeftRun(const std::string& id);

} // namespace lamina
