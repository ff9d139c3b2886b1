#include "core/net/lab/test_problem.h"

#include "kernels/reference/net/evaluate.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace lamina::lab {
namespace {

using namespace net;

/// The scales of int8 are powers of two, so that an FPGA takes them and the reference is exact.
constexpr float inputStep = 1.f / 128;
constexpr float outputStep = 1.f / 32;
constexpr std::int64_t affordableProducts = 200'000'000;

/// Within ±`limit`, which is a power of two; with `onGrid`, in whole 128ths of it.
std::shared_ptr<Values> randomValues(std::int64_t count, float limit, bool onGrid, std::uint32_t seed) {
    std::linear_congruential_engine<std::uint32_t, 1664525, 1013904223, 0> random(seed); // Quick, for 10⁸ weights.
    auto values = std::make_shared<Values>(count);
    for (float& value : *values) {
        const auto bits = static_cast<std::int32_t>(random());
        value = limit * (onGrid ? float(bits / (1 << 24) % 128) * 0x1p-7f : float(bits) * 0x1p-31f);
    }
    return values;
}

/// The `part`th of `parts` equal pieces of each of `rows` rows.
std::shared_ptr<const Values> pieceOf(const std::shared_ptr<const Values>& whole, int rows, int part, int parts) {
    if (parts == 1)
        return whole;
    const std::int64_t length = std::ssize(*whole) / rows / parts;
    auto piece = std::make_shared<Values>();
    for (std::int64_t row = 0; row < rows; ++row)
        std::copy_n(whole->begin() + (row * parts + part) * length, length, std::back_inserter(*piece));
    return piece;
}

/// Adds a Conv or Dense to a Work, between inputs and an output of its own.
class WorkBuilder {
public:
    WorkBuilder(const Problem& problem, bool signedBytes) : m_problem(problem), m_signedBytes(signedBytes) {}

    void add(Op op, const Value& input, const Value& weights, const std::shared_ptr<const Values>& bias,
             const Value& output) {
        const bool bytes = m_problem.precision == Precision::Int8;
        ValueId x = addInput(input);
        if (bytes)
            x = throughBytes(x, inputStep, m_signedBytes);
        std::vector operands{x, addValue(weights), addValue({{weights.shape[0]}, bias})};
        ValueId y = addNode(std::move(op), std::move(operands), output.shape);
        if (output.constant)
            y = addNode(Elementwise{CombineAdd}, {y, addInput(output)}, output.shape);
        if (m_problem.activation.function != FnIdentity)
            y = addNode(Elementwise{TakeFirst, m_problem.activation}, {y}, output.shape);
        work.graph.outputs.push_back(bytes ? throughBytes(y, outputStep, true) : y);
    }

    Work work;

private:
    ValueId addValue(Value value) {
        work.graph.values.push_back(std::move(value));
        return work.graph.values.size() - 1;
    }

    ValueId addInput(const Value& value) {
        work.inputs.push_back(value.constant);
        return work.graph.inputs.emplace_back(addValue({value.shape}));
    }

    ValueId addNode(Op op, std::vector<ValueId> inputs, const Shape& shape) {
        return work.graph.nodes.emplace_back(Node{std::move(op), std::move(inputs), addValue({shape})}).output;
    }

    ValueId throughBytes(ValueId x, float step, bool isSigned) {
        const Shape shape = work.graph.values[x].shape;
        const ValueId scale = addValue({{}, std::make_shared<Values>(1, step)});
        const ValueId zero = addValue({{}, std::make_shared<Values>(1, 0.f)});
        const Activation range = isSigned ? Activation{FnClip, -128, 127} : Activation{FnClip, 0, 255};
        const ValueId stored = addNode(Elementwise{CombineQuantise, range}, {x, scale, zero}, shape);
        return addNode(Elementwise{CombineDequantise}, {stored, scale, zero}, shape);
    }

    const Problem& m_problem;
    bool m_signedBytes;
};

} // namespace

TestProblem::TestProblem(const Problem& problem) : m_problem(problem) {
    const bool hasDepth = problem.extents[0] > 1 || problem.window.size[0] > 1 || problem.outExtents()[0] > 1;
    const auto shapeOf = [&](std::int64_t first, std::int64_t second, const int* axes) {
        Shape shape{first, second};
        shape.insert(shape.end(), axes + (hasDepth ? 0 : 1), axes + 3);
        return shape;
    };
    const std::int64_t copies = problem.classifiers;
    m_inShape = shapeOf(problem.batch, copies * problem.inChannels, problem.extents.data());
    m_weightShape = shapeOf(copies * problem.outChannels, problem.inChannels / problem.groups, problem.window.size);
    m_outShape = shapeOf(problem.batch, copies * problem.outChannels, problem.outExtents().data());

    const bool bytes = problem.precision == Precision::Int8;
    const std::shared_ptr<Values> input = randomValues(elementCount(m_inShape), 1, bytes, 1);
    if (bytes)
        std::ranges::transform(*input, input->begin(), [](float value) { return std::abs(value); });
    m_input = input;
    // So that the outputs are of about the inputs' size.
    const float limit = std::ldexp(1.f, -std::ilogb(std::sqrt(double(elementCount(m_weightShape, 1)))));
    m_weights = randomValues(elementCount(m_weightShape), limit, bytes, 2);
    m_bias = randomValues(m_weightShape[0], 0.25f, bytes, 3);
    if (problem.residual)
        m_residual = randomValues(elementCount(m_outShape), 1, bytes, 4);
}

