#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "core/io/grid_reader.h"
#include "core/io/grid_writer.h"
#include "core/io/scenario_file.h"
#include "core/io/sea_level_record.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <netcdf.h>

#include <cmath>

using namespace lamina;
using namespace lamina::wave;

namespace {

const std::string plainScenario = "format = 1\nduration_s = 600\n[[layer]]\nbathymetry = \"sea.asc\"\n";

/// How a netCDF file stores the ground `-(1000 + 10 lon + lat)` over 0..4°E and 10..12°N.
struct NetCdfForm {
    bool transposed = false;
    bool descending = false;
    bool depths = false;
    bool offset = false;
};

void writeNetCdf(const std::filesystem::path& file, NetCdfForm form) {
    const std::vector<double> lons{0, 1, 2, 3, 4};
    const std::vector<double> lats = form.descending ? std::vector{12.0, 11.0, 10.0} : std::vector{10.0, 11.0, 12.0};
    int id = 0, x = 0, y = 0, lon = 0, lat = 0, z = 0;
    nc_create(file.c_str(), NC_CLOBBER, &id);
    nc_def_dim(id, "longitude", lons.size(), &x);
    nc_def_dim(id, "latitude", lats.size(), &y);
    nc_def_var(id, "longitude", NC_DOUBLE, 1, &x, &lon);
    nc_def_var(id, "latitude", NC_DOUBLE, 1, &y, &lat);
    const int axes[]{form.transposed ? x : y, form.transposed ? y : x};
    nc_def_var(id, "quality", NC_SHORT, 2, axes, &z);
    nc_def_var(id, "z", NC_SHORT, 2, axes, &z);
    const double offset = form.offset ? -500 : 0;
    if (form.offset)
        nc_put_att_double(id, z, "add_offset", NC_DOUBLE, 1, &offset);
    if (form.depths)
        nc_put_att_text(id, z, "positive", 4, "down");
    nc_enddef(id);
    nc_put_var_double(id, lon, lons.data());
    nc_put_var_double(id, lat, lats.data());
    for (std::size_t j = 0; j < lats.size(); ++j)
        for (std::size_t i = 0; i < lons.size(); ++i) {
            const std::size_t at[]{form.transposed ? i : j, form.transposed ? j : i};
            const double value = (form.depths ? 1 : -1) * (1000 + 10 * lons[i] + lats[j]) - offset;
            nc_put_var1_double(id, z, at, &value);
        }
    nc_close(id);
}

} // namespace

class TestWaveFiles : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::filesystem::path path(const std::string& name) const {
        return std::filesystem::path(m_folder.path().toStdString()) / name;
    }
    std::filesystem::path file(const std::string& name, const std::string& content) const {
        io::writeFile(path(name), content);
        return path(name);
    }

