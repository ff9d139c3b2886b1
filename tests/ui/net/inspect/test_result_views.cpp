#include "core/io/file/files.h"
#include "core/io/image/camera.h"
#include "core/io/image/image.h"
#include "core/io/net/onnx_writer.h"
#include "core/session/net/plan.h"
#include "core/vision/drawing.h"
#include "tests/support/model_sketch.h"
#include "tests/support/scratch.h"
#include "tests/ui/window_driver.h"
#include "ui/net/inspect/centre_view.h"
#include "ui/net/inspect/charts.h"
#include "ui/net/inspect/nearest_strip.h"
#include "ui/net/inspect/picture_view.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QProcess>
#include <QStandardItemModel>
#include <QTabBar>

using namespace lamina;
using namespace lamina::ui;
using test::ModelSketch;
using test::patienceMs;

namespace {

struct ResultWindow : test::WindowDriver {
    ResultWindow() : WindowDriver(test::kindsWithoutSamples()) {}

    [[nodiscard]] NetWorkspace& net() const { return static_cast<NetWorkspace&>(workspace()); }
    [[nodiscard]] const Inspection& shown() const { return net().viewer().inspection(); }
    [[nodiscard]] QTabBar& modes() const { return *findChild<QTabBar*>("viewModes"); }
    [[nodiscard]] PictureView& enlarged() const { return *findChild<PictureView*>("enlargedPicture"); }

    [[nodiscard]] QStringList bars() const {
        QStringList names;
        if (settle())
            for (const BarList::Bar& bar : find<BarList>().bars())
                names << bar.name;
        return names;
    }

    void chooseTask(Task task) const { emit findChild<QComboBox*>("task")->activated(static_cast<int>(task) + 1); }
};

} // namespace

class TestResultViews : public QObject, test::Scratch {
    Q_OBJECT

    QString save(ModelSketch& sketch, const std::string& output) {
        sketch.output(output);
        sketch.model->metadata["lamina.fit"] = "stretch";
        io::writeOnnx(*sketch.model, path("model.onnx"));
        return toQString(path("model.onnx"));
    }

    /// Finds a cat in the top left quarter of any image, and less surely a dog in the bottom right.
    QString writeDetector() {
        ModelSketch sketch(1);
        const std::string top = sketch.node("ReduceMax", {sketch.input({1, 3, 32, 32})}, {{"keepdims", Shape{0}}});
        sketch.model->metadata = {{"task", "detect"}, {"names", "{0: 'cat', 1: 'dog'}"}};
        return save(sketch,
                    sketch.node("Add", {sketch.floats({1, 2, 6}, {0, 0, 16, 16, 0.9f, 0, 16, 16, 32, 32, 0.4f, 1}),
                                        sketch.node("Sub", {top, top})}));
    }

    /// Grey, or another colour, with red in the second of 4 × 4 patches.
    QString writeImage(const char* name, QRgb color = qRgb(100, 100, 100), QSize size = {200, 100}) {
        QImage image(size, QImage::Format_RGB32);
        image.fill(color);
        for (int y = 0; y < size.height() / 4; ++y)
            for (int x = size.width() / 4; x < size.width() / 2; ++x)
                image.setPixel(x, y, qRgb(255, 0, 0));
        return image.save(toQString(path(name))) ? toQString(path(name)) : QString();
    }

private slots:
    void initTestCase() {
        static const QTemporaryDir folder;
        qputenv("XDG_CONFIG_HOME", QFile::encodeName(folder.path()));
        test::prepareWindowTests();
    }

