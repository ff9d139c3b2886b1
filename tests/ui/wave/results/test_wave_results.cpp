#include "core/io/file/files.h"
#include "core/io/image/image.h"
#include "core/io/results/result_reader.h"
#include "core/io/scenario/file.h"
#include "core/io/table/text_table.h"
#include "core/session/wave/html_report.h"
#include "tests/support/flooded_plain.h"
#include "tests/ui/window_driver.h"
#include "ui/wave/map/view.h"
#include "ui/wave/relief/view.h"
#include "ui/wave/results/gauge_plots.h"
#include "ui/wave/results/section_plot.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QProgressDialog>
#include <QSlider>
#include <QTreeWidget>
#include <QXmlStreamReader>

using namespace lamina;
using namespace lamina::ui;
namespace fs = std::filesystem;

namespace {

constexpr wave::LonLat buoy{10.9, 30.2};
constexpr wave::LonLat street{10.486, 30.201};

struct ResultsWindow : test::WindowDriver {
    [[nodiscard]] QAction* action(const QString& id) const {
        const QList<QAction*>& actions = frame()->views().fileMenu;
        return *std::ranges::find(actions, id, &QAction::objectName);
    }
    [[nodiscard]] MapView& map() const { return find<MapView>(); }
    [[nodiscard]] QString messageText() const { return find<MessageBar>().text(); }
    [[nodiscard]] QPoint at(wave::LonLat position) const { return map().viewport().toScreen(position).toPoint(); }
    [[nodiscard]] QString readOut(wave::LonLat position) const {
        return map().readOut(map().viewport().toScreen(position));
    }
    [[nodiscard]] QRgb colorAt(wave::LonLat position) const { return map().grab().toImage().pixel(at(position)); }

    /// The number after these words in the read-out; NaN if they are not there.
    [[nodiscard]] double valueAt(wave::LonLat position, const QString& words) const {
        const QString text = readOut(position);
        return text.contains(words) ? text.section(words, 1).section(' ', 1, 1).toDouble() : NAN;
    }

    void choose(const QString& box, const QString& text) const { findChild<QComboBox*>(box)->setCurrentText(text); }
    [[nodiscard]] bool show(const QString& content) const {
        choose("field", content);
        return findChild<QComboBox*>("field")->currentText() == content && settle();
    }
    void clickSlider(double fraction) const {
        auto* slider = findChild<QSlider*>("timeSlider");
        QTest::mouseClick(slider, Qt::LeftButton, {}, {8 + qRound(fraction * (slider->width() - 16)), 5});
    }
    [[nodiscard]] bool runToEnd(const fs::path& scenario) {
        if (!openAndSettle({scenario.c_str()}, {"ref"}))
            return false;
        choose("playback", "Fastest");
        click("run");
        return reach(RunState::Finished) && settle();
    }

    /// Triggers a command, and types a path into the dialog that it opens.
    void exportTo(const QString& command, const fs::path& file) {
        QTimer::singleShot(0, this, [=] {
            auto* name = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
            name->setText(file.c_str());
            QTest::keyClick(name, Qt::Key_Return);
        });
        action(command)->trigger();
    }
};

double differingShare(const QImage& a, const QImage& other) {
    const QImage b = other.scaled(a.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    int differing = 0;
    for (int y = 0; y < a.height(); ++y)
        for (int x = 0; x < a.width(); ++x)
            differing += std::abs(qGray(a.pixel(x, y)) - qGray(b.pixel(x, y))) > 8 ? 1 : 0;
    return 1.0 * differing / (a.width() * a.height());
}

} // namespace

class TestWaveResults : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    fs::path m_scenario;

    [[nodiscard]] fs::path path(const char* name) const { return fs::path(m_folder.path().toStdString()) / name; }

private slots:
    /// Also makes a run on the command line, and moves it away from inputs that are then removed.
    void initTestCase() {
        test::prepareWindowTests();
        m_scenario = test::writeFloodedPlain(path("inputs"));
        const test::CliResult run = test::runCli({"wave", "run", test::writeFloodedPlain(path("gone")).c_str(), "--out",
                                                  path("gone/run").c_str(), "--place", "ref"});
        QVERIFY2(run.status == 0, run.err);
        fs::rename(path("gone/run"), path("moved"));
        fs::remove_all(path("gone"));
    }

