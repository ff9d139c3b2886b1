#include "core/net/runtime/remote_runner.h"

#include "core/net/lowering/lowering.h"
#include "core/net/runtime/sent_model.h"
#include "core/remote/numbers.h"
#include "core/run/device_thread.h"

#include <cmath>
#include <set>

namespace lamina::net {
namespace {

using remote::Message;

/// How long a preview's feature maps may be on the link.
constexpr double previewSeconds = 0.2;

double soundSeconds(double seconds) {
    remote::requireSound(seconds >= 0 && std::isfinite(seconds), "a time");
    return seconds;
}

double bytesOf(const Message& message) {
    double bytes = 0;
    for (const Bytes& part : message.parts)
        bytes += static_cast<double>(part.size());
    return bytes;
}

class RemoteRunner final : public StageRunner {
public:
    RemoteRunner(Graph unfused, const Device& device, LinkFormat format, const StageOptions& options)
        : m_graph(std::move(unfused)), m_device(device), m_format(format), m_options(options),
          m_connection(remote::connectionTo(hostOf(device.info().id))) {
        // A value that Verify has made an output crosses as it would in a run: in the format only if it is at a cut.
        m_exact.insert(m_graph.outputs.begin(), m_graph.outputs.end());
        std::set<ValueId> own;
        for (const Node& node : m_graph.nodes)
            own.insert(node.output);
        for (const Node& node : options.whole->nodes)
            for (const ValueId input : own.contains(node.output) ? std::vector<ValueId>() : node.inputs)
                m_exact.erase(input);
        m_exact.insert(options.source->graph.outputs.begin(), options.source->graph.outputs.end());
    }
    RemoteRunner(const RemoteRunner&) = delete;

    /// The next stage may need its memory, but a run that is stopped is not to wait behind its own batches.
    ~RemoteRunner() override { m_connection->release(m_handle, !stopToken().stop_requested()); }

    void compile() override {
        std::optional<ScopedSpan> span;
        if (m_options.context)
            span.emplace(m_options.context->timeline, device().id, m_label, Activity::Prepare);
        Message request{.parts = {pack(m_options.source->inputs)}};
        wire::CompileStage& stage = *request.ask().mutable_compile_stage();
        *stage.mutable_model() = sendModel(*m_connection, *m_options.source->model, m_options.context);
        stage.set_handle(m_handle);
        stage.set_device(nameOnHost(device().id));
        stage.set_precision(std::string(toString(m_options.precision)));
        for (const Node& node : m_graph.nodes)
            stage.add_values(node.output);
        stage.mutable_outputs()->Add(m_graph.outputs.begin(), m_graph.outputs.end());
        stage.mutable_exact()->Add(m_exact.begin(), m_exact.end());
        for (const auto& [layer, kernel] : m_options.kernels)
            (*stage.mutable_kernels())[layer] = kernel;
        stage.set_tune(m_options.tune);
        stage.set_fuse(m_options.fuse);
        stage.set_overlap(m_options.overlap);
        stage.set_images(m_options.images);
        stage.set_link_format(std::string(toString(m_format)));
        m_connection->call(std::move(request), m_options.context);
        const std::size_t slots =
            m_connection->link().batchesUnderWay(linkBytesOf(m_graph.inputs), linkBytesOf(m_graph.outputs));
        while (m_threads.size() < (m_options.overlap ? slots : 1))
            m_threads.push_back(std::make_unique<DeviceThread>(m_device));
    }

    [[nodiscard]] const DeviceInfo& device() const override { return m_device.info(); }
    [[nodiscard]] std::size_t slotCount() const override { return m_threads.size(); }

    [[nodiscard]] StageCost costOf(const StageTimes& times) const override {
        return {.computeSeconds = times.computeSeconds,
                .copySeconds = times.uploadSeconds + times.downloadSeconds,
                .overlapsCopies = m_overlaps,
                .link = {times.upSeconds, times.downSeconds, m_connection->link().roundTripSeconds, slotCount(),
                         times.upBytes, times.downBytes}};
    }

