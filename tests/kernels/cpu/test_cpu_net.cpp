// The processor's own network kernels, one by one and joined, against the reference.
#include "tests/kernels/cpu/compiled.h"

using namespace lamina;
using test::Compiled;
using test::ModelSketch;

namespace {

/// As `test_engine` allows for fp32.
constexpr double tolerance = 2e-5;

std::string clipped(ModelSketch& m, const std::string& x) {
    return m.node("Clip", {x, m.floats({}, {0}), m.floats({}, {0.9f})});
}

/// With more channels than a panel, sums longer than a piece, and more tiles than a block.
ModelSketch largerLayer(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t channels = std::array{17, 70, 600}.at(seed % 3);
    const std::int64_t units = std::array{5, 48, 100, 150}.at(seed % 4);
    if (seed % 5 == 0) {
        const std::string x = m.input({m.pick(1, 2) * m.pick(1, 4), channels});
        m.output(m.node("LeakyRelu", {m.node("Gemm", {x, m.weights({channels, units}, 0.1f), m.weights({units})})}));
        return m;
    }
    const std::int64_t side = channels > 100 ? 5 : channels > 20 ? 11 : 31;
    const std::int64_t size = seed % 5 == 1 ? 1 : 3;
    const std::int64_t dilation = side == 31 ? 1 + seed / 3 % 3 : 1;
    const std::string x = m.input({2, channels, side, side + 2});
    const std::string shortcut = m.conv(x, {units, channels, 1, 1});
    const std::string y = m.conv(x, {units, channels, size, size},
                                 {{"pads", Shape(4, size / 2 * dilation)}, {"dilations", Shape(2, dilation)}});
    m.output(clipped(m, m.node("Add", {shortcut, y})));
    return m;
}

ModelSketch depthwiseLayer(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t channels = std::array{3, 16, 37}.at(seed % 3);
    const std::string x = m.input({2, channels, m.pick(3, 9), m.pick(3, 9)});
    m.output(m.conv(x, {channels, 1, 3, 3},
                    {{"group", Shape{channels}},
                     {"strides", Shape{m.pick(1, 3), m.pick(1, 2)}},
                     {"pads", Shape{m.pick(0, 4), m.pick(0, 4), m.pick(0, 4), m.pick(0, 4)}}}));
    return m;
}

/// Each function that a kernel applies as it writes, by turns.
std::string activated(ModelSketch& m, const std::string& x, unsigned seed) {
    if (seed % 4 == 0)
        return m.node("Mul", {x, m.node("Sigmoid", {x})});
    return m.node(std::array{"HardSwish", "Tanh", "Relu"}.at(seed % 4 - 1), {x});
}

/// Rows of several groups of cells, with windows of each size that has a kernel of its own, and one that has none.
ModelSketch wideDepthwiseLayer(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t channels = std::array{32, 21}.at(seed / 8 % 2);
    const std::int64_t size = 3 + seed % 4 * 2;
    const std::int64_t stride = 1 + seed / 4 % 2;
    const std::int64_t dilation = m.pick(1, 3);
    const std::string x = m.input({2, channels, m.pick(4, 9), m.pick(40, 75)});
    const std::string y = m.conv(x, {channels, 1, size, size},
                                 {{"group", Shape{channels}},
                                  {"strides", Shape(2, stride)},
                                  {"dilations", Shape(2, dilation)},
                                  {"pads", Shape(4, size / 2 * dilation)}});
    m.output(activated(m, stride == 1 && seed % 3 == 0 ? m.node("Add", {x, y}) : y, seed / 2));
    return m;
}

/// With dilations so wide that some taps meet only padding, for some cells or for all.
ModelSketch groupedLayer(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t groups = 1 + seed % 3;
    const std::int64_t channels = std::array{8, 24, 530, 66}.at(seed % 4);
    const std::int64_t size = seed % 5 == 0 ? 1 : 3;
    const std::int64_t dilation = std::array{1, 6, 12}.at(seed / 3 % 3);
    const std::string x = m.input({2, groups * channels, 7, 13});
    const std::string y = m.conv(x, {groups * m.pick(3, 40), channels, size, size},
                                 {{"group", Shape{groups}},
                                  {"strides", Shape(2, m.pick(1, 2))},
                                  {"dilations", Shape(2, dilation)},
                                  {"pads", Shape(4, size / 2 * dilation)}});
    m.output(activated(m, y, seed));
    return m;
}

float roundedToBf16(float value) {
    int exponent = 0;
    const float fraction = std::frexp(value, &exponent);
    return std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
}

/// A product's output in fp32, from factors that were rounded beforehand.
std::vector<Tensor> withRoundedFactors(ModelSketch m, net::Graph graph) {
    for (float& value : m.inputs[0].values)
        value = roundedToBf16(value);
    auto& stored = graph.values[graph.nodes.back().inputs[1]].constant;
    auto weights = std::make_shared<std::vector<float>>(*stored);
    std::ranges::transform(*weights, weights->begin(), roundedToBf16);
    stored = weights;
    Compiled plain(m, "");
    plain.spec.graph = std::move(graph);
    plain.stage = requireDevice("ref").compile(plain.spec);
    return plain.run(m);
}

ModelSketch firstLayer(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t size = m.pick(2, 7);
    m.output(m.conv(m.input({2, 3, m.pick(13, 16), m.pick(60, 70)}), {m.pick(8, 70), 3, size, size},
                    {{"strides", Shape(2, m.pick(1, 2))},
                     {"dilations", Shape{m.pick(1, 2), 1}},
                     {"pads", Shape{m.pick(0, 3), m.pick(0, 3), m.pick(0, 3), m.pick(0, 3)}}}));
    return m;
}

/// A stem with a pool, inverted residual units, and a concatenation: all that is joined or written in place.
ModelSketch mobileNetwork() {
    ModelSketch m(3);
    const Shape two(2, 2);
    std::string x = m.node("Relu", {m.conv(m.input({2, 3, 61, 54}), {20, 3, 3, 3})});
    x = m.node("MaxPool", {x}, {{"kernel_shape", Shape(2, 3)}, {"strides", two}, {"ceil_mode", Shape{1}}});
    x = m.conv(x, {24, 20, 1, 1});
    for (const std::int64_t stride : {1, 2}) {
        std::string y = clipped(m, m.conv(x, {72, 24, 1, 1}));
        y = m.conv(y, {72, 1, 3, 3}, {{"group", Shape{72}}, {"pads", Shape(4, 1)}, {"strides", Shape(2, stride)}});
        y = m.conv(clipped(m, y), {24, 72, 1, 1});
        x = stride == 1 ? m.node("Add", {x, y}) : y;
    }
    const std::string point = m.node("Relu", {m.conv(x, {21, 24, 1, 1})});
    const std::string square = m.node("Relu", {m.conv(x, {19, 24, 3, 3}, {{"pads", Shape(4, 1)}})});
    m.output(m.conv(m.node("Concat", {point, x, square}, {{"axis", Shape{1}}}), {7, 64, 1, 1}));
    return m;
}

/// Maps that are enlarged, joined to none, one or two at full size, and mixed.
ModelSketch decoder(unsigned seed) {
    ModelSketch m(seed);
    const auto enlarged = [&](std::int64_t channels, std::int64_t by, const std::string& mode) {
        const std::string scales = m.floats({4}, {1, 1, float(by), float(by)});
        return m.node("Resize", {m.input({2, channels, 12 / by, 8 / by}), "", scales}, {{"mode", mode}});
    };
    std::vector parts{enlarged(48, 2, "nearest"), enlarged(50, 4, "linear")};
    for (unsigned other = 0; other < seed % 3; ++other)
        parts.insert(parts.begin() + 2 * other, m.input({2, 8, 12, 8}));
    const std::string y = m.conv(m.node("Concat", parts, {{"axis", Shape{1}}}), {21, 98 + seed % 3 * 8, 1, 1});
    m.output(activated(m, seed % 2 == 0 ? y : m.node("Add", {y, m.input({2, 21, 12, 8})}), seed));
    return m;
}

/// Channels that are split, convolved in each way, and joined again, as in YOLO's blocks.
ModelSketch splitBlock(unsigned seed) {
    ModelSketch m(seed);
    const std::string x = m.conv(m.input({2, 5, 19, 22}), {48, 5, 1, 1});
    const auto channels = [&](std::int64_t first, std::int64_t end) {
        return m.node("Slice", {x, m.integers({first}), m.integers({end}), m.integers({1})});
    };
    const std::string kept = channels(0, 16);
    const std::string worked = channels(16, 48);
    const std::int64_t groups = std::array{1, 1, 4, 32}.at(seed % 4);
    const std::int64_t size = seed % 4 == 0 ? 1 : 3;
    const std::string y =
        m.conv(worked, {32, 32 / groups, size, size}, {{"group", Shape{groups}}, {"pads", Shape(4, size / 2)}});
    m.output(m.conv(m.node("Concat", {kept, worked, activated(m, y, seed)}, {{"axis", Shape{1}}}), {7, 80, 1, 1}));
    return m;
}

} // namespace

