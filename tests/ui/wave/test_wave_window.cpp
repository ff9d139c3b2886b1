#include "core/io/file/files.h"
#include "core/io/scenario/file.h"
#include "core/session/samples.h"
#include "tests/ui/wave/wave_window.h"
#include "ui/wave/map/strip_marks.h"
#include "ui/wave/results/gauge_plots.h"

#include <QPointer>

using namespace lamina;
using namespace lamina::ui;
using test::WaveWindow;

class TestWaveWindow : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    QString write(const QString& name, const std::string& content) const {
        io::writeFile(m_folder.filePath(name).toStdString(), content);
        return m_folder.filePath(name);
    }

    /// The Tohoku sample, cut down to two hours near Japan, which leaves two of its buoys outside.
    QString smallScenario() const {
        wave::Scenario scenario = io::readScenario(samplesFolder() / "tsunami/tohoku2011.toml");
        scenario.durationSeconds = 7200;
        scenario.layers[0].bathymetry.extent = {138, 155, 32, 45};
        scenario.gauges[0].observed = write("buoy.txt", "0 0\n1800 1.5\n3600 0\n").toStdString();
        io::writeScenario(m_folder.filePath("small.toml").toStdString(), scenario);
        return m_folder.filePath("small.toml");
    }

    /// Four degrees of sea, 3000 m deep, with a coast in the west.
    QString bareRelief() const {
        std::string text = "ncols 81\nnrows 81\nxllcenter 10\nyllcenter 30\ncellsize 0.05\n";
        for (int cell = 0; cell < 81 * 81; ++cell)
            text += cell % 81 < 10 ? "200\n" : "-3000\n";
        return write("bay.asc", text);
    }