    void process(const BatchRing& ring, std::size_t batch, std::size_t turn, Done done) override {
        m_threads[turn % m_threads.size()]->post([this, &ring, batch, done] { done(run(ring, batch), nullptr); },
                                                 [done](std::exception_ptr failure) { done({}, std::move(failure)); });
    }

    void probe(const BatchRing& ring, std::size_t batch, const Tap& tap, Probe& result) override {
        Message request = requestFor(ring, batch);
        wire::Probe& asked = *request.ask().mutable_run_batch()->mutable_probe();
        const bool tapped = tap.value && std::ranges::count(m_graph.nodes, *tap.value, &Node::output) > 0;
        if (tapped)
            asked.set_tap(*tap.value);
        asked.set_row(tap.row.index);
        asked.set_rows(tap.row.count);
        if (tapped && tap.preview) {
            const HostLink link = m_connection->measuredLink() ? m_connection->link() : m_connection->measureLink();
            asked.set_most_bytes(static_cast<std::uint64_t>(previewSeconds * link.downBytesPerSecond) + 1);
        }
        Message answer = remote::Connection::Call(*m_connection, std::move(request)).wait(stopToken());
        takeOutputs(answer, ring, batch);
        const auto costs = answer.unpack<std::vector<LayerCost>>(m_graph.outputs.size());
        remote::requireSound(costs.size() == result.costs.size(), "times");
        for (std::size_t layer = 0; layer < costs.size(); ++layer) {
            result.costs[layer].seconds += soundSeconds(costs[layer].seconds);
            result.costs[layer].bytes += costs[layer].bytes;
            result.costs[layer].kernel += costs[layer].kernel;
        }
        if (!tapped)
            return;
        const auto maps = answer.unpack<CrossingMaps>(m_graph.outputs.size() + 1);
        const Value& value = m_graph.values[*tap.value];
        result.features = maps.restored(value.varies ? std::int64_t{1} << 28 : elementCount(value.shape));
        result.coarseness = maps.coarseness;
    }

private:
    [[nodiscard]] std::stop_token stopToken() const {
        return m_options.context ? m_options.context->control.stopToken() : std::stop_token();
    }

    [[nodiscard]] LinkFormat formatOf(ValueId value) const {
        return m_exact.contains(value) ? LinkFormat::Exact : m_format;
    }

    /// Too few for images rather than too many, since more slots do little harm.
    [[nodiscard]] std::uint64_t linkBytesOf(const std::vector<ValueId>& values) const {
        constexpr std::uint64_t imageCompression = 32;
        std::uint64_t bytes = 0;
        for (const ValueId id : values) {
            const Value& value = m_graph.values[id];
            bytes += m_options.images && id == m_options.whole->inputs[0]
                         ? value.bytes() / imageCompression
                         : fixedLinkBytes(value).value_or(linkBytes(value.bytes() / sizeof(float), formatOf(id)));
        }
        return bytes;
    }

    [[nodiscard]] Message requestFor(const BatchRing& ring, std::size_t batch) const {
        Message request;
        request.ask().mutable_run_batch()->set_handle(m_handle);
        const PendingImages& images = ring.images(batch);
        std::vector<Bytes> rows;
        for (const ValueId input : m_graph.inputs) {
            const Value& value = m_graph.values[input];
            const bool asImages = input == ring.imageInput() && !images.empty();
            request.parts.push_back(asImages ? Bytes() : encodeValue(value, ring.at(batch, input), formatOf(input)));
            const std::size_t rowSize = asImages ? elementCount(value.shape, 1) : 0;
            for (std::size_t row = 0; asImages && row < images.size(); ++row) {
                const bool sent = images[row] && !images[row]->sent().empty();
                const float* values = sent          ? nullptr
                                      : images[row] ? images[row]->onHost().values.data()
                                                    : static_cast<const float*>(ring.at(batch, input)) + row * rowSize;
                rows.push_back(sent ? images[row]->sent() : Bytes());
                rows.push_back(sent ? Bytes() : remote::encodeNumbers({values, rowSize}, m_format));
            }
        }
        request.ask().mutable_run_batch()->set_images(!rows.empty());
        std::ranges::move(rows, std::back_inserter(request.parts));
        return request;
    }

