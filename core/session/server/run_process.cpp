#include "core/io/file/files.h"
#include "core/remote/local_socket.h"
#include "core/run/run.h"
#include "core/session/scenario/setup_checksum.h"
#include "core/session/server/piece_store.h"
#include "core/session/server/run_folder.h"
#include "core/session/server/server.h"
#include "core/session/wave/hosted/packed_model.h"

#include <fmt/core.h>
#include <unistd.h>

namespace lamina::server {
namespace {

namespace fs = std::filesystem;

/// After so long with no watcher, a run goes on at full speed, paused or not.
constexpr double unwatchedSeconds = 15;
/// How long a run that cannot store its outcome waits to tell it.
constexpr double untoldSeconds = 5;
constexpr std::size_t mostSpansTold = 64;

/// Puts a client's unfinished run in the folder, unless that has its own from a process that was killed.
std::optional<io::Checkpoint> checkpointIn(ResultFolder& results, const HostedJob& job, const WaveModel& model) {
    const fs::path file = results.path() / checkpointName;
    io::recoverCheckpoint(file);
    if (!exists(file) && !job.files.empty()) {
        const FileNames known = keptOnResuming(model, true);
        FileNames names;
        for (const auto& [name, content] : job.files)
            requireSound(std::ranges::count(known, names.emplace_back(name)) > 0, "a file's name");
        results.start(names, job.notes);
        for (const auto& [name, content] : job.files)
            io::writeFile(results.path() / name, content);
    }
    if (!exists(file))
        return std::nullopt;
    io::Checkpoint saved = io::readCheckpoint(file);
    const bool usable = !saved.state.layers.empty() && saved.setupChecksum == setupChecksum(model) &&
                        saved.state.step >= 0 && saved.state.step <= model.steps &&
                        saved.gaugeMetres.size() == model.setup.gauges.size() * (saved.state.step + 1);
    return usable ? std::optional(std::move(saved)) : std::nullopt;
}

/// Opens the parcel on the worker's thread, so that watchers are answered meanwhile.
struct ParcelledJob final : Job {
    ParcelledJob(wire::Parcel ownParcel, fs::path ownFolder)
        : parcel(std::move(ownParcel)), folder(std::move(ownFolder)) {}

    void run(RunContext& context) override {
        context.progress.set({"Reading the layers"});
        const std::shared_ptr<WaveJob> job = open();
        stepping.set(job);
        job->run(context);
    }

    std::shared_ptr<WaveJob> open() {
        Unpacker packed = openParcel(parcel);
        const auto job = packed.next<HostedJob>();
        const std::shared_ptr<const WaveModel> model = readWaveModel(packed);
        requireSound(std::ranges::none_of(job.placement, isRemote) && job.replayFrames >= 0, "a run");
        results = takeRunFolder(folder, *model, ResultFolder::Changed::Replace);
        WaveSettings settings{job.placement, results, true, job.checkpoints};
        settings.resumeFrom = checkpointIn(*results, job, *model);
        settings.replayFrames = job.replayFrames;
        settings.keepsMaps = false;
        settings.overwrites = job.overwrites;
        settings.host = job.host;
        return std::make_shared<WaveJob>(model, std::move(settings));
    }

    wire::Parcel parcel;
    fs::path folder;
    std::shared_ptr<ResultFolder> results; ///< The worker's, until it ends.
    Latest<std::shared_ptr<WaveJob>> stepping;
};

class RunProcess {
public:
    RunProcess(const fs::path& folder, const wire::StartRun& request)
        : m_folder(folder), m_job(std::make_shared<ParcelledJob>(request.job(), folder / runResultsName)),
          m_run(m_job, request.paused() ? Run::Start::OneStep : Run::Start::Running) {
        m_record.state.set_run(request.run());
        m_record.state.set_title(request.title());
    }

