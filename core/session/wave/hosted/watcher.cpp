#include "core/session/wave/hosted/watcher.h"

#include "core/io/file/files.h"
#include "core/io/scenario/file.h"
#include "core/remote/compression.h"
#include "core/session/scenario/files.h"
#include "core/session/scenario/machines.h"
#include "core/session/scenario/setup_checksum.h"
#include "core/session/wave/hosted/messages.h"
#include "core/session/wave/hosted/packed_model.h"
#include "core/session/wave/hosted/runs.h"

#include <fmt/core.h>

#include <cmath>

namespace lamina {
namespace {

/// How long a frame may be on the link. Beyond that, its cells are made coarser.
constexpr double frameLinkSeconds = 0.08;
constexpr double shortestLookSeconds = 1.0 / 40;
constexpr int mostCoarseness = 32;

bool isAsStored(const wave::Scenario& scenario) try {
    return !scenario.file.empty() && openAsScenario(scenario.file) == scenario;
} catch (const InputError&) {
    return false;
}

class RunWatcher {
public:
    RunWatcher(WaveJob& job, const WaveModel& model, WaveSettings& settings, RunContext& context)
        : m_job(job), m_model(model), m_settings(settings), m_context(context), m_host(hostOfRun(settings.placement)),
          m_results(std::move(settings.results)) {}

    void run() {
        if (m_results)
            m_results->requireReplaceable(
                runFileNames(m_results->path(), m_model, m_settings.replayFrames > 0, m_settings.checkpoints));
        m_context.progress.set({"Connecting to " + m_host});
        m_connection = remote::connectionTo(m_host);
        start();
        try {
            follow();
        } catch (const remote::LinkLost& error) {
            throw RunError(fmt::format("{} The run goes on there, if that machine is up. {} to pick it up.",
                                       error.what(), m_settings.watched ? "Press Run" : "Give the same command"));
        }
    }

private:
    [[nodiscard]] bool isLeft() const { return m_job.leftToHost; }
    [[nodiscard]] bool isDropped() const { return m_job.abandoned && m_context.control.stopRequested(); }

    [[nodiscard]] HostedJob hostedJob() const {
        HostedJob job{m_host, m_settings.placement, m_settings.replayFrames, m_settings.checkpoints,
                      m_settings.overwrites};
        for (Assignment& assignment : job.placement)
            for (std::string& id : assignment.devices)
                id = nameOnHost(id);
        if (!m_settings.resumeFrom)
            return job;
        job.notes = m_results->notes();
        for (const std::filesystem::path& name : keptOnResuming(m_model, m_settings.replayFrames > 0))
            if (m_results->holds(name) && exists(m_results->path() / name))
                job.files[name] = io::readFile(m_results->path() / name);
        return job;
    }

    /// The same work has the same name, and so finds a run that was left. A window's folder is its own affair.
    [[nodiscard]] std::string runName() const {
        const bool ownFolder = m_results && !m_settings.watched;
        std::vector<bool> moving; // With the records, it decides the scores.
        for (const wave::Gauge& gauge : m_model.scenario.gauges)
            moving.push_back(gauge.movesWithGround);
        return remote::digestOf(pack(setupChecksum(m_model), waveNotes(m_model), m_model.observed, moving,
                                     formatPlacement(m_settings.placement), m_settings.replayFrames,
                                     m_settings.checkpoints,
                                     ownFolder ? absolute(m_results->path()).lexically_normal() : ""));
    }

