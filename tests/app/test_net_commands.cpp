#include "core/io/file/files.h"
#include "core/io/net/npy.h"
#include "core/io/net/onnx_reader.h"
#include "core/io/net/onnx_writer.h"
#include "core/session/net/plan.h"
#include "core/session/net/presets.h"
#include "core/session/samples.h"
#include "tests/support/model_sketch.h"
#include "tests/support/mpi_support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRandomGenerator>
#include <QTemporaryDir>

using namespace lamina;
namespace fs = std::filesystem;

namespace {

QString text(const fs::path& path) {
    return QString::fromStdString(path);
}

fs::path netData(const char* relative) {
    return test::dataPath("net") / relative;
}

fs::path lenet() {
    return samplesFolder() / "fashion/lenet.onnx";
}

/// The first device takes the layers up to `cut`, and the last the rest.
QStringList placeArguments(const QStringList& devices, int cut) {
    if (devices.size() == 1)
        return {"--place", devices[0]};
    return {"--place", QString("%1=1-%2").arg(devices[0]).arg(cut), "--place",
            QString("%1=%2-").arg(devices[1]).arg(cut + 1)};
}

void addPlacementRows() {
    QTest::addColumn<QStringList>("devices");
    for (const QString& ids : test::deviceIds() + QStringList{"ref cpu", "cpu cuda:0"})
        QTest::newRow(qPrintable(ids)) << ids.split(' ');
}

} // namespace

