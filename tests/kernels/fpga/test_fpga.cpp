#include "core/device/boards/cycle_model.h"
#include "core/net/export/quantiser.h"
#include "kernels/fpga/discovery.h"
#include "kernels/fpga/net_stage.h"
#include "tests/support/model_sketch.h"
#include "tests/support/support.h"

#include <QTemporaryDir>

#include <fstream>

using namespace lamina;
using test::ModelSketch;

namespace {

/// Real channels with a cable; channels with no slack and small caches; and the buffer build in two designs.
constexpr const char* boards = "emulator,link; emulator;"
                               "emulator,vec=4,lanes=11,winograd=off,depth=0,filter_cache=64,line_cache=256;"
                               "opencl:0; opencl:0,vec=8,lanes=28,filter_cache=256,line_cache=512";
constexpr const char* tightBoard = "fpga:2";

void quantise(ModelSketch& m) {
    net::Quantiser quantiser(*m.model, m.inputs, true);
    quantiser.observe(m.inputs);
    m.model = std::make_shared<net::Model>(quantiser.finish());
}

std::size_t layerCount(const ModelSketch& m) {
    return net::lowerToRun(*m.model, m.inputs).layerNodes.size();
}

Placement wholly(const ModelSketch& m, const QString& device) {
    return Placement(layerCount(m), {{device.toStdString()}});
}

/// Empty if every output equals the plain reference's.
QString departure(const ModelSketch& m, const Placement& placement) {
    const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
    net::Engine engine(m.model, m.inputs, {placement});
    const std::vector<Tensor> actual = engine.run(m.inputs);
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const auto [own, other] = std::ranges::mismatch(actual[i].values, expected[i].values);
        if (own != actual[i].values.end())
            return QString("output %1 of %2 has %3 at %4, not %5")
                .arg(i)
                .arg(toString(actual[i].shape).c_str())
                .arg(*own)
                .arg(own - actual[i].values.begin())
                .arg(*other);
    }
    return {};
}

fpga::Assembly assembled(const ModelSketch& m, const fpga::Design& design = {}) {
    const net::Graph graph = net::lowerToRun(*m.model, m.inputs).graph;
    return fpga::assemble(fpga::schedule(graph, fpga::survey(graph).formats), design);
}

std::string rounded(ModelSketch& m, const std::string& x, int fraction) {
    const std::string scale = m.floats({}, {std::ldexp(1.f, -fraction)});
    const std::string zero = m.floats({}, {0});
    m.model->initialisers[zero].type = net::ElementType::Int8;
    return m.node("DequantizeLinear", {m.node("QuantizeLinear", {x, scale, zero}), scale, zero});
}

/// A convolution of integers, with its sums and their rounded form as outputs.
ModelSketch randomLayer(unsigned seed, bool threeWide, bool small) {
    ModelSketch m(seed);
    const std::int64_t groups = m.pick(0, 2) == 0 ? m.pick(2, small ? 3 : 9) : 1;
    const std::int64_t most = small ? 6 : groups > 1 ? 11 : 40;
    const Shape filters{groups * m.pick(1, most), m.pick(1, most), m.pick(1, small ? 3 : 5),
                        threeWide ? 3 : m.pick(1, 5)};
    const Shape dilations{m.pick(0, 4) == 0 ? 2 : 1, !threeWide && m.pick(0, 4) == 0 ? 2 : 1};
    const Shape shape{m.pick(1, 2), groups * filters[1], filters[2] * dilations[0] + m.pick(0, small ? 2 : 9),
                      filters[3] * dilations[1] + (threeWide ? 4 : 0) + m.pick(0, small ? 2 : 12)};
    Tensor weights = m.randomTensor(filters, 127.4f);
    Tensor bias = m.randomTensor({filters[0]}, 20000);
    for (Tensor* tensor : {&weights, &bias})
        for (float& value : tensor->values)
            value = std::ldexp(std::rint(value), tensor == &bias ? -14 : -7);
    const std::string x = rounded(m, m.input(shape), 7);
    const std::string sums = m.node("Conv", {x, m.floats(filters, weights.values), m.floats(bias.shape, bias.values)},
                                    {{"group", Shape{groups}},
                                     {"strides", Shape{m.pick(1, 3), threeWide ? 1 : m.pick(1, 4)}},
                                     {"dilations", dilations},
                                     {"pads", Shape{m.pick(0, 2), m.pick(0, 2), m.pick(0, 2), m.pick(0, 2)}}});
    m.output(sums);
    m.output(rounded(m, m.pick(0, 1) ? m.node("Relu", {sums}) : sums, int(m.pick(3, 8))));
    return m;
}

