// Layers cut into strips, over devices and over ranks, against the same layers whole.

#include "core/io/grid/writer.h"
#include "core/io/results/checkpoint_file.h"
#include "core/wave/solver/predictor.h"
#include "core/wave/solver/step_model.h"
#include "core/wave/source/pulse_pressure.h"
#include "kernels/api/error.h"
#include "tests/support/mpi_support.h"
#include "tests/support/scratch.h"
#include "tests/support/seas.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <csignal>
#include <random>

using namespace lamina;
using namespace lamina::wave;
using namespace lamina::test;
namespace fs = std::filesystem;

namespace {

class Dice {
public:
    explicit Dice(int seed) : m_random(seed) {}

    int from(int least, int most) { return least + static_cast<int>(m_random() % (most - least + 1)); }
    bool chance(int inHowMany) { return from(1, inHowMany) == 1; }
    CellWindow windowIn(CellWindow room, int most) {
        const int nx = from(2, std::min(most, room.nx));
        const int ny = from(2, std::min(most, room.ny));
        return {room.i + from(0, room.nx - nx), room.j + from(0, room.ny - ny), nx, ny};
    }

private:
    std::mt19937 m_random;
};

/// Shallow and full of islands, so that shores move everywhere, with every option of a layer now and then.
/// With `physics` it is deep enough to disperse, and has the terms and loads beyond those of long waves.
Setup randomSea(Dice& dice, bool physics = false) {
    const auto boundary = static_cast<Boundary>(dice.from(0, 3));
    const bool periodic = boundary == Boundary::Periodic;
    const double cell = (dice.chance(3) ? 0.001 : 0.005) * (periodic ? 1e5 : 1); // The larger cells are damped.
    const auto ripple = [=](double size, double east, double north, double mean = 0) {
        return [=](double x, double y) { return mean + size * std::sin(x / cell * east) * std::cos(y / cell * north); };
    };
    const double deep = physics ? 30 : 1;
    World world{ripple(4 * deep, 0.21, 0.17, 2.5 * deep), ripple(0.7, 0.43, 0.37)};
    if (dice.chance(3))
        world = {world.depth, world.surface, ripple(0.5, 0.3, 0.5), ripple(0.5, 0.6, 0.2)};
    const auto equations = [&] { return dice.chance(2) ? Equations::Linear : Equations::Nonlinear; };
    const Coordinates coordinates = periodic ? Coordinates::Cartesian : Coordinates::Spherical;
    Setup setup =
        world.setup({dice.from(20, 70), dice.from(40, 110), 140, 35, cell, cell, coordinates}, equations(), boundary);
    setup.numerics = dice.chance(4) && !physics ? Numerics::Comcot : Numerics::Usual;
    setup.spongeCells = dice.from(1, 30);
    if (!periodic && dice.chance(3))
        setup.maker = {static_cast<Side>(dice.from(0, 3)), dice.chance(2), {0, 90, 200}, {0, 0.4F, 0}};
    for (int tries = dice.from(0, 4); tries > 0; --tries) {
        const int parent = dice.from(0, std::min(static_cast<int>(setup.layers.size()) - 1, 1));
        const int ratio = dice.chance(5) ? 9 : dice.from(2, 4);
        const CellWindow room = clipNest(setup.grid(parent), setup.grid(parent).whole());
        if (std::min(room.nx, room.ny) < 2)
            continue;
        CellWindow window = dice.windowIn(room, 120 / ratio);
        window.nx = std::min(window.nx, 6);
        world.addNest(setup, {parent, window, ratio}, equations());
        if (!inputErrorOf([&] { checkSetup(setup); }).isEmpty())
            setup.layers.pop_back();
    }
    if (dice.chance(3))
        setup.tracking = {{0.05F, 0.3F}, {WaveField::MinHeight, WaveField::MaxSpeed, WaveField::FloodDuration}};
    if (dice.chance(2))
        setup.tiling = {8, 12};
    if (physics) {
        for (LayerSetup& layer : setup.layers)
            layer.terms = {
                .dispersion = !dice.chance(4), .compressibility = dice.chance(2), .secondOrder = dice.chance(2)};
        setup.loading = !periodic && dice.chance(2);
        const PressurePulse pulse{
            .from = {140, 35}, .pascals = 50, .speed = 20, .widthMetres = 300.0 * dice.from(1, 30)};
        setup.air = dice.chance(2) ? std::make_shared<PulsePressure>(pulse, setup.grid(0)) : nullptr;
    }
    planSteps(setup);
    for (LayerSetup& layer : setup.layers) {
        const Grid& grid = layer.initial->grid;
        layer.terms.dispersionCorrection = layer.initial->equations == Equations::Linear && dice.chance(4) && !physics;
        layer.manning = dice.chance(2) ? std::vector{0.02F} : sampled(grid, ripple(0.01, 1, 1, 0.02));
        if (const CellWindow window = dice.windowIn(grid.whole(), 200); dice.chance(2))
            layer.motions.push_back({window, dice.from(0, 20) * setup.stepSeconds, dice.from(0, 5) * setup.stepSeconds,
                                     std::vector(window.size(), dice.chance(2) ? 0.2F : -0.2F)});
        const CellWindow floored = dice.windowIn(grid.whole(), 200);
        layer.arrivalFloor = std::make_shared<ArrivalFloor>(
            ArrivalFloor{floored, sampled({floored.nx, floored.ny, 0, 0, cell, cell}, ripple(0.4, 1, 1, 0.4))});
        for (int gauge = 0; gauge < 4; ++gauge)
            setup.gauges.push_back(locateGauge(
                setup, {grid.lon(dice.from(0, grid.nx - 2) + 0.4), grid.lat(dice.from(0, grid.ny - 2) + 0.4)}));
    }
    setup.stepSeconds /= 2; // For the floors, which came after the plan.
    return setup;
}

/// Cuts anywhere, with halos no deeper than they must be. The first device has a strip of every layer.
Layout randomLayout(Dice& dice, const Setup& setup, const std::vector<std::string>& devices) {
    Layout layout;
    for (std::size_t index = 0; index < setup.layers.size(); ++index) {
        const WaveStageSpec spec = setup.stageSpec(index);
        const int steps = std::array{1, 2, 3, 4, 8, 8}[dice.from(0, 5)];
        LayerLayout& layer = layout.emplace_back(LayerLayout{{}, haloRows(spec, steps), steps});
        const int grain = rowGrain(spec);
        const int least = layer.haloRows / grain + 1;
        const int grains = spec.grid.ny / grain;
        const int count = std::clamp(grains / least, 1, dice.chance(6) ? 1 : dice.from(2, 4));
        for (int strip = 0, first = 0, turn = dice.from(0, count - 1); strip < count; ++strip) {
            const int later = count - 1 - strip;
            const int end = later == 0 ? grains : dice.from(first + least, grains - later * least);
            layer.strips.push_back({0, devices[(strip + turn) % count], "", {first * grain, end * grain}});
            first = end;
        }
    }
    return layout;
}

/// The gauges, the state, and some views.
std::vector<std::vector<float>> outcome(Simulation& simulation, const Setup& setup, const std::vector<int>& blocks) {
    std::vector<std::vector<float>> results;
    for (const int steps : blocks)
        results.push_back(advance(simulation, steps));
    std::ranges::copy(simulation.save().layers, std::back_inserter(results));
    for (std::size_t layer = 0; layer < setup.layers.size(); ++layer)
        for (const WaveField field : {WaveField::Surface, WaveField::Arrival})
            for (const int stride : {1, 3, 23}) {
                const Grid& grid = setup.grid(layer);
                simulation.read(layer, {field, {1, 2, grid.nx - 1, grid.ny - 3}, stride, -7}, results.emplace_back());
            }
    for (std::vector<float>& values : results)
        std::ranges::replace_if(values, [](float value) { return !std::isfinite(value); }, -1);
    return results;
}

DeviceSpeed imagined(const std::string& id, double secondsPerCell, const std::string& unit) {
    DeviceSpeed speed{
        {.id = id, .name = id, .capabilities = capabilitiesOf("cpu"), .hardware = {unit}, .isPart = id != "cpu"}};
    speed.steps.fill({{0, 0}, {1e6, 1e6 * secondsPerCell}});
    return speed;
}

const std::string coastScenario = R"(
duration_s = 1500
snapshot_interval_s = 420
checkpoint_interval_s = 300
products = ['speed', 'flow_depth', 'flood_duration', 'inundation']
gauge = [{name = 'sea', lon = -70.4, lat = -20.3}, {name = 'bay', lon = -70.02, lat = -20},
         {name = 'street', lon = -69.9967, lat = -19.99}]
[[source.fault]]
lon = -70.2
lat = -20
depth_km = 8
length_km = 50
width_km = 15
strike = 10
dip = 20
rake = 90
slip_m = 8
rise_time_s = 400
[[layer]]
name = 'sea'
bathymetry = 'coast.tif'
extent = [-70.5, -69.8, -20.4, -19.6]
cell_arcmin = 0.6
equations = 'nonlinear'
[[layer]]
name = 'town'
parent = 'sea'
ratio = 3
extent = [-70.055, -69.925, -20.135, -19.855]
equations = 'nonlinear'
manning = 0.025
[[layer]]
name = 'harbour'
parent = 'town'
ratio = 2
extent = [-70.005, -69.985, -20.005, -19.975]
equations = 'nonlinear'
)";

} // namespace