#define RUN_JSON(json, ...)                                                                                            \
    const test::CliResult json##Result = test::runCli(QStringList __VA_ARGS__ + QStringList{"--json"});                \
    QVERIFY2(json##Result.status == 0, json##Result.err);                                                              \
    const QJsonDocument json = QJsonDocument::fromJson(json##Result.out)

class TestNetCommands : public QObject {
    Q_OBJECT

    std::optional<QTemporaryDir> m_scratch;

    fs::path scratch(const char* name) const { return m_scratch->filePath(name).toStdString(); }

    fs::path noiseImages(int count) const {
        io::makeFolder(scratch("images"));
        QRandomGenerator random(1);
        for (int image = 0; image < count; ++image) {
            std::string pixels(std::size_t{28} * 28, 0);
            for (char& pixel : pixels)
                pixel = static_cast<char>(random.bounded(256));
            io::writeFile(scratch("images") / (std::to_string(image) + ".pgm"), "P5 28 28 255\n" + pixels);
        }
        return scratch("images");
    }

private slots:
    void init() { m_scratch.emplace(); }

    void ranksShareAFolderAndWriteOneOrderedResult_data() {
        QTest::addColumn<int>("ranks");
        QTest::addColumn<int>("batch");
        QTest::addColumn<QString>("device");
        QTest::newRow("2 ranks") << 2 << 1 << "ref";
        QTest::newRow("3 ranks, batches") << 3 << 4 << "ref";
        QTest::newRow("a rank with nothing to do") << 4 << 16 << "ref";
        QTest::newRow("one GPU") << 3 << 4 << "cuda:0";
    }
    void ranksShareAFolderAndWriteOneOrderedResult() {
        QFETCH(int, ranks);
        QFETCH(int, batch);
        QFETCH(QString, device);
        REQUIRE_MPI();
        REQUIRE_DEVICE(device);
        const fs::path folder = noiseImages(41);
        io::writeFile(folder / "17.pgm", "not an image");
        const QStringList command{"net",     "run",   text(lenet()), text(folder),
                                  "--place", device,  "--batch",     QString::number(batch),
                                  "--scale", "0.004", "--out"};
        RUN_JSON(alone, (command + QStringList{text(scratch("alone"))}));
        const test::CliResult result = test::runRanks(ranks, command + QStringList{text(scratch("shared")), "--json"});
        QVERIFY2(result.status == 0, result.err);
        const QJsonDocument shared = QJsonDocument::fromJson(result.out);
        QCOMPARE(shared["items"].toInt(), 40);
        QCOMPARE(shared["failed"].toInt(), 1);
        QCOMPARE(result.err.count("17.pgm"), aloneResult.err.count("17.pgm"));
        for (int rank = 0; rank < ranks; ++rank)
            QCOMPARE(shared["items_by_rank"][rank].toInt(-1) > 0, rank * batch < 41);
        QVERIFY(test::errorOverPeak(io::readNpy(scratch("shared/output_0.npy")).values,
                                    io::readNpy(scratch("alone/output_0.npy")).values) < 1e-5);
        if (device == "ref")
            QCOMPARE(io::readFile(scratch("shared/results.csv")), io::readFile(scratch("alone/results.csv")));
    }

    void ranksGiveTheSameMasksAndPictures() {
        REQUIRE_MPI();
        test::ModelSketch sketch(1);
        sketch.output(sketch.conv(sketch.input({1, 1, 16, 16}), {5, 1, 3, 3}));
        io::writeOnnx(*sketch.model, scratch("segmenter.onnx"));
        const QStringList command{
            "net", "run",  text(scratch("segmenter.onnx")), text(noiseImages(7)), "--place", "ref", "--save",
            "all", "--out"};
        RUN_JSON(alone, (command + QStringList{text(scratch("alone"))}));
        const test::CliResult result = test::runRanks(2, command + QStringList{text(scratch("shared")), "--json"});
        QVERIFY2(result.status == 0, result.err);
        QCOMPARE(QJsonDocument::fromJson(result.out)["results"], alone["results"]);
        int compared = 0;
        for (const fs::path& file : fs::recursive_directory_iterator(scratch("alone")))
            if (fs::is_regular_file(file) && ++compared > 0)
                QCOMPARE(io::readFile(scratch("shared") / fs::relative(file, scratch("alone"))), io::readFile(file));
        QCOMPARE(compared, 2 * 7 + 5);
    }

    void aFailureEndsAllRanksWithOneMessage() {
        REQUIRE_MPI();
        const QStringList command{"net", "run", text(lenet()), text(noiseImages(9)), "--out", text(scratch("out"))};
        const QStringList good = command + QStringList{"--place", "ref"};
        const QStringList bad = command + QStringList{"--place", "cuda:99"};
        const std::pair<QList<QStringList>, const char*> cases[] = {
            {{good, good, bad}, "on rank 2: There is no device"},
            {{bad, bad, bad}, "There is no device"},
            {{good, good + QStringList{text(scratch("images/0.pgm"))}}, "Rank 1 sees other input files"}};
        for (const auto& [arguments, message] : cases) {
            const test::CliResult result = test::runEachRank(arguments);
            QCOMPARE(result.status, 2);
            QVERIFY2(result.err.count("Error: ") == 1, result.err);
            VERIFY_CONTAINS(result.err, message);
            QVERIFY(!fs::exists(scratch("out/results.csv")));
        }
    }

    void squeezeNetNamesTheKitten_data() { addPlacementRows(); }
    void squeezeNetNamesTheKitten() {
        QFETCH(QStringList, devices);
        REQUIRE_DATA();
        REQUIRE_DEVICE(devices.back());
        // The cut falls between the two branches of the first fire module.
        RUN_JSON(json, {"net", "run", text(netData("squeezenet/model_fp16.onnx")),
                        text(netData("squeezenet/kitten_224.png")), "--bgr", "--out", text(scratch("out"))} +
                           placeArguments(devices, 7));
        const QJsonValue best = json["results"][0]["top"][0];
        QCOMPARE(best["class"].toInt(), 281);
        QCOMPARE(best["label"].toString(), "tabby, tabby cat");
        QVERIFY2(std::abs(best["probability"].toDouble() - 0.9315) <= 0.0005, jsonResult.out);
        QCOMPARE(json["placement"].toArray().size(), devices.size());
        const Tensor expected = io::readOnnxTensor(netData("squeezenet/kitten_224_output.pb"));
        const Tensor actual = io::readNpy(scratch("out/output_0.npy"));
        QCOMPARE(actual.shape, expected.shape);
        QCOMPARE_LE(test::errorOverPeak(actual.values, expected.values), 1e-4);
    }

    void vectorsMatch_data() { addPlacementRows(); }
    void vectorsMatch() {
        QFETCH(QStringList, devices);
        REQUIRE_DATA();
        REQUIRE_DEVICE(devices.back());
        // MNIST's Reshape has its batch fixed at 1, and three vectors leave the last batch of two short.
        for (const auto& [name, sets, batch] :
             {std::tuple("mnist", 3, "1"), {"mnist", 3, "2"}, {"cifar10", 2, "1"}, {"cifar10", 2, "2"}}) {
            const auto set = [&, model = name](int index) {
                return netData(model) / ("test_data_set_" + std::to_string(index));
            };
            QStringList arguments{"net", "run", text(netData(name) / "model.onnx")};
            for (int index = 0; index < sets; ++index)
                arguments << text(set(index) / "input_0.pb");
            RUN_JSON(json, {arguments} + placeArguments(devices, 4) +
                               QStringList({"--batch", batch, "--out", text(scratch("out"))}));
            QCOMPARE(json["items"].toInt(), sets);
            const Tensor actual = io::readNpy(scratch("out/output_0.npy"));
            QCOMPARE(actual.shape, (Shape{sets, 10}));
            for (int index = 0; index < sets; ++index)
                QCOMPARE_LE(test::errorOverPeak(std::span(actual.values).subspan(10 * index, 10),
                                                io::readOnnxTensor(set(index) / "output_0.pb").values),
                            1e-4);
        }
    }

    void infoListsLayersFromOne() {
        RUN_JSON(json, {"net", "info", text(lenet())});
        QCOMPARE(json["layers"].toArray().size(), 12);
        const QJsonValue conv = json["layers"][1];
        QCOMPARE(conv["index"].toInt(), 2);
        QCOMPARE(conv["name"].toString(), "conv1");
        QCOMPARE(conv["op"].toString(), "Conv");
        QCOMPARE(conv["shape"].toArray(), (QJsonArray{1, 16, 28, 28}));
        QCOMPARE(conv["macs"].toInt(), 16 * 28 * 28 * 5 * 5);
    }

    void benchReportsItsRuns() {
        RUN_JSON(json, {"bench", "net", text(lenet()), "--place", "cpu", "--batch", "4", "--runs", "5"});
        QCOMPARE(json["runs"].toInt(), 5);
        QCOMPARE(json["batch"].toInt(), 4);
        QVERIFY(json["median_ms"].toDouble() > 0);
    }

    void badUsageIsExplained_data() {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("message");
        const auto row = [](const QStringList& arguments, const char* message) {
            QTest::newRow(qPrintable(arguments.join(' '))) << arguments << message;
        };
        row({"absent.png"}, "absent.png");
        row({"--batch", "0"}, "at least 1");
        row({"--mean", "0,5"}, "decimal points");
        row({"--std", "1,0,1"}, "zero");
        row({"--scale", "nan"}, "numbers like");
        row({"--preset", "resnet"}, "imagenet");
        row({"--channels", "last"}, "channels");
        row({"--place", "cuda:99"}, "cuda:99");
        row({"--place", "cpu=13"}, "1 to 12");
        row({"--labels", text(samplesFolder() / "fashion/README.md")}, "has 10 classes");
    }
    void badUsageIsExplained() {
        QFETCH(QStringList, arguments);
        QFETCH(QString, message);
        const test::CliResult result = test::runCli(
            QStringList{"net", "run", text(lenet()), text(samplesFolder() / "fashion/images")} + arguments);
        QCOMPARE(result.status, 2);
        VERIFY_CONTAINS(result.err, message);
    }

    void filesThatAreNotModels() {
        const std::string whole = io::readFile(lenet());
        const std::map<std::string, const char*> causes{
            {"", "empty"},
            {whole.substr(0, whole.size() / 2), "cut short"},
            {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
            {"PK\3\4", "export it"}};
        for (const auto& [content, cause] : causes) {
            io::writeFile(scratch("bad.onnx"), content);
            const test::CliResult result = test::runCli({"net", "info", text(scratch("bad.onnx"))});
            QCOMPARE(result.status, 2);
            VERIFY_CONTAINS(result.err, cause);
        }
    }

    void planKeepsItsSettingsWhenMoved() {
        io::makeFolder(scratch("old/plans"));
        fs::copy(lenet(), scratch("old/a \"model\".onnx"));
        auto [model, settings, warnings, statesPreprocessing] = openPlan(scratch("old/a \"model\".onnx"));
        settings.placement =
            parsePlacement(std::vector<std::string>{"ref=1-3", "cuda:7/fp16=9-"}, model->layers.size());
        settings.precision = Precision::Tf32;
        settings.batch = 5;
        settings.preprocessing = presetNamed("caffe");
        settings.preprocessing.scale = 1.0f / 3;
        settings.preprocessing.interpolation = Interpolation::Bicubic;
        settings.labels[3] = "a \"größer\"\\\n name";
        savePlan(*model, settings, scratch("old/plans/a.toml"));
        fs::rename(scratch("old"), scratch("new"));

        QVERIFY(isNetPlan(scratch("new/plans/a.toml")));
        const NetPlan plan = openPlan(scratch("new/plans/a.toml"));
        QCOMPARE(plan.settings.placement, settings.placement);
        QVERIFY(plan.settings.precision == settings.precision);
        QCOMPARE(plan.settings.batch, settings.batch);
        QCOMPARE(plan.settings.preprocessing, settings.preprocessing);
        QCOMPARE(plan.settings.labels, settings.labels);
        QVERIFY(plan.warnings.empty());

        std::string changed = io::readFile(lenet());
        changed[changed.size() / 2] ^= 1;
        io::writeFile(scratch("new/a \"model\".onnx"), changed);
        VERIFY_CONTAINS(openPlan(scratch("new/plans/a.toml")).warnings.at(0).c_str(), "has changed");
    }

    void flagsOverrideAWrittenPlan() {
        fs::copy(lenet(), scratch("lenet.onnx"));
        io::writeFile(scratch("names.txt"), "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n");
        io::writeFile(scratch("a.toml"), "format = 1\nmodel = 'lenet.onnx'\nplace = 'ref'\nlabels = 'names.txt'\n"
                                         "[preprocessing]\npreset = 'raw'\n");
        const QString boot = text(samplesFolder() / "fashion/images/00-ankle-boot.png");
        RUN_JSON(own, {"net", "run", text(lenet()), boot, "--place", "ref"});
        RUN_JSON(planned, {"net", "run", text(scratch("a.toml")), boot});
        RUN_JSON(flagged, {"net", "run", text(scratch("a.toml")), boot, "--place", "cpu", "--scale", "1/255", "--mean",
                           "0.286", "--std", "0.353"});
        const auto runnerUp = [](const QJsonDocument& json) {
            return json["results"][0]["top"][1]["score"].toDouble();
        };
        QCOMPARE(planned["placement"].toArray(), QJsonArray{"ref"});
        QCOMPARE(flagged["placement"].toArray(), QJsonArray{"cpu"});
        QCOMPARE(flagged["results"][0]["top"][0]["label"].toString(), "j");
        QVERIFY(std::abs(runnerUp(flagged) / runnerUp(own) - 1) < 1e-3);
        QVERIFY(std::abs(runnerUp(planned) / runnerUp(own) - 1) > 0.1);
    }

    void badPlansAreExplained() {
        fs::copy(lenet(), scratch("lenet.onnx"));
        const std::string start = "format = 1\nmodel = 'lenet.onnx'\n";
        const std::map<std::string, const char*> causes{{start + "presicion = 'fp16'", "precision"},
                                                        {start + "[preprocessing]\nmeans = 1", "\"mean\""},
                                                        {start + "[preprocessing]\nfit = 'squash'", "stretch"},
                                                        {start + "batch = 0", "batch"},
                                                        {start + "labels = ['a']", "10 classes"},
                                                        {start + "place = ['cpu=40']", "1 to 12"},
                                                        {"format = 2\nmodel = 'lenet.onnx'", "format"},
                                                        {"format = 1\nmodel = 'gone.onnx'", "gone.onnx"}};
        for (const auto& [content, cause] : causes) {
            io::writeFile(scratch("a.toml"), content);
            VERIFY_CONTAINS(test::inputErrorOf([&] { openPlan(scratch("a.toml")); }), cause);
        }
    }
};

LAMINA_SUITE(TestNetCommands)
#include "test_net_commands.moc"
