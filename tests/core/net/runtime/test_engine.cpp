// Fusion, layouts and every device's kernels, against the unfused reference on seeded models.
#include "core/io/net/onnx_reader.h"
#include "core/net/export/model_editor.h"
#include "core/net/export/quantiser.h"
#include "core/net/lowering/lowering.h"
#include "core/net/passes/fusion.h"
#include "core/net/passes/integer_layers.h"
#include "core/net/runtime/engine.h"
#include "kernels/common/net/program.h"
#include "kernels/host/arena.h"
#include "kernels/opencl/discovery.h"
#include "kernels/opencl/net/stage.h"
#include "tests/support/random_models.h"
#include "tests/support/support.h"

#include <algorithm>

using namespace lamina;
using namespace std::string_literals;
using test::branchingModel;
using test::ModelSketch;
using test::slidingLayer;
using test::worstError;

namespace {

Placement allOn(const ModelSketch& m, const std::string& device) {
    return Placement(m.model->nodes.size(), {{device}});
}

double errorOf(const ModelSketch& m, const net::EngineOptions& options) {
    net::Engine engine(m.model, m.inputs, options);
    const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
    return std::max(worstError(engine.run(m.inputs), expected), worstError(engine.run(m.inputs), expected));
}

ModelSketch quantised(ModelSketch m, bool fixedPoint) {
    net::Quantiser quantiser(*m.model, m.inputs, fixedPoint);
    quantiser.observe(m.inputs);
    m.model = std::make_shared<net::Model>(quantiser.finish());
    return m;
}

Placement layersOn(const ModelSketch& m, const QString& device) {
    return Placement(net::lower(*m.model, m.inputs).layerNodes.size(), {{device.toStdString()}});
}

/// For each launch on a device that keeps bytes, "b" if it writes bytes and "f" if floats.
QString storageOfSteps(const ModelSketch& m) {
    const net::Graph graph = net::useIntegers(net::fuse(net::lowerToRun(*m.model, m.inputs).graph));
    const net::Program program = net::planProgram(graph, {.channelsLast = true, .bytes = true});
    QString result;
    for (const net::Step& step : program.steps)
        result += program.buffers[step.output].storage == net::Storage::UInt8 ? 'b' : 'f';
    return result;
}

/// A stem with a pool, a unit with a projection, and two with plain shortcuts. `after` is applied to every map.
ModelSketch smallResNet(ModelSketch m, const auto& conv, const auto& after) {
    const ModelSketch::Attributes same{{"pads", Shape(4, 1)}};
    std::string x = conv(m, after(m, m.input({3, 3, 37, 30}), true), {32, 3, 7, 7},
                         {{"pads", Shape(4, 3)}, {"strides", Shape(2, 2)}});
    x = after(m, m.node("Relu", {x}), false);
    x = after(m,
              m.node("MaxPool", {x}, {{"kernel_shape", Shape(2, 3)}, {"pads", Shape(4, 1)}, {"strides", Shape(2, 2)}}),
              false);
    for (const std::int64_t channels : {32, 80, 80}) {
        const std::string inner = after(m, m.node("Relu", {conv(m, x, {48, channels, 1, 1}, {})}), false);
        const std::string branch = after(m, conv(m, inner, {80, 48, 3, 3}, same), true);
        const std::string shortcut = channels == 80 ? x : after(m, conv(m, x, {80, channels, 1, 1}, {}), true);
        x = after(m, m.node("Relu", {m.node("Add", {branch, shortcut})}), false);
    }
    m.output(m.node("GlobalAveragePool", {x}));
    return m;
}

/// The most bytes of float32 tensors that are alive at any node: each from its maker to its last reader.
std::uint64_t peakLiveBytes(const net::Graph& graph) {
    std::map<net::ValueId, std::size_t> lastReaders;
    for (std::size_t index = 0; index < graph.nodes.size(); ++index)
        for (const net::ValueId input : graph.nodes[index].inputs)
            lastReaders[input] = index;
    for (const net::ValueId output : graph.outputs)
        lastReaders[output] = graph.nodes.size();
    std::vector<net::ValueId> alive = graph.inputs;
    std::uint64_t peak = 0;
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
        alive.push_back(graph.nodes[index].output);
        std::uint64_t bytes = 0;
        for (const net::ValueId value : alive)
            bytes += sizeof(float) * elementCount(graph.values[value].shape);
        peak = std::max(peak, bytes);
        std::erase_if(alive, [&](net::ValueId value) { return lastReaders[value] <= index; });
    }
    return peak;
}

