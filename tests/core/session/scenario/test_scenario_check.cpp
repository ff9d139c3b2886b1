#include "core/io/file/files.h"
#include "core/io/grid/writer.h"
#include "core/io/scenario/file.h"
#include "core/session/scenario/edits/faults.h"
#include "core/session/scenario/edits/files.h"
#include "core/session/scenario/edits/layers.h"
#include "core/session/scenario/estimate.h"
#include "core/wave/geo/bearing.h"
#include "core/wave/geo/cell_size.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

#include <random>

#include <QProcess>

using namespace lamina;
using namespace lamina::wave;

namespace {

using Level = WaveProblem::Level;

/// A coast along 72°W, with land to the east and 4000 m of sea a degree out.
float coast(LonLat point) {
    return static_cast<float>(std::clamp(4000 * (point.lon + 72), -4000.0, 500.0));
}

const Grid sea{101, 81, -76, -34, 0.05, 0.05};

QString fault(const QString& position = "lon = -73\nlat = -32", const QString& rest = "depth_km = 20\nslip_m = 3") {
    return "[[source.fault]]\nlength_km = 80\nwidth_km = 40\nstrike = 0\ndip = 15\nrake = 90\n" + position + "\n" +
           rest + "\n";
}

QString layer(const QString& keys = "bathymetry = 'sea.tif'") {
    return "[[layer]]\nname = 'sea'\n" + keys + "\n";
}

QString nest(const QString& keys, const QString& name = "bay") {
    return "[[layer]]\nname = '" + name + "'\nparent = 'sea'\nratio = 3\n" + keys + "\n";
}

QString gauge(double lon, double lat) {
    return QString("[[gauge]]\nlon = %1\nlat = %2\n").arg(lon).arg(lat);
}

std::vector<std::string> codesOf(const WaveCheck& check, Level gravestLeftOut = Level::Note) {
    std::vector<std::string> codes;
    for (const WaveProblem& problem : check.problems)
        if (problem.level < gravestLeftOut)
            codes.push_back(problem.code);
    return codes;
}

} // namespace

class TestScenarioCheck : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    [[nodiscard]] std::filesystem::path path(const QString& name) const {
        return m_folder.filePath(name).toStdString();
    }

    std::filesystem::path writeGrid(const QString& name, const Grid& grid,
                                    const std::function<float(LonLat)>& height) const {
        std::vector<float> values;
        for (int j = 0; j < grid.ny; ++j)
            for (int i = 0; i < grid.nx; ++i)
                values.push_back(height({grid.lon(i), grid.lat(j)}));
        io::writeGeoTiff(path(name), grid, values, {"z", "", ""});
        return path(name);
    }

    std::filesystem::path write(const QString& name, const QString& text) const {
        io::writeFile(path(name), text.toStdString());
        return path(name);
    }

    [[nodiscard]] std::shared_ptr<const WaveCheck> check(const QString& text) const {
        return checkWave(
            io::readScenario(write("s.toml", text.contains("duration_s") ? text : "duration_s = 3600\n" + text)));
    }