    void start() {
        const ScopedSpan sending(m_context.timeline, uplinkName(m_host), "Layers", Activity::Copy);
        const HostedJob job = hostedJob();
        remote::Message request;
        wire::StartRun& start = *request.ask().mutable_start_run();
        start.set_run(m_id);
        start.set_paused(m_context.control.paused());
        static_cast<void>(m_context.control.takeSteps()); // A run that starts paused takes one.
        start.set_title(m_model.title());
        *start.mutable_job() = remote::sendParcel(
            *m_connection,
            [&](cereal::BinaryOutputArchive& archive) {
                archive(job);
                writeWaveModel(archive, m_model);
            },
            "the layers", &m_context);
        const remote::Message answer = m_connection->call(std::move(request));
        if (answer.reply().numbers_size() > 0)
            m_context.warnings.push(fmt::format("{} had this run already, so it was not started again.", m_host));
        if (m_settings.watched)
            leaveNote();
        m_job.isOnHost = true;
    }

    void leaveNote() const try {
        LeftRun note{m_host, m_id, m_model.title(), m_model.scenario.file, formatPlacement(m_settings.placement)};
        io::makeFolder(leftRunStem(m_id).parent_path());
        if (!isAsStored(m_model.scenario)) {
            wave::Scenario copy = m_model.scenario;
            copy.file.clear();
            io::makeFolder(leftRunStem(m_id));
            note.scenario = leftRunStem(m_id) / (note.scenario.empty() ? "scenario.toml" : note.scenario.filename());
            io::writeScenario(note.scenario, copy);
        }
        noteLeftRun(note);
    } catch (const std::runtime_error& error) {
        m_context.warnings.push(fmt::format("A new window will not offer this run. {}", error.what()));
    }

    void follow() {
        for (;;) {
            const Stopwatch looking;
            if (!isLeft() && isDropped())
                return discardHostedRun(m_host, m_id);
            const bool leaving = isLeft();
            remote::Message answer = m_connection->call(watchRequest(leaving));
            if (leaving)
                return;
            remote::requireSound(answer.reply().runs_size() == 1, "a reply");
            const wire::RunState& state = answer.reply().runs(0);
            auto news = answer.unpack<RunNews>(0);
            takeNews(state, news);
            if (answer.parts.size() > 1)
                takeFrame(answer);
            if (news.hasMoreGauges)
                continue;
            if (state.phase() != wire::RunState::RUNNING)
                return end(state, news.summary);
            std::this_thread::sleep_for(std::chrono::duration<double>(shortestLookSeconds - looking.seconds()));
        }
    }

    [[nodiscard]] remote::Message watchRequest(bool leaving) {
        RunControl& control = m_context.control;
        m_views = m_job.views.get();
        m_askedCoarseness = control.paused() ? 1 : m_coarseness;
        for (WaveView& view : m_views)
            view.stride *= m_askedCoarseness;
        remote::Message request{.parts = {pack(leaving ? std::vector<WaveView>() : m_views)}};
        wire::WatchRun& watch = *request.ask().mutable_watch_run();
        watch.set_run(m_id);
        watch.set_steers(true);
        watch.set_gauge_rows_had(m_settings.watched && !leaving ? m_gaugeRows : UINT64_MAX);
        watch.set_warnings_had(m_warnings);
        watch.set_spans_had(m_spans);
        if (leaving)
            return request;
        watch.set_steps(control.takeSteps());
        watch.set_paused(control.paused());
        watch.set_stop(control.stopRequested() && !isLeft());
        watch.set_playback_speed(m_job.playbackSpeed);
        watch.set_wants_frame(m_settings.watched && m_job.frames.wanted());
        return request;
    }

    [[nodiscard]] std::string named(const std::string& device) const {
        return hostOf(device).empty() ? deviceAt(device, m_host) : device;
    }