private slots:
    void publishedGrids_data() {
        QTest::addColumn<QSize>("cells");
        QTest::addColumn<double>("lowest");
        QTest::addColumn<double>("highest");
        QTest::addColumn<int>("missing");
        QTest::newRow("bathymetry/etopo5_pacific.nc") << QSize(2161, 1465) << -10376.0 << 5486.0 << 0;
        QTest::newRow("bathymetry/etopo1_japan_1min.tt3") << QSize(481, 421) << -9231.0 << 2285.0 << 0;
        QTest::newRow("formats/gebco2014_2d.nc") << QSize(301, 240) << -2320.0 << -169.0 << 0;
        QTest::newRow("formats/gebco2022_california.asc") << QSize(607, 348) << -3221.0 << 1640.0 << 0;
        QTest::newRow("formats/gmt_classic_bermuda.nc") << QSize(73, 61) << -5475.0 << -89.0 << 0;
        QTest::newRow("formats/gmt_scaled_km_hawaii.nc") << QSize(181, 85) << -5784.0 << 2804.0 << 0;
        QTest::newRow("formats/gmt_netcdf4_iceland.nc") << QSize(421, 121) << -1857.0 << 1982.0 << 0;
        QTest::newRow("formats/surfer_dsbb_bermuda.grd") << QSize(73, 61) << -5475.0 << -89.0 << 0;
        QTest::newRow("formats/surfer_dsaa_blanked.grd") << QSize(11, 3) << -1.0 << 2.0 << 2;
    }
    void publishedGrids() {
        REQUIRE_DATA();
        QFETCH(double, lowest);
        QFETCH(double, highest);
        const io::GridSummary summary = io::summariseGrid(test::dataPath("wave") / QTest::currentDataTag());
        QTEST(QSize(summary.grid.nx, summary.grid.ny), "cells");
        QVERIFY(std::abs(summary.minMetres - lowest) < 0.01 && std::abs(summary.maxMetres - highest) < 0.01);
        QTEST(static_cast<int>(summary.missing), "missing");
    }

    void netCdfIsOrientedByItsCoordinates() {
        for (const NetCdfForm form :
             {NetCdfForm{}, {.transposed = true}, {.descending = true}, {.depths = true}, {.offset = true}}) {
            writeNetCdf(path("sea.nc"), form);
            const Relief relief = io::readRelief({path("sea.nc"), Extent{1, 4, 10, 12}});
            QCOMPARE(relief.grid, (Grid{4, 3, 1, 10, 1, 1}));
            QCOMPARE(relief.elevation, (std::vector<float>{-1020, -1030, -1040, -1050, -1021, -1031, -1041, -1051,
                                                           -1022, -1032, -1042, -1052}));
        }
    }

    void registrationAndMissingCells() {
        const std::string rest = "cellsize 1\nNODATA_value -1\n-7 -8 -9999\n-4 -1 -6\n-10 -2 -3\n";
        const Relief corner =
            io::readRelief({file("a.asc", "ncols 3\nnrows 3\nxllcorner -80.5\nyllcorner 4.5\n" + rest)});
        const Relief centre = io::readRelief({file("b.asc", "ncols 3\nnrows 3\nxllcenter -80\nyllcenter 5\n" + rest)});
        QCOMPARE(corner.grid, (Grid{3, 3, -80, 5, 1, 1}));
        QCOMPARE(centre.grid, corner.grid);
        const Relief claw =
            io::readRelief({file("c.tt3", "3 ncols\n3 nrows\n-80 xll\n5 yll\n1 cellsize\n-1 nodata_value\n" +
                                              rest.substr(rest.find("-7")))});
        QCOMPARE(claw.grid, corner.grid);
        QVERIFY(claw.elevation[0] == -10 && std::isnan(claw.elevation[4]) && claw.elevation[8] == -9999);
        QCOMPARE(corner.elevation[0], -10.0F);
        QVERIFY(std::isnan(corner.elevation[4]));
        QCOMPARE(corner.elevation[8], -9999.0F);
        QCOMPARE(io::readRelief({path("a.asc"), Extent{280, 282, 5, 7}}).grid, corner.grid);
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readRelief({path("a.asc"), Extent{270, 282, 5, 7}}); }),
                        "reaches outside a.asc");
    }

    void xyzComesInAnyOrder() {
        for (const char* text :
             {"1 5 -1\n2 5 -2\n3 5 -3\n1 5.5 -4\n3 5.5 -6\n1 6 -7\n2 6 -8\n3 6 -9.5\n",
              "  "
              "x\ty\tz(m)\r\n3,6,-9.5\r\n1,5,-1\r\n1,5.5,-4\r\n1,6,-7\r\n2,5,-2\r\n2,5.5,NaN\r\n2,6,-8\r\n3,5,-"
              "3\r\n3,5.5,-6\r\n\r\n",
              "Bay\nLat;Lon;Z;Survey\n5;1;-1;a\n5;2;-2\n5;3;-3\n5,5;1;-4\n5,5;3;-6\n6;1;-7\n6;2;-8\n6;3;-9,5"}) {
            Relief relief = io::readRelief({file("bay.xyz", text)});
            QCOMPARE(relief.grid, (Grid{3, 3, 1, 5, 1, 0.5}));
            QVERIFY(std::isnan(std::exchange(relief.elevation[4], 0)));
            QCOMPARE(relief.elevation, (std::vector<float>{-1, -2, -3, -4, 0, -6, -7, -8, -9.5}));
        }
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readRelief({file("cut.xyz", "1 5 -1\n2 5\n")}); }), "line 2");
        VERIFY_CONTAINS(test::inputErrorOf(
                            [&] { io::readRelief({file("odd.xyz", "1 1 0\n2 2 0\n3 3 0\n4.4 4 0\n6 5 0\n7 6 0")}); }),
                        "regular grid");
    }

    void resamplesAndStitchesTheSeam() {
        const Grid world{36, 9, -175, -40, 10, 10};
        std::vector<float> ground;
        for (int j = 0; j < world.ny; ++j)
            for (int i = 0; i < world.nx; ++i)
                ground.push_back(static_cast<float>(-longitudeNear(world.lon(i), 180) + (j % 2 == 0 ? 30 : -30)));
        io::writeGeoTiff(path("world.tif"), world, ground, {.unit = "m"});
        QCOMPARE(io::readRelief({path("world.tif")}).elevation, ground);

        const Relief fine = io::readRelief({path("world.tif"), Extent{170, -170, 0, 10}, 300});
        QCOMPARE(fine.grid, (Grid{5, 3, 170, 0, 5, 5}));
        QCOMPARE(std::vector(&fine.elevation[5], &fine.elevation[10]),
                 (std::vector<float>{-170, -175, -180, -185, -190}));
        // Averaging cancels the stripes, which picking every other row would keep.
        const Relief coarse = io::readRelief({path("world.tif"), Extent{160, 200, -20, 20}, 1200});
        QCOMPARE(coarse.elevation, (std::vector<float>{-160, -180, -200, -160, -180, -200, -160, -180, -200}));
    }

    void refusesWhatIsNoGeographicGrid() {
        const auto errorOf = [](const std::filesystem::path& grid) {
            return test::inputErrorOf([&] { io::readRelief({grid}); });
        };
        const auto utm = file("utm.asc", "ncols 4\nnrows 4\nxllcorner 500000\nyllcorner 4200000\ncellsize 30\n"
                                         "1 2 3 4\n4 5 6 7\n7 8 9 9\n1 1 1 1\n");
        VERIFY_CONTAINS(errorOf(utm), "not degrees");
        file("utm.prj", "Projection UTM\nZone 54\nDatum WGS84\nUnits METERS\nParameters\n");
        VERIFY_CONTAINS(io::readRelief({utm}).notes.at(0).c_str(), "UTM zone 54");
        VERIFY_CONTAINS(errorOf(file("notes.nc", "hello")), "is not a grid");
        VERIFY_CONTAINS(errorOf(file("pointer.vrt", "<VRTDataset rasterXSize=\"3\" rasterYSize=\"3\">"
                                                    "<VRTRasterBand dataType=\"Byte\" band=\"1\"/></VRTDataset>")),
                        "is not a grid");
        VERIFY_CONTAINS(errorOf(path("absent.nc")), "No such file");
    }

    void publishedFaults_data() {
        QTest::addColumn<int>("subfaults");
        QTest::addColumn<double>("magnitude");
        QTest::newRow("chile2010/usgs_single_fault.csv") << 1 << 8.8;
        QTest::newRow("chile2010/lorito2011_subfaults.csv") << 200 << 8.8;
        QTest::newRow("chile2010/fujii_satake2013_subfaults.csv") << 36 << 8.8;
        QTest::newRow("tohoku2011/ucsb_subfaults.txt") << 190 << 9.1;
        QTest::newRow("tohoku2011/yamazaki2018_subfaults.csv") << 60 << 9.1;
    }
    void publishedFaults() {
        REQUIRE_DATA();
        QFETCH(double, magnitude);
        const auto table = test::dataPath("wave") / QTest::currentDataTag();
        QVERIFY(io::looksLikeFaultTable(table));
        const std::vector<Fault> faults = io::readFaultTable(table);
        QTEST(static_cast<int>(faults.size()), "subfaults");
        QVERIFY2(std::abs(momentMagnitude(faults) - magnitude) < 0.15,
                 qPrintable(QString::number(momentMagnitude(faults))));
    }

    void faultTablesAsPeopleSaveThem_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("plain") << "lon,lat,depth,length,width,strike,dip,rake,slip\n143.5,38,20,100,50,195,14,90,2.5\n";
        QTest::newRow("spreadsheet")
            << "\uFEFFMy model;;\r\n;;\r\nLongitude;Latitude;Depth (km);Length;Width;Strike;Dip;"
               "Rake;Slip\r\n143,5;38;20;100;50;195;14;90;2,5\r\n;;\r\n";
        QTest::newRow("units") << "# LAT LON depth [m] length_m width_km strike dip rake slip (cm)\n"
                                  " 38  143.5 20000 1e5 50 195 14 90 250";
    }
    void faultTablesAsPeopleSaveThem() {
        QFETCH(QString, text);
        const Fault expected{{143.5, 38}, 20, FaultReference::Centroid, 100, 50, 195, 14, 90, 2.5};
        QCOMPARE(io::readFaultTable(file("faults.csv", text.toStdString())), std::vector{expected});
    }

    void faultTablesGiveTimes() {
        const Fault timed =
            io::readFaultTable(
                file("faults.csv",
                     "lon,lat,depth,length,width,strike,dip,rake,slip,rupture velocity,t_rup,Rise time (min)\n"
                     "143,38,20,100,50,195,14,90,2,2.5,40,0.5\n"))
                .at(0);
        QCOMPARE(std::pair(timed.ruptureSeconds, timed.riseSeconds), std::pair(40.0, 30.0));
        REQUIRE_DATA();
        const Fault first = io::readFaultTable(test::dataPath("wave/tohoku2011/ucsb_subfaults.txt")).at(0);
        QCOMPARE(first.ruptureSeconds, 150.00439);
        QCOMPARE(first.riseSeconds, 1.6 + 3.2);
    }

    void badFaultTablesNameTheLine() {
        const auto errorOf = [&](const std::string& text) {
            return test::inputErrorOf([&] { io::readFaultTable(file("faults.csv", text)); });
        };
        const std::string titles = "lon,lat,depth,length,width,strike,dip,rake,slip\n";
        VERIFY_CONTAINS(errorOf(titles + "143,38,20,100,50,195,14,90,\n"), "line 2: the slip is \"\"");
        VERIFY_CONTAINS(errorOf(titles + "143,38,20000,100,50,195,14,90,1\n"), "depth is 20000 km");
        VERIFY_CONTAINS(errorOf(titles + "143,38,1,100,50,195,14,90,1\n"), "above the ground");
        VERIFY_CONTAINS(errorOf("lon,lat,depth,length,width,strike,dip,slip\n1,2,3,4,5,6,7,8\n"), "\"rake\"");
        VERIFY_CONTAINS(errorOf(titles + "#REF!,38,20,100,50,195,14,90,1\n"), "line 2: the lon is");
        VERIFY_CONTAINS(errorOf(""), "no subfaults");
    }

    void seaLevelRecordsAreSortedAndMasked() {
        const auto record = file("buoy.csv", "time_min,level_cm\n3,9999\n2,50\n1,25\n2,100\n4,\n5,NaN\n");
        QCOMPARE(io::readSeaLevelRecord(record), (std::vector<Sample>{{60, 0.25}, {120, 0.75}}));
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readSeaLevelRecord(file("raw.txt", "2011 03 11 5662.6\n")); }),
                        "4 columns");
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
                       {typicalThrust({143.25, 38}, 8.5)},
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
        scenario.source.faults[0].ruptureSeconds = 12;
        scenario.source.faults[0].riseSeconds = 7.5;
        for (const Coordinates coordinates : {Coordinates::Spherical, Coordinates::Cartesian}) {
            scenario.coordinates = coordinates;
            io::writeScenario(scenario.file, scenario);
            QVERIFY(io::readScenario(scenario.file) == scenario);
        }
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