class TestCpuNet : public QObject {
    Q_OBJECT
private slots:
    void everyKernelMatchesTheReference_data() { test::addProcessorRows(); }

    void everyKernelMatchesTheReference() {
        USE_ROW_PROCESSOR();
        QStringList failures;
        std::set<std::string> tried;
        for (unsigned seed = 0; seed < 100; ++seed) {
            const ModelSketch m = seed < 20   ? largerLayer(seed)
                                  : seed < 32 ? depthwiseLayer(seed)
                                  : seed < 38 ? firstLayer(seed)
                                  : seed < 72 ? test::slidingLayer(seed)
                                  : seed < 88 ? wideDepthwiseLayer(seed)
                                              : groupedLayer(seed);
            const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
            KernelChoice choice = Compiled(m, "").last();
            std::erase(choice.offered, "onednn"); // It may refuse, and `test_engine` has it.
            choice.offered.insert(choice.offered.end(), choice.variants.begin(), choice.variants.end());
            for (const std::string& pin : choice.offered) {
                const Compiled pinned(m, pin);
                QVERIFY(pin.starts_with(pinned.last().chosen));
                tried.insert(pin);
                if (const double error = test::worstError(pinned.run(m), expected); error > tolerance)
                    failures << QString("seed %1, %2: %3").arg(seed).arg(pin.c_str()).arg(error);
            }
        }
        QVERIFY2(failures.isEmpty(), qPrintable(failures.join(", ")));
        for (const char* name : {"plain", "direct", "depthwise", "dense", "winograd: 2x2 shared",
                                 "winograd: 4x4 shared", "winograd: 4x4 by 24"})
            QVERIFY2(tried.contains(name), name);
    }

