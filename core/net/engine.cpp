#include "core/net/engine.h"

#include "core/device/devices.h"
#include "core/net/lowering.h"
#include "core/net/stage_runner.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

namespace lamina::net {
namespace {

constexpr int warmUpRuns = 5;

void requirePrecision(const DeviceInfo& device, Precision precision) {
    if (precision == Precision::Int8)
        throw InputError("int8 needs a quantised model. Make one with `lamina-cli net quantize`; it runs as stored.");
    if (std::ranges::count(device.precisions, precision) > 0)
        return;
    if (device.precisions.empty())
        throw InputError(fmt::format("{} cannot run networks in this build.", device.id));
    std::vector<std::string_view> names;
    for (const Precision offered : device.precisions)
        names.push_back(toString(offered));
    throw InputError(
        fmt::format("{} does not compute in {}. It has {}.", device.id, toString(precision), fmt::join(names, ", ")));
}

Placement resolve(Placement placement, std::size_t layerCount) {
    if (placement.empty())
        placement.resize(layerCount);
    if (placement.size() != layerCount)
        throw InputError(
            fmt::format("The placement is for {} layers, but the model has {}.", placement.size(), layerCount));
    placement = resolveAuto(std::move(placement), listDevices(),
                            [](const DeviceInfo& device) { return !device.precisions.empty(); });
    for (const Assignment& assignment : placement)
        for (const std::string& id : assignment.devices)
            requireDevice(id); // Also for layers that turn out to need no kernel.
    return placement;
}

} // namespace

struct Engine::State {
    Lowered lowered;
    Placement placement;
    std::vector<Tensor> signature; ///< The inputs' shapes, and the values of those that are bound.
    std::vector<std::vector<std::unique_ptr<StageRunner>>> stages; ///< Batches take a stage's replicas in turn.
    std::deque<std::future<Crossing>> inFlight;
    std::size_t submitted = 0;

    [[nodiscard]] Crossing enter(std::vector<Tensor> inputs) const {
        Crossing batch;
        for (std::size_t i = 0; i < inputs.size(); ++i)
            batch[lowered.graph.inputs[i]] = std::move(inputs[i].values);
        return batch;
    }

    [[nodiscard]] Tensor read(const Crossing& batch, ValueId id) const {
        const Value& value = lowered.graph.values[id];
        return {value.shape, value.constant ? *value.constant : batch.at(id)};
    }

    void createStages(const EngineOptions& options) {
        for (const StagePlan& plan : partition(lowered.graph, placement)) {
            Precision precision = plan.assignment.precision.value_or(options.precision);
            if (precision == Precision::Int8 && isQuantised(lowered.graph))
                precision = Precision::Fp32; // For what lies between the integer layers.
            auto& replicas = stages.emplace_back();
            for (const std::string& id : plan.assignment.devices) {
                const Device& device = requireDevice(id);
                requirePrecision(device.info(), precision);
                replicas.push_back(std::make_unique<StageRunner>(plan.graph, device, precision, options.context));
            }
        }
    }

    static bool isQuantised(const Graph& graph) {
        return std::ranges::any_of(graph.nodes, [](const Node& node) {
            const auto* op = std::get_if<Elementwise>(&node.op);
            return op && (op->combine == CombineQuantise || op->combine == CombineDequantise);
        });
    }
};

Engine::Engine(std::shared_ptr<const Model> model, std::span<const Tensor> inputs, const EngineOptions& options)
    : m_state(std::make_unique<State>()) {
    State& state = *m_state;
    state.lowered = lowerToRun(*model, inputs);
    state.placement = resolve(options.placement, state.lowered.layerNodes.size());
    for (std::size_t i = 0; i < inputs.size(); ++i)
        state.signature.push_back(state.lowered.boundInputs.contains(i) ? inputs[i] : Tensor{inputs[i].shape});
    state.createStages(options);
    // One at a time: stages that share a device would spoil each other's kernel timings.
    for (const auto& replicas : state.stages)
        for (const auto& replica : replicas)
            replica->compile().get();
}

Engine::~Engine() = default;

bool Engine::accepts(std::span<const Tensor> inputs) const {
    return std::ranges::equal(inputs, m_state->signature, [](const Tensor& input, const Tensor& compiled) {
        return input.shape == compiled.shape && (compiled.values.empty() || input.values == compiled.values);
    });
}

const Placement& Engine::placement() const {
    return m_state->placement;
}

std::size_t Engine::depth() const {
    std::size_t workers = 0;
    for (const auto& replicas : m_state->stages)
        workers += replicas.size();
    return workers + 1;
}

void Engine::submit(std::vector<Tensor> inputs) {
    assert(accepts(inputs));
    std::promise<Crossing> start;
    start.set_value(m_state->enter(std::move(inputs)));
    std::future<Crossing> batch = start.get_future();
    for (const auto& replicas : m_state->stages)
        batch = replicas[m_state->submitted % replicas.size()]->process(std::move(batch));
    ++m_state->submitted;
    m_state->inFlight.push_back(std::move(batch));
}

std::vector<Tensor> Engine::collect() {
    assert(!m_state->inFlight.empty());
    std::future<Crossing> oldest = std::move(m_state->inFlight.front());
    m_state->inFlight.pop_front();
    const Crossing batch = oldest.get();
    std::vector<Tensor> outputs;
    for (const ValueId output : m_state->lowered.graph.outputs)
        outputs.push_back(m_state->read(batch, output));
    return outputs;
}

std::vector<Tensor> Engine::run(std::vector<Tensor> inputs) {
    submit(std::move(inputs));
    return collect();
}

Probe Engine::probe(std::vector<Tensor> inputs, std::size_t layer) {
    Probe result;
    for (const Assignment& assignment : m_state->placement)
        result.costs.push_back({assignment.devices.front()});
    if (layer >= result.costs.size())
        return result;
    const ValueId tap = m_state->lowered.layerOutputs[layer].value();
    Crossing batch = m_state->enter(std::move(inputs));
    for (const auto& replicas : m_state->stages)
        replicas.front()->probe(batch, tap, result.costs).get();
    if (batch.contains(tap) || m_state->lowered.graph.values[tap].constant) // Not so for a layer that no output needs.
        result.features = m_state->read(batch, tap);
    return result;
}

std::vector<double> Engine::benchmark(std::vector<Tensor> inputs, int runs) {
    const auto& stages = m_state->stages;
    if (stages.size() == 1 && stages[0].size() == 1) {
        static_cast<void>(run(std::move(inputs)));
        stages[0][0]->timeCompute(warmUpRuns).get();
        return stages[0][0]->timeCompute(runs).get();
    }
    std::vector<double> seconds;
    for (int pass = -warmUpRuns; pass < runs; ++pass) {
        std::vector<Tensor> copy = inputs;
        const Stopwatch clock;
        static_cast<void>(run(std::move(copy)));
        if (pass >= 0)
            seconds.push_back(clock.seconds());
    }
    return seconds;
}

} // namespace lamina::net