    void boxesAreDrawnOverTheOriginalAndFollowTheLimits() {
        ResultWindow window;
        QVERIFY(window.openAndSettle({writeDetector(), writeImage("a.png")}, {"ref"}, true));
        QCOMPARE(window.bars(), (QStringList{"cat", "dog"}));
        QCOMPARE(window.modes().currentIndex(), CentreView::Output);
        QCOMPARE(window.net().inputs().index(0).data(InputModel::ResultRole), "2 objects");
        const PictureView::Content& content = window.enlarged().content();
        const auto colorAt = [&](double x, double y) {
            return content.base.pixel(cellAt({x, y}, content.base.size()));
        };
        QCOMPARE(content.base.width(), 2 * content.base.height());
        QCOMPARE(colorAt(0.5, 0.3), vision::classColor(0));
        QCOMPARE(colorAt(0.5, 0.8), vision::classColor(1));
        QCOMPARE(content.readout({0.75, 0.75}), "y 75, x 150:  dog, 40.0%");

        auto* score = window.findChild<QDoubleSpinBox*>("minScore");
        QCOMPARE(score->value(), 0.25);
        QVERIFY(!window.findChild<QDoubleSpinBox*>("maxOverlap")->isVisible());
        score->setValue(0.5);
        QCOMPARE(window.bars(), QStringList{"cat"});
        QCOMPARE(colorAt(0.5, 0.8), qRgb(100, 100, 100));
        QCOMPARE(window.net().inputs().index(0).data(InputModel::ResultRole), "1 object");

        window.net().exportResults(toQString(path("out")), {.annotated = true});
        window.net().plan().save(toQString(path("plan.toml")));
        QVERIFY(window.settle());
        QCOMPARE(QImage(toQString(path("out/annotated/a.jpg"))).size(), QSize(200, 100));
        QCOMPARE(QByteArray(io::readFile(path("out/coco_results.json")).c_str()).count("bbox"), 1);
        QCOMPARE(openPlan(path("plan.toml")).settings.results.minScore, 0.5);
        window.net().undoStack().undo();
        QCOMPARE(window.bars(), (QStringList{"cat", "dog"}));
        QCOMPARE(score->value(), 0.25);

        QWidget* const inputs = window.findChild<QWidget*>("filmStrip");
        inputs->setFocus();
        window.net().pick(1);
        QCOMPARE(window.modes().currentIndex(), CentreView::Maps);
        QCOMPARE(window.focusWidget(), inputs);
    }

    void theTaskIsChosenAmongThoseThatFit() {
        ModelSketch sketch(1);
        const QString model = save(sketch, sketch.node("Relu", {sketch.input({1, 3, 32, 32})}));
        ResultWindow window;
        QVERIFY(window.openAndSettle({model, writeImage("a.png", qRgb(0, 0, 200), {32, 32})}, {"ref"}, true));
        QCOMPARE(window.modes().currentIndex(), CentreView::Maps);
        window.modes().setCurrentIndex(CentreView::Output);
        const auto* tasks = window.findChild<QComboBox*>("task");
        QCOMPARE(tasks->currentText(), "Raw (inferred)");
        QVERIFY(!static_cast<QStandardItemModel*>(tasks->model())->findItems("Boxes").at(0)->isEnabled());
        window.chooseTask(Task::Masks);
        QCOMPARE(window.bars(), (QStringList{"class 2", "class 0"}));
        QCOMPARE(window.find<BarList>().bars().at(1).fraction, 1.0 / 16);
        window.chooseTask(Task::Depth); // As a plan may.
        QVERIFY(window.settle());
        VERIFY_CONTAINS(window.enlarged().content().hint, "does not fit");
    }

    void tokensAndAttentionLieOverTheImage() {
        ModelSketch sketch(1);
        const std::string means = sketch.node("AveragePool", {sketch.input({1, 3, 32, 32})},
                                              {{"kernel_shape", Shape{8, 8}}, {"strides", Shape{8, 8}}});
        const std::string planes = sketch.node("Reshape", {means, sketch.integers({1, 3, 16})});
        const std::string patches = sketch.node("Transpose", {planes}, {{"perm", Shape{0, 2, 1}}});
        const std::string tokens =
            sketch.node("Concat", {sketch.floats({1, 1, 3}, {1, 0, 0}), patches}, {{"axis", Shape{1}}});
        const std::string scores =
            sketch.node("MatMul", {tokens, sketch.node("Transpose", {tokens}, {{"perm", Shape{0, 2, 1}}})});
        const std::string heads = sketch.node("Reshape", {scores, sketch.integers({1, 1, 17, 17})});
        const QString model = save(sketch, sketch.node("Softmax", {heads}));
        ResultWindow window;
        QVERIFY(window.openAndSettle({model, writeImage("a.png", qRgb(0, 0, 200), {32, 32})}, {"ref"}, true));
        window.modes().setCurrentIndex(CentreView::Channel);
        const PictureView::Content& content = window.enlarged().content();

        window.net().pick(3);
        QVERIFY(window.settle());
        QVERIFY(!content.base.isNull());
        QCOMPARE(content.readout({0.3, 0.1}), "channel 0, y 0, x 1:  255");
        QCOMPARE(window.shown().featureNote, "from 17×3, without the class token");

        window.net().pick(7);
        QVERIFY(window.settle());
        QCOMPARE(content.readout({0.3, 0.1}), "head 0, y 0, x 1:  1"); // The class token is red.
        QTest::mouseClick(&window.enlarged(), Qt::LeftButton);
        QCOMPARE(content.readout({0.3, 0.1}), "head 0, y 0, x 1:  0"); // That patch is one of 15 that are blue.
        QCOMPARE(content.readout({0.9, 0.9}), "head 0, y 3, x 3:  0.066667");
    }

