#include "core/net/measure/profiler.h"

#include "core/device/devices.h"
#include "core/net/passes/fusion.h"
#include "core/net/passes/integer_layers.h"
#include "core/net/runtime/crossing.h"
#include "core/net/runtime/engine.h"

#include <algorithm>
#include <numeric>

namespace lamina::net {
namespace {

constexpr double layerSeconds = 1.0; ///< Spent on each kind of measurement, unless the fewest runs take longer.
constexpr double probeSeconds = 0.05;
const Shape tinyShape{1, 2, 2};
const Shape smallShape{1, 64, 1024};
constexpr int fewestRuns = 5;
constexpr int mostRuns = 400;

void keepInputs(std::span<Pipeline::Place> /*places*/) {}

void checkStop(RunContext& context) {
    if (context.control.await() == RunControl::Permit::Stop)
        throw Cancelled();
}

/// Work so slow that the fewest runs would take `longSeconds` is steady enough to need only two.
void repeat(double seconds, RunContext& context, const std::function<void()>& work) {
    constexpr double longSeconds = 4;
    const Stopwatch clock;
    for (int run = 0; run < 2 || (run < mostRuns && clock.seconds() < (run < fewestRuns ? longSeconds : seconds));
         ++run) {
        checkStop(context);
        work();
    }
}

/// Fills every block of the ring, which also runs every slot once.
void warmUp(Pipeline& pipeline, const Pipeline::Fill& fill, RunContext& context) {
    for (std::size_t batch = 0; batch < pipeline.depth(); ++batch)
        pipeline.submit(fill);
    while (pipeline.inFlight() > 0) {
        checkStop(context);
        pipeline.skip();
    }
}

double timeOneBatch(Pipeline& pipeline) {
    const Stopwatch clock;
    pipeline.submit(keepInputs);
    pipeline.skip();
    return clock.seconds();
}

/// Keeps the pipeline full for as many batches as it holds, since results may come in bursts. Returns their period.
double runLap(Pipeline& pipeline) {
    const Stopwatch clock;
    for (std::size_t batch = 0; batch < pipeline.depth(); ++batch) {
        while (pipeline.inFlight() < pipeline.depth())
            pipeline.submit(keepInputs);
        pipeline.skip();
    }
    return clock.seconds() / double(pipeline.depth());
}

std::uint64_t bytesOf(const Shape& shape) {
    return elementCount(shape) * sizeof(float);
}

/// Measures one device at one precision.
class Profiler {
public:
    Profiler(const Lowered& lowered, std::span<const Tensor> inputs, const Device& device, Precision precision,
             RunContext& context)
        : m_lowered(lowered), m_graph(lowered.graph), m_inputs(inputs), m_context(context),
          m_objections(objectionsTo(lowered, device)), m_placement(placedOn({{device.info().id}})),
          m_profile{device.info(), floatPrecision(precision), std::vector<LayerTime>(m_placement.size())},
          m_options{.precision = precision, .context = &context, .source = &lowered} {}

    DeviceProfile run() && {
        for (std::size_t layer = 0; layer < m_objections.size(); ++layer)
            m_profile.layers[layer] = {.supported = m_objections[layer].empty(), .objection = m_objections[layer]};
        const std::vector<StagePlan> stages = partition(m_graph, m_placement);
        for (std::size_t stage = 0; stage < stages.size(); ++stage)
            if (stages[stage].assignment.devices[0] == m_profile.device.id)
                m_ownStages.push_back(stage);
        if (m_ownStages.empty())
            return m_profile;
        const StageTimes whole = timeFused();
        m_options = {.precision = m_profile.precision, .source = &m_lowered};
        timeLinks();
        timeSwitch();
        timeContention(whole.uploadSeconds + whole.computeSeconds + whole.downloadSeconds);
        fitLayersTo(whole.computeSeconds - m_profile.launchSeconds);
        if (!m_profile.device.capabilities.fusesItself)
            timeUnfused();
        return m_profile;
    }

private:
    struct Probed {
        StageTimes times;       ///< Of its first stage.
        double busySeconds = 0; ///< Of all its stages.
        double wakeSeconds = 0;
        double computeSeconds = 0;
    };

    /// What the device cannot run goes to ONNX Runtime, and is not counted.
    [[nodiscard]] Placement placedOn(const Assignment& own) const {
        Placement placement;
        for (const std::string& objection : m_objections)
            placement.push_back(objection.empty() ? own : Assignment{{onnxDeviceId()}, Precision::Fp32});
        return placement;
    }