/// The greatest ratio of a stage's activation memory to the live tensors, over three networks. Zero if it is not told.
double worstMemoryRatio(const std::function<std::unique_ptr<NetStage>(const NetStageSpec&)>& compile) {
    double worst = 0;
    for (const char* file :
         {"squeezenet/model_fp16.onnx", "topologies/light_resnet50.onnx", "topologies/light_bvlc_alexnet.onnx"}) {
        const net::Model model = io::readOnnx(test::dataPath("net") / file);
        const NetStageSpec spec{.graph = net::fuse(net::lowerToRun(model, std::array{Tensor{{1, 3, 224, 224}}}).graph),
                                .tune = false};
        const std::optional<std::uint64_t> bytes = compile(spec)->activationBytes();
        if (!bytes)
            return 0;
        const double ratio = double(*bytes) / double(peakLiveBytes(spec.graph));
        qInfo("%s: %.2f times the live tensors", file, ratio);
        worst = std::max(worst, ratio);
    }
    return worst;
}

QString refusalOf(const ModelSketch& m, const net::EngineOptions& options = {}) {
    return test::inputErrorOf([&] { const net::Engine engine(m.model, m.inputs, options); });
}

} // namespace

class TestEngine : public QObject {
    Q_OBJECT
private slots:
    void matchesTheReference_data() {
        QTest::addColumn<QString>("device");
        QTest::addColumn<QString>("precision");
        QTest::addColumn<double>("tolerance");
        // Some thirty layers, each rounding to 24 significant bits, or to the 11 of fp16 and tf32.
        for (const QString& device : test::deviceIds())
            QTest::newRow(qPrintable(device)) << device << "fp32" << 2e-5;
        QTest::newRow("cuda:0/tf32") << "cuda:0" << "tf32" << 1e-2;
        QTest::newRow("cuda:0/fp16") << "cuda:0" << "fp16" << 1e-2;
    }

    void matchesTheReference() {
        QFETCH(QString, device);
        QFETCH(QString, precision);
        QFETCH(double, tolerance);
        REQUIRE_DEVICE(device);
        QStringList failures;
        for (unsigned seed = 0; seed < 80; ++seed) {
            const ModelSketch m = seed < 60 ? slidingLayer(seed) : branchingModel(seed);
            const double error = errorOf(m, {allOn(m, device.toStdString()), parsePrecision(precision.toStdString())});
            if (error > tolerance)
                failures << QString("seed %1: %2").arg(seed).arg(error);
        }
        QVERIFY2(failures.isEmpty(), qPrintable(failures.join(", ")));
    }

    void aResidualUnitBecomesOneKernelYetEachLayerCanBeSeen_data() { matchesTheReference_data(); }

