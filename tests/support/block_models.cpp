#include "tests/support/block_models.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina::test {
namespace {

struct BlockSketch : ModelSketch {
    using ModelSketch::ModelSketch;

    std::string reshape(const std::string& x, const Shape& shape) { return node("Reshape", {x, integers(shape)}); }
    std::string transpose(const std::string& x, const Shape& axes) { return node("Transpose", {x}, {{"perm", axes}}); }
    std::string concat(const std::vector<std::string>& parts, std::int64_t axis) {
        return node("Concat", parts, {{"axis", Shape{axis}}});
    }
    std::string slice(const std::string& x, std::int64_t axis, std::int64_t from, std::int64_t to,
                      std::int64_t step = 1) {
        return node("Slice", {x, integers({from}), integers({to}), integers({axis}), integers({step})});
    }
    std::string roll(const std::string& x, std::int64_t axis, std::int64_t by) {
        return by == 0 ? x : concat({slice(x, axis, by, 1 << 20), slice(x, axis, 0, by)}, axis);
    }
    std::string linear(const std::string& x, std::int64_t from, std::int64_t to) {
        const std::string product = node("MatMul", {x, weights({from, to}, 2 / std::sqrt(float(from)))});
        return node("Add", {weights({to}), product});
    }
    std::string layerNorm(const std::string& x, std::int64_t length) {
        return node("LayerNormalization", {x, weights({length}, 0.5f, 1), weights({length})});
    }
    std::string gelu(const std::string& x) {
        const std::string error = node("Erf", {node("Div", {x, floats({}, {std::sqrt(2.f)})})});
        return node("Mul", {node("Mul", {x, node("Add", {error, floats({}, {1})})}), floats({}, {0.5f})});
    }
    std::string silu(const std::string& x) { return node("Mul", {x, node("Sigmoid", {x})}); }
    std::string padded(const std::string& x, const Shape& filters, std::int64_t groups = 1) {
        return conv(x, filters, {{"pads", Shape(4, filters[2] / 2)}, {"group", Shape{groups}}});
    }
};

/// The same elements, with two neighbouring axes joined or one axis split.
Shape regrouped(ModelSketch& m, Shape shape) {
    const auto axis = shape.begin() + m.pick(0, std::ssize(shape) - 1);
    const std::int64_t factor = m.pick(2, 4);
    if (shape.size() < 6 && *axis % factor == 0 && m.pick(0, 1) == 0) {
        *axis /= factor;
        shape.insert(axis, factor);
    } else if (shape.size() > 2 && axis != shape.begin()) {
        axis[-1] *= *axis;
        shape.erase(axis);
    }
    return shape;
}

} // namespace

ModelSketch shuffledTensor(unsigned seed) {
    BlockSketch m(seed);
    Shape shape{2, 48, 4, 6};
    std::string x = m.padded(m.input({2, 8, 4, 6}), {48, 8, 1, 1});
    for (int turn = 0; turn < 8; ++turn) {
        const std::int64_t axis = m.pick(0, std::ssize(shape) - 1);
        const std::int64_t part = shape[axis] / m.pick(2, 3);
        switch (m.pick(0, 8)) {
        case 0:
            shape[axis] -= part;
            x = m.pick(0, 1) == 0 ? m.slice(x, axis, 0, shape[axis]) : m.slice(x, axis, part, 1 << 20);
            break;
        case 1: x = m.roll(x, axis, part); break;
        case 2:
            shape[axis] = (shape[axis] + 1) / 2;
            x = m.slice(x, axis, 0, 1 << 20, 2);
            break;
        case 3:
        case 4: {
            Shape axes(shape.size());
            std::iota(axes.begin(), axes.end(), 0);
            const std::int64_t other = m.pick(0, std::ssize(shape) - 1);
            std::swap(axes[axis], axes[other]);
            std::swap(shape[axis], shape[other]);
            x = m.transpose(x, axes);
            break;
        }
        case 5: {
            Shape along(shape.size(), 1);
            along[axis] = shape[axis];
            x = m.node("Sub", {m.node("Tanh", {m.node("Mul", {x, m.weights(along)})}), x});
            break;
        }
        case 6: x = m.linear(x, shape.back(), shape.back()); break;
        default: x = m.reshape(x, shape = regrouped(m, shape));
        }
    }
    m.output(x);
    return m;
}

ModelSketch windowedBlock(int shift) {
    BlockSketch m(1);
    const std::string x = m.linear(m.input({2, 8, 12, 8}), 8, 96);
    std::string y = m.roll(m.roll(m.layerNorm(x, 96), 1, shift), 2, shift);
    y = m.reshape(m.transpose(m.reshape(y, {2, 2, 4, 3, 4, 96}), {0, 1, 3, 2, 4, 5}), {-1, 16, 96});
    y = m.transpose(m.reshape(m.linear(y, 96, 288), {-1, 16, 3, 3, 32}), {2, 0, 3, 1, 4});
    const auto part = [&](std::int64_t index) { return m.reshape(m.slice(y, 0, index, index + 1), {-1, 3, 16, 32}); };
    const std::string queries = m.node("Mul", {part(0), m.floats({}, {0.1f})});
    const std::string scores = m.node("MatMul", {queries, m.transpose(part(1), {0, 1, 3, 2})});
    const std::string shares = m.node("Softmax", {m.node("Add", {scores, m.weights({1, 3, 16, 16})})});
    y = m.linear(m.reshape(m.transpose(m.node("MatMul", {shares, part(2)}), {0, 2, 1, 3}), {-1, 16, 96}), 96, 96);
    y = m.reshape(m.transpose(m.reshape(y, {2, 2, 3, 4, 4, 96}), {0, 1, 3, 2, 4, 5}), {2, 8, 12, 96});
    y = m.node("Add", {x, m.roll(m.roll(y, 1, -shift), 2, -shift)});
    m.output(m.layerNorm(m.node("Add", {y, m.linear(m.gelu(m.linear(m.layerNorm(y, 96), 96, 200)), 200, 96)}), 96));
    return m;
}

