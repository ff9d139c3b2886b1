#include "core/net/lowering/walk.h"

#include "core/device/devices.h"
#include "core/net/lowering/attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace lamina::net {
namespace {

std::int64_t macsOf(const Graph& graph, const Node& node) {
    const std::int64_t outputs = elementCount(graph.values[node.output].shape);
    if (std::holds_alternative<Conv>(node.op) || std::holds_alternative<Dense>(node.op))
        return outputs * elementCount(graph.values[node.inputs[1]].shape, 1);
    return std::holds_alternative<MatMul>(node.op) ? outputs * graph.values[node.inputs[0]].shape[2] : 0;
}

std::int64_t parametersOf(const Constant& constant) {
    return !constant.tensor || constant.type == ElementType::Int64 || constant.tensor->shape.empty()
               ? 0
               : std::ssize(constant.tensor->values);
}

/// Even on constants. Random numbers must be new in each run, and a loop that never ends must not keep a file from
/// opening.
bool isAlwaysALayer(const ModelNode& node) {
    return node.op.starts_with("Random") || node.op == "Bernoulli" || node.op == "Multinomial" || node.op == "Loop";
}

} // namespace

Batch batchOf(const Model& model, std::span<const Tensor> inputs) {
    if (inputs.empty() || inputs[0].shape.empty() || model.inputs[0].shape.empty())
        return {};
    const std::int64_t declared = model.inputs[0].shape[0];
    return {std::max<std::int64_t>(declared, 1), inputs[0].shape[0], declared > 0};
}

Walk::Walk(const Model& model, std::span<const Tensor> inputs, const std::set<std::size_t>& bound)
    : m_model(model), m_inputs(inputs), m_bound(bound), m_batch(batchOf(model, inputs)) {
    m_result.model = &model;
    m_result.boundInputs = bound;
    m_result.rebatched = m_batch.actual != m_batch.exported;
    for (const auto& [name, constant] : model.initialisers)
        define(name, {.value = m_builder.constant(constant), .parameters = parametersOf(constant)});
    for (std::size_t i = 0; i < inputs.size(); ++i)
        declareInput(i, bound.contains(i));
    for (std::size_t node = 0; node < model.nodes.size(); ++node)
        visit(node);
}

Lowered Walk::finish() && {
    Graph& graph = m_result.graph = std::move(m_builder).release();
    graph.inputs = m_inputValues;
    for (const ModelPort& port : m_model.outputs) {
        const Symbol& symbol = use(port.name);
        Shape shape = port.hasShape ? port.shape : Shape{-1};
        if (symbol.value) {
            Value& value = graph.values[graph.outputs.emplace_back(*symbol.value)];
            if (!value.varies)
                shape = value.shape;
            else if (isNumber(port.type) && symbol.layer)
                value.type = port.type;
            else
                m_missing.insert(fmt::format("an output that is not a tensor of ordinary numbers ({})", port.name));
        }
        m_result.description.outputs.push_back({port.name, shape});
    }
    showNeededOutputs();
    // Nothing of a known shape is made from what varies, so all of that can stay within one last stage.
    std::ranges::stable_partition(graph.nodes, [&](const Node& node) { return !graph.values[node.output].varies; });
    for (const Node& node : graph.nodes)
        m_result.description.layers[node.layer].macs += macsOf(graph, node);
    m_result.description.fits = m_failure.empty();
    m_result.description.problem = m_missing.empty() ? m_failure
                                                     : fmt::format("The model uses what Lamina does not run: {}.{}",
                                                                   fmt::join(m_missing, ", "), m_refusal);
    return std::move(m_result);
}

void Walk::showNeededOutputs() {
    const Graph& graph = m_result.graph;
    std::vector<bool> needed(graph.values.size());
    for (const ValueId output : graph.outputs)
        needed[output] = true;
    for (const Node& node : graph.nodes | std::views::reverse)
        for (const ValueId input : node.inputs)
            needed[input] = needed[input] || needed[node.output];
    for (std::size_t layer = 0; layer < m_result.layerNodes.size(); ++layer) {
        for (const std::string& name : m_model.nodes[m_result.layerNodes[layer]].outputs) {
            if (const auto value = m_result.values.find(name);
                value != m_result.values.end() && needed[value->second]) {
                m_result.layerOutputs[layer] = value->second;
                m_result.description.layers[layer].shape = graph.values[value->second].shape;
                break;
            }
        }
    }
}

void Walk::define(const std::string& name, Symbol symbol) {
    if (symbol.value) {
        m_result.values[name] = *symbol.value;
        m_result.names.try_emplace(*symbol.value, name);
    }
    m_symbols[name] = std::move(symbol);
}

