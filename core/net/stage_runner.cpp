#include "core/net/stage_runner.h"

#include "core/net/engine.h"
#include "core/net/fusion.h"
#include "core/net/integer_layers.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace lamina::net {

StageRunner::StageRunner(Graph unfused, const Device& device, Precision precision, RunContext* context)
    : m_graph(std::move(unfused)), m_device(device), m_precision(precision), m_context(context), m_thread(device) {
    const std::size_t first = m_graph.nodes.front().layer + 1;
    const std::size_t last = m_graph.nodes.back().layer + 1;
    m_label = first == last ? fmt::format("Layer {}", first) : fmt::format("Layers {}–{}", first, last);
}

StageRunner::~StageRunner() {
    m_thread.post([this] { m_main = {}, m_side = {}; }).wait();
}

StageRunner::Compiled StageRunner::build(const Graph& graph, bool tune) const {
    NetStageSpec spec{fuse(graph), m_precision, tune};
    if (std::ranges::count(m_device.info().precisions, Precision::Int8) > 0)
        spec.graph = useIntegers(std::move(spec.graph));
    if (m_context) {
        spec.progress = [this, tune](double fraction) {
            if (tune && m_context->control.stopRequested())
                throw Cancelled();
            if (tune)
                m_context->progress.set({"Compiling for " + m_device.info().id, fraction});
        };
    }
    Compiled compiled{m_device.compile(spec), spec.graph.inputs, spec.graph.outputs};
    for (const Node& node : spec.graph.nodes)
        compiled.nodeLayers.push_back(node.layer);
    return compiled;
}

std::future<void> StageRunner::compile() {
    return m_thread.post([this] {
        std::optional<ScopedSpan> span;
        if (m_context)
            span.emplace(m_context->timeline, m_device.info().id, m_label, Activity::Prepare);
        m_main = build(m_graph, true);
    });
}

void StageRunner::upload(const Compiled& compiled, const Crossing& batch) {
    std::vector<const float*> inputs;
    for (const ValueId input : compiled.inputs)
        inputs.push_back(batch.at(input).data());
    compiled.stage->upload(inputs);
}

void StageRunner::download(const Compiled& compiled, Crossing& batch) const {
    std::vector<float*> outputs;
    for (const ValueId output : compiled.outputs) {
        batch[output].resize(elementCount(m_graph.values[output].shape));
        outputs.push_back(batch[output].data());
    }
    compiled.stage->download(outputs);
}

std::future<Crossing> StageRunner::process(std::future<Crossing> batch) {
    return m_thread.post([this, batch = std::move(batch)]() mutable {
        const auto during = [this](Activity activity, const auto& work) {
            std::optional<ScopedSpan> span;
            if (m_context)
                span.emplace(m_context->timeline, m_device.info().id, m_label, activity);
            work();
        };
        if (batch.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
            during(Activity::Wait, [&] { batch.wait(); });
        Crossing tensors = batch.get();
        during(Activity::Copy, [&] { upload(m_main, tensors); });
        during(Activity::Compute, [&] { m_main.stage->compute(); });
        during(Activity::Copy, [&] { download(m_main, tensors); });
        return tensors;
    });
}

void StageRunner::addCosts(std::vector<LayerCost>& costs) {
    const std::vector<double> seconds = m_main.stage->timeNodes();
    for (std::size_t node = 0; node < seconds.size(); ++node)
        costs[m_main.nodeLayers[node]].seconds += seconds[node];

    // A layer's memory is its constants, and its output unless that is fused away or only a view.
    const std::set<std::size_t> unfused(m_main.nodeLayers.begin(), m_main.nodeLayers.end());
    const auto bytesOf = [this](ValueId value) {
        return elementCount(m_graph.values[value].shape) * (m_precision == Precision::Fp16 ? 2 : 4);
    };
    for (const Node& node : m_graph.nodes) {
        if (unfused.contains(node.layer) && !std::holds_alternative<Reshape>(node.op))
            costs[node.layer].bytes += bytesOf(node.output);
        for (const ValueId input : node.inputs)
            if (m_graph.values[input].constant)
                costs[node.layer].bytes += bytesOf(input);
    }
}

std::future<void> StageRunner::probe(Crossing& batch, ValueId tap, std::vector<LayerCost>& costs) {
    return m_thread.post([&, tap] {
        upload(m_main, batch);
        addCosts(costs);
        download(m_main, batch);
        if (batch.contains(tap) || std::ranges::count(m_graph.nodes, tap, &Node::output) == 0)
            return;
        if (m_side.outputs != std::vector{tap}) {
            m_side = {}; // Free the old one first.
            m_side = build(subgraph(m_graph, m_graph.nodes, {tap}), false);
        }
        upload(m_side, batch);
        m_side.stage->compute();
        download(m_side, batch);
    });
}

std::future<std::vector<double>> StageRunner::timeCompute(int runs) {
    return m_thread.post([this, runs] {
        std::vector<double> seconds;
        for (int run = 0; run < runs; ++run) {
            const Stopwatch clock;
            m_main.stage->compute();
            seconds.push_back(clock.seconds());
        }
        return seconds;
    });
}

} // namespace lamina::net
