#include "core/session/wave_job.h"

#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

constexpr double frameSeconds = 1.0 / 30;
/// How long a run nobody watches may take to notice a request to stop.
constexpr double unwatchedBlockSeconds = 0.25;
/// Back ends take this many steps in a pass, so blocks are multiples of it where they can be.
constexpr int passSteps = 4;

} // namespace

/// The state of one call of `run`.
class WaveJob::Worker {
public:
    Worker(WaveJob& job, RunContext& context)
        : m_job(job), m_model(*job.m_model), m_context(context), m_device(waveDevice(job.m_settings.placement)) {
        m_summary.device = m_device.info();
    }

    void run() {
        prepare();
        try {
            while (m_simulation->step() < m_model.steps && takeBlock()) {
            }
        } catch (const RunError& error) {
            // Gauges and snapshots up to the failure are good, and the report says why they end there.
            m_summary.error = error.what();
            close("failed");
            throw;
        }
        finish();
    }

private:
    [[nodiscard]] ScopedSpan span(std::string label, Activity activity) const {
        return {m_context.timeline, m_device.info().id, std::move(label), activity};
    }

    void prepare() {
        const Stopwatch watch;
        const ScopedSpan preparing = span("Load " + m_model.layer().name, Activity::Prepare);
        m_context.progress.set({"Loading onto " + m_device.info().id});
        m_simulation.emplace(m_model.setup(), std::vector{&m_device});
        if (!m_job.m_settings.outputFolder.empty())
            m_folder.emplace(m_job.m_settings.outputFolder, m_model);
        record(m_simulation->firstRow());
        m_summary.prepareSeconds = watch.seconds();
        showFrame();
    }

    /// False if the run is to stop.
    bool takeBlock() {
        const RunControl::Permit permit = m_context.control.await([this] {
            showFrame();
            m_pacedSpeed = 0;
        });
        if (permit == RunControl::Permit::Run)
            keepPace();
        else if (permit == RunControl::Permit::Step)
            stepOnce();
        return permit != RunControl::Permit::Stop;
    }

    /// Goes as far as the playback does between two frames, but at least far enough to be seen.
    void stepOnce() {
        const double speed = m_job.playbackSpeed;
        const int steps =
            speed > 0 ? static_cast<int>(speed * frameSeconds / m_model.stepSeconds) : m_model.steps / 200;
        const int end = std::min(m_simulation->step() + std::max(steps, 1), m_model.steps);
        while (m_simulation->step() < end && !m_context.control.stopRequested())
            advance(std::min(end - m_simulation->step(), blockSteps()));
        m_pacedSpeed = 0;
    }

    void keepPace() {
        const double speed = m_job.playbackSpeed;
        int steps = blockSteps();
        if (speed > 0) {
            const double lag = m_pace.seconds() - (m_simulation->seconds() - m_pacedFromSeconds) / speed;
            // Time lost to a pause or a slow device is not made up in a rush.
            if (speed != m_pacedSpeed || lag > 10 * frameSeconds + m_model.stepSeconds / speed) {
                m_pacedFromSeconds = m_simulation->seconds();
                m_pace.restart();
            } else if (lag < 0) {
                const ScopedSpan waiting = span("Playback", Activity::Wait);
                m_context.control.rest(std::min(-lag, frameSeconds));
                showFrameIfDue();
                return;
            }
            steps = static_cast<int>(std::clamp<double>(speed * frameSeconds / m_model.stepSeconds, 1, steps));
        }
        m_pacedSpeed = speed;
        advance(steps);
        showFrameIfDue();
    }

    [[nodiscard]] int blockSteps() const {
        if (m_summary.steps == 0)
            return passSteps;
        const double seconds = m_job.m_settings.watched ? frameSeconds : unwatchedBlockSeconds;
        const double steps = seconds * m_summary.steps / m_summary.computeSeconds;
        return static_cast<int>(std::clamp<double>(steps, passSteps, Simulation::longestBlock)) / passSteps * passSteps;
    }

