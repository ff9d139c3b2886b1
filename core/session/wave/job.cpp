#include "core/session/wave/job.h"

#include "core/device/devices.h"
#include "core/session/scenario/machines.h"
#include "core/session/scenario/ranks.h"
#include "core/session/scenario/setup_checksum.h"
#include "core/session/wave/comcot_output.h"
#include "core/session/wave/hosted/watcher.h"
#include "core/session/wave/replay.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

constexpr double frameSeconds = 1.0 / 30;
/// Of its time, the most that a run at full speed gives to frames: of the same view, and of a view that is moving.
constexpr double frameShare = 0.03;
constexpr double movingFrameShare = 0.3;
/// Where frames are so dear that they would come more seldom than this, they may take the larger share.
constexpr double longestFrameSeconds = 0.7;
/// Likewise on a host, where each frame then has its time on the link too.
constexpr double longestHostedFrameSeconds = 0.1;
/// How long a run nobody watches may take to notice a request to stop.
constexpr double unwatchedBlockSeconds = 0.25;
/// Back ends take this many steps in a pass, so blocks are multiples of it where they can be.
constexpr int passSteps = 8;
/// Real time between checkpoints, unless the scenario times them or they are slow to make.
constexpr double checkpointSeconds = 30;
constexpr double checkpointShare = 0.02;
/// `mpirun` leaves a large run no time for a last checkpoint. So there the first comes after this long, and the
/// intervals double until they are the usual.
constexpr double earlyCheckpointSeconds = 5;

void findHighest(const Grid& grid, const std::vector<float>& maxHeight, WaveLayerSummary& summary) {
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i)
            if (const float height = maxHeight[grid.index({i, j})]; height > summary.maxHeightMetres) {
                summary.maxHeightMetres = height;
                summary.maxHeightPosition = {grid.lon(i), grid.lat(j)};
            }
}

/// Before any of it is taken, and before the folder is touched.
void requireHostMemory(const WaveModel& model, const Layout& layout, bool keepsGauges) {
    constexpr double writtenFields = 2;
    constexpr double gaugeCopies = 3; // A growing list, and a checkpoint's copy of it.
    double bytes =
        keepsGauges ? gaugeCopies * model.steps * static_cast<double>(model.setup.gauges.size() * sizeof(float)) : 0;
    for (std::size_t layer = 0; layer < layout.size(); ++layer) {
        const Grid& grid = model.grid(layer);
        bytes += writtenFields * static_cast<double>(grid.size() * sizeof(float));
        for (const Strip& strip : layout[layer].strips)
            if (strip.rank == 0 && requireDevice(strip.device).info().capabilities.usesHostMemory)
                bytes += static_cast<double>(deviceBytes(model.setup, layer)) * strip.rows.size() / grid.ny;
    }
    requireMemoryToRun(bytes, "The run");
}

} // namespace

bool canShow(const WaveModel& model, std::size_t layer, const WaveView& view) {
    const Grid& grid = model.grid(layer);
    const auto [i, j, nx, ny] = view.window;
    const auto isMap = [&](const WaveMap& map) { return map.field == view.field && map.threshold == view.threshold; };
    return view.stride >= 1 && view.stride < 1 << 24 && grid.whole().contains({i, j}) && nx > 0 && ny > 0 &&
           nx <= grid.nx - i && ny <= grid.ny - j &&
           (view.field == WaveField::Surface || std::ranges::any_of(mapsOf(model, layer), isMap));
}

