#include "core/net/runtime/device_runner.h"

#include "core/net/lowering/builder.h"
#include "core/net/lowering/lowering.h"
#include "core/net/lowering/onnx_parts.h"
#include "core/net/passes/fusion.h"
#include "core/net/passes/index_checks.h"
#include "core/net/passes/integer_layers.h"
#include "core/plan/pipeline_balance.h"
#include "kernels/api/kernel_pin.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::net {
namespace {

Shape shapeOfRow(Shape shape, Row row) {
    if (shape.size() > 1 && shape[0] == row.count)
        shape[0] = 1;
    return shape;
}

/// The row is taken on the device, since a whole batch of maps takes long to copy.
Graph graphForRow(const Graph& whole, ValueId value, Row row) {
    Graph graph = subgraph(whole, whole.nodes, {value});
    const Shape shape = shapeOfRow(whole.values[value].shape, row);
    if (shape == whole.values[value].shape)
        return graph;
    Gather gather;
    for (const std::int64_t extent : shape)
        gather.indices.push_back(indexRange(gather.indices.empty() ? row.index : 0, extent));
    graph.outputs = {graph.values.size()};
    graph.values.push_back({shape, {}, whole.values[value].type});
    graph.nodes.push_back({std::move(gather), {value}, graph.outputs[0], graph.nodes.back().layer});
    return graph;
}

} // namespace

std::string labelOf(const Graph& stage) {
    const std::size_t first = stage.nodes.front().layer + 1;
    const std::size_t last = stage.nodes.back().layer + 1;
    return first == last ? fmt::format("Layer {}", first) : fmt::format("Layers {}–{}", first, last);
}

Graph optimise(Graph unfused, const DeviceInfo& device) {
    if (device.capabilities.fusesItself)
        return unfused;
    Graph fused = fuse(std::move(unfused));
    return std::ranges::count(device.precisions, Precision::Int8) > 0 ? useIntegers(std::move(fused)) : fused;
}

DeviceRunner::DeviceRunner(Graph unfused, const Device& device, HardwareScheduler& floor, const StageOptions& options)
    : m_graph(std::move(unfused)), m_device(device), m_place(floor.placeOf(device)), m_options(options),
      m_threads{m_place.thread()} {}

DeviceRunner::~DeviceRunner() {
    m_threads[0]->post([this] { m_main = {}, m_side = {}; }).wait();
}

DeviceRunner::Compiled DeviceRunner::build(const Graph& graph, bool isMain) const {
    NetStageSpec spec{m_options.fuse ? optimise(graph, device()) : graph,
                      m_options.precision,
                      isMain && m_options.tune,
                      isMain && m_options.overlap,
                      m_options.whole,
                      isMain ? m_options.kernels : KernelPins()};
    if (const Lowered* source = m_options.source; source && device().capabilities.takesOnnx)
        spec.onnx = std::make_shared<OnnxStage>(OnnxParts(*source, graph.values).stage(graph));
    if (RunContext* context = m_options.context; context && isMain) {
        spec.progress = [=, this](double fraction) {
            if (context->control.stopRequested())
                throw Cancelled();
            context->progress.set({"Compiling for " + device().id, fraction});
        };
    }
    Compiled compiled{.inputs = spec.graph.inputs, .outputs = spec.graph.outputs};
    if (!spec.onnx)
        compiled.checkedLayers = addIndexChecks(spec.graph);
    compiled.stage = m_device.compile(spec);
    for (const Node& node : spec.graph.nodes) {
        requirePin(spec, node, compiled.stage->kernels(compiled.nodeLayers.size()), device().id);
        compiled.nodeLayers.push_back(node.layer);
    }
    return compiled;
}

void DeviceRunner::compile() {
    std::optional<ScopedSpan> span;
    if (m_options.context)
        span.emplace(m_options.context->timeline, device().id, m_label, Activity::Prepare);
    m_main = m_threads[0]->post([this] { return build(m_graph, true); }).get();
    while (m_threads.size() < stage().slotCount())
        m_threads.push_back(m_place.thread());
}

void DeviceRunner::connect(ValueId value, DeviceRunner& next) {
    const auto output = std::ranges::find(m_main.outputs, value) - m_main.outputs.begin();
    const auto input = std::ranges::find(next.m_main.inputs, value) - next.m_main.inputs.begin();
    if (!stage().connect(output, next.stage(), input))
        return;
    m_cabled.insert(value);
    next.m_cabled.insert(value);
}

