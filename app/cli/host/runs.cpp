#include "core/session/wave/hosted/runs.h"
#include "app/cli/command.h"
#include "core/remote/hosts.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class HostedRunCommand : public Command {
protected:
    std::vector<Option> options() override {
        return {{"HOST", &m_host, "The machine that has the run", true},
                {"RUN", &m_run, "Its name, as `host list` shows it", true}};
    }

    /// Returns what to tell the user.
    virtual std::string act(const HostedRun& run) = 0;

private:
    int run(Report report) final {
        if (!remote::isAllowed(m_host))
            remote::allowHost({m_host});
        std::vector<HostedRun> runs = hostedRuns(m_host);
        std::erase_if(runs, [this](const HostedRun& run) { return m_run.empty() || !run.id.starts_with(m_run); });
        if (runs.size() != 1)
            throw InputError(fmt::format("{0} has {1} \"{2}\". See: lamina-cli host list {0}", m_host,
                                         runs.empty() ? "no run" : "several runs that start with", m_run));
        report.text = act(runs.front()) + '\n';
        report.json = {{"host", m_host}, {"run", runs.front().id}};
        return 0;
    }

    std::string m_host;
    std::string m_run;
};

class HostStop final : public HostedRunCommand {
    std::string act(const HostedRun& run) override {
        stopHostedRun(run.host, run.id);
        return fmt::format("{} is stopping. Its results so far stay on {}.", run.title, run.host);
    }
};

class HostDiscard final : public HostedRunCommand {
    std::string act(const HostedRun& run) override {
        discardHostedRun(run.host, run.id);
        return fmt::format("{} is gone from {}.", run.title, run.host);
    }
};

class HostFetch final : public HostedRunCommand {
    std::vector<Option> options() override {
        std::vector<Option> all = HostedRunCommand::options();
        all.push_back({"--out", &m_folder, "The folder for the results", true});
        return all;
    }

    std::string act(const HostedRun& run) override {
        if (m_folder.empty())
            throw InputError("--out must name a folder.");
        runToEnd(std::make_shared<FetchResultsJob>(run.host, run.id, m_folder));
        return "The results are in " + m_folder.string();
    }

    std::filesystem::path m_folder;
};

const Registration<HostStop> hostStopCommand("host", "stop", "Stop a tsunami run there, and keep its results so far",
                                             "gpubox 3fa85f64");
const Registration<HostDiscard> hostDiscardCommand("host", "discard", "End a tsunami run there, and remove its results",
                                                   "gpubox 3fa85f64");
const Registration<HostFetch> hostFetchCommand("host", "fetch", "Move the results of a tsunami run from there to here",
                                               "gpubox 3fa85f64 --out results");

} // namespace
} // namespace lamina::cli