ModelSketch denseBlock(std::int64_t channels) {
    BlockSketch m(2);
    std::vector features{m.padded(m.input({2, 8, 13, 9}), {channels, 8, 1, 1})};
    const auto narrowed = [&] {
        return m.padded(m.node("Relu", {m.batchNorm(m.concat(features, 1), channels)}), {40, channels, 1, 1});
    };
    for (int layer = 0; layer < 3; ++layer, channels += 16)
        features.push_back(m.padded(m.node("Relu", {narrowed()}), {16, 40, 3, 3}));
    m.output(narrowed());
    return m;
}

ModelSketch splitBlock() {
    BlockSketch m(3);
    const std::string x = m.input({2, 8, 10, 14});
    const std::string both = m.silu(m.padded(x, {64, 8, 1, 1}));
    const std::string half = m.slice(both, 1, 32, 64);
    const std::string deeper = m.node("Add", {half, m.silu(m.padded(half, {32, 32, 3, 3}))});
    const std::string small = m.conv(x, {16, 8, 2, 2}, {{"strides", Shape{2, 2}}});
    const std::string large = m.node("Resize", {small, "", m.floats({4}, {1, 1, 2, 2})});
    const std::string spread = m.padded(deeper, {32, 1, 3, 3}, 32);
    m.output(m.padded(m.concat({m.slice(both, 1, 0, 32), half, deeper, large, spread}, 1), {24, 144, 1, 1}));
    return m;
}

ModelSketch invertedBlock(std::int64_t patch) {
    BlockSketch m(4);
    const std::string x =
        m.conv(m.input({2, 3, 9 * patch + 1, 11 * patch}), {72, 3, patch, patch}, {{"strides", Shape{patch, patch}}});
    std::string y = m.layerNorm(m.transpose(m.padded(x, {72, 1, 7, 7}, 72), {0, 2, 3, 1}), 72);
    y = m.transpose(m.linear(m.gelu(m.linear(y, 72, 288)), 288, 72), {0, 3, 1, 2});
    m.output(m.node("GlobalAveragePool", {m.node("Add", {m.node("Mul", {y, m.weights({1, 72, 1, 1})}), x})}));
    return m;
}

ModelSketch groupNormalised(const Shape& input, std::int64_t groups) {
    BlockSketch m(6);
    const std::int64_t channels = input[1];
    const std::string x = m.node("Add", {m.padded(m.input(input), {channels, channels, 1, 1}), m.floats({}, {2})});
    const std::string standard =
        m.node("InstanceNormalization", {m.reshape(x, {0, groups, -1}), m.floats({groups}, std::vector(groups, 1.f)),
                                         m.floats({groups}, std::vector(groups, 0.f))});
    const std::string y = m.node("Mul", {m.reshape(standard, input), m.weights({channels, 1, 1})});
    m.output(m.node("AveragePool", {m.silu(y)},
                    {{"kernel_shape", Shape{3, 3}}, {"pads", Shape(4, 1)}, {"count_include_pad", Shape{groups % 2}}}));
    return m;
}

ModelSketch mixerBlock() {
    BlockSketch m(7);
    const std::string x = m.linear(m.input({2, 20, 16}), 16, 32);
    const std::string across = m.gelu(m.linear(m.transpose(m.layerNorm(x, 32), {0, 2, 1}), 20, 24));
    const std::string mixed = m.node("Add", {x, m.transpose(m.linear(across, 24, 20), {0, 2, 1})});
    m.output(m.linear(m.layerNorm(mixed, 32), 32, 8));
    return m;
}

ModelSketch foldedAlongSecondAxis(const Shape& input) {
    BlockSketch m(8);
    const std::string x = m.input(input);
    for (const char* op : {"Softmax", "LogSoftmax", "ArgMax"})
        m.output(m.node(op, {x}, {{"axis", Shape{1}}}));
    for (const char* op : {"ReduceMax", "ReduceL2"})
        m.output(m.node(op, {x}, {{"axes", Shape{1}}}));
    if (input.size() == 2)
        m.output(m.layerNorm(x, input[1]));
    return m;
}

ModelSketch excitedBlock(const Shape& input, std::int64_t hidden) {
    BlockSketch m(5);
    const std::int64_t channels = input[1];
    const std::string x = m.node("Relu", {m.padded(m.input(input), {channels, 1, 3, 3}, channels)});
    const std::string squeezed = m.silu(m.padded(m.node("GlobalAveragePool", {x}), {hidden, channels, 1, 1}));
    const std::string gate = m.node("Sigmoid", {m.padded(squeezed, {channels, hidden, 1, 1})});
    m.output(m.padded(m.node("Mul", {x, gate}), {16, channels, 1, 1}));
    return m;
}

} // namespace lamina::test
