// ONNX's own test cases on every device: today's, and for older opsets those of Debian's libonnx-testdata.
#include "core/device/devices.h"
#include "core/io/file/files.h"
#include "core/io/net/onnx_reader.h"
#include "core/net/lowering/lowering.h"
#include "core/net/runtime/engine.h"
#include "tests/support/model_sketch.h"
#include "tests/support/support.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

using namespace lamina;
namespace fs = std::filesystem;

namespace {

struct Case {
    QString name;
    std::shared_ptr<const net::Model> model;
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
    bool foreign = false; ///< Some node needs ONNX Runtime.
};

std::vector<Tensor> readTensors(const fs::path& folder, const std::string& stem, std::size_t count) {
    std::vector<Tensor> tensors;
    for (std::size_t i = 0; i < count; ++i)
        tensors.push_back(io::readOnnxTensor(folder / "test_data_set_0" / (stem + std::to_string(i) + ".pb")));
    return tensors;
}

/// Nothing if its inputs and outputs are not all tensors of ordinary numbers.
std::optional<Case> readCase(const fs::path& folder) {
    const auto model = std::make_shared<net::Model>(io::readOnnx(folder / "model.onnx"));
    if (!std::ranges::all_of(model->inputs, net::isNumber, &net::ModelPort::type) ||
        !std::ranges::all_of(model->outputs, net::isNumber, &net::ModelPort::type))
        return {};
    Case test{folder.filename().c_str(), model, readTensors(folder, "input_", model->inputs.size()),
              readTensors(folder, "output_", model->outputs.size())};
    net::Model alone = *model;
    alone.serialise = [](const net::Model&) -> std::string { throw InputError("Not here."); };
    test.foreign = !net::lower(alone, test.inputs).description.problem.empty();
    return test;
}

/// These expect NumPy's random numbers.
constexpr const char* randomCases = "bernoulli|training_dropout(?!_zero_ratio)";
/// It counts the cells by which ceil_mode overhangs the padding. ONNX Runtime and PyTorch do not, so models are not
/// trained that way.
constexpr const char* disputedCase = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True";
/// Among Debian's, those that ONNX has since corrected.
constexpr const char* correctedCases = "BFLOAT16|resize_downsample_scales_.*_align_corners";

/// Integers must be exact. Other numbers have ONNX's own tolerance, with a floor for results that cancel to nearly
/// zero.
QString firstDifference(const Tensor& actual, const Tensor& expected, net::ElementType type, bool foreign) {
    if (actual.shape != expected.shape)
        return QString::fromStdString("shape " + toString(actual.shape) + ", not " + toString(expected.shape));
    if (const auto [a, e] = std::ranges::mismatch(actual.integers, expected.integers); e != expected.integers.end())
        return a == actual.integers.end() ? "it is not exact" : QString("an element is %1, not %2").arg(*a).arg(*e);
    const float relative = type == net::ElementType::BFloat16 ? 0x1p-6f : net::isFloat(type) ? 1e-3f : 0;
    float floor = net::isFloat(type) ? 2e-6f : 0;
    for (const float e : expected.values) // ONNX Runtime's Fourier transforms cancel large terms.
        floor = std::max(floor, foreign && floor > 0 && std::isfinite(e) ? 1e-6f * std::abs(e) : 0);
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
        const float a = type == net::ElementType::Float16 ? float(_Float16(actual.values[i])) : actual.values[i];
        const float e = expected.values[i];
        const bool near = std::isfinite(e) && std::abs(a - e) <= floor + relative * std::abs(e);
        if (!(a == e || near || (std::isnan(a) && std::isnan(e))))
            return QString("element %1 is %2, not %3").arg(i).arg(a).arg(e);
    }
    return {};
}

struct Outcome {
    bool refused = false;
    QString failure;
};

