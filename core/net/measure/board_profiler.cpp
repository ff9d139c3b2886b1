#include "core/net/measure/board_profiler.h"

#include "core/net/runtime/engine.h"

namespace lamina::net {
namespace {

constexpr int mostBoardRuns = 15;
constexpr double runSeconds = 1;

} // namespace

BoardProfiler::BoardProfiler(const Lowered& lowered)
    : m_costs(lowered.graph), m_wideElements(lowered.layerNodes.size()) {
    const Graph& graph = lowered.graph;
    m_objections = layerObjections(lowered, m_costs.objections());
    std::vector<Node> supported;
    std::vector<ValueId> neededElsewhere = graph.outputs;
    for (Node& node : subgraph(graph, graph.nodes, graph.outputs).nodes) {
        if (!m_objections[node.layer].empty()) {
            neededElsewhere.insert(neededElsewhere.end(), node.inputs.begin(), node.inputs.end());
            continue;
        }
        const bool wide = m_costs.isWide(node.output);
        m_wideElements[node.layer] = wide ? double(elementCount(graph.values[node.output].shape)) : 0;
        supported.push_back(std::move(node));
    }
    m_costs.place(subgraph(graph, std::move(supported), neededElsewhere));
}

DeviceProfile BoardProfiler::blank(DeviceInfo device) const {
    DeviceProfile profile{std::move(device)};
    for (const std::string& objection : m_objections)
        profile.layers.push_back({.supported = objection.empty(), .objection = objection});
    return profile;
}

/// A link's cost is counted for floats. A board sends one byte for each, or four if it is not yet rounded.
void BoardProfiler::setLinks(DeviceProfile& profile, double uploadPerByte, double downloadPerByte) const {
    profile.upload = {0, uploadPerByte / 4};
    profile.download = {0, downloadPerByte / 4};
    for (std::size_t layer = 0; layer < profile.layers.size(); ++layer)
        profile.layers[layer].leavingSeconds = 3 * m_wideElements[layer] * downloadPerByte;
}

DeviceProfile BoardProfiler::model(fpga::BoardModel board) const {
    if (board.choice == fpga::BoardModel::Open && m_costs.hasPasses()) {
        board.design = m_costs.suggest(board);
        board.choice = fpga::BoardModel::Tuned;
    }
    DeviceProfile profile = blank(board.info());
    for (std::size_t layer = 0; const double seconds : m_costs.layerSeconds(board, profile.layers.size())) {
        profile.layers[layer].medianSeconds = seconds;
        profile.layers[layer++].p95Seconds = seconds;
    }
    setLinks(profile, 1e-9 / board.linkGbs, 1e-9 / board.linkGbs);
    return profile;
}

DeviceProfile BoardProfiler::measure(const Lowered& lowered, std::span<const Tensor> inputs, const Device& device,
                                     RunContext& context) const {
    DeviceProfile profile = blank(device.info());
    if (!m_costs.hasPasses())
        return profile;
    Placement placement = placeForeignLayers({}, lowered.description.layers, Precision::Fp32);
    for (std::size_t layer = 0; layer < placement.size(); ++layer)
        if (placement[layer].devices.empty())
            placement[layer].devices = {m_objections[layer].empty() ? device.info().id : "cpu"};
    const Stopwatch warmUp;
    Pipeline pipeline(lowered.graph, placement, {.context = &context, .overlap = false, .source = &lowered});
    profile.warmUpSeconds = warmUp.seconds();

    context.progress.set({"Timing the layers on " + device.info().id, 0.3});
    std::vector<std::vector<double>> samples(placement.size());
    const Stopwatch clock;
    for (int run = 0; run == 0 || (run < mostBoardRuns && clock.seconds() < runSeconds); ++run) {
        if (context.control.await() == RunControl::Permit::Stop)
            throw Cancelled();
        const Probe probe = pipeline.probe(copyOf(inputs), {});
        for (std::size_t layer = 0; layer < samples.size(); ++layer)
            samples[layer].push_back(m_objections[layer].empty() ? probe.costs[layer].seconds : 0);
        pipeline.submit(copyOf(inputs));
        pipeline.skip();
    }

    StageTimes whole;
    double elementsIn = 0;
    double elementsOut = 0;
    const std::vector<StagePlan> stages = partition(lowered.graph, placement);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        if (stages[stage].assignment.devices[0] != device.info().id)
            continue;
        const StageTimes times = pipeline.typicalTimes(stage);
        whole = {whole.uploadSeconds + times.uploadSeconds, whole.computeSeconds + times.computeSeconds,
                 whole.downloadSeconds + times.downloadSeconds};
        for (const ValueId input : stages[stage].graph.inputs)
            elementsIn += double(elementCount(lowered.graph.values[input].shape));
        for (const ValueId output : stages[stage].graph.outputs)
            elementsOut += double(elementCount(lowered.graph.values[output].shape));
    }
    double apart = 0; // A layer that is timed alone pays for a launch, which in a run they share.
    for (const std::vector<double>& seconds : samples)
        apart += quantile(seconds, 0.5);
    for (std::size_t layer = 0; layer < samples.size(); ++layer) {
        profile.layers[layer].medianSeconds = quantile(samples[layer], 0.5) * whole.computeSeconds / apart;
        profile.layers[layer].p95Seconds = quantile(samples[layer], 0.95) * whole.computeSeconds / apart;
    }
    // The larger of the two copies tells the rate; the other is mostly latency.
    const double perByte =
        elementsIn > elementsOut ? whole.uploadSeconds / elementsIn : whole.downloadSeconds / elementsOut;
    setLinks(profile, perByte, perByte);
    return profile;
}

} // namespace lamina::net