    void mapsWithTheirChannelsLastAreTurned() {
        ModelSketch sketch(1);
        const std::string maps = sketch.conv(sketch.input({1, 3, 32, 32}), {12, 3, 4, 4}, {{"strides", Shape{4, 4}}});
        const QString model = save(sketch, sketch.node("Transpose", {maps}, {{"perm", Shape{0, 2, 3, 1}}}));
        ResultWindow window;
        QVERIFY(window.openAndSettle({model, writeImage("a.png")}, {"ref"}, true));
        const Tensor first = window.shown().features->tensor;
        window.net().pick(1);
        QVERIFY(window.settle());
        QCOMPARE(window.shown().featureNote, "from 8×8×12");
        QCOMPARE(window.shown().features->tensor.values, first.values);
    }

    void aClickGoesToTheNearestImage() {
        ModelSketch sketch(1);
        const QString model = save(sketch, sketch.node("GlobalAveragePool", {sketch.input({1, 3, 32, 32})}));
        ResultWindow window;
        QVERIFY(window.openAndSettle({model, writeImage("a.png", qRgb(0, 200, 0)), writeImage("b.png", qRgb(0, 0, 200)),
                                      writeImage("c.png", qRgb(200, 0, 0)), writeImage("d.png", qRgb(0, 50, 200))},
                                     {"ref"}));
        window.chooseTask(Task::Embedding);
        window.click("run");
        QCOMPARE(window.bars().at(0), "3 values");
        auto& strip = window.find<NearestStrip>();
        QVERIFY(strip.isVisible());
        QTest::mouseClick(&strip, Qt::LeftButton, {}, strip.cellRect(0).center());
        QVERIFY(window.settle());
        QCOMPARE(window.shown().result.name, "b.png");
    }

    void aCameraIsLiveAndStopKeepsItsResults() {
        if (qEnvironmentVariableIsEmpty("LAMINA_MOCK_CAMERA")) { // The driver must be there from the start.
            QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
            environment.insert("LD_PRELOAD", QCoreApplication::applicationDirPath() + "/mock_camera.so");
            environment.insert("ASAN_OPTIONS", environment.value("ASAN_OPTIONS") + ":verify_asan_link_order=0");
            environment.insert("LAMINA_MOCK_CAMERA", toQString(file("video7", "")));
            QProcess again;
            again.setProcessEnvironment(environment);
            again.start(QCoreApplication::applicationFilePath(), {"result_views", QTest::currentTestFunction()});
            QVERIFY(again.waitForFinished(5 * patienceMs));
            QVERIFY2(again.exitStatus() == QProcess::NormalExit && again.exitCode() == 0, again.readAll());
            return;
        }
        const std::filesystem::path camera = toPath(qEnvironmentVariable("LAMINA_MOCK_CAMERA"));
        const std::vector<io::CameraInfo> cameras = io::listCameras(camera.parent_path());
        QCOMPARE(cameras.size(), 1U);
        QCOMPARE(cameras[0].name, "Mock & Co");
        ResultWindow window;
        QVERIFY(window.openAndSettle({writeDetector(), writeImage("a.png")}, {"ref"}));
        QVERIFY(window.openAndSettle({toQString(camera)}));
        QCOMPARE(window.net().inputs().rowCount(), 1);

        window.net().exportResults(toQString(path("out")), {.annotated = true});
        QTRY_VERIFY_WITH_TIMEOUT(!window.shown().picture.image.isNull(), patienceMs);
        window.click("pause");
        io::FrameReader other(camera);
        while (other.advance() && other.index() < 50)
            QCoreApplication::processEvents();
        const std::size_t before = window.shown().result.part;
        window.click("step");
        QTRY_VERIFY_WITH_TIMEOUT(window.shown().result.part > before + 10, patienceMs); // Not the next, but the newest.
        window.click("stop");
        QVERIFY(window.reach(RunState::Stopped));
        QCOMPARE(window.bars(), (QStringList{"cat", "dog"}));
        QVERIFY(io::FrameReader(path("out/annotated/video7.mp4")).advance());
    }
};

LAMINA_WINDOW_SUITE(TestResultViews)
#include "test_result_views.moc"
