// Attention and layer normalisation: found in each exporter's spelling, and right on every device.
#include "core/net/passes/fusion.h"
#include "core/net/passes/partition.h"
#include "core/net/runtime/engine.h"
#include "tests/support/random_models.h"
#include "tests/support/support.h"

#include <algorithm>
#include <cmath>

using namespace lamina;
using test::ModelSketch;

namespace {

struct Size {
    std::int64_t batch = 2;
    std::int64_t heads = 3;
    std::int64_t queries = 37;
    std::int64_t keys = 70;
    std::int64_t depth = 16;
    std::int64_t valueDepth = 24;
};

/// A model that starts from queries, keys and values, each as batch × tokens × channels.
struct AttentionSketch : ModelSketch {
    explicit AttentionSketch(const Size& size, int opset = 17) : ModelSketch(1, opset), s(size) {}

    std::string scalar(float value) { return floats({}, {value}); }
    std::string reshape(const std::string& x, const Shape& shape) { return node("Reshape", {x, integers(shape)}); }
    std::string transpose(const std::string& x, const Shape& axes) { return node("Transpose", {x}, {{"perm", axes}}); }
    std::string softmax(const std::string& x) { return node("Softmax", {x}, {{"axis", Shape{-1}}}); }
    std::string split(const std::string& x, const Shape& axes = {0, 2, 1, 3}) {
        return transpose(reshape(x, {0, 0, s.heads, -1}), axes);
    }
    std::string scores() { return node("MatMul", {split(q), split(k, {0, 2, 3, 1})}); }
    std::string weighed(const std::string& shares) {
        return transpose(node("MatMul", {shares, split(v)}), {0, 2, 1, 3});
    }

