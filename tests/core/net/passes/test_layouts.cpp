// What planning saves, and that its programs are right: on every device, and in plain code with a GPU's options.
#include "core/net/passes/fusion.h"
#include "core/net/passes/partition.h"
#include "core/net/runtime/engine.h"
#include "kernels/common/net/items.h"
#include "kernels/common/net/program.h"
#include "tests/support/block_models.h"
#include "tests/support/random_models.h"
#include "tests/support/support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace lamina;
using namespace lamina::net;
using test::ModelSketch;

namespace {

constexpr LayoutOptions gpuOptions{.channelsLast = true,
                                   .filtersChannelsLast = true,
                                   .alignChannels = true,
                                   .pitches = true,
                                   .listsRows = true,
                                   .unfoldsPatches = true};

Graph fused(const ModelSketch& m) {
    const Graph whole = lowerToRun(*m.model, m.inputs).graph;
    return fuse(subgraph(whole, whole.nodes, whole.outputs));
}

template <class... Kinds> std::ptrdiff_t countSteps(const ModelSketch& m, const LayoutOptions& options = gpuOptions) {
    return std::ranges::count_if(planProgram(fused(m), options).steps,
                                 [](const Step& step) { return (std::holds_alternative<Kinds>(step.kind) || ...); });
}

/// Cells of `length` elements, which lie `pitch` apart if that is not zero.
struct Cells {
    float* data = nullptr;
    int length = 1;
    int pitch = 0;

    float& operator[](int index) const { return data[pitch == 0 ? index : index / length * pitch + index % length]; }
};

struct PlainOperands {
    std::array<Cells, 4> in;
    Cells out;
    const int* table = nullptr;
    int lane = 0;
    int lanes = 1;