/// Every kind of layer that the pipeline has, with branches.
ModelSketch wholeNetwork(unsigned seed, std::int64_t images = 2, std::int64_t side = 13) {
    ModelSketch m(seed);
    const auto pooling = [](std::int64_t size, std::int64_t stride, std::int64_t pad, std::int64_t ceil) {
        return ModelSketch::Attributes{{"kernel_shape", Shape{size, size}},
                                       {"strides", Shape{stride, stride}},
                                       {"pads", Shape(4, pad)},
                                       {"ceil_mode", Shape{ceil}}};
    };
    const std::int64_t width = m.pick(5, 21);
    std::string x = m.node("Pad", {m.input({images, 3, side, side + 1}), m.integers({0, 0, 1, 2, 0, 0, 0, 1})});
    x = m.node("Relu", {m.batchNorm(m.conv(x, {width, 3, 3, 3}), width)});
    x = m.node("MaxPool", {x}, pooling(m.pick(2, 3), 2, m.pick(0, 1), m.pick(0, 1)));
    x = m.node("LRN", {x}, {{"size", Shape{m.pick(2, 7)}}, {"alpha", std::vector{0.7f}}});
    const std::string side1 = m.conv(x, {width, width, 3, 3}, {{"pads", Shape(4, 1)}});
    x = m.node("Relu", {m.node("Add", {side1, x})});
    const std::string narrow =
        m.node("Clip", {m.conv(x, {7, width, 1, 1}), m.floats({}, {-0.3f}), m.floats({}, {0.9f})});
    const std::string spread = m.node("MaxPool", {x}, pooling(7, 1, 3, 0));
    ModelSketch::Attributes averaging = pooling(3, 1, 1, 0);
    averaging["count_include_pad"] = Shape{1};
    x = m.node("Concat", {narrow, spread, m.node("AveragePool", {x}, averaging), x}, {{"axis", Shape{1}}});
    const std::int64_t channels = 7 + 3 * width;
    x = m.conv(x, {channels, 1, 3, 3}, {{"group", Shape{channels}}, {"pads", Shape(4, 1)}});
    m.output(m.node("GlobalMaxPool", {x}));
    x = m.node("Flatten", {m.node("GlobalAveragePool", {x})});
    x = m.node("Relu", {m.node("Add", {m.node("MatMul", {x, m.weights({channels, 19})}), m.weights({19})})});
    m.output(m.node("Gemm", {x, m.weights({19, 5}), m.weights({5})}));
    quantise(m);
    return m;
}

void addBoardRows() {
    QTest::addColumn<QString>("device");
    for (const auto& [id, name] : {std::pair{"fpga:0", "channels"},
                                   {tightBoard, "channels of depth 0"},
                                   {"fpga:3", "buffers 16x16"},
                                   {"fpga:4", "buffers 8x28"}})
        QTest::addRow("%s", name) << QString(id);
}

} // namespace

class TestFpga : public QObject {
    Q_OBJECT

public:
    static void initMain() { qputenv("LAMINA_FPGA", boards); }

private slots:
    void ciHasTheEmulator() {
        if (qEnvironmentVariableIsEmpty("CI"))
            QSKIP("only CI must have the emulator");
        QVERIFY(findDevice("fpga:0"));
    }