    void aResidualUnitBecomesOneKernelYetEachLayerCanBeSeen() {
        QFETCH(QString, device);
        QFETCH(QString, precision);
        QFETCH(double, tolerance);
        REQUIRE_DEVICE(device);
        ModelSketch m(1);
        const std::string x = m.input({1, 16, 20, 20});
        const std::string normalised = m.batchNorm(m.conv(x, {16, 16, 3, 3}, {{"auto_pad", "SAME_UPPER"s}}), 16);
        m.output(m.node("Relu", {m.node("Add", {normalised, x})}));
        QCOMPARE(net::fuse(net::lowerToRun(*m.model, m.inputs).graph).nodes.size(), 1);

        net::Engine engine(m.model, m.inputs,
                           {allOn(m, device.toStdString()), parsePrecision(precision.toStdString())});
        const std::vector<Tensor> before = engine.run(m.inputs);
        for (std::size_t layer = 0; layer < 4; ++layer) {
            const net::Probe probe = engine.probe(net::copyOf(m.inputs), layer);
            net::Model truncated = *m.model;
            truncated.outputs = {{m.model->nodes[layer].name}};
            QVERIFY(worstError({probe.features}, test::plainOutputs(truncated, m.inputs)) < tolerance);
            QVERIFY(probe.costs[0].seconds > 0 && probe.costs[1].seconds == 0);
        }
        QCOMPARE(engine.run(m.inputs)[0].values, before[0].values);
    }

    void integerLayersEqualTheirFloatSimulation_data() {
        QTest::addColumn<QString>("device");
        for (const QString& device : test::deviceIds())
            QTest::newRow(qPrintable(device)) << device;
    }