    friend float acrossTeam(const PlainOperands& /*io*/, Fold /*fold*/, float value) { return value; }
};

void attend(const AttentionStep& s, const PlainOperands& io, int item) {
    const int matrix = item / s.queries;
    const int query = item % s.queries;
    const AttentionPlaces at = reinterpret_cast<const AttentionPlaces*>(io.table)[matrix];
    const auto row = [&](int operand, int index, int pitch) {
        return s.listsRows ? io.table[io.table[s.batch * 5 + matrix * 4 + operand] + index] : index * pitch;
    };
    std::vector<float> weights(s.keys);
    for (int key = 0; key < s.keys; ++key) {
        const float* own = &io.in[0][at.query + row(0, query, s.queryPitch)];
        const float product = std::inner_product(own, own + s.depth, &io.in[1][at.key + row(1, key, s.keyPitch)], 0.f);
        weights[key] = std::exp(s.scale * product + (s.hasBias ? io.in[3][at.bias + query * s.biasPitch + key] : 0));
    }
    for (int d = 0; d < s.valueDepth; ++d) {
        float sum = 0;
        for (int key = 0; key < s.keys; ++key)
            sum += weights[key] * io.in[2][at.value + row(2, key, s.valuePitch) + d];
        io.out[at.out + row(3, query, s.outPitch) + d] = sum / std::reduce(weights.begin(), weights.end());
    }
}

double errorWithGpuOptions(const ModelSketch& m) {
    const Program program = planProgram(fused(m), gpuOptions);
    std::vector<std::vector<float>> memory;
    for (const Buffer& buffer : program.buffers)
        memory.push_back(buffer.constant ? *buffer.constant : std::vector(buffer.count, NAN));
    memory[program.inputs[0]] = m.inputs[0].values;
    for (const Step& step : program.steps) {
        PlainOperands io{.out = {&memory[step.output][step.outOffset]}, .table = step.table.data()};
        for (std::size_t k = 0; k < step.inputs.size(); ++k)
            io.in.at(k).data = &memory[step.inputs[k]][step.inOffsets.at(k)];
        if (const auto* conv = std::get_if<ConvStep>(&step.kind)) {
            io.in[0] = {io.in[0].data, conv->geometry.inChannels, conv->inPitch};
            io.out = {io.out.data, conv->geometry.outChannels, conv->outPitch};
        }
        const auto run = [&]<class Kind>(const Kind& kind) {
            for (int item = 0; item < step.items; ++item) {
                if constexpr (std::is_same_v<Kind, AttentionStep>)
                    attend(kind, io, item);
                else if constexpr (requires { runItem(kind, io, item); })
                    runItem(kind, io, item);
            }
        };
        std::visit(run, step.kind);
    }
    return test::errorOverPeak(memory[program.outputs[0]], test::plainOutputs(*m.model, m.inputs)[0].values);
}

std::map<QString, ModelSketch> blocks() {
    std::map<QString, ModelSketch> all{{"windows", test::windowedBlock(0)},
                                       {"shifted windows", test::windowedBlock(2)},
                                       {"dense", test::denseBlock()},
                                       {"dense and odd", test::denseBlock(20)},
                                       {"dense and deep", test::denseBlock(528)},
                                       {"split", test::splitBlock()},
                                       {"inverted", test::invertedBlock()},
                                       {"patches of 14", test::invertedBlock(14)},
                                       {"patches of 16", test::invertedBlock(16)},
                                       {"excited", test::excitedBlock({3, 40, 19, 23}, 10)}};
    for (const std::int64_t groups : {1, 3, 20, 120})
        all.emplace(QString("%1 groups").arg(groups), test::groupNormalised({2, 120, 19, 22}, groups));
    all.emplace("mixer", test::mixerBlock());
    for (const Shape& input : {Shape{3, 2500}, {2, 9001}, {3, 300, 37}, {1, 2100, 5}, {1, 70, 2051}, {1, 520, 2049}})
        all.emplace(QString("runs of %1").arg(input[1]), test::foldedAlongSecondAxis(input));
    for (unsigned seed = 0; seed < 60; ++seed)
        all.emplace(QString("shuffled %1").arg(seed), test::shuffledTensor(seed));
    return all;
}

/// The activation that a formula of x becomes, if it becomes one primitive.
std::optional<Function> activationIn(const std::function<std::string(ModelSketch&, const std::string&)>& formula) {
    ModelSketch m(1);
    m.output(formula(m, m.input({2, 9})));
    const Graph graph = fused(m);
    return graph.nodes.size() == 1 ? std::optional(std::get<Elementwise>(graph.nodes[0].op).activation.function)
                                   : std::nullopt;
}

std::string with(ModelSketch& m, const std::string& op, const std::string& x, float scalar) {
    return m.node(op, {x, m.floats({}, {scalar})});
}

} // namespace

class TestLayouts : public QObject {
    Q_OBJECT

private slots:
    void programsForAGpuAreRight() {
        for (const auto& [name, m] : blocks())
            QVERIFY2(errorWithGpuOptions(m) < 2e-5, qPrintable(name));
    }

