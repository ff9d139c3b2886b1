// ONNX's own test cases, from Debian's libonnx-testdata, on every device.
#include "core/io/files.h"
#include "core/io/onnx_reader.h"
#include "core/net/engine.h"
#include "core/net/lowering.h"
#include "tests/support/support.h"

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
};

std::vector<Tensor> readTensors(const fs::path& folder, const std::string& stem, std::size_t count) {
    std::vector<Tensor> tensors;
    for (std::size_t i = 0; i < count; ++i)
        tensors.push_back(io::readOnnxTensor(folder / "test_data_set_0" / (stem + std::to_string(i) + ".pb")));
    return tensors;
}

/// Lamina claims a case if it has all its operators and its tensors hold numbers. bfloat16 is claimed for weights
/// only: these cases store it as integers.
bool claims(const net::Model& model) {
    const auto holdsNumbers = [](const net::ModelPort& port) {
        using enum net::ElementType;
        return port.type != Undefined && port.type != String && port.type != BFloat16;
    };
    const std::vector<std::string> known = net::supportedOperators();
    return std::ranges::all_of(model.inputs, holdsNumbers) && std::ranges::all_of(model.outputs, holdsNumbers) &&
           std::ranges::all_of(model.nodes, [&](const auto& node) { return std::ranges::count(known, node.op) > 0; });
}

/// Dropout in training mode is refused by name: these cases expect NumPy's random numbers.
const QStringList refused{
    "test_training_dropout",
    "test_training_dropout_default",
    "test_training_dropout_default_mask",
    "test_training_dropout_mask",
};

/// ONNX's own tolerance, with a floor for results that cancel to nearly zero in single precision.
QString firstDifference(const Tensor& actual, const Tensor& expected) {
    if (actual.shape != expected.shape)
        return QString::fromStdString("shape " + toString(actual.shape) + ", not " + toString(expected.shape));
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
        const float a = actual.values[i];
        const float e = expected.values[i];
        if (!(a == e || std::abs(a - e) <= 2e-6f + 1e-3f * std::abs(e) || (std::isnan(a) && std::isnan(e))))
            return QString("element %1 is %2, not %3").arg(i).arg(a).arg(e);
    }
    return {};
}

QString failureOf(const Case& test, const std::string& device) try {
    const std::size_t layers = net::lower(*test.model, test.inputs).layerNodes.size();
    net::Engine engine(test.model, test.inputs, {.placement = Placement(layers, {{device}})});
    const std::vector<Tensor> outputs = engine.run(test.inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i)
        if (const QString difference = firstDifference(outputs[i], test.outputs[i]); !difference.isEmpty())
            return difference;
    return {};
} catch (const std::exception& error) {
    return error.what();
}

} // namespace

class TestConformance : public QObject {
    Q_OBJECT
    std::vector<Case> m_cases;

private slots:
    void initTestCase() {
        const fs::path root =
            qEnvironmentVariable("LAMINA_ONNX_TEST_DATA", "/usr/share/libonnx-testdata/data").toStdString();
        QVERIFY2(fs::exists(root), "install libonnx-testdata, as scripts/test does");
        for (const char* suite : {"node", "pytorch-converted"}) {
            for (const fs::path& folder : fs::directory_iterator(root / suite)) {
                const auto model = std::make_shared<net::Model>(io::readOnnx(folder / "model.onnx"));
                if (claims(*model))
                    m_cases.push_back({folder.filename().c_str(), model,
                                       readTensors(folder, "input_", model->inputs.size()),
                                       readTensors(folder, "output_", model->outputs.size())});
            }
        }
        qInfo() << m_cases.size() - refused.size() << "cases are claimed";
        QVERIFY(m_cases.size() >= 600);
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
        int failures = 0;
        for (const Case& test : m_cases) {
            const QString failure = failureOf(test, device.toStdString());
            if (refused.contains(test.name) ? failure.contains("does not run") : failure.isEmpty())
                continue;
            qWarning("%s: %s", qPrintable(test.name), qPrintable(failure));
            ++failures;
        }
        QCOMPARE(failures, 0);
    }
};

QTEST_GUILESS_MAIN(TestConformance)
#include "test_conformance.moc"
