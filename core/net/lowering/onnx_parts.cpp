#include "core/net/lowering/onnx_parts.h"

#include "core/net/lowering/builder.h"

#include <algorithm>
#include <utility>

namespace lamina::net {
namespace {

ElementType hostType(ElementType type) {
    return isWide(type) ? ElementType::Int64 : ElementType::Float32;
}

ModelNode castNode(const std::string& from, const std::string& to, ElementType type) {
    return {to, "Cast", {from}, {to}, {{"to", Shape{std::int64_t(type)}}}};
}

Constant toConstant(const Value& value) {
    return {value.type, std::make_shared<Tensor>(value.tensorAt(value.data()))};
}

} // namespace

struct OnnxParts::Part {
    Model model;
    std::set<ValueId> given;
    std::set<ValueId> made;
};

OnnxParts::OnnxParts(const Lowered& lowered, const std::vector<Value>& values)
    : m_lowered(lowered), m_model(*lowered.model), m_values(values) {
    for (std::size_t node = 0; node < m_model.nodes.size(); ++node)
        for (const std::string& name : m_model.nodes[node].outputs)
            m_makers[name] = node;
}

OnnxParts::Part OnnxParts::begin(const std::vector<ValueId>& inputs) const {
    Part part{m_model.withoutGraph(), {inputs.begin(), inputs.end()}};
    for (const ValueId input : inputs) {
        const Value& value = m_values[input];
        const std::string& name = m_lowered.names.at(input);
        ModelPort& port = part.model.inputs.emplace_back(ModelPort{name, hostType(value.type), value.shape});
        if (port.type != value.type)
            part.model.nodes.push_back(castNode(port.name += " from the host", name, value.type));
    }
    return part;
}

bool OnnxParts::lacksInputs(const Part& part, const ModelNode& node) const {
    return std::ranges::any_of(node.reads(), [&](const std::string& name) {
        const auto value = m_lowered.values.find(name);
        return value == m_lowered.values.end() ||
               (!m_values[value->second].constant && !m_values[value->second].varies &&
                !part.given.contains(value->second) && !part.made.contains(value->second));
    });
}

/// Where the export has its batch written into a shape, Lamina's own shape takes its place.
void OnnxParts::followBatch(Part& part, ModelNode& node) const {
    const std::size_t input = node.op == "Reshape"                                       ? 1
                              : node.op == "Resize" && !node.attributes.contains("axes") ? 3
                                                                                         : 0;
    if (!m_lowered.rebatched || input == 0 || input >= node.inputs.size() || node.inputs[input].empty())
        return;
    const Value& result = m_values[m_lowered.values.at(node.outputs[0])];
    if (result.varies || elementCount(result.shape) == 0)
        return;
    node.inputs[input] = node.outputs[0] + " in this batch";
    part.model.initialisers[node.inputs[input]] =
        toConstant(Value{{std::ssize(result.shape)}, {}, ElementType::Int64}.holding(result.shape));
}

void OnnxParts::complete(Part& part, std::vector<std::string> waiting, bool folded) const {
    std::map<std::pair<std::size_t, std::string>, ModelNode> nodes; // In the order of the file.
    std::set<std::string> seen;
    while (!waiting.empty()) {
        const std::string name = std::move(waiting.back());
        waiting.pop_back();
        if (!seen.insert(name).second || part.model.initialisers.contains(name))
            continue;
        if (const auto stored = m_model.initialisers.find(name); stored != m_model.initialisers.end()) {
            part.model.initialisers.insert(*stored);
            continue;
        }
        const ValueId id = m_lowered.values.at(name);
        const Value& value = m_values[id];
        const auto maker = m_makers.find(name);
        if (value.constant && (folded || maker == m_makers.end() || lacksInputs(part, m_model.nodes[maker->second]))) {
            part.model.initialisers[name] = toConstant(value);
        } else if (const std::string& first = m_lowered.names.at(id); !value.constant && name != first) {
            nodes[{maker->second, name}] = {name, "Identity", {first}, {name}};
            waiting.push_back(first);
        } else if (value.constant || value.varies || part.made.contains(id)) {
            const auto [entry, isNew] = nodes.try_emplace({maker->second, ""}, m_model.nodes[maker->second]);
            if (!isNew)
                continue;
            entry->second.name = name;
            followBatch(part, entry->second);
            std::ranges::copy(entry->second.reads(), std::back_inserter(waiting));
        } else if (!part.given.contains(id)) { // No primitive reads it, so only its type and shape can matter.
            checkRoom(2.0 * double(value.bytes()));
            part.model.initialisers[name] = toConstant(value.holding(std::vector<float>(elementCount(value.shape))));
        }
    }
    // A node that is here makes all its outputs, also those that had found a stand-in.
    std::set<std::string> made;
    for (auto& [place, node] : nodes) {
        if (made.contains(place.second))
            continue;
        for (const std::string& name : node.outputs) {
            made.insert(name.empty() ? " " : name);
            part.model.initialisers.erase(name);
        }
        part.model.nodes.push_back(std::move(node));
    }
}

OnnxStage OnnxParts::stage(const Graph& graph, bool folded) const {
    Part part = begin(graph.inputs);
    OnnxStage stage;
    for (const Node& node : graph.nodes) {
        if (const auto name = m_lowered.names.find(node.output); name != m_lowered.names.end())
            stage.nodes[name->second] = &node - graph.nodes.data();
        part.made.insert(node.output);
    }
    for (const ValueId output : graph.outputs)
        stage.outputs.push_back(m_lowered.names.at(output));
    complete(part, stage.outputs, folded);
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
        const Value& value = m_values[graph.outputs[i]];
        std::string& name = stage.outputs[i];
        if (const std::string own = name; value.varies || value.type != hostType(value.type))
            part.model.nodes.push_back(castNode(own, name += " to the host", hostType(value.type)));
        part.model.outputs.push_back({name, hostType(value.type), {}, false});
    }
    for (const ModelPort& port : part.model.inputs)
        stage.inputs.push_back(port.name);
    stage.model = m_model.serialise(part.model);
    return stage;
}

std::string OnnxParts::node(const ModelNode& node) const {
    std::set<ValueId> computed;
    for (const std::string& name : node.reads())
        if (const ValueId id = m_lowered.values.at(name); !m_values[id].constant && !m_values[id].varies)
            computed.insert(id);
    Part part = begin({computed.begin(), computed.end()});
    complete(part, node.reads(), true);
    part.model.nodes.push_back(node);
    part.model.nodes.back().name.clear();
    for (const std::string& name : node.outputs)
        if (!name.empty())
            part.model.outputs.push_back({name, ElementType::Undefined, {}, false});
    return m_model.serialise(part.model);
}

} // namespace lamina::net
