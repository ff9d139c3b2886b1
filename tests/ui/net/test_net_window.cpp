#include "core/io/file/files.h"
#include "core/io/net/onnx_writer.h"
#include "core/session/net/plan.h"
#include "core/session/samples.h"
#include "kernels/host/host.h"
#include "tests/ui/window_driver.h"
#include "ui/net/graph/layer_table.h"
#include "ui/net/graph/view.h"
#include "ui/net/inspect/centre_view.h"
#include "ui/net/inspect/charts.h"
#include "ui/net/inspect/mosaic_view.h"
#include "ui/net/inspect/picture_view.h"
#include "ui/net/workspace.h"
#include "ui/placement/timeline_view.h"
#include "ui/widgets/text.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QSpinBox>
#include <QTabBar>

using namespace lamina;
using namespace lamina::ui;
using test::patienceMs;

namespace {

QString sample(const char* name) {
    return toQString(samplesFolder() / "fashion" / name);
}

const QStringList fashion{sample("lenet.onnx"), sample("images")};

/// The window with a network open, and its item models under the tester.
struct NetWindow : test::WindowDriver {
    using WindowDriver::WindowDriver;

    [[nodiscard]] bool start(const QStringList& files, const QStringList& placeRules = {}, bool run = false) {
        if (!openAndSettle(files, placeRules, run) || !frame())
            return false;
        auto* layers = static_cast<QSortFilterProxyModel*>(find<LayerTable>().model());
        for (QAbstractItemModel* model : QList<QAbstractItemModel*>{&net().inputs(), layers, layers->sourceModel()})
            new QAbstractItemModelTester(model, model);
        return true;
    }

    [[nodiscard]] NetWorkspace& net() const { return static_cast<NetWorkspace&>(workspace()); }
    [[nodiscard]] const Inspection& shown() const { return net().viewer().inspection(); }
    [[nodiscard]] QListView& strip() const { return *findChild<QListView*>("filmStrip"); }
    [[nodiscard]] QString bestClass() const { return find<BarList>().bars().at(0).name; }

    void clickInput(int row) const {
        const QModelIndex index = strip().model()->index(row, 0);
        strip().scrollTo(index);
        QTest::mouseClick(strip().viewport(), Qt::LeftButton, {}, strip().visualRect(index).center());
    }

    void clickMode(CentreView::Mode mode) const {
        auto* tabs = findChild<QTabBar*>("viewModes");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(mode).center());
    }

    void type(const QString& field, const QString& text) const {
        auto* edit = findChild<QLineEdit*>(field);
        edit->selectAll();
        QTest::keyClicks(edit, text);
        QTest::keyClick(edit, Qt::Key_Return);
    }
};

net::Constant constant(Shape shape, std::vector<float> values) {
    return {net::ElementType::Float32, std::make_shared<Tensor>(Tensor{std::move(shape), std::move(values)})};
}

} // namespace

class TestNetWindow : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    QString write(const QString& name, const QByteArray& content) {
        QFile file(m_folder.filePath(name));
        QDir().mkpath(QFileInfo(file).path());
        return file.open(QIODevice::WriteOnly) && file.write(content) >= 0 ? file.fileName() : QString();
    }

    /// From a 1×3×8×8 `x` to `y`.
    QString writeModel(const QString& name, std::vector<net::ModelNode> nodes,
                       std::map<std::string, net::Constant> weights = {}) {
        io::writeOnnx({13,
                       {{"x", net::ElementType::Float32, {1, 3, 8, 8}}},
                       {{"y", net::ElementType::Float32, {}, false}},
                       std::move(weights),
                       std::move(nodes)},
                      toPath(m_folder.filePath(name)));
        return m_folder.filePath(name);
    }

    /// A folder with a convolution of any size.
    QString writeOpenModel(const QString& name) {
        QDir().mkpath(m_folder.filePath(name));
        io::writeOnnx({13,
                       {{"x", net::ElementType::Float32, {1, 3, -1, -1}}},
                       {{"y", net::ElementType::Float32, {}, false}},
                       {{"w", constant({1, 3, 1, 1}, {1, 1, 1})}},
                       {{"conv", "Conv", {"x", "w"}, {"y"}}}},
                      toPath(m_folder.filePath(name + "/model.onnx")));
        return m_folder.filePath(name);
    }

    /// 8×8: red 200 in the two left columns, green 100 in the rest.
    QString writeFlag() {
        QImage image(8, 8, QImage::Format_RGB32);
        for (int pixel = 0; pixel < 64; ++pixel)
            image.setPixel(pixel % 8, pixel / 8, pixel % 8 < 2 ? qRgb(200, 0, 0) : qRgb(0, 100, 0));
        return image.save(m_folder.filePath("flag.png")) ? m_folder.filePath("flag.png") : QString();
    }

    /// Channel 0 is red, channel 1 is green, and the others are dead.
    QString writeColorPicker() {
        return writeModel("picker.onnx", {{"conv", "Conv", {"x", "w"}, {"c"}}, {"relu", "Relu", {"c"}, {"y"}}},
                          {{"w", constant({4, 3, 1, 1}, {1, 0, 0, 0, 1, 0, -1, -1, 0, 0, 0, 1})}});
    }

