#include "core/net/runtime/pipeline.h"

#include "core/device/devices.h"
#include "core/net/passes/integer_layers.h"
#include "core/net/runtime/remote_runner.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <ranges>
#include <set>

namespace lamina::net {
namespace {

constexpr std::size_t mostDepth = 24;
constexpr std::size_t timesKept = 128;
constexpr int warmUpRuns = 5;

void requirePrecision(const DeviceInfo& device, Precision precision) {
    if (precision == Precision::Int8)
        throw InputError("int8 needs a quantised model. Make one with `lamina-cli net quantize`; it runs as stored.");
    if (std::ranges::count(device.precisions, precision) > 0)
        return;
    if (device.precisions.empty())
        throw InputError(fmt::format("{} cannot run networks in this build.", device.id));
    const auto names = device.precisions | std::views::transform([](Precision offered) { return toString(offered); });
    throw InputError(
        fmt::format("{} does not compute in {}. It has {}.", device.id, toString(precision), fmt::join(names, ", ")));
}

/// The bytes that stages before one make, and that it or later ones read.
std::uint64_t bytesCrossing(const Graph& graph, const std::vector<StagePlan>& plans, std::size_t stage) {
    std::set<ValueId> read;
    for (const StagePlan& later : std::span(plans).subspan(stage))
        read.insert(later.graph.inputs.begin(), later.graph.inputs.end());
    std::uint64_t bytes = 0;
    for (const StagePlan& earlier : std::span(plans).first(stage))
        for (const ValueId value : earlier.graph.outputs)
            bytes += read.count(value) * graph.values[value].bytes();
    return bytes;
}

StageTimes mediansOf(const std::deque<StageTimes>& latest) {
    StageTimes medians;
    for (const auto part :
         {&StageTimes::uploadSeconds, &StageTimes::computeSeconds, &StageTimes::downloadSeconds, &StageTimes::upSeconds,
          &StageTimes::downSeconds, &StageTimes::upBytes, &StageTimes::downBytes}) {
        std::vector<double> seconds;
        for (const StageTimes& times : latest)
            seconds.push_back(times.*part);
        medians.*part = quantile(std::move(seconds), 0.5);
    }
    return medians;
}

} // namespace

double quantile(std::vector<double> values, double fraction) {
    const auto rank = values.begin() + std::lround(fraction * double(values.size() - 1) - 0.01);
    std::ranges::nth_element(values, rank);
    return *rank;
}

Pipeline::Fill copyOf(std::span<const Tensor> inputs) {
    return [inputs](std::span<Pipeline::Place> places) {
        for (std::size_t i = 0; i < inputs.size(); ++i)
            places[i].append(inputs[i]);
    };
}

void Pipeline::Place::append(const Tensor& tensor) {
    if (images && row == 0)
        images->clear();
    next = storeTensor(tensor, type, next);
    ++row;
}

void Pipeline::Place::append(const std::shared_ptr<PendingImage>& image) {
    if (!images)
        return append(image->onHost());
    if (row == 0)
        images->clear();
    images->resize(rows);
    (*images)[row++] = image;
    const InputLayout& layout = image->raw().recipe->layout;
    next = static_cast<float*>(next) + std::size_t{1} * layout.width * layout.height * layout.channels;
}

Pipeline::Pipeline(const Graph& graph, const Placement& placement, const StageOptions& options)
    : m_graph(graph), m_placement(placement), m_floor(options.context ? &options.context->timeline : nullptr) {
    const std::vector<StagePlan> plans = partition(graph, placement);
    for (const StagePlan& plan : plans) {
        addStage(plan, options);
        m_stages.back().layers.cutBytes = bytesCrossing(graph, plans, m_stages.size() - 1);
    }
    // One at a time: stages that share a device would spoil each other's kernel timings.
    std::vector<NetStage*> compiled;
    for (const Stage& stage : m_stages) {
        for (const Replica& replica : stage.replicas) {
            replica.runner->compile();
            if (replica.local)
                compiled.push_back(&replica.local->stage());
            if (options.overlap)
                m_depth = std::min(m_depth + replica.runner->slotCount(), mostDepth);
        }
    }
    connectStages(plans);
    m_ring.emplace(graph, plans, m_depth, compiled,
                   options.images && takesImages(plans) ? std::optional(graph.inputs[0]) : std::nullopt);
}

/// Nothing on the host may need the first input's values.
bool Pipeline::takesImages(const std::vector<StagePlan>& plans) const {
    const ValueId input = m_graph.inputs[0];
    const auto reads = [input](const StagePlan& plan) { return std::ranges::count(plan.graph.inputs, input) > 0; };
    const auto prepares = [](const Replica& replica) { return replica.runner->device().capabilities.preparesImages; };
    return !isWide(m_graph.values[input].type) && std::ranges::count(m_graph.outputs, input) == 0 &&
           std::ranges::count_if(plans, reads) == 1 && reads(plans[0]) &&
           std::ranges::all_of(m_stages[0].replicas, prepares);
}

Pipeline::~Pipeline() {
    m_closing = true;
    for (const auto& [batch, done] : m_inFlight)
        done.wait();
}

/// A cable keeps batches in order only between two single devices, and leaves the host no copy for other readers.
void Pipeline::connectStages(const std::vector<StagePlan>& plans) {
    for (std::size_t next = 1; next < plans.size(); ++next) {
        const std::vector<Replica>& makers = m_stages[next - 1].replicas;
        const std::vector<Replica>& readers = m_stages[next].replicas;
        if (makers.size() > 1 || readers.size() > 1 || !makers[0].local || !readers[0].local)
            continue;
        for (const ValueId value : plans[next - 1].graph.outputs) {
            const auto reads = [value](const StagePlan& plan) { return std::ranges::count(plan.graph.inputs, value); };
            if (reads(plans[next]) && std::ranges::count_if(plans, reads) == 1 &&
                std::ranges::count(m_graph.outputs, value) == 0)
                makers[0].local->connect(value, *readers[0].local);
        }
    }
}

void Pipeline::addStage(const StagePlan& plan, StageOptions options) {
    options.whole = &m_graph;
    options.precision = plan.assignment.precision.value_or(options.precision);
    if (options.precision == Precision::Int8 && isQuantised(m_graph))
        options.precision = Precision::Fp32; // For what lies between the integer layers.
    Stage& stage = m_stages.emplace_back(Stage{{plan.firstLayer, plan.lastLayer}});
    for (const std::string& id : plan.assignment.devices) {
        const Device& device = requireDevice(id);
        requirePrecision(device.info(), options.precision);
        Replica& replica = stage.replicas.emplace_back();
        if (hostOf(id).empty()) {
            auto runner = std::make_unique<DeviceRunner>(plan.graph, device, m_floor, options);
            replica.local = runner.get();
            replica.runner = std::move(runner);
        } else {
            replica.runner = makeRemoteRunner(plan.graph, device, plan.assignment.linkFormat, options);
        }
    }
}

void Pipeline::advance(const std::shared_ptr<Batch>& batch) {
    if (batch->times.size() == m_stages.size() || m_closing)
        return batch->done.set_value();
    const std::vector<Replica>& replicas = m_stages[batch->times.size()].replicas;
    const auto next = [this, batch](StageTimes times, const std::exception_ptr& failure) {
        if (failure)
            return batch->done.set_exception(failure);
        batch->times.push_back(times);
        advance(batch);
    };
    replicas[batch->number % replicas.size()].runner->process(*m_ring, batch->number, batch->number / replicas.size(),
                                                              next);
}

void Pipeline::write(std::size_t batch, const Fill& fill) const {
    std::vector<Place> places;
    for (const ValueId input : m_graph.inputs)
        places.push_back({m_ring->at(batch, input), m_graph.values[input].type});
    if (preparesImages()) {
        places[0].images = &m_ring->images(batch);
        places[0].rows = m_graph.values[m_graph.inputs[0]].shape[0];
    }
    fill(places);
}

void Pipeline::submit(const Fill& fill) {
    assert(m_inFlight.size() < m_depth);
    write(m_submitted, fill);
    const auto batch = std::make_shared<Batch>(Batch{m_submitted++});
    m_inFlight.emplace_back(batch, batch->done.get_future());
    advance(batch);
}

void Pipeline::skip() {
    assert(!m_inFlight.empty());
    auto [batch, done] = std::move(m_inFlight.front());
    m_inFlight.pop_front();
    done.get();
    for (std::size_t stage = 0; stage < m_stages.size(); ++stage) {
        std::vector<Replica>& replicas = m_stages[stage].replicas;
        std::deque<StageTimes>& latest = replicas[batch->number % replicas.size()].latest;
        latest.push_back(batch->times[stage]);
        if (latest.size() > timesKept)
            latest.pop_front();
    }
}

Tensor Pipeline::read(std::size_t batch, ValueId id) const {
    const Value& value = m_graph.values[id];
    if (value.varies)
        return std::move(*static_cast<Tensor*>(m_ring->at(batch, id)));
    return value.tensorAt(value.constant ? value.data() : m_ring->at(batch, id));
}

std::vector<Tensor> Pipeline::collect() {
    const std::size_t batch = m_submitted - m_inFlight.size();
    skip();
    std::vector<Tensor> outputs;
    for (const ValueId output : m_graph.outputs)
        outputs.push_back(read(batch, output));
    return outputs;
}

std::vector<Shape> Pipeline::outputShapes() const {
    std::vector<Shape> shapes;
    for (const ValueId output : m_graph.outputs)
        shapes.push_back(m_graph.values[output].shape);
    return shapes;
}

std::vector<Tensor> Pipeline::outputsOfRow(std::size_t row) const {
    const std::size_t batch = m_submitted - m_inFlight.size() - 1;
    std::vector<Tensor> outputs;
    for (const ValueId output : m_graph.outputs) {
        const Value& whole = m_graph.values[output];
        Value one{.shape = whole.shape, .type = whole.type};
        one.shape[0] = 1;
        const void* start = whole.constant ? whole.data() : m_ring->at(batch, output);
        outputs.push_back(one.tensorAt(static_cast<const std::byte*>(start) + row * one.bytes()));
    }
    return outputs;
}

Probe Pipeline::probe(const Fill& fill, const Tap& tap) {
    assert(m_inFlight.empty());
    Probe result;
    for (const Assignment& assignment : m_placement)
        result.costs.push_back({assignment.devices.front()});
    write(0, fill);
    if (const PendingImages& images = m_ring->images(0);
        tap.value == m_ring->imageInput() && !images.empty() && images[tap.row.index])
        result.features = images[tap.row.index]->onHost();
    else if (tap.value && (m_graph.values[*tap.value].constant || std::ranges::count(m_graph.inputs, *tap.value) > 0))
        result.features = read(0, *tap.value);
    for (const Stage& stage : m_stages)
        stage.replicas.front().runner->probe(*m_ring, 0, tap, result);
    return result;
}

std::vector<double> Pipeline::benchmark(const Fill& fill, int runs) {
    const int warmUps = std::max(warmUpRuns, int(m_depth)); // So that every block of the ring is filled.
    std::vector<double> seconds;
    for (int pass = -warmUps; pass < (single() ? 0 : runs); ++pass) {
        const Stopwatch clock;
        submit(pass < 0 ? fill : [](std::span<Place>) {});
        skip();
        if (pass >= 0)
            seconds.push_back(clock.seconds());
    }
    return single() ? m_stages[0].replicas[0].local->timeCompute(runs) : seconds;
}

std::optional<double> Pipeline::benchmarkPeriod(int batches) {
    if (single())
        return std::nullopt;
    // Results may come in bursts, so it counts whole laps of the ring. The first fills the pipeline.
    const auto run = [this](std::size_t count) {
        for (; count > 0; --count) {
            while (inFlight() < m_depth)
                submit([](std::span<Place>) {});
            skip();
        }
    };
    const std::size_t count = std::max<std::size_t>((batches + m_depth - 1) / m_depth, 2) * m_depth;
    run(m_depth);
    const Stopwatch clock;
    run(count);
    const double seconds = clock.seconds();
    while (inFlight() > 0)
        skip();
    return seconds / double(count);
}

StageTimes Pipeline::typicalTimes(std::size_t stage) const {
    return mediansOf(m_stages[stage].replicas.front().latest);
}

std::optional<std::uint64_t> Pipeline::overlapsFromBytes(std::size_t stage) const {
    return m_stages[stage].replicas.front().local->stage().overlapsFromBytes();
}

Performance Pipeline::measured() const {
    std::vector<PipelineStage> stages;
    for (const Stage& stage : m_stages) {
        stages.push_back(stage.layers);
        for (const auto& [runner, local, latest] : stage.replicas)
            if (!latest.empty())
                stages.back().replicas.push_back({&runner->device(), runner->costOf(mediansOf(latest))});
        if (stages.back().replicas.empty())
            return {};
    }
    return balance(stages);
}

} // namespace lamina::net