std::vector<void*> DeviceRunner::hostPlaces(const BatchRing& ring, std::size_t batch,
                                            const std::vector<ValueId>& values) const {
    std::vector<void*> places;
    for (const ValueId value : values)
        places.push_back(m_cabled.contains(value) ? nullptr : ring.at(batch, value));
    return places;
}

void DeviceRunner::interruptibly(NetStage& stage, const std::function<void()>& work) const {
    const std::stop_token stop = m_options.context ? m_options.context->control.stopToken() : std::stop_token();
    const std::stop_callback interrupter(stop, [&] { stage.interrupt(); });
    try {
        work();
    } catch (const InputError&) {
        if (stop.stop_requested())
            throw Cancelled();
        throw;
    }
}

void DeviceRunner::upload(const Compiled& compiled, std::size_t slot, std::vector<void*> places, const BatchRing& ring,
                          std::size_t batch) {
    const std::size_t input =
        std::ranges::find(compiled.inputs, ring.imageInput().value_or(SIZE_MAX)) - compiled.inputs.begin();
    const PendingImages& images = ring.images(batch);
    if (input == places.size() || images.empty())
        return compiled.stage->upload(slot, places);
    const auto* values = static_cast<const float*>(std::exchange(places[input], nullptr));
    compiled.stage->upload(slot, places);
    const InputLayout& layout =
        (*std::ranges::find_if(images, [](const auto& image) { return !!image; }))->raw().recipe->layout;
    std::vector<InputRow> rows;
    for (const std::shared_ptr<PendingImage>& image : images)
        rows.push_back(image
                           ? InputRow{&image->raw()}
                           : InputRow{nullptr, values + rows.size() * layout.width * layout.height * layout.channels});
    const std::vector<std::size_t> left = compiled.stage->uploadRows(slot, input, rows);
    if (left.empty())
        return;
    std::ranges::fill(rows, InputRow());
    for (const std::size_t row : left)
        rows[row].values = images[row]->onHost().values.data();
    static_cast<void>(compiled.stage->uploadRows(slot, input, rows));
}

void DeviceRunner::download(const Compiled& compiled, std::size_t slot, std::vector<void*> places) const {
    std::vector<float> flags(compiled.checkedLayers.size());
    for (float& flag : flags)
        places.push_back(&flag);
    compiled.stage->download(slot, places);
    for (std::size_t check = 0; check < flags.size(); ++check) {
        if (flags[check] == 0)
            continue;
        const std::size_t layer = compiled.checkedLayers[check];
        const std::string name =
            m_options.source ? fmt::format(" (\"{}\")", m_options.source->description.layers[layer].name) : "";
        throw InputError(fmt::format("Layer {}{} was given an index that lies outside its axis.", layer + 1, name));
    }
}

StageTimes DeviceRunner::runSlot(const BatchRing& ring, std::size_t batch, std::size_t slot) {
    // A device with one slot copies with the hardware that it computes on.
    const bool overlaps = m_threads.size() > 1;
    StageTimes times;
    auto turn = overlaps ? decltype(m_place.takeTurn())() : m_place.takeTurn();
    const bool cabled = std::ranges::any_of(m_main.inputs, [this](ValueId input) { return m_cabled.contains(input); });
    times.uploadSeconds = m_place.time(cabled ? m_label + ", over the link" : m_label, Activity::Copy, [&] {
        upload(m_main, slot, hostPlaces(ring, batch, m_main.inputs), ring, batch);
    });
    if (overlaps)
        turn = m_place.takeTurn();
    times.computeSeconds = m_place.time(
        m_label, Activity::Compute, [&] { interruptibly(stage(), [&] { stage().compute(slot); }); },
        [this] { return stage().eventSeconds(); });
    if (overlaps)
        turn.clear();
    times.downloadSeconds =
        m_place.time(m_label, Activity::Copy, [&] { download(m_main, slot, hostPlaces(ring, batch, m_main.outputs)); });
    return times;
}

void DeviceRunner::process(const BatchRing& ring, std::size_t batch, std::size_t turn, Done done) {
    const std::size_t slot = turn % m_threads.size();
    m_threads[slot]->post([this, &ring, batch, slot, done] { done(runSlot(ring, batch, slot), nullptr); },
                          [done](std::exception_ptr failure) { done({}, std::move(failure)); });
}

