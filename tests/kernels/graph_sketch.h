#pragma once

#include "kernels/api/net/graph.h"

#include <numeric>
#include <random>

namespace lamina::test {

inline net::Window window(int size, int stride = 1, int padding = 0) {
    return {{1, size, size}, {1, stride, stride}, {1, 1, 1}, {0, padding, padding}, {0, padding, padding}};
}

/// Writes fused graphs as a back end gets them. Random values are seeded, and exact in fp16.
class GraphSketch {
public:
    using ValueId = net::ValueId;

    [[nodiscard]] Shape shape(ValueId value) const { return graph.values[value].shape; }

    /// From -1 to 1, or whole numbers from 0 to 255.
    ValueId input(const Shape& shape, bool bytes = false) {
        inputs.push_back(bytes ? random(shape, 0, 255, 1) : random(shape, -128, 128, 1.f / 128));
        graph.values.push_back({shape});
        return graph.inputs.emplace_back(graph.values.size() - 1);
    }

    ValueId constant(const Shape& shape, std::vector<float> values) {
        graph.values.push_back({shape, std::make_shared<const std::vector<float>>(std::move(values))});
        return graph.values.size() - 1;
    }

    /// A constant from -1 to 1.
    ValueId terms(const Shape& shape) { return constant(shape, random(shape, -128, 128, 1.f / 128)); }

    ValueId channels(ValueId x, int first, int count) {
        net::Gather op;
        Shape part = shape(x);
        part[1] = count;
        for (const std::int64_t extent : part) {
            std::vector<int>& indices = op.indices.emplace_back(extent);
            std::iota(indices.begin(), indices.end(), op.indices.size() == 2 ? first : 0);
        }
        return node(op, {x}, part);
    }

    /// Each node is a layer of its own.
    ValueId node(net::Op op, std::vector<ValueId> operands, const Shape& shape) {
        graph.values.push_back({shape});
        graph.nodes.push_back({std::move(op), std::move(operands), graph.values.size() - 1, graph.nodes.size()});
        return graph.values.size() - 1;
    }

    /// Weights, or an integer layer's scales, are sized so that outputs are of the order of 1.
    ValueId conv(ValueId x, std::int64_t outputs, net::Conv op, std::optional<ValueId> residual = {}) {
        Shape filters{outputs, shape(x)[1] / op.groups};
        filters.insert(filters.end(), op.window.size + 5 - shape(x).size(), op.window.size + 3);
        std::vector<ValueId> operands = withWeights(x, filters, op.integers);
        if (residual)
            operands.push_back(*residual);
        return node(op, operands, slid(x, outputs, op.window));
    }

    ValueId dense(ValueId x, std::int64_t outputs, net::Dense op = {}) {
        const std::vector<ValueId> operands = withWeights(x, {outputs, shape(x)[1]}, op.integers);
        return node(op, operands, {shape(x)[0], outputs});
    }

    ValueId pool(ValueId x, const net::Pool& op) { return node(op, {x}, slid(x, shape(x)[1], op.window)); }

    ValueId quantise(ValueId x, float scale, float zeroPoint) {
        return node(net::Elementwise{net::CombineQuantise, {net::FnClip, 0, 255}},
                    {x, constant({}, {scale}), constant({}, {zeroPoint})}, shape(x));
    }

    ValueId concat(const std::vector<ValueId>& parts) {
        Shape whole = shape(parts[0]);
        for (std::size_t i = 1; i < parts.size(); ++i)
            whole[1] += shape(parts[i])[1];
        return node(net::Concat{1}, parts, whole);
    }

    [[nodiscard]] Shape slid(ValueId x, std::int64_t channels, const net::Window& w) const {
        Shape result = shape(x);
        result[1] = channels;
        for (std::size_t axis = 2, a = 5 - result.size(); axis < result.size(); ++axis, ++a)
            result[axis] =
                (result[axis] + w.padBefore[a] + w.padAfter[a] - (w.size[a] - 1) * w.dilation[a] - 1) / w.stride[a] + 1;
        return result;
    }

    net::Graph graph;
    std::vector<std::vector<float>> inputs;

private:
    std::vector<float> random(const Shape& shape, int low, int high, float unit) {
        std::vector<float> values(elementCount(shape));
        for (float& value : values)
            value = float(low + int(m_random() % unsigned(high - low + 1))) * unit;
        return values;
    }

    std::vector<ValueId> withWeights(ValueId x, const Shape& filters, std::optional<net::Integers>& integers) {
        const float unit = std::exp2(std::round(-0.5f * std::log2(float(elementCount(filters, 1))))) / 64;
        if (integers)
            integers->scales = random({filters[0]}, 64, 128, unit / 128 / 128);
        return {x, constant(filters, random(filters, -128, 127, integers ? 1 : unit)),
                constant({filters[0]}, random({filters[0]}, -64, 64, 1.f / 128))};
    }

    std::minstd_rand m_random{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

} // namespace lamina::test
