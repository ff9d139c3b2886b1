#include "core/session/net/job.h"

#include "core/cluster/packing.h"
#include "core/net/runtime/engine.h"
#include "core/session/net/batch_choice.h"
#include "core/session/net/boards.h"
#include "core/session/net/outcomes.h"
#include "core/session/net/sample.h"
#include "core/session/net/sharing.h"
#include "core/session/net/spare_engines.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

constexpr double frameSeconds = 1.0 / 30;

/// A channels-last model's layers at the image's side still have their few channels last.
Tensor withoutBatchAxis(Tensor features, bool channelsLast) {
    if (features.shape.size() > 1 && features.shape[0] == 1)
        features.shape.erase(features.shape.begin());
    const Shape shape = features.shape;
    if (!channelsLast || shape.size() != 3 || shape[2] > 4 || shape[0] <= 4 || shape[1] <= 4)
        return features;
    Tensor planes{{shape[2], shape[0], shape[1]}};
    for (std::int64_t channel = 0; channel < shape[2]; ++channel)
        for (std::size_t i = channel; i < features.values.size(); i += shape[2])
            planes.values.push_back(features.values[i]);
    return planes;
}

/// One run of a NetJob, on its worker thread.
class Runner {
public:
    Runner(NetJob& job, const NetModel& model, const NetSettings& settings, const std::atomic<std::size_t>& layer,
           RunContext& context, Cluster& cluster)
        : m_job(job), m_model(model), m_settings(settings), m_watchedLayer(layer), m_context(context),
          m_cluster(cluster), m_interpreter(model, settings),
          m_results(cluster.leads() ? std::make_unique<NetResults>(model, settings, job.results, context.warnings)
                                    : nullptr),
          m_sharing(cluster.size() > 1 ? std::make_unique<NetSharing>(cluster, model, settings, m_results.get())
                                       : nullptr),
          m_reader(model, settings, [this](std::size_t file) { return m_sharing ? m_sharing->claim(file) : file; }) {}

    void run() {
        try {
            runBatches();
        } catch (const Cancelled&) { // Within a stage, or while compiling.
        }
        if (m_reader.live() && !m_finished && m_ranHere > 0) {
            finish();
            report();
            show();
        }
        report();
    }

private:
    /// The newest item that went through, kept so that any layer of it can be shown later.
    struct Newest {
        NetBatch batch;
        std::size_t index = 0; ///< Among the batch's items.
        ItemOutcome outcome;
        std::optional<std::size_t> shownLayer;

        [[nodiscard]] const NetItem& item() const { return batch.items()[index]; }
    };

    void runBatches() {
        while (const std::optional<RunControl::Permit> permit = awaitPermit()) {
            NetBatch batch = gather();
            if (batch.items().empty()) {
                drain();
                finish();
                show();
                break;
            }
            launch(std::move(batch));
            if (m_reader.live()) // A frame that waited in the pipeline would be late.
                drain();
            if (permit == RunControl::Permit::Step || frameIsDue()) {
                drain();
                show();
            }
            if (m_sinceReport.seconds() > frameSeconds)
                report();
        }
    }

    /// Nothing if the run is to stop.
    std::optional<RunControl::Permit> awaitPermit() {
        std::optional<Stopwatch> paused;
        const RunControl::Permit permit = m_context.control.await([&] {
            if (!paused) {
                drain();
                report();
                paused.emplace();
            }
            show();
        });
        m_idleSeconds += paused ? paused->seconds() : 0;
        return permit == RunControl::Permit::Stop ? std::nullopt : std::optional(permit);
    }

    [[nodiscard]] std::size_t fullSize(const NetBatch& batch) const {
        return batch.fullSize(m_model, m_choice.value_or(BatchChoice()).size);
    }

    [[nodiscard]] BatchChoice& choice() { return m_choice.value(); }

    /// False after the last. The first that can be read settles the batch.
    bool hasItem() {
        if (!m_waiting.empty())
            return true;
        std::optional<NetItem> item = m_reader.next();
        if (!item)
            return false;
        if (!m_choice && !item->inputs.empty()) {
            const Stopwatch choosing; // It starts the driver.
            m_choice = chooseBatch(m_model, m_settings, *item, m_cluster.size());
            m_reader.feed(choice().size, choice().images);
            m_idleSeconds += choosing.seconds();
        }
        m_waiting.push_back(std::move(*item));
        return true;
    }