    void joinedLayersMatchTheReferenceAndShareTheirTime_data() { everyKernelMatchesTheReference_data(); }

    void joinedLayersMatchTheReferenceAndShareTheirTime() {
        USE_ROW_PROCESSOR();
        if (Compiled(depthwiseLayer(1), "").last().chosen != "depthwise")
            QSKIP("vectors are too narrow for our kernels to be the default");
        const ModelSketch m = mobileNetwork();
        const Compiled compiled(m, "");
        QVERIFY(test::worstError(compiled.run(m), test::plainOutputs(*m.model, m.inputs)) < tolerance);
        const std::vector<double> seconds = compiled.stage->timeNodes();
        for (std::size_t node = 0; node < 9; ++node) {
            QVERIFY(seconds[node] > 0);
            QCOMPARE(compiled.stage->kernels(node).variant.c_str(), node == 1 ? "" : "in bands");
        }
    }

    void mapsAreMixedBeforeTheyAreEnlarged() {
        for (unsigned seed = 0; seed < 6; ++seed) {
            const ModelSketch m = decoder(seed);
            const Compiled early(m, "");
            const Compiled pinned(m, "direct");
            const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
            QVERIFY(test::worstError(early.run(m), expected) < tolerance);
            QVERIFY(test::worstError(pinned.run(m), expected) < tolerance);
            QVERIFY(*early.stage->activationBytes() < *pinned.stage->activationBytes());
        }
    }

    void everyKernelTakesSomeChannelsOfAWiderTensor() {
        omp_set_num_threads(2);
        for (unsigned seed = 0; seed < 4; ++seed) {
            const ModelSketch m = splitBlock(seed);
            const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
            Compiled compiled(m, "", true);
            QVERIFY(test::worstError(compiled.run(m), expected) < tolerance);
            const std::size_t node = compiled.spec.graph.nodes.size() - 3;
            QVERIFY(compiled.stage->kernels(node).offered.size() >= 3);
            for (const std::string& pin : compiled.stage->kernels(node).offered) {
                compiled.spec.pins = {{compiled.spec.graph.nodes[node].layer, pin}};
                compiled.stage = requireDevice("cpu").compile(compiled.spec);
                QVERIFY2(test::worstError(compiled.run(m), expected) < tolerance, pin.c_str());
            }
        }
    }

    void bf16RoundsOnlyTheFactors_data() { test::addProcessorRows(); }

    void bf16RoundsOnlyTheFactors() {
        USE_ROW_PROCESSOR();
        // Below AVX-512, our kernel takes the same sums without the instruction.
        const bool native = std::ranges::count(requireDevice("cpu").info().precisions, Precision::Bf16) > 0;
        if (!native && (hwy::SupportedTargets() & (HWY_AVX3 | HWY_AVX3_DL)) != 0)
            QSKIP("this processor lacks those instructions");
        for (unsigned seed = 0; seed < 13; ++seed) {
            const ModelSketch m = seed < 12 ? groupedLayer(seed) : largerLayer(10);
            const Compiled single(m, "");
            QVERIFY(std::ranges::none_of(single.last().variants,
                                         [](const std::string& name) { return name.ends_with("bf16"); }));
            const std::vector<Tensor> expected = withRoundedFactors(m, single.spec.graph);
            QVERIFY(test::worstError(single.run(m), expected) > 10 * tolerance);
            QVERIFY(test::worstError(Compiled(m, "direct: bf16", false, Precision::Bf16).run(m), expected) < tolerance);
            if (native && seed % 3 == 0)
                QVERIFY(test::worstError(Compiled(m, "onednn: bf16", false, Precision::Bf16).run(m), expected) <
                        tolerance);
        }
    }

    void aTimedChoiceIsKept() {
        omp_set_num_threads(2);
        const ModelSketch m = largerLayer(7);
        const Compiled timed(m, "", true);
        QVERIFY(test::worstError(timed.run(m), test::plainOutputs(*m.model, m.inputs)) < tolerance);
        QCOMPARE(Compiled(m, "").run(m)[0].values, timed.run(m)[0].values);
    }

    void aPinThatIsNotOnOfferIsRefused() {
        VERIFY_CONTAINS(test::inputErrorOf([] { const Compiled pinned(depthwiseLayer(1), "winograd"); }),
                        "It offers \"depthwise\"");
    }
};

LAMINA_SUITE(TestCpuNet)
#include "test_cpu_net.moc"
