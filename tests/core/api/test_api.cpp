// The shared library, through its public header.
#include "core/api/lamina.h"
#include "core/io/net/npy.h"
#include "core/io/net/onnx_writer.h"
#include "core/session/net/inputs.h"
#include "core/session/samples.h"
#include "tests/support/model_sketch.h"
#include "tests/support/scratch.h"
#include "tests/support/support.h"

#include <QJsonDocument>
#include <QJsonValue>

using namespace lamina;
namespace fs = std::filesystem;

namespace {

fs::path fashion(const char* name) {
    return samplesFolder() / "fashion" / name;
}

QString refusalOf(const std::function<void()>& action) try {
    action();
    return {};
} catch (const api::InputError& error) {
    return error.what();
}

QJsonDocument reportOf(const api::ScenarioResult& result) {
    return QJsonDocument::fromJson(result.report.c_str());
}

} // namespace

class TestApi : public QObject, test::Scratch {
    Q_OBJECT

    /// A hump of water in a basin with walls.
    fs::path initial(const std::string& seconds) const {
        std::string floor = "ncols 9\nnrows 9\nxllcenter 0\nyllcenter 0\ncellsize 1000\n";
        std::string hump = floor;
        for (int cell = 0; cell < 81; ++cell) {
            floor += cell % 9 == 8 ? "-100\n" : "-100 ";
            hump += cell % 9 == 8 ? "0\n" : cell == 20 ? "1 " : "0 ";
        }
        file("floor.asc", floor);
        file("hump.asc", hump);
        return file("basin.toml", "coordinates = 'cartesian'\nboundary = 'wall'\nduration_s = " + seconds +
                                      "\n[source]\nsurface = 'hump.asc'\n[[layer]]\nbathymetry = 'floor.asc'\n"
                                      "[[gauge]]\nname = 'Far'\nx = 7000\ny = 1000\n"
                                      "[[gauge]]\nname = 'Outside'\nx = 90000\ny = 0\n");
    }

private slots:
    void listsDevices() {
        QCOMPARE(api::version(), LAMINA_VERSION);
        const std::vector<api::Device> devices = api::devices();
        QVERIFY(std::ranges::equal(devices, listDevices(), {}, &api::Device::id, &DeviceInfo::id));
        QVERIFY(std::ranges::equal(devices, listDevices(), {}, &api::Device::usable, &DeviceInfo::usable));
    }

    void threadsCanBeLimitedBetweenRuns() {
        const int usual = api::threads();
        const api::Tensor input{{1, 1, 28, 28}, std::vector<float>(28 * 28, 0.5f)};
        api::Network before(fashion("lenet.onnx"));
        before.place({"cpu"});
        api::setThreads(1);
        QCOMPARE(api::threads(), 1);
        const std::vector<float> alone = before.run({input}).at(0).values;
        VERIFY_CONTAINS(refusalOf([] { api::setThreads(-1); }), "negative");
        api::setThreads(0);
        QCOMPARE(api::threads(), usual);
        QCOMPARE(before.run({input}).at(0).values, alone);
    }

    void tensorsGiveWhatFilesDo() {
        api::Network network(fashion("lenet.onnx"));
        network.place({"ref=1-3", "cpu=4-"});
        const api::NetworkResult result =
            network.runFiles({fashion("images/18-bag.png"), file("broken.png", "no")}, path("out"));
        QVERIFY(result.finished);
        QCOMPARE(result.items.size(), 2U);
        QCOMPARE(result.items[0].top.at(0).label, "Bag");
        VERIFY_CONTAINS(result.items[1].error.c_str(), "broken.png");
        const std::vector<float> expected = io::readNpy(path("out/output_0.npy")).values;

        const auto model = openModel(fashion("lenet.onnx"));
        const Tensor image = inputTensor(*model, fashion("images/18-bag.png"), model->preprocessing);
        QCOMPARE(network.inputShapes().at(0).back(), 28);
        for (const std::int64_t batch : {1, 1, 3}) {
            api::Tensor input{{batch, 1, 28, 28}, std::vector<float>((batch - 1) * 28 * 28)};
            input.values.insert(input.values.end(), image.values.begin(), image.values.end());
            const api::Tensor output = network.run({input}).at(0);
            QCOMPARE(output.shape, (Shape{batch, 10}));
            QVERIFY(test::errorOverPeak(std::span(output.values).last(10), expected) < 1e-5);
        }
        network.setPreset("raw");
        network.runFiles({fashion("images/18-bag.png")}, path("raw"));
        QVERIFY(io::readNpy(path("raw/output_0.npy")).values != expected);
    }