    NetBatch gather() {
        NetBatch batch;
        while (hasItem() && batch.accepts(m_waiting.front())) {
            NetItem item = std::move(m_waiting.front());
            m_waiting.pop_front();
            if (!m_settings.saved.annotated && !item.inputs.empty()) // Only the last is shown.
                batch.dropPictures();
            batch.add(std::move(item));
            if (batch.rows() == 0 || batch.rows() >= fullSize(batch) || m_context.control.stopRequested())
                break;
        }
        return batch;
    }

    void launch(NetBatch batch) {
        if (batch.rows() > 0) {
            // A short batch is padded only where that saves compiling, or the model allows nothing else.
            const bool fitsEngine = m_engine && batch.rows() <= m_engineBatch && batch.stackable() &&
                                    batch.lastRead().main().shape == m_engineItemShape;
            const Shape& declared = m_model.inputs[batch.lastRead().mainPort].shape;
            const bool fixedByModel = !declared.empty() && std::cmp_equal(declared[0], fullSize(batch));
            batch.padTo(fixedByModel ? fullSize(batch) : fitsEngine ? m_engineBatch : batch.rows());
            if (!m_engine || !m_engine->accepts(batch.outline()))
                if (const std::vector<Tensor> inputs = batch.stack(); !m_engine || !m_engine->accepts(inputs))
                    compile(batch, inputs);
            if (m_engine && m_spares.countBatch() && (choice().tunes || m_batches > fewestTunedBatches))
                compile(batch, batch.stack());
        }
        if (batch.items().empty()) // It is to be gathered again.
            return;
        makeRoom();
        if (batch.rows() > 0)
            m_engine->pipeline().submit([&](auto places) { batch.stackInto(places); });
        m_inFlight.push_back(std::move(batch));
    }

    void makeRoom() {
        while (m_inFlight.size() >= (m_engine ? m_engine->pipeline().depth() : 1))
            collect();
    }

    /// An image whose own size is the trouble fails alone.
    void compile(NetBatch& batch, const std::vector<Tensor>& inputs) {
        drain();
        const Stopwatch compiling;
        m_newest.reset();
        m_probedLayer.reset();
        const net::EngineOptions options{.placement = m_settings.placement,
                                         .precision = m_settings.precision,
                                         .context = &m_context,
                                         .kernels = m_settings.kernels,
                                         .tune = choice().tunes,
                                         .images = choice().images};
        try {
            m_spares.provide(m_engine, inputs, options);
            m_engineBatch = batch.size();
            m_engineItemShape = batch.lastRead().main().shape;
            m_summary.placement = m_engine->placement();
            m_summary.batch = std::max(m_summary.batch, batch.size());
            if (choice().images && !m_engine->pipeline().preparesImages())
                m_reader.feed(choice().size, choice().images = false);
        } catch (const InputError& error) {
            const bool first = m_engineBatch == 0;
            if (!batch.lastRead().sizeVaries && first)
                throw;
            if (!batch.lastRead().sizeVaries) // Earlier inputs ran, so the fault is this one's.
                throw InputError(fmt::format("{}: {}", batch.lastRead().result.file.string(), error.what()));
            if (first)
                requireSoundSettings(inputs, options);
            batch.fail(error.what());
        } catch (const OutOfDeviceMemory& error) {
            if (choice().size > m_settings.batch)
                gatherFewer(batch);
            else if (batch.lastRead().sizeVaries)
                batch.fail(error.what());
            else
                throw;
        }
        m_idleSeconds += compiling.seconds();
        report();
    }

    /// A batch that the user did not ask for must not be what ends the run.
    void gatherFewer(NetBatch& batch) {
        choice().size = std::max(choice().size / 4, 1);
        m_waiting.insert(m_waiting.begin(), batch.items().begin(), batch.items().end());
        batch = {};
    }

