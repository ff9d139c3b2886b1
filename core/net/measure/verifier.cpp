#include "core/net/measure/verifier.h"

#include "core/device/devices.h"
#include "kernels/reference/net/evaluate.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina::net {
namespace {

/// Whole networks stay within a few millionths in fp32, and a few thousandths with 11 significant bits, or eight
/// times that with the 8 of bf16. In integers, a tie that rounds the other way moves a value by a whole step.
constexpr double singleTolerance = 1e-4;
constexpr double coarseTolerance = 2e-2;
constexpr double bf16Tolerance = 5e-2;

using Values = std::map<ValueId, Tensor>;

Values referenceValues(const Graph& live, const Graph& whole, std::span<const Tensor> inputs,
                       const std::vector<ValueId>& wanted, RunContext* context) {
    std::vector<Value> values = whole.values;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        values[whole.inputs[i]] = values[whole.inputs[i]].holding(inputs[i]);
    for (const Node& node : live.nodes) {
        if (context) {
            if (context->control.await() == RunControl::Permit::Stop)
                throw Cancelled();
            context->progress.set(
                {"Running the reference", double(&node - live.nodes.data()) / double(live.nodes.size())});
        }
        values[node.output] = reference::evaluate(node, values);
    }
    Values found;
    for (const ValueId id : wanted) {
        found[id] = values[id].tensorAt(values[id].data());
        values[id] = {};
    }
    return found;
}

/// Those that exist in a real run, so that keeping them changes no kernel.
std::set<ValueId> unfusedValues(const Graph& graph, const Placement& placement) {
    std::set<ValueId> values;
    for (const StagePlan& plan : partition(graph, placement))
        for (const Node& node : optimise(plan.graph, requireDevice(plan.assignment.devices[0]).info()).nodes)
            values.insert(node.output);
    return values;
}

/// Every replica takes a batch, and the one that is furthest from the reference counts.
void compare(Graph graph, const std::vector<ValueId>& taps, std::span<const Tensor> inputs, const Placement& placement,
             const StageOptions& options, const std::function<void(ValueId, Tensor)>& found) {
    if (taps.empty())
        return;
    graph.outputs.insert(graph.outputs.begin(), taps.begin(), taps.end());
    Pipeline pipeline(graph, placement, options);
    std::size_t replicas = 1;
    for (const Assignment& assignment : placement)
        replicas = std::max(replicas, assignment.devices.size());
    for (std::size_t turn = 0; turn < replicas; ++turn) {
        pipeline.submit(copyOf(inputs));
        std::vector<Tensor> outputs = pipeline.collect();
        for (std::size_t i = 0; i < taps.size(); ++i)
            found(taps[i], std::move(outputs[i]));
    }
}

/// Leaves the difference in `found`.
LayerCheck subtract(Tensor& found, const Tensor& reference) {
    if (found.shape != reference.shape)
        return {true, INFINITY, INFINITY};
    std::vector<float>& actual = found.values;
    const std::vector<float>& expected = reference.values;
    const std::vector<std::int64_t> integers = std::exchange(found.integers, {});
    LayerCheck check{.compared = true};
    double errorSquares = 0;
    double squares = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        const bool same = actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]));
        actual[i] = same ? 0 : actual[i] - expected[i];
        if (!integers.empty())
            actual[i] = float(static_cast<long double>(integers[i]) - reference.integers[i]);
        const double error = std::isnan(actual[i]) ? INFINITY : std::abs(actual[i]);
        check.largestError = std::max(check.largestError, error);
        errorSquares += error * error;
        squares += std::isfinite(expected[i]) ? double(expected[i]) * expected[i] : 0;
    }
    check.relativeError = errorSquares == 0 ? 0 : std::sqrt(errorSquares / squares);
    return check;
}