class TestStrips : public QObject, Scratch {
    Q_OBJECT

    [[nodiscard]] QStringList command(const std::string& out, const QStringList& rules) const {
        QStringList words{"wave", "run", path("coast.toml").c_str(), "--out", path(out).c_str(), "--resume"};
        for (const QString& rule : rules)
            words << "--place" << rule;
        return words;
    }

    [[nodiscard]] QJsonDocument reportOf(const std::string& out) const {
        return QJsonDocument::fromJson(io::readFile(path(out) / "run.json").c_str());
    }

    /// The first of the whole run's files that another run does not have byte for byte; empty if there is none.
    [[nodiscard]] std::string firstDifference(const std::string& out) const {
        int compared = 0;
        for (const fs::path& file : fs::recursive_directory_iterator(path("whole")))
            if (file.has_extension() && file.filename() != "run.json" && file.extension() != ".qml") {
                if (io::readFile(file) != io::readFile(path(out) / file.lexically_relative(path("whole"))))
                    return file;
                ++compared;
            }
        return compared < 25 ? "too few files" : reportOf(out)["gauges"] != reportOf("whole")["gauges"] ? "gauges" : "";
    }

private slots:
    void initTestCase() {
        const Grid grid{401, 451, -70.55, -20.45, 0.002, 0.002};
        const auto coast = [](double lon, double lat) {
            const double metres = (lon + 70) * 1e5 + 300 * std::sin((lat + 20) * 90);
            return metres < 0 ? std::max(metres / 50, -400.0) : metres / 1000;
        };
        io::writeGeoTiff(path("coast.tif"), grid, sampled(grid, coast), {});
        file("coast.toml", coastScenario);
        const CliResult whole = runCli(command("whole", {"cpu"}));
        QVERIFY2(whole.status == 0, whole.err);
        QVERIFY(reportOf("whole")["layers"][2]["flooded_area_m2"].toDouble() > 0);
    }

