// Every variant of every CUDA kernel against the reference, on shapes that straddle its tiles.
#include "kernels/api/error.h"
#include "kernels/api/net/stage.h"
#include "tests/kernels/graph_sketch.h"
#include "tests/support/support.h"

#include <QRegularExpression>

#include <set>

using namespace lamina;
using namespace lamina::net;
using test::GraphSketch;
using test::window;

namespace {

constexpr Activation relu{FnRelu};

/// Nothing about it is the same along its two axes.
constexpr Window lopsided{{1, 3, 2}, {1, 1, 2}, {1, 2, 1}, {0, 2, 0}, {0, 1, 1}};

struct Outcome {
    std::vector<float> values;
    std::unique_ptr<NetStage> stage;
};

Outcome run(const char* device, const GraphSketch& sketch, NetStageSpec spec) {
    spec.graph = sketch.graph;
    spec.graph.outputs = {spec.graph.nodes.back().output};
    Outcome outcome{std::vector<float>(elementCount(sketch.shape(spec.graph.outputs[0])))};
    outcome.stage = requireDevice(device).compile(spec);
    std::vector<const void*> inputs;
    for (const std::vector<float>& input : sketch.inputs)
        inputs.push_back(input.data());
    const std::size_t slot = outcome.stage->slotCount() - 1;
    outcome.stage->upload(slot, inputs);
    outcome.stage->compute(slot);
    outcome.stage->compute(slot);
    outcome.stage->download(slot, std::vector<void*>{outcome.values.data()});
    return outcome;
}

/// A sum within rounding of a tie may give the next byte. Halves keep 11 bits; other sums have 24.
bool agree(const std::vector<float>& actual, const std::vector<float>& expected, Precision precision) {
    const bool whole = std::ranges::all_of(expected, [](float value) { return value == std::round(value); });
    if (!whole)
        return test::errorOverPeak(actual, expected) < (precision == Precision::Fp16 ? 2e-3 : 1e-5);
    std::size_t different = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        if (!(std::abs(actual[i] - expected[i]) <= 1))
            return false;
        different += actual[i] != expected[i] ? 1 : 0;
    }
    return different <= 1 + actual.size() / 1000;
}

/// Pins the first Conv or Dense to each of our variants in turn, and to each library. Gives the names of those that
/// were wrong, and of those among `required` that were not offered. LAMINA_TEST_KERNELS, a regular expression, picks
/// among the pins.
QStringList faults(const GraphSketch& sketch, Precision precision, std::set<std::string> required) {
    const auto isLayer = [](const Node& node) {
        return std::holds_alternative<Conv>(node.op) || std::holds_alternative<Dense>(node.op);
    };
    const std::size_t layer = std::ranges::find_if(sketch.graph.nodes, isLayer)->layer;
    const std::vector<float> expected = run("ref", sketch, {}).values;
    const QRegularExpression picked(qEnvironmentVariable("LAMINA_TEST_KERNELS"));
    NetStageSpec listing{.precision = precision, .tune = false};
    if (!picked.pattern().isEmpty()) // The device's own choice may be one that a sanitizer is slow on.
        listing.pins = {{layer, "plain"}};
    const KernelChoice choice = run("cuda:0", sketch, listing).stage->kernels(layer);
    const auto isLibrary = [](const std::string& name) { return name.starts_with("cu"); };
    std::vector<std::string> pins{"plain"};
    std::ranges::copy_if(choice.offered, std::back_inserter(pins), isLibrary);
    std::ranges::remove_copy_if(choice.variants, std::back_inserter(pins), isLibrary);
    QStringList wrong;
    for (const std::string& pin : pins) {
        if (!picked.match(QString::fromStdString(pin)).hasMatch()) {
            required.erase(pin.substr(0, pin.find(':')));
            continue;
        }
        if (!picked.pattern().isEmpty())
            qInfo("%s", pin.c_str());
        const Outcome outcome = run("cuda:0", sketch, {.precision = precision, .tune = false, .pins = {{layer, pin}}});
        const std::string chosen = outcome.stage->kernels(layer).chosen;
        required.erase(chosen);
        if (!pin.starts_with(chosen) || !agree(outcome.values, expected, precision))
            wrong << QString::fromStdString(pin) + QString(" (%1)").arg(test::errorOverPeak(outcome.values, expected));
    }
    for (const std::string& missing : required)
        wrong << "no " + QString::fromStdString(missing);
    return wrong;
}