Outcome outcomeOf(const Case& test, const std::string& device, Precision precision = Precision::Fp32) try {
    Placement placement;
    for (const LayerInfo& layer : net::lower(*test.model, test.inputs).description.layers)
        placement.push_back(layer.foreign.empty() ? Assignment{{device}} : Assignment());
    net::Engine engine(test.model, test.inputs, {.placement = placement, .precision = precision});
    const std::vector<Tensor> outputs = engine.run(test.inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i)
        if (const QString difference =
                firstDifference(outputs[i], test.outputs[i], test.model->outputs[i].type, test.foreign);
            !difference.isEmpty())
            return {false, difference};
    return {};
} catch (const InputError& error) {
    return {true, error.what()};
} catch (const std::exception& error) {
    return {false, error.what()};
}

/// Changes one attribute, operand or input shape, to what may be nonsense or another valid case.
Case mutated(Case test, std::mt19937& random) {
    const auto model = std::make_shared<net::Model>(*test.model);
    test.model = model;
    model->serialise = [](const net::Model&) -> std::string { throw InputError("Only our own rules are tried."); };
    const auto any = [&](auto& items) -> auto& { return *std::next(items.begin(), random() % items.size()); };
    const std::int64_t number = std::int64_t(random() % 9) - 3;
    net::ModelNode& node = any(model->nodes);
    const unsigned choice = random() % 5;
    if (auto* list =
            choice < 2 && !node.attributes.empty() ? std::get_if<Shape>(&any(node.attributes).second) : nullptr) {
        if (choice == 0 || list->empty())
            list->resize(random() % 4, 1);
        else
            any(*list) = number;
    } else if (choice == 2 && !node.inputs.empty()) {
        any(node.inputs) = random() % 2 ? "" : any(node.inputs);
    } else if (!test.inputs.empty()) {
        for (net::ModelPort& port : model->inputs)
            port = {port.name, port.type, {}, false};
        Tensor& input = any(test.inputs);
        if (choice == 3 && !input.values.empty())
            any(input.values) = float(number);
        else if (input.shape.empty() || number < 0)
            input.shape.resize(random() % 5, 2);
        else
            any(input.shape) = number;
        input.values.resize(elementCount(input.shape), 1);
        input.integers.clear();
    }
    return test;
}

} // namespace

class TestConformance : public QObject {
    Q_OBJECT
    std::vector<Case> m_cases; ///< That Lamina's own devices run.
    std::vector<Case> m_foreign;
    std::optional<Case> m_disputed;

    /// Gives how many of them need no other device, and how many others there are.
    std::pair<int, int> add(const fs::path& root, const QString& leftOut) {
        std::pair<int, int> counts;
        for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(root), {})) {
            const QString name = folder.filename().c_str();
            std::optional<Case> test = name.contains(QRegularExpression(leftOut)) ? std::nullopt : readCase(folder);
            if (!test)
                continue;
            ++(test->foreign ? counts.second : counts.first);
            (test->foreign ? m_foreign : m_cases).push_back(std::move(*test));
        }
        return counts;
    }

    static int failuresAmong(const std::vector<Case>& cases, const QString& device,
                             Precision precision = Precision::Fp32) {
        int failures = 0;
        for (const Case& test : cases) {
            if (const QString failure = outcomeOf(test, device.toStdString(), precision).failure; !failure.isEmpty()) {
                qWarning("%s: %s", qPrintable(test.name), qPrintable(failure));
                ++failures;
            }
        }
        return failures;
    }

