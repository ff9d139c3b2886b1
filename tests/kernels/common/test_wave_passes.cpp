#include "core/wave/source/pulse_pressure.h"
#include "kernels/common/wave_stage/host_executor.h"
#include "kernels/common/wave_stage/tiles.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <QScopeGuard>
#include <hwy/targets.h>

#include <random>

using namespace lamina;
using namespace lamina::scheme;

namespace {

constexpr int columns = 771;
constexpr int rows = 403;
constexpr double cell = 1000; // So that the shelf is damped.

/// A hump by the west edge of a calm sea, with a continent in the middle and a shelf along it.
test::World calmSea(double depth) {
    return {.depth =
                [=](double x, double y) {
                    const double away = std::hypot((x / cell - 400) / 170, (y / cell - 110) / 130);
                    return depth * std::min(3 * (away - 1), 1 + 0.2 * std::sin(x / cell / 9) * std::sin(y / cell / 7));
                },
            .surface =
                [=](double x, double y) {
                    const double away = std::hypot(x / cell - 60, y / cell - 250);
                    return away < 25 ? 0.5 * test::bell(away, 8) : 0;
                }};
}

void addGauges(wave::Setup& setup, const std::vector<Cell>& cells) {
    for (const Cell gauge : cells)
        setup.gauges.push_back(wave::locateGauge(setup, {(gauge.i + 0.3) * cell, (gauge.j + 0.4) * cell}));
}

/// The gauges at every step, then the state of each layer with its records.
std::vector<std::vector<float>> outcome(const wave::Setup& setup, const QStringList& ids,
                                        const std::vector<int>& blocks) {
    wave::Simulation simulation = test::start(setup, ids);
    std::vector<float> gauges;
    for (const int steps : blocks)
        std::ranges::copy(test::advance(simulation, steps), std::back_inserter(gauges));
    std::vector<std::vector<float>> results{gauges};
    std::ranges::copy(simulation.save().layers, std::back_inserter(results));
    for (std::size_t layer = 0; layer < setup.layers.size(); ++layer)
        for (const WaveField field : {WaveField::Surface, WaveField::MaxHeight})
            results.push_back(simulation.read(layer, field));
    for (std::vector<float>& values : results)
        std::ranges::replace_if(values, [](float value) { return !std::isfinite(value); }, -1);
    return results;
}

wave::Setup makeCase(const QString& name) {
    const test::World world = calmSea(name == "flood" ? 4 : name.startsWith("physics") ? 2000 : 50);
    const Boundary boundary = name == "sponge"            ? Boundary::Sponge
                              : name.endsWith("periodic") ? Boundary::Periodic
                                                          : Boundary::Open;
    wave::Setup setup = world.setup(test::tank(columns, rows, cell),
                                    name == "flood" ? Equations::Nonlinear : Equations::Linear, boundary);
    setup.numerics = name.startsWith("COMCOT") ? Numerics::Comcot : Numerics::Usual;
    if (name.startsWith("nests")) {
        world.addNest(setup, {0, {90, 230, 23, 31}, 3}, Equations::Nonlinear);
        world.addNest(setup, {0, {120, 150, 70, 66}, 3}, Equations::Linear);
        world.addNest(setup, {2, {20, 150, 12, 14}, 2}, Equations::Nonlinear);
    }
    if (name.startsWith("physics")) {
        world.addNest(setup, {0, {90, 230, 23, 31}, 3}, Equations::Nonlinear);
        for (wave::LayerSetup& layer : setup.layers)
            layer.terms = {.dispersion = true, .compressibility = true, .secondOrder = true};
        const wave::PressurePulse pulse{
            .from = {300 * cell, 300 * cell}, .pascals = 50, .speed = 100, .widthMetres = 200 * cell};
        setup.air = std::make_shared<wave::PulsePressure>(pulse, setup.grid(0));
    }
    if (name == "maker")
        setup.maker = {Side::East, false, {0, 600, 1200}, {0, 0.4F, 0}};
    if (name == "nests and a late source")
        setup.layers[0].motions.push_back({{650, 300, 9, 7}, 500, 250, std::vector(63, 0.3F)});
    addGauges(setup, {{60, 250}, {85, 240}, {100, 245}, {130, 213}, {20, 300}, {150, 330}, {760, 390}});
    return setup;
}

/// Takes no step, and counts the cells that it is given.
class CountingProcessor final : public HostExecutor {
public:
    explicit CountingProcessor(std::array<long, deepestPass + 1>& cells) : m_cells(cells) {}

