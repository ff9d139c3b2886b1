#include "core/session/net/job.h"

#include "core/cluster/packing.h"
#include "core/net/runtime/engine.h"
#include "core/session/net/batch.h"
#include "core/session/net/boards.h"
#include "core/session/net/interpreter.h"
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
        if (m_reader.live() && !m_finished && m_ranHere > 0) {
            finish();
            show();
        }
        report();
    }

private:
    /// The newest item that went through, kept so that any layer of it can be shown later.
    struct Newest {
        NetBatch batch;
        NetResult result;
        std::vector<Tensor> outputs;
        std::optional<std::size_t> shownLayer;
    };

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
        return batch.fullSize(m_model, m_settings.batch);
    }

    NetBatch gather() {
        NetBatch batch;
        while (m_waiting || (m_waiting = m_reader.next())) {
            if (!batch.accepts(*m_waiting))
                break;
            if (!m_settings.saved.annotated && !m_waiting->inputs.empty()) // Only the last is shown.
                batch.dropPictures();
            batch.add(*std::exchange(m_waiting, std::nullopt));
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
            if (m_engine && m_spares.countBatch())
                compile(batch, batch.stack());
        }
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
        const net::EngineOptions options{m_settings.placement, m_settings.precision, &m_context, true,
                                         m_settings.kernels};
        try {
            m_spares.provide(m_engine, inputs, options);
            m_engineBatch = batch.size();
            m_engineItemShape = batch.lastRead().main().shape;
            m_summary.placement = m_engine->placement();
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
            if (!batch.lastRead().sizeVaries)
                throw;
            batch.fail(error.what());
        }
        m_idleSeconds += compiling.seconds();
        report();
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
        const std::vector<Tensor> outputs = batch.rows() > 0 ? m_engine->pipeline().collect() : std::vector<Tensor>();
        for (std::size_t port = 0; port < outputs.size(); ++port)
            if (!batch.splits(outputs[port]))
                throw InputError(fmt::format("The output \"{}\" is {} for a batch of {}, so it cannot be divided among "
                                             "the inputs. Use a batch of 1.",
                                             m_model.outputs[port].name, toString(outputs[port].shape), batch.size()));
        Newest newest;
        std::size_t row = 0;
        for (const NetItem& item : batch.items()) {
            if (item.inputs.empty()) {
                record(item, {});
                continue;
            }
            newest.outputs.clear();
            for (const Tensor& output : outputs)
                newest.outputs.push_back(batch.share(output, row));
            newest.result = record(item, newest.outputs);
            ++row;
        }
        m_batches += batch.rows() > 0 ? 1 : 0;
        if (m_settings.watched && batch.rows() > 0) {
            newest.batch = std::move(batch);
            m_newest = std::move(newest);
        }
    }

    /// A tensor that holds images is its own original.
    [[nodiscard]] Framing framingOf(const NetItem& item) const {
        const bool mayHoldImages = !item.fromImage && !item.inputs.empty() && item.main().shape.size() == 4;
        const auto layout =
            mayHoldImages ? io::imageLayout(item.main().shape, m_settings.preprocessing.channelAxis) : std::nullopt;
        return layout ? Framing{layout->width, layout->height, layout->width, layout->height, 1, 1}
                      : item.result.framing;
    }

    /// Returns the item's first result.
    NetResult record(const NetItem& item, std::span<const Tensor> outputs) {
        NetResult bare = item.result;
        bare.framing = framingOf(item);
        std::vector<NetResult> results = m_interpreter.read(
            std::move(bare), outputs, item.inputs.empty() ? 1 : elementCount(item.main().shape, 0, 1));
        const Picture none;
        const Picture& picture = m_settings.saved.annotated ? item.picture : none;
        if (m_sharing)
            m_sharing->send(item.fileIndex, results, outputs, picture);
        else
            m_results->add(results, outputs, picture, item.lap);
        if (m_reader.live() && !m_settings.watched) {
            const std::string line =
                results[0].top.empty() ? summarise(results[0].findings) : m_interpreter.captionsOf(results[0]).front();
            m_latestFindings = line.empty() ? "" : ": " + line;
        }
        m_fraction = item.fraction;
        m_ranHere += item.result.error.empty() ? results.size() : 0;
        return results.front();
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
        const Tensor& input = batch.lastRead().main();
        NetFrame frame{m_newest->result,
                       io::toPicture(input, m_settings.preprocessing),
                       layer,
                       {},
                       m_newest->outputs,
                       batch.lastRead().picture,
                       elementCount(input.shape, 0, 1)};
        if (!m_model.layers.empty()) {
            net::Probe probe = m_engine->probe([&](auto places) { batch.stackInto(places); }, layer, shownRow(batch));
            m_context.costs.set(std::move(probe.costs));
            frame.features = featuresOf(batch, std::move(probe.features));
        }
        m_job.frames.publish(frame);
        m_shownLayer = m_newest->shownLayer = layer;

        // A side run also empties the pipeline, which costs about as much again. The first for a layer may compile,
        // and so says little about the next.
        const bool first = std::exchange(m_probedLayer, layer) != layer;
        m_restSeconds = std::clamp(20 * showing.seconds(), frameSeconds, first ? 0.5 : INFINITY);
        if (first && !m_context.control.paused())
            m_idleSeconds += showing.seconds();
        m_sinceFrame.restart();
    }

    /// The last item of a batch, or the first row of a tensor that is a batch itself.
    [[nodiscard]] static net::Row shownRow(const NetBatch& batch) {
        if (batch.size() > 1)
            return {std::int64_t(batch.rows()) - 1, std::int64_t(batch.size())};
        const Shape& input = batch.lastRead().main().shape;
        return {0, input.size() > 1 ? input[0] : 1};
    }

    [[nodiscard]] Tensor featuresOf(const NetBatch& batch, Tensor features) const {
        const Shape& input = batch.lastRead().main().shape;
        if (const auto [index, count] = shownRow(batch); count > 1 && elementCount(features.shape, 0, 1) == count)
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
    std::optional<NetItem> m_waiting; ///< Read, but it did not fit the last batch.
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
} catch (const net::Cancelled&) { // The control says so already.
}

NetTiming benchmarkModel(const NetModel& model, const NetSettings& settings, int runs) {
    requireRealPlacement(settings);
    const std::vector<Tensor> inputs = sampleInputs(model, settings);
    NetTiming timing{.inputShapes = shapesOf(inputs)};
    net::Engine engine(model.source, inputs,
                       {.placement = settings.placement, .precision = settings.precision, .kernels = settings.kernels});
    if (runs == 0)
        runs =
            static_cast<int>(std::clamp(2 / engine.pipeline().benchmark(net::copyOf(inputs), 1).front(), 3.0, 1000.0));
    timing.seconds = engine.pipeline().benchmark(net::copyOf(inputs), runs);
    std::ranges::sort(timing.seconds);
    timing.placement = engine.placement();
    return timing;
}

} // namespace lamina