/// A layer's memory is its constants, and its output unless that is fused away or only a view.
void DeviceRunner::addBytes(std::vector<LayerCost>& costs) const {
    const std::set<std::size_t> unfused(m_main.nodeLayers.begin(), m_main.nodeLayers.end());
    const auto bytesOf = [this](ValueId value) {
        return elementCount(m_graph.values[value].shape) * elementBytes(device(), m_options.precision);
    };
    for (const Node& node : m_graph.nodes) {
        if (unfused.contains(node.layer) && !std::holds_alternative<Reshape>(node.op))
            costs[node.layer].bytes += bytesOf(node.output);
        for (const ValueId input : node.inputs)
            if (m_graph.values[input].constant)
                costs[node.layer].bytes += bytesOf(input);
    }
}

void DeviceRunner::timeLayers(const BatchRing& ring, std::size_t batch, std::vector<LayerCost>& costs) {
    const auto work = [&] {
        upload(m_main, 0, ring.at(batch, m_main.inputs), ring, batch);
        std::vector<double> seconds;
        interruptibly(stage(), [&] { seconds = stage().timeNodes(); });
        download(m_main, 0, ring.at(batch, m_main.outputs));
        return seconds;
    };
    const std::vector<double> seconds = m_threads[0]->post(work).get();
    for (std::size_t node = 0; node < seconds.size(); ++node) {
        LayerCost& cost = costs[m_main.nodeLayers[node]];
        cost.seconds += seconds[node];
        if (const KernelChoice choice = stage().kernels(node); !choice.chosen.empty())
            cost.kernel = exactName(choice);
    }
    addBytes(costs);
}

StageCost DeviceRunner::costOf(const StageTimes& times) const {
    return {.computeSeconds = times.computeSeconds,
            .copySeconds = times.uploadSeconds + times.downloadSeconds,
            .overlapsCopies = slotCount() > 1};
}

void DeviceRunner::probe(const BatchRing& ring, std::size_t batch, const Tap& tapped, Probe& result) {
    timeLayers(ring, batch, result.costs);
    if (tapped.value && std::ranges::count(m_graph.nodes, *tapped.value, &Node::output) > 0)
        result.features = tap(ring, batch, *tapped.value, tapped.row);
}

Tensor DeviceRunner::tap(const BatchRing& ring, std::size_t batch, ValueId value, Row row) {
    const Capabilities& can = device().capabilities;
    const Row onDevice = can.fixedPoint || can.takesOnnx ? Row() : row; // Those cannot slice.
    Value taken = m_graph.values[value];
    taken.shape = shapeOfRow(taken.shape, onDevice);
    std::vector<std::int64_t> room(taken.bytes() / sizeof(std::int64_t) + 1);
    Tensor tensor;
    const auto work = [&] {
        if (!m_side.stage || m_tapped != std::pair(value, onDevice)) {
            m_side = {}; // Free the old one first.
            m_side = build(graphForRow(m_graph, value, onDevice), false);
            m_tapped = {value, onDevice};
        }
        upload(m_side, 0, ring.at(batch, m_side.inputs), ring, batch);
        interruptibly(*m_side.stage, [&] { m_side.stage->compute(0); });
        download(m_side, 0, {taken.varies ? static_cast<void*>(&tensor) : room.data()});
    };
    try {
        m_threads[0]->post(work).get();
    } catch (const InputError&) {
        if (!taken.varies)
            throw;
        return {}; // A sequence, or text.
    }
    if (!taken.varies)
        tensor = taken.tensorAt(room.data());
    const Shape shape = onDevice == row ? tensor.shape : shapeOfRow(tensor.shape, row);
    return shape == tensor.shape ? tensor : partOf(tensor, row.index * elementCount(shape), shape);
}

std::vector<double> DeviceRunner::timeCompute(int runs) {
    const auto work = [&] {
        std::vector<double> seconds;
        for (int run = 0; run < runs; ++run) {
            const Stopwatch clock;
            stage().compute(0);
            seconds.push_back(clock.seconds());
        }
        return seconds;
    };
    return m_threads[0]->post(work).get();
}

} // namespace lamina::net