    void takeOutputs(Message& answer, const BatchRing& ring, std::size_t batch) const {
        for (std::size_t index = 0; const ValueId output : m_graph.outputs)
            decodeValue(m_graph.values[output], answer.takePart(index++), ring.at(batch, output));
        for (const PendingImages& images = ring.images(batch); const std::uint64_t row : answer.reply().numbers()) {
            remote::requireSound(row < images.size() && images[row], "a number");
            // Reading it here gives the error that a local run would.
            images[row]->onHost();
            remote::requireSound(!images[row]->error().empty(), "word of a damaged image");
        }
    }

    StageTimes run(const BatchRing& ring, std::size_t batch) {
        Message request = requestFor(ring, batch);
        const HostLink link = m_connection->link();
        const double upBytes = bytesOf(request);
        const double up = upBytes / link.upBytesPerSecond;
        const double sentAt = m_connection->now();
        remote::Connection::Call call(*m_connection, std::move(request));
        Message answer = call.wait(stopToken());
        const double downBytes = bytesOf(answer);
        const double down = downBytes / link.downBytesPerSecond;
        takeOutputs(answer, ring, batch);

        // The two machines share no clock. What is left of the whole time is on the link, and is shared by the bytes
        // each way; but a batch cannot have had the link for longer than since the one before.
        const wire::BatchTimes& there = answer.reply().times();
        const double arrival = call.arrivalSeconds();
        const double onLink =
            std::max(arrival - sentAt - soundSeconds(there.held_seconds()) - link.roundTripSeconds, 0.0);
        const double sinceLast = std::abs(arrival - m_lastArrival.exchange(arrival));
        const double scale = std::min(onLink / (up + down + 1e-12), sinceLast / (std::max(up, down) + 1e-12));
        const StageTimes times{soundSeconds(there.upload_seconds()),
                               soundSeconds(there.compute_seconds()),
                               soundSeconds(there.download_seconds()),
                               scale * up,
                               scale * down,
                               upBytes,
                               downBytes};
        m_overlaps = there.overlaps();
        if (m_options.context)
            record(times, there, m_connection->now() - arrival, link.roundTripSeconds / 2);
        return times;
    }

    void record(const StageTimes& times, const wire::BatchTimes& there, double sinceArrival, double delay) const {
        Timeline& timeline = m_options.context->timeline;
        const auto add = [&](std::string row, Activity activity, double end, double seconds) {
            timeline.record({std::move(row), m_label, activity, std::max(end - seconds, 0.0), std::max(end, 0.0)});
        };
        const double arrival = timeline.now() - sinceArrival;
        const double answered = arrival - times.downSeconds - delay;
        add(uplinkName(m_connection->host()), Activity::Copy, answered - there.held_seconds(), times.upSeconds);
        add(device().id, Activity::Compute, answered - soundSeconds(there.since_compute_seconds()),
            times.computeSeconds);
        add(downlinkName(m_connection->host()), Activity::Copy, arrival, times.downSeconds);
    }

    Graph m_graph;
    const Device& m_device;
    LinkFormat m_format;
    std::set<ValueId> m_exact;
    StageOptions m_options;
    std::string m_label = labelOf(m_graph);
    std::shared_ptr<remote::Connection> m_connection;
    std::uint64_t m_handle = m_connection->newHandle();
    std::atomic<bool> m_overlaps = false;
    std::atomic<double> m_lastArrival = 0;
    std::vector<std::unique_ptr<DeviceThread>> m_threads;
};

} // namespace

std::unique_ptr<StageRunner> makeRemoteRunner(Graph unfused, const Device& device, LinkFormat format,
                                              const StageOptions& options) {
    return std::make_unique<RemoteRunner>(std::move(unfused), device, format, options);
}

} // namespace lamina::net
