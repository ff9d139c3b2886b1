// What happens at and near a source: its filter, arrivals, the datum of records, and the join of a periodic layer.

#include "core/io/file/files.h"
#include "core/io/grid/writer.h"
#include "core/run/run.h"
#include "core/session/scenario/check.h"
#include "core/session/wave/job.h"
#include "core/session/wave/run_json.h"
#include "core/wave/analysis/detide.h"
#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/arrival_floor.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <fmt/core.h>

#include <cmath>

using namespace lamina;
using namespace lamina::wave;

namespace {

using Shape = std::function<double(double, double)>;
using Model = std::shared_ptr<const WaveModel>;

constexpr double km = 1000;
const std::string flat = "coordinates = 'cartesian'\n";
const std::string comcot = "numerics = 'comcot'\n";
/// So that only the source filter acts, and not Kajiura's.
const std::string longWaves = "physics = 'long-wave'\n";

/// From -400 to 400 km each way.
std::string sea(const std::string& file, double cellKm, const std::string& keys = {}) {
    return fmt::format("[[layer]]\nname = 'sea'\nbathymetry = '{}'\ncell_m = {}\n{}", file, cellKm * km, keys);
}

/// Its upper edge runs north through the origin, and it dips east.
std::string thrust(double depthKm, const std::string& keys = {}) {
    return fmt::format("[[source.fault]]\nx = 0\ny = 0\ndepth_km = {}\nreference = 'top_centre'\nlength_km = 100\n"
                       "width_km = 50\nstrike = 0\ndip = 15\nrake = 90\nslip_m = 20\n{}",
                       depthKm, keys);
}

std::string gauge(double xKm, double yKm = 0, const std::string& keys = {}) {
    return fmt::format("[[gauge]]\nx = {}\ny = {}\n{}", xKm * km, yKm * km, keys);
}

std::string slide(double fromKm, double toKm) {
    return fmt::format("[source.landslide]\nfrom = [{}, 0]\nto = [{}, 0]\nslope = 3\nhalf_length_m = 12000\n"
                       "half_width_m = 12000\nthickness_m = 20\n",
                       fromKm * km, toKm * km);
}

/// Of the sea that no nest covers: m³ that the source lifts.
double volumeOf(const WaveModel& model, std::size_t layer) {
    const Grid& grid = model.grid(layer);
    const std::vector<CellWindow> nests = model.setup.nestsIn(layer);
    double sum = 0;
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i)
            if (const float lift = (*model.layers[layer].displacement)[grid.index({i, j})];
                !std::isnan(lift) &&
                std::ranges::none_of(nests, [&](CellWindow nest) { return nest.contains({i, j}); }))
                sum += lift * cellSize(grid, j).east * cellSize(grid, j).north;
    return sum;
}

float liftAt(const WaveModel& model, LonLat point) {
    const std::size_t layer = model.finestLayerAt(point);
    return (*model.layers[layer].displacement)[model.grid(layer).index(nearestCell(model.grid(layer), point))];
}

/// The most that the filter changes the sea, over the source's peak.
double changeBetween(const WaveModel& filtered, const WaveModel& raw) {
    double most = 0;
    for (std::size_t cell = 0; cell < raw.grid().size(); ++cell)
        most =
            std::fmax(most, std::abs((*filtered.layers[0].displacement)[cell] - (*raw.layers[0].displacement)[cell]));
    return most / std::max(raw.highestSource, -raw.lowestSource);
}

struct Outcome {
    std::vector<std::vector<Sample>> levels; ///< By gauge.
    WaveSummary summary;
    std::vector<std::vector<float>> arrivals; ///< By layer.
};

Outcome simulate(const WaveModel& model) {
    Simulation simulation(model.setup, std::vector(model.layers.size(), &requireDevice("cpu")));
    Outcome outcome{std::vector<std::vector<Sample>>(model.setup.gauges.size())};
    const auto take = [&](const GaugeRows& rows) {
        outcome.summary.include(model, rows);
        for (std::size_t index = 0; index < rows.metres.size(); ++index) {
            std::vector<Sample>& levels = outcome.levels[index % outcome.levels.size()];
            levels.push_back({static_cast<double>(levels.size()) * model.setup.stepSeconds, rows.metres[index]});
        }
    };
    take(simulation.firstRow());
    while (simulation.step() < model.steps)
        take(simulation.advance(std::min(32, model.steps - simulation.step())));
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        outcome.arrivals.push_back(simulation.read(layer, WaveField::Arrival));
    return outcome;
}