    Size s;
    std::string q = input({s.batch, s.queries, s.heads* s.depth});
    std::string k = input({s.batch, s.keys, s.heads* s.depth});
    std::string v = input({s.batch, s.keys, s.heads* s.valueDepth});
};

/// Hides the later keys from every query, and all keys from the second.
std::string hidingMask(AttentionSketch& m) {
    std::vector<float> mask(m.s.queries * m.s.keys);
    for (std::int64_t i = 0; i < std::ssize(mask); ++i)
        mask[i] = i / m.s.keys == 1 || i % m.s.keys < m.s.keys - 3 - i / m.s.keys ? -INFINITY : 0;
    return m.floats({m.s.queries, m.s.keys}, mask);
}

using Spelling = std::string (*)(AttentionSketch&);

const std::map<QString, Spelling> attentionSpellings{
    {"scaled on both sides",
     [](AttentionSketch& m) {
         const std::string q = m.node("Mul", {m.split(m.q), m.scalar(0.7f)});
         const std::string k = m.node("Mul", {m.split(m.k, {0, 2, 3, 1}), m.scalar(0.7f)});
         return m.weighed(m.softmax(m.node("MatMul", {q, k})));
     }},
    {"divided", [](AttentionSketch& m) { return m.weighed(m.softmax(m.node("Div", {m.scores(), m.scalar(3)}))); }},
    {"in windows",
     [](AttentionSketch& m) {
         const Size& s = m.s;
         const std::string placed = m.node("Add", {m.scores(), m.weights({1, s.heads, s.queries, s.keys})});
         const std::string windows = m.reshape(placed, {-1, s.batch, s.heads, s.queries, s.keys});
         const std::string masked = m.node("Add", {windows, m.weights({1, s.batch, 1, s.queries, s.keys}, 3)});
         return m.weighed(m.softmax(m.reshape(masked, {-1, s.heads, s.queries, s.keys})));
     }},
    {"with a computed mask",
     [](AttentionSketch& m) {
         return m.weighed(m.softmax(m.node("Add", {m.input({m.s.batch, 1, 1, m.s.keys}), m.scores()})));
     }},
    {"with hidden rows",
     [](AttentionSketch& m) {
         const std::string shares = m.softmax(m.node("Add", {m.scores(), hidingMask(m)}));
         return m.weighed(m.node("Where", {m.node("IsNaN", {shares}), m.scalar(0), shares}));
     }},
    {"with channels first",
     [](AttentionSketch& m) {
         return m.node("MatMul", {m.split(m.v, {0, 2, 3, 1}), m.transpose(m.softmax(m.scores()), {0, 1, 3, 2})});
     }},
    {"as sums",
     [](AttentionSketch& m) {
         const auto sum = [&](const char* equation, const std::string& a, const std::string& b) {
             return m.node("Einsum", {a, b}, {{"equation", std::string(equation)}});
         };
         return sum("bhij,bhjd->bhid", m.softmax(sum("bhid,bhjd->bhij", m.split(m.q), m.split(m.k))), m.split(m.v));
     }},
    {"of opset 23",
     [](AttentionSketch& m) {
         m.model->opset = 23;
         return m.node("Attention", {m.q, m.k, m.v, m.weights({m.s.queries, m.s.keys})},
                       {{"q_num_heads", Shape{m.s.heads}}, {"kv_num_heads", Shape{m.s.heads}}});
     }},
    {"of ONNX Runtime, with projections",
     [](AttentionSketch& m) {
         const std::int64_t width = m.s.heads * m.s.depth;
         return m.node("com.microsoft.Attention", {m.q, m.weights({width, 3 * width}, 0.3f), m.weights({3 * width})},
                       {{"num_heads", Shape{m.s.heads}}});
     }},
    {"of ONNX Runtime",
     [](AttentionSketch& m) {
         const std::string bias = m.weights({m.s.heads * (2 * m.s.depth + m.s.valueDepth)});
         return m.node("com.microsoft.MultiHeadAttention",
                       {m.q, m.k, m.v, bias, "", m.weights({1, m.s.heads, m.s.queries, m.s.keys})},
                       {{"num_heads", Shape{m.s.heads}}});
     }},
};

AttentionSketch attention(const QString& spelling, const Size& size = {}) {
    AttentionSketch m(size);
    m.output(attentionSpellings.at(spelling)(m));
    return m;
}

/// Over the last axis, or with `channelsFirst` over the second. Its inputs' squares do not fit fp16.
ModelSketch layerNorm(const QString& spelling, std::int64_t length, bool channelsFirst = false) {
    ModelSketch m(2);
    const Shape shape = channelsFirst ? Shape{2, length, 5} : Shape{2, 5, length};
    const std::string x = m.node("Mul", {m.input(shape), m.floats({}, {600})});
    const Shape each = channelsFirst ? Shape{length, 1} : Shape{length};
    const std::string scale = m.weights(each, 0.5f, 1);
    const std::string shift = m.weights(each);
    const auto mean = [&](const std::string& y) {
        return m.node("ReduceMean", {y}, {{"axes", Shape{channelsFirst ? 1 : -1}}});
    };
    const auto deviation = [&](const std::string& squares) {
        return m.node("Sqrt", {m.node("Add", {mean(squares), m.floats({}, {1e-5f})})});
    };
    const auto squared = [&](const std::string& y) { return m.node("Pow", {y, m.floats({}, {2})}); };
    if (spelling == "standard") {
        m.output(m.node("LayerNormalization", {x, scale, shift}));
    } else if (spelling == "of ONNX Runtime") {
        m.output(m.node("com.microsoft.SkipLayerNormalization", {x, m.input(shape), scale, shift, m.weights(each)}));
    } else if (spelling == "root mean square") {
        m.output(m.node("Mul", {scale, m.node("Div", {x, deviation(squared(x))})}));
    } else if (spelling == "of PyTorch") {
        const std::string centred = m.node("Sub", {x, mean(x)});
        m.output(m.node("Add", {m.node("Mul", {m.node("Div", {centred, deviation(squared(centred))}), scale}), shift}));
    } else {
        const std::string centre = mean(x);
        const std::string centred = m.node("Sub", {x, centre});
        const std::string gain =
            m.node("Mul", {m.node("Reciprocal", {deviation(m.node("Mul", {centred, centred}))}), scale});
        m.output(m.node("Add", {m.node("Mul", {x, gain}), m.node("Sub", {shift, m.node("Mul", {centre, gain})})}));
    }
    return m;
}

const QStringList normSpellings{"standard", "of ONNX Runtime", "root mean square", "of PyTorch", "of Keras"};

template <class Op> std::ptrdiff_t countAfterFusion(const ModelSketch& m) {
    const net::Graph whole = net::lowerToRun(*m.model, m.inputs).graph;
    const net::Graph fused = net::fuse(net::subgraph(whole, whole.nodes, whole.outputs));
    return std::ranges::count_if(fused.nodes,
                                 [](const net::Node& node) { return std::holds_alternative<Op>(node.op); });
}

/// Against the reference, which takes the model's nodes one by one, as a share of what the precision allows.
double errorOn(const ModelSketch& m, const QString& device) {
    const Assignment assignment = parseDevice(device.toStdString());
    const std::size_t layers = net::lower(*m.model, m.inputs).layerNodes.size();
    net::Engine engine(m.model, m.inputs, {.placement = Placement(layers, assignment)});
    const double allowed = assignment.precision == Precision::Fp16 ? 5e-3 : 2e-5;
    return test::worstError(engine.run(m.inputs), test::plainOutputs(*m.model, m.inputs)) / allowed;
}

void addDeviceRows() {
    QTest::addColumn<QString>("device");
    for (const QString& device : test::deviceIds() + QStringList{"cuda:0/fp16", "ort"})
        QTest::newRow(qPrintable(device)) << device;
}

} // namespace