void Walk::declareInput(std::size_t index, bool bound) {
    const ModelPort& port = m_model.inputs[index];
    Symbol symbol{.inputs = {index}};
    if (isNumber(port.type))
        symbol.value = m_inputValues.emplace_back(
            bound ? m_builder.constant({port.type, std::make_shared<Tensor>(m_inputs[index])})
                  : m_builder.input(m_inputs[index].shape, port.type));
    else
        m_missing.insert(fmt::format("an input that is not a tensor of numbers ({})", port.name));
    define(port.name, std::move(symbol));
}

const Walk::Symbol& Walk::use(const std::string& name) const {
    const auto symbol = m_symbols.find(name);
    if (symbol == m_symbols.end())
        throw InputError(fmt::format("The model is damaged: \"{}\" is used before anything makes it.", name));
    return symbol->second;
}

bool Walk::varies(const Symbol& symbol) const {
    return symbol.value && m_builder.value(*symbol.value).varies;
}

void Walk::visit(std::size_t index) {
    const ModelNode& node = m_model.nodes[index];
    LayerInfo layer{.name = node.name, .op = node.op, .node = index};
    Symbol made;
    if (isAlwaysALayer(node) && !m_inputs.empty())
        made.inputs = {0};
    for (const std::string& name : node.reads()) {
        const Symbol& symbol = use(name);
        if ((node.op != "Shape" && node.op != "Size") || varies(symbol))
            made.inputs.insert(symbol.inputs.begin(), symbol.inputs.end());
        layer.parameters += symbol.parameters;
        if (symbol.layer && std::ranges::count(layer.sources, *symbol.layer) == 0)
            layer.sources.push_back(*symbol.layer);
        else if (!symbol.layer && !symbol.inputs.empty())
            layer.modelInputs.push_back(*symbol.inputs.begin());
    }

    m_builder.enterLayer(m_result.layerNodes.size());
    const Outputs outputs = lowerNode(node, !made.inputs.empty(), layer).value_or(Outputs());
    const Value first = outputs.empty() ? Value() : m_builder.value(outputs[0]);
    if (made.inputs.empty()) {
        made.parameters = isFloat(first.type) && !first.shape.empty() ? elementCount(first.shape) : 0;
    } else {
        made.layer = m_result.layerNodes.size();
        layer.shape = first.shape;
        layer.varies = first.varies;
        m_result.layerNodes.push_back(index);
        m_result.layerOutputs.push_back(outputs.empty() ? std::nullopt : std::optional(outputs[0]));
        m_result.description.layers.push_back(std::move(layer));
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        made.value = i < outputs.size() ? std::optional(outputs[i]) : std::nullopt;
        if (!node.outputs[i].empty())
            define(node.outputs[i], made);
    }
}

std::optional<Outputs> Walk::lowerNode(const ModelNode& node, bool isLayer, LayerInfo& layer) {
    const std::vector<std::string> reads = node.reads();
    const bool known = std::ranges::all_of(reads, [&](const auto& name) { return use(name).value.has_value(); });
    const bool hasRule = operators().contains(node.op) || node.op == "If";
    const std::size_t nodesBefore = m_builder.nodeCount();
    std::string lack = node.op;
    try {
        if (hasRule && !known)
            return {};
        if (hasRule)
            return applyRule(node, {});
    } catch (const NeedsConstant& need) {
        if (bindFor(node, need.input))
            return {};
        lack += fmt::format(" with its input {} computed during the run", need.input + 1);
    } catch (const Unsupported& feature) {
        lack += ' ' + std::string(feature.what());
    } catch (const InputError& error) {
        layer.supported = false;
        if (m_failure.empty())
            m_failure = fmt::format("Node \"{}\" ({}) cannot run: {}.", node.name, node.op, error.what());
        return {};
    }
    m_builder.keepNodes(nodesBefore);
    try {
        layer.foreign = lack;
        if (known)
            return asForeign(node, isLayer);
        static_cast<void>(requireDevice(onnxDeviceId()));
    } catch (const InputError& error) {
        m_refusal = m_refusal.empty() ? ' ' + std::string(error.what()) : m_refusal;
        m_missing.insert(lack);
        layer.supported = false;
    }
    return {};
}

