#include "core/io/scenario/ensemble_file.h"
#include "core/session/samples.h"
#include "tests/support/scratch.h"
#include "tests/ui/wave/wave_window.h"
#include "ui/ensemble/hazard_plot.h"
#include "ui/ensemble/workspace.h"

#include <QAbstractItemModelTester>
#include <QLabel>
#include <QTableView>

using namespace lamina;
using namespace lamina::test;
using wave::Parameter;

namespace {

struct EnsembleWindow : WaveWindow {
    [[nodiscard]] ui::EnsembleWorkspace& ensemble() const { return dynamic_cast<ui::EnsembleWorkspace&>(workspace()); }
    [[nodiscard]] QAbstractItemModel& members() const { return *findChild<QTableView*>("memberTable")->model(); }
    [[nodiscard]] QString remark() const { return findChild<QLabel*>("remark")->text(); }
    [[nodiscard]] QPoint at(wave::LonLat position) const { return map().viewport().toScreen(position).toPoint(); }
    [[nodiscard]] QString status(int member) const {
        return members().index(member, ui::MemberTable::Status).data().toString();
    }
    [[nodiscard]] bool change(const QString& label, const QString& text) const {
        enter(label, text);
        return absorb();
    }
};

} // namespace

class TestEnsembleWindow : public QObject, Scratch {
    Q_OBJECT

private slots:
    void initTestCase() {
        prepareWindowTests();
        std::filesystem::copy(samplesFolder() / "tsunami/synthetic_coast.tif", path("coast.tif"));
        file("coast.toml", "duration_s = 900\n[[layer]]\nname = \"sea\"\nbathymetry = \"coast.tif\"\ncell_arcmin = 3\n"
                           "[[source.fault]]\nlon = -26\nlat = -10\ndepth_km = 15\nlength_km = 100\nwidth_km = 50\n"
                           "strike = 0\ndip = 15\nrake = 90\nslip_m = 4\n"
                           "[[gauge]]\nname = \"<b>Buoy\"\nlon = -26.5\nlat = -10\n");
    }

    void aScenarioBecomesAnEnsembleAndItsMaps() {
        EnsembleWindow window;
        QVERIFY(window.openAndSettle({path("coast.toml").c_str()}));
        window.answerDialog(path("study.toml").c_str());
        window.workspace().findChild<QAction*>("newEnsemble")->trigger();
        QTRY_VERIFY_WITH_TIMEOUT(dynamic_cast<ui::EnsembleWorkspace*>(&window.workspace()), patienceMs);
        QVERIFY(window.absorb());
        const QAbstractItemModelTester tester(&window.members());
        QCOMPARE(window.members().rowCount(), 10);

        window.click("addTrench");
        for (const wave::LonLat point : {wave::LonLat{-26.2, -10.8}, {-26.1, -9.2}})
            QTest::mouseClick(&window.map(), Qt::LeftButton, {}, window.at(point));
        QTest::keyClick(&window.map(), Qt::Key_Return);
        QVERIFY(window.absorb());
        QVERIFY(window.change("Magnitude", "7,5 to 8 by 0.25"));
        QVERIFY(window.change("Samples", "2"));
        QCOMPARE(window.members().rowCount(), 16);
        QVERIFY(window.change("Dip", "steep"));
        VERIFY_CONTAINS(window.messageText(), "Dip must be written");
        QVERIFY(window.change("Annual rate", "0.01"));
        VERIFY_CONTAINS(window.messageText(), "has none");
        window.click("undo");

        window.click("run");
        QTRY_VERIFY_WITH_TIMEOUT(window.remark().contains("16 of 16"), patienceMs);
        QVERIFY(window.absorb());
        QCOMPARE(window.status(15), "finished");
        QCOMPARE(window.find<ui::HazardPlot>().curves().gauges.at(0).exceedance.front(), 1.0);
        window.choose("field", "Probability of over 0.1 m");
        QVERIFY(window.absorb());
        VERIFY_CONTAINS(window.map().readOut(window.at({-26, -10})), "probability 100%");
        window.workspace().findChild<QAction*>("save")->trigger();
        const wave::EnsemblePlan saved = io::readEnsemble(path("study.toml"));
        QCOMPARE(saved.families, window.ensemble().plan().families);
        QCOMPARE(saved.families.at(1).parameters.at(Parameter::Magnitude).numbers, (std::vector{7.5, 8.0, 0.25}));

        QVERIFY(window.openAndSettle({path("study.toml").c_str()}));
        QCOMPARE(window.status(15), "finished");
        QVERIFY(window.change("Seed", "2"));
        QCOMPARE(window.status(15), "waiting");
        QVERIFY(window.find<ui::HazardPlot>().curves().gauges.empty());
    }

    void resultsFromElsewhereAreMappedWithoutTheirInputs() {
        std::filesystem::create_directory(path("far"));
        for (const char* name : {"coast.toml", "coast.tif"})
            std::filesystem::copy(path(name), path("far") / name);
        file("far/far.toml", "scenario = \"coast.toml\"\n[[source]]\nname = \"=A, \\\"b\\\"\"\nlon = [-26, 50]\n");
        QCOMPARE(runCli({"wave", "ensemble", path("far/far.toml").c_str(), "--out", path("fetched").c_str()}).status,
                 1);
        std::filesystem::remove_all(path("far"));

        EnsembleWindow window;
        QVERIFY(window.openAndSettle({path("fetched").c_str()}));
        VERIFY_CONTAINS(window.remark(), "1 of 2 members, 1 failed");
        QCOMPARE(window.members().index(0, ui::MemberTable::Name).data().toString(), "=A, \"b\" 1");
        VERIFY_CONTAINS(window.members().index(1, ui::MemberTable::Message).data().toString(), "outside the layer");
        VERIFY_CONTAINS(window.map().readOut(window.at({-26, -10})), "highest");
        for (const auto& [title, name] :
             {std::pair("Maximum height", "max_height"), {"Earliest arrival", "arrival_s"}}) {
            window.choose("field", title);
            QVERIFY(window.absorb());
            const FieldScale& scale = window.map().scale();
            const std::filesystem::path layer = path("fetched") / window.map().model()->scenario.layers[0].name;
            QVERIFY(scale.style().range.highest > scale.mapValueAt(0.8));
            VERIFY_CONTAINS(io::readFile(layer / (name + std::string(".qml"))).c_str(),
                            QString::asprintf("classificationMax=\"%.7g\"", scale.mapValueAt(1)));
        }
        window.click("run");
        VERIFY_CONTAINS(window.messageText(), "open its file");
    }
};

LAMINA_WINDOW_SUITE(TestEnsembleWindow)
#include "test_ensemble_window.moc"