private slots:
    void initTestCase() {
        const fs::path current = qEnvironmentVariable("LAMINA_ONNX_CASES", LAMINA_ONNX_CASES).toStdString();
        const fs::path older =
            qEnvironmentVariable("LAMINA_ONNX_TEST_DATA", "/usr/share/libonnx-testdata/data").toStdString();
        QVERIFY2(fs::exists(current) && fs::exists(older), "scripts/test fetches ONNX's cases");
        m_disputed = readCase(current / disputedCase);
        const auto [own, foreign] = add(current, QString("%1|%2").arg(randomCases, disputedCase));
        const QString outdated = QString("%1|%2").arg(randomCases, correctedCases);
        const int olderOwn = add(older / "node", outdated).first + add(older / "pytorch-converted", outdated).first;
        m_foreign.resize(foreign);
        // The README gives these. Without them, an operator could vanish unnoticed.
        QCOMPARE(own, 1452);
        QCOMPARE(foreign, 546);
        QCOMPARE(olderOwn, 768);
    }

    void theManualListsEveryOperator() {
        const QString manual = QFINDTESTDATA("../docs/operators.md");
        if (manual.isEmpty())
            QSKIP("the sources are not here");
        const QString list = QString::fromStdString(io::readFile(manual.toStdString())).section("## The list", 1);
        for (const std::string& name : net::supportedOperators())
            QVERIFY2(list.contains(QString("`%1`").arg(name.c_str())), "run scripts/list_operators");
    }

    void everyClaimedCasePasses_data() {
        QTest::addColumn<QString>("device");
        for (const QString& device : test::deviceIds())
            QTest::newRow(qPrintable(device)) << device;
    }

    void everyClaimedCasePasses() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        QCOMPARE(failuresAmong(m_cases, device), 0);
    }

    void integersAreExactInHalfPrecision() {
        REQUIRE_DEVICE(QString("cuda:0"));
        std::vector<Case> whole;
        std::ranges::copy_if(m_cases, std::back_inserter(whole), [](const Case& test) {
            return std::ranges::none_of(test.model->inputs, net::isFloat, &net::ModelPort::type) &&
                   std::ranges::none_of(test.model->outputs, net::isFloat, &net::ModelPort::type);
        });
        QVERIFY(whole.size() > 200);
        QCOMPARE(failuresAmong(whole, "cuda:0", Precision::Fp16), 0);
    }

    void theRestAreRightWithOnnxRuntimeOrRefused() {
        REQUIRE_DEVICE(QString("ort"));
        int right = 0;
        int wrong = 0;
        for (const Case& test : m_foreign) {
            const auto [refused, failure] = outcomeOf(test, "cpu");
            right += failure.isEmpty();
            if (!failure.isEmpty() && !refused) {
                qWarning("%s: %s", qPrintable(test.name), qPrintable(failure));
                ++wrong;
            }
        }
        QCOMPARE(wrong, 0);
        QCOMPARE(right, 366);
    }

    void theDisputedCaseIsAsOnnxRuntimeHasIt() {
        REQUIRE_DEVICE(QString("ort"));
        Case test = m_disputed.value();
        test.outputs = net::Engine(test.model, test.inputs, {.placement = {{{"ort"}}}}).run(test.inputs);
        QCOMPARE(outcomeOf(test, "cpu").failure, QString());
    }

    void aMutatedCaseIsRefusedOrAgreesWithTheReference() {
        std::mt19937 random(1);
        int ran = 0;
        int failures = 0;
        for (int trial = 0; trial < qEnvironmentVariable("LAMINA_MUTATIONS", "4000").toInt(); ++trial) {
            Case test = mutated(m_cases[random() % m_cases.size()], random);
            if (!test::inputErrorOf([&] { test.outputs = test::plainOutputs(*test.model, test.inputs); }).isEmpty())
                continue;
            const auto finite = [](const Tensor& t) {
                return std::ranges::all_of(t.values, [](float x) { return std::isfinite(x); });
            };
            if (!std::ranges::all_of(test.outputs, finite)) // ONNX does not say how NaN goes through a maximum.
                continue;
            ++ran;
            if (const QString failure = outcomeOf(test, "cpu").failure; !failure.isEmpty()) {
                qWarning("trial %d, from %s: %s", trial, qPrintable(test.name), qPrintable(failure));
                ++failures;
            }
        }
        QCOMPARE(failures, 0);
        QVERIFY(ran > 1000);
    }
};

LAMINA_SUITE(TestConformance)
#include "test_conformance.moc"