    void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) override {
        for (int y = 0; y < height; ++y)
            plainRow(kernel)(memory(), arguments, 0, width, y);
    }
    std::vector<PassShape> passShapes(const WaveStageSpec&, const WaveArguments& /*arguments*/) override {
        return {{1, 64, 64}, {deepestPass, 64, 64}};
    }
    bool pass(const WaveArguments&, int steps, std::span<const Tile> tiles, bool) override {
        for (const Tile& tile : tiles)
            m_cells[steps] += static_cast<long>(tile.nx) * tile.ny;
        return true;
    }

private:
    std::array<long, deepestPass + 1>& m_cells;
};

/// The share of the layer that is given to single steps, and to a deep pass, over the steps of one.
std::pair<double, double> sharesVisited(wave::Setup setup) {
    wave::planSteps(setup);
    setup.tiling = {.rows = 64};
    std::array<long, deepestPass + 1> cells{};
    const auto stage = makeWaveStage(setup.stageSpec(0), std::make_unique<CountingProcessor>(cells));
    stage->expect(deepestPass);
    const int each = setup.layers.size() > 1 ? 1 : deepestPass;
    for (int step = 0; step < deepestPass; step += each)
        stage->advance(each);
    const auto all = static_cast<double>(setup.grid(0).size());
    return {static_cast<double>(cells[1]) / deepestPass / all, static_cast<double>(cells[deepestPass]) / all};
}

} // namespace