GraphSketch oneConv(const Shape& input, std::int64_t outputs, const Conv& op, bool residual = false) {
    GraphSketch s;
    const ValueId x = s.input(input, op.integers.has_value());
    const bool bytes = op.integers && op.integers->residualScale != 0;
    s.conv(x, outputs, op, residual ? std::optional(s.input(s.slid(x, outputs, op.window), bytes)) : std::nullopt);
    return s;
}

/// An input with its channels last and in the stage's own storage, as a layer would have left it.
ValueId inHalves(GraphSketch& s, const Shape& shape) {
    return s.pool(s.input(shape), {window(3, 1, 1)});
}

/// A fire module and an inception block, whose branches write into their concatenations.
GraphSketch branches() {
    GraphSketch s;
    const ValueId x = s.input({2, 32, 13, 9});
    const ValueId fire =
        s.concat({s.conv(x, 48, {window(1), 1, {FnTanh}}), s.conv(x, 16, {window(3, 1, 1), 1, {FnLeakyRelu, 0.25f}})});
    const ValueId narrow = s.conv(fire, 24, {window(1), 1, relu});
    const ValueId joined = s.concat({s.conv(fire, 32, {window(1), 1, relu}), s.conv(narrow, 16, {window(5, 1, 2)}),
                                     s.pool(fire, {window(3, 1, 1)}), s.conv(fire, 64, {window(3, 1, 1), 64})});
    s.node(Reduce{FoldMean, 2, 4}, {joined}, {2, 176, 1, 1});
    return s;
}

} // namespace

#define VERIFY_KERNELS(...)                                                                                            \
    do {                                                                                                               \
        const QStringList wrong = faults(__VA_ARGS__);                                                                 \
        QTest::qVerify(wrong.isEmpty(), "all kernels agree", qPrintable(wrong.join("; ")), __FILE__, __LINE__);        \
    } while (false)

class TestCudaKernels : public QObject {
    Q_OBJECT

    static void addFloatPrecisions() {
        QTest::addColumn<Precision>("precision");
        QTest::newRow("fp32") << Precision::Fp32;
        QTest::newRow("fp16") << Precision::Fp16;
    }

private slots:
    void init() { REQUIRE_DEVICE("cuda:0"); }

    void convolutions_data() { addFloatPrecisions(); }
    void convolutions() {
        QFETCH(Precision, precision);
        const std::set<std::string> any{"direct", precision == Precision::Fp16 ? "tensor" : "plain"};
        VERIFY_KERNELS(oneConv({3, 72, 13, 11}, 264, {window(1), 1, relu}, true), precision, any);
        VERIFY_KERNELS(oneConv({2, 64, 17, 14}, 72, {lopsided, 1, {FnLeakyRelu, 0.25f}}), precision, any);
        VERIFY_KERNELS(oneConv({1, 256, 7, 7}, 136, {window(3, 1, 1), 1, {FnSilu}}, true), precision, any);
        VERIFY_KERNELS(oneConv({2, 96, 15, 15}, 24, {window(1, 2), 1, {FnClip, -0.5f, 0.75f}}), precision, any);
        VERIFY_KERNELS(oneConv({2, 13, 9, 10}, 19, {window(3, 2, 1), 1, {FnTanh}}, true), precision, any);
        VERIFY_KERNELS(oneConv({2, 24, 31}, 16, {{{1, 1, 5}, {1, 1, 2}, {1, 1, 1}, {0, 0, 2}, {0, 0, 1}}}), precision,
                       any);
        VERIFY_KERNELS(oneConv({1, 8, 5, 6, 7}, 8, {{{2, 3, 2}, {1, 1, 1}, {1, 1, 1}, {1, 1, 0}}}), precision, any);
        VERIFY_KERNELS(oneConv({3, 40, 13, 11}, 376, {window(1), 1, {FnGelu}}, true), precision, any);
        VERIFY_KERNELS(oneConv({2, 24, 9, 11}, 88, {window(3), 1, {FnGeluTanh}}), precision, any);
        VERIFY_KERNELS(oneConv({2, 24, 8, 9}, 210, {window(3, 1, 1), 3, {FnHardSwish}}), precision, {"direct"});
    }