    [[nodiscard]] StageTimes ownTimes(const Pipeline& pipeline) const {
        StageTimes sum;
        for (const std::size_t stage : m_ownStages)
            for (const auto part :
                 {&StageTimes::uploadSeconds, &StageTimes::computeSeconds, &StageTimes::downloadSeconds})
                sum.*part += pipeline.typicalTimes(stage).*part;
        return sum;
    }

    void say(const std::string& what, double fraction) const {
        m_context.progress.set({what + " on " + m_profile.device.id, fraction});
    }

    void addSample(Pipeline& pipeline, std::vector<std::vector<double>>& samples) const {
        const Probe probe = pipeline.probe(keepInputs, {});
        samples.resize(probe.costs.size());
        for (std::size_t layer = 0; layer < samples.size(); ++layer)
            samples[layer].push_back(m_objections[layer].empty() ? probe.costs[layer].seconds : 0);
    }

    /// Returns the whole model's times, with no timing between its layers.
    StageTimes timeFused() {
        const Stopwatch clock;
        Pipeline pipeline(m_graph, m_placement, m_options);
        warmUp(pipeline, copyOf(m_inputs), m_context);
        m_profile.warmUpSeconds = clock.seconds();
        m_profile.overlapsFromBytes = pipeline.overlapsFromBytes(m_ownStages[0]);
        say("Timing the layers", 0.3);
        static_cast<void>(pipeline.probe(keepInputs, {}));
        std::vector<std::vector<double>> samples;
        repeat(layerSeconds, m_context, [&] {
            addSample(pipeline, samples);
            timeOneBatch(pipeline);
        });
        for (std::size_t layer = 0; layer < samples.size(); ++layer)
            if (m_objections[layer].empty())
                m_profile.layers[layer] = {quantile(samples[layer], 0.5), quantile(samples[layer], 0.95)};
        return ownTimes(pipeline);
    }

    /// Events between a GPU's kernels cost about the same each, and so most for the smallest. What remains, such as
    /// gaps between kernels, is shared by size.
    void fitLayersTo(double seconds) {
        const auto total = [&] {
            return std::transform_reduce(m_profile.layers.begin(), m_profile.layers.end(), 0.0, std::plus(),
                                         [](const LayerTime& layer) { return layer.medianSeconds; });
        };
        const auto kernels =
            std::ranges::count_if(m_profile.layers, [](auto& layer) { return layer.medianSeconds > 0; });
        const bool timedByEvents =
            !m_profile.device.capabilities.usesThreadTeam && !m_profile.device.capabilities.takesOnnx;
        m_eventSeconds = timedByEvents ? (total() - seconds) / double(std::max<std::ptrdiff_t>(kernels, 1)) : 0;
        for (LayerTime& layer : m_profile.layers) {
            layer.medianSeconds = withoutEvent(layer.medianSeconds);
            layer.p95Seconds = withoutEvent(layer.p95Seconds);
        }
        const double scale = total() > 0 && seconds > 0 ? seconds / total() : 1;
        for (LayerTime& layer : m_profile.layers) {
            layer.medianSeconds *= scale;
            layer.p95Seconds *= scale;
        }
    }

    [[nodiscard]] double withoutEvent(double seconds) const {
        return seconds > 0 ? std::max(seconds - m_eventSeconds, seconds / 4) : 0;
    }

    /// A layer with a kernel of its own loses by a cut only if it was in 8 bits.
    void timeUnfused() {
        say("Timing the layers apart", 0.8);
        Pipeline pipeline(
            m_graph, m_placement,
            {.precision = m_profile.precision, .tune = false, .fuse = false, .overlap = false, .source = &m_lowered});
        static_cast<void>(pipeline.probe(copyOf(m_inputs), {}));
        std::vector<std::vector<double>> samples;
        repeat(probeSeconds, m_context, [&] { addSample(pipeline, samples); });
        for (std::size_t index = 0; index < samples.size(); ++index)
            if (LayerTime& layer = m_profile.layers[index]; layer.medianSeconds == 0 || isQuantised(m_graph))
                layer.unfusedSeconds = std::max(withoutEvent(quantile(samples[index], 0.5)) - layer.medianSeconds, 0.0);
    }

