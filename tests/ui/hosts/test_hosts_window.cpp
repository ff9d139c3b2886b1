// The window with a real sshd, which tests/peers/hosts/ssh_hosts.py starts.
#include "core/session/hosts.h"
#include "core/session/samples.h"
#include "core/session/wave/hosted/runs.h"
#include "tests/support/scratch.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/text.h"
#include "ui/workspace/cuts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QSlider>
#include <QTreeWidget>

using namespace lamina;
using namespace lamina::ui;

namespace {

QString sample(const char* name) {
    return toQString(samplesFolder() / name);
}

bool eventually(const std::function<bool()>& condition) {
    return QTest::qWaitFor(condition, test::patienceMs);
}

/// Waits for it to show.
template <class Widget> Widget& shown(const QObject& parent, const QString& name) {
    Widget* found = nullptr;
    const auto isThere = [&] {
        for (Widget* child : parent.findChildren<Widget*>(name))
            found = child->isVisible() ? child : found;
        return found != nullptr;
    };
    if (!eventually(isThere))
        qFatal("%s does not show.", qPrintable(name));
    return *found;
}

QString statusOf(const QWidget& window) {
    return window.findChild<QLabel*>("status")->text();
}

} // namespace

class TestHostsWindow : public QObject, test::Scratch {
    Q_OBJECT
    QProcess m_server;

private slots:
    void initTestCase() {
        if (!QFile::exists("/usr/sbin/sshd") && qEnvironmentVariableIsEmpty("CI"))
            QSKIP("no sshd");
        qputenv("XDG_CONFIG_HOME", QFile::encodeName(toQString(path("config"))));
        qputenv("PATH",
                QFile::encodeName(toQString(path("bin")) + ':' + qApp->applicationDirPath()) + ':' + qgetenv("PATH"));
        qunsetenv("LAMINA_SSH");
        test::prepareWindowTests();
        m_server.start("python3", {"-B", toQString(test::sourcePath("tests/peers/hosts/ssh_hosts.py")),
                                   toQString(path("")), "box", "--passphrase=sesame", "--untrusted"});
        QVERIFY2(m_server.waitForReadyRead(test::patienceMs), m_server.readAllStandardError());
    }

    void cleanupTestCase() {
        m_server.closeWriteChannel();
        m_server.waitForFinished();
    }

    void addingAHostAsksForItsKeyAndAPassphrase() {
        test::WindowDriver window;
        window.findChild<QAction*>("addHost")->trigger();
        auto& dialog = shown<QDialog>(window, "addHostDialog");
        auto& name = shown<QLineEdit>(dialog, "hostName");
        name.setText("-oBad");
        dialog.accept();
        QTRY_VERIFY(shown<QLabel>(dialog, "addHostStatus").text().contains("not a host's name"));
        name.setText("box");
        dialog.accept();
        auto& key = shown<QDialog>(window, "loginQuestion");
        VERIFY_CONTAINS(key.findChild<QLabel*>()->text(), "SHA256:");
        key.accept();
        auto& login = shown<QDialog>(window, "loginQuestion");
        QCOMPARE(login.findChild<QLineEdit*>()->echoMode(), QLineEdit::Password);
        login.findChild<QLineEdit*>()->setText("sesame");
        login.accept();
        const auto& list = shown<QTreeWidget>(window, "hostList");
        QVERIFY(eventually([&] {
            return !remote::addedHosts().empty() && list.topLevelItem(0) &&
                   list.topLevelItem(0)->text(2).contains("Mbit/s");
        }));
        QCOMPARE(list.topLevelItem(0)->text(1), "Connected");
        // The other tests log in with no question.
        QCOMPARE(
            QProcess::execute("ssh-keygen", {"-q", "-p", "-P", "sesame", "-N", "", "-f", toQString(path("box/key"))}),
            0);
    }

    void aHostsDevicesHaveLanesAndAreTunedFor() {
        test::WindowDriver window;
        QVERIFY(window.openAndSettle({sample("fashion/lenet.onnx"), sample("fashion/images")}, {"cpu:0"}));
        Workspace& workspace = window.workspace();
        QVERIFY(eventually([&] { return std::ranges::count(workspace.devices(), "cpu:1@box", &DeviceInfo::id) > 0; }));
        workspace.editPlacement("Cut", parseRules(workspace, {"cpu:0=1-3", "cpu:1@box/link:fp16"}));
        window.click("run");
        QVERIFY2(window.reach(RunState::Finished) && window.settle(), qPrintable(window.messages().text()));
        QCOMPARE(workspace.costOf(3).device, "cpu:1@box");
        QVERIFY(workspace.costOf(3).seconds > 0 && workspace.measured()->links.size() == 2);

        window.click("tune");
        for (QCheckBox* used : window.findChildren<QCheckBox*>(QRegularExpression("^use ")))
            used->setChecked(used->objectName() == "use cpu:1@box");
        shown<QComboBox>(window, "tuneLinkFormat").setCurrentText("int8");
        auto& link = shown<QLineEdit>(window, "tuneLink");
        link.setText("1 Gbit/s, 500 ms");
        static_cast<QDialog*>(link.window())->accept();
        QVERIFY(eventually([&] { return window.rules() == "cpu:1@box/link:int8"; }));
        QVERIFY(workspace.predicted().latencySeconds > 0.5);
    }

    void aTsunamiOutlastsItsWindowAndIsWatchedFromAnother() {
        QFile original(sample("tsunami/tohoku2011.toml"));
        QVERIFY(original.open(QIODevice::ReadOnly) &&
                QFile::copy(sample("tsunami/pacific.tif"), toQString(path("pacific.tif"))));
        const QString text = QString(original.readAll())
                                 .replace(QRegularExpression("duration_s = \\S+"), "duration_s = 3e6")
                                 .remove(QRegularExpression("observed.*"));
        file("long.toml", text.toStdString());
        {
            test::WindowDriver first;
            first.open({{toQString(path("long.toml"))}, {"cpu:0@box"}, true});
            QVERIFY(eventually([&] { return statusOf(first).contains(" of "); }));
            QVERIFY(first.close());
        }
        test::WindowDriver window;
        window.offerRecovery();
        VERIFY_CONTAINS(shown<QLabel>(window, "leftRunOffer").text(), "left running on box");
        shown<QPushButton>(window, "watchLeftRun").click();
        QVERIFY(eventually([&] { return statusOf(window).contains(" of "); }));
        VERIFY_CONTAINS(window.messages().text(), "had this run already");
        const auto steps = [&] { return window.findChild<QSlider*>()->value(); };
        const int watched = steps();
        QVERIFY(eventually([&] { return steps() > watched; }));

        window.click("pause");
        const auto standsStill = [&] {
            const std::string before = hostedRuns("box").at(0).progress.text;
            QTest::qWait(500);
            return hostedRuns("box").at(0).progress.text == before;
        };
        QVERIFY(eventually(standsStill));
        const int paused = steps();
        window.click("step");
        QVERIFY(eventually([&] { return steps() > paused; }) && eventually(standsStill));
        window.click("stop");
        QVERIFY(window.reach(RunState::Stopped) && window.settle());
        QVERIFY(window.workspace().showsResults() && window.findChild<QSlider*>()->isEnabled());
        QVERIFY(hostedRuns("box").empty() && leftRuns().empty());
    }
};

LAMINA_WINDOW_SUITE(TestHostsWindow)
#include "test_hosts_window.moc"