    void analysisGivesWhatTheTaskHas() {
        test::ModelSketch sketch(1);
        const std::string top = sketch.node("ReduceMax", {sketch.input({1, 1, 14, 14})}, {{"keepdims", Shape{0}}});
        sketch.output(sketch.node("Add", {sketch.floats({1, 2, 6}, {1, 2, 4, 8, 0.75, 3, 0, 0, 5, 5, 0.125, 1}),
                                          sketch.node("Sub", {top, top})}));
        io::writeOnnx(*sketch.model, path("detector.onnx"));
        api::Network detector(path("detector.onnx"));
        const std::vector images{fashion("images/18-bag.png")};
        const api::Analysis analysis = detector.analyseFiles(images);
        QCOMPARE(analysis.task, "boxes");
        QCOMPARE(analysis.items.at(0).boxes.size(), 1U);
        const api::Box& box = analysis.items[0].boxes[0];
        QCOMPARE((std::vector{float(box.index), box.score, box.x, box.y, box.width, box.height}),
                 (std::vector<float>{3, 0.75, 2, 4, 6, 12}));
        detector.setThresholds(0.1);
        QCOMPARE(detector.analyseFiles(images).items.at(0).boxes.size(), 2U);
        VERIFY_CONTAINS(refusalOf([&] { detector.setThresholds(2); }), "between 0 and 1");
        detector.setTask("depth");
        VERIFY_CONTAINS(refusalOf([&] { detector.analyseFiles(images); }), "does not fit");

        api::Network classifier(fashion("lenet.onnx"));
        classifier.setTask("embedding");
        QCOMPARE(classifier.analyseFiles(images).items.at(0).embedding.size(), 10U);
    }

    void setsTheSizeAndNamedInputs() {
        io::makeFolder(path("folder"));
        io::writeOnnx({.opset = 13,
                       .inputs = {{.name = "x", .shape = {1, 1, -1, -1}}, {.name = "gain", .shape = {1}}},
                       .outputs = {{.name = "y", .hasShape = false}},
                       .nodes = {{"y", "Mul", {"x", "gain"}, {"y"}}}},
                      path("folder/model.onnx"));
        io::writeNpy(Tensor{{1}, {0}}, path("gain.npy"));
        api::Network network(path("folder"));
        VERIFY_CONTAINS(refusalOf([&] { network.setInput("other", path("gain.npy")); }), "no input");
        VERIFY_CONTAINS(refusalOf([&] { network.setSize(-1, 2); }), "as size");
        network.setInput("gain", path("gain.npy"));
        network.setSize(3, 2);
        network.runFiles({fashion("images/18-bag.png")}, path("sized"));
        const Tensor output = io::readNpy(path("sized/output_0.npy"));
        QCOMPARE(output.shape, (Shape{1, 1, 2, 3}));
        QCOMPARE(output.values, std::vector<float>(6));
    }

    void refusesBadInputAndGoesOn() {
        VERIFY_CONTAINS(refusalOf([&] { api::Network{path("absent.onnx")}; }), "absent.onnx");
        VERIFY_CONTAINS(refusalOf([&] { api::Scenario{path("absent.toml")}; }), "absent.toml");
        api::Network network(fashion("lenet.onnx"));
        const api::Tensor good{{1, 1, 28, 28}, std::vector<float>(28 * 28)};
        const auto refusal = [&](const std::vector<api::Tensor>& inputs) {
            return refusalOf([&] { static_cast<void>(network.run(inputs)); });
        };
        QCOMPARE(refusal({good}), "");
        VERIFY_CONTAINS(refusal({{good.shape, {1, 2}}}), "needs 784 values");
        VERIFY_CONTAINS(refusal({{{-1, -1, 28, 28}, good.values}}), "negative");
        QVERIFY(!refusal({{{1LL << 32, 1LL << 32, 1, 1}, {}}}).isEmpty());
        VERIFY_CONTAINS(refusal({{{784}, good.values}}), "it was given 784");
        VERIFY_CONTAINS(refusal({good, good}), "given 2");
        VERIFY_CONTAINS(refusalOf([&] { network.setBatch(0); }), "at least 1");
        VERIFY_CONTAINS(refusalOf([&] { network.setPreset("none"); }), "imagenet");
        VERIFY_CONTAINS(refusalOf([&] { network.place({"cpu=999"}); }), "no layer 999");
        QCOMPARE(refusal({good}), "");
        network.place({"cuda:99"});
        VERIFY_CONTAINS(refusal({good}), "cuda:99");
    }

