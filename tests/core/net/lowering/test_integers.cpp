// Integers and indices are exact on every device and in every precision. The right values are worked out here.
#include "core/net/passes/fusion.h"
#include "core/net/runtime/engine.h"
#include "kernels/common/net/program.h"
#include "tests/support/model_sketch.h"
#include "tests/support/support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace lamina;
using net::ElementType;
using Integers = std::vector<std::int64_t>;

namespace {

struct TypedSketch : test::ModelSketch {
    TypedSketch() : ModelSketch(1, 18) {}

    std::string given(ElementType type, const Shape& shape, const Integers& values) {
        const std::string name = input(shape);
        model->inputs.back().type = type;
        inputs.back() = {shape, {values.begin(), values.end()}, net::isWide(type) ? values : Integers()};
        return name;
    }

    std::string stored(ElementType type, const Shape& shape, const Integers& values) {
        const std::string name = floats(shape, {values.begin(), values.end()});
        model->initialisers.at(name).type = type;
        return name;
    }

    std::string cast(const std::string& x, ElementType type) {
        return node("Cast", {x}, {{"to", Shape{std::int64_t(type)}}});
    }

    /// With a cut after every second layer, if a second device is given.
    std::vector<Tensor> run(const QString& device, const std::string& second = {}) {
        Placement placement(net::lower(*model, inputs).layerNodes.size(), parseDevice(device.toStdString()));
        for (std::size_t layer = 1; !second.empty() && layer < placement.size(); layer += 2)
            placement[layer] = {{second}};
        return net::Engine(model, inputs, {.placement = placement}).run(inputs);
    }
};

} // namespace

