#include "core/io/scenario/file.h"
#include "tests/support/scratch.h"
#include "tests/support/support.h"

#include <cmath>

using namespace lamina;
using namespace lamina::wave;

namespace {

const std::string plainScenario = "format = 1\nduration_s = 600\n[[layer]]\nbathymetry = \"sea.asc\"\n";

} // namespace

class TestScenarioFiles : public QObject, test::Scratch {
    Q_OBJECT

private slots:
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

    void aScenarioPastedFromAPageIsRead() {
        QCOMPARE(io::readScenario(file("web.toml", "duration_s\u00A0= 600\r[[layer]]\rbathymetry = 'a.nc'\r"))
                     .durationSeconds,
                 600);
    }

    void keysOfAFileStandBesideItOrInItsTable() {
        const Scenario scenario = io::readScenario(
            file("keys.toml", plainScenario + "units = 'Feet'\n[[gauge]]\nlon = 1\nlat = 1\nunits = 'cm'\ncolumn = 3\n"
                                              "observed = { file = 'a.csv', column = 'rad', time_zone = -3.5 }\n"));
        QCOMPARE(scenario.layers[0].bathymetry.unit, HeightUnit::Feet);
        QVERIFY(scenario.gauges[0] ==
                (Gauge{"1", {1, 1}, path("a.csv"), {.column = "rad", .units = "cm", .timeZone = "-3.5"}}));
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
                        {{path("data/sea.nc"), Positive::Down, HeightUnit::Feet}, Extent{170, -170.5, -1, 2}, 0.25},
                        3},
                       {"town",
                        {{path("town.tif")}, Extent{171, 172, 0, 1}},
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
        scenario.layers[1].bathymetry.overlays[0].noData = -9999;
        scenario.layers[1].bathymetry.overlays[1].noData = HUGE_VAL;
        scenario.layers[1].bathymetry.column = "Depth (m)";
        scenario.gauges[0].observedKeys = {
            "rad(m)", "cm", "2", "days since 1950-01-01", "+09:00", DateOrder::MonthFirst, false};
        scenario.source.waveMaker->seriesKeys = {.units = "ft", .detide = true};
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
        const QString gauge = "[[gauge]]\nlon = 1\nlat = 1\nobserved = 'a.csv'\n";
        QTest::newRow("zone") << "" << gauge + "time_zone = 'CST'" << "line 10: \"time_zone\" is \"CST\"";
        QTest::newRow("unit of a record") << "" << gauge + "units = 'dbar'" << "a unit of length";
        QTest::newRow("order") << "" << gauge + "date_order = 'US'" << "\"mdy\"";
        QTest::newRow("no data") << "" << "no_data = 'holes'" << "a number, or \"none\"";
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

LAMINA_SUITE(TestScenarioFiles)
#include "test_scenario_files.moc"