    /// Throws what would stop inputs of any size.
    void requireSoundSettings(const std::vector<Tensor>& inputs, const net::EngineOptions& options) const {
        if (!m_model.trials->fit(shapesOf(inputs)))
            return;
        const net::Lowered lowered = net::lowerToRun(*m_model.source, inputs);
        net::requireKernelChoices(options.kernels, lowered);
        net::loadWhereItFits(options, lowered, [](const Placement&) {});
    }

    void drain() {
        while (!m_inFlight.empty())
            collect();
    }

    void collect() {
        NetBatch batch = std::move(m_inFlight.front());
        m_inFlight.pop_front();
        std::vector<ItemOutcome> outcomes =
            collectOutcomes(batch, m_engine ? &m_engine->pipeline() : nullptr, m_interpreter, m_model, m_settings);
        std::optional<std::size_t> newest;
        for (std::size_t index = 0; index < outcomes.size(); ++index) {
            record(batch.items()[index], outcomes[index]);
            newest = outcomes[index].failed() ? newest : index;
        }
        m_batches += batch.rows() > 0 ? 1 : 0;
        if (m_settings.watched && newest)
            m_newest = Newest{std::move(batch), *newest, std::move(outcomes[*newest])};
    }

    void record(const NetItem& item, ItemOutcome& outcome) {
        std::vector<NetResult>& results = outcome.results;
        const Picture none;
        const Picture& picture = m_settings.saved.annotated ? item.picture : none;
        if (m_sharing)
            m_sharing->send(item.fileIndex, results, outcome.outputs, picture);
        else
            m_results->add(results, outcome.outputs, picture, item.lap);
        if (m_reader.live() && !m_settings.watched) {
            const std::string line =
                results[0].top.empty() ? summarise(results[0].findings) : m_interpreter.captionsOf(results[0]).front();
            m_latestFindings = line.empty() ? "" : ": " + line;
        }
        m_fraction = item.fraction;
        m_ranHere += outcome.failed() ? 0 : results.size();
    }

    void finish() {
        m_finished = true;
        if (m_sharing)
            m_sharing->finish();
        if (m_results)
            m_job.nearest.set(m_results->commit());
        for (Bytes& count : m_cluster.gather(pack(m_ranHere)))
            m_summary.byRank.push_back(Unpacker(std::move(count)).next<std::size_t>());
    }

    [[nodiscard]] std::size_t watchedLayer() const {
        return std::min(m_watchedLayer.load(), m_model.layers.size() - 1);
    }

    [[nodiscard]] bool frameIsDue() const {
        const bool anotherLayer = m_shownLayer != watchedLayer();
        return m_settings.watched && m_job.frames.wanted() && (anotherLayer || m_sinceFrame.seconds() >= m_restSeconds);
    }

    /// Publishes the newest item, unless the viewer has it already. Nothing may be in flight.
    void show() {
        const std::size_t layer = watchedLayer();
        if (!m_newest || m_newest->shownLayer == layer)
            return;
        const Stopwatch showing;
        const NetBatch& batch = m_newest->batch;
        const Tensor& input = m_newest->item().mainValues();
        NetFrame frame{m_newest->outcome.results.front(),
                       io::toPicture(input, m_settings.preprocessing),
                       layer,
                       {},
                       m_newest->outcome.outputs,
                       m_newest->item().picture,
                       elementCount(input.shape, 0, 1)};
        if (!m_model.layers.empty()) {
            const bool fleeting = !m_finished && !m_context.control.paused();
            net::Probe probe =
                m_engine->probe([&](auto places) { batch.stackInto(places); }, layer, shownRow(*m_newest), fleeting);
            frame.coarseness = probe.coarseness;
            m_context.costs.set(std::move(probe.costs));
            frame.features = featuresOf(*m_newest, std::move(probe.features));
        }
        m_shownLayer = layer;
        if (frame.coarseness == 1) // A pause or the end shows it again, as it is.
            m_newest->shownLayer = layer;
        m_job.frames.publish(frame);

        // A side run also empties the pipeline, which costs about as much again. The first for a layer may compile,
        // and so says little about the next.
        const bool first = std::exchange(m_probedLayer, layer) != layer;
        m_restSeconds = std::clamp(20 * showing.seconds(), frameSeconds, first ? 0.5 : INFINITY);
        if (first && !m_context.control.paused())
            m_idleSeconds += showing.seconds();
        m_sinceFrame.restart();
    }