/// For each value, that of the coarsest precision that it has been through.
std::vector<double> tolerancesOf(const Graph& live, const Placement& placement, Precision precision) {
    std::vector<double> tolerances(live.values.size(), singleTolerance);
    for (const Node& node : live.nodes) {
        const Precision own = placement[node.layer].precision.value_or(precision);
        const auto* map = std::get_if<Elementwise>(&node.op);
        const bool coarse = placement[node.layer].linkFormat != LinkFormat::Exact || own == Precision::Fp16 ||
                            own == Precision::Tf32 || (map && map->combine == CombineQuantise);
        double& tolerance = tolerances[node.output];
        tolerance = own == Precision::Bf16 || placement[node.layer].linkFormat == LinkFormat::Int8 ? bf16Tolerance
                    : coarse                                                                       ? coarseTolerance
                                                                                                   : singleTolerance;
        for (const ValueId input : node.inputs)
            tolerance = std::max(tolerance, tolerances[input]);
    }
    return tolerances;
}

Verification verifyAsPlaced(const Lowered& lowered, std::span<const Tensor> inputs, const Placement& placement,
                            const EngineOptions& options, std::optional<double> tolerance, Against against) {
    const Graph& graph = lowered.graph;
    const std::set<ValueId> unfused = unfusedValues(graph, placement);
    const Graph live = subgraph(graph, graph.nodes, graph.outputs);
    const std::vector<double> tolerances = tolerancesOf(live, placement, options.precision);

    // What varies has no known type on its way, so only its ends are compared.
    std::set<ValueId> comparable(live.inputs.begin(), live.inputs.end());
    for (const Node& node : live.nodes)
        if (!graph.values[node.output].varies || std::ranges::count(graph.outputs, node.output) > 0)
            comparable.insert(node.output);
    std::multimap<ValueId, std::size_t> layersOf;
    std::vector<ValueId> all;
    std::vector<ValueId> asRun;
    std::vector<ValueId> fusedAway;
    for (std::size_t layer = 0; layer < placement.size(); ++layer) {
        const ValueId value = lowered.layerOutputs[layer].value();
        if (!comparable.contains(value))
            continue;
        if (!layersOf.contains(value))
            (unfused.contains(value) ? asRun : fusedAway).push_back(all.emplace_back(value));
        layersOf.emplace(value, layer);
    }

    Values expected;
    if (against == Against::Reference)
        expected = referenceValues(live, graph, inputs, all, options.context);
    else
        compare(graph, all, inputs, Placement(placement.size(), {{onnxDeviceId()}}),
                {.context = options.context, .tune = false, .overlap = false, .source = &lowered},
                [&](ValueId value, Tensor tensor) { expected[value] = std::move(tensor); });

    Verification result{std::vector<LayerCheck>(placement.size()), {}, std::vector<Tensor>(placement.size()), against};
    const auto record = [&](ValueId value, Tensor actual) {
        LayerCheck check = subtract(actual, expected.at(value));
        check.tolerance = tolerance.value_or(tolerances[value]);
        for (auto [entry, end] = layersOf.equal_range(value); entry != end; ++entry) {
            if (check.relativeError >= result.layers[entry->second].relativeError) {
                result.layers[entry->second] = check;
                result.differences[entry->second] = actual;
            }
        }
    };
    StageOptions stages{.precision = options.precision,
                        .context = options.context,
                        .overlap = false,
                        .kernels = requireKernelChoices(options.kernels, lowered),
                        .source = &lowered};
    compare(graph, asRun, inputs, placement, stages, record);
    stages.tune = false;
    stages.kernels.clear(); // These runs fuse less, which a kernel may not take.
    compare(graph, fusedAway, inputs, placement, stages, record);
    if (const auto first = std::ranges::find_if(result.layers, &LayerCheck::departs); first != result.layers.end())
        result.firstDeparture = first - result.layers.begin();
    return result;
}

} // namespace

Verification verify(const Model& model, std::span<const Tensor> inputs, const EngineOptions& options,
                    std::optional<double> tolerance, Against against) {
    const Lowered lowered = lowerToRun(model, inputs);
    if (std::ranges::any_of(lowered.description.layers, [](const LayerInfo& layer) { return !layer.foreign.empty(); }))
        against = Against::OnnxRuntime;
    Verification result;
    loadWhereItFits(options, lowered, [&](const Placement& placement) {
        result = verifyAsPlaced(lowered, inputs, placement, options, tolerance, against);
    });
    return result;
}

} // namespace lamina::net
