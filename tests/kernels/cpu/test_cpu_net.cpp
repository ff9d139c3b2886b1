// The processor's own network kernels, one by one and joined, against the reference.
#include "core/net/lowering/lowering.h"
#include "core/net/passes/fusion.h"
#include "kernels/api/net/stage.h"
#include "tests/support/random_models.h"
#include "tests/support/support.h"

#include <QScopeGuard>
#include <hwy/targets.h>
#include <omp.h>

using namespace lamina;
using test::ModelSketch;

namespace {

struct Compiled {
    Compiled(const ModelSketch& m, const std::string& pin, bool tune = false)
        : spec{.graph = net::fuse(net::lowerToRun(*m.model, m.inputs).graph), .tune = tune} {
        if (!pin.empty())
            spec.pins[spec.graph.nodes.back().layer] = pin;
        stage = requireDevice("cpu").compile(spec);
    }

    [[nodiscard]] KernelChoice last() const { return stage->kernels(spec.graph.nodes.size() - 1); }

    /// Computes twice, since the second time must find the inputs as they were.
    [[nodiscard]] std::vector<Tensor> run(const ModelSketch& m) const {
        std::vector<const void*> inputs;
        for (const Tensor& input : m.inputs)
            inputs.push_back(input.values.data());
        std::vector<Tensor> results;
        std::vector<void*> outputs;
        for (const net::ValueId output : spec.graph.outputs) {
            const Shape& shape = spec.graph.values[output].shape;
            results.push_back({shape, std::vector<float>(elementCount(shape))});
            outputs.push_back(results.back().values.data());
        }
        stage->upload(0, inputs);
        stage->compute(0);
        stage->compute(0);
        stage->download(0, outputs);
        return results;
    }

    NetStageSpec spec;
    std::unique_ptr<NetStage> stage;
};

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
    const std::string x = m.input({2, channels, side, side + 2});
    const std::string shortcut = m.conv(x, {units, channels, 1, 1});
    const std::string y = m.conv(x, {units, channels, size, size}, {{"pads", Shape(4, size / 2)}});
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

} // namespace

/// Sets the vector width and the team that a data row names.
#define USE_ROW_PROCESSOR()                                                                                            \
    QFETCH(qint64, target);                                                                                            \
    QFETCH(int, threads);                                                                                              \
    if ((hwy::SupportedTargets() & target) != target)                                                                  \
        QSKIP("this processor lacks those instructions");                                                              \
    const QScopeGuard restore([] { hwy::SetSupportedTargetsForTest(0); });                                             \
    hwy::SetSupportedTargetsForTest(target);                                                                           \
    omp_set_num_threads(threads)

class TestCpuNet : public QObject {
    Q_OBJECT
private slots:
    void everyKernelMatchesTheReference_data() {
        QTest::addColumn<qint64>("target");
        QTest::addColumn<int>("threads");
        QTest::newRow("widest, 3 threads") << qint64(0) << 3;
        QTest::newRow("AVX2, 1 thread") << qint64(HWY_AVX2) << 1;
    }

    void everyKernelMatchesTheReference() {
        USE_ROW_PROCESSOR();
        QStringList failures;
        std::set<std::string> tried;
        for (unsigned seed = 0; seed < 72; ++seed) {
            const ModelSketch m = seed < 20   ? largerLayer(seed)
                                  : seed < 32 ? depthwiseLayer(seed)
                                  : seed < 38 ? firstLayer(seed)
                                              : test::slidingLayer(seed);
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
