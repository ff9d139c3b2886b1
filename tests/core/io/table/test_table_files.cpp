#include "core/io/faults/catalogue.h"
#include "core/io/faults/reader.h"
#include "core/io/gauges/list.h"
#include "core/session/scenario/files.h"
#include "core/session/scenario/prepare.h"
#include "tests/support/flooded_plain.h"
#include "tests/support/scratch.h"
#include "tests/support/support.h"

#include <fmt/format.h>

using namespace lamina;
using namespace lamina::wave;

class TestTableFiles : public QObject, test::Scratch {
    Q_OBJECT

    QString gaugesIn(const std::string& text, Coordinates coordinates = Coordinates::Spherical) const {
        return test::textOrErrorOf([&] {
            std::string all;
            for (const Gauge& gauge : io::readGaugeList(file("gauges.txt", text), coordinates))
                all += fmt::format("{}={:g},{:g} ", gauge.name, gauge.position.lon, gauge.position.lat);
            return QString(all.c_str());
        });
    }

private slots:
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
        QTest::newRow("columns of minutes") << "name,Lat (deg),Lat (min),Lat (sec),W Long (deg),Long (min)\nPort "
                                               "Hilo,19,45,,155,15\n21418,38,7,30,-148,30\n";
        QTest::newRow("merged titles")
            << "Name,Latitude,,,Longitude,,\n,deg,min,,deg,min,\nPort Hilo,19,45,N,155,15,W\n21418,38,7.5,N,148,30,E\n";
        QTest::newRow("columns of sides")
            << "name,lat,lon,N/S,E/W\nPort Hilo,19.75,155.25,North,West\n21418,38.125,148.5,North,East\n";
        QTest::newRow("westward") << "name\tLon (°W)\tLat (°N)\nPort Hilo\t155.25\t19.75\n21418\t-148.5\t38.125\n";
        QTest::newRow("angles between blanks")
            << "Station Latitude Longitude\nPort Hilo 19 45.0 N 155 15.0 W\n21418 38 07.5 N 148 30.0 E\n";
        QTest::newRow("sides, no titles") << "Port Hilo N19 45 W155 15\n21418 N38 7.5 E148 30\n";
        QTest::newRow("fragments") << "lon_error,file name,Site Name,lat,lon,max lat\n0.1,a,Port "
                                      "Hilo,19.75,-155.25,20\n0.1,b,21418,38.125,148.5,40\n";
        QTest::newRow("another language")
            << "; Estacion Longitud Latitud\nPort Hilo -155.25 19.75\n21418 148.5 38.125\n";
        QTest::newRow("aligned") << "name\t\tlon\tlat\nPort Hilo\t-155.25\t19.75\n21418\t\t148.5\t38.125\n";
        QTest::newRow("put out of use")
            << "name,lon,lat\nPort Hilo,-155.25,19.75\n#21401,152.5,42.5\n#Kona,-156,19\n21418,148.5,38.125\n";
        QTest::newRow("NDBC") << "# STATION_ID | OWNER | LOCATION | NOTE\n#\nPort Hilo|N|19.750 N 155.250 W "
                                 "(19&#176;45'0\" N 155&#176;15'0\" W)|\n"
                                 "21418|N|38.125 N 148.500 E (38&#176;7'30\" N 148&#176;30'0\" E)|\n";
        QTest::newRow("QGIS") << "WKT,name\nPOINT (-155.25 19.75),Port Hilo\nPOINT (148.5 38.125),21418\n";
        QTest::newRow("repeated names")
            << "name,code,lon,lat,start date\nX,Port Hilo,-155.25,19.75,2001-01-01\nX,21418,148.5,38.125,2005-01-01\n";
        QTest::newRow("near a fault") << "# By the strike-slip fault, where dip is steep\nname,lon,lat\nPort "
                                         "Hilo,-155.25,19.75\n21418,148.5,38.125\n";
        QTest::newRow("sides of something else")
            << "name,lon,lat,component,min\nPort Hilo,-155.25,19.75,S,22\n21418,148.5,38.125,S,30\n";
        QTest::newRow("under one title") << "name,lat,,,lon,,\nPort Hilo,19,45,N,155,15,W\n21418,38,7.5,N,148,30,E\n";
        QTest::newRow("letters for parts")
            << "name,lat_d,lat_m,lat_s,lon_d,lon_m,lon_s\nPort Hilo,19,45,0,-155,15,0\n21418,38,7,30,148,30,0\n";
        QTest::newRow("blanks within cells")
            << "name,lon,lat\nPort Hilo,-155 15 00,19 45 00\n21418,148 30 00,38 07 30\n";
        QTest::newRow("hyphens") << "name,lon (E/W),lat (N/S)\nPort Hilo,155W15,19-45N\n21418,148-30E,38-07-30N\n";
        QTest::newRow("declared westward")
            << "# Longitude: degrees W\nname,lon,lat (south negative)\nPort Hilo,155.25,19.75\n21418,-148.5,38.125\n";
        QTest::newRow("titles in a remark")
            << "# Gauges (lat, lon, name)\n19.75 -155.25 Port Hilo\n38.125 148.5 21418\n";
        QTest::newRow("a rule, and the minus last")
            << "name,lon,lat\n-,-,-\nPort Hilo,155.25-,19.75\n21418,148.5,38.125\n";
        QTest::newRow("GeoJSON") << R"({"features": [
            {"geometry": {"type": "Point", "coordinates": [-155.25, 19.75]}, "properties": {"Name": "Port Hilo"}},
            {"geometry": {"type": "Point", "coordinates": [148.5, 38.125]}, "properties": {"id": 21418}}]})";
    }
    void gaugeListsAsPeopleSaveThem() {
        QFETCH(QString, text);
        QCOMPARE(gaugesIn(text.toStdString()), "Port Hilo=-155.25,19.75 21418=148.5,38.125 ");
        QCOMPARE(waveFileKind(path("gauges.txt")), WaveFileKind::GaugeList);
    }

    void badGaugeListsNameTheLine() {
        const auto errorOf = [&](const char* text) {
            return test::inputErrorOf([&] { io::readGaugeList(file("gauges.csv", text)); });
        };
        VERIFY_CONTAINS(errorOf("38.7 148.6\n"), "line 1: longitude 38.7 and latitude 148.6");
        VERIFY_CONTAINS(errorOf("name,lon,lat\na,(124.1),41\n"), "line 2: the brackets");
        VERIFY_CONTAINS(errorOf("name,Lon (W),lat\na,-124.1,41\n"), "negative too");
        VERIFY_CONTAINS(errorOf("name,lon,lat\na,41 N,124 W\n"), "the other coordinate");
        VERIFY_CONTAINS(errorOf("name,lon,longitude,lat\na,1,2,3\n"), "both \"lon\" and \"longitude\"");
        VERIFY_CONTAINS(errorOf("name,lon_error,lat\na,1,2\n"), "no column is titled \"lon\"");
        VERIFY_CONTAINS(errorOf("name,x (m),y (m)\na,1,2\n"), "Cartesian");
        VERIFY_CONTAINS(errorOf("141 38.5 20\n142 39.5 35\n"), "which two of the numbers");
        VERIFY_CONTAINS(errorOf("n/a,38.2\n141.8,38.6\n"), "line 1: there is no longitude");
        VERIFY_CONTAINS(errorOf("# Stations, by lat and lon\nA 35.25 25.5\n"), "a remark has the latitude first");
        VERIFY_CONTAINS(errorOf("name,Longitud (O),Latitud\nA,72.5,-35\n"), "not N, S, E or W");
        VERIFY_CONTAINS(errorOf("a 1.5 2\na 3.5 4\n"), "\"a\" is taken");
        VERIFY_CONTAINS(errorOf("name,lon,lat\nValpara\xEDso,-71.6,-33\n"), "not UTF-8");
        VERIFY_CONTAINS(
            test::inputErrorOf([&] { io::readGaugeList(file("a.csv", "lon,lat\n1,2"), Coordinates::Cartesian); }),
            "x and y");
    }

    void numbersForNamesAreNoPositions() {
        for (const char* text :
             {"1 25.5 35.2\n2 26 36\n", "25.5 35.2 1\n26 36 2\n", "#\tlon\tlat\n1\t25.5\t35.2\n2\t26\t36\n",
              "2\n25.5 35.2\n26 36\n", "2\n35.2 25.5 1 #GPS807\n36 26 2 #GPS804\n",
              "2 =: ngauges\n1 25.5 35.2 0 1e9\n2 26 36 0 1e9\n1 1 1 1\n"})
            QCOMPARE(gaugesIn(text), "1=25.5,35.2 2=26,36 ");
        QCOMPARE(gaugesIn("name,lon,lat\n#1,148.6,38.7\nPier 7,142,38\n"), "#1=148.6,38.7 Pier 7=142,38 ");
        QCOMPARE(gaugesIn("Puerto de la Cruz del Sur -16.5 28.4\nA 1.5 2\nB 3.5 4\n"),
                 "Puerto de la Cruz del Sur=-16.5,28.4 A=1.5,2 B=3.5,4 ");
        QCOMPARE(gaugesIn("name,lon,lat\nA,1,2\n#21418,148.6,38.7\n"), "A=1,2 ");
        QCOMPARE(gaugesIn("name,lat,lon,min,coast\nA,38,141,22,W\n"), "A=141,38 ");
        QCOMPARE(gaugesIn("name lon lat\nPier 7 142 38\n"), "Pier 7=142,38 ");
        QCOMPARE(gaugesIn("name,lat (deg),lat (min),lon\nA,-0,30,5\n"), "A=5,-0.5 ");
        QCOMPARE(gaugesIn("id,Easting (km),Northing (km)\n7,1.5,2\n", Coordinates::Cartesian), "7=1500,2000 ");
    }

    void aGaugeMayBeNamedLikeTotals() {
        for (const std::string name : {"Total", "Sum", "Mean", "Average", "Mean Point"}) {
            const QString own = (name + "=150.25,31.5 ").c_str();
            for (const char* layout : {"name,lon,lat\nA,141.5,38.25\n{},150.25,31.5\n",
                                       "name lon lat depth\nA 141.5 38.25 20\n{} 150.25 31.5 30\n",
                                       "A 141.5 38.25\n{} 150.25 31.5\n", "141.5 38.25 A\n150.25 31.5 {}\n"})
                QCOMPARE(gaugesIn(fmt::format(fmt::runtime(layout), name)), "A=141.5,38.25 " + own);
            QCOMPARE(gaugesIn("name,lon,lat\n" + name + ",150.25,31.5\n"), own);
            QCOMPARE(gaugesIn("name,x,y\n" + name + ",150.25,31.5\n", Coordinates::Cartesian), own);
        }
        std::vector<std::string> notes;
        const auto sources = io::readSourceCatalogue(
            file("a.csv",
                 "name,mw,lon,lat\nLow,8,143,38\nMean,8.5,143,38\nHigh,9,143,38\nAverage,8.5,143,38\nTotal,3\n"),
            notes);
        QCOMPARE(sources.size(), 3U);
        QCOMPARE(sources[1].name, "Mean");
        VERIFY_CONTAINS(notes.at(0).c_str(), "as totals: line 5, 6.");
    }

    void trueTotalsArePassedOverWithAWord() {
        for (const char* text :
             {"name,lon,lat\nA,11.5,8.25\nB,12.5,9.5\nTotal,2\n",
              "name,lon,lat\nA,11.5,8.25\nB,12.5,9.5\nSum,24,17.75\n",
              "name,lon,lat\nA,11.5,8.25\nB,12.5,9.5\nMean,12,8.9\n",
              "name,lon,lat\nA,11.5,8.25\nB,12.5,9.5\nSum,500,99\n",
              "name lon lat\nA 11.5 8.25\nB 12.5 9.5\nTotal of 2 gauges\n", "#\nA 11.5 8.25\nB 12.5 9.5\nTotal 2\n",
              "#\nA 11.5 8.25\nB 12.5 9.5\nAverage 12 8.875\n"}) {
            QCOMPARE(gaugesIn(text), "A=11.5,8.25 B=12.5,9.5 ");
            std::string note;
            io::readGaugeList(path("gauges.txt"), Coordinates::Spherical, 1, nullptr, &note);
            QCOMPARE(note, "gauges.txt has rows that are no gauges. Passed over, as totals: line 4.");
        }
        Scenario scenario = openScenario(test::writeFloodedPlain(path("plain")))->scenario;
        scenario.gaugeList = path("gauges.txt");
        VERIFY_CONTAINS(fmt::format("{}", fmt::join(prepareWave(scenario)->notes, " ")).c_str(), "as totals: line 4");
    }

    void aNumberInANameNeverShiftsColumnsUnsaid() {
        for (const char* text : {"name lon lat depth\nA 10.5 30.25 20\nBuoy 3 10.75 30.5\n",
                                 "name lon lat depth\nA 10.5 30.25 20\nSand Point 3 11 30\n",
                                 "name lat lon depth\nA 30.25 150.5 20\nBuoy 3 30.5 150.75\n",
                                 "name depth lon lat flag\nA 20 10.5 30.25 1\nBuoy 3 40 10.75 30.5\n",
                                 "name lon lat depth\n#\nBuoy 3 10.75 30.5\nBuoy 4 10.5 30.25\n",
                                 "#\nA 10.5 30.25 20\nBuoy 3 10.75 30.5\n", "#\nA 3.5 30.25\nBuoy 3 30.5 20\n"})
            VERIFY_CONTAINS(gaugesIn(text), "line 3: \"3\" may be a value or a part of the name");
        VERIFY_CONTAINS(gaugesIn("name x y z\nA 400.5 300 9\nG 3 420 310\n", Coordinates::Cartesian), "\"3\" may be");
        for (const char* rows : {"Buoy 3 10.75 30.5 -\n", "Buoy 3 10.75 30.5 40\n", "\"Buoy 3\" 10.75 30.5\n"})
            QCOMPARE(gaugesIn(std::string("name lon lat depth\nA 10.5 30.25 20\n") + rows),
                     "A=10.5,30.25 Buoy 3=10.75,30.5 ");
        QCOMPARE(gaugesIn("name lon lat depth\nA 10.5 30.25 20\nB 11 30.5 7.5\n"), "A=10.5,30.25 B=11,30.5 ");
        QCOMPARE(gaugesIn("name x y z\nA 400 300 10\nB 300 10 5\n", Coordinates::Cartesian), "A=400,300 B=300,10 ");

        const std::string faults = "name lon lat depth length width strike dip rake slip\n"
                                   "A 43.5 38.5 20 100 50 195 14 90 2\n";
        QCOMPARE(io::readFaultModel(file("f.txt", faults + "B 44 39 22 100 50 190 15 90 3\n")).faults.size(), 2U);
        VERIFY_CONTAINS(test::inputErrorOf(
                            [&] { io::readFaultModel(file("f.txt", faults + "B 2 44.5 39 22 100 50 190 15 90\n")); }),
                        "line 3: \"2\" may be");
        std::vector<std::string> notes;
        VERIFY_CONTAINS(test::inputErrorOf([&] {
                            io::readSourceCatalogue(
                                file("c.txt", "name mw lon lat depth\nA 8.5 43.5 18.5 30\nCase 8 8.7 43.2 18.1\n"),
                                notes);
                        }),
                        "line 3: \"8\" may be");
    }

    void aListGivesTheKeysOfItsRecords() {
        const Gauge gauge = io::readGaugeList(
            file("a.csv", "lon,lat,observed,column,units,time_zone,date_order\n1,2,r.csv,rad,cm,JST,MDY\n"))[0];
        QVERIFY(gauge.observedKeys ==
                (RecordKeys{.column = "rad", .units = "cm", .timeZone = "JST", .dateOrder = DateOrder::MonthFirst}));
    }

    void cataloguesMatchWholeTitles() {
        std::vector<std::string> notes;
        const auto read = [&](const std::string& text) {
            return io::readSourceCatalogue(file("list.csv", text), notes);
        };
        const auto clean = read("name,mw,lon,lat,depth,strike,dip,rake\nA,8.5,-72.5,-35.75,25,4,15,90\n");
        for (const char* text :
             {"id,magNst,magSource,mag,depthError,depth,latitude,longitude,ErrorStrike,strike,dip,rake\nA,9,us,8.5,1,"
              "25,-35.75,-72.5,7,4,15,90\n",
              "name;mag;Mw;Lon (°W);Lat (deg);Lat (min);Depth "
              "(metres);strike;dip;rake\nA;7,9;8,5;72,5;-35;45;25000;364;15;450\n",
              "name,mw,lon,lat,depth,strike,dip,rake\n,,deg,deg,m,deg,deg,deg\nA,8.5,72.5W,35°45'S,25000,4,15,90\n"})
            QVERIFY2(read(text) == clean, text);
        QVERIFY(!read("lat,lon,smajax,sminax,strike,depth,mw\n1,2,30,20,75,10,8\n")[0].has(Parameter::Strike));
        QCOMPARE(waveFileKind(path("list.csv")), WaveFileKind::Catalogue);
    }

    void kindsOfFile() {
        QCOMPARE(waveFileKind(path("absent")), WaveFileKind::Unknown);
        QCOMPARE(waveFileKind(file("notes.txt", "Dear all,\nsee 2 below.\n")), WaveFileKind::Unknown);
        QCOMPARE(waveFileKind(file("sea.txt", "1 5 -1\n2 5 -2\n1 6 -4\n2 6 -5\n")), WaveFileKind::Grid);
        VERIFY_CONTAINS(test::inputErrorOf([&] { openAsScenario(file("a.csv", "lon,lat\n1,2\n")); }), "list of gauges");
        QCOMPARE(waveFileKind(file("square.csv", "name,lon,lat,depth\nA,1,5,9\nB,2,5,8\nC,1,6,7\nD,2,6,6\n")),
                 WaveFileKind::GaugeList);
        std::string lattice = "lon,lat,id\n";
        std::string many;
        for (int point = 0; point < 2500; ++point) {
            lattice += fmt::format("{},{},{}\n", 140 + point % 50 / 10.0, 30 + point / 50, point + 1);
            many += fmt::format("{} {} {}\n", 140 + point * 37 % 1009 / 1e3, 30 + point * 53 % 1013 / 1e3, point + 1);
        }
        QCOMPARE(waveFileKind(file("lattice.csv", lattice)), WaveFileKind::GaugeList);
        QCOMPARE(waveFileKind(file("many.txt", many)), WaveFileKind::GaugeList);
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

    void formatsThatAreNotReadAreNamed_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("named");
        QTest::newRow("a.inp")
            << QByteArray("Model\n\n#reg1=  0  #reg2=  0  #fixed= 2\n # X-start Y-start rake netslip dip angle\n")
            << "Coulomb";
        QTest::newRow("a.slp") << QByteArray(
                                      "% ---- FINITE-SOURCE SLIP MODEL ----\n% STRK = 1 DIP = 2 RAKE = 3\n1 2 3\n")
                               << ".slp";
        QTest::newRow("a.srf") << QByteArray("1.0\nPLANE 1\n1 2 3 4 5 6\nPOINTS 1\n") << "Standard Rupture Format";
        QTest::newRow("CMT") << QByteArray("PDE 2011 3 11\nhalf duration: 70\nlatitude: 37.5\nMrr: 1e29\n")
                             << "CMTSOLUTION";
        QTest::newRow("a.ndk") << QByteArray("PDE 2011/03/11\nM2011 B: 0 CMT: 1\nCENTROID: 69.8 0.1 37.52\n") << "NDK";
        QTest::newRow("a.xml") << QByteArray("<q:quakeml><eventParameters><event/>") << "QuakeML";
        QTest::newRow("a.disp") << QByteArray("1 5 0 0 0 1\n2 5 0 0 0 1\n1 6 0 0 0 1\n2 6 0 0 0 2\n")
                                << "displacements";
        QTest::newRow("a.xlsx") << QByteArray("PK\3\4\0\0", 6) << "Save it as CSV";
        QTest::newRow("a.csv") << QByteArray("\xFF\xFEt\0,\0", 6) << "UTF-16";
        QTest::newRow("jagurs.txt") << QByteArray("! Sanriku\n38.5 143.2 5 100 50 14 195 90 2\n") << "titles";
    }
    void formatsThatAreNotReadAreNamed() {
        QFETCH(QByteArray, text);
        QFETCH(QString, named);
        const auto name = file(QTest::currentDataTag(), text.toStdString());
        VERIFY_CONTAINS(test::inputErrorOf([&] { openAsScenario(name); }), named);
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readFaultModel(name); }), named);
    }
};

LAMINA_SUITE(TestTableFiles)
#include "test_table_files.moc"
