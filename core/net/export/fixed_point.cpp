#include "core/net/export/fixed_point.h"

#include "core/net/passes/fusion.h"
#include "core/net/passes/partition.h"

#include <algorithm>
#include <bit>

namespace lamina::net {
namespace {

constexpr int droppedBits = 19; ///< Of a float's mantissa, in a histogram.
constexpr int widestFraction = 40;

bool isOneOf(const std::string& op, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op) > 0;
}

/// Their results are some of their inputs, or zero.
bool keepsTheGrid(const std::string& op) {
    return isOneOf(op, {"MaxPool", "GlobalMaxPool", "Concat", "Pad", "Relu", "Flatten", "Reshape", "Squeeze",
                        "Unsqueeze", "Dropout", "Identity"});
}

std::vector<float> roundedTo(std::span<const float> values, int fraction, float limit) {
    const float scale = std::ldexp(1.f, fraction);
    std::vector<float> integers(values.size());
    std::ranges::transform(values, integers.begin(),
                           [=](float value) { return std::clamp(std::rint(value * scale), -limit - 1, limit); });
    return integers;
}

float peakOf(std::span<const float> values) {
    return std::abs(std::ranges::max(values, {}, [](float value) { return std::abs(value); }));
}

/// The most fraction bits with which `peak` stays within `limit`.
int fractionHolding(float peak, float limit) {
    return peak > 0 && std::isfinite(peak) ? std::min(std::ilogb(limit / peak), widestFraction) : widestFraction;
}

} // namespace

void Magnitudes::add(std::span<const float> values) {
    for (const float value : values)
        ++m_counts[std::bit_cast<std::uint32_t>(std::abs(value)) >> droppedBits];
}

void Magnitudes::add(const Magnitudes& other) {
    std::ranges::transform(m_counts, other.m_counts, m_counts.begin(), std::plus());
}

int Magnitudes::bestFraction() const {
    int best = 0;
    double leastError = INFINITY;
    for (int fraction = -widestFraction; fraction <= widestFraction; ++fraction) {
        const double step = std::ldexp(1, -fraction);
        double error = 0;
        for (std::uint32_t bin = 1; bin < m_counts.size(); ++bin) {
            const double size = std::bit_cast<float>(bin << droppedBits);
            if (m_counts[bin] > 0)
                error += m_counts[bin] * (size < step / 2      ? size * size
                                          : size <= 127 * step ? step * step / 12
                                                               : std::pow(size - 127 * step, 2));
        }
        if (error == 0)
            return 0; // Only zeros were seen.
        if (error < leastError) {
            leastError = error;
            best = fraction;
        }
    }
    return best;
}

std::string fixedPointConstant(ModelEditor& editor, const std::string& name, ElementType type, Shape shape,
                               std::vector<float> integers, int fraction) {
    return editor.node("DequantizeLinear", name + "_dequantized",
                       {editor.constant(name + "_quantized", type, std::move(shape), std::move(integers)),
                        editor.constant(name + "_scale", ElementType::Float32, {}, {std::ldexp(1.f, -fraction)}),
                        editor.constant(name + "_zero_point", type, {}, {0})});
}

FixedPointWriter::FixedPointWriter(const Model& model, const Lowered& lowered, const std::set<std::size_t>& layers)
    : m_model(model), m_lowered(lowered) {
    for (const std::size_t layer : layers)
        foldLayer(layer);
    planRounding();
}

std::optional<FixedPointWriter::Folded> FixedPointWriter::fold(const std::set<std::size_t>& nodes) const {
    const std::string& output = m_model.nodes[*nodes.rbegin()].outputs[0];
    std::vector<Node> primitives;
    for (const Node& primitive : m_lowered.graph.nodes)
        if (nodes.contains(m_lowered.layerNodes[primitive.layer]))
            primitives.push_back(primitive);
    const Graph fused = fuse(subgraph(m_lowered.graph, std::move(primitives), {m_lowered.values.at(output)}));
    if (fused.nodes.size() != 1 || fused.nodes[0].inputs.size() != 3)
        return {};
    const Node& node = fused.nodes[0];
    const auto* conv = std::get_if<Conv>(&node.op);
    const auto* dense = std::get_if<Dense>(&node.op);
    if ((!conv && !dense) || (conv ? conv->activation : dense->activation).function != FnIdentity)
        return {};
    return Folded{fused.values[node.inputs[1]], *fused.values[node.inputs[2]].constant, output};
}

void FixedPointWriter::foldLayer(std::size_t layer) {
    std::set<std::size_t> nodes{layer};
    for (std::optional<Folded> folded = fold(nodes); folded; folded = fold(nodes)) {
        m_folded[layer] = *folded;
        m_absorbed.insert(std::next(nodes.begin()), nodes.end());
        std::vector<std::size_t> readers;
        for (std::size_t index = layer; index < m_model.nodes.size(); ++index)
            readers.insert(readers.end(), std::ranges::count(m_model.nodes[index].inputs, folded->output), index);
        if (readers.size() != 1 || std::ranges::count(m_model.outputs, folded->output, &ModelPort::name) > 0 ||
            !isOneOf(m_model.nodes[readers[0]].op, {"Add", "Mul", "BatchNormalization"}))
            return;
        nodes.insert(readers[0]);
    }
}