/// `scope` has the names of the branches that the node lies in.
Outputs Walk::applyRule(const ModelNode& node, const Scope& scope) {
    const auto rule = operators().find(node.op);
    if (node.op != "If" && rule == operators().end())
        throw Unsupported("with " + node.op + " in a branch");
    requireKnownForm(node, m_model);
    std::vector<std::optional<ValueId>> operands;
    for (const std::string& name : node.inputs) {
        operands.push_back(name.empty() ? std::nullopt : scope.contains(name) ? scope.at(name) : use(name).value);
        if (operands.back() && m_builder.value(*operands.back()).varies)
            throw Unsupported(scope.contains(name) || !use(name).layer ? "on a type that is no ordinary number"
                                                                       : "on a tensor whose shape only a run tells");
    }
    Call call(m_builder, node, operands, m_model.opset, m_batch);
    if (node.op == "If" && !m_builder.isConstant(call.input(0)))
        throw Unsupported("with a condition that is computed during the run");
    Outputs outputs = node.op == "If" ? takeBranch(node, call.input(0), scope) : rule->second(call);
    for (std::size_t i = outputs.size(); i < node.outputs.size(); ++i)
        if (!node.outputs[i].empty())
            throw Unsupported(fmt::format("with its output {}", i + 1));
    return outputs;
}

/// Exporters write such a choice wherever their code asks for a shape.
Outputs Walk::takeBranch(const ModelNode& node, ValueId condition, Scope scope) try {
    require(m_builder.floatsOf(condition).size() == 1, "its condition must be a single number");
    const auto attribute = node.attributes.find(m_builder.floatsOf(condition)[0] != 0 ? "then_branch" : "else_branch");
    const auto* branch = attribute == node.attributes.end() ? nullptr : std::get_if<Stored>(&attribute->second);
    require(branch && branch->graph, "it lacks a branch");
    for (const auto& [name, constant] : branch->graph->initialisers)
        scope[name] = m_builder.constant(constant);
    for (const ModelNode& inner : branch->graph->nodes) {
        const Outputs outputs = applyRule(inner, scope);
        for (std::size_t i = 0; i < std::min(outputs.size(), inner.outputs.size()); ++i)
            scope[inner.outputs[i]] = outputs[i];
    }
    Outputs outputs;
    for (const ModelPort& port : branch->graph->outputs)
        outputs.push_back(scope.contains(port.name) ? scope.at(port.name) : use(port.name).value.value());
    if (std::ranges::any_of(outputs, [&](ValueId output) { return m_builder.value(output).varies; }))
        throw Unsupported("on a tensor whose shape only a run tells");
    return outputs;
} catch (const NeedsConstant&) {
    throw Unsupported("with a shape in a branch that is computed during the run");
}

/// Binding the data itself would fold the whole network on the host, whatever the placement.
bool Walk::bindFor(const ModelNode& node, std::size_t operand) {
    const std::set<std::size_t>& needed = m_symbols.at(node.inputs[operand]).inputs;
    if (needed.contains(0) && m_inputs[0].shape.size() > 1)
        return false;
    if (std::ranges::includes(m_bound, needed)) // It comes from ONNX Runtime.
        return false;
    for (const std::size_t input : needed)
        if (std::ssize(m_inputs[input].values) == elementCount(m_inputs[input].shape))
            m_result.boundInputs.insert(input);
    return true;
}

Outputs Walk::asForeign(const ModelNode& node, bool isLayer) {
    const Device& device = requireDevice(onnxDeviceId());
    if (!m_parts)
        m_parts.emplace(m_result, m_builder.graph().values);
    std::vector<ValueId> inputs;
    bool vary = false;
    for (const std::string& name : node.reads()) {
        const Symbol& symbol = use(name);
        vary = vary || (varies(symbol) && symbol.layer);
        if (!m_builder.isConstant(*symbol.value) && (symbol.layer || !varies(symbol)))
            inputs.push_back(*symbol.value);
    }
    const std::vector<Value> described = vary ? std::vector<Value>() : device.describeOutputs(m_parts->node(node));
    vary = vary || std::ranges::any_of(described, &Value::varies);

    Outputs outputs;
    auto next = described.begin();
    for (const std::string& name : node.outputs) {
        Value value = name.empty() || next == described.end() ? Value() : *next++;
        if (vary || !isLayer)
            value = {.type = value.type, .varies = true};
        outputs.push_back(isLayer ? m_builder.foreign(value, inputs) : m_builder.add(value));
        if (!isLayer && !name.empty() && isNumber(value.type))
            outputs.back() = foldForeign(name, outputs.back(), device);
    }
    return outputs;
}

ValueId Walk::foldForeign(const std::string& name, ValueId value, const Device& device) {
    define(name, {value});
    const Graph graph{{m_builder.value(value)}, {}, {}, {0}};
    const auto onnx = std::make_shared<OnnxStage>(m_parts->stage({.outputs = {value}}, true));
    const std::unique_ptr<NetStage> stage = device.compile(NetStageSpec{.graph = graph, .tune = false, .onnx = onnx});
    const auto tensor = std::make_shared<Tensor>();
    stage->upload(0, {});
    stage->compute(0);
    stage->download(0, std::array<void*, 1>{tensor.get()});
    return m_builder.constant({graph.values[0].type, tensor});
}

} // namespace lamina::net
