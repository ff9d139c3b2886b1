#include "core/net/export/stage_models.h"

#include "core/net/lowering/lowering.h"
#include "core/net/passes/partition.h"
#include "kernels/api/error.h"

#include <algorithm>

namespace lamina::net {
namespace {

/// The model with its open extents doubled. Nothing if it cannot run so.
std::optional<Lowered> lowerLarger(const Model& model, std::span<const Tensor> inputs, const Lowered& lowered) try {
    std::vector<Tensor> larger;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Tensor& input = larger.emplace_back(lowered.boundInputs.contains(i) ? inputs[i] : Tensor{inputs[i].shape});
        const ModelPort& port = model.inputs[i];
        for (std::size_t axis = 0; input.values.empty() && axis < input.shape.size(); ++axis)
            input.shape[axis] = !port.hasShape || port.shape[axis] < 0 ? 2 * input.shape[axis] : port.shape[axis];
    }
    return lowerToRun(model, larger);
} catch (const InputError&) {
    return {};
}

class Splitter {
public:
    Splitter(const Model& model, std::span<const Tensor> inputs)
        : m_model(model), m_lowered(lowerToRun(model, inputs)), m_larger(lowerLarger(model, inputs, m_lowered)) {
        for (std::size_t node = 0; node < model.nodes.size(); ++node)
            for (const std::string& name : model.nodes[node].outputs)
                m_makers[name] = node;
        for (const ModelPort& port : model.outputs)
            m_wanted.insert(port.name);
    }

    std::vector<StageModel> run(const Placement& placement) && {
        std::vector<StageModel> stages;
        for (const StagePlan& plan : partition(m_lowered.graph, placement)) {
            for (const Node& node : plan.graph.nodes)
                m_stages[m_lowered.layerNodes[node.layer]] = stages.size();
            stages.push_back({{}, plan.firstLayer, plan.lastLayer, plan.assignment});
        }
        if (stages.empty())
            throw InputError("The model has no layer to export.");
        std::size_t latest = 0; // A layer that runs nothing counts to the stage before it.
        for (const std::size_t& node : m_lowered.layerNodes) {
            const std::size_t own = m_stages.try_emplace(node, latest).first->second;
            latest = m_lowered.description.layers[&node - m_lowered.layerNodes.data()].varies ? latest : own;
        }
        for (std::size_t stage = stages.size(); stage-- > 0;)
            stages[stage].model = extract(stage);
        return stages;
    }

private:
    [[nodiscard]] ModelPort portFor(const std::string& name) const {
        if (const auto input = std::ranges::find(m_model.inputs, name, &ModelPort::name); input != m_model.inputs.end())
            return *input;
        const Value& value = m_lowered.valueOf(name);
        ModelPort port{name, value.type, value.shape};
        if (const auto output = std::ranges::find(m_model.outputs, name, &ModelPort::name);
            output != m_model.outputs.end()) {
            if (value.varies)
                return *output;
            port.type = output->type;
        }
        const Shape other = m_larger ? m_larger->valueOf(name).shape : Shape();
        for (std::size_t axis = 0; axis < port.shape.size(); ++axis)
            if (other.size() != port.shape.size() || other[axis] != port.shape[axis])
                port.shape[axis] = -1;
        return port;
    }

    /// True for the model's inputs, and for what the layers of earlier stages make. Constants and shape arithmetic are
    /// repeated in each stage that needs them.
    [[nodiscard]] bool comesFromBefore(const std::string& name, std::size_t stage) const {
        const auto maker = m_makers.find(name);
        return maker == m_makers.end() || (m_stages.contains(maker->second) && m_stages.at(maker->second) < stage);
    }

    /// The stage of that number, which makes all that is still wanted and does not come from before it.
    Model extract(std::size_t number) {
        Model stage = m_model.withoutGraph();
        std::vector<std::string> waiting;
        for (const std::string& name : m_wanted)
            if (m_model.initialisers.contains(name) || !comesFromBefore(name, number))
                waiting.push_back(name);
        std::ranges::stable_sort(waiting, {}, [&](const std::string& name) { return rankOf(name); });
        for (const std::string& name : waiting) {
            stage.outputs.push_back(portFor(name));
            m_wanted.erase(name);
        }
        std::set<std::size_t> nodes;
        std::set<std::string> inputs;
        while (!waiting.empty()) {
            const std::string name = std::move(waiting.back());
            waiting.pop_back();
            if (const auto constant = m_model.initialisers.find(name); constant != m_model.initialisers.end())
                stage.initialisers.insert(*constant);
            else if (comesFromBefore(name, number))
                inputs.insert(name);
            else if (const std::size_t node = m_makers.at(name); nodes.insert(node).second)
                std::ranges::copy(m_model.nodes[node].reads(), std::back_inserter(waiting));
        }
        for (const std::size_t node : nodes)
            stage.nodes.push_back(m_model.nodes[node]);
        for (const std::string& name : inputs)
            stage.inputs.push_back(portFor(name));
        std::ranges::stable_sort(stage.inputs, {}, [&](const ModelPort& port) { return rankOf(port.name); });
        m_wanted.merge(inputs);
        return stage;
    }

    /// The model's own ports come first and in their order, and then the rest as they are made.
    [[nodiscard]] std::size_t rankOf(const std::string& name) const {
        for (const auto* ports : {&m_model.inputs, &m_model.outputs})
            if (const auto port = std::ranges::find(*ports, name, &ModelPort::name); port != ports->end())
                return port - ports->begin();
        return m_model.inputs.size() + m_model.outputs.size() + m_makers.at(name);
    }

    const Model& m_model;
    Lowered m_lowered;
    std::optional<Lowered> m_larger;
    std::map<std::string, std::size_t> m_makers;
    std::map<std::size_t, std::size_t> m_stages; ///< By the node of each layer.
    std::set<std::string> m_wanted;              ///< By the model's user or by the stages extracted so far.
};

} // namespace

std::vector<StageModel> splitModel(const Model& model, std::span<const Tensor> inputs, const Placement& placement) {
    return Splitter(model, inputs).run(placement);
}

} // namespace lamina::net