class TestTransformerLayers : public QObject {
    Q_OBJECT

private slots:
    void everySpellingOfAttentionIsOnePrimitive() {
        for (const auto& [spelling, make] : attentionSpellings) {
            const AttentionSketch m = attention(spelling);
            QVERIFY2(countAfterFusion<net::Attention>(m) == 1 && countAfterFusion<net::MatMul>(m) == 0,
                     qPrintable(spelling));
        }
    }

    void weightsThatAreAskedForAreStillMade() {
        AttentionSketch m({});
        const std::string shares = m.softmax(m.scores());
        m.output(m.weighed(shares));
        m.output(shares);
        QCOMPARE(countAfterFusion<net::Attention>(m), 0);
        QVERIFY(errorOn(m, "cpu") < 1);
    }

    void attentionIsRight_data() { addDeviceRows(); }
    void attentionIsRight() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device.section('/', 0, 0));
        for (const auto& [spelling, make] : attentionSpellings)
            QVERIFY2(errorOn(attention(spelling), device) < 1, qPrintable(spelling));
        for (const Size& size : {Size{1, 2, 197, 197, 64, 64}, Size{1, 1, 65, 130, 128, 72}, Size{3, 2, 2, 5, 15, 7},
                                 Size{1, 2, 9, 67, 40, 101}, Size{2, 1, 2, 4, 1, 1}, Size{1, 1, 4, 9, 136, 8}})
            for (const char* spelling : {"divided", "with hidden rows", "with channels first"})
                QVERIFY2(errorOn(attention(spelling, size), device) < 1,
                         qPrintable(QString("%1, of depth %2").arg(spelling).arg(size.depth)));
    }

    void everySpellingOfLayerNormalisationIsOnePrimitive() {
        for (const QString& spelling : normSpellings) {
            const ModelSketch m = layerNorm(spelling, 24);
            QVERIFY2(countAfterFusion<net::Normalise>(m) == 1 && countAfterFusion<net::Reduce>(m) == 0,
                     qPrintable(spelling));
            QVERIFY2(countAfterFusion<net::Elementwise>(m) == (spelling == "of ONNX Runtime" ? 2 : 1),
                     qPrintable(spelling));
        }
    }

    void layerNormalisationIsRight_data() { addDeviceRows(); }
    void layerNormalisationIsRight() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device.section('/', 0, 0));
        for (const QString& spelling : normSpellings)
            for (const std::int64_t length : {7, 96, 197, 768, 1280, 4100})
                QVERIFY2(errorOn(layerNorm(spelling, length), device) < 1,
                         qPrintable(spelling + QString(" %1").arg(length)));
        QVERIFY(errorOn(layerNorm("of PyTorch", 40, true), device) < 1);
    }
};

LAMINA_SUITE(TestTransformerLayers)
#include "test_transformer_layers.moc"