private slots:
    void initTestCase() {
        writeGrid("sea.tif", sea, coast);
        writeGrid("depths.tif", sea, [](LonLat point) { return -coast(point); });
        writeGrid("soundings.tif", sea, [](LonLat point) { return std::max(-coast(point), 0.0F); });
        writeGrid("km.tif", sea, [](LonLat point) { return coast(point) / 1000; });
        writeGrid("holed.tif", sea, [](LonLat point) {
            return std::hypot(point.lon + 75, point.lat + 31) < 0.12 ? std::nanf("") : coast(point);
        });
        writeGrid("bay.tif", {61, 61, -72.4, -32.3, 0.01, 0.01}, coast);
        writeGrid("earth.tif", {360, 181, 0, -90, 1, 1}, [](LonLat) { return -4000.0F; });
        write("broken.txt", "no numbers\n");
    }

    void aSoundScenarioHasOnlyItsLimitingCell() {
        const auto found = check(layer() + fault() + gauge(-72.5, -32));
        QCOMPARE(found->problems.size(), 1U);
        QCOMPARE(found->problems[0].code, "time_step");
        // The deep water's narrowest cells are in the row nearest to the pole.
        QVERIFY(found->problems[0].place->south < -33.9 && found->problems[0].place->west < -73);
    }

    void aPlaneMayBeLargerThanTheLayer() {
        const auto found = check(layer("bathymetry = 'sea.tif'\nextent = [-73.15, -73.05, -32.25, -32.1]") + fault());
        QVERIFY2(codesOf(*found).empty(), found->problems.at(0).text.c_str());
    }

    void findsPlacesAndFixes_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("fix");
        QTest::addColumn<QPointF>("place");
        const auto row = [](const char* name, const QString& text, const char* code, const char* fix,
                            QPointF place = {}) { QTest::newRow(name) << text << code << fix << place; };
        const QString sound = layer() + fault();
        const QString bay = "extent = [-72.325, -71.875, -32.225, -31.775]\n";
        row("depths", layer("bathymetry = 'depths.tif'") + fault(), "depth_sign", "as depths", {-73.5, -32});
        row("holes", layer("bathymetry = 'holed.tif'") + fault(), "holes", "Fill them", {-75, -31});
        row("cropped too far", layer("bathymetry = 'sea.tif'\nextent = [-76, -74.5, -34, -33]") + fault(),
            "source_outside", "Widen", {-73, -32});
        row("the whole Earth", layer("bathymetry = 'earth.tif'") + fault(), "input", "Keep it so");
        row("soundings", layer("bathymetry = 'soundings.tif'") + fault(), "no_water", "as depths", {-73.5, -32});
        row("kilometres", layer("bathymetry = 'km.tif'") + fault(), "no_water", "kilometres", {-73.5, -32});
        row("a bounding box", layer("bathymetry = 'sea.tif'\nextent = [-75, -33, -71.5, -31]") + fault(), "layer",
            "west, south, east, north");
        row("beyond the file", layer("bathymetry = 'sea.tif'\nextent = [280, 289, -33, -31]") + fault(), "layer",
            "Keep the part");
        row("nest upside down", sound + nest(bay + "bathymetry = 'depths.tif'"), "depth_sign", "as depths",
            {-72.1, -32});
        row("nest outside", sound + nest("extent = [-72.5, -70, -32.5, -31.5]"), "nest", "Trim", {-71.25, -32});
        row("nest off its file", sound + nest("extent = [-72.7, -71.9, -32.2, -31.8]\nbathymetry = 'bay.tif'"), "nest",
            "Trim", {-72.3, -32});
        row("nests overlap", sound + nest(bay) + nest("extent = [-72.3, -71.9, -31.9, -31]", "cove"), "nest", "Trim",
            {-72.1, -31.45});
        row("nest of one cell", sound + nest("extent = [-72.32, -72.28, -32.02, -31.98]"), "nest", "Widen",
            {-72.3, -32});
        row("nest off the cells", sound + nest("extent = [-72.31, -71.89, -32.21, -31.79]"), "nest_snapped", "Write",
            {-72.1, -32});
        row("no source", layer(), "no_source", "Add a thrust");
        row("west as east", layer() + fault("lon = 73\nlat = -32"), "source_outside", "as 73°W", {73, -32});
        row("latitude first", layer() + fault("lon = -32\nlat = -73"), "source_outside", "Swap", {-32, -73});
        row("inland", layer() + fault("lon = -71.4\nlat = -32"), "source_on_land", "open sea", {-71.4, -32});
        row("no slip", layer() + fault("lon = -73\nlat = -32", "depth_km = 20\nslip_m = 0"), "source_still", "slip",
            {-73, -32});
        row("above the ground", layer() + fault("lon = -73\nlat = -32", "depth_km = 2\nslip_m = 3"), "fault",
            "Lower it", {-73, -32});
        row("unstable", "time_step_s = 60\n" + sound, "time_step", "choose the step");
        row("gauge on land", sound + gauge(-71.8, -32), "gauge_on_land", "23.6 km to the water", {-71.8, -32});
        row("gauge on the edge", sound + gauge(-76, -32), "gauge_on_edge", "inward", {-76, -32});
        row("gauge north for south", sound + gauge(-74, 32), "gauge_outside", "as 32°S", {-74, 32});
        row("gauge far away", sound + gauge(10, 10), "gauge_outside", "Remove", {10, 10});
        row("gauge out of reach", "duration_s = 60\n" + sound + gauge(-75.5, -33), "short_run", "Run for",
            {-75.5, -33});
        row("two frames", sound + gauge(286, -32), "longitude_frames", "−180 to 180");
        row("bad record", sound + gauge(-74, -32) + "observed = 'broken.txt'", "record", "without", {-74, -32});
    }
    void findsPlacesAndFixes() {
        QFETCH(QString, text);
        QFETCH(QString, code);
        QFETCH(QString, fix);
        QFETCH(QPointF, place);
        const auto before = check(text);
        const auto problem = std::ranges::find(before->problems, code.toStdString(), &WaveProblem::code);
        QVERIFY2(problem != before->problems.end(), before->problems.at(0).text.c_str());
        QVERIFY(before->model);
        if (!place.isNull()) {
            const Extent marked = problem->place.value();
            const QPointF middle((marked.west + marked.east) / 2, (marked.south + marked.north) / 2);
            QVERIFY((middle - place).manhattanLength() < 0.03);
        }
        VERIFY_CONTAINS(problem->fixes.at(0).text.c_str(), fix);

        Scenario mended = before->scenario;
        problem->fixes[0].apply(mended);
        io::writeScenario(path("mended.toml"), mended);
        const auto after = checkWave(io::readScenario(path("mended.toml")), before.get());
        // The plane is smaller than the Earth's cells, and too sharp for the sea's where it breaks the surface.
        const bool coarse = QStringList{"the whole Earth", "above the ground"}.contains(QTest::currentDataTag());
        QVERIFY2(codesOf(*after) == std::vector<std::string>(coarse ? 1 : 0, "coarse_cells"),
                 after->problems.at(0).text.c_str());
        QCOMPARE(std::ranges::count(after->problems, problem->text, &WaveProblem::text), 0);
    }

    void reportsEveryFailingPartAndShowsTheRest() {
        auto found = check(layer() + fault() + nest("extent = [10, 11, 10, 11]", "lost") +
                           nest("extent = [-72.325, -71.875, -32.225, -31.775]\npositive = 'down'") + gauge(-74, -32) +
                           "observed = 'broken.txt'");
        Scenario scenario = found->scenario;
        scenario.source.faults[0].depthKm = 1;
        found = checkWave(scenario, found.get());
        QCOMPARE(codesOf(*found), (std::vector<std::string>{"nest", "fault", "record", "depth_sign"}));
        QCOMPARE(found->model->layers.size(), 2U);
        QCOMPARE(found->problems[3].part.index, 2U);
        found->problems[1].fixes.at(0).apply(scenario);
        QVERIFY(std::abs(scenario.source.faults[0].topDepthKm()) < 0.011);
    }

    void oneFixMovesManyGauges() {
        const auto found = check(layer() + fault() + gauge(-71.8, -32) + gauge(-74, -32) + gauge(-71.5, -33));
        QCOMPARE(found->problems.at(0).fixes.at(1).text, "Move all 2 to the water");
        Scenario scenario = found->scenario;
        found->problems[0].fixes[1].apply(scenario);
        QVERIFY(codesOf(*checkWave(scenario)).empty());
        QCOMPARE(scenario.gauges[1], found->scenario.gauges[1]);
        QCOMPARE(scenario.gauges[2].position, (LonLat{-72.05, -33}));
    }

    void commandLinePrintsTheSameAndBoundsTheDisk() {
        const QString file = path("s.toml").c_str();
        const auto found = check(layer() + fault("lon = 73\nlat = -32") + gauge(-71.8, -32));
        const test::CliResult refused = test::runCli({"wave", "check", file, "--json"});
        QCOMPARE(refused.status, 2);
        const QJsonArray problems = QJsonDocument::fromJson(refused.out)["problems"].toArray();
        QCOMPARE(problems.size(), std::ssize(found->problems));
        for (int index = 0; const WaveProblem& problem : found->problems) {
            QCOMPARE(problems[index++]["text"].toString().toStdString(), problem.text);
            VERIFY_CONTAINS(refused.err, problem.text.c_str());
        }
        QCOMPARE(problems[0]["fault"], 1);
        QCOMPARE(problems[1]["extent"], (QJsonArray{-71.8, -71.8, -32, -32}));
        VERIFY_CONTAINS(refused.err, "Fix: Read its longitude as 73°W.");

        QVERIFY(!check(layer() + fault() + gauge(-74, -32))->whyNotRunnable());
        const QJsonValue estimate =
            QJsonDocument::fromJson(test::runCli({"wave", "check", file, "--json", "--place", "ref"}).out)["estimate"];
        QCOMPARE(estimate["devices"], QJsonArray{"ref"});
        QVERIFY(estimate["compute_s"].toDouble() > 0);
        QCOMPARE(test::runCli({"wave", "run", file, "--out", path("out").c_str()}).status, 0);
        double bytes = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(path("out")))
            bytes += entry.is_regular_file() ? static_cast<double>(entry.file_size()) : 0;
        const double share = bytes / estimate["disk_bytes"].toDouble();
        QVERIFY2(share > 0.3 && share <= 1, qPrintable(QString::number(share)));
    }

    void scalingLawsGiveTheirPublishedSizes_data() {
        QTest::addColumn<int>("law");
        QTest::addColumn<double>("rake");
        QTest::addColumn<double>("magnitude");
        QTest::addColumn<QSizeF>("km");
        QTest::newRow("Strasser") << 0 << 90.0 << 9.0 << QSizeF(614, 189);
        QTest::newRow("Blaser, reverse") << 1 << 100.0 << 8.0 << QSizeF(155, 66.1);
        QTest::newRow("Blaser, normal") << 1 << 270.0 << 8.0 << QSizeF(178, 47.9);
        QTest::newRow("Wells and Coppersmith, strike-slip") << 2 << -175.0 << 7.0 << QSizeF(58.9, 13.5);
    }
    void scalingLawsGiveTheirPublishedSizes() {
        QFETCH(int, law);
        QFETCH(double, rake);
        QFETCH(double, magnitude);
        QFETCH(QSizeF, km);
        Fault plane{.depthKm = 5, .dip = 20, .rake = rake};
        sizeFault(plane, magnitude, static_cast<ScalingLaw>(law));
        QCOMPARE(QSizeF(plane.lengthKm, plane.widthKm), km);
        QVERIFY(std::abs(momentMagnitude({&plane, 1}) - magnitude) < 0.002);
        QVERIFY(std::abs(plane.topDepthKm() - 5) < 0.01);
        QVERIFY(std::abs(magnitudeOfLength(km.width(), rake, static_cast<ScalingLaw>(law)) - magnitude) < 0.002);
    }

    void aNewFaultDipsUnderTheCoastAndItsPreviewIsItsUplift() {
        const auto bare = check(layer());
        Scenario scenario = bare->scenario;
        const Fault plane = scenario.source.faults.emplace_back(suggestedFault(*bare->model, {-72.8, -32}));
        QVERIFY(std::abs(std::remainder(plane.strike, 360)) <= 1);
        const UpliftPatch preview = previewUplift(*bare->model, {&plane, 1});
        scenario.askedNumerics = Numerics::Comcot; // The preview is of the ground, which no filter smooths.
        const auto model = prepareWave(scenario);
        const float peak = model->highestSource;
        QVERIFY(std::abs(std::ranges::max(preview.metres) / peak - 1) < 0.05);
        for (const LonLat point : {LonLat{-72.9, -32}, {-72.5, -32.3}, {-73.6, -31.5}})
            QVERIFY(std::abs(preview.metres[preview.grid.index(nearestCell(preview.grid, point))] -
                             (*model->layers[0].displacement)[sea.index(nearestCell(sea, point))]) < 0.05 * peak);

        Fault turned = plane;
        turned.reference = FaultReference::TopCentre;
        poseFault(*model, turned, {-74, -31}, 400);
        QCOMPARE(turned.strike, 40.0);
        QVERIFY(bearingOf(sea.coordinates, faultCentre(turned, sea.coordinates), {-74, -31}).metres < 100);
    }

    void anyBoxThatIsAcceptedMakesASoundNest() {
        std::mt19937 random(5);
        const auto within = [&](double from, double to) { return std::uniform_real_distribution(from, to)(random); };
        int enclosing = 0;
        for (int trial = 0; trial < 6; ++trial) {
            auto now = check(layer());
            for (int box = 0; box < 8; ++box) {
                const LonLat corner{within(-76.5, -73), within(-34.5, -31)};
                const double size = within(0.02, 0.25) * (box + 1);
                const NestSite site =
                    siteForNest(*now->model, {corner.lon, corner.lon + size, corner.lat, corner.lat + size});
                if (!site.sound())
                    continue;
                Scenario scenario = now->scenario;
                const std::size_t place = addNest(scenario, *now->model, site);
                enclosing += place + 1 < scenario.layers.size() ? 1 : 0;
                now = checkWave(scenario, now.get());
                QVERIFY2(now->whole, now->problems.at(0).text.c_str());
                QCOMPARE(now->model->setup.layers[place].nest->window, site.window);
                QCOMPARE(std::ranges::count(now->problems, "nest_snapped", &WaveProblem::code), 0);
            }
        }
        QVERIFY(enclosing > 0);
    }

    void okushirisGridsNestThemselves() {
        REQUIRE_DATA();
        std::vector<std::filesystem::path> files;
        for (const char* name : {"MB05.tif", "HNO1993.tif", "AO15.tif", "OK24.tif", "MO01.tif", "OK03.tif"})
            files.push_back(test::dataPath("wave/bp9_okushiri") / name);
        const auto [start, others] = startFromWaveFiles(files);
        const auto found = checkWave(addWaveFiles(*checkWave(start), others).value().scenario);
        QVERIFY2(codesOf(*found).empty(), found->problems.at(0).text.c_str());
        QCOMPARE(found->scenario.source.surface.filename(), "HNO1993.tif");
        std::map<std::string, std::pair<std::string, int>> nests;
        for (const Layer& layer : std::span(found->scenario.layers).subspan(1))
            nests[layer.name] = {layer.parent, layer.ratio};
        // The benchmark's cells are 24, 2.67, 0.89 and 0.18 seconds of arc.
        QVERIFY(nests ==
                decltype(nests)(
                    {{"OK03", {"ocean", 9}}, {"AO15", {"OK03", 3}}, {"MO01", {"OK03", 3}}, {"MB05", {"MO01", 5}}}));
    }

    void framesOfPressureBecomeASource() {
        const auto text = write("air.cdl", R"(netcdf air { dimensions: time = 2; lat = 2; lon = 2;
            variables: double time(time); time:units = "hours since 2022-01-15";
            double lat(lat); lat:units = "degrees_north"; double lon(lon); lon:units = "degrees_east";
            float msl(time, lat, lon); msl:units = "hPa";
            data: time = 0, 1; lat = -50, -20; lon = -90, -60; msl = 1010, 1010, 1010, 1010, 1000, 1010, 1010, 1010; })");
        QCOMPARE(QProcess::execute("ncgen", {"-o", path("air.nc").c_str(), text.c_str()}), 0);
        const auto found = checkWave(addWaveFiles(*check(layer()), {path("air.nc")}).value().scenario);
        QCOMPARE(found->scenario.source.pressureFrames, path("air.nc"));
        QVERIFY(found->whole && found->model->setup.air);
    }

    void eachFileFindsItsPlace() {
        const auto bare = check(layer());
        const auto add = [](const WaveCheck& to, const std::vector<std::filesystem::path>& files,
                            ScenarioPart selected = {}) {
            return checkWave(addWaveFiles(to, files, selected).value().scenario, &to);
        };
        const auto harbour = writeGrid("harbour.tif", {40, 40, -72.03, -32.02, 0.001, 0.001},
                                       [](LonLat point) { return coast(point) - 7; });
        const auto deep = add(*bare, {harbour});
        QVERIFY2(deep->whole, deep->problems.at(0).text.c_str());
        QCOMPARE(deep->scenario.layers.size(), 3U); // Fifty times finer takes two nests.
        QCOMPARE(deep->scenario.layers[2].name, "harbour");
        QVERIFY(std::abs(deep->model->grid(2).cellLon / 0.001 - 1) < 0.1);
        const Relief& relief = *deep->model->layers[2].relief;
        const Cell middle = nearestCell(relief.grid, {-72.01, -32});
        QVERIFY(std::abs(relief.elevation[relief.grid.index(middle)] - coast({relief.grid.lon(middle.i), 0}) + 7) <
                0.1);

        const auto drawn = check(layer() + nest("extent = [-72.325, -71.875, -32.225, -31.775]"));
        const auto filled = add(*drawn, {path("bay.tif")});
        QCOMPARE(filled->scenario.layers.size(), 2U);
        QCOMPARE(filled->scenario.layers[1].bathymetry.files().front().file, path("bay.tif"));
        QCOMPARE(std::ranges::count(drawn->problems, "coarse_relief", &WaveProblem::code), 1);
        QCOMPARE(std::ranges::count(filled->problems, "coarse_relief", &WaveProblem::code), 0);

        QVERIFY(!addWaveFiles(*bare, {path("km.tif")}));
        QVERIFY(!addWaveFiles(*bare, {writeGrid("far.tif", {20, 20, 10, 10, 0.01, 0.01}, coast)}));

        const QString series = "time_s,level_m\n0,0\n60,0.1\n120,0.2\n180,0\n";
        const auto all =
            add(*bare,
                {write("dart32412_detided.csv", series), write("pier-2.csv", series), write("pier-21.csv", series),
                 write("sites.csv", "name,lon,lat\nDART 32412,-75,-33\nPier 2,-72.2,-32\nQuay,-72.2,-31\n"),
                 write("slip.csv", "lon,lat,depth,length,width,strike,dip,rake,slip\n-73,-32,20,80,40,0,15,90,3\n")});
        QVERIFY(codesOf(*all).empty());
        QCOMPARE(all->scenario.gauges.at(0).observed.filename(), "dart32412_detided.csv");
        QCOMPARE(all->scenario.gauges.at(1).observed.filename(), "pier-2.csv");
        QVERIFY(all->scenario.gauges.at(2).observed.empty());
        QCOMPARE(add(*all, {path("pier-21.csv")}, {ScenarioPart::Kind::Gauge, 2})->model->observed.at(2).size(), 4U);
    }

    void croppingKeepsToTheFile() {
        const auto bare = check(layer());
        Scenario scenario = bare->scenario;
        cropFirstLayer(scenario, *bare->model, sea, {-80, -71.51234, -33.00123, -20});
        QCOMPARE(scenario.layers[0].bathymetry.extent, (Extent{-76, -71.51, -33, -30}));
        VERIFY_CONTAINS(test::inputErrorOf([&] { cropFirstLayer(scenario, *bare->model, sea, {0, 1, 0, 1}); }),
                        "outside sea.tif");
    }

    void aWaveMakersSeriesKeepsItsTide() {
        QString rows = "time,level\n";
        for (int hour = 0; hour < 24; ++hour)
            rows += QString("2011-03-11 %1:00,%2\n").arg(hour).arg(1.5 * std::sin(hour / 1.977));
        write("tide.csv", rows);
        const auto highest = [&](const QString& keys) {
            return std::ranges::max(
                check("origin_time = 2011-03-11T00:00:00Z\n[source.wave_maker]\nside = 'west'\nseries = 'tide.csv'\n" +
                      keys + layer())
                    ->model->setup.maker.value()
                    .metres);
        };
        QVERIFY(highest("") > 1.49);
        QVERIFY(highest("detide = true\n") < 0.05);
    }
};

LAMINA_SUITE(TestScenarioCheck)
#include "test_scenario_check.moc"