    /// Stages that only swap a tensor's last two axes, as a stage does to its inputs and outputs; one on each device.
    [[nodiscard]] Probed probe(const Shape& shape, const Placement& devices) const {
        const Tensor input{shape, std::vector<float>(elementCount(shape), 1)};
        Model model{.opset = 13,
                    .inputs = {{"0", ElementType::Float32, shape}},
                    .outputs = {{std::to_string(devices.size())}},
                    .serialise = m_lowered.model->serialise};
        for (std::size_t stage = 0; stage < devices.size(); ++stage) {
            const std::string name = std::to_string(stage + 1);
            model.nodes.push_back({name, "Transpose", {std::to_string(stage)}, {name}, {{"perm", Shape{0, 2, 1}}}});
        }
        const Lowered lowered = lower(model, {&input, 1});
        Pipeline pipeline(lowered.graph, devices, {.precision = m_options.precision, .source = &lowered});
        warmUp(pipeline, copyOf({&input, 1}), m_context);
        std::vector<double> latencies;
        repeat(probeSeconds, m_context, [&] {
            std::this_thread::sleep_for(std::chrono::microseconds(250)); // As while other stages work.
            latencies.push_back(timeOneBatch(pipeline));
        });
        repeat(probeSeconds, m_context, [&] { timeOneBatch(pipeline); });
        const double busy = pipeline.measured().latencySeconds;
        double computing = 0;
        for (const StagePerformance& stage : pipeline.measured().stages)
            computing += stage.computeSeconds;
        return {pipeline.typicalTimes(0), busy, std::max(quantile(latencies, 0.5) - busy, 0.0), computing};
    }

    /// Copies are not quite linear in size, so they are measured near the sizes that matter.
    [[nodiscard]] Shape typicalShape() const {
        std::vector<Shape> shapes;
        for (const Node& node : m_graph.nodes)
            if (const Shape& shape = m_graph.values[node.output].shape; shape.size() > 2)
                shapes.push_back({shape[0], shape[1], elementCount(shape, 2)});
        std::ranges::sort(shapes, {}, bytesOf);
        return shapes.empty() ? smallShape : std::ranges::max(shapes[shapes.size() * 2 / 3], smallShape, {}, bytesOf);
    }

    void timeLinks() {
        say("Timing copies", 0.6);
        const Shape shape = typicalShape();
        const Placement own{{{m_profile.device.id}}};
        // A probe is so short that one hiccup of the machine can fill it.
        const auto better = [&](const Shape& probed) {
            return std::ranges::min({probe(probed, own), probe(probed, own)}, {}, &Probed::busySeconds);
        };
        const Probed inward = better(shape);
        const Probed outward = better({shape[0], shape[2], shape[1]});
        const StageTimes& in = inward.times;
        const StageTimes& out = outward.times;
        const auto perByte = [&](double small, double large) {
            return std::max(large - small, 0.0) / double(bytesOf(shape));
        };
        const StageTimes tiny = better(tinyShape).times;
        const auto [upload, launch, download] = std::tie(tiny.uploadSeconds, tiny.computeSeconds, tiny.downloadSeconds);
        m_profile.launchSeconds = launch;
        m_profile.wakeSeconds = (inward.wakeSeconds + outward.wakeSeconds) / 2;
        m_profile.upload = {upload, perByte(upload, (in.uploadSeconds + out.uploadSeconds) / 2)};
        m_profile.download = {download, perByte(download, (in.downloadSeconds + out.downloadSeconds) / 2)};
        m_profile.convertIn = {0, perByte(launch, in.computeSeconds)};
        m_profile.convertOut = {0, perByte(launch, out.computeSeconds)};
    }

    /// A GPU runs one driver's work at a time, and changing over is slow. The one that `auto` avoids bears it for both.
    void timeSwitch() {
        if (m_profile.device.capabilities.autoChoice == AutoChoice::Preferred ||
            shareHardware(m_profile.device, requireDevice("cpu").info()))
            return;
        const std::vector<const Device*> gpus = autoGpus();
        const auto sibling = std::ranges::find_if(gpus, [&](const Device* gpu) {
            return !gpu->info().precisions.empty() && shareHardware(gpu->info(), m_profile.device);
        });
        if (sibling == gpus.end())
            return;
        const Assignment own{{m_profile.device.id}, m_profile.precision};
        const Assignment other{{(*sibling)->info().id}, Precision::Fp32};
        // Not a tiny tensor: the driver copies those as if it were computing, which switches twice more.
        const auto busy = [&](const Placement& devices) { return probe(smallShape, devices).computeSeconds; };
        m_profile.switchSeconds = std::max(busy({own, other}) - busy({own}) - busy({other}), 0.0);
    }

