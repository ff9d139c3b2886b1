#include "core/net/lowering/lowering.h"

#include "core/net/lowering/operator.h"
#include "core/run/limits.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina::net {
namespace {

/// What is known of a named tensor.
struct Symbol {
    std::optional<ValueId> value;     ///< Absent if its maker failed.
    std::optional<std::size_t> layer; ///< The layer that makes it.
    std::set<std::size_t> inputs;     ///< The model's inputs whose values it depends on. None for a constant.
    std::int64_t parameters = 0;
};

Batch batchOf(const Model& model, std::span<const Tensor> inputs) {
    if (inputs.empty() || inputs[0].shape.empty() || model.inputs[0].shape.empty())
        return {};
    const std::int64_t declared = model.inputs[0].shape[0];
    return {std::max<std::int64_t>(declared, 1), inputs[0].shape[0], declared > 0};
}

std::int64_t macsOf(const Graph& graph, const Node& node) {
    const std::int64_t outputs = elementCount(graph.values[node.output].shape);
    if (std::holds_alternative<Conv>(node.op) || std::holds_alternative<Dense>(node.op))
        return outputs * elementCount(graph.values[node.inputs[1]].shape, 1);
    return std::holds_alternative<MatMul>(node.op) ? outputs * graph.values[node.inputs[0]].shape[2] : 0;
}

/// One walk through the model's nodes, with a given set of inputs bound as constants.
class Walk {
public:
    Walk(const Model& model, std::span<const Tensor> inputs, const std::set<std::size_t>& bound)
        : m_model(model), m_inputs(inputs), m_batch(batchOf(model, inputs)) {
        m_result.boundInputs = bound;
        for (const auto& [name, constant] : model.initialisers)
            if (constant.tensor)
                m_symbols[name] = {.value = m_builder.constant(constant), .parameters = parametersOf(constant)};
            else
                m_symbols[name] = {};
        for (std::size_t i = 0; i < inputs.size(); ++i)
            declareInput(i, bound.contains(i));
        for (std::size_t node = 0; node < model.nodes.size(); ++node)
            visit(node);
    }

    /// The inputs that some operator needs as constants, with those bound already.
    [[nodiscard]] const std::set<std::size_t>& wantedInputs() const { return m_result.boundInputs; }

    Lowered finish() && {
        std::vector<ValueId> outputs;
        for (const ModelPort& port : m_model.outputs) {
            const Symbol& symbol = use(port.name);
            m_result.description.outputs.push_back(
                {port.name, symbol.value ? m_builder.shape(*symbol.value) : port.shape});
            if (symbol.value)
                outputs.push_back(*symbol.value);
        }
        m_result.graph = m_builder.graph();
        m_result.graph.inputs = m_inputValues;
        m_result.graph.outputs = outputs;
        for (const auto& [name, symbol] : m_symbols)
            if (symbol.value)
                m_result.values[name] = *symbol.value;
        for (ValueId value = 0; value < m_result.graph.values.size(); ++value)
            m_result.types.push_back(m_builder.type(value));
        for (const Node& node : m_result.graph.nodes)
            m_result.description.layers[node.layer].macs += macsOf(m_result.graph, node);
        m_result.description.fits = m_failure.empty();
        m_result.description.problem =
            m_missing.empty() ? m_failure
                              : fmt::format("The model uses what Lamina does not run: {}.", fmt::join(m_missing, ", "));
        return std::move(m_result);
    }

private:
    static std::int64_t parametersOf(const Constant& constant) {
        return constant.type == ElementType::Int64 || constant.tensor->shape.empty()
                   ? 0
                   : std::ssize(constant.tensor->values);
    }

    void declareInput(std::size_t index, bool bound) {
        const ModelPort& port = m_model.inputs[index];
        Symbol& symbol = m_symbols[port.name] = {.inputs = {index}};
        if (port.type == ElementType::Undefined || port.type == ElementType::String) {
            m_missing.insert(fmt::format("an input that is not a tensor of numbers ({})", port.name));
            return;
        }
        symbol.value = bound ? m_builder.constant({port.type, std::make_shared<Tensor>(m_inputs[index])})
                             : m_builder.input(m_inputs[index].shape, port.type);
        m_inputValues.push_back(*symbol.value);
    }

