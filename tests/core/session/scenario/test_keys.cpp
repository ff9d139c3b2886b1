#include "core/io/table/key_text.h"
#include "core/session/scenario/prepare.h"
#include "core/session/scenario/setup_checksum.h"
#include "core/session/wave/run_json.h"
#include "core/session/wave/stored_run.h"
#include "kernels/api/error.h"
#include "tests/support/every_key.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace lamina;
using namespace lamina::wave;

namespace {

/// A key of one of a scenario's tables.
struct Place {
    std::string table;
    std::string name;

    /// Bound to the scenario, unless that has no such key.
    [[nodiscard]] Key in(Scenario& scenario) const {
        Key found;
        forEachTable(scenario, [&](const std::string& each, const Keys& keys) {
            if (each == table && std::ranges::count(keys, name, &Key::name) > 0)
                found = keyNamed(keys, name);
        });
        return found;
    }

    [[nodiscard]] QJsonValue in(const QJsonObject& run) const {
        QJsonValue json = table.empty() ? run["settings"] : run;
        for (const QString& part : QString(table.c_str()).split('.', Qt::SkipEmptyParts))
            json = part.toInt() > 0 ? json[part.toInt() - 1]
                                    : json[part == "layer" || part == "gauge" ? part + "s" : part];
        if (table.starts_with("gauge") && json[name.c_str()].isUndefined())
            return run["inputs"].toArray().last()[name == "observed" ? "file" : name.c_str()];
        return json[name.c_str()];
    }

    [[nodiscard]] QByteArray text() const { return (table + "." + name).c_str(); }
};

/// Of the keys that apply, and that are not read by hand.
std::vector<Place> placesIn(Scenario scenario) {
    std::vector<Place> places;
    forEachTable(scenario, [&](const std::string& table, const Keys& keys) {
        for (const Key& key : keys)
            if (key.applies && key.set)
                places.push_back({table, std::string(key.name)});
    });
    return places;
}

void giveAnotherValue(const Key& key, const std::filesystem::path& file) {
    const double* number = std::get_if<double>(&key.value);
    switch (key.kind) {
    case Key::Kind::Number:
    case Key::Kind::Whole:
        return key.set(!number ? key.most : *number == key.most ? key.least : std::min(*number + 1, key.most));
    case Key::Kind::Flag: return key.set(key.value != KeyValue(true));
    case Key::Kind::Path: return key.set(file);
    case Key::Kind::Choice:
        return key.set(std::string((*key.choices)[plainText(key.value) == key.choices->front() ? 1 : 0]));
    default:
        for (const char* text : {"ft", "min", "+09:00", "-99"})
            if (test::inputErrorOf([&] { io::setKey(key, text); }).isEmpty())
                return;
    }
}

} // namespace

class TestKeys : public QObject, test::EveryKey {
    Q_OBJECT

    static void inBothCoordinates() {
        QTest::addColumn<bool>("flat");
        QTest::newRow("spherical") << false;
        QTest::newRow("cartesian") << true;
    }

private slots:
    void eachIsSavedRecordedAndCounted_data() { inBothCoordinates(); }
    void eachIsSavedRecordedAndCounted() {
        QFETCH(bool, flat);
        const WaveModel model = *prepareWave(everyKey(flat));
        const std::vector<Place> places = placesIn(model.scenario);
        QVERIFY(places.size() > 90);
        for (const Place& place : places) {
            // These must agree with other keys.
            if (place.name == "parent" || place.name == "coordinates" || place.text() == "layer.1.name" ||
                place.name == (flat ? "series" : "solitary_m"))
                continue;
            WaveModel changed = model;
            const Key before = place.in(changed.scenario);
            giveAnotherValue(before, file("other.csv", "lon,lat,x,y\n0,0,0,0\n"));
            const Key key = place.in(changed.scenario);
            QVERIFY2(key.value != before.value, place.text());

            // Such a file counts by whether it is there, and by its values, which are not read again here.
            const bool counts = key.changesResults && !(key.isCountedAsRead && before.value != KeyValue());
            QVERIFY2((setupChecksum(changed) != setupChecksum(model)) == counts, place.text());

            const QJsonValue recorded = place.in(QJsonDocument::fromJson(describeWave(changed).c_str()).object());
            const double* number = std::get_if<double>(&key.value);
            if (place.name == "time_step_s" || place.name == "snapshot_interval_s" || place.name == "substeps")
                QVERIFY2(recorded.isDouble(), place.text()); // As the run took them.
            else if (key.kind != Key::Kind::Path)
                QVERIFY2(number ? recorded == *number : recorded.toVariant().toString() == plainText(key.value).c_str(),
                         place.text());
            else
                QVERIFY2(recorded.toString().endsWith("/other.csv"), place.text());

            if (place.name == "gauges")
                continue; // It is saved only while the gauges are its own.
            io::writeScenario(path("saved.toml"), changed.scenario);
            Scenario read = io::readScenario(path("saved.toml"));
            QVERIFY2(place.in(read).value == key.value, place.text());
        }
    }

