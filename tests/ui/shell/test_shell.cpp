#include "kernels/api/error.h"
#include "kernels/host/host.h"
#include "kernels/host/threads.h"
#include "tests/ui/window_driver.h"
#include "ui/placement/menu.h"
#include "ui/placement/timeline_view.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/color_map.h"
#include "ui/widgets/text.h"

#include <QColorSpace>
#include <QDockWidget>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenu>
#include <QProcess>
#include <QScopeGuard>

#include <cmath>

using namespace lamina;
using namespace lamina::ui;
using test::WindowDriver;

namespace {

struct Counters {
    std::atomic<int> units = 0;
    std::atomic<int> jobsStarted = 0;
    std::atomic<int> jobsAlive = 0;
    std::atomic<bool> stuck = false; ///< Keeps a job from ending, as a long compilation would.
    std::atomic<bool> fail = false;
};

class CountingJob final : public Job {
public:
    explicit CountingJob(Counters& counters) : m_counters(counters) {}

    void run(RunContext& context) override {
        ++m_counters.jobsStarted;
        if (m_counters.fail)
            throw RunError("The <b>disk</b> is full.");
        ++m_counters.jobsAlive;
        while (context.control.await() != RunControl::Permit::Stop) {
            const ScopedSpan span(context.timeline, "cpu", "unit", Activity::Compute);
            context.control.rest(0.002);
            ++m_counters.units;
        }
        m_counters.stuck.wait(true);
        --m_counters.jobsAlive;
    }

private:
    Counters& m_counters;
};

/// Opens `N.layers` as N layers.
class CountingWorkspace final : public Workspace {
public:
    explicit CountingWorkspace(Counters& counters) : m_counters(counters) {}

    WorkspaceViews createViews() override { return {new QWidget, {{"extra", "Extra", new QWidget}}}; }
    void open(const QStringList& files) override {
        const QString name = QFileInfo(files.front()).baseName();
        if (name.toInt() == 0)
            return emit openFailed(name + " has no layers.");
        setLayers(std::vector<PlacedLayer>(name.toUInt(), {"layer", "Conv"}));
        setTitle(name);
        emit opened();
    }
    std::shared_ptr<Job> makeJob() override { return std::make_shared<CountingJob>(m_counters); }
    void poll() override {}

private:
    Counters& m_counters;
};

} // namespace

class TestShell : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<Counters> m_counters;

    std::vector<WorkspaceKind> kinds() {
        return {{"counting",
                 {"Layers (*.layers)"},
                 [](const QString& file) { return file.endsWith(".layers") ? Claim::Yes : Claim::No; },
                 [this] { return std::make_unique<CountingWorkspace>(*m_counters); }}};
    }

    QString touch(const QString& name) {
        QFile file(m_folder.filePath(name));
        return file.open(QIODevice::WriteOnly) ? file.fileName() : QString();
    }