private slots:
    void initTestCase() {
        qputenv("XDG_CACHE_HOME", QFile::encodeName(m_folder.filePath("cache")));
        qputenv("XDG_CONFIG_HOME", QFile::encodeName(m_folder.filePath("config")));
        test::prepareWindowTests();
    }
    void init() { QSettings().clear(); }

    void wholeJob_data() {
        QTest::addColumn<QString>("device");
        for (const char* device : {"cpu", "cuda:0"})
            QTest::newRow(device) << device;
    }
    void wholeJob() {
        QFETCH(QString, device);
        REQUIRE_DEVICE(device);
        NetWindow window;
        QVERIFY(window.start(fashion, {"ref"}));
        QVERIFY(!window.shown().input.isNull());
        QVERIFY(!window.shown().features);
        window.dragLayer(0, device);
        QVERIFY(window.rules().startsWith(device + "=1 ref=2-"));

        window.click("repeat");
        window.click("run");
        QTRY_VERIFY_WITH_TIMEOUT(window.shown().features, patienceMs);
        const std::size_t firstItem = window.shown().result.item;
        QTRY_VERIFY_WITH_TIMEOUT(window.shown().result.item != firstItem, patienceMs);
        QTRY_VERIFY(window.workspace().costOf(0).seconds > 0);
        QCOMPARE(window.workspace().costs().front().device, device.toStdString());
        QVERIFY(!window.frame()->timeline().spans().empty());

        // The frame for another layer comes after all that the run had in flight.
        window.click("pause");
        window.clickLayer(2);
        QTRY_COMPARE_WITH_TIMEOUT(window.shown().layer, 2U, patienceMs);
        window.clickLayer(3);
        QTRY_COMPARE_WITH_TIMEOUT(window.shown().layer, 3U, patienceMs);
        const std::size_t next = (window.shown().result.item + 1) % window.net().setup().inputs->files.size();
        window.clickInput(static_cast<int>(next + 5) % 20);
        window.click("step");
        QTRY_VERIFY_WITH_TIMEOUT(window.net().viewer().following() && window.shown().result.item == next, patienceMs);
        QCOMPARE(window.strip().currentIndex().row(), static_cast<int>(next));
        window.click("stop");
        QVERIFY(window.reach(RunState::Stopped));

        window.click("repeat");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished) && window.settle());
        QCOMPARE(window.shown().result.name, "30-bag.png");
        QCOMPARE(window.bestClass().toLower(), "bag");

        window.clickLayer(0);
        window.clickInput(2);
        QVERIFY(window.settle());
        QCOMPARE(window.bestClass().toLower(), "trouser");
        const Shape& shape = window.net().model()->layers[0].shape;
        QCOMPARE(window.find<MosaicView>().sheet()->tensor.shape, Shape(shape.begin() + 1, shape.end()));
        QCOMPARE(window.messages().text(), "");

        window.click("repeat");
        window.click("run");
        window.dragLayer(1, device); // A repeating run starts again with the new placement.
        QTRY_VERIFY_WITH_TIMEOUT(window.workspace().longestSeconds() > 0, patienceMs);
        QCOMPARE(window.workspace().costs().at(1).device, device.toStdString());
        QCOMPARE(window.runs().state(), RunState::Running);
        QVERIFY(window.close());
    }

    void aRestartGoesOnMeasuring() {
        NetWindow window;
        QVERIFY(window.start(fashion, {"ref"}));
        window.click("measure");
        QTest::keyClick(&window, Qt::Key_R, Qt::ControlModifier);
        QVERIFY(window.runs().live() && !window.net().job());
        window.click("stop");
        QVERIFY(window.reach(RunState::Stopped));
        QTest::keyClick(&window, Qt::Key_R, Qt::ControlModifier);
        QVERIFY(window.net().job());
    }

    void sampleCardRuns() {
        NetWindow window;
        QTest::mouseClick(window.findChild<QAbstractButton*>("sample"), Qt::LeftButton);
        QVERIFY(window.reach(RunState::Finished) && window.settle());
        QCOMPARE(window.net().inputs().index(2).data(InputModel::ResultRole).toString().toLower(), "trouser");
    }

    void imagesMayComeFirstAndBadOnesAreMarked() {
        write("mixed/2.png", "not a picture");
        QVERIFY(QFile::copy(sample("images/02-trouser.png"), m_folder.filePath("mixed/1.png")));
        QVERIFY(QFile::copy(sample("images/30-bag.png"), m_folder.filePath("mixed/3.png")));
        NetWindow window;
        QVERIFY(window.start({m_folder.filePath("mixed")}));
        window.click("run");
        VERIFY_CONTAINS(window.messages().text(), "no model");
        window.drop(fashion[0]);
        QVERIFY(window.settle());
        window.net().exportResults(m_folder.filePath("out"));
        QVERIFY(window.reach(RunState::Finished) && window.settle());
        VERIFY_CONTAINS(window.messages().text(), "1 input could not be read");
        const InputModel& inputs = window.net().inputs();
        VERIFY_CONTAINS(inputs.index(1).data(InputModel::ErrorRole).toString(), "2.png");
        QCOMPARE(inputs.index(2).data(InputModel::ResultRole).toString().toLower(), "bag");
        QCOMPARE(QDir(m_folder.filePath("out")).entryList(QDir::Files), (QStringList{"output_0.npy", "results.csv"}));

        window.click("nextFailure");
        QVERIFY(window.settle());
        VERIFY_CONTAINS(window.find<BarList>().hint(), "2.png");
        window.click("removeInputs");
        QCOMPARE(inputs.rowCount(), 2);
        window.click("undo");
        QCOMPARE(inputs.rowCount(), 3);
    }

    void imagesDroppedWhileTheModelLoadsJoinIt() {
        NetWindow window;
        window.drop(fashion[0]);
        window.drop(fashion[1]);
        QVERIFY(window.settle());
        QCOMPARE(window.workspace().files(), fashion);
    }

    void badFileAndAbsentDeviceAreExplained() {
        NetWindow window;
        QVERIFY(window.start(fashion, {"cuda:77"}, true));
        VERIFY_CONTAINS(window.messages().text(), "There is no device \"cuda:77\"");
        QCOMPARE(window.outcome(), Outcome::BadInput);
        QVERIFY(window.openAndSettle({write("broken.onnx", "not a model")}));
        VERIFY_CONTAINS(window.messages().text(), "broken.onnx");
        QCOMPARE(window.workspace().title(), "lenet.onnx");
        QTest::mouseDClick(window.board().viewport(), Qt::LeftButton, {}, window.board().chipRect(0).center());
        window.dragLayer(0, "cpu");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished));
        QCOMPARE(window.messages().text(), "");
    }

    void unsupportedModelOpensForViewing() {
        NetWindow window;
        QVERIFY(
            window.start({writeModel("odd.onnx", {{"a", "Relu", {"x"}, {"a"}}, {"b", "acme.Frobnicate", {"a"}, {"y"}}}),
                          writeFlag()}));
        VERIFY_CONTAINS(window.messages().text(), "Frobnicate");
        QCOMPARE(window.find<LayerTable>().model()->index(1, LayerTable::Output).data().toString(), "not supported");
        emit window.net().panelRequested("layers");
        window.resize(1000, 700);
        QVERIFY(window.settle());
        QVERIFY(window.find<LayerTable>().columnWidth(LayerTable::Name) >= 7 * window.fontMetrics().height());
        window.click("run");
        QCOMPARE(window.outcome(), Outcome::BadInput);
    }

    void mapsFiltersAndMaskShowTheRightValues() {
        NetWindow window;
        QVERIFY(window.start({writeColorPicker(), writeFlag()}, {"ref"}, true));
        window.clickLayer(1);
        QVERIFY(window.settle());
        auto& mosaic = window.find<MosaicView>();
        const auto readoutAt = [&](int tile, double across, double down) {
            const QRectF area = mosaic.tileRect(tile);
            const QPointF place = area.topLeft() + QPointF(area.width() * across, area.height() * down);
            QMouseEvent move(QEvent::MouseMove, place, place, Qt::NoButton, {}, {});
            QApplication::sendEvent(&mosaic, &move);
            return window.findChild<QLabel*>("readout")->text();
        };
        QCOMPARE(readoutAt(0, 0.2, 0.9), "channel 0, y 7, x 1:  200");
        QCOMPARE(readoutAt(1, 0.7, 0.3), "channel 1, y 2, x 5:  100");
        const QRectF red = mosaic.tileRect(0);
        const QImage screen = mosaic.grab().toImage();
        QCOMPARE(screen.pixel(qRound(red.left() + red.width() / 8), qRound(red.center().y())),
                 ColorMap::sequential().at(1));
        QCOMPARE(screen.pixel(red.center().toPoint()), ColorMap::sequential().at(0));
        // 16 values of 200 and 48 of 100, among 256.
        QCOMPARE(window.find<HistogramView>().lines(), (QStringList{"mean 31.3, σ 58.3", "75% zero, 2 of 4 dead"}));
        QTest::keyClick(&mosaic, Qt::Key_Plus);
        QVERIFY(mosaic.tileRect(0).width() > 1.4 * red.width());

        const PictureView::Content& enlarged = window.findChild<PictureView*>("enlargedPicture")->content();
        QTest::keyClick(&mosaic, Qt::Key_Right);
        QTest::keyClick(&mosaic, Qt::Key_Return);
        QCOMPARE(enlarged.readout({0.9, 0.1}), "channel 1, y 0, x 7:  100");
        QTest::keyClick(window.focusWidget(), Qt::Key_Left);
        QCOMPARE(enlarged.readout({0.1, 0.1}), "channel 0, y 0, x 0:  200");
        window.clickMode(CentreView::Output);
        QVERIFY(window.settle());
        QCOMPARE(enlarged.readout({0.1, 0.1}), "y 0, x 0:  class 0");
        QCOMPARE(window.bestClass(), "class 1");
        QCOMPARE(window.find<BarList>().bars().at(0).fraction, 0.75);

        window.clickMode(CentreView::Filters);
        window.clickLayer(0);
        QVERIFY(window.settle());
        QCOMPARE(readoutAt(2, 0.5, 0.5), "filter 2:  -1  -1  0");
    }

    void imageOutputsShowInEitherLayout() {
        for (const bool last : {false, true}) {
            const std::vector<std::int64_t> order = last ? Shape{0, 2, 3, 1} : Shape{0, 1, 2, 3};
            NetWindow window;
            QVERIFY(window.start(
                {writeModel("same.onnx", {{"t", "Transpose", {"x"}, {"y"}, {{"perm", order}}}}), writeFlag()}, {"ref"},
                true));
            QCOMPARE(window.findChild<PictureView*>("outputPicture")->content().base,
                     QImage(writeFlag()).convertToFormat(QImage::Format_RGB32));
        }
    }

    void preprocessingEditsApplyAtOnceAndUndo() {
        NetWindow window;
        QVERIFY(window.start({writeColorPicker(), writeFlag()}, {"ref"}, true));
        const auto firstValue = [&] { return window.settle() ? window.shown().features->tensor.values.front() : NAN; };
        QCOMPARE(firstValue(), 200);
        window.type("scale", "1/4");
        window.type("mean of red", "0,5");
        QCOMPARE(firstValue(), 49.5);
        window.type("std of red", "0");
        VERIFY_CONTAINS(window.messages().text(), "other than zero");
        QTest::keyClick(window.findChild<QComboBox*>("order"), Qt::Key_Down);
        QCOMPARE(firstValue(), 0);
        window.click("undo");
        window.click("undo");
        QCOMPARE(firstValue(), 50);
        QCOMPARE(window.findChild<QLineEdit*>("mean of red")->text(), "0");
    }

    void modelFolderShowsTheShapesOfItsInputs() {
        const QString folder = writeOpenModel("folder");
        write("folder/preprocessor_config.json", R"({"image_processor_type": "DetrImageProcessor", "size": 10})");
        QImage wide(40, 20, QImage::Format_RGB32);
        wide.fill(Qt::white);
        QVERIFY(wide.save(folder + ".png"));
        NetWindow window(test::kindsWithoutSamples());
        window.drop(folder);
        QVERIFY(window.settle() && window.frame());
        const auto shape = [&] { return window.settle() ? window.net().model()->layers.at(0).shape : Shape(); };
        QCOMPARE(shape(), (Shape{1, 1, 10, 10}));
        QVERIFY(window.openAndSettle({folder + ".png"}));
        QCOMPARE(shape(), (Shape{1, 1, 10, 20}));
        QVERIFY(!window.findChild<QWidget*>("preprocessingQuestion")->isVisible());
        window.type("size", "6x4");
        QCOMPARE(shape(), (Shape{1, 1, 4, 6}));
        VERIFY_CONTAINS(window.net().layers().at(0).detail, "4×6");
        QCOMPARE(window.shown().input.size(), QSize(6, 4));
        window.type("size", "big");
        VERIFY_CONTAINS(window.messages().text(), "640x480");
        window.click("undo");
        QCOMPARE(shape(), (Shape{1, 1, 10, 20}));
    }

    void asksOnceForPreprocessingThatNothingStates() {
        const QStringList files{writeOpenModel("silent"), writeFlag()};
        for (const bool asked : {true, false}) {
            NetWindow window(test::kindsWithoutSamples());
            QVERIFY(window.start(files, {"ref"}, true));
            const auto* question = window.findChild<QWidget*>("preprocessingQuestion");
            QCOMPARE(question->isVisible(), asked);
            if (asked)
                QTest::mouseClick(window.findChild<QPushButton*>("usePreset"), Qt::LeftButton);
            QVERIFY(window.settle() && !question->isVisible());
            QCOMPARE(window.net().setup().preprocessing.mean[0], 0.485f);
        }
    }

    void labelsFileNamesTheClasses() {
        NetWindow window;
        QVERIFY(window.start(fashion, {}, true));
        QVERIFY(window.openAndSettle({write("names.txt", "a\nb\nc\nd\ne\nf\ng\nh\n<b>Tasche</b>\nj\n")}));
        QCOMPARE(window.bestClass(), "<b>Tasche</b>");
        QVERIFY(window.openAndSettle({write("short.txt", "a\nb\nc\n")}));
        VERIFY_CONTAINS(window.messages().text(), "short.txt");
        window.click("undo");
        QCOMPARE(window.bestClass().toLower(), "bag");
    }

    void planKeepsEverySettingAndGuardsEdits() {
        const QString plan = m_folder.filePath("my plan.toml");
        NetSettings saved;
        {
            NetWindow window;
            QVERIFY(window.start(fashion + QStringList{write("letters.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n")}));
            window.dragLayer(4, "ref");
            window.type("mean of green", "0.125");
            QTest::keyClick(window.findChild<QComboBox*>("layout"), Qt::Key_Down);
            QTest::keyClick(window.findChild<QSpinBox*>("batch"), Qt::Key_Up);
            saved = window.net().settings();
            window.net().plan().save(plan);
            QVERIFY(window.settle());
            QCOMPARE(window.workspace().title(), "my plan.toml");
        }
        io::writeFile(toPath(plan), "# For the lab\n" + io::readFile(toPath(plan)));
        QCOMPARE(test::runCli({"net", "run", plan, fashion[1]}).status, 0);

        NetWindow window;
        QTest::mouseClick(window.findChild<QAbstractButton*>("recent"), Qt::LeftButton);
        QVERIFY(window.settle());
        const NetSettings opened = window.net().settings();
        QCOMPARE(window.rules(), "ref=5");
        QCOMPARE(opened.batch, 2);
        QCOMPARE(opened.preprocessing.channelAxis, ChannelAxis::First);
        QVERIFY(opened.preprocessing == saved.preprocessing && opened.labels == saved.labels &&
                opened.inputs == saved.inputs);

        window.dragLayer(5, "ref");
        QCOMPARE(window.windowTitle(), "*my plan.toml – Lamina");
        const auto answer = [](QMessageBox::StandardButton button) {
            QTimer::singleShot(
                0, [=] { qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(button)->click(); });
        };
        answer(QMessageBox::Cancel);
        QVERIFY(window.openAndSettle({fashion[0]}));
        QCOMPARE(window.rules(), "ref=5-6");
        answer(QMessageBox::Save);
        QVERIFY(window.close());
        QCOMPARE(formatPlacement(openPlan(toPath(plan)).settings.placement), std::vector<std::string>{"ref=5-6"});
        QVERIFY(io::readFile(toPath(plan)).starts_with("# For the lab\n"));
    }

    void anyFrameOfAVideoCanBeInspected() {
        QByteArray video = "YUV4MPEG2 W8 H8 F25:1 Ip A1:1 C444\n"; // Grey frames, each brighter than the last.
        for (int frame = 0; frame < 6; ++frame)
            video += "FRAME\n" + QByteArray(64, static_cast<char>(16 + 20 * frame)) + QByteArray(128, '\x80');
        NetWindow window;
        QVERIFY(window.start({writeColorPicker(), write("ramp.avi", video)}, {"ref"}, true));
        QCOMPARE(window.net().inputs().index(0).data(InputModel::ResultRole).toString(), "6 frames");
        QTest::keyClick(window.findChild<QSlider*>("videoFrames"), Qt::Key_Left);
        QVERIFY(window.settle());
        QCOMPARE(window.shown().result.part, 4U);
        QVERIFY(std::abs(window.shown().features->tensor.values.front() - 80 * 255.0 / 219) < 3);
    }

    void damagedFramesAreMarkedAndFound() {
        QByteArray pages; // The second and fourth are brighter than their maxval allows.
        for (const char grey : {20, 120, 60, 120, 100})
            pages += "P5 8 8 100\n" + QByteArray(64, grey);
        NetWindow window;
        QVERIFY(window.start({writeColorPicker(), write("stack.pgm", pages)}, {"ref"}, true));
        QCOMPARE(window.net().inputs().index(0).data(InputModel::ResultRole).toString(), "2 of 5 bad");
        VERIFY_CONTAINS(window.messages().text(), "2 inputs could not be read");
        for (const std::size_t part : {1, 3, 1}) {
            window.click("nextFailure");
            QVERIFY(window.settle());
            VERIFY_CONTAINS(window.shown().result.error.c_str(), QString("stack.pgm [%1] is damaged").arg(part));
            QVERIFY(window.shown().input.isNull());
        }
        QTest::keyClick(window.findChild<QSlider*>("videoFrames"), Qt::Key_Right);
        QVERIFY(window.settle());
        QCOMPARE(window.shown().result.name, "stack.pgm [2]");
        QCOMPARE(window.shown().features->tensor.values.front(), 153.0f);
        QCOMPARE(window.net().inputs().index(0).data(InputModel::ResultRole).toString(), "2 of 5 bad");
    }

    void deepGraphIsLaidOutAndNavigable() {
        std::vector<net::ModelNode> nodes;
        std::string trunk = "x";
        for (int block = 0; block < 75; ++block) {
            const std::string name = "block" + std::to_string(block);
            const std::string sum = block == 74 ? "y" : name + "/sum";
            nodes.push_back({name + "/a", "Relu", {trunk}, {name + "/a"}});
            nodes.push_back({name + "/b", "Tanh", {name + "/a"}, {name + "/b"}});
            nodes.push_back({name + "/c", "Sigmoid", {trunk}, {name + "/c"}});
            nodes.push_back({name + "/sum", "Sum", {name + "/b", name + "/c", trunk}, {sum}});
            trunk = sum;
        }
        NetWindow window;
        QVERIFY(window.start({writeModel("deep.onnx", nodes)}));
        const GraphLayout layout = layOutGraph(window.net().model()->layers, 1, Outline(flatTree(300)), {{100, 30}});
        QCOMPARE(layout.edges.size(), 75U * 6);
        QVERIFY(layout.bounds.width() < 300);
        for (const QRectF& node : layout.nodes) {
            QCOMPARE(std::ranges::count_if(layout.nodes, [&](const QRectF& other) { return other.intersects(node); }),
                     1);
            for (const GraphLayout::Edge& edge : layout.edges)
                for (const QPointF point : edge.route.mid(1, edge.route.size() - 2))
                    QVERIFY(!node.contains(point) || node == layout.nodes[edge.from]);
        }

        auto& graph = window.find<GraphView>();
        QTest::keyClick(&window, Qt::Key_F, Qt::ControlModifier);
        QTest::keyClicks(window.focusWidget(), "BLOCK60/");
        QTest::keyClick(window.focusWidget(), Qt::Key_Return);
        QCOMPARE(window.workspace().currentLayer(), 241U);
        QVERIFY(QRectF(graph.rect()).contains(graph.nodeRect(241)));
        QTest::keyClick(&graph, Qt::Key_Down);
        QCOMPARE(window.find<LayerTable>().currentIndex().siblingAtColumn(LayerTable::Number).data(), "244");
        QTest::mouseClick(&graph, Qt::LeftButton, {}, graph.nodeRect(241).center().toPoint());
        QCOMPARE(window.workspace().selection(), LayerSet{241});
        QTest::keyClick(&graph, Qt::Key_F);
        QVERIFY(QRectF(graph.rect()).contains(graph.nodeRect(0) | graph.nodeRect(299)));
    }

    void thousandsOfImagesLoadOnlyWhatShows() {
        QVERIFY(QDir().mkpath(m_folder.filePath("many")));
        for (int index = 0; index < 3000; ++index)
            QVERIFY(QFile::link(sample("images/30-bag.png"), m_folder.filePath(QString("many/%1.png").arg(index))));
        NetWindow window;
        QVERIFY(window.openAndSettle({fashion[0], m_folder.filePath("many")}));
        const InputModel& inputs = window.net().inputs();
        QCOMPARE(inputs.rowCount(), 3000);
        QVERIFY(inputs.index(1500).data(Qt::DecorationRole).isNull());
        window.clickInput(2999);
        QTRY_VERIFY(!inputs.index(2999).data(Qt::DecorationRole).isNull());
        QTRY_COMPARE(window.shown().result.name, "2999.png");
    }

    void galleryAsksBeforeItConverts() {
        const QString folder = QFileInfo(write("checkpoint/config.json", "{}")).path();
        const NetWindow window(test::kindsWithoutSamples());
        const test::Answerer answerer("Cancel");
        window.type("galleryName", folder);
        QTRY_COMPARE(answerer.questions.size(), 1);
        VERIFY_CONTAINS(answerer.questions.front(), "Convert it");
    }

    void galleryOpensACachedModelAndExplainsABadName() {
        const std::filesystem::path cached = cacheFolder() / "models" / "timm" / "resnet18.a1_in1k.onnx";
        std::filesystem::create_directories(cached.parent_path());
        std::filesystem::copy_file(toPath(fashion[0]), cached);
        NetWindow window;
        window.type("galleryName", "not a name");
        QTRY_VERIFY(window.findChild<QLabel*>("galleryStatus")->text().contains("owner/model"));
        auto* button = window.findChild<QPushButton*>("timm/resnet18.a1_in1k");
        QCOMPARE(button->text(), "Open");
        QTest::mouseClick(button, Qt::LeftButton);
        QTRY_VERIFY(window.frame());
        QCOMPARE(window.net().model()->file, cached);
    }

    void programReportsItsRunUnderADecimalComma() {
        // Made here, so that the test does not depend on which locales are installed.
        QCOMPARE(QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", m_folder.filePath("de_DE.UTF-8")}), 0);
        qputenv("LOCPATH", QFile::encodeName(m_folder.path()));
        QVERIFY(std::setlocale(LC_ALL, "de_DE.UTF-8"));
        QLocale::setDefault(QLocale::German);
        prepareApplication();
        {
            NetWindow window;
            QVERIFY(window.start(fashion, {}, true));
            QCOMPARE(window.bestClass().toLower(), "bag");
            QCOMPARE(std::to_string(0.5), "0.500000");
            window.type("scale", "0.25");
            QCOMPARE(window.findChild<QLineEdit*>("scale")->text(), "0.25");
        }
        std::setlocale(LC_ALL, "C.UTF-8");

        const QStringList arguments = fashion + QStringList{"--run", "--screenshot", m_folder.filePath("shot.png")};
        const QString program = toQString(programFolder() / "lamina");
        QCOMPARE(QProcess::execute("env", QStringList{"LC_ALL=de_DE.UTF-8", program} + arguments), 0);
        QVERIFY(!QImage(m_folder.filePath("shot.png")).isNull());
        QCOMPARE(QProcess::execute(program, arguments + QStringList{"--place", "cuda:77"}), 2);
        QCOMPARE(QProcess::execute(program, arguments + QStringList{"--place", "cpu=999"}), 2);
    }
};

LAMINA_WINDOW_SUITE(TestNetWindow)
#include "test_net_window.moc"