    void randomCutsChangeNoBit_data() {
        QTest::addColumn<QString>("id");
        for (const QString& id : deviceIds().mid(1))
            QTest::newRow(qPrintable(id)) << id;
    }
    void randomCutsChangeNoBit() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        const int trials = qEnvironmentVariableIsSet("LAMINA_TEST_TRIALS")
                               ? qEnvironmentVariableIntValue("LAMINA_TEST_TRIALS")
                           : id == "cpu" ? 40
                                         : 8;
        for (int seed = 0; seed < 2 * trials; ++seed) {
            Dice dice(seed);
            const Setup setup = randomSea(dice, seed >= trials);
            const std::vector<std::string> devices{id.toStdString(), "cpu:0", "ref", "cpu:1"};
            Simulation whole = start(setup);
            Simulation split(setup, randomLayout(dice, setup, devices));
            Simulation resumed(setup, randomLayout(dice, setup, devices));
            const auto compare = [&](const auto& actual, const auto& expected) {
                for (std::size_t part = 0; part < expected.size(); ++part)
                    if (actual[part] != expected[part] &&
                        !(errorOverPeak(actual[part], expected[part]) <= waveTolerance(id)))
                        return QString("seed %1: part %2 is off by %3")
                            .arg(seed)
                            .arg(part)
                            .arg(errorOverPeak(actual[part], expected[part]));
                return QString();
            };
            QCOMPARE(compare(outcome(split, setup, {1, 16, 5}), outcome(whole, setup, {1, 16, 5})), "");
            resumed.restore(split.save());
            QCOMPARE(compare(outcome(resumed, setup, {11}), outcome(whole, setup, {11})), "");
            const VolumeBudget actual = resumed.volume();
            const VolumeBudget expected = whole.volume();
            for (const auto part : {&VolumeBudget::gained, &VolumeBudget::drained, &VolumeBudget::displaced})
                QVERIFY(std::abs(actual.*part - expected.*part) <= (1e-12 + waveTolerance(id)) * expected.displaced);
        }
    }

    void aWaveWakesAStillStrip() {
        const World world{level(50),
                          [](double x, double y) { return std::max(1 - std::hypot(x - 2000, y - 2000) / 900, 0.0); }};
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear}) {
            Setup setup = world.setup(tank(70, 600, 100), equations, Boundary::Open);
            planSteps(setup);
            Simulation whole = start(setup);
            Simulation split(setup, planLayout(setup, {{{"cpu:0", "cpu:1"}}}));
            QVERIFY(outcome(split, setup, {700}) == outcome(whole, setup, {700}));
            QVERIFY(split.read(0, WaveField::MaxHeight)[setup.grid(0).index({35, 380})] > 1e-3F);
        }
    }

    void aDivergenceIsFoundInItsCell() {
        const World world{[](double, double y) { return y > 7000 && y < 8000 ? 900 : 50; },
                          [](double x, double y) { return bell(std::hypot(x - 900, y - 7400), 200); }};
        Setup setup = world.setup(tank(30, 100, 100), Equations::Linear);
        planSteps(setup);
        setup.stepSeconds *= 1.3;
        const auto errorOn = [&](const std::vector<std::string>& devices) {
            try {
                Simulation(setup, planLayout(setup, {{devices}})).advance(40);
            } catch (const RunError& error) {
                return QString(error.what());
            }
            return QString();
        };
        VERIFY_CONTAINS(errorOn({"cpu"}), "diverged");
        QCOMPARE(errorOn({"cpu:0", "cpu:1"}), errorOn({"cpu"}));
    }

    void stripsFollowSpeedAndWater() {
        const auto predicted = [](const Terrain& depth, const std::vector<std::string>& devices) {
            Setup setup = World{depth}.setup(tank(64, 400, 1), Equations::Nonlinear);
            setup.stepSeconds = 0.01;
            return StepModel(setup, {imagined("cpu", 1, "a"), imagined("fast", 1.0 / 3, "b"), imagined("twin", 1, "c"),
                                     imagined("shared", 1, "a")})
                .predict({{devices}});
        };
        const Performance mixed = predicted(level(9), {"cpu", "fast"});
        QCOMPARE(mixed.strips.at(0).endRow, 100);
        QCOMPARE(mixed.strips.at(1).firstRow, 100);
        QCOMPARE(mixed.strips.at(1).endRow, 400);
        QCOMPARE(mixed.periodSeconds, (100 + 9) * 64.0); // A halo of nine rows lasts four steps.
        QCOMPARE(mixed.stages.at(0).cutBytes, 2U * 9 * 64 * 5 * 4 / 4);
        QCOMPARE(predicted(level(9), {"cpu", "twin"}).periodSeconds, 209 * 64.0);
        QCOMPARE(predicted(level(9), {"cpu", "shared"}).periodSeconds, 2 * 209 * 64.0);
        const Terrain landToTheSouth = [](double, double y) { return y < 200 ? -5 : 9; };
        QVERIFY(predicted(landToTheSouth, {"cpu", "twin"}).strips.at(0).endRow > 250);
    }

    void tooManyStripsAreRefused() {
        Setup setup = World{level(9)}.setup(tank(64, 7, 1), Equations::Nonlinear);
        planSteps(setup);
        VERIFY_CONTAINS(inputErrorOf([&] { planLayout(setup, {{{"cpu:0", "cpu:1"}}}); }),
                        "It has 7 rows, but 2 strips need 8");
    }

    void aSplitRunWritesTheSameFiles_data() {
        QTest::addColumn<QList<QStringList>>("rulesByRank");
        QTest::addColumn<QString>("needed");
        const auto add = [](const char* name, const QList<QStringList>& rules, const char* needed = "cpu") {
            QTest::newRow(name) << rules << needed;
        };
        add("halves", {{"cpu:0", "cpu:1"}});
        add("a whole layer between split ones", {{"ref=1", "cpu:0=1,3", "cpu:1=2,3"}});
        add("2 ranks", {2, {"cpu"}});
        add("3 ranks", {3, {"cpu"}});
        add("4 ranks", {4, {"cpu"}});
        add("unlike ranks", {{"cpu"}, {"ref", "cpu"}});
        add("GPU and processor", {{"cuda:0", "cpu"}}, "cuda:0");
        add("3 ranks on one GPU", {3, QStringList()}, "cuda:0");
    }
    void aSplitRunWritesTheSameFiles() {
        QFETCH(QList<QStringList>, rulesByRank);
        QFETCH(QString, needed);
        REQUIRE_DEVICE(needed);
        if (rulesByRank.size() > 1) {
            REQUIRE_MPI();
        }
        const std::string out = QTest::currentDataTag();
        QList<QStringList> commands;
        for (const QStringList& rules : rulesByRank)
            commands << command(out, rules);
        const CliResult result = commands.size() > 1 ? runEachRank(commands) : runCli(commands.front());
        QVERIFY2(result.status == 0, result.err);
        QCOMPARE(result.out.count("The results are in"), 1);
        QCOMPARE(firstDifference(out), "");

        const QJsonDocument report = reportOf(out);
        QCOMPARE(report["ranks"].toInt(), commands.size());
        QVERIFY(report["devices"].toArray().contains(needed) || commands.size() == 1);
        const QJsonArray strips = report["layers"][0]["strips"].toArray();
        QVERIFY(strips.size() >= std::max<qsizetype>(commands.size(), 2));
        QCOMPARE(strips.last()["rank"].toInt(), commands.size() - 1);
        int rows = 0;
        for (const QJsonValue strip : strips) {
            QCOMPARE(strip["first_row"].toInt(), rows + 1);
            QVERIFY(strip["halo_bytes"].toDouble() > 0 && strip["compute_s"].toDouble() > 0);
            rows = strip["last_row"].toInt();
        }
        QCOMPARE(rows, report["layers"][0]["ny"].toInt());
    }

    void mpirunsFirstSignalBringsACheckpoint() {
        REQUIRE_MPI();
        // It would not end, and has no checkpoint due.
        const std::string endless = "duration_s = 4e6\nsnapshot_interval_s = 0\ncheckpoint_interval_s = 4e6\n" +
                                    coastScenario.substr(coastScenario.find("products"));
        const QStringList words{
            "wave", "run", file("endless.toml", endless).c_str(), "--out", path("endless").c_str(), "--place", "cpu"};
        const fs::path checkpoint = path("endless/checkpoint.bin");
        // `mpirun` passes SIGCONT on, as it sends one itself when it is told to stop.
        bool announced = false;
        const CliResult stopped = runRanks(2, words, [&](int mpirun) {
            if (!fs::exists(checkpoint))
                return false;
            if (io::readCheckpoint(checkpoint).state.step > 0)
                return kill(mpirun, SIGINT) == 0;
            announced = announced || kill(mpirun, SIGCONT) == 0;
            return false;
        });
        QVERIFY2(stopped.status > 0 && io::readCheckpoint(checkpoint).state.step > 0, stopped.err);
    }

    void aCheckpointResumesOnAnotherNumberOfRanks() {
        REQUIRE_MPI();
        // A folder that is put in the way of a map fails the run at its very end, and leaves its last checkpoint.
        const fs::path whyNotRunnable = path("broken/harbour/speed.tif");
        const CliResult broken = runRanks(3, command("broken", {"cpu"}), [&](int) {
            return fs::exists(path("broken/gauges.csv")) && fs::create_directory(whyNotRunnable);
        });
        QCOMPARE(broken.status, 1);
        QVERIFY2(broken.err.count("Error: ") == 1, broken.err);
        QVERIFY(io::readCheckpoint(path("broken/checkpoint.bin")).state.step > 0);
        fs::remove_all(whyNotRunnable);

        const CliResult resumed = runRanks(2, command("broken", {"cpu"}));
        QVERIFY2(resumed.status == 0 && resumed.err.contains("Resuming at"), resumed.err);
        QCOMPARE(firstDifference("broken"), "");
        const CliResult again = runRanks(2, command("broken", {"cpu"}));
        QCOMPARE(again.status, 0);
        VERIFY_CONTAINS(again.out, "already finished");
    }

    void oneRanksFailureEndsTheJobWithOneMessage() {
        REQUIRE_MPI();
        const QStringList good = command("failed", {"cpu"});
        const CliResult result = runEachRank({good, good, command("failed", {"cuda:99"})});
        QCOMPARE(result.status, 2);
        QVERIFY2(result.err.count("Error: ") == 1, result.err);
        VERIFY_CONTAINS(result.err, "on rank 2: There is no device");
        QVERIFY(!fs::exists(path("failed")));
    }

    void theBenchmarkScalesTheSeaAndCountsHalos() {
        REQUIRE_MPI();
        // On `cpu`, ranks may have unequal shares of the cores, and then of the rows.
        const CliResult result = runRanks(3, {"bench", "wave", "--size", "64x40", "--weak", "--equations", "nonlinear",
                                              "--place", "ref", "--seconds", "0.02", "--json"});
        QVERIFY2(result.status == 0, result.err);
        const QJsonDocument report = QJsonDocument::fromJson(result.out);
        QCOMPARE(report["ny"].toInt(), 120);
        QCOMPARE(report["strips"][1]["first_row"].toInt(), 41);
        // Two cuts, both ways: twelve rows of six fields, with their absorbing cells, every four steps.
        QCOMPARE(report["halo_bytes_per_step"].toInt(), 2 * 2 * 12 * (64 + 32) * 6 * 4 / 4);
        QVERIFY(report["weak_scaling"]["efficiency"].toDouble() > 0);
    }
};

LAMINA_SUITE(TestStrips)
#include "test_strips.moc"
