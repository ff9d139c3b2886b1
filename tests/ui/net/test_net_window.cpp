#include "core/io/file/files.h"
#include "core/session/net/plan.h"
#include "kernels/host/host.h"
#include "tests/ui/net/net_window.h"
#include "ui/net/graph/view.h"
#include "ui/net/inspect/mosaic_view.h"
#include "ui/net/inspect/picture_view.h"
#include "ui/placement/timeline_view.h"

#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>
#include <QSpinBox>

using namespace lamina;
using namespace lamina::test;
using namespace lamina::ui;

class TestNetWindow : public QObject, NetFiles {
    Q_OBJECT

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
        NetWindow window(workspaceKinds());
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