    void aCancelledNetworkWritesNothing() {
        api::Network network(fashion("lenet.onnx"));
        network.place({"ref"});
        const std::vector<fs::path> many(2000, fashion("images"));
        const api::NetworkResult result = network.runFiles(many, path("cancelled"), [](const auto&) { return false; });
        QVERIFY(!result.finished && result.items.size() < 20 * many.size());
        QVERIFY(!fs::exists(path("cancelled/output_0.npy")));
        QVERIFY_THROWS_EXCEPTION(std::domain_error,
                                 network.runFiles(many, {}, [](const auto&) -> bool { throw std::domain_error(""); }));
    }

    void runsAScenario() {
        api::Scenario scenario(initial("600"));
        scenario.place({"ref"});
        double fraction = 0;
        const api::ScenarioResult result = scenario.run(path("run"), [&](const api::Progress& progress) {
            fraction = progress.fraction;
            return true;
        });
        QVERIFY(result.finished && fraction == 1);
        QCOMPARE(result.report, io::readFile(path("run/run.json")));
        QCOMPARE(reportOf(result)["devices"][0], "ref");
        // It has 7.1 km to go at 31 m/s, and so sharp a hump sends ripples ahead.
        const api::Gauge& far = result.gauges.at(0);
        QVERIFY(far.name == "Far" && far.arrivalSeconds > 100 && far.arrivalSeconds < 230 && far.highestMetres > 0.05);
        QVERIFY(!result.gauges.at(1).arrivalSeconds && !result.gauges.at(1).highestMetres);
        VERIFY_CONTAINS(result.warnings.at(0).c_str(), "Outside");

        QCOMPARE(scenario.resume(path("run")).report, result.report);
        QCOMPARE(scenario.run().gauges.at(0).highestMetres, far.highestMetres);
        VERIFY_CONTAINS(refusalOf([&] { api::Scenario(initial("900")).run(path("run")); }), "another scenario");
        QCOMPARE(io::readFile(path("run/run.json")), result.report);
        QCOMPARE(reportOf(api::Scenario(initial("900")).overwrite(path("run")))["settings"]["duration_s"], 900);
        VERIFY_CONTAINS(refusalOf([&] { scenario.resume(path("run")); }), "has changed since");
    }

    void aCancelledScenarioResumes() {
        api::Scenario scenario(initial("1e8"));
        const auto until = [](double fraction) {
            return [fraction](const api::Progress& progress) { return progress.fraction <= fraction; };
        };
        const api::ScenarioResult first = scenario.run(path("long"), until(0));
        const double steps = reportOf(first)["steps_done"].toDouble();
        QVERIFY(!first.finished && steps > 0);
        const api::ScenarioResult second =
            scenario.resume(path("long"), until(steps / reportOf(first)["settings"]["steps"].toDouble()));
        QCOMPARE(reportOf(second)["resumed_at_step"].toDouble(), steps);
        QVERIFY(reportOf(second)["steps_done"].toDouble() > steps);

        std::optional<QString> refusal;
        const api::ScenarioResult third = scenario.run(path("long"), [&](const api::Progress& progress) {
            if (progress.fraction < 0)
                return true;
            refusal = refusalOf([&] { api::Scenario(initial("1e8")).overwrite(path("long")); });
            return false;
        });
        VERIFY_CONTAINS(refusal.value(), "in use");
        QCOMPARE(reportOf(third)["resumed_at_step"], reportOf(second)["steps_done"]);
    }
};

LAMINA_SUITE(TestApi)
#include "test_api.moc"