class TestIntegers : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("device");
        for (const QString& device : test::deviceIds() + QStringList{"cuda:0/fp16", "ort"})
            QTest::newRow(qPrintable(device)) << device;
    }

    void init() {
        QFETCH_GLOBAL(QString, device);
        REQUIRE_DEVICE(device.section('/', 0, 0));
    }

    void allSixtyFourBitsSurviveArithmeticAndCuts() {
        QFETCH_GLOBAL(QString, device);
        const std::int64_t large = (std::int64_t{1} << 60) + 1;
        TypedSketch m;
        const std::string x = m.given(ElementType::Int64, {1, 3}, {large, -large, 20110311});
        const std::string sum = m.node("Add", {m.node("Mul", {x, m.integers({3})}), m.integers({1})});
        const std::string joined =
            m.node("Concat", {m.node("Transpose", {sum}), m.node("Transpose", {x})}, {{"axis", Shape{1}}});
        m.output(m.node("Div", {joined, m.integers({2})}));
        m.output(m.node("Mod", {x, m.integers({1000})}));
        m.output(m.node("Equal", {x, m.integers({large - 1})}));
        for (const char* second : {"", "cpu"}) {
            const std::vector<Tensor> y = m.run(device, second);
            QCOMPARE(y[0].integers,
                     (Integers{(3 * large + 1) / 2, large / 2, (1 - 3 * large) / 2, -large / 2, 30165467, 10055155}));
            QCOMPARE(y[1].integers, (Integers{large % 1000, 1000 - large % 1000, 311}));
            QCOMPARE(y[2].values, std::vector(3, 0.f));
        }
    }

    void narrowTypesWrapRound() {
        QFETCH_GLOBAL(QString, device);
        TypedSketch m;
        const std::string bytes = m.given(ElementType::UInt8, {1, 2}, {200, 7});
        const std::string words = m.given(ElementType::Int32, {1, 2}, {300, INT32_MAX});
        m.output(m.node("Add", {bytes, m.stored(ElementType::UInt8, {}, {100})}));
        m.output(m.cast(words, ElementType::UInt8));
        m.output(m.cast(bytes, ElementType::Int8));
        m.output(m.node("Add", {words, m.stored(ElementType::Int32, {}, {1})}));
        const std::vector<Tensor> y = m.run(device);
        QCOMPARE(y[0].values, (std::vector{44.f, 107.f}));
        QCOMPARE(y[1].values, (std::vector{44.f, 255.f}));
        QCOMPARE(y[2].values, (std::vector{-56.f, 7.f}));
        QCOMPARE(y[3].integers, (Integers{301, INT32_MIN}));
    }

    void sumsOfManyBytesAreExact() {
        QFETCH_GLOBAL(QString, device);
        constexpr std::int64_t depth = 1501;
        TypedSketch m;
        Integers pixels(depth * 200);
        std::ranges::generate(pixels, [&] { return m.pick(200, 255); });
        Integers weights(depth * 2);
        std::ranges::generate(weights, [&] { return m.pick(200, 255); });
        const std::string image = m.given(ElementType::UInt8, {200, depth}, pixels);
        m.output(m.node("ReduceSum", {m.cast(image, ElementType::Int64)}));
        m.output(m.node("MatMulInteger", {image, m.stored(ElementType::UInt8, {depth, 2}, weights)}));
        const std::vector<Tensor> y = m.run(device);
        QCOMPARE(y[0].integers, Integers{std::reduce(pixels.begin(), pixels.end())});
        Integers products(400);
        for (std::int64_t i = 0; i < 400 * depth; ++i)
            products[i / depth] += pixels[i / depth / 2 * depth + i % depth] * weights[i % depth * 2 + i / depth % 2];
        QCOMPARE(y[1].integers, products);
    }

    /// As a detector picks its queries. Equal scores keep their order.
    void theBestOfManyScoresKeepTheirIndices() {
        QFETCH_GLOBAL(QString, device);
        constexpr int length = 25201;
        constexpr int count = 300;
        TypedSketch m;
        Integers scores(2 * length);
        std::ranges::generate(scores, [&] { return m.pick(-1000, 1000); });
        const std::string x = m.node("Relu", {m.given(ElementType::Float32, {2, length}, scores)});
        m.node("TopK", {x, m.integers({count})});
        m.model->nodes.back().outputs.emplace_back("indices");
        m.output("indices");
        m.output(m.node("GatherElements", {x, "indices"}, {{"axis", Shape{1}}}));
        m.output(m.node("Floor", {m.node("Div", {m.cast("indices", ElementType::Float32), m.floats({}, {4})})}));
        m.output(m.node("ArgMax", {x}, {{"axis", Shape{1}}}));
        const std::vector<Tensor> y = m.run(device);
        for (int row = 0; row < 2; ++row) {
            Integers order(length);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, std::greater(), [&](std::int64_t i) { return scores[row * length + i]; });
            for (int i = 0; i < count; ++i) {
                QCOMPARE(y[0].integers[row * count + i], order[i]);
                QCOMPARE(y[1].values[row * count + i], scores[row * length + order[i]]);
                QCOMPARE(y[2].values[row * count + i], order[i] / 4);
            }
            QCOMPARE(y[3].integers[row], order[0]);
        }
    }

    void anInfinitySpoilsNoOtherRow() {
        QFETCH_GLOBAL(QString, device);
        TypedSketch m;
        const std::string x = m.input({1, 3});
        m.inputs[0].values = {2, 1, INFINITY};
        m.output(m.node("Gather", {x, m.node("ArgMin", {x}, {{"axis", Shape{1}}})}, {{"axis", Shape{1}}}));
        QCOMPARE(m.run(device)[0].values, std::vector{1.f});
    }

    void anIndexOutsideItsAxisIsAnError() {
        QFETCH_GLOBAL(QString, device);
        const auto run = [&](const std::string& op, std::int64_t index) {
            TypedSketch m;
            std::vector inputs{m.given(ElementType::Float32, {2, 3}, {1, 2, 3, 4, 5, 6}),
                               m.given(ElementType::Int64, {1, 2}, {1, index})};
            if (op == "ScatterElements")
                inputs.push_back(m.floats({1, 2}, {7, 8}));
            m.output(op == "GatherND" ? m.node(op, inputs) : m.node(op, inputs, {{"axis", Shape{1}}}));
            return m.run(device)[0].values;
        };
        QCOMPARE(run("GatherND", -3), std::vector<float>{4});
        QCOMPARE(run("Gather", 2), (std::vector<float>{2, 3, 5, 6}));
        QCOMPARE(run("GatherElements", -3), (std::vector<float>{2, 1}));
        QCOMPARE(run("ScatterElements", 2), (std::vector<float>{1, 7, 8, 4, 5, 6}));
        for (const char* op : {"GatherND", "Gather", "GatherElements", "ScatterElements"})
            for (const std::int64_t index : {std::int64_t{3}, std::int64_t{-4}, INT64_MAX, INT64_MIN})
                VERIFY_CONTAINS(test::inputErrorOf([&] { run(op, index); }),
                                device == "ort" ? "ONNX Runtime" : "index that lies outside its axis");
    }

    /// So that a machine without a GPU sees it too.
    void noIndexIsPlannedInHalves() {
        TypedSketch m;
        const std::string indices = m.node("ArgMax", {m.input({2, 5000})}, {{"axis", Shape{1}}});
        const std::string halved =
            m.node("Mul", {m.cast(m.node("Neg", {indices}), ElementType::Float32), m.floats({}, {0.5f})});
        m.output(m.cast(halved, ElementType::Int32));
        const net::Program program =
            net::planProgram(net::fuse(net::lowerToRun(*m.model, m.inputs).graph), {.storage = net::Storage::Float16});
        QCOMPARE(std::ranges::count(program.buffers, net::Storage::Float16, &net::Buffer::storage), 0);
    }
};

LAMINA_SUITE(TestIntegers)
#include "test_integers.moc"