    /// With more tiles than the GPU has room for at once.
    void blocksTakeSeveralTiles() {
        VERIFY_KERNELS(oneConv({5, 16, 141, 139}, 16, {window(2), 1, relu}, true), Precision::Fp16, {"tensor"});
        VERIFY_KERNELS(oneConv({3, 72, 67, 61}, 392, {window(1)}), Precision::Fp16, {"tensor"});
        VERIFY_KERNELS(oneConv({6, 8, 111, 109}, 184, {window(1), 1, {FnGelu}}, true), Precision::Fp16, {"tensor"});
    }

    void dilatedWindowsLeaveOutThePadding() {
        constexpr Window dilated{{1, 3, 3}, {1, 1, 1}, {1, 12, 12}, {0, 12, 12}, {0, 12, 12}};
        VERIFY_KERNELS(oneConv({2, 520, 21, 33}, 16, {dilated}), Precision::Fp16, {"tensor"});
        VERIFY_KERNELS(oneConv({20, 8, 29, 67}, 72, {dilated}), Precision::Fp16, {"tensor"});
    }

    void integerConvolutions() {
        const Integers bytes{.zeroPoint = 120, .outputScale = 1.f / 50, .outputZeroPoint = 90};
        const Integers joined{.outputScale = 1.f / 40, .residualScale = 1.f / 100, .residualZeroPoint = 130};
        Integers rounded = joined;
        rounded.sumScale = 1.f / 45;
        rounded.sumZeroPoint = 125;
        constexpr Precision int8 = Precision::Int8;
        VERIFY_KERNELS(oneConv({3, 80, 13, 11}, 272, {window(1), 1, relu, joined}, true), int8, {"tensor"});
        VERIFY_KERNELS(oneConv({2, 32, 9, 11}, 48, {window(1), 1, relu, rounded}, true), int8, {"tensor"});
        VERIFY_KERNELS(oneConv({2, 64, 17, 14}, 80, {lopsided, 1, {FnLeakyRelu, 0.25f}, bytes}), int8, {"tensor"});
        VERIFY_KERNELS(oneConv({1, 256, 7, 7}, 144, {window(3, 1, 1), 1, relu, Integers{}}), int8, {"tensor"});
        VERIFY_KERNELS(oneConv({2, 13, 9, 10}, 19, {window(3, 2, 1), 1, {FnTanh}, Integers{7}}, true), int8,
                       {"tensor"});
    }

    void depthwise_data() { addFloatPrecisions(); }
    void depthwise() {
        QFETCH(Precision, precision);
        for (const Window& w : {window(3, 1, 1), window(3, 2, 1), window(5, 1, 2), lopsided})
            VERIFY_KERNELS(oneConv({3, 40, 15, 13}, 40, {w, 40, {FnClip, 0, 1}}), precision, {"depthwise"});
    }

    void wideDepthwiseWindows_data() { addFloatPrecisions(); }
    void wideDepthwiseWindows() {
        QFETCH(Precision, precision);
        for (const Window& w : {window(7, 1, 3), window(5, 2, 2), window(5, 1, 1), window(3, 1, 1)})
            VERIFY_KERNELS(oneConv({2, 38, 15, 17}, 38, {w, 38, {FnSilu}}, true), precision, {"depthwise"});
    }