    void advance(int steps) {
        const int done = m_simulation->step();
        steps = std::min(steps, m_model.steps - done);
        if (m_folder && m_model.snapshotSteps > 0)
            steps = std::min(steps, m_model.snapshotSteps - done % m_model.snapshotSteps);
        GaugeRows rows;
        {
            const Stopwatch watch;
            const ScopedSpan computing = span(m_model.layer().name, Activity::Compute);
            rows = m_simulation->advance(steps);
            m_summary.computeSeconds += watch.seconds();
        }
        record(std::move(rows));
        m_context.costs.set(m_simulation->costs());
    }

    void record(GaugeRows rows) {
        const int step = m_simulation->step();
        m_summary.include(m_model, rows);
        if (m_folder)
            m_folder->addGauges(rows);
        if (m_job.m_settings.watched)
            m_job.gaugeRows.push(std::move(rows));
        if (m_folder && m_model.snapshotSteps > 0 && (step % m_model.snapshotSteps == 0 || step == m_model.steps)) {
            const Stopwatch watch;
            const ScopedSpan copying = span("Snapshot", Activity::Copy);
            m_folder->addSnapshot(m_simulation->seconds(), m_simulation->read(0, WaveField::Surface));
            m_summary.writeSeconds += watch.seconds();
        }
        m_context.progress.set({fmt::format("{} of {}", formatDuration(m_simulation->seconds()),
                                            formatDuration(m_model.steps * m_model.stepSeconds)),
                                static_cast<double>(step) / m_model.steps});
    }

    void showFrameIfDue() {
        if (m_job.frames.wanted() && m_sinceFrame.seconds() > frameSeconds / 2)
            showFrame();
    }

    void showFrame() {
        m_frame.view = m_job.view.get();
        const CellWindow& window = m_frame.view.window;
        const Grid& grid = m_model.basin->grid;
        if (!m_job.m_settings.watched || m_frame.view.stride < 1 || window.nx <= 0 || window.ny <= 0 || window.i < 0 ||
            window.j < 0 || window.i + window.nx > grid.nx || window.j + window.ny > grid.ny)
            return;
        const ScopedSpan copying = span("Frame", Activity::Copy);
        m_frame.seconds = m_simulation->seconds();
        m_simulation->read(0, m_frame.view, m_frame.values);
        m_job.frames.publish(m_frame);
        m_sinceFrame.restart();
    }

    void finish() {
        const Stopwatch watch;
        const ScopedSpan copying = span("Results", Activity::Copy);
        auto last =
            std::make_shared<WaveFields>(WaveFields{.seconds = m_simulation->seconds(),
                                                    .maxHeight = m_simulation->read(0, WaveField::MaxHeight),
                                                    .arrivalSeconds = m_simulation->read(0, WaveField::Arrival)});
        const Grid& grid = m_model.basin->grid;
        for (int j = 0; j < grid.ny; ++j)
            for (int i = 0; i < grid.nx; ++i)
                if (const float height = last->maxHeight[grid.index({i, j})]; height > m_summary.maxHeightMetres) {
                    m_summary.maxHeightMetres = height;
                    m_summary.maxHeightPosition = {grid.lon(i), grid.lat(j)};
                }
        if (m_job.m_settings.watched) {
            last->surface = m_simulation->read(0, WaveField::Surface);
            m_job.fields.set(last);
        }
        if (m_folder)
            m_folder->addMaps(*last);
        m_summary.writeSeconds += watch.seconds();
        close(m_summary.steps == m_model.steps ? "finished" : "stopped");
    }

    void close(const char* status) {
        m_summary.status = status;
        m_job.summary.set(m_summary);
        if (m_folder)
            m_folder->finish(m_summary);
    }

    WaveJob& m_job;
    const WaveModel& m_model;
    RunContext& m_context;
    const Device& m_device;
    std::optional<Simulation> m_simulation;
    std::optional<WaveFolder> m_folder;
    WaveSummary m_summary;
    WaveFrame m_frame;
    Stopwatch m_sinceFrame;
    Stopwatch m_pace; ///< Real time since the wave was at m_pacedFromSeconds.
    double m_pacedFromSeconds = 0;
    double m_pacedSpeed = 0;
};

WaveJob::WaveJob(std::shared_ptr<const WaveModel> model, WaveSettings settings)
    : m_model(std::move(model)), m_settings(std::move(settings)) {
    if (!m_model->obstacle.empty())
        throw InputError(m_model->obstacle);
}

void WaveJob::run(RunContext& context) {
    Worker(*this, context).run();
}

} // namespace lamina