    const Symbol& use(const std::string& name) {
        const auto symbol = m_symbols.find(name);
        if (symbol == m_symbols.end())
            throw InputError(fmt::format("The model is damaged: \"{}\" is used before anything makes it.", name));
        if (const auto maker = m_unmade.find(name); maker != m_unmade.end())
            m_missing.insert(maker->second);
        return symbol->second;
    }

    void visit(std::size_t index) {
        const ModelNode& node = m_model.nodes[index];
        LayerInfo layer{.name = node.name, .op = node.op};
        Symbol made;
        std::vector<std::optional<ValueId>> operands;
        bool known = true;
        for (const std::string& name : node.inputs) {
            if (name.empty()) {
                operands.emplace_back();
                continue;
            }
            const Symbol& symbol = use(name);
            operands.push_back(symbol.value);
            known = known && symbol.value;
            if (node.op != "Shape" && node.op != "Size")
                made.inputs.insert(symbol.inputs.begin(), symbol.inputs.end());
            layer.parameters += symbol.parameters;
            if (symbol.layer && std::ranges::count(layer.sources, *symbol.layer) == 0)
                layer.sources.push_back(*symbol.layer);
            else if (!symbol.layer && !symbol.inputs.empty())
                layer.modelInputs.push_back(*symbol.inputs.begin());
        }

        m_builder.enterLayer(m_result.layerNodes.size());
        const std::optional<Outputs> outputs = applyRule(node, operands, known, layer);
        if (made.inputs.empty()) {
            const bool weights = outputs && !outputs->empty() && isFloat(m_builder.type(outputs->at(0))) &&
                                 m_builder.rank(outputs->at(0)) > 0;
            made.parameters = weights ? elementCount(m_builder.shape(outputs->at(0))) : 0;
        } else {
            made.layer = m_result.layerNodes.size();
            const bool lowered = outputs && !outputs->empty();
            if (lowered)
                layer.shape = m_builder.shape(outputs->front());
            m_result.layerNodes.push_back(index);
            m_result.layerOutputs.push_back(lowered ? std::optional(outputs->front()) : std::nullopt);
            m_result.description.layers.push_back(std::move(layer));
        }
        for (std::size_t i = 0; i < node.outputs.size(); ++i) {
            made.value = outputs && i < outputs->size() ? std::optional(outputs->at(i)) : std::nullopt;
            m_symbols[node.outputs[i]] = made;
            if (outputs && !made.value)
                m_unmade[node.outputs[i]] = fmt::format("output {} of {}", i + 1, node.op);
        }
    }

    std::optional<Outputs> applyRule(const ModelNode& node, const std::vector<std::optional<ValueId>>& operands,
                                     bool known, LayerInfo& layer) {
        const auto lack = [&](std::string what) {
            m_missing.insert(std::move(what));
            layer.supported = false;
        };
        const auto rule = operators().find(node.op);
        if (rule == operators().end())
            lack(node.op);
        if (!known || !layer.supported)
            return {};
        try {
            Call call(m_builder, node, operands, m_model.opset, m_batch, m_model.producer);
            return rule->second(call);
        } catch (const NeedsConstant& need) {
            if (!bindFor(node, need.input))
                lack(fmt::format("{} with its input {} computed during the run", node.op, need.input + 1));
        } catch (const Unsupported& feature) {
            lack(fmt::format("{} {}", node.op, feature.what()));
        } catch (const InputError& error) {
            layer.supported = false;
            if (m_failure.empty())
                m_failure = fmt::format("Node \"{}\" ({}) cannot run: {}.", node.name, node.op, error.what());
        }
        return {};
    }

    /// Binding the data itself would fold the whole network on the host, whatever the placement.
    bool bindFor(const ModelNode& node, std::size_t operand) {
        const std::set<std::size_t>& needed = m_symbols.at(node.inputs[operand]).inputs;
        if (needed.contains(0) && m_inputs[0].shape.size() > 1)
            return false;
        for (const std::size_t input : needed)
            if (std::ssize(m_inputs[input].values) == elementCount(m_inputs[input].shape))
                m_result.boundInputs.insert(input);
        return true;
    }