    void narrowGroups() {
        for (const auto& [groups, inputs, outputs] :
             {std::array{3, 24, 24}, {4, 4, 4}, {2, 16, 48}, {2, 40, 32}, {8, 1, 2}})
            VERIFY_KERNELS(oneConv({3, 1L * groups * inputs, 13, 11}, 1L * groups * outputs,
                                   {window(3, 2, 1), groups, relu}, groups == 3),
                           Precision::Fp16, {"grouped"});
        VERIFY_KERNELS(oneConv({2, 32, 9, 14}, 32, {lopsided, 4, {FnSigmoid}}), Precision::Fp16, {"grouped"});
    }

    void aProductScalesItsInput() {
        for (const std::int64_t channels : {40, 544}) {
            GraphSketch s;
            const ValueId x = inHalves(s, {3, channels, 13, 11});
            const ValueId scaled = s.node(Elementwise{CombineMulAdd, relu},
                                          {x, s.terms({channels, 1, 1}), s.terms({channels, 1, 1})}, s.shape(x));
            s.conv(scaled, 184, {window(1), 1, relu});
            VERIFY_KERNELS(s, Precision::Fp16, {"tensor"});
        }
    }

    /// The rows' mean is larger than their deviation.
    void aProductStandardisesItsInput() {
        for (const Norm norm : {NormStandard, NormRootMeanSquare}) {
            GraphSketch s;
            const Shape shape = norm == NormStandard ? Shape{300, 200} : Shape{20000, 24};
            const ValueId x = s.node(Elementwise{TakeFirst, {FnLinear, 1, 2}}, {s.input(shape)}, shape);
            s.dense(s.node(Normalise{norm, 1, 2, 1e-5f}, {x, s.terms({shape[1]}), s.terms({shape[1]})}, shape), 376,
                    {{FnGelu}});
            VERIFY_KERNELS(s, Precision::Fp16, {"tensor"});
        }
    }

    void squeezeAndExcite_data() { addFloatPrecisions(); }
    void squeezeAndExcite() {
        QFETCH(Precision, precision);
        for (const auto& [shape, hidden] :
             {std::pair{Shape{3, 24, 41, 39}, 6}, {Shape{1, 888, 3, 5}, 222}, {Shape{2, 136, 14, 14}, 32}}) {
            GraphSketch s;
            const ValueId x = inHalves(s, shape);
            const ValueId mean = s.node(Reduce{FoldMean, 2, 4}, {x}, {shape[0], shape[1], 1, 1});
            const ValueId gate =
                s.conv(s.conv(mean, hidden, {window(1), 1, {FnSilu}}), shape[1], {window(1), 1, {FnSigmoid}});
            s.pool(s.node(Elementwise{CombineMul}, {x, gate}, shape), {window(2)});
            VERIFY_KERNELS(s, precision, {"direct"});
        }
    }

    void productsReadSomeChannelsOfAWiderTensor_data() { addFloatPrecisions(); }
    void productsReadSomeChannelsOfAWiderTensor() {
        QFETCH(Precision, precision);
        for (const Conv& op :
             {Conv{window(1)}, Conv{window(3, 1, 1)}, Conv{window(3, 1, 1), 32}, Conv{window(3, 1, 1), 4}}) {
            GraphSketch s;
            const ValueId x = inHalves(s, {2, 80, 9, 13});
            const ValueId part = s.channels(x, 16, 32);
            s.pool(s.concat({x, s.conv(part, 32, op, inHalves(s, {2, 32, 9, 13}))}), {window(2)});
            VERIFY_KERNELS(s, precision, {"direct"});
        }
    }

    void classifiers_data() { addFloatPrecisions(); }
    void classifiers() {
        QFETCH(Precision, precision);
        for (const std::int64_t rows : {1, 6}) {
            GraphSketch s;
            s.dense(s.input({rows, 9000}), 136, {{FnLeakyRelu, 0.125f}});
            VERIFY_KERNELS(s, precision, {"dense", "cublas"});
        }
        VERIFY_KERNELS(oneConv({1, 5 * 520, 1, 1}, 5 * 37L, {window(1), 5, relu}), precision, {"dense"});
    }