    /// The last item of a batch, or the first row of a tensor that is a batch itself.
    [[nodiscard]] static net::Row shownRow(const Newest& newest) {
        if (newest.batch.size() > 1)
            return {std::int64_t(newest.outcome.row), std::int64_t(newest.batch.size())};
        const Shape& input = newest.item().main().shape;
        return {0, input.size() > 1 ? input[0] : 1};
    }

    [[nodiscard]] Tensor featuresOf(const Newest& newest, Tensor features) const {
        const Shape& input = newest.item().main().shape;
        if (const auto [index, count] = shownRow(newest); count > 1 && elementCount(features.shape, 0, 1) == count)
            features = rowOf(features, index); // Where the device has not taken it: an input, or a list of numbers.
        const auto layout = io::imageLayout(input, m_settings.preprocessing.channelAxis);
        return withoutBatchAxis(std::move(features), layout && layout->order == io::ImageLayout::Order::ChannelsLast);
    }

    [[nodiscard]] Performance measuredOver(double periodSeconds) {
        Performance measured = m_engine->pipeline().measured();
        // A short run spends most of its time filling the pipeline, which is nobody's fault.
        if (periodSeconds > 1.3 * measured.periodSeconds && m_batches > 4 * m_engine->pipeline().depth())
            measured.bottleneck = "reading the inputs";
        measured.periodSeconds = periodSeconds;
        return measured;
    }

    void report() {
        const double seconds = std::max(m_clock.seconds() - m_idleSeconds, 1e-9);
        m_summary.items = m_results ? m_results->items() : m_ranHere;
        m_summary.failures = m_results ? m_results->failures() : 0;
        m_summary.itemsPerSecond = static_cast<double>(m_summary.items) / seconds;
        if (m_batches > 0 && m_engine)
            m_summary.measured = measuredOver(seconds / double(m_batches));
        m_summary.applied = m_interpreter.applied();
        m_job.summary.set(m_summary);
        m_context.progress.set(
            {withCaveat(fmt::format("{} done, {:.1f} a second", m_summary.items, m_summary.itemsPerSecond),
                        m_summary.measured.timingCaveat) +
                 m_latestFindings,
             m_settings.repeat || m_reader.live() ? -1 : m_fraction});
        m_sinceReport.restart();
    }

    NetJob& m_job;
    const NetModel& m_model;
    const NetSettings& m_settings;
    const std::atomic<std::size_t>& m_watchedLayer;
    RunContext& m_context;
    Cluster& m_cluster;

    Interpreter m_interpreter;
    std::unique_ptr<NetResults> m_results; ///< The leader's.
    std::unique_ptr<NetSharing> m_sharing; ///< Among several ranks.
    ItemReader m_reader;
    std::deque<NetItem> m_waiting; ///< Read, but they did not fit the last batch.
    std::optional<BatchChoice> m_choice;
    std::unique_ptr<net::Engine> m_engine;
    SpareEngines m_spares{m_model};
    std::size_t m_engineBatch = 0;
    Shape m_engineItemShape;
    std::deque<NetBatch> m_inFlight;

    std::optional<Newest> m_newest;
    std::optional<std::size_t> m_shownLayer;
    std::optional<std::size_t> m_probedLayer; ///< With this engine.
    double m_restSeconds = 0;
    Stopwatch m_sinceFrame;

    NetSummary m_summary;
    std::size_t m_batches = 0;
    std::size_t m_ranHere = 0;
    bool m_finished = false;
    std::string m_latestFindings; ///< A camera's, in a line.
    double m_fraction = 0;
    double m_idleSeconds = 0;
    Stopwatch m_clock;
    Stopwatch m_sinceReport;
};

} // namespace

void NetJob::run(RunContext& context) try {
    checkRunnable(*m_model, m_settings);
    requireRealPlacement(m_settings);
    context.progress.set({"Reading the inputs"});
    Runner(*this, *m_model, m_settings, m_watchedLayer, context, m_cluster).run();
} catch (const Cancelled&) { // The control says so already.
}

} // namespace lamina