private slots:
    void initTestCase() {
        test::prepareWindowTests();
        QLocale::setDefault(QLocale::German);
    }

    void runsStopsAndClosesInMidRun_data() {
        QTest::addColumn<QString>("id");
        for (const QString& id : test::deviceIds())
            QTest::newRow(qPrintable(id)) << id;
    }
    void runsStopsAndClosesInMidRun() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        WaveWindow window;
        QVERIFY(window.openAndSettle({smallScenario()}, {"cpu:0"}));
        QCOMPARE(window.problems(), QStringList(2, "gauge_outside"));
        window.dragLayer(0, id);
        QCOMPARE(window.rules(), id);

        window.choose("playback", "2 min / s");
        window.click("run");
        QVERIFY(window.passes(0));
        const QImage early = window.map().grab().toImage().copy(QRect(window.at({142, 40}), window.at({146, 36})));
        QVERIFY(window.passes(window.map().seconds() + 30));
        QVERIFY(window.map().grab().toImage().copy(QRect(window.at({142, 40}), window.at({146, 36}))) != early);
        window.click("stop");
        QVERIFY(window.reach(RunState::Stopped));
        QVERIFY(window.map().seconds() < 7200);
        QCOMPARE(window.workspace().costs().at(0).device, id.toStdString());

        window.choose("playback", "Fastest");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished));
        QCOMPARE(window.map().seconds(), 7200.0);
        const std::vector<float>& buoy = window.find<GaugePlots>().readings(0);
        QCOMPARE(std::ssize(buoy), openScenario(smallScenario().toStdString())->steps + 1);
        QVERIFY(std::abs(std::ranges::max(buoy) / 1.87 - 1) < 0.3); // What DART 21418 measured.

        window.choose("playback", "10 s / s");
        window.click("run");
        QVERIFY(window.passes(0));
        QCOMPARE(window.runs().state(), RunState::Running);
        QVERIFY(window.close());
    }

    void splitsALayerOverTwoLanes() {
        REQUIRE_DEVICE("cpu:1");
        WaveWindow window;
        QVERIFY(window.openAndSettle({smallScenario()}, {"cpu:0"}));
        QTRY_VERIFY_WITH_TIMEOUT(window.workspace().predictor() != nullptr, 120'000);
        const auto marks = [&] { return window.findChild<StripMarks*>()->marks(window.tool().scene().viewport); };
        QVERIFY(marks().empty());

        window.dragLayer(0, "cpu:1", Qt::ControlModifier);
        QCOMPARE(window.workspace().placement()[0].devices, (std::vector<std::string>{"cpu:0", "cpu:1"}));
        const std::vector<StripMarks::Mark> strips = marks();
        QCOMPARE(std::ssize(strips), 2);
        QVERIFY(strips[0].label.startsWith("cpu:0") && strips[1].label.startsWith("cpu:1"));
        QCOMPARE(strips[0].box.top(), strips[1].box.bottom());
        const MapScene scene = window.tool().scene();
        QCOMPARE((strips[0].box | strips[1].box).toRect(), scene.box(scene.layerExtent(0).value()).toRect());

        window.choose("playback", "Fastest");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished));
        QVERIFY(std::abs(std::ranges::max(window.find<GaugePlots>().readings(0)) / 1.87 - 1) < 0.3);
        QCOMPARE(std::ssize(window.workspace().measured()->strips), 2);
    }

    void stepsAndShowsEachField() {
        WaveWindow window;
        QVERIFY(window.openAndSettle({smallScenario()}));
        window.click("step");
        QVERIFY(window.passes(0));
        const double paused = window.map().seconds();
        VERIFY_CONTAINS(window.map().readOut(window.at({143.5, 38.4})), "sea level +");
        window.choose("field", "Arrival time");
        QTRY_VERIFY(window.map().readOut(window.at({143.5, 38.4})).contains("arrives at"));
        QVERIFY(window.map().readOut(window.at({154, 33})).endsWith("m deep"));
        window.choose("field", "Maximum height");
        QTRY_VERIFY(window.map().readOut(window.at({154, 33})).contains("highest 0.0"));
        QCOMPARE(window.map().seconds(), paused);
        window.click("step");
        QVERIFY(window.passes(paused));
    }

    void pansAndZoomsAboutTheCursor() {
        WaveWindow window;
        QVERIFY(window.openAndSettle({smallScenario()}));
        MapView& map = window.map();
        const MapViewport whole = map.viewport();
        const QPoint point = window.at({143, 38});
        QWheelEvent wheel(point, map.mapToGlobal(point), {}, {0, 720}, {}, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&map, &wheel);
        QVERIFY(map.viewport().pixelsPerDegree > 3 * whole.pixelsPerDegree);
        QVERIFY((window.at({143, 38}) - point).manhattanLength() <= 4);
        QVERIFY(map.viewport().window().view(map.model()->grid()).window.size() < 205 * 157 / 4);

        const QPoint before = window.at({143, 38});
        const QPoint open = window.at({142, 37.5});
        QVERIFY(window.drag(open, open + QPoint(50, -20)));
        QCOMPARE(window.at({143, 38}), before + QPoint(50, -20));
        window.click("fit");
        QVERIFY(map.viewport() == whole);
    }

    void bareReliefBecomesARun() {
        WaveWindow window;
        QVERIFY(window.openAndSettle({bareRelief()}));
        window.click("run");
        VERIFY_CONTAINS(window.messageText(), "no source");
        QVERIFY(window.settle());
        window.click("addFault");
        window.clickMap({12, 32});
        QVERIFY(window.settle());
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        window.enter("Dip", "120");
        VERIFY_CONTAINS(window.messageText(), "Dip must be a number from 0 to 90");
        window.enter("Dip", "12,5");
        QCOMPARE(window.wave().scenario().source.faults.at(0).dip, 12.5);
        window.workspace().undoStack().undo();
        QCOMPARE(window.findChild<QLineEdit*>("Dip")->text(), "15");

        QVERIFY(window.settle());
        window.click("addGauge");
        window.clickMap({13.5, 32});
        QVERIFY(window.settle());
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        window.choose("playback", "Fastest");
        window.type("Name", "<b>Pier"); // Run takes it, though it was never entered.
        window.click("run");
        QVERIFY(window.reach(RunState::Finished));
        QVERIFY(std::ranges::max(window.find<GaugePlots>().readings(0)) > 0.01);

        window.wave().saveResults(m_folder.filePath("kept"));
        QVERIFY(window.settle());
        QVERIFY(window.wave().saveScenario(m_folder.filePath("bay.toml")));
        QCOMPARE(test::runCli({"wave", "run", m_folder.filePath("bay.toml"), "--out", m_folder.filePath("cli")}).status,
                 0);
        const auto content = [&](const QString& name) { return io::readFile(m_folder.filePath(name).toStdString()); };
        QVERIFY(content("kept/gauges.csv").starts_with("time_s,<b>Pier\n"));
        for (const QString name : {"gauges.csv", "ocean/max_height.tif", "ocean/arrival_s.tif"})
            QVERIFY(content("kept/" + name) == content("cli/" + name));
    }

    void addsANestThatFloods() {
        // A plain that rises from the shore at 10.5°E by 1 in 2000.
        std::string relief = "ncols 81\nnrows 41\nxllcenter 10.2\nyllcenter 30\ncellsize 0.01\n";
        for (int cell = 0; cell < 81 * 41; ++cell)
            relief += std::to_string((30 - cell % 81) * (cell % 81 < 30 ? 0.5 : 8)) + "\n";
        write("plain.asc", relief);
        write("surge.txt", "0 0\n600 3\n2400 3\n");
        WaveWindow window;
        QVERIFY(window.openAndSettle(
            {write("plain.toml", "duration_s = 2400\n[source.wave_maker]\nside = 'east'\nseries = 'surge.txt'\n"
                                 "[[layer]]\nbathymetry = 'plain.asc'\n")}));
        window.click("addNest");
        window.clickMap({10.5, 30.2});
        QVERIFY(window.settle());
        QCOMPARE(window.workspace().layers().size(), 2U);
        QCOMPARE(window.workspace().currentLayer(), 1U);
        QVERIFY(window.workspace().predicted().periodSeconds > 0);
        window.dragLayer(1, "ref");
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        const QPointer<QLineEdit> editor = window.findChild<QLineEdit*>("East");
        window.enter("West", "10.452");
        QVERIFY(window.settle());
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        QVERIFY(editor); // So the keyboard can go on to it.
        QCOMPARE(std::ranges::count(window.find<ProblemList>().problems(), "nest_snapped", &WaveProblem::code), 1);
        QTest::mouseDClick(&window.map(), Qt::LeftButton, {}, window.at({10.5, 30.2}));
        QVERIFY(window.map().viewport().window().view(window.map().model()->grid()).window.nx < 40);
        const wave::LonLat field{10.488, 30.2};
        const QRgb dry = window.map().grab().toImage().pixel(window.at(field));

        window.choose("playback", "Fastest");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished));
        QCOMPARE(window.workspace().costs().at(1).device, "ref");
        QVERIFY(window.workspace().measured());
        QVERIFY(window.map().grab().toImage().pixel(window.at(field)) != dry);
        window.choose("field", "Flow depth");
        QVERIFY(window.settle());
        VERIFY_CONTAINS(window.map().readOut(window.at(field)), "m above still water  ·  flooded");
        QVERIFY(window.map().readOut(window.at({10.52, 30.2})).endsWith("m deep"));

        window.clickMap({10.5, 30.2});
        window.click("removePart");
        QVERIFY(window.settle());
        QCOMPARE(window.workspace().layers().size(), 1U);
        window.workspace().undoStack().setIndex(0);
        QVERIFY(window.settle());
        QVERIFY(window.close());
    }

    void takesADroppedFaultTableAndGuardsTheEdit() {
        WaveWindow window;
        QVERIFY(window.openAndSettle({bareRelief()}));
        window.drop(write("slip.csv", "lon,lat,depth,length,width,strike,dip,rake,slip\n12,32,20,80,40,0,15,90,3\n"));
        QTRY_VERIFY(window.map().readOut(window.at({11.9, 32})).contains("sea level +0."));
        QVERIFY(window.settle());
        QTimer::singleShot(0, [] { QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Escape); });
        QVERIFY(!window.close());
        window.workspace().undoStack().undo();
        QVERIFY(window.close());
    }

    void geoTiffOpensAsRelief() {
        WaveWindow window;
        QVERIFY(window.openAndSettle({(samplesFolder() / "tsunami/pacific.tif").c_str()}));
        QVERIFY2(window.frame(), qPrintable(window.messageText()));
        VERIFY_CONTAINS(window.map().readOut(window.at({220, -10})), "m deep");
    }

    void badFilesAreExplained() {
        WaveWindow window;
        QVERIFY(window.openAndSettle({write("typo.toml", "duraton_s = 5\n[[layer]]\nbathymetry = 'x.nc'\n")}));
        VERIFY_CONTAINS(window.messageText(), "Did you mean \"duration_s\"?");
        QVERIFY(!window.frame());
    }
};

LAMINA_WINDOW_SUITE(TestWaveWindow)
#include "test_wave_window.moc"