QJsonArray reportedGauges(const Model& model) {
    const auto job = std::make_shared<WaveJob>(model, WaveSettings{parsePlacement({{"cpu"}}, model->layers.size())});
    Run(job).wait();
    const WaveSummary summary = job->summary.get();
    return QJsonDocument::fromJson(describeWave(*model, &summary).c_str())["gauges"].toArray();
}

const WaveProblem* problemOf(const WaveCheck& check, const std::string& code) {
    const auto found = std::ranges::find(check.problems, code, &WaveProblem::code);
    return found == check.problems.end() ? nullptr : &*found;
}

std::shared_ptr<const WaveCheck> mended(const WaveCheck& check, const std::string& code) {
    Scenario scenario = check.scenario;
    problemOf(check, code)->fixes.at(0).apply(scenario);
    return checkWave(scenario);
}

} // namespace

class TestNearSource : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    [[nodiscard]] std::filesystem::path path(const std::string& name) const {
        return m_folder.filePath(name.c_str()).toStdString();
    }

    void writeGrid(const std::string& name, const Shape& shape,
                   const Grid& grid = {401, 401, -400 * km, -400 * km, 2 * km, 2 * km, Coordinates::Cartesian}) const {
        std::vector<float> values;
        for (int j = 0; j < grid.ny; ++j)
            for (int i = 0; i < grid.nx; ++i)
                values.push_back(static_cast<float>(shape(grid.lon(i), grid.lat(j))));
        io::writeGeoTiff(path(name), grid, values, {});
    }

    [[nodiscard]] Model open(const std::string& text, double seconds = 600) const {
        io::writeFile(path("scenario.toml"), fmt::format("duration_s = {}\n{}", seconds, text));
        return openScenario(path("scenario.toml"));
    }

    [[nodiscard]] std::shared_ptr<const WaveCheck> check(const std::string& text) const {
        return checkWave(open(text, 3600)->scenario);
    }

