#include "kernels/api/kernel_pin.h"
#include "kernels/common/net/host_stage.h"
#include "kernels/host/free_memory.h"
#include "kernels/reference/net/evaluate.h"
#include "kernels/reference/reference_device.h"

#include <cstring>

namespace lamina::reference {
namespace {

class ReferenceStage final : public HostNetStage {
public:
    explicit ReferenceStage(const net::Graph& graph)
        : HostNetStage(graph.nodes.size()), m_graph(graph), m_values(graph.values), m_lastReader(graph.values.size()) {
        for (std::size_t node = 0; node < graph.nodes.size(); ++node)
            for (const net::ValueId input : graph.nodes[node].inputs)
                m_lastReader[input] = node;
        for (const auto& kept : {graph.inputs, graph.outputs})
            for (const net::ValueId value : kept)
                m_lastReader[value] = graph.nodes.size();
    }

    void upload(std::size_t /*slot*/, std::span<const void* const> inputs) override {
        for (std::size_t i = 0; i < inputs.size(); ++i)
            m_values[m_graph.inputs[i]] = m_graph.values[m_graph.inputs[i]].holdingCopyOf(inputs[i]);
    }

    void download(std::size_t /*slot*/, std::span<void* const> outputs) override {
        for (std::size_t i = 0; i < outputs.size(); ++i)
            std::memcpy(outputs[i], m_values[m_graph.outputs[i]].data(), m_values[m_graph.outputs[i]].bytes());
    }

    [[nodiscard]] KernelChoice kernels(std::size_t node) const override {
        return hasKernelChoice(m_graph.nodes[node]) ? KernelChoice{{"plain"}, "plain"} : KernelChoice();
    }

private:
    void runNode(std::size_t index) override {
        const net::Node& node = m_graph.nodes[index];
        requireMemoryToRun(double(m_graph.values[node.output].bytes()), "The network");
        m_values[node.output] = evaluate(node, m_values);
        for (const net::ValueId input : node.inputs)
            if (m_lastReader[input] == index)
                m_values[input] = m_graph.values[input];
    }

    net::Graph m_graph;
    std::vector<net::Value> m_values;
    std::vector<std::size_t> m_lastReader;
};

} // namespace

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) {
    auto stage = std::make_unique<ReferenceStage>(spec.graph);
    for (std::size_t node = 0; node < spec.graph.nodes.size(); ++node)
        requirePin(spec, spec.graph.nodes[node], stage->kernels(node), "ref");
    return stage;
}

} // namespace lamina::reference