    /// Parts of a processor share its memory and its power, and in a virtual machine they may be the same cores. The
    /// whole takes turns with a half, but its team must then sleep between kernels rather than spin.
    void timeContention(double aloneSeconds) {
        const std::span<const DeviceInfo> parts = devicesLike(m_profile.device.id);
        const auto neighbour = std::ranges::find_if(
            parts, [&](const DeviceInfo& device) { return isRivalPart(m_profile.device, device); });
        if (neighbour == parts.end())
            return;
        say("Timing a shared processor", 0.7);
        Pipeline pipeline(m_graph, placedOn({{m_profile.device.id, neighbour->id}}), m_options);
        warmUp(pipeline, copyOf(m_inputs), m_context);
        std::vector<double> periods;
        repeat(layerSeconds, m_context, [&] { periods.push_back(runLap(pipeline)); });
        // The lower quartile, since any other program's work would otherwise count as the neighbour's.
        const StageTimes own = ownTimes(pipeline);
        const double shared = shareHardware(m_profile.device, *neighbour)
                                  ? own.uploadSeconds + own.computeSeconds + own.downloadSeconds
                                  : 2 * quantile(periods, 0.25);
        m_profile.contention = std::max(shared / aloneSeconds - 1, 0.0);
    }

    const Lowered& m_lowered;
    const Graph& m_graph;
    std::span<const Tensor> m_inputs;
    RunContext& m_context;
    std::vector<std::string> m_objections; ///< By layer.
    Placement m_placement;
    std::vector<std::size_t> m_ownStages;
    DeviceProfile m_profile;
    StageOptions m_options;
    double m_eventSeconds = 0;
};

} // namespace

LayerGraph layerGraphOf(const Lowered& lowered) {
    const Graph& graph = lowered.graph;
    LayerGraph result{std::vector(lowered.layerNodes.size(), LayerGraph::Layer{.runs = false, .absorbed = true})};
    std::map<ValueId, LayerGraph::Edge> edges;
    for (const ValueId input : graph.inputs)
        edges[input] = {graph.values[input].bytes()};
    const std::set<ValueId> outputs(graph.outputs.begin(), graph.outputs.end());
    const Graph live = subgraph(graph, graph.nodes, graph.outputs);
    for (const Node& node : live.nodes) {
        result.layers[node.layer].runs = true;
        if (std::holds_alternative<Foreign>(node.op))
            result.layers[node.layer].onlyDevice = onnxDeviceId();
        for (const ValueId input : node.inputs) {
            if (graph.values[input].constant)
                result.layers[node.layer].weightBytes += graph.values[input].bytes();
            else if (auto& edge = edges.at(input);
                     edge.maker != node.layer && !std::ranges::count(edge.readers, node.layer))
                edge.readers.insert(std::ranges::upper_bound(edge.readers, node.layer), node.layer);
        }
        edges[node.output] = {graph.values[node.output].bytes(), node.layer, {}, outputs.contains(node.output), true};
    }
    for (const Node& node : useIntegers(fuse(live)).nodes) {
        result.layers[node.layer].absorbed = false;
        if (const auto edge = edges.find(node.output); edge != edges.end())
            edge->second.fusedAway = false;
    }
    for (auto& [value, edge] : edges) {
        edge.fixedLinkBytes = fixedLinkBytes(graph.values[value]);
        if (outputs.contains(value) && !edge.fixedLinkBytes)
            edge.fixedLinkBytes = edge.bytes;
        edge.isFirstInput = !graph.inputs.empty() && value == graph.inputs[0];
        if (!edge.readers.empty() || (edge.isOutput && edge.maker))
            result.edges.push_back(std::move(edge));
    }
    return result;
}

DeviceProfile profileDevice(const Lowered& lowered, std::span<const Tensor> inputs, const Device& device,
                            Precision precision, RunContext& context) {
    return Profiler(lowered, inputs, device, precision, context).run();
}

PipelineTiming timePipeline(Pipeline& pipeline, const Pipeline::Fill& fill, double seconds, RunContext& context) {
    warmUp(pipeline, fill, context);
    context.progress.set({"Measuring the latency", 0.1});
    std::vector<double> latencies;
    repeat(seconds / 2, context, [&] { latencies.push_back(timeOneBatch(pipeline)); });

    context.progress.set({"Measuring the throughput", 0.5});
    runLap(pipeline);
    std::vector<double> periods;
    repeat(seconds / 2, context, [&] { periods.push_back(runLap(pipeline)); });
    while (pipeline.inFlight() > 0)
        pipeline.skip();
    return {quantile(latencies, 0.5), quantile(periods, 0.5)};
}

} // namespace lamina::net