private slots:
    void initTestCase() {
        writeGrid("flat.tif", [](double, double) { return -4000; });
        // The shore is at 80 km, behind a shelf that begins at 50 km.
        writeGrid("coast.tif", [](double x, double) {
            return x > 50 * km ? (x - 80 * km) / 200 : std::max(-150 + (x - 50 * km) / 8, -4000.0);
        });
        writeGrid("ridge.tif", [](double x, double) { return std::abs(x) < 20 * km ? -1000 : -2000 - x / 1000; });
        writeGrid("box.tif", [](double x, double y) { return std::max(std::abs(x - 60 * km), std::abs(y)) < 45 * km; });
        writeGrid("tilt.tif", [](double x, double y) { return -1 + x / (900 * km) + y / (2000 * km); });
        writeGrid("hump.tif", [](double x, double y) { return std::exp(-std::pow(std::hypot(x, y) / (60 * km), 2)); });
        writeGrid("globe.tif", [](double, double) { return -4000; }, {360, 61, 0, -30, 1, 1});
    }

    void aSharpSourceLeavesNoTrain() {
        const auto lateSwing = [&](const std::string& numerics) {
            const Outcome outcome =
                simulate(*open(flat + numerics + sea("flat.tif", 9) + thrust(5) + gauge(-200), 2200));
            const auto late = std::span(outcome.levels[0]).last(outcome.levels[0].size() / 6);
            const auto [low, high] = std::ranges::minmax(late, {}, &Sample::metres);
            return high.metres - low.metres;
        };
        QVERIFY(lateSwing("") < 0.3 * lateSwing(comcot));
    }

    void everyKindOfSourceIsFilteredAndKeepsItsVolume_data() {
        QTest::addColumn<QString>("source");
        QTest::newRow("fault") << thrust(2).c_str();
        QTest::newRow("timed fault") << thrust(2, "rupture_time_s = 20\nrise_time_s = 40\n").c_str();
        QTest::newRow("surface") << "[source]\nsurface = 'box.tif'\n";
        QTest::newRow("uplift") << "[[source.uplift]]\nfile = 'box.tif'\nrise_time_s = 30\n";
        QTest::newRow("floor") << "[[source.sea_floor]]\nuplift = 'box.tif'\ntime_s = 30\n";
        QTest::newRow("slide") << slide(30, -20).c_str();
    }
    void everyKindOfSourceIsFilteredAndKeepsItsVolume() {
        QFETCH(QString, source);
        for (const char* equations : {"equations = 'linear'\n", "equations = 'nonlinear'\n"}) {
            const std::string text = sea("coast.tif", 8, equations) + source.toStdString();
            const Model filtered = open(flat + text);
            const Model raw = open(flat + comcot + text);
            QVERIFY(changeBetween(*filtered, *raw) > 0.1);
            QVERIFY(std::abs(volumeOf(*filtered, 0) - volumeOf(*raw, 0)) < 1e-4 * raw->highestSource * 64 * km * km);
            const InitialState& water = *filtered->setup.layers[0].initial;
            QCOMPARE(water.depth, raw->setup.layers[0].initial->depth);
            QCOMPARE(water.wetCells, raw->setup.layers[0].initial->wetCells);

            // What the solver is given adds up to what is shown.
            std::vector<float> given = water.surface;
            for (const FloorMotion& motion : filtered->setup.layers[0].motions)
                for (int cell = 0; cell < std::ssize(motion.ground); ++cell)
                    given[water.grid.index(
                        {motion.window.i + cell % motion.window.nx, motion.window.j + cell / motion.window.nx})] +=
                        (motion.surface.empty() ? motion.ground : motion.surface)[cell];
            for (std::size_t cell = 0; cell < given.size(); ++cell)
                QVERIFY(!(std::abs(given[cell] - (*filtered->layers[0].displacement)[cell]) > 1e-4));
        }
    }

    void whatTheCellsResolveIsLeftAsItIs() {
        const auto change = [&](const std::string& text) {
            return changeBetween(*open(flat + longWaves + text), *open(flat + comcot + text));
        };
        QVERIFY(change(sea("flat.tif", 8) + "[source]\nsurface = 'hump.tif'\n") < 4e-3);
        QVERIFY(change(sea("coast.tif", 4) + thrust(30)) < 4e-3);

        // A tilt stays a plane up to the shore and the edges, even where a sharp source has the filter at work.
        const std::string box = sea("coast.tif", 8, "equations = 'nonlinear'\nextent = [-40e3, 104e3, -80e3, 80e3]\n") +
                                "[[source.uplift]]\nfile = 'box.tif'\n";
        const std::string tilted = box + "[[source.uplift]]\nfile = 'tilt.tif'\n";
        const std::array models{open(flat + "tide_m = 30\n" + tilted), open(flat + "tide_m = 30\n" + comcot + tilted),
                                open(flat + "tide_m = 30\n" + box), open(flat + "tide_m = 30\n" + comcot + box)};
        for (std::size_t cell = 0; cell < models[0]->grid().size(); ++cell) {
            const auto lift = [&](int model) { return (*models[model]->layers[0].displacement)[cell]; };
            QVERIFY(!(std::abs(lift(0) - lift(1) - (lift(2) - lift(3))) > 1e-5));
        }
    }

    void aNestAndItsParentStartAlikeAtTheSeam() {
        const std::string text = sea("flat.tif", 8) +
                                 "[[layer]]\nparent = 'sea'\nratio = 5\nextent = [-68e3, 68e3, -68e3, 4e3]\n" +
                                 thrust(5);
        const Model filtered = open(flat + longWaves + text);
        const Model raw = open(flat + comcot + text);
        const auto step = [](const WaveModel& model, double x) {
            return liftAt(model, {x, 8 * km}) - liftAt(model, {x, 3 * km});
        };
        for (int cell = -7; cell <= 7; ++cell)
            QVERIFY(std::abs(step(*filtered, cell * 8 * km) - step(*raw, cell * 8 * km)) < 0.05 * raw->highestSource);
        QVERIFY(changeBetween(*filtered, *raw) > 0.1);
        for (const std::size_t layer : {0, 1})
            QVERIFY(std::abs(volumeOf(*filtered, layer) / volumeOf(*raw, layer) - 1) < 1e-5);

        Scenario moved = filtered->scenario;
        moved.layers[1].bathymetry.extent = Extent{-68e3, 68e3, -260e3, -188e3};
        QCOMPARE(prepareWave(moved, filtered.get())->setup.layers[0].initial->surface,
                 prepareWave(moved)->setup.layers[0].initial->surface);
    }

    void arrivalMarksTheFront_data() {
        QTest::addColumn<QString>("times");
        QTest::addColumn<double>("start");
        QTest::newRow("at once") << "" << 0.0;
        QTest::newRow("timed") << "rupture_time_s = 100\nrise_time_s = 30\n" << 100.0;
    }
    void arrivalMarksTheFront() {
        QFETCH(QString, times);
        QFETCH(double, start);
        const Model model = open(flat + "arrival_threshold_m = 0.002\n" + sea("flat.tif", 4) +
                                     "[[layer]]\nparent = 'sea'\nratio = 3\nextent = [-222e3, -178e3, 18e3, 62e3]\n" +
                                     thrust(5, times.toStdString()) + gauge(-200) + gauge(-200, 40) + gauge(12),
                                 2000);
        const Outcome outcome = simulate(*model);
        const double speed = std::sqrt(gravity * 4000);
        for (const std::size_t index : {0, 1}) {
            const GaugeSite& site = model->setup.gauges[index];
            QVERIFY(std::abs(liftAt(*model, model->scenario.gauges[index].position)) > 0.002);
            const double seconds = outcome.summary.gauges[index].arrivalSeconds.value_or(-1);
            QVERIFY2(seconds > start + 160 * km / speed && seconds < start + 200 * km / speed,
                     qPrintable(QString::number(seconds)));
            const Grid& grid = model->grid(site.layer);
            QVERIFY(std::abs(outcome.arrivals[site.layer]
                                             [grid.index(nearestCell(grid, model->scenario.gauges[index].position))] -
                             seconds) <= 2 * model->setup.stepSeconds);
        }
        QVERIFY(std::abs(outcome.summary.gauges[2].arrivalSeconds.value_or(-99) - start) <= model->setup.stepSeconds);

        // Nowhere before the wave from the fault's surroundings could be there, and with no holes behind it.
        const Grid& grid = model->grid();
        for (int j = 0; j < grid.ny; ++j)
            for (int i = 0; i < grid.nx; ++i) {
                const double metres = std::hypot(grid.lon(i) - 25 * km, grid.lat(j));
                const float seconds = outcome.arrivals[0][grid.index({i, j})];
                QVERIFY2(metres > 300 * km || (seconds >= start + (metres - 130 * km) / speed &&
                                               seconds <= start + (metres + 60 * km) / speed),
                         qPrintable(QString("%1 s at %2, %3").arg(seconds).arg(grid.lon(i)).arg(grid.lat(j))));
            }
    }

    void aSunkenCoastWaitsForItsWave() {
        const Model model =
            open(flat + sea("coast.tif", 2, "extent = [-60e3, 100e3, -100e3, 100e3]\n") + thrust(5) + gauge(74), 1800);
        const GaugeSummary shelf = simulate(*model).summary.gauges[0];
        QVERIFY(shelf.firstMetres < -0.05 * model->highestSource);
        QVERIFY(shelf.arrivalSeconds > 200 && shelf.arrivalSeconds < shelf.highest.seconds);
    }

    void aSlideAndComcotHaveNoFloor() {
        QVERIFY(!open(flat + sea("coast.tif", 4) + slide(30, -20))->setup.layers[0].arrivalFloor);
        QVERIFY(!open(flat + comcot + sea("coast.tif", 4) + thrust(5))->setup.layers[0].arrivalFloor);
        const auto floorBy = [&](const std::string& source) {
            const Model model = open(flat + sea("flat.tif", 4) + source + gauge(-150));
            return arrivalFloorAt(model->setup, model->setup.gauges[0]);
        };
        QVERIFY(std::abs(floorBy(thrust(5) + slide(-100, -150)) / floorBy(thrust(5)) - 1) < 0.01);
        QVERIFY(floorBy(thrust(5, "rise_time_s = 7200\n")) < 0.2 * floorBy(thrust(5)));
    }

    void recordsAreScoredOnTheirOwnDatum_data() {
        QTest::addColumn<double>("start");
        QTest::addColumn<double>("rise");
        QTest::newRow("at once") << 0.0 << 0.0;
        QTest::newRow("rising") << 35.0 << 90.0;
        QTest::newRow("jumping") << 35.0 << 0.0;
    }
    void recordsAreScoredOnTheirOwnDatum() {
        QFETCH(double, start);
        QFETCH(double, rise);
        const std::string layer = flat + "time_step_s = 10\n" + sea("coast.tif", 4);
        const std::string source = thrust(5, fmt::format("rupture_time_s = {}\nrise_time_s = {}\n", start, rise));
        const Outcome truth = simulate(*open(layer + source + gauge(70) + gauge(30), 1800));
        const Outcome atOnce = simulate(*open(layer + thrust(5) + gauge(70) + gauge(30), 10));
        const auto write = [&](const std::string& name, std::size_t index, double groundRise) {
            std::string text;
            for (const auto [seconds, metres] : truth.levels[index]) {
                const double done = rise > 0 ? std::clamp((seconds - start) / rise, 0.0, 1.0)
                                             : static_cast<double>(start == 0 || seconds > start + 10);
                text += fmt::format("{} {}\n", seconds, metres - done * groundRise);
            }
            io::writeFile(path(name), text);
            return "observed = '" + name + "'\n";
        };
        const std::array rises{atOnce.levels[0][0].metres, atOnce.levels[1][0].metres};
        QVERIFY(rises[0] < -0.5 && rises[1] > 0.5);
        const QJsonArray gauges =
            reportedGauges(open(layer + source + gauge(70, 0, write("sunk.txt", 0, rises[0])) +
                                    gauge(30, 0, write("raised.txt", 1, rises[1])) +
                                    gauge(70, 0, write("gps.txt", 0, 0) + "moves_with_ground = false\n"),
                                1800));
        for (int index = 0; index < 3; ++index) {
            const QJsonValue score = gauges[index]["score"];
            QCOMPARE(score["datum"].toString(), index < 2 ? "ground" : "still_water");
            QVERIFY(std::abs(gauges[index]["ground_rise_m"].toDouble() - rises[index % 2]) < 0.01);
            QVERIFY(std::abs(score["max_error_m"].toDouble(9)) < 0.01);
            QVERIFY(std::abs(score["crest_error_m"].toDouble(9)) < 0.01);
            QCOMPARE(score["crest_time_error_s"].toDouble(9), 0.0);
            QCOMPARE(gauges[index]["max_m"].toDouble(), truth.summary.gauges[index % 2].highest.metres);
        }
    }

    void onlyTheGroundMovesARecord() {
        const auto zeroUnder = [&](const std::string& source) {
            return open(flat + sea("flat.tif", 4) + source + gauge(0))->recordZero(0, 1e5);
        };
        QVERIFY(std::abs(zeroUnder("[source]\nsurface = 'hump.tif'\n") - 1) < 0.01);
        QCOMPARE(zeroUnder("[source]\nsurface = 'hump.tif'\nsurface_moves_ground = false\n"), 0.0);
        QCOMPARE(zeroUnder(slide(30, 0)), 0.0);
    }

    void aRawRecordKeepsItsStep() {
        for (const int firstMinute : {-1440, 1}) {
            std::vector<Sample> record;
            for (int minute = firstMinute; minute <= 1440; ++minute)
                record.push_back({60.0 * minute, 3 + 0.8 * std::sin(minute / 118.61) + (minute > 0 ? 1.2 : 0)});
            // With days before the earthquake, the record itself says how far the gauge sank.
            removeTide(record, firstMinute < 0 ? -0.7 : -1.2);
            for (const Sample& sample : record)
                QVERIFY(std::abs(sample.metres - (sample.seconds > 0 ? 1.2 : 0)) < 0.02);
        }
    }

    void nothingChangesAtAPeriodicJoin_data() {
        QTest::addColumn<QString>("source");
        const QString fault = "[[source.fault]]\nlon = %1\nlat = 10\ndepth_km = 20\nlength_km = 800\nwidth_km = 100\n"
                              "strike = 0\ndip = 15\nrake = 90\nslip_m = 30\n";
        QTest::newRow("fault") << fault;
        QTest::newRow("COMCOT's sampling") << "gauge_sampling = 'comcot'\n" + fault;
        QTest::newRow("timed, with Kajiura's filter") << "[source]\nkajiura = true\n" + fault + "rise_time_s = 600\n";
        QTest::newRow("grid") << "[source]\nsurface = 'at%1.tif'\n";
        QTest::newRow("slide") << "[source.landslide]\nfrom = [%1, 10]\nto = [%2, 10]\nslope = 2\n"
                                  "half_length_m = 90000\nhalf_width_m = 90000\nthickness_m = 20\n";
    }
    void nothingChangesAtAPeriodicJoin() {
        QFETCH(QString, source);
        const auto runAt = [&](double lon) {
            writeGrid(fmt::format("at{}.tif", lon), [](double, double) { return 2; }, {5, 5, lon - 2, 8, 1, 1});
            std::string text = QString(source)
                                   .replace("%1", QString::number(lon))
                                   .replace("%2", QString::number(std::fmod(lon + 2, 360)))
                                   .toStdString() +
                               "[[layer]]\nbathymetry = 'globe.tif'\n";
            for (const double east : {0.0, 0.25, 0.5, 4.0})
                text += fmt::format("[[gauge]]\nlon = {}\nlat = 16.4\n", std::fmod(lon + east, 360));
            return simulate(*open(text, 7200));
        };
        const Outcome middle = runAt(179.25);
        const Outcome join = runAt(359.25);
        for (std::size_t index = 0; index < middle.levels.size(); ++index) {
            const double highest = middle.summary.gauges[index].highest.metres;
            QVERIFY(highest > 0.01);
            QCOMPARE(join.summary.gauges[index].arrivalSeconds, middle.summary.gauges[index].arrivalSeconds);
            for (std::size_t step = 0; step < middle.levels[index].size(); ++step)
                QVERIFY(std::abs(join.levels[index][step].metres - middle.levels[index][step].metres) < 2e-3 * highest);
        }
    }

    void cellsTooCoarseForTheSourceAreNamed() {
        const auto coarse = check(flat + sea("flat.tif", 8) + thrust(5));
        QVERIFY(problemOf(*coarse, "coarse_cells"));
        VERIFY_CONTAINS(coarse->model->warnings.at(0).c_str(), "too coarse for the source");
        QVERIFY(problemOf(*coarse, "time_step")->fixes.empty());
        QVERIFY(mended(*coarse, "coarse_cells")->model->warnings.empty());
        QVERIFY(problemOf(*check(flat + comcot + sea("flat.tif", 8) + thrust(5)), "coarse_cells"));
        QVERIFY(problemOf(*check(flat + sea("coast.tif", 16) + slide(30, -20)), "coarse_cells"));

        const auto fine = check(flat + sea("coast.tif", 4) + thrust(30));
        QVERIFY(fine->model->warnings.empty());
        QVERIFY(!problemOf(*fine, "time_step")->fixes.empty());

        // A nest resolves it, which is enough until a gauge stands outside that.
        const auto nested = [](double cellKm, int ratio) {
            return flat + sea("flat.tif", cellKm) + thrust(5) +
                   fmt::format("[[layer]]\nparent = 'sea'\nratio = {}\nextent = [-90e3, 130e3, -110e3, 110e3]\n",
                               ratio);
        };
        QVERIFY(check(nested(10, 5) + gauge(-50))->model->warnings.empty());
        const auto leaving = check(nested(10, 5) + gauge(-250));
        VERIFY_CONTAINS(leaving->model->warnings.at(0).c_str(), "leaves its nest");
        QVERIFY(mended(*leaving, "coarse_cells")->model->warnings.empty());
        const auto coarseNest = check(nested(20, 2));
        QCOMPARE(problemOf(*coarseNest, "coarse_cells")->part, (ScenarioPart{ScenarioPart::Kind::Layer, 1}));
        QVERIFY(mended(*coarseNest, "coarse_cells")->model->warnings.empty());
    }

    void aSlideThatRunsUphillIsNamed() {
        for (const std::string& text : {sea("coast.tif", 2) + slide(10, 40), sea("ridge.tif", 2) + slide(-40, 40)}) {
            const auto uphill = check(flat + text);
            QVERIFY(problemOf(*uphill, "slide_uphill"));
            VERIFY_CONTAINS(uphill->model->warnings.at(0).c_str(), "runs uphill");
            QVERIFY(mended(*uphill, "slide_uphill")->model->warnings.empty());
        }
        QVERIFY(check(flat + sea("flat.tif", 2) + slide(10, 40))->model->warnings.empty());
    }
};

LAMINA_SUITE(TestNearSource)
#include "test_near_source.moc"