Work TestProblem::work(bool oneLaunch, bool signedBytes) const {
    const Problem& p = m_problem;
    WorkBuilder builder(p, signedBytes);
    if (oneLaunch || !p.classifier) {
        builder.add(Conv{p.window, p.groups * p.classifiers}, {m_inShape, m_input}, {m_weightShape, m_weights}, m_bias,
                    {m_outShape, m_residual});
        return std::move(builder.work);
    }
    for (int one = 0; one < p.classifiers; ++one)
        builder.add(Dense{}, {{p.batch, p.inChannels}, pieceOf(m_input, p.batch, one, p.classifiers)},
                    {{p.outChannels, p.inChannels}, pieceOf(m_weights, 1, one, p.classifiers)},
                    pieceOf(m_bias, 1, one, p.classifiers), {{p.batch, p.outChannels}});
    return std::move(builder.work);
}

std::int64_t TestProblem::outputIndex(std::int64_t place, std::int64_t channel) const {
    const std::int64_t cells = elementCount(m_outShape, 2);
    return (place / cells * m_outShape[1] + channel) * cells + place % cells;
}

void TestProblem::appendPatch(std::int64_t place, Values& patches) const {
    const Window& window = m_problem.window;
    const std::array<int, 3> out = m_problem.outExtents();
    std::vector<std::int64_t> offsets{0}; // Negative in the padding.
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cell = place / elementCount({out[0], out[1], out[2]}, axis + 1) % out[axis];
        const int extent = m_problem.extents[axis];
        for (const std::int64_t outer : std::exchange(offsets, {})) {
            for (std::int64_t tap = 0; tap < window.size[axis]; ++tap) {
                const std::int64_t at =
                    cell * window.stride[axis] + tap * window.dilation[axis] - window.padBefore[axis];
                offsets.push_back(outer < 0 || at < 0 || at >= extent ? -1 : outer * extent + at);
            }
        }
    }
    const std::int64_t cells = elementCount(m_inShape, 2);
    const float* image = m_input->data() + place / elementCount(m_outShape, 2) * m_inShape[1] * cells;
    for (std::int64_t channel = 0; channel < m_inShape[1]; ++channel)
        for (const std::int64_t offset : offsets)
            patches.push_back(offset < 0 ? 0 : image[channel * cells + offset]);
}

/// Each place becomes an image just as large as the window.
void TestProblem::runReference() {
    const std::int64_t taps = elementCount(m_weightShape, 2);
    const std::int64_t channels = m_outShape[1];
    const std::int64_t all = elementCount(m_outShape) / channels;
    const std::int64_t costOfOne = elementCount(m_weightShape) + 16 * (m_inShape[1] * taps + channels) + 1000;
    const std::int64_t count = std::min(all, std::max<std::int64_t>(affordableProducts / costOfOne, 2));
    std::minstd_rand random(5);
    Values patches;
    Values residuals;
    for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t first = i * all / count;
        const std::int64_t last = (i + 1) * all / count - 1;
        m_places.push_back(i == 0 ? 0 : i + 1 == count ? last : std::uniform_int_distribution(first, last)(random));
        appendPatch(m_places.back(), patches);
        for (std::int64_t channel = 0; channel < channels; ++channel)
            residuals.push_back(m_residual ? (*m_residual)[outputIndex(m_places.back(), channel)] : 0);
    }
    const Conv op{{.size = {1, 1, int(taps)}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}},
                  m_problem.groups * m_problem.classifiers,
                  m_problem.activation};
    const Shape result{count, channels, 1};
    const std::array operands{Value{{count, m_inShape[1], taps}}.holding(std::move(patches)),
                              Value{{channels, m_weightShape[1], taps}, m_weights}, Value{{channels}, m_bias},
                              Value{result}.holding(std::move(residuals)), Value{result}};
    m_expected = *reference::evaluate({op, {0, 1, 2, 3}, 4}, operands).constant;
    if (m_problem.precision == Precision::Int8)
        for (float& value : m_expected)
            value = std::clamp(std::rint(value / outputStep), -128.f, 127.f) * outputStep;
}

Check TestProblem::check(const std::vector<Values>& outputs) {
    for (const Values& output : outputs)
        if (!std::ranges::all_of(output, [](float value) { return std::isfinite(value); }))
            return {INFINITY};
    if (m_expected.empty())
        runReference();
    const std::int64_t each = m_outShape[1] / std::ssize(outputs);
    double worst = 0;
    double largest = outputStep;
    for (auto expected = m_expected.begin(); const std::int64_t place : m_places) {
        for (std::int64_t channel = 0; channel < m_outShape[1]; ++channel, ++expected) {
            const float actual = outputs.size() == 1 ? outputs[0][outputIndex(place, channel)]
                                                     : outputs[channel / each][place * each + channel % each];
            worst = std::max<double>(worst, std::abs(actual - *expected));
            largest = std::max<double>(largest, std::abs(*expected));
        }
    }
    // Eleven significant bits give about 10⁻³, so they cannot pass for fp32. In int8, a tie may round either way.
    const double allowed = m_problem.precision == Precision::Int8   ? outputStep
                           : m_problem.precision == Precision::Fp32 ? 1e-4 * largest
                                                                    : 1e-2 * largest;
    return {worst / largest, worst <= allowed};
}

} // namespace lamina::lab
