#include "tests/support/random_models.h"

#include "tests/support/support.h"

using namespace std::string_literals;

namespace lamina::test {
namespace {

std::string randomActivation(ModelSketch& m, const std::string& x) {
    const char* ops[] = {"Relu",      "Relu",        "LeakyRelu", "Sigmoid", "Tanh",
                         "HardSwish", "HardSigmoid", "Softplus",  "Identity"};
    return m.pick(0, 5) == 0 ? m.node("Mul", {x, m.node("Sigmoid", {x})}) : m.node(ops[m.pick(0, 8)], {x});
}

/// A block that keeps the shape N × channels × 12 × 10.
std::string randomBlock(ModelSketch& m, const std::string& x, std::int64_t c, const std::string& shared) {
    const auto same = [&](const std::string& in, std::int64_t depth) {
        return m.conv(in, {c, depth, 3, 3}, {{"pads", Shape(4, 1)}});
    };
    const auto permute = [&](const std::string& in, const Shape& order) {
        return m.node("Transpose", {in}, {{"perm", order}});
    };
    switch (m.pick(0, 9)) {
    case 0: return m.node("Relu", {m.node("Add", {m.batchNorm(same(randomActivation(m, same(x, c)), c), c), x})});
    case 1:
        return same(m.node("Concat", {m.conv(x, {5, c, 1, 1}), x, m.node("Relu", {x})}, {{"axis", Shape{1}}}),
                    2 * c + 5);
    case 2: return m.node("Mul", {x, m.node("Sigmoid", {m.conv(m.node("GlobalAveragePool", {x}), {c, c, 1, 1})})});
    case 3: {
        const std::string last =
            m.node("LayerNormalization", {permute(x, {0, 2, 3, 1}), m.weights({c}, 0.3f, 1), m.weights({c})});
        const std::string mixed = m.node("Add", {m.node("MatMul", {last, m.weights({c, c}, 0.3f)}), m.weights({c})});
        return m.node("Add", {permute(randomActivation(m, mixed), {0, 3, 1, 2}), x});
    }
    case 4: {
        const std::string split = m.node("Reshape", {x, m.integers({0, 2, c / 2, 12, 10})});
        return m.node("Reshape", {permute(split, {0, 2, 1, 3, 4}), m.integers({0, c, 12, 10})});
    }
    case 5: {
        const std::string half = m.node("MaxPool", {x}, {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{2, 2}}});
        if (m.pick(0, 1))
            return m.node("ConvTranspose", {half, m.weights({c, c, 4, 4}, 0.15f)},
                          {{"strides", Shape{2, 2}}, {"pads", Shape(4, 1)}});
        return m.node("Resize", {half, "", m.floats({4}, {1, 1, 2, 2})},
                      {{"mode", m.pick(0, 1) ? "linear"s : "nearest"s}});
    }
    case 6:
        return m.conv(m.node("Pad", {x, m.integers({0, 0, 2, 0, 0, 0, 0, 2})}), {c, 1, 3, 3}, {{"group", Shape{c}}});
    case 7:
        return m.node("InstanceNormalization",
                      {m.node("LRN", {x}, {{"size", Shape{5}}, {"alpha", std::vector{0.5f}}}), shared, shared});
    case 8: {
        const std::string rows = m.node("Reshape", {x, m.integers({0, c, 120})});
        const std::string attention = m.node(
            "Softmax", {m.node("MatMul", {permute(m.node("Tanh", {rows}), {0, 2, 1}), m.node("Sigmoid", {rows})})});
        return m.node("Add", {m.node("Reshape", {m.node("MatMul", {rows, attention}), m.integers({0, c, 12, 10})}), x});
    }
    default: return m.node("Relu", {m.batchNorm(m.node("Mul", {x, m.weights({c, 1, 1})}), c)});
    }
}

} // namespace

ModelSketch slidingLayer(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t axes = m.pick(0, 1) ? 2 : m.pick(1, 3);
    const std::int64_t widths[] = {1, 3, 8, 16, 19, 32};
    const std::int64_t groups = m.pick(0, 2) ? 1 : widths[m.pick(1, 3)];
    const std::int64_t depth = groups > 1 ? m.pick(0, 1) * 3 + 1 : widths[m.pick(0, 5)];
    Shape input{m.pick(1, 3), groups * depth};
    Shape filters{groups * (groups > 1 ? m.pick(1, 2) : widths[m.pick(0, 5)]), depth};
    Shape strides, dilations, pads(2 * axes);
    for (std::int64_t axis = 0; axis < axes; ++axis) {
        input.push_back(m.pick(7, axes == 3 ? 9 : 19));
        filters.push_back(m.pick(1, 4));
        strides.push_back(m.pick(1, 2));
        dilations.push_back(m.pick(0, 3) ? 1 : 2);
        pads[axis] = m.pick(0, filters.back() - 1);
        pads[axis + axes] = m.pick(0, 1) ? pads[axis] : m.pick(0, filters.back() - 1);
    }
    ModelSketch::Attributes window{{"strides", strides}, {"dilations", dilations}, {"pads", pads}};
    const std::string x = m.input(input);
    if (seed % 4 == 0) {
        window.insert({{"kernel_shape", Shape(filters.begin() + 2, filters.end())},
                       {"ceil_mode", Shape{m.pick(0, 1)}},
                       {"count_include_pad", Shape{m.pick(0, 1)}}});
        const bool maximum = m.pick(0, 1);
        if (maximum)
            window.erase("count_include_pad");
        m.output(m.node(maximum ? "MaxPool" : "AveragePool", {m.node("Tanh", {x})}, window));
        return m;
    }
    window["group"] = Shape{groups};
    std::string y = m.batchNorm(m.conv(x, filters, window), filters[0]);
    if (m.pick(0, 1))
        y = m.node("Add", {y, m.conv(x, filters, window)});
    m.output(randomActivation(m, y));
    return m;
}

ModelSketch branchingModel(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t channels = m.pick(0, 1) ? 16 : 6;
    const std::string shared = m.weights({channels}, 0.4f, 0.6f);
    std::string x = m.conv(m.input({-1, 3, 12, 10}), {channels, 3, 1, 1});
    for (int block = 0; block < 4; ++block) {
        x = randomBlock(m, x, channels, shared);
        if (block == 1)
            m.output(x);
    }
    m.output(m.node("Gemm", {m.node("Flatten", {x}), m.weights({7, channels * 120}, 0.05f), m.weights({7})},
                    {{"transB", Shape{1}}}));
    return m;
}

double worstError(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected) {
    double worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i)
        worst = std::max(
            worst, actual.at(i).shape == expected[i].shape ? errorOverPeak(actual[i].values, expected[i].values) : 1);
    return worst;
}

} // namespace lamina::test