    void theSliderReplaysWhatTheGaugeRecorded() {
        ResultsWindow window;
        QVERIFY(window.runToEnd(m_scenario));
        const double stepSeconds = window.map().model()->setup.stepSeconds;
        const std::vector<float>& recorded = window.find<GaugePlots>().readings(0);
        QVERIFY(window.show("Maximum height"));
        std::set<double> tops;
        for (const double fraction : {0.3, 0.1, 0.5}) {
            window.clickSlider(fraction);
            QVERIFY(window.settle());
            QVERIFY(std::abs(window.map().seconds() - 2400 * fraction) < 15);
            const float level = recorded.at(std::lround(window.map().seconds() / stepSeconds));
            QVERIFY(std::abs(level) > 0.05 && std::abs(window.valueAt(buoy, "sea level") - level) < 0.001);
            tops.insert(window.map().scale().top());
        }
        QCOMPARE(tops.size(), 1U);
        QVERIFY(*tops.begin() >= std::ranges::max(recorded));
        const double middle = window.map().seconds();
        QTest::keyClick(&window.map(), Qt::Key_Period, Qt::ControlModifier);
        QVERIFY(window.settle());
        QVERIFY(window.map().seconds() > middle && window.map().seconds() < middle + 15);

        window.choose("playback", "15 min / s");
        window.click("playRun");
        QTRY_VERIFY(window.map().seconds() > middle + 100 && window.map().seconds() < 2400);
        QTRY_VERIFY(window.map().scene().showsNewest());
        QCOMPARE(window.map().seconds(), 2400.0);
    }