    void serve(int listener) {
        while (!m_run.ended()) {
            if (m_sinceSteered.seconds() > unwatchedSeconds)
                steer({}, {});
            gather();
            answer(listener);
        }
        gather();
        conclude();
        try {
            m_record.write(m_folder / runOutcomeName);
        } catch (const std::runtime_error&) { // As on a full disk.
            for (const Stopwatch waiting; waiting.seconds() < untoldSeconds;)
                answer(listener);
        }
    }

private:
    void steer(const wire::WatchRun& watch, std::vector<WaveView> views) {
        RunControl& control = m_run.context().control;
        if (const std::shared_ptr<WaveJob> job = m_job->stepping.get()) {
            job->playbackSpeed = watch.playback_speed();
            if (Bytes packed = pack(views); std::exchange(m_views, packed) != packed) {
                job->views.set(std::move(views));
                control.nudge();
            }
        }
        for (std::uint32_t step = 0; step < std::min(watch.steps(), 100U); ++step)
            control.step();
        if (watch.paused() != control.paused())
            watch.paused() ? control.pause() : control.resume();
        m_sinceSteered.restart();
    }

    void gather() {
        RunContext& context = m_run.context();
        RunNews& news = m_record.news;
        const Progress progress = context.progress.get();
        m_record.state.mutable_progress()->set_text(progress.text);
        m_record.state.mutable_progress()->set_fraction(progress.fraction);
        news.costs = context.costs.get();
        std::ranges::move(context.warnings.drain(), std::back_inserter(news.warnings));
        const std::shared_ptr<WaveJob> job = m_job->stepping.get();
        if (!job)
            return;
        news.measured = job->measured.get();
        for (const wave::GaugeRows& rows : job->gaugeRows.drain()) {
            news.gauges.steps += rows.steps;
            news.gauges.metres.insert(news.gauges.metres.end(), rows.metres.begin(), rows.metres.end());
        }
    }

    void gatherSpans(std::size_t had) {
        RunNews& news = m_record.news;
        news.spansHad = std::min(had, news.spansHad);
        news.spans = m_run.context().timeline.spansSince(news.spansHad);
        news.spans.erase(news.spans.begin(),
                         news.spans.end() - std::min<std::ptrdiff_t>(std::ssize(news.spans), mostSpansTold));
        news.clockSeconds = m_run.context().timeline.now();
    }

    void answer(int listener) try {
        const std::unique_ptr<remote::Stream> watcher = remote::acceptFrom(listener, 20);
        if (!watcher)
            return;
        Message request = watcher->receive();
        if (request.request().has_forget_run())
            _exit(0);
        const wire::WatchRun& watch = request.request().watch_run();
        if (watch.steers())
            steer(watch, request.unpack<std::vector<WaveView>>(0));
        if (watch.stop())
            m_run.context().control.stop();
        gather();
        gatherSpans(watch.spans_had());
        Message reply = m_record.answer(watch);
        if (const auto job = m_job->stepping.get(); job && watch.wants_frame() && job->frames.take(m_frame))
            reply.parts.push_back(packFrame(m_frame));
        watcher->send(reply);
    } catch (const RunError&) { // A watcher that has gone is no fault of the run's.
    }

    void conclude() {
        wire::RunState& state = m_record.state;
        gatherSpans(SIZE_MAX);
        if (const std::shared_ptr<WaveJob> job = m_job->stepping.get())
            m_record.news.summary = job->summary.get();
        const std::string& status = m_record.news.summary.status;
        state.set_phase(status == "finished" ? wire::RunState::FINISHED : wire::RunState::STOPPED);
        try {
            m_run.wait();
        } catch (const std::exception& error) {
            state.set_phase(wire::RunState::FAILED);
            *state.mutable_failure() = remote::toFailure(error);
        }
        const fs::path folder = m_folder / runResultsName;
        if (status.empty() || !exists(folder / runReportName)) // That is written last.
            return;
        state.mutable_notes()->insert(m_job->results->notes().begin(), m_job->results->notes().end());
        for (const fs::path& name : m_job->results->files()) {
            std::error_code unwritten;
            if (const std::uintmax_t bytes = file_size(folder / name, unwritten); !unwritten) {
                wire::File& file = *state.add_files();
                file.set_name(name);
                file.set_bytes(bytes);
            }
        }
    }

    fs::path m_folder;
    std::shared_ptr<ParcelledJob> m_job;
    RunRecord m_record;
    Bytes m_views; ///< Packed, to be compared.
    WaveFrame m_frame;
    Stopwatch m_sinceSteered;
    Run m_run;
};

} // namespace

void hostRun(const fs::path& folder, int listener) {
    wire::StartRun request;
    requireSound(request.ParseFromString(io::readFile(folder / runRequestName)), "a run");
    RunProcess process(folder, request);
    process.serve(listener);
    close(listener); // Watchers now read the outcome.
}

} // namespace lamina::server