    void blocksAreRight_data() {
        QTest::addColumn<QString>("device");
        for (const QString& device : test::deviceIds() + QStringList{"cuda:0/fp16"})
            QTest::newRow(qPrintable(device)) << device;
    }
    void blocksAreRight() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device.section('/', 0, 0));
        const Assignment assignment = parseDevice(device.toStdString());
        for (const auto& [name, m] : blocks()) {
            if (device.startsWith("opencl") && name.startsWith("shuffled") && !name.endsWith('0'))
                continue; // Each shape may compile kernels of its own.
            const Placement placement(lower(*m.model, m.inputs).layerNodes.size(), assignment);
            Engine engine(m.model, m.inputs, {.placement = placement, .tune = false});
            const double error = test::worstError(engine.run(m.inputs), test::plainOutputs(*m.model, m.inputs));
            QVERIFY2(error < (assignment.precision == Precision::Fp16 ? 5e-3 : 2e-5),
                     qPrintable(name + QString(": %1").arg(error)));
        }
    }

    void windowsAndHeadsAreNotCopied() {
        for (const int shift : {0, 2})
            QCOMPARE((countSteps<MapStep, GatherStep, ChainStep>(test::windowedBlock(shift))), 0);
        // Without lists of rows: into the windows, out of them, and the sum that follows.
        QCOMPARE((countSteps<MapStep, GatherStep, ChainStep>(test::windowedBlock(2), {})), 3);
    }

    void splitAndJoinedChannelsAreNotCopied() {
        // Both have a change of layout at each end.
        QCOMPARE((countSteps<MapStep, GatherStep, ChainStep>(test::denseBlock())), 2 + 4); // The batch norms.
        QCOMPARE((countSteps<MapStep, GatherStep, ChainStep>(test::splitBlock())),
                 2 + 2); // The sum, and the enlarging.
    }

    void aProductTakesItsScaleAndResidualThroughATranspose() {
        QCOMPARE((countSteps<MapStep, ChainStep>(test::invertedBlock(), {.channelsLast = true})), 1);
    }

    void groupsAreNormalisedWhereTheyLie() {
        for (const int groups : {1, 4}) {
            const ModelSketch m = test::groupNormalised({2, 24, 9, 11}, groups);
            QCOMPARE((countSteps<MapStep, ChainStep>(m, {.channelsLast = true, .spans = true})),
                     2 + 1); // The ends, and the scale.
        }
    }

    void tokensKeepTheirChannelsTogether() {
        for (const Step& step : planProgram(fused(test::mixerBlock()), {}).steps)
            if (const auto* norm = std::get_if<NormaliseStep>(&step.kind))
                QCOMPARE(norm->inner, 1);
    }

    void mapsInARowAreOneStep() {
        ModelSketch m(1);
        const std::string x = m.input({2, 5, 16});
        const std::string y = m.node("Sin", {m.node("Div", {x, m.weights({5, 1}, 0.5f, 1)})});
        m.output(with(m, "Pow", m.node("Abs", {m.node("Sub", {m.node("Mul", {y, m.weights({16})}), x})}), 1.5f));
        QCOMPARE(planProgram(fused(m), {}).steps.size(), 1);
        QVERIFY(errorWithGpuOptions(m) < 1e-6);
    }

    void activationsAreKnownInAnySpelling() {
        const auto gelu = [](float divisor) {
            return [=](ModelSketch& m, const std::string& x) {
                return m.node(
                    "Mul", {with(m, "Add", m.node("Erf", {with(m, "Div", x, divisor)}), 1), with(m, "Mul", x, 0.5f)});
            };
        };
        QVERIFY(activationIn(gelu(std::sqrt(2.f))) == FnGelu);
        QVERIFY(!activationIn(gelu(1.4143f)));
        QVERIFY(activationIn([](ModelSketch& m, const std::string& x) {
                    const std::string cubic = m.node("Add", {x, with(m, "Mul", with(m, "Pow", x, 3), 0.044715f)});
                    const std::string gate = with(m, "Add", m.node("Tanh", {with(m, "Mul", cubic, 0.79788456f)}), 1);
                    return m.node("Mul", {with(m, "Mul", x, 0.5f), gate});
                }) == FnGeluTanh);
        QVERIFY(activationIn([](ModelSketch& m, const std::string& x) {
                    const std::string gate =
                        m.node("Clip", {with(m, "Add", x, 3), m.floats({}, {0}), m.floats({}, {6})});
                    return with(m, "Div", m.node("Mul", {x, gate}), 6);
                }) == FnHardSwish);
    }

    void aScaledGateFoldsIntoTheProductsRoundIt() {
        ModelSketch m(1);
        const std::string x = m.node("MatMul", {m.input({5, 16}), m.weights({16, 24})});
        const std::string gated = m.node("Mul", {x, m.node("Sigmoid", {with(m, "Mul", x, 1.702f)})});
        m.output(m.node("MatMul", {gated, m.weights({24, 8})}));
        QCOMPARE(fused(m).nodes.size(), 2);
        QVERIFY(errorWithGpuOptions(m) < 2e-6);
    }
};

LAMINA_SUITE(TestLayouts)
#include "test_layouts.moc"