    const Model& m_model;
    std::span<const Tensor> m_inputs;
    Batch m_batch;
    Builder m_builder;
    std::map<std::string, Symbol> m_symbols;
    std::map<std::string, std::string> m_unmade; ///< Optional outputs that no rule makes: a problem only if read.
    std::vector<ValueId> m_inputValues;
    std::set<std::string> m_missing;
    std::string m_failure;
    Lowered m_result;
};

void checkInputs(const Model& model, std::span<const Tensor> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const ModelPort& port = model.inputs[i];
        const Shape& shape = inputs[i].shape;
        bool fits = shape.size() == port.shape.size();
        for (std::size_t axis = 1; fits && axis < shape.size(); ++axis)
            fits = port.shape[axis] < 0 || port.shape[axis] == shape[axis];
        if (port.hasShape && !fits)
            throw InputError(fmt::format("The model's input \"{}\" is {}, but it was given {}.", port.name,
                                         toString(port.shape), toString(shape)));
    }
}

bool mixesAlongFirstAxis(const Op& op, std::int64_t extent) {
    if (const auto* normalise = std::get_if<Normalise>(&op))
        return normalise->first == 0;
    if (const auto* concat = std::get_if<Concat>(&op))
        return concat->axis == 0;
    if (const auto* gather = std::get_if<Gather>(&op))
        return gather->indices[0] != indexRange(0, extent);
    return false;
}

/// A model exported for a fixed batch may run on another only if each layer treats the items alike and apart.
void checkRebatching(const Model& model, std::span<const Tensor> inputs, const Lowered& actual, Batch batch) {
    std::vector<Tensor> asExported;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Tensor& input = asExported.emplace_back(actual.boundInputs.contains(i) ? inputs[i] : Tensor{inputs[i].shape});
        if (input.values.empty() && !input.shape.empty() && model.inputs[i].hasShape && model.inputs[i].shape[0] > 0)
            input.shape[0] = model.inputs[i].shape[0];
    }
    const Lowered exported = lower(model, asExported);
    if (!exported.description.problem.empty())
        throw InputError(exported.description.problem);

    std::set<std::size_t> mixing;
    for (const Node& node : actual.graph.nodes) {
        const Shape& input = actual.graph.values[node.inputs[0]].shape;
        if (!input.empty() && mixesAlongFirstAxis(node.op, input[0]))
            mixing.insert(node.layer);
    }
    for (std::size_t index = 0; index < actual.description.layers.size(); ++index) {
        const LayerInfo& layer = actual.description.layers[index];
        Shape expected = exported.description.layers[index].shape;
        const bool batched = !expected.empty() && expected[0] % batch.exported == 0;
        if (batched)
            expected[0] = expected[0] / batch.exported * batch.actual;
        if (!batched || layer.shape != expected || mixing.contains(index))
            throw InputError(fmt::format("The model was exported for a batch of {}, and node \"{}\" ({}, layer {}) "
                                         "keeps it from running on {}.",
                                         batch.exported, layer.name, layer.op, index + 1, batch.actual));
    }
}

} // namespace

Lowered lower(const Model& model, std::span<const Tensor> inputs) {
    limits::graphNodes.require(model.nodes.size(), fmt::format("A graph of {} nodes", model.nodes.size()));
    if (inputs.size() != model.inputs.size())
        throw InputError(
            fmt::format("The model has {} inputs, but it was given {}.", model.inputs.size(), inputs.size()));
    for (std::set<std::size_t> bound;;) {
        Walk walk(model, inputs, bound);
        if (walk.wantedInputs() == bound)
            return std::move(walk).finish();
        bound = walk.wantedInputs();
    }
}

Lowered lowerToRun(const Model& model, std::span<const Tensor> inputs) {
    Lowered lowered = lower(model, inputs);
    checkInputs(model, inputs);
    if (const Batch batch = batchOf(model, inputs); batch.fixed && batch.actual != batch.exported)
        checkRebatching(model, inputs, lowered, batch);
    if (!lowered.description.problem.empty())
        throw InputError(lowered.description.problem);
    if (lowered.graph.outputs.size() != model.outputs.size())
        throw InputError("The model needs a constant that Lamina cannot read, or the values of an input.");
    return lowered;
}

} // namespace lamina::net
