#include "core/net/export/quantiser.h"

#include "core/net/export/model_editor.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::net {
namespace {

/// The axis of a layer's weights that counts its output channels.
std::size_t outputAxis(const ModelNode& node) {
    const auto transposed = node.attributes.find("transB");
    return node.op == "Conv" || (transposed != node.attributes.end() && std::get<Shape>(transposed->second).at(0)) ? 0
                                                                                                                   : 1;
}

/// A convolution adds a residual as it writes its result. These are the residuals that feed no layer, such as a
/// projection shortcut's: the earlier term of each sum of two convolutions' results.
std::set<std::string> projections(const Model& model, const std::set<std::size_t>& layers,
                                  const std::set<std::string>& quantised) {
    std::map<std::string, std::size_t> products; // By the node that makes each.
    std::set<std::string> result;
    for (std::size_t index = 0; index < model.nodes.size(); ++index) {
        const ModelNode& node = model.nodes[index];
        const auto isProduct = [&](const std::string& name) {
            return products.contains(name) && !quantised.contains(name);
        };
        if ((node.op == "Conv" && layers.contains(index)) ||
            (node.op == "BatchNormalization" && isProduct(node.inputs[0])))
            products[node.outputs[0]] = index;
        else if ((node.op == "Add" || node.op == "Sum") && node.inputs.size() == 2 &&
                 std::ranges::all_of(node.inputs, isProduct))
            result.insert(std::ranges::min(node.inputs, {}, [&](const std::string& name) { return products[name]; }));
    }
    return result;
}

class QdqWriter {
public:
    QdqWriter(const Model& model, const Lowered& lowered) : m_editor(model), m_lowered(lowered) {}

    /// Every later reader of the tensor gets its quantised form, so that only that needs to be kept.
    void quantiseActivation(const std::string& name, float low, float high) {
        const float scale = (high - low) / 255 < 1e-30f ? 1 : (high - low) / 255;
        m_activations[name] = {
            m_editor.rounded(name, name, scale, ElementType::UInt8, std::rint(std::abs(low) / scale)), scale};
    }

    void add(ModelNode node, bool quantise) {
        if (quantise)
            quantiseWeights(node);
        for (std::string& input : node.inputs)
            if (m_activations.contains(input) && node.op != "Shape")
                input = m_activations[input].name;
        m_editor.model.nodes.push_back(std::move(node));
    }

    Model finish() && { return std::move(m_editor).finish(); }

private:
    /// `values` have a scale for each index along `axis`, or one for all.
    std::string store(const std::string& name, const Value& values, ElementType type, const std::vector<float>& scales,
                      std::size_t axis) {
        const std::int64_t inner = elementCount(values.shape, axis + 1);
        std::vector<float> steps;
        for (const float value : *values.constant)
            steps.push_back(std::rint(value / scales[steps.size() / inner % scales.size()]));
        const Shape shape = scales.size() > 1 ? Shape{std::ssize(scales)} : Shape{};
        return m_editor.node("DequantizeLinear", name + "_dequantized",
                             {m_editor.constant(name + "_quantized", type, values.shape, std::move(steps)),
                              m_editor.constant(name + "_scale", ElementType::Float32, shape, scales),
                              m_editor.constant(name + "_zero_point", type, shape, std::vector<float>(scales.size()))},
                             {{"axis", Shape{std::int64_t(axis)}}});
    }

