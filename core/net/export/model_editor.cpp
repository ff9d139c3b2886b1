#include "core/net/export/model_editor.h"

#include "core/net/lowering/lowering.h"
#include "core/net/lowering/operator.h"

#include <algorithm>

namespace lamina::net {

ModelEditor::ModelEditor(const Model& original) : model(original) {
    model.nodes.clear();
    for (const ModelPort& input : original.inputs)
        m_names.insert(input.name);
    for (const auto& [name, constant] : original.initialisers)
        m_names.insert(name);
    for (const ModelNode& node : original.nodes) {
        m_names.insert(node.name);
        m_names.insert(node.outputs.begin(), node.outputs.end());
    }
}

std::string ModelEditor::freshName(const std::string& stem) {
    std::string name = stem;
    for (int number = 2; !m_names.insert(name).second; ++number)
        name = stem + std::to_string(number);
    return name;
}

std::string ModelEditor::constant(const std::string& stem, ElementType type, Shape shape, std::vector<float> values) {
    Constant constant{type, std::make_shared<Tensor>(Tensor{std::move(shape), std::move(values)})};
    return model.initialisers.emplace(freshName(stem), std::move(constant)).first->first;
}

std::string ModelEditor::integers(const std::string& stem, const Shape& values) {
    const auto tensor = std::make_shared<Tensor>(Tensor{{std::ssize(values)}, {values.begin(), values.end()}, values});
    return model.initialisers.emplace(freshName(stem), Constant{ElementType::Int64, tensor}).first->first;
}

std::string ModelEditor::node(const std::string& op, const std::string& stem, std::vector<std::string> inputs,
                              std::map<std::string, Attribute> attributes) {
    const std::string name = freshName(stem);
    model.nodes.push_back({name, op, std::move(inputs), {name}, std::move(attributes)});
    return name;
}

std::string ModelEditor::rounded(const std::string& tensor, const std::string& stem, float step, ElementType type,
                                 float zero) {
    const std::string scale = constant(stem + "_scale", ElementType::Float32, {}, {step});
    const std::string zeroPoint = constant(stem + "_zero_point", type, {}, {zero});
    const std::string bytes = node("QuantizeLinear", stem + "_quantized", {tensor, scale, zeroPoint});
    return node("DequantizeLinear", stem + "_dequantized", {bytes, scale, zeroPoint});
}

Model ModelEditor::finish() && {
    std::set<std::string> needed;
    for (const ModelPort& output : model.outputs)
        needed.insert(output.name);
    std::vector<ModelNode> kept;
    for (auto node = model.nodes.rbegin(); node != model.nodes.rend(); ++node) {
        if (std::ranges::none_of(node->outputs,
                                 [&](const std::string& name) { return !name.empty() && needed.contains(name); }))
            continue;
        std::ranges::copy(node->reads(), std::inserter(needed, needed.end()));
        kept.push_back(std::move(*node));
    }
    model.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
    std::erase_if(model.initialisers, [&](const auto& entry) { return !needed.contains(entry.first); });
    return std::move(model);
}

namespace {

void widen(ElementType& type) {
    if (isFloat(type))
        type = ElementType::Float32;
}

void widen(ModelNode& node) {
    for (auto& [name, attribute] : node.attributes) {
        if (auto* constant = std::get_if<Constant>(&attribute))
            widen(constant->type);
        else if (node.op == "Cast" && name == "to" && isFloat(ElementType(std::get<Shape>(attribute).at(0))))
            attribute = Shape{std::int64_t(ElementType::Float32)};
    }
}

/// Later opsets take as inputs what earlier ones had as attributes.
void moveAttributesToInputs(ModelEditor& editor, ModelNode& node) {
    static const std::map<std::string, std::vector<std::string>> moved{
        {"Clip", {"min", "max"}}, {"Dropout", {"ratio"}}, {"Pad", {"pads", "value"}},
        {"ReduceSum", {"axes"}},  {"Reshape", {"shape"}}, {"Slice", {"starts", "ends", "axes"}},
        {"Split", {"split"}},     {"Squeeze", {"axes"}},  {"Unsqueeze", {"axes"}},
        {"Upsample", {"scales"}}};
    const auto rule = moved.find(node.op);
    for (std::size_t i = 0; rule != moved.end() && i < rule->second.size(); ++i) {
        const auto attribute = node.attributes.extract(rule->second[i]);
        if (!attribute)
            continue;
        node.inputs.resize(i + 2);
        const std::string stem = node.name + "_" + attribute.key();
        if (const auto* floats = std::get_if<std::vector<float>>(&attribute.mapped()))
            node.inputs.back() = editor.constant(stem, ElementType::Float32,
                                                 node.op == "Upsample" ? Shape{std::ssize(*floats)} : Shape{}, *floats);
        else
            node.inputs.back() = editor.integers(stem, std::get<Shape>(attribute.mapped()));
    }
}

/// Aligns a second operand at `axis` by giving it trailing axes, as opsets before 7 did by themselves.
void alignOperand(ModelEditor& editor, ModelNode& node, const Lowered& lowered, std::int64_t axis) {
    Shape shape = lowered.valueOf(node.inputs[1]).shape;
    const std::size_t rank = lowered.valueOf(node.inputs[0]).shape.size();
    shape.resize(rank - resolveAxis(axis, rank), 1);
    node.inputs[1] =
        editor.node("Reshape", node.name + "_aligned", {node.inputs[1], editor.integers(node.name + "_shape", shape)});
}

void upgradeNode(ModelEditor& editor, ModelNode node, const Lowered& lowered, int opset) {
    const auto rankOf = [&](std::size_t input) { return lowered.valueOf(node.inputs.at(input)).shape.size(); };
    if (opset < 7 && node.op == "PRelu" && rankOf(1) == 1 && rankOf(0) > 1)
        alignOperand(editor, node, lowered, 1);
    if (node.attributes.erase("broadcast") > 0 && node.attributes.contains("axis"))
        alignOperand(editor, node, lowered, std::get<Shape>(node.attributes.extract("axis").mapped()).at(0));
    for (const char* dropped : {"consumed_inputs", "is_test", "spatial"})
        node.attributes.erase(dropped);
    moveAttributesToInputs(editor, node);
    if (node.op == "Dropout")
        node.outputs.resize(1);
    if (node.op == "Upsample" || (node.op == "Resize" && opset < 11)) {
        node.op = "Resize";
        node.inputs.insert(node.inputs.begin() + 1, "");
        node.attributes.insert(
            {{"coordinate_transformation_mode", std::string("asymmetric")}, {"nearest_mode", std::string("floor")}});
    }
    if (node.op == "Softmax" || node.op == "LogSoftmax") {
        const Attribute axis = node.attributes.emplace("axis", Shape{1}).first->second;
        if (resolveAxis(std::get<Shape>(axis).at(0), rankOf(0)) + 1 < rankOf(0)) {
            const std::string rows = editor.node("Flatten", node.name + "_rows", node.inputs, {{"axis", axis}});
            const std::string result = editor.node(node.op, node.name + "_flat", {rows});
            node = {
                node.name, "Reshape", {result, editor.node("Shape", node.name + "_shape", node.inputs)}, node.outputs};
        }
    }
    editor.model.nodes.push_back(std::move(node));
}

} // namespace

Model upgrade(const Model& model, std::span<const Tensor> example) {
    std::vector<Tensor> inputs;
    for (const Tensor& input : example)
        inputs.push_back({input.shape});
    const Lowered lowered = lowerToRun(model, inputs);
    ModelEditor editor(model);
    for (auto* ports : {&editor.model.inputs, &editor.model.outputs})
        for (ModelPort& port : *ports)
            widen(port.type);
    for (auto& [name, constant] : editor.model.initialisers)
        widen(constant.type);
    for (ModelNode node : model.nodes) {
        widen(node);
        if (model.opset < 13)
            upgradeNode(editor, std::move(node), lowered, model.opset);
        else
            editor.model.nodes.push_back(std::move(node));
    }
    editor.model.opset = std::max(model.opset, 13);
    return std::move(editor).finish();
}

} // namespace lamina::net