    void takeNews(const wire::RunState& state, RunNews& news) {
        requireNewsOf(m_model, news);
        remote::requireSound(news.gauges.steps == 0 || news.gauges.firstStep == m_gaugeRows, "gauges");
        m_context.progress.set(
            {state.progress().text(), state.progress().fraction() <= 1 ? state.progress().fraction() : -1});
        for (LayerCost& cost : news.costs)
            cost.device = named(cost.device);
        m_context.costs.set(std::move(news.costs));
        m_job.measured.set(std::move(news.measured));
        m_gaugeRows += news.gauges.steps;
        if (news.gauges.steps > 0)
            m_job.gaugeRows.push(std::move(news.gauges));
        m_warnings += news.warnings.size();
        for (std::string& warning : news.warnings)
            m_context.warnings.push(std::move(warning));
        m_spans = news.spansHad;
        m_clockOffset = std::min(m_clockOffset, m_context.timeline.now() - news.clockSeconds);
        for (Span& span : news.spans)
            if (span.startSeconds + m_clockOffset >= 0)
                m_context.timeline.record({named(span.device), std::move(span.label), span.activity,
                                           span.startSeconds + m_clockOffset, span.endSeconds + m_clockOffset});
    }

    void takeFrame(remote::Message& answer) {
        WaveFrame frame = unpackFrame(answer.takePart(1), m_model);
        const double end = m_context.timeline.now();
        m_context.timeline.record({downlinkName(m_host), "Frame", Activity::Copy, end - answer.receiveSeconds, end});
        // One that was made for earlier views says nothing of these.
        const bool current =
            std::ranges::equal(frame.layers, m_views, [](const WaveFrame::Patch& patch, const WaveView& view) {
                return patch.values.empty() || patch.view.stride == view.stride;
            });
        if (current && m_askedCoarseness == m_coarseness) {
            const double fitting = m_coarseness * std::sqrt(answer.receiveSeconds / frameLinkSeconds);
            if (fitting > 1.1 * m_coarseness)
                m_coarseness = std::min(static_cast<int>(std::ceil(fitting)), mostCoarseness);
            else if (m_coarseness > 1 && fitting < 0.8 * (m_coarseness - 1))
                --m_coarseness;
        }
        m_job.frames.publish(frame);
    }

    void end(wire::RunState state, const WaveSummary& summary) {
        state.set_run(m_id);
        if (m_results && state.files_size() > 0) {
            remote::requireSound(!summary.status.empty(), "a summary");
            const ScopedSpan fetching(m_context.timeline, downlinkName(m_host), "Results", Activity::Copy);
            const FileNames names = runFileNames({}, m_model, m_settings.replayFrames > 0, true);
            fetchResults(
                *m_connection, state, *m_results,
                [&](const std::filesystem::path& name) { return std::ranges::count(names, name) > 0; }, m_context,
                [this] { return isLeft() || m_job.abandoned; });
            m_context.progress.set({state.progress().text(), static_cast<double>(summary.steps) / m_model.steps});
        } else if (!state.has_failure() || !m_settings.checkpoints || state.failure().kind() == wire::Failure::INPUT) {
            discardHostedRun(m_host, m_id); // Otherwise it may have a checkpoint there, to go on from.
        }
        if (state.files_size() > 0)
            m_job.summary.set(summary);
        if (state.has_failure())
            remote::throwFailure(state.failure(), fmt::format("On {}: ", m_host));
        remote::requireSound(state.files_size() > 0, "a summary");
        if (state.phase() == wire::RunState::STOPPED) // Another may have stopped it.
            m_context.control.stop();
    }

    WaveJob& m_job;
    const WaveModel& m_model;
    const WaveSettings& m_settings;
    RunContext& m_context;
    std::string m_host;
    std::shared_ptr<ResultFolder> m_results;
    std::string m_id = runName();
    std::shared_ptr<remote::Connection> m_connection;
    std::vector<WaveView> m_views; ///< As last asked for.
    int m_coarseness = 1;
    int m_askedCoarseness = 1;
    int m_gaugeRows = 0;
    std::size_t m_warnings = 0;
    std::size_t m_spans = 0;
    double m_clockOffset = HUGE_VAL; ///< From the host's timeline to this one. The quickest reply tells it best.
};

} // namespace

void runOnHost(WaveJob& job, const WaveModel& model, WaveSettings& settings, RunContext& context) try {
    RunWatcher(job, model, settings, context).run();
} catch (const Cancelled&) { // The control says so already.
}

} // namespace lamina