    void randomLayersEqualTheReference_data() { addBoardRows(); }
    void randomLayersEqualTheReference() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        const bool small = device == tightBoard;
        for (unsigned seed = 0; seed < (small ? 8u : 60u); ++seed) {
            const bool threeWide = seed % 2 == 1;
            const ModelSketch m = randomLayer(seed, threeWide, small);
            QVERIFY(!threeWide || assembled(m).table.front().winograd);
            const QString problem = departure(m, wholly(m, device));
            QVERIFY2(problem.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(problem)));
        }
    }

    /// Signs that make each of the six transformed products as large as it gets, over so many channels that their
    /// sums wrap round 32 bits. One channel more, and the sum itself is too large for Winograd's path.
    void winogradIsExactAtTheExtremes_data() {
        QTest::addColumn<QString>("device");
        QTest::addColumn<int>("channels");
        for (const char* id : {"fpga:0", "fpga:3"})
            for (const int channels : {1, 1820, 1821})
                QTest::addRow("%s %d", id, channels) << QString(id) << channels;
    }
    void winogradIsExactAtTheExtremes() {
        QFETCH(QString, device);
        QFETCH(int, channels);
        REQUIRE_DEVICE(device);
        ModelSketch m(0);
        const std::string x = rounded(m, m.input({64, channels, 3, 6}), 0);
        const auto extreme = [](std::size_t pattern, std::size_t column) { return pattern >> column & 1 ? 127 : -128; };
        std::vector<float>& values = m.inputs[0].values;
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = float(extreme(i / (values.size() / 64), i % 6));
        std::vector<float> weights(std::size_t(8) * channels * 9);
        for (std::size_t i = 0; i < weights.size(); ++i)
            weights[i] = float(extreme(i / (weights.size() / 8), i % 3));
        const std::string filters = m.floats({8, channels, 3, 3}, weights);
        m.output(m.node("Conv", {x, filters}));
        // Floats hold such sums only roughly. A bias that cancels those of the first image shows their low bits.
        std::vector<float> bias(8);
        for (std::size_t map = 0; map < 8; ++map)
            bias[map] = float(384.0 * channels * (extreme(map, 0) + extreme(map, 1) + extreme(map, 2)));
        m.output(m.node("Conv", {x, filters, m.floats({8}, bias)}));
        QCOMPARE(assembled(m).table.front().winograd != 0, channels <= 1820);
        QCOMPARE(departure(m, wholly(m, device)), QString());
    }

    void wholeNetworksEqualTheReference_data() { addBoardRows(); }
    void wholeNetworksEqualTheReference() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        const bool small = device == tightBoard;
        for (unsigned seed = 0; seed < (small ? 1u : 12u); ++seed) {
            const ModelSketch m = small ? wholeNetwork(seed, 1, 5) : wholeNetwork(seed);
            const QString problem = departure(m, wholly(m, device));
            QVERIFY2(problem.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(problem)));
        }
    }

    void everyCutGivesTheSameBits_data() {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("second");
        QTest::addRow("over the link") << "fpga:0" << "fpga:1";
        QTest::addRow("between designs") << "fpga:3" << "fpga:4";
        QTest::addRow("from ref") << "ref" << "fpga:3";
    }
    void everyCutGivesTheSameBits() {
        QFETCH(QString, first);
        QFETCH(QString, second);
        REQUIRE_DEVICE(second);
        const ModelSketch m = wholeNetwork(20, 2, 8);
        Placement placement = wholly(m, second);
        for (std::size_t cut = 0; cut + 1 < placement.size(); ++cut) {
            placement[cut] = {{first.toStdString()}};
            const QString problem = departure(m, placement);
            QVERIFY2(problem.isEmpty(), qPrintable(QString("after layer %1: %2").arg(cut + 1).arg(problem)));
        }
    }

    void everyLayerCanBeWatched() {
        REQUIRE_DEVICE("fpga:3");
        const ModelSketch m = wholeNetwork(21, 3, 8);
        net::Engine plain(m.model, m.inputs, {wholly(m, "ref")});
        net::Engine board(m.model, m.inputs, {wholly(m, "fpga:3")});
        for (std::size_t layer = 0; layer < layerCount(m); ++layer) {
            const Tensor expected = plain.probe(net::copyOf(m.inputs), layer, {1, 3}).features;
            const Tensor actual = board.probe(net::copyOf(m.inputs), layer, {1, 3}).features;
            QCOMPARE(actual.shape, expected.shape);
            QVERIFY2(actual.values == expected.values, qPrintable(QString::number(layer + 1)));
        }
    }

    void theLinkKeepsBatchesInOrder() {
        REQUIRE_DEVICE("fpga:0");
        ModelSketch m = wholeNetwork(22, 1, 8);
        Placement placement = wholly(m, "fpga:1");
        const auto layers = net::lowerToRun(*m.model, m.inputs).description.layers;
        std::fill_n(placement.begin(), std::ranges::find(layers, "LRN", &LayerInfo::op) - layers.begin(),
                    Assignment{{"fpga:0"}});
        for (int round = 0; round < 2; ++round) { // The second finds nothing of the batches that the first dropped.
            RunContext context;
            net::Engine engine(m.model, m.inputs, {placement, Precision::Fp32, &context});
            std::vector<std::vector<Tensor>> batches;
            for (std::size_t batch = 0; batch < engine.pipeline().depth(); ++batch)
                engine.pipeline().submit(net::copyOf(batches.emplace_back(1, m.randomTensor(m.inputs[0].shape))));
            for (const std::vector<Tensor>& batch : batches) {
                QVERIFY(engine.pipeline().collect()[1].values == test::plainOutputs(*m.model, batch)[1].values);
                engine.pipeline().submit(net::copyOf(m.inputs));
            }
            std::size_t cursor = 0;
            QVERIFY(std::ranges::any_of(context.timeline.spansSince(cursor), [](const Span& span) {
                return span.device == "fpga:1" && span.label.ends_with("over the link");
            }));
        }
    }

    void layersShareTwoBuffersAndPassesJoinThem() {
        ModelSketch m(1);
        std::string x = m.input({1, 16, 16, 16});
        for (int layer = 0; layer < 6; ++layer)
            x = m.node("Relu", {m.conv(x, {16, 16, 3, 3}, {{"pads", Shape(4, 1)}})});
        m.output(m.node("MaxPool", {x}, {{"kernel_shape", Shape{2, 2}}}));
        quantise(m);
        const fpga::Assembly assembly = assembled(m);
        QCOMPARE(assembly.table.size(), 6u);
        QCOMPARE(assembly.mapBytes, 3u * 16 * 16 * 16); // The third keeps the input.
    }

    void whatItCannotRunIsNamed() {
        REQUIRE_DEVICE("fpga:3");
        ModelSketch m(1);
        m.output(m.node("Softmax", {m.node("Tanh", {m.conv(m.input({1, 2, 4, 4}), {3, 2, 3, 3})})}));
        const auto error = [&] { return test::inputErrorOf([&] { departure(m, wholly(m, "fpga:3")); }); };
        VERIFY_CONTAINS(error(), "fpga:3 cannot run layer 1 (\"Conv1\", Conv): its input is floating point");
        VERIFY_CONTAINS(error(), "net quantize --fixed-point");
        const auto original = m.model;
        net::Quantiser general(*m.model, m.inputs, false);
        general.observe(m.inputs);
        m.model = std::make_shared<net::Model>(general.finish());
        VERIFY_CONTAINS(error(), "QuantizeLinear): it is not int8 with a power-of-two scale");
        m.model = original;
        quantise(m);
        VERIFY_CONTAINS(error(), "layer 4 (\"Tanh2\", Tanh): the pipeline's only activations are ReLU and Clip. "
                                 "Place layers 4-5 on another device");
    }

    void aStallEndsInAnError() {
        const fpga::FoundBoard found = fpga::findBoards("emulator,stall_s=0.3").front();
        if (!found.info.usable)
            QSKIP("device not present");
        static fpga::Board board(found.setup); // Its kernels read its status until they have all seen the abort.
        fpga::Assembly assembly = assembled(randomLayer(0, false, true), board.start());
        ++assembly.table[0].poolY.inputs; // Pooling now waits for a row that never comes.
        const fpga::Loaded loaded = board.load(assembly);
        const auto error = [&]() -> QString {
            try {
                board.run(loaded, 0, 1);
            } catch (const RunError& thrown) {
                return thrown.what();
            }
            return {};
        };
        const QString first = error();
        VERIFY_CONTAINS(first, "fpga:0 has stalled");
        VERIFY_CONTAINS(first, "pool");
        QVERIFY2(!first.contains("readMaps"), qPrintable(first));
        VERIFY_CONTAINS(error(), "stalled earlier");
    }

    /// Compiled as the offline compiler is given it: with unrolled loops and blocking channels.
    void anImageBringsItsOwnDesign() {
        REQUIRE_DEVICE("fpga:0");
        const fpga::Design design{.vec = 4, .lanes = 9};
        opencl::Runtime compiler("fpga:0", fpga::findBoards("emulator").front().setup.device());
        const std::string sources = QFINDTESTDATA("../kernels/fpga/device").toStdString();
        const cl::Program program(compiler.context(), "#include \"" + sources + "/pipeline.cl\"");
        program.build((design.compilerOptions() + " -DCHANNEL_DEPTH=1024 -DLINK_IN=in0 -DLINK_OUT=out0").c_str());
        const std::vector<unsigned char> image = program.getInfo<CL_PROGRAM_BINARIES>().front();
        const QTemporaryDir folder;
        const std::string file = folder.filePath("my board.aocx").toStdString();
        std::ofstream(file, std::ios::binary) << std::string(image.begin(), image.end());

        fpga::Board loaded(fpga::findBoards("emulator,image=" + file).front().setup);
        QVERIFY(loaded.start() == design);
        const ModelSketch m = randomLayer(1, true, true);
        const auto stage = fpga::compileNet(loaded, {net::lowerToRun(*m.model, m.inputs).graph});
        const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
        std::vector<float> sums(expected[0].values.size());
        std::vector<float> bytes(sums.size());
        stage->upload(0, std::array<const void*, 1>{m.inputs[0].values.data()});
        stage->compute(0);
        stage->download(0, std::array<void*, 2>{sums.data(), bytes.data()});
        QVERIFY(sums == expected[0].values && bytes == expected[1].values);
        QVERIFY(stage->eventSeconds() > 0);

        std::ofstream(file) << "not an image";
        fpga::Board damaged(fpga::findBoards("emulator,image=" + file).front().setup);
        VERIFY_CONTAINS(test::inputErrorOf([&] { damaged.start(); }), "cannot load");
        VERIFY_CONTAINS(fpga::findBoards("emulator,image=" + file + "x").front().info.reason.c_str(), "is missing");
    }

    /// PipeCNN's user guide logs AlexNet's layers on a DE1-SoC. The model's two constants are the means that it gives.
    void theCycleModelIsFittedToTheLog() {
        struct Logged {
            int side, channels, size, stride, pad, maps, groups;
            double milliseconds;
        };
        constexpr Logged log[] = {{227, 3, 11, 4, 0, 96, 1, 41.557},  {27, 96, 5, 1, 2, 256, 2, 33.993},
                                  {13, 256, 3, 1, 1, 384, 1, 23.057}, {13, 384, 3, 1, 1, 384, 2, 17.307},
                                  {13, 384, 3, 1, 1, 256, 2, 11.631}, {6, 256, 6, 1, 0, 4096, 1, 14.364},
                                  {1, 4096, 1, 1, 0, 4096, 1, 6.433}, {1, 4096, 1, 1, 0, 1024, 1, 1.648}};
        const fpga::BoardModel board = fpga::parseBoard("DE1-SoC, vec=8, lanes=8, winograd=off");
        double clocks = 0;
        double efficiency = 0;
        for (const auto& [side, channels, size, stride, pad, maps, groups, milliseconds] : log) {
            const int out = (side + 2 * pad - size) / stride + 1;
            const fpga::Slide slide{side, out, size, stride, 1, pad};
            const fpga::Slide none{out, out, 1, 1, 1, 0};
            const fpga::PassCost cost = fpga::costOf(
                {.y = slide, .x = slide, .maps = maps, .groups = groups, .poolY = none, .poolX = none, .target = 1},
                {{{{1, channels, side, side}}, {{1, maps, out, out}}}}, board.design);
            if (out > 1)
                clocks += milliseconds * 1e3 * board.clockMhz / cost.cycles / 5;
            else
                efficiency += cost.bytes / (milliseconds * 1e6 * board.memoryGbs) / 3;
            QVERIFY(std::abs(1e3 * fpga::secondsOf(cost, board) / milliseconds - 1) < 0.04);
        }
        QVERIFY2(std::abs(clocks - fpga::clocksPerCycle) < 0.005, qPrintable(QString::number(clocks)));
        QVERIFY2(std::abs(efficiency - fpga::memoryEfficiency) < 0.005, qPrintable(QString::number(efficiency)));
    }

    void boardListsAreChecked() {
        const auto error = [](const char* text) { return test::inputErrorOf([=] { fpga::findBoards(text); }); };
        QCOMPARE(error(" OpenCL:0 , VEC = 8 ; "), QString());
        VERIFY_CONTAINS(error("emulator,vec=12"), "power of two");
        VERIFY_CONTAINS(error("emulator,lane=12"), "\"lane\" is not one of its settings");
        VERIFY_CONTAINS(error("emulator,link"), "no next one");
        VERIFY_CONTAINS(error("emulator,link;opencl:0"), "A link joins");
        VERIFY_CONTAINS(error("de5-net"), "emulator, board or opencl:N");
        VERIFY_CONTAINS(fpga::findBoards("opencl:99").front().info.reason.c_str(), "does not have");
    }
};

LAMINA_SUITE(TestFpga)
#include "test_fpga.moc"