/// The inputs that a board takes only as int8.
std::vector<std::string> FixedPointWriter::mapsReadBy(const ModelNode& node) const {
    const auto isMap = [this](const std::string& name) {
        return m_lowered.values.contains(name) && !m_lowered.valueOf(name).constant &&
               m_lowered.valueOf(name).shape.size() > 1 && isFloat(m_lowered.valueOf(name).type);
    };
    if (isOneOf(node.op, {"Add", "Sum", "Concat"})) {
        const bool alike = std::ranges::all_of(node.inputs, isMap) &&
                           (node.op == "Concat" || m_lowered.valueOf(node.inputs.front()).shape ==
                                                       m_lowered.valueOf(node.inputs.back()).shape);
        return alike ? node.inputs : std::vector<std::string>();
    }
    const bool pools =
        isOneOf(node.op, {"MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool", "LRN", "Pad"}) ||
        (node.op == "ReduceMean" && m_lowered.valueOf(node.inputs[0]).shape.size() == 4);
    return pools && isMap(node.inputs[0]) ? std::vector{node.inputs[0]} : std::vector<std::string>();
}

std::string FixedPointWriter::groupOf(std::string tensor) const {
    while (m_sharesFractionWith.contains(tensor))
        tensor = m_sharesFractionWith.at(tensor);
    return tensor;
}

void FixedPointWriter::planRounding() {
    std::set<std::string> wanted;
    std::set<std::string> multiplied;
    for (const std::size_t index : m_lowered.layerNodes) {
        const ModelNode& node = m_model.nodes[index];
        if (m_folded.contains(index))
            multiplied.insert(node.inputs[0]);
        else if (!m_absorbed.contains(index))
            std::ranges::copy(mapsReadBy(node), std::inserter(wanted, wanted.end()));
    }
    std::set<std::string> onGrid;
    const auto made = [&](const std::string& tensor) {
        if (multiplied.contains(tensor) || (wanted.contains(tensor) && !onGrid.contains(tensor)))
            (onGrid.insert(tensor).second ? m_rounded : m_restated).insert(tensor);
    };
    for (const ModelPort& input : m_model.inputs)
        made(input.name);
    for (const std::size_t index : m_lowered.layerNodes) {
        const ModelNode& node = m_model.nodes[index];
        const std::span sources(node.inputs.data(), node.op == "Concat" ? node.inputs.size() : 1);
        if (keepsTheGrid(node.op) && std::ranges::all_of(sources, [&](auto& name) { return onGrid.contains(name); })) {
            onGrid.insert(node.outputs[0]);
            for (const std::string& source : sources)
                if (const std::string group = groupOf(source); group != node.outputs[0])
                    m_sharesFractionWith[group] = node.outputs[0];
        }
        std::ranges::for_each(node.outputs, made);
    }
}

Model FixedPointWriter::write(const std::map<std::string, Magnitudes>& seen) const {
    std::map<std::string, Magnitudes> groups;
    for (const auto& [tensor, magnitudes] : seen)
        groups[groupOf(tensor)].add(magnitudes);
    const auto fractionOf = [&](const std::string& tensor) { return groups.at(groupOf(tensor)).bestFraction(); };

    ModelEditor editor(m_model);
    std::map<std::string, std::string> replacements;
    const auto made = [&](const std::string& tensor, const std::string& maker) {
        if (m_rounded.contains(tensor) || m_restated.contains(tensor))
            replacements[tensor] =
                editor.rounded(tensor, maker, std::ldexp(1.f, -fractionOf(tensor)), ElementType::Int8, 0);
    };
    for (const ModelPort& input : m_model.inputs)
        made(input.name, input.name);
    for (std::size_t index = 0; index < m_model.nodes.size(); ++index) {
        if (m_absorbed.contains(index))
            continue;
        ModelNode node = m_model.nodes[index];
        for (std::string& input : node.inputs)
            if (replacements.contains(input) && node.op != "Shape")
                input = replacements[input];
        if (m_folded.contains(index)) {
            const auto& [weights, bias, output] = m_folded.at(index);
            const int inputFraction = fractionOf(m_model.nodes[index].inputs[0]);
            constexpr float largestBias = 1 << 24; // So that floats hold it exactly.
            const int fraction = std::min(fractionHolding(peakOf(*weights.constant), 127.49f),
                                          fractionHolding(peakOf(bias), largestBias) - inputFraction);
            const std::string filters =
                fixedPointConstant(editor, node.name + "_weights", ElementType::Int8, weights.shape,
                                   roundedTo(*weights.constant, fraction, 127), fraction);
            const std::string offsets =
                fixedPointConstant(editor, node.name + "_bias", ElementType::Int32, {std::ssize(bias)},
                                   roundedTo(bias, fraction + inputFraction, largestBias), fraction + inputFraction);
            node = {node.name, node.op, {node.inputs[0], filters, offsets}, {output}, node.attributes};
            if (node.op != "Conv" && m_lowered.valueOf(output).shape.size() == 2) {
                node = {node.name, "Gemm", node.inputs, node.outputs, {{"transB", Shape{1}}}};
            } else if (node.op != "Conv") {
                const std::string columns = editor.node("Transpose", node.name + "_columns", {filters});
                const std::string product = editor.node("MatMul", node.name + "_product", {node.inputs[0], columns});
                node = {node.name, "Add", {product, offsets}, node.outputs};
            }
        }
        editor.model.nodes.push_back(node);
        for (const std::string& output : node.outputs)
            made(output, node.name);
    }
    return std::move(editor).finish();
}

} // namespace lamina::net
