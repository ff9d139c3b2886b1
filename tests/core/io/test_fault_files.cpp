#include "core/io/fault_table.h"
#include "core/wave/cell_size.h"
#include "tests/support/scratch.h"
#include "tests/support/support.h"

#include <cmath>

using namespace lamina;
using namespace lamina::wave;

namespace {

double kmBetween(LonLat a, LonLat b) {
    const Metres unit = unitSize({}, a.lat);
    return std::hypot(longitudeNear(a.lon - b.lon, 0) * unit.east, (a.lat - b.lat) * unit.north) / 1000;
}

/// The farthest that any corner of one plane lies from that of another, sideways or in depth.
double kmApart(const Fault& a, const Fault& b) {
    double most = std::abs(a.topDepthKm() - b.topDepthKm());
    for (std::size_t corner = 0; corner < 4; ++corner)
        most = std::max(most, kmBetween(faultOutline(a)[corner], faultOutline(b)[corner]));
    return most;
}

std::vector<Fault> published(const char* name) {
    return io::readFaultTable(test::dataPath("wave") / name);
}

} // namespace

class TestFaultFiles : public QObject, test::Scratch {
    Q_OBJECT

private slots:
    void publishedFaults_data() {
        QTest::addColumn<int>("subfaults");
        QTest::addColumn<double>("magnitude");
        QTest::newRow("chile2010/usgs_single_fault.csv") << 1 << 8.8;
        QTest::newRow("chile2010/lorito2011_subfaults.csv") << 200 << 8.8;
        QTest::newRow("chile2010/fujii_satake2013_subfaults.csv") << 36 << 8.8;
        QTest::newRow("formats/usgs_chile1995.fsp") << 195 << 8.15;
        QTest::newRow("formats/usgs_sulawesi1990.fsp") << 255 << 7.59;
        QTest::newRow("formats/srcmod_maule2010_lorito.fsp") << 200 << 8.8;
        QTest::newRow("formats/noaa_unit_sources_alaska1964.csv") << 12 << 9.2;
        QTest::newRow("formats/pcomcot_tohoku_faults.ctl") << 48 << 9.0;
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
        QTest::newRow("row of units")
            << "Centroid lon,Centroid lat,depth,length,width,strike,dip,strike-slip,slip angle,slip\n"
               "deg,deg,m,km,km,deg,deg,m,deg,cm\n143.5,38,\"20,000\",100,50,195,14,0,90,250\nTotal,38,1,1,1,1,1,1,1,1";
        QTest::newRow("easyWave")
            << "; Japan\n-location 143.5 38 20 -strike 195 -dip 14 -rake 90 -slip 2.5 -size 100 50 -rigidity 4e10";
        QTest::newRow("GeoJSON")
            << R"({"features": [{"geometry": {"type": "Point", "coordinates": [143.5, 38]}, "properties":
            {"depth_km": 20, "length": 100, "width": 50, "strike": 195, "dip": 14, "rake": 90, "slip": 2.5}}]})";
        QTest::newRow("labels")
            << "Focal Depth (meter): 20000.0\nLength (meter): 1e5\nWidth (meter): 5e4\nDislocation: 2.5\n"
               "Strike direction: 195\nDip angle: 14\nSlip angle: 90\nOrigin: Latitude: 0\nEpicenter: Latitude: "
               "38\nEpicenter: Longitude: 143.5";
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

    void theFormsOfOneModelAgree() {
        REQUIRE_DATA();
        const std::vector<Fault> fsp = published("formats/usgs_chile1995.fsp");
        QVERIFY(std::abs(momentMagnitude(fsp) - (std::log10(2.1948157e21) - 9.1) * 2 / 3) < 0.002);
        for (const char* name : {"formats/usgs_chile1995.param", "formats/usgs_chile1995.geojson"}) {
            const std::vector<Fault> other = published(name);
            QCOMPARE(other.size(), fsp.size());
            QVERIFY(std::abs(momentMagnitude(other) - momentMagnitude(fsp)) < 0.001);
            for (std::size_t index = 0; index < fsp.size(); ++index) {
                QVERIFY2(kmApart(other[index], fsp[index]) < 0.1, name);
                QVERIFY(std::abs(other[index].slipMetres - fsp[index].slipMetres) < 1e-4);
                QVERIFY(std::abs(other[index].rake - fsp[index].rake) < 1e-3);
                QCOMPARE(other[index].ruptureSeconds, fsp[index].ruptureSeconds);
            }
        }
    }

    void srcmodGivesTopEdges() {
        REQUIRE_DATA();
        const std::vector<Fault> tops = published("formats/srcmod_maule2010_lorito.fsp");
        const std::vector<Fault> centroids = published("chile2010/lorito2011_subfaults.csv");
        for (std::size_t index = 0; index < tops.size(); ++index)
            QVERIFY(kmApart(tops[index], centroids.at(index)) < 0.2);
    }

    void noaaUnitSourcesJoinEdgeToEdge() {
        REQUIRE_DATA();
        const std::vector<Fault> faults = published("formats/noaa_unit_sources_alaska1964.csv");
        for (std::size_t deep = 0; deep < faults.size(); deep += 2) {
            QVERIFY(kmBetween(faultOutline(faults[deep])[0], faultOutline(faults[deep + 1])[3]) < 1.5);
            QCOMPARE(faults[deep + 1].topDepthKm(), 5);
        }
        // The first row's position is the middle of its lower edge.
        const auto corners = faultOutline(faults[0]);
        QVERIFY(std::abs(kmBetween(corners[2], {204.895, 55.97}) - 50) < 0.5);
        QVERIFY(std::abs(kmBetween(corners[3], {204.895, 55.97}) - 50) < 0.5);
    }

    void easyWaveHasFiveReferencePoints() {
        // A plane that strikes north from the equator and dips 30° to the east: 1° is 111.195 km.
        const std::string plane = " -strike 0 -dip 30 -rake 90 -size 111.195 40 -slip 1\n";
        const std::vector<Fault> faults = io::readFaultTable(
            file("a.flt", "-location 0.15577 0.5 15" + plane + "-location 0 0.5 5 -refpos MT" + plane +
                              "-location 0 0 5 -refpos bt" + plane + "-location 0.31153 0.5 25 -refpos MB" + plane +
                              "-location 0.31153 0 25 -refpos BB" + plane));
        QCOMPARE(faults.size(), 5U);
        for (const Fault& fault : faults)
            QVERIFY(kmApart(fault, faults[1]) < 0.02);
    }

    void easyWaveScalesFromAMagnitude() {
        const std::string start = "-location 100 -3 5 -strike 320 -dip 12 -rake 95 -mw 8.6";
        const Fault fault = io::readFaultTable(file("a.flt", start + " -adjust_depth")).at(0);
        QVERIFY(std::abs(fault.lengthKm - 316.23) < 0.01 && fault.widthKm == fault.lengthKm / 2);
        QVERIFY(std::abs(momentMagnitude({&fault, 1}) - 8.6) < 1e-9 && std::abs(fault.topDepthKm()) < 1e-9);
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readFaultTable(file("a.flt", start)); }), "above the ground");
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readFaultTable(file("a.flt", start + " -slip 1 -size 9 9")); }),
                        "do not agree");
    }

    void aModelThatIsCutShortIsRefused() {
        REQUIRE_DATA();
        const std::string whole = io::readFile(test::dataPath("wave/formats/usgs_chile1995.fsp"));
        const auto cut = file("cut.fsp", whole.substr(0, whole.rfind('\n', whole.size() - 500)));
        VERIFY_CONTAINS(test::inputErrorOf([&] { io::readFaultTable(cut); }), "of the 195 subfaults");
    }
};

QTEST_GUILESS_MAIN(TestFaultFiles)
#include "test_fault_files.moc"
