#include "core/session/wave/hosted/runs.h"

#include "core/io/file/files.h"
#include "core/io/file/pending_file.h"
#include "core/remote/compression.h"
#include "core/remote/connection.h"
#include "core/session/wave/hosted/messages.h"
#include "kernels/host/user_folder.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <list>

namespace lamina {
namespace {

namespace fs = std::filesystem;
using remote::requireSound;

remote::Message watchOnce(const std::string& host, const std::string& id, bool stop) {
    remote::Message request{.parts = {pack(std::vector<WaveView>())}};
    wire::WatchRun& watch = *request.ask().mutable_watch_run();
    watch.set_run(id);
    watch.set_stop(stop);
    watch.set_gauge_rows_had(UINT64_MAX);
    remote::Message answer = remote::connectionTo(host)->call(std::move(request));
    requireSound(answer.reply().runs_size() == 1, "a reply");
    return answer;
}

/// A file of the folder's own, or of a folder in it, and none that is hidden.
bool liesWithin(const fs::path& name) {
    const auto isPlain = [](const fs::path& part) { return !part.empty() && part.native()[0] != '.'; };
    return name.native().find('\0') == std::string::npos && name.is_relative() && !name.empty() &&
           std::distance(name.begin(), name.end()) <= 2 && std::ranges::all_of(name, isPlain);
}

/// Several chunks are under way at once, of all files, so that the link never waits for a request.
void download(remote::Connection& connection, const wire::RunState& run, const fs::path& folder, RunContext& context,
              const std::function<bool()>& givesUp) {
    constexpr std::size_t mostUnderWay = 8;
    constexpr std::uint64_t chunkBytes = mostFileChunkBytes / 2;
    double totalBytes = 0;
    for (const wire::File& file : run.files())
        totalBytes += static_cast<double>(file.bytes());
    if (const auto room = static_cast<double>(fs::space(folder).available); totalBytes > room)
        throw RunError(
            fmt::format("The results take {:.0f} MB, but the disk of {} has {:.0f} MB free. They stay on {}.",
                        totalBytes / 1e6, folder.parent_path().string(), room / 1e6, connection.host()));
    std::list<remote::Connection::Call> calls;
    auto asked = run.files().begin();
    std::uint64_t askedBytes = 0;
    const auto askAhead = [&] {
        while (asked != run.files().end() && calls.size() < mostUnderWay) {
            if (askedBytes >= asked->bytes()) {
                ++asked;
                askedBytes = 0;
                continue;
            }
            remote::Message request;
            wire::ReadFile& read = *request.ask().mutable_read_file();
            read.set_run(run.run());
            read.set_name(asked->name());
            read.set_offset(askedBytes);
            read.set_bytes(static_cast<std::uint32_t>(std::min(chunkBytes, asked->bytes() - askedBytes)));
            askedBytes += chunkBytes;
            calls.emplace_back(connection, std::move(request));
        }
    };
    double doneBytes = 0;
    for (const wire::File& file : run.files()) {
        const fs::path target = folder / file.name();
        io::makeFolder(target.parent_path());
        io::PendingFile pending(target);
        for (std::uint64_t had = 0; had < file.bytes(); had += chunkBytes, calls.pop_front()) {
            if (givesUp())
                throw Cancelled();
            context.progress.set(
                {fmt::format("Fetching the results from {}, {:.1f} MB", connection.host(), totalBytes / 1e6),
                 doneBytes / totalBytes});
            askAhead();
            const Bytes chunk = remote::expand(calls.front().wait().takePart(0), chunkBytes, 1);
            requireSound(chunk.size() == std::min(chunkBytes, file.bytes() - had), "a file");
            pending.append({reinterpret_cast<const char*>(chunk.data()), chunk.size()});
            doneBytes += static_cast<double>(chunk.size());
        }
        pending.commit();
    }
}

fs::path leftRunsFolder() {
    return stateFolder() / "left";
}

} // namespace

std::vector<HostedRun> hostedRuns(const std::string& host) {
    constexpr std::array states{"running", "finished", "stopped", "failed"};
    remote::Message request;
    request.ask().mutable_list_runs();
    const remote::Message answer = remote::connectionTo(host)->call(std::move(request));
    std::vector<HostedRun> runs;
    for (const wire::RunState& run : answer.reply().runs()) {
        requireSound(remote::isDigest(run.run()) && wire::RunState::Phase_IsValid(run.phase()), "a run");
        const Progress progress{run.has_failure() ? run.failure().text() : run.progress().text(),
                                run.progress().fraction() <= 1 ? run.progress().fraction() : -1};
        runs.push_back({host, run.run(), run.title(), states.at(run.phase()), progress, run.files_size() > 0});
    }
    for (const LeftRun& left : leftRuns())
        if (left.host == host && std::ranges::count(runs, left.id, &HostedRun::id) == 0)
            forgetLeftRun(left.id);
    return runs;
}

void stopHostedRun(const std::string& host, const std::string& id) {
    watchOnce(host, id, true);
}

void discardHostedRun(const std::string& host, const std::string& id) {
    remote::Message request;
    request.ask().set_forget_run(id);
    remote::connectionTo(host)->call(std::move(request));
    forgetLeftRun(id);
}

void FetchResultsJob::run(RunContext& context) try {
    wire::RunState run = watchOnce(m_host, m_id, false).reply().runs(0);
    run.set_run(m_id);
    if (run.files().empty())
        throw InputError(run.has_failure() ? fmt::format("That run has no results. {}", run.failure().text())
                                           : "That run has not ended. Wait for it, or stop it first.");
    const ResultKind kind = waveResults();
    ResultFolder results(m_folder, kind, {});
    if (!results.files().empty())
        throw InputError(fmt::format("{} holds other results. Choose another folder.", m_folder.string()));
    fetchResults(
        *remote::connectionTo(m_host), run, results, [&](const fs::path& name) { return kind.couldBe(m_folder, name); },
        context, [&] { return context.control.stopRequested(); });
} catch (const Cancelled&) { // The control says so already.
}

void fetchResults(remote::Connection& connection, const wire::RunState& run, ResultFolder& results,
                  const std::function<bool(const fs::path&)>& mayBe, RunContext& context,
                  const std::function<bool()>& givesUp) {
    FileNames names;
    for (const wire::File& file : run.files()) {
        requireSound(liesWithin(file.name()) && mayBe(file.name()) &&
                         std::ranges::count(names, fs::path(file.name())) == 0,
                     "a file's name");
        names.emplace_back(file.name());
    }
    ResultFolder::Notes notes;
    for (const char* key : {scenarioNote, labelsNote, overwritingNote})
        if (const auto note = run.notes().find(key);
            note != run.notes().end() && std::ranges::all_of(note->second, isalnum))
            notes[key] = note->second;
    const fs::path staging = stagingFolder(results);
    const auto removeStaging = [&](void* /*nothing*/) {
        std::error_code ignored;
        fs::remove_all(staging, ignored);
    };
    removeStaging(nullptr);
    const std::shared_ptr<void> removing(nullptr, removeStaging);
    io::makeFolder(staging);
    download(connection, run, staging, context, givesUp);
    moveStagedResults(names, notes, results);
    results.synchronise(); // The host's copy is about to go.
    try {
        discardHostedRun(connection.host(), run.run());
    } catch (const RunError& error) {
        context.warnings.push(fmt::format("{} keeps its copy of the results. {}", connection.host(), error.what()));
    }
}

std::vector<LeftRun> leftRuns() {
    std::vector<LeftRun> runs;
    for (std::error_code none; const fs::directory_entry& entry : fs::directory_iterator(leftRunsFolder(), none)) {
        if (entry.path().extension() != ".json")
            continue;
        try {
            const auto json = nlohmann::json::parse(io::readFile(entry.path()));
            LeftRun run{.id = entry.path().stem()};
            json.at("host").get_to(run.host);
            json.at("title").get_to(run.title);
            run.scenario = json.at("scenario").get<std::string>();
            json.at("place").get_to(run.rules);
            runs.push_back(std::move(run));
        } catch (const std::exception&) { // The host still lists it.
        }
    }
    return runs;
}

fs::path leftRunStem(const std::string& id) {
    return leftRunsFolder() / id;
}

void noteLeftRun(const LeftRun& run) {
    const nlohmann::json json{
        {"host", run.host}, {"title", run.title}, {"scenario", run.scenario.string()}, {"place", run.rules}};
    io::writeFile(leftRunStem(run.id) += ".json", json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace));
}

/// The copy of its scenario stays, since a window may have it open.
void forgetLeftRun(const std::string& id) {
    if (std::error_code ignored; remote::isDigest(id))
        fs::remove(leftRunStem(id) += ".json", ignored);
}

} // namespace lamina