class TestWavePasses : public QObject {
    Q_OBJECT

private slots:
    void matchReference_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("id");
        for (const QString name : {"open", "COMCOT's open", "periodic", "sponge", "maker", "flood",
                                   "nests and a late source", "nests, periodic", "physics", "physics, periodic"})
            for (const QString& id : test::deviceIds().mid(1))
                QTest::addRow("%s on %s", qPrintable(name), qPrintable(id)) << name << id;
    }
    void matchReference() {
        QFETCH(QString, name);
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        wave::Setup setup = makeCase(name);
        // Enough for several surveys, and for a GPU to replay its launches.
        const std::vector<int> blocks = name == "open" ? std::vector{13, 64, 64, 64, 64, 3} : std::vector{13, 128, 5};
        if (std::exchange(m_expectedCase, name) != name)
            m_expected = outcome(setup, {"ref"}, blocks);
        QVERIFY(test::largest(m_expected.front()) > 0.1F);
        for (const Tiling tiling : {Tiling{8, 40}, Tiling{4, 0}, Tiling{}}) {
            if (id.startsWith("opencl") && tiling.steps == 4)
                continue; // Its deepest pass, so the same as the first.
            setup.tiling = tiling;
            const auto actual = outcome(setup, {id}, blocks);
            for (std::size_t part = 0; part < actual.size(); ++part) {
                const double error = test::errorOverPeak(actual[part], m_expected[part]);
                QVERIFY2(error <= test::waveTolerance(id),
                         qPrintable(QString("%1 steps: part %2 is off by %3").arg(tiling.steps).arg(part).arg(error)));
            }
        }
    }

    void vectorWidthChangesNoBit() {
        if ((hwy::SupportedTargets() & HWY_AVX3) == 0)
            QSKIP("this processor has no AVX-512 to compare AVX2 with");
        for (const QString name : {"open", "flood", "nests and a late source"}) {
            wave::Setup setup = makeCase(name);
            setup.tiling = {8, 40};
            const auto wide = outcome(setup, {"cpu"}, {77});
            const QScopeGuard restore([] { hwy::SetSupportedTargetsForTest(0); });
            hwy::SetSupportedTargetsForTest(HWY_AVX2);
            QVERIFY2(outcome(setup, {"cpu"}, {77}) == wide, qPrintable(name));
        }
    }

    void aRestoredWaveIsFoundAgain_data() {
        QTest::addColumn<QString>("id");
        for (const QString& id : test::deviceIds().mid(1))
            QTest::newRow(qPrintable(id)) << id;
    }
    void aRestoredWaveIsFoundAgain() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        const wave::Setup setup = makeCase("open");
        wave::Simulation unbroken = test::start(setup, {id});
        const wave::SimulationState first = unbroken.save();
        test::advance(unbroken, 300);
        const wave::SimulationState middle = unbroken.save();
        test::advance(unbroken, 20);

        wave::Simulation resumed = test::start(setup, {id});
        resumed.restore(middle);
        test::advance(resumed, 20);
        QVERIFY(resumed.save() == unbroken.save());
        resumed.restore(first);
        test::advance(resumed, 300);
        QVERIFY(resumed.save() == middle);
    }

    void landAndStillWaterAreSkipped() {
        const Grid grid = test::tank(columns, rows, cell);
        test::World world = calmSea(50);
        VERIFY_BELOW(sharesVisited(world.setup(grid, Equations::Linear)).second, 0.2);
        world.surface = test::level(1);
        const double sea = sharesVisited(world.setup(grid, Equations::Linear)).second;
        QVERIFY(sea > 0.78);
        VERIFY_BELOW(sea, 0.92);
    }

    void onlyANestsCollarStepsSingly() {
        const test::World world{test::level(50), test::level(1)};
        wave::Setup setup = world.setup(test::tank(columns, rows, cell), Equations::Linear);
        world.addNest(setup, {0, {300, 200, 40, 40}, 2}, Equations::Linear);
        const auto [single, deep] = sharesVisited(setup);
        VERIFY_BELOW(single, 0.1);
        QVERIFY(single > 0 && deep > 0.9);
    }

    void tilesCoverWhatIsWantedOnce() {
        std::mt19937 random(3);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        for (int trial = 0; trial < 200; ++trial) {
            WaveArguments a{.nx = 3 + below(400), .ny = 3 + below(300), .openWest = 0};
            a.openEast = a.nx - 1;
            a.openNorth = a.ny - 1;
            BlockMap map{(a.nx - 1) / WAVE_BLOCK + 1, (a.ny - 1) / WAVE_BLOCK + 1};
            for (int block = 0; block < map.across * map.down; ++block)
                map.bits.push_back((below(3) > 0 ? BlockAwake : 0) | (below(5) == 0 ? BlockBound : 0));
            const PassShape shape{8, 112 + 8 * below(2), 1 + below(200), 4, 1 + below(2000), 2};
            const std::size_t most = map.bits.size() + map.down;
            const std::vector<Tile> tiles = TileCutter{a, {{below(a.nx), below(a.ny)}}}.cut(
                map, {.wanted = BlockAwake, .barred = BlockBound}, shape, most);
            QVERIFY(tiles.size() <= most);
            const Grid grid{a.nx, a.ny};
            std::vector<int> visits(grid.size());
            for (const Tile& tile : tiles) {
                QVERIFY(tile.i % 8 == 0 && tile.nx > 0 && tile.nx <= shape.columns && tile.ny > 0);
                for (int j = tile.j; j < tile.j + tile.ny; ++j)
                    for (int i = tile.i; i < tile.i + tile.nx; ++i)
                        ++visits.at(grid.index({i, j}));
            }
            for (int index = 0; const int count : visits) {
                const unsigned block = map.at(index % a.nx / WAVE_BLOCK, index / a.nx / WAVE_BLOCK);
                QVERIFY((block & BlockBound) != 0 ? count == 0 : block == BlockAwake ? count == 1 : count <= 1);
                ++index;
            }
        }
    }

private:
    QString m_expectedCase;
    std::vector<std::vector<float>> m_expected;
};

LAMINA_SUITE(TestWavePasses)
#include "test_wave_passes.moc"
