#include "core/io/gauge_list.h"
#include "core/io/scenario_file.h"
#include "core/io/sea_level_record.h"
#include "core/io/utc_time.h"
#include "core/session/wave_files.h"
#include "tests/support/scratch.h"
#include "tests/support/support.h"

#include <fmt/core.h>

#include <cmath>

using namespace lamina;
using namespace lamina::wave;

namespace {

const std::string plainScenario = "format = 1\nduration_s = 600\n[[layer]]\nbathymetry = \"sea.asc\"\n";

} // namespace

class TestWaveFiles : public QObject, test::Scratch {
    Q_OBJECT

private slots:
    void seaLevelRecordsAreSortedAndMasked() {
        const auto record = file("buoy.csv", "time_min,level_cm\n3,9999\n2,50\n1,25\n2,100\n4,\n5,NaN\n");
        QCOMPARE(io::readSeaLevelRecord(record), (std::vector<Sample>{{60, 0.25}, {120, 0.75}}));
        const auto remarked = file("remarked.csv", "station,sensor,time,level (cm)\nchecked,yes\na,b,60,25\n");
        QCOMPARE(io::readSeaLevelRecord(remarked), (std::vector<Sample>{{60, 0.25}}));
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readSeaLevelRecord(file("raw.txt", "2011 03 11 5662.6\n")); }),
                        "4 columns");
    }

    void ndbcTextLosesItsTide() {
        REQUIRE_DATA();
        const auto raw = test::dataPath("wave/tohoku2011/dart21418_ndbc_raw.txt");
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readSeaLevelRecord(raw); }), "origin_time");
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readSeaLevelRecord(raw, io::parseUtc("2010-02-27 06:34:14")); }),
                        "has nothing in the days after");
        const std::vector<Sample> ours = io::readSeaLevelRecord(raw, io::parseUtc("2011-03-11T14:46:24+09:00"));
        const Sample crest = std::ranges::max(ours, {}, &Sample::metres);
        QCOMPARE(crest.seconds, 32.6 * 60);
        QVERIFY(std::abs(crest.metres - 1.873) < 0.01);
        // The published series has its two spikes replaced, and its tide is a polynomial, good to a few centimetres.
        double worst = 0;
        int count = 0;
        for (const Sample& theirs : io::readSeaLevelRecord(test::dataPath("wave/tohoku2011/dart21418_detided.txt")))
            if (const auto same = std::ranges::find(ours, theirs.seconds, &Sample::seconds);
                same != ours.end() && theirs.seconds > 900) {
                worst = std::max(worst, std::abs(same->metres - theirs.metres));
                ++count;
            }
        QVERIFY(count > 500);
        qInfo("Crest %.3f m; at most %.3f m from the published series", crest.metres, worst);
        QVERIFY(worst < 0.03);
    }

    void aKnownTsunamiSurvivesDetiding_data() {
        QTest::addColumn<int>("hours");
        for (const int hours : {8, 24, 20 * 24})
            QTest::addRow("%d h", hours) << hours;
    }
    void aKnownTsunamiSurvivesDetiding() {
        QFETCH(int, hours);
        const double origin = *io::parseUtc("2020-01-15 12:00");
        const auto tsunami = [](double seconds) {
            return seconds < 0 ? 0 : 0.3 * std::exp(-seconds / 3000) * std::sin(seconds / 200);
        };
        // Newest first, as NDBC's live files are, with a gap and a repeat at each quarter of an hour.
        std::string text = "#YY  MM DD hh mm ss T   HEIGHT\n#yr  mo dy hr mn  s -        m\n";
        for (int seconds = hours * 1800; seconds >= -hours * 1800;
             seconds -= seconds > 0 && seconds <= 7200 ? 60 : 900) {
            std::string time = io::formatUtc(origin + seconds);
            std::ranges::replace_if(time, [](char letter) { return !std::isdigit(letter); }, ' ');
            const double tide = 0.7 * std::cos(seconds / 7116.5 + 1) + 0.25 * std::cos(seconds / 13713.4) +
                                0.2 * std::sin(seconds / 6875.5);
            text += fmt::format("{0}2 {1:.3f}\n", time, 4300 + tide + tsunami(seconds));
            if (seconds % 900 == 0)
                text += fmt::format("{0}1 {1:.3f}\n{0}3 9999.000\n", time, 4300 + tide);
        }
        const std::vector<Sample> record = io::readSeaLevelRecord(file("buoy.txt", text), origin);
        QVERIFY(record.size() > 130);
        QVERIFY(std::ranges::is_sorted(record, {}, &Sample::seconds));
        for (const auto& [seconds, metres] : record)
            QVERIFY2(std::abs(metres - tsunami(seconds)) < 0.01, qPrintable(QString("%1 %2").arg(seconds).arg(metres)));
    }

    void recordsAsPeopleSaveThem() {
        for (const char* text :
             {"60 0.25\n1200 -0.5\n", "Buoy, 21418\ntime (s),level (m)\n60,0.25\n\"1,200\",-0.5\nTotal,-0.25\n",
              "t;eta\n60;0,25\n1.200;-0,5\n", "level_mm,flag,time_min\n250,1,1\n-500,1,20\n",
              "time,level\nmin,cm\n1,25\n2,n/a\n20,\u221250\n"})
            QCOMPARE(io::readSeaLevelRecord(file("buoy.csv", text)), (std::vector<Sample>{{60, 0.25}, {1200, -0.5}}));
        const io::SeaLevelFile dated = io::readSeaLevelFile(
            file("port.csv", "Date Time, Water Level, Sigma\n1970-01-02 00:01,1.5,0.1\n1970-01-02 00:02,1.25,0.1\n"));
        QCOMPARE(dated.samples, (std::vector<Sample>{{86'460, 1.5}, {86'520, 1.25}}));
        QVERIFY(dated.tidal);
        VERIFY_CONTAINS(
            test::inputErrorOf([&] { io::readSeaLevelFile(file("port.csv", "time,level\n03/11/2011 05:46,1\n")); }),
            "the year first");
    }

    void gaugeListsAsPeopleSaveThem_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("titled") << "name,lon,lat\nPort Hilo,-155.25,19.75\n21418,148.5,38.125\n";
        QTest::newRow("spreadsheet")
            << "\uFEFFMy gauges;;\r\n;;\r\nID;Latitude;Longitude;Station name\r\n-;deg;deg;-\r\n"
               "1;19,75;-155,25;\"Port\r\nHilo\"\r\n2;38,125;148,5;21418\r\nTotal;57,875;-6,75\r\n";
        QTest::newRow("blanks") << "# name lon lat\nPort Hilo -155.25 19.75\n21418 148.5 38.125";
        QTest::newRow("sides") << "site,lat,lon\nPort Hilo,19°45'N,155.25 W\n21418,38°07'30\"N,148 30 E\n";
        QTest::newRow("easyWave") << "; points\nPort Hilo -155.25 19.75 1\n21418 148.5 38.125 0\n";
        QTest::newRow("PCOMCOT") << "-155.25 19.75 Port Hilo\n148.5 38.125 21418\n";
        QTest::newRow("GeoJSON") << R"({"features": [
            {"geometry": {"type": "Point", "coordinates": [-155.25, 19.75]}, "properties": {"Name": "Port Hilo"}},
            {"geometry": {"type": "Point", "coordinates": [148.5, 38.125]}, "properties": {"id": 21418}}]})";
    }
    void gaugeListsAsPeopleSaveThem() {
        QFETCH(QString, text);
        const auto list = file("gauges.txt", text.toStdString());
        QCOMPARE(waveFileKind(list), WaveFileKind::GaugeList);
        const std::vector<Gauge> gauges = io::readGaugeList(list);
        QCOMPARE(gauges.size(), 2U);
        QCOMPARE(QString::fromStdString(gauges[0].name + "|" + gauges[1].name), "Port Hilo|21418");
        QVERIFY(gauges[0].position == (LonLat{-155.25, 19.75}) && gauges[1].position == (LonLat{148.5, 38.125}));
    }

    void badGaugeListsNameTheLine() {
        const auto errorOf = [&](const char* text) {
            return test::inputErrorOf([&] { io::readGaugeList(file("gauges.csv", text)); });
        };
        VERIFY_CONTAINS(errorOf("38.7 148.6\n"), "line 1: longitude 38.7 and latitude 148.6");
        VERIFY_CONTAINS(errorOf("name,lon,lat\na,(124.1),41\n"), "line 2: the lon is");
        VERIFY_CONTAINS(errorOf("n/a,38.2\n141.8,38.6\n"), "line 1: there is no longitude");
        VERIFY_CONTAINS(errorOf("a 1.5 2\na 3.5 4\n"), "\"a\" is taken");
        VERIFY_CONTAINS(errorOf("name,lon,lat\nValpara\xEDso,-71.6,-33\n"), "not UTF-8");
        VERIFY_CONTAINS(
            test::inputErrorOf([&] { io::readGaugeList(file("a.csv", "lon,lat\n1,2"), Coordinates::Cartesian); }),
            "x and y");
    }

    void aGaugeListStaysLinkedUntilItIsEdited() {
        file("list.csv", "lon,lat,observed\n1,2,a.txt\n3,4\n");
        const auto name = file("listed.toml", "gauges = 'list.csv'\n" + plainScenario + "[[gauge]]\nlon = 0\nlat = 0");
        Scenario scenario = io::readScenario(name);
        QVERIFY(scenario.gauges == (std::vector<Gauge>{{"1", {0, 0}}, {"2", {1, 2}, path("a.txt")}, {"3", {3, 4}}}));
        io::writeScenario(name, scenario);
        QVERIFY(io::readScenario(name) == scenario);
        scenario.gauges[2].position.lat = 5;
        io::writeScenario(name, scenario);
        QVERIFY(io::readScenario(name).gauges == scenario.gauges);
        QVERIFY(io::readScenario(name).gaugeList.empty());
    }

    void commentsStayByWhatTheySpeakOf() {
        const std::string plane = "depth_km = 5\nlength_km = 80\nwidth_km = 40\nstrike = 0\ndip = 15\nrake = 90\n";
        const auto name =
            file("noted.toml", "# Study 7\n\ntitle = '''No. #1\n# and no comment'''\n"
                               "duration_s = 600.0  # ten minutes\ntide_m = 0 # mean level\n"
                               "[[layer]] # the sea\nbathymetry = [\n  'a#.nc', # lidar\n  'b.nc']\n"
                               "# cell_arcmin = 2\n\n"
                               "# North\n[[source.fault]]\nlon = 1\nlat = 9\nslip_m = 1\n" +
                                   plane + "# South\n[[source.fault]]\nlon = 1.0\nlat = 2\nslip_m = 3\n" + plane +
                                   "[[gauge]]\nname = \"A\\\"#\"\nlon = 0 # by the pier\nlat = 0\n"
                                   "[[gauge]]\nname = 'B'\n# moved in 2009\nlon = 1\nlat = 1\n\n# The end");
        Scenario scenario = io::readScenario(name);
        scenario.durationSeconds = 900;
        scenario.source.faults.erase(scenario.source.faults.begin());
        scenario.source.faults[0].slipMetres = 4;
        scenario.gauges = {{"Renamed", {1, 1}}, {"New", {5, 5}}};
        io::writeScenario(name, scenario);
        QVERIFY(io::readScenario(name) == scenario);
        const QString saved = io::readFile(name).c_str();
        QVERIFY(saved.startsWith("# Study 7\n\nformat = 1\n"));
        for (const char* part :
             {"duration_s = 900  # ten minutes\n", "\n# tide_m = 0 # mean level\n", "\n[[layer]] # the sea\n",
              "\n# 'a#.nc', # lidar\nbathymetry = [", "\n# cell_arcmin = 2\n\n[[gauge]]",
              "\n# South\n[[source.fault]]\nlon = 1\nlat = 2\n", "\n# North\n# [[source.fault]]\n",
              "\n# lon = 0 # by the pier\n", "\"Renamed\"\n# moved in 2009\nlon = 1\n", "\n# The end\n"})
            VERIFY_CONTAINS(saved, part);
        QCOMPARE(saved.count("and no comment"), 1);
        io::writeScenario(name, scenario);
        QCOMPARE(io::readFile(name).c_str(), saved);
    }

    void kindsOfFile() {
        QCOMPARE(waveFileKind(path("absent")), WaveFileKind::Unknown);
        QCOMPARE(waveFileKind(file("notes.txt", "Dear all,\nsee 2 below.\n")), WaveFileKind::Unknown);
        QCOMPARE(waveFileKind(file("sea.txt", "1 5 -1\n2 5 -2\n1 6 -4\n2 6 -5\n")), WaveFileKind::Grid);
        VERIFY_CONTAINS(test::inputErrorOf([&] { openAsScenario(file("a.csv", "lon,lat\n1,2\n")); }), "list of gauges");
        REQUIRE_DATA();
        for (const auto& [name, kind] : {std::pair("formats/xyz_monai_coast.xyz.gz", WaveFileKind::Grid),
                                         {"formats/gebco2022_california.asc", WaveFileKind::Grid},
                                         {"bp9_okushiri/OK03.tif", WaveFileKind::Grid},
                                         {"formats/usgs_chile1995.geojson", WaveFileKind::FaultModel},
                                         {"formats/pcomcot_tohoku_faults.ctl", WaveFileKind::FaultModel},
                                         {"comcot/single", WaveFileKind::ComcotProject},
                                         {"comcot/single/ts_location.dat", WaveFileKind::GaugeList},
                                         {"tohoku2011/dart21418_ndbc_raw.txt", WaveFileKind::SeaLevelRecord},
                                         {"tohoku2011/dart21418_detided.txt", WaveFileKind::SeaLevelRecord},
                                         {"bp7_monai/input_wave.txt", WaveFileKind::SeaLevelRecord}})
            QVERIFY2(waveFileKind(test::dataPath("wave") / name) == kind, name);
    }

    void aScenarioPastedFromAPageIsRead() {
        QCOMPARE(io::readScenario(file("web.toml", "duration_s\u00A0= 600\r[[layer]]\rbathymetry = 'a.nc'\r"))
                     .durationSeconds,
                 600);
    }

    void scenarioSurvivesSaving() {
        Scenario scenario{
            .file = path("saved.toml"),
            .title = "Tōhoku \"2011\"\n",
            .durationSeconds = 7200.5,
            .stepSeconds = 1e-5,
            .snapshotSeconds = 0,
            .checkpointSeconds = 300,
            .arrivalThresholdsMetres = {0.02, 1},
            .wetDepthMetres = 0.05,
            .tideMetres = -0.7,
            .boundaries = {Boundary::Wall, Boundary::Sponge, Boundary::Open, Boundary::Wall},
            .spongeCells = 7,
            .products = {Product::Speed, Product::Drawdown},
            .source = {path("a b.csv"),
                       {{.position = {143.25, 38},
                         .depthKm = 25,
                         .lengthKm = 282,
                         .widthKm = 141,
                         .strike = 193,
                         .dip = 15,
                         .rake = 90,
                         .slipMetres = 4.45}},
                       path("up.tif"),
                       {{0, path("f0.tif")}, {30, path("f1.tif")}},
                       Landslide{{1, 2}, {1.5, 2}, 5, 60, 10, 400, 200, 25},
                       IncomingWave{Side::North, {}, path("in.txt"), true},
                       true,
                       true,
                       true},
            .layers = {{"bay",
                        {path("data/sea.nc"), Extent{170, -170.5, -1, 2}, 0.25, Positive::Down, HeightUnit::Feet},
                        3},
                       {"town",
                        {path("town.tif"), Extent{171, 172, 0, 1}},
                        10,
                        Equations::Nonlinear,
                        "bay",
                        5,
                        0.03,
                        path("n.tif")}},
            .gauges = {{"21418", {148.694, 38.711}, path("buoy.txt")}, {"pier", {-70, 1}}}};
        scenario.layers[0].dispersionCorrection = true;
        scenario.layers[0].bathymetry.offsetMetres = 0.25;
        scenario.layers[0].bathymetry.sampling = scenario.gaugeSampling = Sampling::Comcot;
        scenario.layers[1].bathymetry.overlays = {
            {path("lidar.asc"), Positive::Up, HeightUnit::Feet, -0.4, "", "EPSG:32654"},
            {path("two.nc"), {}, {}, 0, "bed"}};
        scenario.layers[1].bathymetry.fillHoles = scenario.comcotOutput = true;
        scenario.layers[1].wallDepthMetres = 2;
        scenario.layers[1].substeps = 3;
        scenario.layers[1].comcotSnapshots = ComcotSnapshots::None;
        scenario.originUtcSeconds = 1'299'822'384.5;
        scenario.source.surfaceMovesGround = false;
        scenario.source.uplifts = {{path("late.xyz"), 30, 5}};
        scenario.source.movingFloor = path("slide.xyt");
        scenario.source.faults[0].ruptureSeconds = 12;
        scenario.source.faults[0].riseSeconds = 7.5;
        for (const Coordinates coordinates : {Coordinates::Spherical, Coordinates::Cartesian}) {
            scenario.coordinates = coordinates;
            io::writeScenario(scenario.file, scenario);
            QVERIFY(io::readScenario(scenario.file) == scenario);
        }
        VERIFY_CONTAINS(io::readFile(scenario.file).c_str(), "origin_time = 2011-03-11T05:46:24.500Z");
        VERIFY_CONTAINS(io::readFile(scenario.file).c_str(), "bathymetry = \"data/sea.nc\"");
    }

    void badScenarios_data() {
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        QTest::addColumn<QString>("message");
        QTest::newRow("misspelt") << "" << "cell_arcmn = 5"
                                  << "line 6: \"cell_arcmn\" is not a key of [[layer]]. "
                                     "Did you mean \"cell_arcmin\"?";
        QTest::newRow("no unit") << "time_step = 5" << "" << "\"time_step_s\"?";
        QTest::newRow("plural") << "" << "[[gauges]]" << "Did you mean \"gauge\"?";
        const QString nest = "[[layer]]\nextent = [1, 2, 3, 4]\n";
        QTest::newRow("no ratio") << "" << nest + "parent = \"ocean\"" << "needs \"parent\" and \"ratio\"";
        QTest::newRow("no such parent") << "" << nest + "parent = \"sea\"\nratio = 3" << "Those are \"ocean\"";
        QTest::newRow("broken ratio") << "" << nest + "parent = \"ocean\"\nratio = 2.5" << "whole number";
        QTest::newRow("large ratio") << "" << nest + "parent = \"ocean\"\nratio = 33" << "between 2 and 32";
        QTest::newRow("same name") << "" << nest + "name = \"ocean\"" << "is taken";
        QTest::newRow("linear friction") << "" << "manning = 0.02" << "no friction";
        QTest::newRow("nonlinear coast") << "" << "equations = \"Nonlinear\"\nmin_depth_m = 5" << "moving shoreline";
        QTest::newRow("half periodic") << "boundary = { west = \"periodic\" }" << "" << "only together";
        QTest::newRow("product") << "products = [\"velocity\"]" << "" << "speed";
        QTest::newRow("thresholds") << "arrival_threshold_m = [0.1, 0]" << "" << "above 0";
        QTest::newRow("metres on a sphere") << "" << "[[gauge]]\nx = 1\ny = 2" << "coordinates = \"cartesian\"";
        QTest::newRow("flag") << "" << "[source]\nkajiura = \"yes\"" << "true or false";
        QTest::newRow("no wave") << "" << "[source.wave_maker]\nside = \"west\"" << "either";
        QTest::newRow("extent") << "" << "extent = [1, 2, 3]" << "four numbers";
        QTest::newRow("quoted number") << "" << "min_depth_m = \"5\"" << "must be a number";
        QTest::newRow("nan") << "" << "cell_arcmin = nan" << "must lie between";
        QTest::newRow("folder name") << "" << "name = \"../up\"" << "cannot name";
        QTest::newRow("address") << "" << "[source]\nfaults = \"file://x\"" << "on this computer";
        QTest::newRow("fault") << "" << "[[source.fault]]\nlon = 1" << "needs \"lat\"";
        QTest::newRow("twins") << "" << "[[gauge]]\nname=2\nlon=1\nlat=1\n[[gauge]]\nlon=1\nlat=1" << "name of its own";
        QTest::newRow("date alone") << "origin_time = 2011-03-11" << "" << "a date and time";
        QTest::newRow("key of a grid") << ""
                                       << nest +
                                              "parent = 'ocean'\nratio = 2\nbathymetry = [{ file = 'a', offset = 1 }]"
                                       << "offset_m";
        QTest::newRow("syntax") << "" << "name = ocean" << "line 6";
    }
    void badScenarios() {
        QFETCH(QString, before);
        QFETCH(QString, after);
        QFETCH(QString, message);
        const auto scenario = file("bad.toml", before.toStdString() + "\n" + plainScenario + after.toStdString());
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readScenario(scenario); }), message);
    }
};

QTEST_GUILESS_MAIN(TestWaveFiles)
#include "test_wave_files.moc"