    void aLiveRunCanBeScrubbedAndRejoined() {
        ResultsWindow window;
        QVERIFY(window.openAndSettle({m_scenario.c_str()}, {"ref"}));
        window.choose("playback", "15 min / s");
        window.click("isochrones");
        window.click("run");
        QTRY_VERIFY_WITH_TIMEOUT(window.map().seconds() > 600, test::patienceMs);
        window.click("pause");
        QVERIFY(window.reach(RunState::Paused));
        QTRY_VERIFY(!window.map().isochrones().pieces.empty());
        window.clickSlider(0.1);
        QTRY_VERIFY(std::abs(window.map().seconds() - 240) < 15);
        const double scrubbed = window.map().seconds();
        window.choose("playback", "Fastest");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished) && window.settle());
        QCOMPARE(window.map().seconds(), scrubbed);
        window.click("newestFrame");
        QCOMPARE(window.map().seconds(), 2400.0);
    }

    void everyProductIsALayerLiveAndFromDisk() {
        ResultsWindow window;
        QVERIFY(window.openAndSettle({m_scenario.c_str()}, {"ref"}));
        window.map().zoomToLayer(1);
        window.choose("playback", "15 min / s");
        window.click("run");
        QTRY_VERIFY_WITH_TIMEOUT(window.map().seconds() > 1500, test::patienceMs);
        window.click("pause");
        constexpr wave::LonLat harbour{10.531, 30.201};
        const std::vector<std::tuple<QString, wave::LonLat, QString, QString>> products{
            {"Maximum height", harbour, "highest", "Maximum height (m above still water)"},
            {"Arrival time", harbour, "arrives at", "Arrival time (min)"},
            {"Arrival of 1 m", harbour, "arrives at", "Arrival of 1 m (min)"},
            {"Flow depth", street, "flooded", "Flow depth (m)"},
            {"Inundation", street, "a level of", "Flooded land"},
            {"Flood duration", street, "under water for", "Flood duration (min)"},
            {"Speed", harbour, "fastest", "Speed (m/s)"},
            {"Drawdown", harbour, "falls by", "Drawdown (m)"}};
        std::vector<double> early;
        for (const auto& [title, place, words, caption] : products) {
            window.choose("field", title);
            QTRY_VERIFY2(window.valueAt(place, words) >= 0, qPrintable(title));
            early.push_back(window.valueAt(place, words));
            if (title == "Flow depth") // The solver's field also has the depth of the sea.
                QVERIFY(window.map().scale().top() >= early.back() && window.map().scale().top() < 20);
        }
        QVERIFY(early[2] > early[1]);
        window.choose("playback", "Fastest");
        window.click("run");
        QVERIFY(window.reach(RunState::Finished) && window.show("Momentum flux"));
        VERIFY_CONTAINS(window.map().scene().lack(WaveScene::Use::Picture), "not among the scenario's products");
        const QImage bare = window.map().grab().toImage();
        for (std::size_t index = 0; const auto& [title, place, words, caption] : products) {
            QVERIFY(window.show(title));
            QCOMPARE(window.map().scale().caption().c_str(), caption);
            const double value = window.valueAt(place, words);
            QVERIFY2(value > 0 && value >= early[index++], qPrintable(title));
            const wave::LonLat aside{place.lon, place.lat + 0.012}; // Clear of the gauge's mark.
            QVERIFY2(window.colorAt(aside) != bare.pixel(window.at(aside)), qPrintable(title));
        }
        QVERIFY(window.show("Flow depth"));
        QVERIFY(window.readOut(harbour).endsWith("m deep"));
        const QRgb automatic = window.colorAt({street.lon, 30.212});
        window.choose("range", "50");
        QTest::keyClick(window.findChild<QComboBox*>("range"), Qt::Key_Return);
        QCOMPARE(window.map().scale().ticks().back().label, "50");
        QVERIFY(window.colorAt({street.lon, 30.212}) != automatic);
    }

    void undoBringsTheResultsBack() {
        ResultsWindow window;
        QVERIFY(window.runToEnd(m_scenario) && window.show("Flow depth"));
        const double depth = window.valueAt(street, "flooded");
        window.click("addGauge");
        QTest::mouseClick(&window.map(), Qt::LeftButton, {}, window.at({10.7, 30.1}));
        QVERIFY(window.settle());
        QVERIFY(std::isnan(window.valueAt(street, "flooded")) && !window.action("exportReport")->isEnabled());
        window.click("undo");
        QVERIFY(window.settle());
        QVERIFY(depth > 0 && window.valueAt(street, "flooded") == depth);
        QCOMPARE(std::ssize(window.find<GaugePlots>().readings(0)), window.map().model()->steps + 1);
    }

    void aMovedRunReopensScored_data() {
        QTest::addColumn<QString>("name");
        QTest::newRow("folder") << "moved";
        QTest::newRow("run.json") << "moved/run.json";
    }
    void aMovedRunReopensScored() {
        QFETCH(QString, name);
        ResultsWindow window;
        window.drop(m_folder.filePath(name));
        QVERIFY2(window.settle() && window.frame(), qPrintable(window.messageText()));
        QCOMPARE(window.workspace().title(), "Plain <b>& bay");
        const GaugePlots& gauges = window.find<GaugePlots>();
        const auto crest = std::ranges::max_element(gauges.readings(0));
        QVERIFY(std::abs(window.valueAt(buoy, "highest") - *crest) < 0.001);
        const double early =
            900 - static_cast<double>(crest - gauges.readings(0).begin()) * window.map().model()->setup.stepSeconds;
        QCOMPARE(gauges.describe(0).at(1),
                 QString::asprintf("First crest +%.0f%%, %.1f min early", 100 * (*crest / 2.0 - 1), early / 60));
        QVERIFY(!window.action("openScenario")->isEnabled());
        window.click("run");
        VERIFY_CONTAINS(window.messageText(), "This run has ended");
    }

    void aProductLooksTheSameInTheWindowTheReportAndQgis() {
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("moved").c_str()}));
        const QString page = runPage(openStoredRun(path("moved"))).c_str();
        const WaveModel& model = *window.map().model();
        for (const std::size_t layer : {0, 1})
            for (const WaveMap& map : mapsOf(model, layer)) {
                window.map().zoomToLayer(layer);
                QVERIFY(window.show(map.threshold > 0 ? "Arrival of 1 m" : infoOf(map.product).title));
                const FieldScale& scale = window.map().scale();
                const fs::path file = path("moved") / model.scenario.layers[layer].name / map.quantity.name;
                std::vector<float> values = io::readMapValues(file.string() + ".tif", model.grid(layer));
                std::erase_if(values, [](float value) { return std::isnan(value); });
                const float highest = std::ranges::max(values);
                QVERIFY2(scale.mapValueAt(1) * 1.0001 >= highest || !scale.excess().empty(), file.c_str());
                QVERIFY2(scale.mapValueAt(0.8) < highest, file.c_str());

                QXmlStreamReader style(io::readFile(file.string() + ".qml").c_str());
                int stop = 0;
                while (!style.atEnd())
                    if (style.readNext() == QXmlStreamReader::StartElement && style.name() == u"item") {
                        const double fraction = stop++ / 20.0;
                        QVERIFY(std::abs(style.attributes().value("value").toDouble() - scale.mapValueAt(fraction)) <
                                1e-6 * highest);
                        QCOMPARE(style.attributes().value("color").toString(), QColor(scale.colorAt(fraction)).name());
                    }
                QCOMPARE(stop, 21);

                const QString figure = page.section("<h2>Layer", static_cast<int>(layer) + 1)
                                           .section(("aria-label=\"" + scale.caption()).c_str(), 1, 1)
                                           .section("</figure>", 0, 0);
                for (const FieldScale::Tick& tick : scale.ticks())
                    VERIFY_CONTAINS(figure.section("<rect", -1), (">" + tick.label + "<").c_str());
            }
    }

    void aLaterHigherWaveOnATideIsGivenFromOneDatum() {
        wave::Scenario scenario = io::readScenario(test::writeFloodedPlain(path("tide")));
        scenario.tideMetres = 0.4;
        io::writeFile(path("tide/surge.txt"), "0 0\n200 2.2\n400 -1.5\n600 3\n1200 0\n");
        io::writeScenario(path("tide/plain.toml"), scenario);
        QCOMPARE(test::runCli({"wave", "run", path("tide/plain.toml").c_str(), "--out", path("tide/run").c_str(),
                               "--place", "ref"})
                     .status,
                 0);
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("tide/run").c_str()}));
        const GaugePlots& gauges = window.find<GaugePlots>();
        const float highest = std::ranges::max(gauges.readings(0));
        QVERIFY(gauges.score(0).modelled->metres < 0.8 * highest);
        const QString figure = QString::asprintf("%.3g m", highest);
        VERIFY_CONTAINS(gauges.describe(0).at(0), "Highest " + figure + " at");
        const QTreeWidgetItem* listed = window.find<QTreeWidget>().topLevelItem(2);
        QCOMPARE(listed->text(1), "highest water");
        QCOMPARE(listed->child(0)->text(1), figure);

        const double level = window.valueAt(street, "highest");
        const double ground = window.valueAt(street, "ground");
        VERIFY_CONTAINS(window.readOut(street), "still water is the tide of +0.4 m");
        QVERIFY(window.show("Flow depth"));
        QVERIFY(std::abs(ground + window.valueAt(street, "flooded") - level) < 0.02);
        VERIFY_CONTAINS(runPage(openStoredRun(path("tide/run"))).c_str(), "above still water (tide +0.4 m)");
    }

    void aMissingMapIsNamedAndTheRestStillShows() {
        fs::copy(path("moved"), path("holed"), fs::copy_options::recursive);
        fs::remove(path("holed/town/max_height.tif"));
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("holed").c_str()}));
        VERIFY_CONTAINS(window.messageText(), "max_height.tif: it is not there");
        QVERIFY(window.show("Arrival time"));
        QVERIFY(!window.map().isochrones().labels.empty());
        fs::remove(path("holed/replay.bin"));
        window.clickSlider(0.5);
        QVERIFY(window.settle());
        VERIFY_CONTAINS(window.messageText(), "replay.bin has been removed");
    }

    void aSectionFollowsItsLineAndTheTime() {
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("moved").c_str()}));
        MapView& map = window.map();
        const MapViewport before = map.viewport();
        window.click("drawSection");
        QTest::mousePress(&map, Qt::LeftButton, {}, window.at({10.3, 30.2}));
        QTest::mouseMove(&map, window.at({10.7, 30.2}));
        QTest::mouseRelease(&map, Qt::LeftButton, {}, window.at({10.7, 30.2}));
        QTest::mousePress(&map, Qt::LeftButton, {}, window.at({10.7, 30.2}));
        QTest::mouseMove(&map, window.at(buoy));
        QTest::mouseRelease(&map, Qt::LeftButton, {}, window.at(buoy));
        window.clickSlider(0.3);
        QVERIFY(window.settle() && map.viewport() == before);

        const std::vector<SectionPoint> points = window.find<SectionPlot>().points();
        QVERIFY(std::abs(points.back().metres / (0.6 * 111'317 * std::cos(30.2 * radiansPerDegree)) - 1) < 0.01);
        QVERIFY(std::abs(points.front().ground - 10) < 0.1 && std::isnan(points.front().level));
        QVERIFY(std::abs(points.back().ground + 1280) < 8);
        QVERIFY(std::abs(points.back().level - window.valueAt(buoy, "sea level")) < 0.02);
        QVERIFY(std::ranges::any_of(
            points, [](const SectionPoint& point) { return point.ground > 0.5 && point.highest > point.ground; }));
        window.exportTo("exportSection", path("section.csv"));
        QVERIFY(window.settle());
        QCOMPARE(io::readTextTable(path("section.csv")).size(), points.size() + 1);
        window.click("drawSection");
        QVERIFY(window.find<SectionPlot>().points().empty());
    }

    void exportsAPictureAVideoAndAReport() {
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("moved").c_str()}));
        const QImage shown = window.map().grab().toImage();
        window.exportTo("exportPicture", path("map"));
        QVERIFY(window.settle());
        const QImage picture(path("map.png").c_str());
        QVERIFY(picture.width() >= 2 * window.map().width());
        QVERIFY(differingShare(shown, picture) < 0.05);

        window.messages().clear();
        QVERIFY(window.settle());
        window.exportTo("exportVideo", path("wave.mp4"));
        QVERIFY(window.settle());
        VERIFY_CONTAINS(window.messageText(), "The video is in");
        QCOMPARE(window.map().scale().caption(), "Maximum height (m above still water)");
        io::FrameReader video(path("wave.mp4"));
        const std::size_t frames = window.map().scene().frames().size();
        QCOMPARE(video.statedFrames(), frames);
        for (std::size_t skipped = 0; skipped <= frames * 3 / 10; ++skipped)
            QVERIFY(video.advance());
        const io::Image frame = video.decode();
        window.messages().clear();
        window.map().scene().seek(window.map().scene().frames()[frames * 3 / 10].step);
        QVERIFY(window.settle());
        const QImage filmed(std::get<0>(frame.pixels).data(), frame.width, frame.height, 3L * frame.width,
                            QImage::Format_RGB888);
        QVERIFY(differingShare(window.map().grab().toImage(), filmed) < 0.08);

        window.exportTo("exportReport", path("report.html"));
        QVERIFY(window.settle());
        QCOMPARE(test::runCli({"wave", "report", path("moved").c_str(), "--out", path("cli.html").c_str()}).status, 0);
        QVERIFY(io::readFile(path("report.html")) == io::readFile(path("cli.html")));
    }

    void aCancelledVideoLeavesNoFile() {
        io::makeFolder(path("videos"));
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("moved").c_str()}));
        window.exportTo("exportVideo", path("videos/wave.mp4"));
        auto* progress = window.findChild<QProgressDialog*>();
        QVERIFY(QTest::qWaitFor([&] { return progress->value() > 1; }, test::patienceMs));
        QTest::keyClick(progress, Qt::Key_Escape);
        QVERIFY(window.settle());
        QTRY_VERIFY(fs::is_empty(path("videos")));
        QCOMPARE(window.map().seconds(), 2400.0);
    }

    void aLargeLayerIsSharpWhereItHasASnapshot() {
        wave::Scenario scenario = io::readScenario(m_scenario);
        scenario.layers.resize(1);
        scenario.layers[0].bathymetry.cellSize = 0.0225; // 2.3 million cells, so that the replay is halved.
        scenario.gauges.clear();
        scenario.products.clear();
        scenario.durationSeconds = 4;
        scenario.snapshotSeconds = 4;
        io::writeScenario(path("inputs/large.toml"), scenario);
        QCOMPARE(test::runCli({"wave", "run", path("inputs/large.toml").c_str(), "--out", path("large").c_str(),
                               "--replay-frames", "2", "--place", "cpu"})
                     .status,
                 0);
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("large").c_str()}) && window.show("Wave"));
        const auto finest = [&] {
            return patchAt(window.map().scene().patches(WaveScene::Use::Picture), {11, 30.2})->view.stride;
        };
        window.map().showExtent({10.98, 11, 30.19, 30.21});
        QVERIFY(window.settle());
        QCOMPARE(finest(), 1);
        window.clickSlider(0.5);
        QVERIFY(window.settle());
        QCOMPARE(finest(), 2);
    }

    /// CTest runs this twice: with no display, and under Xvfb.
    void theReliefTurnsIn3dOrSaysWhyNot() {
        ResultsWindow window;
        QVERIFY(window.openAndSettle({path("moved").c_str()}));
        window.map().zoomToLayer(1);
        window.clickSlider(0);
        window.click("view3d");
        QVERIFY(window.settle());
        auto& view = window.find<ReliefView>();
        const QImage calm = view.grab().toImage();
        QImage blank = calm;
        blank.fill(theme().canvas);
        if (!view.available()) {
            QVERIFY2(qEnvironmentVariableIsEmpty("LAMINA_TEST_OPENGL"), "OpenGL should be there");
            QVERIFY(differingShare(calm, blank) > 0.001); // The hint.
            QSKIP("no OpenGL");
        }
        QVERIFY(differingShare(calm, blank) > 0.15);
        window.clickSlider(0.6);
        QVERIFY(window.settle());
        const QImage flooded = view.grab().toImage();
        QVERIFY(differingShare(flooded, calm) > 0.03);
        QTest::mousePress(&view, Qt::LeftButton, {}, {200, 200});
        QTest::mouseMove(&view, {400, 220});
        QTest::mouseRelease(&view, Qt::LeftButton, {}, {400, 220});
        QVERIFY(differingShare(view.grab().toImage(), flooded) > 0.1);
    }
};

LAMINA_WINDOW_SUITE(TestWaveResults)
#include "test_wave_results.moc"