/// The state of one call of `run`.
class WaveJob::Worker {
public:
    Worker(WaveJob& job, RunContext& context)
        : m_job(job), m_settings(job.m_settings), m_model(*job.m_model), m_stepSeconds(m_model.setup.stepSeconds),
          m_context(context) {}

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
        return {m_context.timeline, m_summary.layers.front().layout.strips.front().device, std::move(label), activity};
    }

    void prepare() {
        const Stopwatch watch;
        m_context.progress.set({"Choosing devices"});
        const Layout layout = layOutWave(m_model, m_settings.placement, m_job.m_cluster);
        requireHostMemory(m_model, layout, m_settings.checkpoints || m_settings.watched);
        m_summary.ranks = m_job.m_cluster.size();
        for (const LayerLayout& layer : layout)
            for (Strip& strip : m_summary.layers.emplace_back(WaveLayerSummary{layer}).layout.strips)
                strip.device = m_settings.host.empty() ? strip.device : deviceAt(strip.device, m_settings.host);
        const ScopedSpan preparing = span("Load", Activity::Prepare);
        m_context.progress.set({fmt::format("Loading onto {}", fmt::join(m_summary.devices(), ", "))});
        m_simulation.emplace(m_model.setup, layout, &m_context.timeline, m_job.m_cluster);
        noteCosts();

        GaugeRows rows = m_simulation->firstRow();
        if (std::optional<io::Checkpoint> checkpoint = std::exchange(m_settings.resumeFrom, {})) {
            m_simulation->restore(checkpoint->state);
            m_summary.resumedAtStep = m_simulation->step();
            rows = {0, m_simulation->step() + 1, std::move(checkpoint->gaugeMetres)};
        }
        openFolder();
        record(std::move(rows));
        if (m_simulation->step() == 0) {
            if (m_setupChecksum)
                m_folder->addCheckpoint({*m_setupChecksum});
            snapshotIfDue();
        }
        replayIfDue();
        m_summary.prepareSeconds = watch.seconds();
        m_sinceCheckpoint.restart();
        showFrame();
    }

    void openFolder() {
        if (!m_settings.results)
            return;
        const WaveFolder::Start start{m_simulation->step(), m_settings.replayFrames > 0,
                                      m_settings.checkpoints && m_model.scenario.checkpointSeconds != 0.0,
                                      m_settings.overwrites};
        m_folder.emplace(std::move(m_settings.results), m_model, start, m_context.warnings);
        if (m_model.scenario.comcotOutput)
            m_comcot.emplace(m_folder->path(), m_model);
        if (start.replay)
            m_replay.emplace(m_folder->path(), m_model, m_settings.replayFrames, start.step);
        if (start.checkpoints)
            m_setupChecksum = setupChecksum(m_model);
        m_savedStep = start.step;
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
        const int steps = speed > 0 ? static_cast<int>(speed * frameSeconds / m_stepSeconds) : m_model.steps / 200;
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
            if (speed != m_pacedSpeed || lag > 10 * frameSeconds + m_stepSeconds / speed) {
                m_pacedFromSeconds = m_simulation->seconds();
                m_pace.restart();
            } else if (lag < 0) {
                const ScopedSpan waiting = span("Playback", Activity::Wait);
                m_context.control.rest(std::min(-lag, frameSeconds));
                showFrameIfDue(true);
                return;
            }
            steps = static_cast<int>(std::clamp<double>(speed * frameSeconds / m_stepSeconds, 1, steps));
        }
        m_pacedSpeed = speed;
        advance(steps);
        showFrameIfDue(false);
    }

    [[nodiscard]] int blockSteps() const {
        const int timed = m_summary.steps - m_summary.resumedAtStep;
        // One step of a tree may be long.
        const int least = m_model.layers.size() > 1 ? 1 : passSteps;
        if (timed == 0)
            return least;
        const double due =
            (m_settings.watched ? frameSeconds : unwatchedBlockSeconds) * timed / m_summary.computeSeconds;
        const int steps = static_cast<int>(std::clamp<double>(due, least, Simulation::longestBlock));
        return steps < passSteps ? steps : steps / passSteps * passSteps;
    }

    /// Zero unless the scenario times them.
    [[nodiscard]] int checkpointSteps() const {
        const double seconds = m_setupChecksum ? m_model.scenario.checkpointSeconds.value_or(0) : 0;
        return seconds > 0 ? static_cast<int>(std::clamp<double>(std::round(seconds / m_stepSeconds), 1, m_model.steps))
                           : 0;
    }

    void advance(int steps) {
        const int done = m_simulation->step();
        steps = m_simulation->nextBlock(std::min(steps, m_model.steps - done));
        for (const int interval : {m_folder ? m_model.snapshotSteps : 0, checkpointSteps()})
            if (interval > 0)
                steps = std::min(steps, interval - done % interval);
        if (m_replay)
            steps = std::min(steps, m_replay->stepsToNextFrame(done));
        const Stopwatch watch;
        GaugeRows rows = m_simulation->advance(steps);
        m_summary.computeSeconds += watch.seconds();
        record(std::move(rows));

        m_context.costs.set(noteCosts());
        if (m_settings.watched)
            m_job.measured.set(m_summary.performance(m_model));
        snapshotIfDue();
        replayIfDue();
        if (m_job.checkpointWanted.exchange(false))
            checkpointUrgently();
        else if (checkpointSteps() > 0 ? m_simulation->step() % checkpointSteps() == 0
                                       : m_sinceCheckpoint.seconds() > m_checkpointSeconds)
            checkpoint();
    }

    std::vector<LayerCost> noteCosts() {
        std::vector<LayerCost> costs = m_simulation->costs();
        for (std::size_t layer = 0; layer < costs.size(); ++layer) {
            m_summary.layers[layer].stepSeconds = costs[layer].seconds;
            m_summary.layers[layer].strips = m_simulation->stripCosts(layer);
        }
        return costs;
    }

    void record(GaugeRows rows) {
        m_summary.include(m_model, rows);
        if (m_folder)
            m_folder->addGauges(rows);
        if (m_comcot)
            m_comcot->addGauges(rows);
        if (m_setupChecksum)
            m_gaugeMetres.insert(m_gaugeMetres.end(), rows.metres.begin(), rows.metres.end());
        if (m_settings.watched)
            m_job.gaugeRows.push(std::move(rows));
        m_context.progress.set({fmt::format("{} of {}", formatDuration(m_simulation->seconds()),
                                            formatDuration(m_model.steps * m_stepSeconds)),
                                static_cast<double>(m_simulation->step()) / m_model.steps});
    }

    void snapshotIfDue() {
        const int step = m_simulation->step();
        if (!m_folder || m_model.snapshotSteps == 0 || (step % m_model.snapshotSteps != 0 && step != m_model.steps))
            return;
        const Stopwatch watch;
        const ScopedSpan copying = span("Snapshot", Activity::Copy);
        std::vector<std::vector<float>> surfaces;
        for (std::size_t layer = 0; layer < m_model.layers.size(); ++layer)
            surfaces.push_back(m_simulation->read(layer, WaveField::Surface));
        m_folder->addSnapshot(m_simulation->seconds(), std::move(surfaces));
        if (m_comcot && step % m_model.snapshotSteps == 0)
            m_comcot->addSnapshot(*m_simulation);
        m_summary.writeSeconds += watch.seconds();
    }

    void replayIfDue() {
        if (!m_replay || !m_replay->isDue(m_simulation->step()))
            return;
        const Stopwatch watch;
        const ScopedSpan copying = span("Replay", Activity::Copy);
        m_replay->record(*m_simulation);
        m_summary.writeSeconds += watch.seconds();
    }

    void checkpoint() {
        if (!m_setupChecksum || m_simulation->step() == m_savedStep || m_simulation->step() == m_model.steps)
            return;
        const Stopwatch watch;
        const ScopedSpan copying = span("Checkpoint", Activity::Copy);
        io::Checkpoint saved{*m_setupChecksum, m_simulation->save(), m_gaugeMetres};
        // A run that goes on from it will not write these again.
        if (m_replay)
            m_replay->flush();
        if (m_comcot)
            m_comcot->flush();
        m_folder->addCheckpoint(std::move(saved));
        m_savedStep = m_simulation->step();
        m_summary.writeSeconds += watch.seconds();
        m_checkpointSeconds = std::max(checkpointSeconds, watch.seconds() / checkpointShare);
        if (m_summary.ranks > 1)
            m_checkpointSeconds =
                std::min(m_checkpointSeconds, std::max(m_summary.computeSeconds, earlyCheckpointSeconds));
        m_sinceCheckpoint.restart();
    }

    /// With the cores and the disk to itself: what asks a run to stop may kill it soon.
    void checkpointUrgently() {
        if (!m_setupChecksum || m_simulation->step() == m_model.steps)
            return;
        checkpoint();
        m_folder->flush();
    }

    void showFrameIfDue(bool withTimeToSpare) {
        if (!m_job.frames.wanted() || m_sinceFrame.seconds() < frameSeconds / 2)
            return;
        const auto place = [](const WaveView& view) {
            return std::tie(view.field, view.window, view.stride, view.threshold);
        };
        const bool moving = !std::ranges::equal(m_job.views.get(), m_shownViews, {}, place, place);
        const double longest = m_settings.host.empty() ? longestFrameSeconds : longestHostedFrameSeconds;
        if (withTimeToSpare ||
            m_sinceFrame.seconds() * (moving || m_sinceFrame.seconds() > longest ? movingFrameShare : frameShare) >
                m_frameCostSeconds)
            showFrame();
    }

    void showFrame() {
        const std::vector<WaveView>& views = m_shownViews = m_job.views.get();
        if (!m_settings.watched || views.empty())
            return;
        const Stopwatch watch;
        const ScopedSpan copying = span("Frame", Activity::Copy);
        m_frame.seconds = m_simulation->seconds();
        m_frame.layers.resize(views.size());
        for (std::size_t index = 0; index < views.size(); ++index) {
            const std::size_t layer = index % m_model.layers.size();
            WaveFrame::Patch& patch = m_frame.layers[index];
            patch.view = views[index];
            if (canShow(m_model, layer, patch.view))
                m_simulation->read(layer, patch.view, patch.values);
            else
                patch.values.clear();
        }
        m_job.frames.publish(m_frame);
        m_frameCostSeconds = watch.seconds();
        m_sinceFrame.restart();
    }

    void traceFlooding(std::size_t layer, const std::vector<float>& maxHeight) {
        const std::vector<float> depth = m_simulation->read(layer, WaveField::Depth);
        Inundation inundation = traceInundation(m_model, layer, {maxHeight, depth});
        m_summary.layers[layer].floodWarning = describeFloodAtEdge(m_model, layer, {maxHeight, depth});
        if (!m_summary.layers[layer].floodWarning.empty())
            m_context.warnings.push(m_summary.layers[layer].floodWarning);
        m_summary.layers[layer].floodedSquareMetres = inundation.floodedSquareMetres;
        m_summary.layers[layer].highestRunUp = inundation.highest();
        if (m_folder && m_model.scenario.products.contains(Product::Inundation))
            m_folder->addInundation(layer, std::move(inundation));
    }

    std::map<WaveField, std::vector<float>> collectMaps(std::size_t layer) {
        std::map<WaveField, std::vector<float>> kept;
        for (const WaveMap& map : mapsOf(m_model, layer)) {
            std::vector<float> values = readMap(*m_simulation, m_model, layer, map);
            if (map.product == Product::MaxHeight)
                findHighest(m_model.grid(layer), values, m_summary.layers[layer]);
            if (map.product == Product::MaxHeight && m_model.wetsAndDries(layer))
                traceFlooding(layer, values);
            if (m_settings.watched && m_settings.keepsMaps)
                kept.try_emplace(map.field, values);
            if (m_folder)
                m_folder->addMap(layer, map, std::move(values));
        }
        if (m_settings.watched)
            kept[WaveField::Surface] = m_simulation->read(layer, WaveField::Surface);
        return kept;
    }

    void finish() {
        if (m_job.abandoned)
            return;
        checkpointUrgently();
        showFrame();
        if (m_replay)
            m_replay->record(*m_simulation);
        const Stopwatch watch;
        const ScopedSpan copying = span("Results", Activity::Copy);
        m_summary.volume = m_simulation->volume();
        if (m_comcot)
            m_comcot->addExtremes(*m_simulation);
        auto last = std::make_shared<WaveFields>(WaveFields{m_simulation->seconds()});
        for (std::size_t layer = 0; layer < m_model.layers.size(); ++layer)
            last->layers.push_back(collectMaps(layer));
        if (m_settings.watched)
            m_job.fields.set(last);
        if (m_folder)
            m_folder->flush();
        m_summary.writeSeconds += watch.seconds();
        close(m_summary.steps == m_model.steps ? "finished" : "stopped");
    }

    void close(const char* status) {
        m_summary.status = status;
        m_job.summary.set(m_summary);
        if (m_replay)
            m_replay->flush();
        if (m_comcot)
            m_comcot->finish();
        if (m_folder)
            m_folder->finish(m_summary);
    }

    WaveJob& m_job;
    WaveSettings& m_settings;
    const WaveModel& m_model;
    double m_stepSeconds;
    RunContext& m_context;
    std::optional<Simulation> m_simulation;
    std::optional<WaveFolder> m_folder;
    std::optional<ReplayRecorder> m_replay;
    std::optional<ComcotOutput> m_comcot;
    WaveSummary m_summary;
    std::optional<std::uint64_t> m_setupChecksum; ///< If the run keeps checkpoints.
    std::vector<float> m_gaugeMetres;             ///< Likewise.
    Stopwatch m_sinceCheckpoint;
    double m_checkpointSeconds = m_job.m_cluster.size() > 1 ? earlyCheckpointSeconds : checkpointSeconds;
    int m_savedStep = 0;
    WaveFrame m_frame;
    std::vector<WaveView> m_shownViews;
    double m_frameCostSeconds = 0;
    Stopwatch m_sinceFrame;
    Stopwatch m_pace; ///< Real time since the wave was at m_pacedFromSeconds.
    double m_pacedFromSeconds = 0;
    double m_pacedSpeed = 0;
};

WaveJob::WaveJob(std::shared_ptr<const WaveModel> model, WaveSettings settings, Cluster& cluster)
    : m_model(std::move(model)), m_settings(std::move(settings)), m_cluster(cluster) {
    if (!m_model->whyNotRunnable.empty())
        throw InputError(m_model->whyNotRunnable);
    if (!hostOfRun(m_settings.placement).empty() && cluster.size() > 1)
        throw InputError("A run on a host is one process there. To use MPI, start mpirun on that machine.");
}

void WaveJob::run(RunContext& context) {
    if (hostOfRun(m_settings.placement).empty())
        Worker(*this, context).run();
    else
        runOnHost(*this, *m_model, m_settings, context);
}

} // namespace lamina