    void quantiseWeights(ModelNode& node) {
        const Value& weights = m_lowered.valueOf(node.inputs[1]);
        const std::size_t axis = outputAxis(node);
        const std::int64_t channels = weights.shape[axis];
        const std::int64_t inner = elementCount(weights.shape, axis + 1);
        const float inputScale = m_activations.at(node.inputs[0]).scale;
        const Value* bias =
            node.inputs.size() > 2 && !node.inputs[2].empty() ? &m_lowered.valueOf(node.inputs[2]) : nullptr;
        if (bias && (!bias->constant || bias->shape != Shape{channels}))
            bias = nullptr;

        std::vector<float> scales(channels, 1e-20f);
        const auto cover = [&](std::int64_t channel, float scale) {
            float& largest = scales[channel % std::ssize(scales)];
            largest = std::max(largest, scale);
        };
        for (std::int64_t i = 0; i < std::ssize(*weights.constant); ++i)
            cover(i / inner, std::abs((*weights.constant)[i]) / 127);
        for (std::int64_t k = 0; bias && k < channels; ++k) // A nearly dead channel's bias must still fit 32 bits.
            cover(k, std::abs((*bias->constant)[k]) / inputScale / float(1 << 30));

        node.inputs[1] = store(node.inputs[1], weights, ElementType::Int8, scales, axis);
        for (float& scale : scales)
            scale *= inputScale;
        if (bias)
            node.inputs[2] = store(node.inputs[2], *bias, ElementType::Int32, scales, 0);
    }

    struct Quantised {
        std::string name;
        float scale = 1;
    };

    ModelEditor m_editor;
    const Lowered& m_lowered;
    std::map<std::string, Quantised> m_activations;
};

} // namespace

Quantiser::Quantiser(const Model& model, std::span<const Tensor> example, bool fixedPoint, RunContext* context)
    : m_model(upgrade(model, example)), m_lowered(lowerToRun(m_model, example)),
      m_observed(std::make_shared<Model>(m_model)), m_context(context) {
    std::set<std::string> tensors;
    for (const std::size_t index : m_lowered.layerNodes) {
        const ModelNode& node = m_model.nodes[index];
        if (node.op.find("Quantize") != std::string::npos || node.op.find("QLinear") != std::string::npos)
            throw InputError("The model is quantised already.");
        if (node.op != "Conv" && node.op != "Gemm" && node.op != "MatMul")
            continue;
        const Value& weights = m_lowered.valueOf(node.inputs[1]);
        if (!weights.constant || (node.op == "MatMul" && weights.shape.size() != 2))
            continue;
        m_layers.insert(index);
        tensors.insert(node.inputs[0]);
    }
    if (m_layers.empty())
        throw InputError("The model has no convolution or fully connected layer to quantise.");
    if (fixedPoint)
        tensors = m_fixedPoint.emplace(m_model, m_lowered, m_layers).rounded();
    else
        tensors.merge(projections(m_model, m_layers, tensors));
    m_observed->outputs.clear();
    for (const std::string& name : tensors)
        m_observed->outputs.push_back({name});
}

void Quantiser::observe(std::vector<Tensor> inputs) {
    if (!m_engine || !m_engine->accepts(inputs))
        m_engine.emplace(
            m_observed, inputs,
            EngineOptions{resolveAuto(placeForeignLayers({}, m_lowered.description.layers, Precision::Fp32), {}),
                          Precision::Fp32, m_context, false});
    const std::vector<Tensor> outputs = m_engine->run(inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const std::string& name = m_observed->outputs[i].name;
        Range& range = m_ranges[name];
        for (const float value : outputs[i].values) {
            if (!std::isfinite(value))
                throw InputError(fmt::format("\"{}\" is not finite on these inputs. Check the preprocessing.", name));
            range = {std::min(range.low, value), std::max(range.high, value)};
        }
        if (m_fixedPoint)
            m_magnitudes[name].add(outputs[i].values);
    }
}

Model Quantiser::finish() const {
    if (m_fixedPoint)
        return m_fixedPoint->write(m_magnitudes);
    QdqWriter writer(m_model, m_lowered);
    const auto made = [&](const std::string& name) {
        if (const auto range = m_ranges.find(name); range != m_ranges.end())
            writer.quantiseActivation(name, range->second.low, range->second.high);
    };
    for (const ModelPort& input : m_model.inputs)
        made(input.name);
    for (std::size_t index = 0; index < m_model.nodes.size(); ++index) {
        writer.add(m_model.nodes[index], m_layers.contains(index));
        std::ranges::for_each(m_model.nodes[index].outputs, made);
    }
    return std::move(writer).finish();
}

} // namespace lamina::net