    void integerLayersEqualTheirFloatSimulation() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        QStringList failures;
        for (unsigned seed = 1; seed < 60; seed += seed % 4 == 3 ? 2 : 1) {
            const ModelSketch m = quantised(slidingLayer(seed), seed % 3 == 0);
            const double error = errorOf(m, {layersOn(m, device)});
            if (error > 2e-5)
                failures << QString("seed %1: %2").arg(seed).arg(error);
        }
        QVERIFY2(failures.isEmpty(), qPrintable(failures.join(", ")));
    }

    void aQuantisedChainStaysInBytes_data() { integerLayersEqualTheirFloatSimulation_data(); }

    void aQuantisedChainStaysInBytes() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        ModelSketch chain(7);
        const std::string first = chain.batchNorm(chain.conv(chain.input({3, 3, 19, 17}), {80, 3, 3, 3}), 80);
        const std::string second = chain.conv(chain.node("Relu", {first}), {32, 80, 3, 3}, {{"pads", Shape(4, 1)}});
        const std::string rows = chain.node(
            "Flatten", {chain.conv(chain.node("LeakyRelu", {second}), {5, 32, 3, 3}, {{"pads", Shape(4, 1)}})});
        chain.output(chain.node("MatMul", {rows, chain.weights({5 * 17 * 15, 70}, 0.05f)}));
        for (const bool fixedPoint : {false, true}) {
            const ModelSketch m = quantised(chain, fixedPoint);
            QCOMPARE(storageOfSteps(m), "bbbbbbf"); // Quantise, reorder, three convolutions, flatten, product.
            // A tie that rounds the other way moves one value by 1/255 of its range.
            QVERIFY(errorOf(m, {layersOn(m, device)}) < 4e-3);
            QVERIFY(worstError(test::plainOutputs(*m.model, m.inputs), test::plainOutputs(*chain.model, m.inputs)) <
                    0.1);
        }
    }

    void aQuantisedResNetStaysInBytes_data() { integerLayersEqualTheirFloatSimulation_data(); }

    void aQuantisedResNetStaysInBytes() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        const ModelSketch original = smallResNet(
            ModelSketch(9),
            [](ModelSketch& m, const std::string& x, const Shape& filters, const ModelSketch::Attributes& attributes) {
                return m.batchNorm(m.conv(x, filters, attributes), filters[0]);
            },
            [](ModelSketch&, const std::string& x, bool) { return x; });
        const ModelSketch m = quantised(original, false);
        // Quantise, reorder, stem, pool, seven convolutions of which the last feeds no other, and the mean.
        QCOMPARE(storageOfSteps(m), "bbbbbbbbbbff");
        QVERIFY(errorOf(m, {layersOn(m, device)}) < 1e-3);
        QVERIFY(worstError(test::plainOutputs(*m.model, m.inputs), test::plainOutputs(*original.model, m.inputs)) <
                0.02);
    }

    void aResNetWithEveryMapQuantisedStaysInBytes_data() { integerLayersEqualTheirFloatSimulation_data(); }

    /// As ONNX Runtime writes it. The scales are powers of two, so every device must give the same bytes.
    void aResNetWithEveryMapQuantisedStaysInBytes() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        const auto conv = [](ModelSketch& m, const std::string& x, const Shape& filters,
                             const ModelSketch::Attributes& attributes) {
            std::vector<float> weights(elementCount(filters));
            std::ranges::generate(weights, [&] { return float(m.pick(-60, 60)) / 512; });
            return m.node("Conv", {x, m.floats(filters, weights)}, attributes);
        };
        const auto roundTrip = [](ModelSketch& m, const std::string& x, bool hasSign) {
            const std::string scale = m.floats({}, {1.f / 128}); // So fine that some values saturate.
            const std::string zero = m.floats({}, {hasSign ? 100.f : 0.f});
            m.model->initialisers.at(zero).type = net::ElementType::UInt8;
            return m.node("DequantizeLinear", {m.node("QuantizeLinear", {x, scale, zero}), scale, zero});
        };
        const ModelSketch m = smallResNet(ModelSketch(10), conv, roundTrip);
        QCOMPARE(storageOfSteps(m), "bbbbbbbbbbbff");
        QVERIFY(errorOf(m, {layersOn(m, device)}) < 1e-6);
    }

    void activationMemoryStaysNearTheLiveTensors_data() { integerLayersEqualTheirFloatSimulation_data(); }

    void activationMemoryStaysNearTheLiveTensors() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        REQUIRE_DATA();
        const Device& target = requireDevice(device.toStdString());
        const double ratio = worstMemoryRatio([&](const NetStageSpec& spec) { return target.compile(spec); });
        if (ratio == 0)
            QSKIP("this device does not report its memory");
        QVERIFY(ratio <= 1.3);
    }

    void aLargeOpenClGpuKeepsItsPartialSumsInThatMemory() {
        REQUIRE_DEVICE("opencl:0");
        REQUIRE_DATA();
        opencl::Runtime runtime("opencl:0", opencl::findDevices().front());
        opencl::KernelFamily family = opencl::gpuFamily(runtime.device());
        family.computeUnits = 132; // An H100's, for which many sums are split.
        const double ratio =
            worstMemoryRatio([&](const NetStageSpec& spec) { return opencl::compileNet(runtime, spec, family); });
        QVERIFY(ratio > 0 && ratio <= 1.3);
    }

    void upgradingAnOldModelKeepsItsMeaning() {
        ModelSketch m(8, 6);
        std::string x = m.node("Pad", {m.input({2, 3, 4, 4})},
                               {{"pads", Shape{0, 0, 1, 0, 0, 0, 0, 1}}, {"value", std::vector{0.5f}}});
        x = m.node("Add", {x, m.weights({3})}, {{"broadcast", Shape{1}}, {"axis", Shape{1}}});
        x = m.node("Clip", {m.node("PRelu", {x, m.weights({3})})}, {{"max", std::vector{0.7f}}});
        x = m.node("Upsample", {x}, {{"scales", std::vector{1.f, 1.f, 2.f, 3.f}}, {"mode", "linear"s}});
        x = m.node("Slice", {x}, {{"starts", Shape{1}}, {"ends", Shape{INT64_MAX}}, {"axes", Shape{3}}});
        m.output(m.node("Unsqueeze", {m.node("Softmax", {x})}, {{"axes", Shape{1}}}));
        const net::Model upgraded = net::upgrade(*m.model, m.inputs);
        QCOMPARE(upgraded.opset, 13);
        QVERIFY(worstError(test::plainOutputs(upgraded, m.inputs), test::plainOutputs(*m.model, m.inputs)) < 1e-6);
    }

    void aBatchWrittenIntoTheModelIsFollowed() {
        ModelSketch m(2);
        const std::string features = m.conv(m.input({1, 2, 4, 4}), {3, 2, 3, 3});
        m.output(m.node("MatMul", {m.node("Reshape", {features, m.integers({1, -1})}), m.weights({12, 5})}));
        const Tensor batch = m.randomTensor({3, 2, 4, 4});
        const Tensor scores = net::Engine(m.model, {&batch, 1}, {}).run({&batch, 1})[0];
        const Tensor last{{1, 2, 4, 4}, {batch.values.end() - 32, batch.values.end()}};
        QCOMPARE(scores.shape, Shape({3, 5}));
        QVERIFY(test::errorOverPeak(std::span(scores.values).last(5), test::plainOutputs(*m.model, {last})[0].values) <
                2e-5);
    }

    void theNodeThatMixesABatchIsNamed() {
        ModelSketch m(3);
        m.output(m.node("Softmax", {m.node("Relu", {m.input({1, 6})})}, {{"axis", Shape{0}}}));
        m.inputs = {m.randomTensor({4, 6})};
        VERIFY_CONTAINS(refusalOf(m), "\"Softmax2\"");
    }

    void everyMissingOperatorIsListedAndTheGraphStillOpens() {
        ModelSketch m(4);
        m.output(
            m.node("Unheard", {m.node("Relu", {m.node("Invented", {m.conv(m.input({1, 2, 5, 5}), {4, 2, 3, 3})})})}));
        VERIFY_CONTAINS(refusalOf(m), "Invented");
        const net::Description description = net::describe(*m.model, {m.inputs[0].shape});
        QCOMPARE(description.layers.size(), 4);
        QCOMPARE(description.layers[0].macs, 4 * 3 * 3 * 2 * 3 * 3);
        QCOMPARE(description.layers[0].parameters, 4 * 2 * 3 * 3 + 4);
        QVERIFY(!description.layers[1].supported && description.layers[2].supported);
    }

    void placementIsBinding() {
        const ModelSketch m = slidingLayer(1);
        VERIFY_CONTAINS(refusalOf(m, {allOn(m, "cuda:63")}), "no device \"cuda:63\"");
        VERIFY_CONTAINS(refusalOf(m, {allOn(m, "cpu"), Precision::Fp16}), "cpu does not compute in fp16");
        VERIFY_CONTAINS(refusalOf(m, {allOn(m, "ref"), Precision::Bf16}), "ref does not compute in bf16");
    }

    void badShapesNameTheirNode() {
        ModelSketch m(5);
        m.output(m.conv(m.input({1, 3, 8, 8}), {4, 5, 3, 3}));
        VERIFY_CONTAINS(refusalOf(m), "Node \"Conv1\" (Conv) cannot run: filters of 4×5×3×3");
    }

    void leasesShareBytesOnlyWhenTheirLivesDoNotOverlap() {
        ModelSketch random(6);
        std::vector<Lease> leases;
        for (int i = 0; i < 200; ++i) {
            const auto first = std::size_t(random.pick(0, 100));
            leases.push_back({std::size_t(random.pick(1, 5000)), first, first + random.pick(0, 5)});
        }
        const ArenaLayout layout = packArena(leases);
        QVERIFY(layout.bytes < 200 * 2500 / 4);
        for (std::size_t a = 0; a < leases.size(); ++a)
            for (std::size_t b = 0; b < leases.size(); ++b)
                if (a != b && leases[a].firstStep <= leases[b].firstStep && leases[b].firstStep <= leases[a].lastStep)
                    QVERIFY(layout.offsets[a] + leases[a].bytes <= layout.offsets[b] ||
                            layout.offsets[b] + leases[b].bytes <= layout.offsets[a]);
    }
};

LAMINA_SUITE(TestEngine)
#include "test_engine.moc"