private slots:
    void initTestCase() { test::prepareWindowTests(); }
    void init() {
        QSettings().clear();
        m_counters = std::make_unique<Counters>();
    }

    void theRunMenuLimitsThreads() {
        const QScopeGuard restore([] { limitThreads(0); });
        const WindowDriver window(kinds());
        QTimer::singleShot(0, &window, [] {
            auto* dialog = qobject_cast<QInputDialog*>(QApplication::activeModalWidget());
            QVERIFY(dialog);
            dialog->setIntValue(1);
            dialog->accept();
        });
        window.findChild<QAction*>("threads")->trigger();
        QCOMPARE(hostThreads(), 1U);
    }

    void layersMoveByMouseKeyboardAndMenu() {
        WindowDriver window(kinds());
        QVERIFY(window.openAndSettle({touch("12.layers")}));
        window.dragLayer(2, "cpu");
        QCOMPARE(window.rules(), "cpu=3");
        window.clickLayer(5);
        window.clickLayer(8, Qt::ShiftModifier);
        window.clickLayer(6, Qt::ControlModifier);
        window.dragLayer(7, "ref");
        QCOMPARE(window.rules(), "cpu=3 ref=6,8-9");
        window.dragLayer(2, "ref", Qt::ControlModifier);
        QCOMPARE(window.rules(), "cpu=3 ref=3,6,8-9");
        window.click("undo");
        window.click("undo");
        QCOMPARE(window.rules(), "cpu=3");
        window.click("redo");
        QCOMPARE(window.rules(), "cpu=3 ref=6,8-9");

        QTest::keyClick(&window.board(), Qt::Key_Home);
        QTest::keyClick(&window.board(), Qt::Key_Right, Qt::ShiftModifier);
        QTest::keyClick(&window.board(), Qt::Key_Down, Qt::ControlModifier);
        QCOMPARE(window.rules(), "ref=1-2,6,8-9 cpu=3");
        QMenu menu;
        fillPlacementMenu(menu, window.workspace());
        menu.actions().front()->trigger();
        QCOMPARE(window.rules(), "cpu=3 ref=6,8-9");
    }

    void typedRulesApplyOrExplain() {
        WindowDriver window(kinds());
        QVERIFY(window.openAndSettle({touch("12.layers")}));
        auto* rules = window.findChild<QLineEdit*>("placementRules");
        QTest::keyClicks(rules, "--place CPU = 1 - 4, 6; absent:0=7-");
        QTest::keyClick(rules, Qt::Key_Return);
        QCOMPARE(window.rules(), "cpu=1-4,6 absent:0=7-12");
        window.dragLayer(0, "absent:0");
        VERIFY_CONTAINS(window.messages().text(), "no such device");
        rules->setText("cpu=13");
        QTest::keyClick(rules, Qt::Key_Return);
        VERIFY_CONTAINS(window.messages().text(), "There is no layer 13");
        QCOMPARE(window.rules(), "cpu=1-4,6 absent:0=7-12");
    }

    void threeHundredLayersFitWithEveryLane() {
        WindowDriver window(kinds());
        QVERIFY(window.openAndSettle({touch("300.layers")}));
        const QRect view = window.board().viewport()->rect();
        QVERIFY(view.contains(window.board().chipRect(299)));
        QVERIFY(view.contains(window.board().laneRect("cpu")));
        window.clickLayer(150);
        window.clickLayer(299, Qt::ShiftModifier);
        window.dragLayer(200, "cpu");
        QCOMPARE(window.rules(), "cpu=151-300");
    }

    void runPausesStepsAndStops() {
        WindowDriver window(kinds());
        QVERIFY(window.openAndSettle({touch("3.layers")}));
        window.click("step");
        QTRY_COMPARE(m_counters->units.load(), 1);
        QTest::keyClick(&window, Qt::Key_F10);
        QTRY_COMPARE(window.frame()->timeline().spans().size(), 2U);
        QCOMPARE(window.runs().state(), RunState::Paused);
        QTest::keyClick(&window, Qt::Key_F5);
        QTRY_VERIFY(m_counters->units > 20);
        window.click("stop");
        QVERIFY(window.reach(RunState::Stopped));
        QCOMPARE(m_counters->jobsStarted.load(), 1);

        TimelineView& timeline = window.frame()->timeline();
        const TimeAxis whole = timeline.axis();
        QWheelEvent wheel({300, 40}, {}, {}, {0, 360}, {}, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&timeline, &wheel);
        QVERIFY(timeline.axis().spanSeconds < whole.spanSeconds / 2);
        QVERIFY(std::abs(timeline.axis().x(whole.seconds(300)) - 300) < 1e-6);
        QTest::mouseDClick(&timeline, Qt::LeftButton);
        QCOMPARE(timeline.axis().spanSeconds, whole.spanSeconds);
    }

    void aStuckRunBlocksNothing() {
        {
            WindowDriver window(kinds());
            m_counters->stuck = true;
            window.open({{touch("3.layers")}, {}, true});
            QTRY_VERIFY(m_counters->units > 0);
            window.click("stop");
            QCOMPARE(window.runs().state(), RunState::Stopping);
            window.open({{touch("4.layers")}, {}, true});
            QTRY_COMPARE(window.workspace().title(), "4");
            QCOMPARE(window.runs().state(), RunState::Running);
            QCOMPARE(m_counters->jobsStarted.load(), 1);
            m_counters->stuck = false;
            m_counters->stuck.notify_all();
            QTRY_COMPARE(m_counters->jobsStarted.load(), 2);
            QVERIFY(window.close());
        }
        QCOMPARE(m_counters->jobsAlive.load(), 0);
    }

    void errorsShowAndLoseNothing() {
        WindowDriver window(kinds());
        window.drop(touch("5.layers"));
        QVERIFY(window.settle());
        window.dragLayer(0, "cpu");
        const std::pair<QString, QString> refusals[] = {{touch("none.layers"), "none has no layers."},
                                                        {touch("letter.odt"), "not a kind of file"},
                                                        {m_folder.filePath("gone.layers"), "There is no file"}};
        for (const auto& [file, reason] : refusals) {
            QVERIFY(window.openAndSettle({file}));
            VERIFY_CONTAINS(window.messages().text(), reason);
            QVERIFY(window.messages().isVisible());
            QCOMPARE(window.outcome(), Outcome::BadInput);
            QCOMPARE(window.rules(), "cpu=1");
        }
        QCOMPARE(recentFiles(), QList<QStringList>{{m_folder.filePath("5.layers")}});
        m_counters->fail = true;
        window.click("run");
        QVERIFY(window.reach(RunState::Failed));
        QCOMPARE(window.messages().text(), "The <b>disk</b> is full.");
        QCOMPARE(window.outcome(), Outcome::Failed);
        m_counters->fail = false;
        window.click("run");
        QTRY_VERIFY(m_counters->units > 0);
        QCOMPARE(window.messages().text(), "");
        QCOMPARE(window.rules(), "cpu=1");
    }

    void aSplitLayerCostsEachLaneItsPart() {
        WindowDriver window(kinds());
        QVERIFY(window.openAndSettle({touch("2.layers")}, {"ref=1-2", "cpu=2"}));
        Workspace& workspace = window.workspace();
        const auto figures = [&](const QString& id) {
            const std::vector<Lane> lanes = lanesOf(workspace);
            return loadOf(workspace, *std::ranges::find(lanes, id, &Lane::id)).figures;
        };
        workspace.beginRun();
        workspace.setCosts({{"ref", 1, 1000}, {"ref", 8, 8000}});
        QCOMPARE(figures("ref"), "5 s · 5 kB");
        QCOMPARE(figures("cpu"), "4 s · 4 kB");
        workspace.setMeasured({.periodSeconds = 9, .strips = {{1, "ref", 0, 1, 7, 2000}, {1, "cpu", 1, 4, 6, 6000}}});
        QCOMPARE(figures("ref"), "8 s · 3 kB");
        QCOMPARE(figures("cpu"), "6 s · 6 kB");
    }

    void docksRememberTheirPlaces() {
        for (const bool first : {true, false}) {
            WindowDriver window(kinds());
            QVERIFY(window.openAndSettle({touch("3.layers")}));
            auto* dock = window.findChild<QDockWidget*>("extra");
            if (first)
                window.frame()->addDockWidget(Qt::RightDockWidgetArea, dock);
            QCOMPARE(window.frame()->dockWidgetArea(dock), Qt::RightDockWidgetArea);
            QVERIFY(window.close());
        }
    }

    void supersededBackgroundWorkIsDropped() {
        QList<int> results;
        QString failure;
        const auto keep = [&](int result) { results << result; };
        Background background;
        Background failing;
        background.start([] { return 1; }, keep);
        background.start([] { return 2; }, keep);
        Background().start([] { return 3; }, keep);
        failing.start([]() -> int { throw InputError("No."); }, keep, [&](const QString& reason) { failure = reason; });
        finishBackgroundWork();
        QTRY_VERIFY(!Background::anyPending());
        QCOMPARE(results, QList<int>{2});
        QCOMPARE(failure, "No.");
    }

    void sequentialMapsRiseEvenlyInLightness() {
        const auto lightness = [](QRgb color) { // CIE L*.
            const QColor linear =
                QColorSpace(QColorSpace::SRgb).transformationToColorSpace(QColorSpace::SRgbLinear).map(QColor(color));
            const double y = 0.2126 * linear.redF() + 0.7152 * linear.greenF() + 0.0722 * linear.blueF();
            return y > 0.008856 ? 116 * std::cbrt(y) - 16 : 903.3 * y;
        };
        for (const ColorMap* map : {&ColorMap::sequential(), &ColorMap::heat()})
            for (int tenth = 0; tenth < 10; ++tenth) {
                const double mean = (lightness(map->at(1)) - lightness(map->at(0))) / 10;
                const double rise = lightness(map->at((tenth + 1) / 10.0f)) - lightness(map->at(tenth / 10.0f));
                QVERIFY2(rise > 0.7 * mean && rise < 1.3 * mean, qPrintable(QString::number(rise / mean)));
            }
        QCOMPARE(ColorScale::suiting(-1, 4).low, -4);
    }

    void numbersReadWell() {
        QCOMPARE(formatSeconds(0.000412), "412 µs");
        QCOMPARE(formatSeconds(0.9999), "1 s");
        QCOMPARE(formatSeconds(4800), "1 h 20 min");
        QCOMPARE(formatBytes(4'710'000), "4.71 MB");
        QCOMPARE(formatNumber(12345.6), "12346");
        QCOMPARE(parseNumber(" 0,485"), 0.485);
        QCOMPARE(parseNumber("1,000.5"), std::nullopt);
        QCOMPARE(parseNumber("nan"), std::nullopt);
    }

    void programExitStatuses() {
        const auto statusOf = [&](const QStringList& arguments) {
            qputenv("XDG_CONFIG_HOME", QFile::encodeName(m_folder.path()));
            return QProcess::execute(toQString(programFolder() / "lamina"), arguments);
        };
        const QString shot = m_folder.filePath("start.png");
        QCOMPARE(statusOf({"--screenshot", shot}), 0);
        QVERIFY(QImage(shot).width() >= 1280);
        QCOMPARE(statusOf({"--frobnicate"}), 2);
        QCOMPARE(statusOf({touch("letter.odt"), "--run", "--screenshot", shot}), 2);
        QCOMPARE(statusOf({"--screenshot", m_folder.filePath("no/such/folder.png")}), 1);
    }
};

LAMINA_WINDOW_SUITE(TestShell)
#include "test_shell.moc"