    void eachNumberIsRefusedOutsideItsRange_data() { inBothCoordinates(); }
    void eachNumberIsRefusedOutsideItsRange() {
        QFETCH(bool, flat);
        const Scenario sound = everyKey(flat);
        for (const Place& place : placesIn(sound))
            for (const bool above : {false, true}) {
                Scenario scenario = sound;
                const Key key = place.in(scenario);
                if (key.kind != Key::Kind::Number && key.kind != Key::Kind::Whole)
                    continue;
                const double beyond = key.unit == "°" ? 1e4 : 1; // A fault's angles are first brought within a turn.
                key.set(above ? key.most + beyond : key.least - beyond);
                io::writeScenario(path("bad.toml"), scenario);
                const QString error = test::inputErrorOf([&] { io::readScenario(path("bad.toml")); });
                QVERIFY2(error.contains("must lie between"), place.text() + ": " + error.toUtf8());
            }
    }

    void filesCountByTheirValuesWhereverTheyLie() {
        const std::uint64_t usual = setupChecksum(*prepareWave(everyKey(false)));
        QCOMPARE(setupChecksum(*prepareWave(everyKey(false, "moved"))), usual);
        const std::vector<std::filesystem::path> inputs = everyKey(false).inputs();
        QCOMPARE(inputs.size(), 11U);
        for (const std::filesystem::path& input : inputs) {
            const Scenario scenario = everyKey(false);
            const QByteArray content = io::readFile(input).c_str();
            io::writeFile(input, (content + "\n").toStdString());
            QCOMPARE(setupChecksum(*prepareWave(scenario)), usual);
            QByteArray other = content;
            other.replace("00 ", "01 ").replace("5\n", "4\n").replace("5 ", "4 ").replace("0.03", "0.04");
            io::writeFile(input, other.toStdString());
            QVERIFY2(setupChecksum(*prepareWave(scenario)) != usual, input.c_str());
        }
    }

    void aKeyAtItsDefaultAddsNothing() {
        const Scenario scenario =
            io::readScenario(file("plain.toml", "title = 'T'\nduration_s = 60\ntide_m = 0\nsponge_cells = "
                                                "5\n[[layer]]\nbathymetry = 'a.nc'\nmin_depth_m = 3"));
        QCOMPARE(givenKeys(scenario, [](const std::string&,
                                        const Key& key) { return key.isCountedAsRead ? "" : plainText(key.value); }),
                 ".duration_s = 60\nlayer.1.bathymetry.1.file = \nlayer.1.min_depth_m = 3\n");
    }

    void aStoredRunHasItsKeysBack() {
        Scenario scenario = everyKey(false);
        scenario.tideMetres = 0.5;
        scenario.source.kajiura = scenario.layers[0].dispersionCorrection = true;
        scenario.layers[1].wallDepthMetres = 2;
        io::writeScenario(scenario.file, scenario);
        QCOMPARE(
            test::runCli({"wave", "run", scenario.file.c_str(), "--out", path("run").c_str(), "--place", "ref"}).status,
            0);
        Scenario stored = openStoredRun(path("run")).archive.model->scenario;
        int compared = 0;
        for (const Place& place : placesIn(scenario))
            if (const Key key = place.in(scenario);
                key.kind != Key::Kind::Path && key.value != KeyValue() &&
                std::ranges::count(place.table, '.') <= !place.table.starts_with("source")) {
                QVERIFY2(place.in(stored).value == key.value, place.text());
                ++compared;
            }
        QVERIFY(compared > 25);
    }
};

LAMINA_SUITE(TestKeys)
#include "test_keys.moc"