    void integerClassifier() {
        for (const std::int64_t units : {100, 101}) {
            GraphSketch s;
            s.dense(s.input({3, 2064}, true), units, {relu, Integers{.zeroPoint = 128}});
            VERIFY_KERNELS(s, Precision::Int8, {"dense", "tensor"});
        }
    }

    void firstLayers_data() { addFloatPrecisions(); }
    void firstLayers() {
        QFETCH(Precision, precision);
        VERIFY_KERNELS(oneConv({2, 1, 28, 31}, 24, {lopsided, 1, {FnHardSwish}}), precision, {"first-layer"});
        VERIFY_KERNELS(oneConv({2, 4, 45, 37}, 104, {window(3, 2)}), precision, {"first-layer"});

        GraphSketch s;
        ValueId x = s.node(Transpose{{0, 3, 1, 2}}, {s.input({2, 61, 75, 3})}, {2, 3, 61, 75});
        x = s.node(Elementwise{CombineSub}, {x, s.constant({3, 1, 1}, {0.5f, 0.25f, -0.5f})}, s.shape(x));
        x = s.node(Elementwise{CombineDiv}, {x, s.constant({1, 3, 1, 1}, {2, 0.5f, 1})}, s.shape(x));
        s.pool(s.conv(x, 72, {window(7, 2, 3), 1, {FnLeakyRelu, 0.5f}}), {window(3, 2, 1)});
        VERIFY_KERNELS(s, precision, {"first-layer"});
    }

    void integerFirstLayer() {
        GraphSketch s;
        const ValueId x = s.quantise(s.input({2, 3, 61, 75}), 0.007f, 115);
        const Integers integers{.zeroPoint = 115, .outputScale = 1.f / 50, .outputZeroPoint = 9};
        s.pool(s.conv(x, 64, {window(7, 2, 3), 1, relu, integers}), {window(3, 2, 1)});
        VERIFY_KERNELS(s, Precision::Int8, {"first-layer"});
    }

    void branchesJoinInPlace_data() { addFloatPrecisions(); }
    void branchesJoinInPlace() {
        QFETCH(Precision, precision);
        const GraphSketch s = branches();
        VERIFY_KERNELS(s, precision, {"direct"});
        QVERIFY(agree(run("cuda:0", s, {.precision = precision, .doubleBuffered = true}).values,
                      run("ref", s, {}).values, precision));
    }

    void aNetworkTooLargeIsRefusedAndTheNextOneRuns() {
        // 256 maps of 4 GiB, all of which the second chain needs after the first has ended.
        GraphSketch large;
        std::vector<ValueId> maps{large.conv(large.input({1, 8, 1024, 1024}), 1024, {window(1)})};
        const Shape shape = large.shape(maps[0]);
        while (maps.size() < 256)
            maps.push_back(large.pool(maps.back(), {window(3, 1, 1)}));
        ValueId sum = maps.back();
        for (const ValueId map : maps)
            sum = large.node(Elementwise{CombineSub}, {sum, map}, shape);
        large.node(Reduce{FoldMean, 2, 4}, {sum}, {1, 1024, 1, 1});
        VERIFY_CONTAINS(test::runErrorOf([&] { run("cuda:0", large, {.tune = false}); }), "cuda:0 is out of memory");
        VERIFY_KERNELS(oneConv({1, 8, 4, 4}, 8, {window(1)}), Precision::Fp32, {"direct"});
    }

    void aPinThatNoKernelMeetsNamesThoseOnOffer() {
        const QString error = test::inputErrorOf(
            [] { run("cuda:0", oneConv({1, 8, 4, 4}, 8, {window(1)}), {.pins = {{0, "depthwise"}}}); });
        VERIFY_CONTAINS(error, "depthwise");
        VERIFY_CONTAINS(error, "direct");
    }
};

LAMINA_SUITE(TestCudaKernels)
#include "test_cuda_kernels.moc"
