#include "kernels/api/wave/earth.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

using namespace lamina;
using namespace lamina::wave;
using namespace lamina::test;

namespace {

constexpr double g = gravity;
const double speed = std::sqrt(g * 100); // Every channel here is 100 m deep.

void addEquations() {
    QTest::addColumn<bool>("nonlinear");
    QTest::newRow("linear") << false;
    QTest::newRow("nonlinear") << true;
}

Equations fetchEquations() {
    QFETCH(bool, nonlinear);
    return nonlinear ? Equations::Nonlinear : Equations::Linear;
}

/// 200 cells of 100 m that run from `side`, between walls.
struct Channel {
    Side side;
    bool eastWest = side == Side::West || side == Side::East;
    Grid grid = eastWest ? tank(200, 3, 100) : tank(3, 200, 100);

    [[nodiscard]] double along(double x, double y) const {
        return std::array{x, 20'000 - x, y, 20'000 - y}[static_cast<int>(side)];
    }
    [[nodiscard]] Boundaries ends(Boundary end) const {
        return eastWest ? Boundaries{end, end, Boundary::Wall, Boundary::Wall}
                        : Boundaries{Boundary::Wall, Boundary::Wall, end, end};
    }
};

constexpr std::array sides{Side::West, Side::East, Side::South, Side::North};

WaveMaker pulseMaker(Side side, bool imposed, double height) {
    WaveMaker maker{side, imposed};
    for (int second = 0; second <= 300; ++second) {
        maker.seconds.push_back(second);
        maker.metres.push_back(static_cast<float>(height * bell(speed * (second - 150), 1200)));
    }
    return maker;
}

} // namespace

class TestForcing : public QObject {
    Q_OBJECT

private slots:
    // A floor that rises by z(x) over a time T makes two waves, each the mean of z / 2 over the distance c T.
    void slowUpliftSpreadsAsTheorySays_data() { addEquations(); }
    void slowUpliftSpreadsAsTheorySays() {
        constexpr double height = 0.01;
        constexpr double startSeconds = 31;
        constexpr double riseSeconds = 77;
        const Grid grid = tank(400, 1, 50);
        Setup setup = World{level(100)}.setup(grid, fetchEquations());
        const auto lift = sampled(grid, [](double x, double) { return height * bell(x - 10'000, 700); });
        setup.layers[0].motions = {
            {{100, 0, 200, 1}, startSeconds, riseSeconds, {lift.begin() + 100, lift.end() - 100}}};
        const int steps = planFor(setup, 200);
        Simulation simulation = start(setup);
        advance(simulation, steps);
        const auto wave = [&](double x) {
            const double front = x - speed * (200 - startSeconds);
            return height * 700 * std::sqrt(std::numbers::pi) / (4 * speed * riseSeconds) *
                   (std::erf((front + speed * riseSeconds) / 700) - std::erf(front / 700));
        };
        const auto expected = sampled(grid, [&](double x, double) { return wave(x - 10'000) + wave(10'000 - x); });
        VERIFY_BELOW(errorOverPeak(simulation.read(0, WaveField::Surface), expected), 0.01);
        VERIFY_BELOW(std::abs(simulation.volume().error()), 1e-5);
    }

    void lateJumpEqualsAnEarlyOne_data() {
        QTest::addColumn<QString>("id");
        for (const QString& id : deviceIds())
            QTest::newRow(qPrintable(id)) << id;
    }
    void lateJumpEqualsAnEarlyOne() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        const Grid grid = tank(50, 40, 100);
        const Terrain hump = [](double x, double y) { return bell(std::hypot(x - 2000, y - 2000), 400); };
        Setup early = World{level(100), hump}.setup(grid, Equations::Linear, Boundary::Open);
        Setup late = World{level(100)}.setup(grid, Equations::Linear, Boundary::Open);
        late.layers[0].motions = {{grid.whole(), 13, 0, sampled(grid, hump)}};
        early.stepSeconds = late.stepSeconds = 2;
        Simulation first = start(early, {id});
        Simulation second = start(late, {id});
        advance(first, 30);
        advance(second, 37);
        QCOMPARE(second.read(0, WaveField::Surface), first.read(0, WaveField::Surface));
        QCOMPARE(second.read(0, WaveField::Arrival)[grid.index({5, 5})],
                 first.read(0, WaveField::Arrival)[grid.index({5, 5})] + 14);
    }

    void upliftAcrossASeamMakesNoWave_data() { addEquations(); }
    void upliftAcrossASeamMakesNoWave() {
        const World world{level(100)};
        Setup setup = world.setup(tank(20, 20, 100), Equations::Linear);
        world.addNest(setup, {0, {4, 4, 10, 10}, 3}, fetchEquations());
        world.addNest(setup, {1, {9, 9, 10, 10}, 2}, fetchEquations());
        for (LayerSetup& layer : setup.layers) {
            const Grid& grid = layer.initial->grid;
            layer.motions = {{grid.whole(), 4.7, 20, sampled(grid, level(3))},
                             {grid.whole(), 31, 0, sampled(grid, level(1))}};
        }
        planSteps(setup, 2);
        Simulation simulation = start(setup);
        advance(simulation, 40);
        VERIFY_BELOW(errorOverPeak(simulation.read(0, WaveField::MaxHeight), std::vector(400, 4.0F)), 1e-4);
    }

    void sunkenCoastFloodsAndRaisedOneDrains() {
        for (const double lift : {-1.0, 1.0}) {
            const World world{[](double x, double) { return 5 - x / 100; }};
            const Grid grid = tank(100, 1, 10);
            Setup setup = world.setup(grid, Equations::Nonlinear);
            setup.boundaries[0] = Boundary::Open;
            setup.layers[0].manning = {0.03F};
            setup.layers[0].motions = {{grid.whole(), 10, 30, sampled(grid, level(lift))}};
            setup.tracking.wetDepth = 0.01F;
            const int steps = planFor(setup, 4000);
            Simulation simulation = start(setup);
            advance(simulation, steps);
            const std::vector<float> surface = simulation.read(0, WaveField::Surface);
            QCOMPARE(std::ranges::count_if(surface, [](float h) { return !std::isnan(h); }), lift < 0 ? 60 : 40);
            VERIFY_BELOW(largest(surface), 0.01);
            VERIFY_BELOW(std::abs(simulation.read(0, WaveField::Depth)[90] + 4.05 + lift), 1e-4);
            VERIFY_BELOW(std::abs(simulation.volume().error()), 1e-5);
        }
    }

    void filteredSourceMovesGroundAndSurfaceApart() {
        const World world{[](double x, double) { return x < 20 ? 50 : -4; }};
        Setup setup = world.setup(tank(3, 1, 10), Equations::Nonlinear);
        setup.layers[0].motions = {{{0, 0, 3, 1}, 0, 0, {2, 0, 1}, {1, 1, 5}}};
        Simulation simulation = start(setup);
        advance(simulation, 5);
        std::vector<float> surface;
        simulation.read(0, {WaveField::Surface, {0, 0, 3, 1}, 1, -9}, surface);
        QCOMPARE(surface, (std::vector<float>{1, 1, -9}));
        QCOMPARE(simulation.read(0, WaveField::Depth), (std::vector<float>{48, 50, -5}));
    }

    void makerSendsItsSeriesIn_data() { addEquations(); }
    void makerSendsItsSeriesIn() {
        for (const Side side : sides)
            for (const bool imposed : {false, true}) {
                const Channel channel{side};
                Setup setup = World{level(100)}.setup(channel.grid, fetchEquations());
                setup.maker = pulseMaker(side, imposed, 0.01);
                const int steps = planFor(setup, 320);
                Simulation simulation = start(setup);
                advance(simulation, steps);
                const auto expected = sampled(channel.grid, [&](double x, double y) {
                    return 0.01 * bell(channel.along(x, y) - 50 - speed * 170, 1200);
                });
                VERIFY_BELOW(errorOverPeak(simulation.read(0, WaveField::Surface), expected), 0.01);
                VERIFY_BELOW(std::abs(simulation.volume().error()), 1e-5);
                advance(simulation, 4 * steps); // To the far wall, and back out.
                VERIFY_BELOW(largest(simulation.read(0, WaveField::Surface)) / 0.01, 0.01);
            }
    }

    void openEdgesLetWavesOut_data() {
        QTest::addColumn<double>("height");
        QTest::addColumn<double>("allowed");
        QTest::newRow("small") << 0.1 << 0.005;
        QTest::newRow("a fifth of the depth") << 20.0 << 0.02;
    }
    void openEdgesLetWavesOut() {
        QFETCH(double, height);
        QFETCH(double, allowed);
        for (const Side side : {Side::West, Side::South}) {
            const Channel channel{side};
            const World world{
                level(100), [&](double x, double y) { return 2 * height * bell(channel.along(x, y) - 10'000, 2000); }};
            Setup setup = world.setup(channel.grid, Equations::Nonlinear);
            setup.boundaries = channel.ends(Boundary::Open);
            const int steps = planFor(setup, 600);
            Simulation simulation = start(setup);
            advance(simulation, steps);
            VERIFY_BELOW(largest(simulation.read(0, WaveField::Surface)) / height, allowed);
        }
    }

    // A ring wave meets the edges at all angles. The truth is a sea so wide that nothing comes back in time.
    void spongeReflectsLessThanComcotsOpenEdge_data() { addEquations(); }
    void spongeReflectsLessThanComcotsOpenEdge() {
        const auto ring = [&](int cells, Boundary boundary, Numerics numerics = Numerics::Comcot) {
            const double centre = cells * 50.0;
            const World world{level(100), [&](double x, double y) {
                                  const double r = std::hypot(x - centre, y - centre) / 500;
                                  return 0.01 * (1 - r * r) * std::exp(-r * r);
                              }};
            Setup setup = world.setup(tank(cells, cells, 100), fetchEquations(), boundary);
            setup.numerics = numerics;
            setup.gauges = {locateGauge(setup, {centre + 2500, centre + 2000})};
            setup.stepSeconds = 2;
            Simulation simulation = start(setup);
            const std::vector<float> record = advance(simulation, 200);
            return std::pair(record, std::abs(simulation.volume().error()));
        };
        const std::vector<float> truth = ring(180, Boundary::Wall).first;
        const auto [open, openLoss] = ring(100, Boundary::Open);
        const auto [damped, dampedLoss] = ring(100, Boundary::Sponge);
        VERIFY_BELOW(errorOverPeak(open, truth), 0.03);
        VERIFY_BELOW(errorOverPeak(damped, truth), errorOverPeak(open, truth) / 2);
        VERIFY_BELOW(std::max(openLoss, dampedLoss), 1e-5);
        for (const Boundary boundary : {Boundary::Open, Boundary::Sponge}) {
            const auto [record, loss] = ring(100, boundary, Numerics::Usual);
            VERIFY_BELOW(errorOverPeak(record, truth), 0.01);
            VERIFY_BELOW(loss, 1e-5);
        }
    }

    void periodicSeaHasNoSeam_data() { addEquations(); }
    void periodicSeaHasNoSeam() {
        std::vector<std::vector<float>> surfaces;
        for (const int shift : {0, 31}) {
            const auto turned = [&](double lon) { return std::fmod(lon + 5 * shift, 360); };
            const World world{
                [&](double lon, double lat) { return 2000 + 2500 * std::sin(turned(lon) / 20) * std::cos(lat / 9); },
                [&](double lon, double lat) { return bell(std::hypot(turned(lon) - 175, lat - 10), 12); }};
            Setup setup = world.setup({72, 25, 0, -60, 5, 5}, fetchEquations(), Boundary::Periodic);
            setup.layers[0].manning = sampled(setup.grid(0), [&](double lon, double) { return turned(lon) / 1000; });
            Simulation simulation = start(setup);
            advance(simulation, 101);
            simulation.read(0, {WaveField::Surface, {0, 0, 72, 25}, 1, 0}, surfaces.emplace_back());
            for (auto row = surfaces.back().begin(); row != surfaces.back().end(); row += 72)
                std::rotate(row, row + 72 - shift, row + 72);
            VERIFY_BELOW(std::abs(simulation.volume().error()), 1e-5);
        }
        QVERIFY(largest(surfaces[0]) > 0.02);
        QCOMPARE(surfaces[1], surfaces[0]);
    }

    void dispersionCorrectionMakesRingsRound() {
        const auto unevenness = [](bool corrected) {
            // The walls mirror the hump about (0, 0). The gauges are equally far from there, to a tenth of a cell.
            const World world{level(100), [](double x, double y) { return bell(std::hypot(x, y), 300); }};
            Setup setup = world.setup(tank(110, 110, 100), Equations::Linear);
            setup.layers[0].terms.dispersionCorrection = corrected;
            setup.gauges = {locateGauge(setup, {7150, 50}), locateGauge(setup, {5050, 5050})};
            setup.stepSeconds = 1;
            Simulation simulation = start(setup);
            std::vector<float> rows[2];
            for (std::size_t index = 0; const float metres : advance(simulation, 300))
                rows[index++ % 2].push_back(metres);
            return errorOverPeak(rows[1], rows[0]);
        };
        VERIFY_BELOW(unevenness(true), unevenness(false) / 3);
    }

    void optionsThatCannotWorkAreRefused() {
        const auto problem = [](const std::function<void(Setup&)>& change) {
            Setup setup = World{level(100)}.setup({20, 20, 0, 0, 1, 1}, Equations::Nonlinear);
            change(setup);
            return inputErrorOf([&] { planSteps(setup); });
        };
        QCOMPARE(problem([](Setup&) {}), "");
        VERIFY_CONTAINS(problem([](Setup& s) { s.boundaries = allSides(Boundary::Periodic); }), "spans 20°");
        VERIFY_CONTAINS(problem([](Setup& s) { s.boundaries[0] = Boundary::Periodic; }), "only together");
        VERIFY_CONTAINS(problem([](Setup& s) { s.layers[0].terms.dispersionCorrection = true; }),
                        "linear equations only");
        VERIFY_CONTAINS(problem([](Setup& s) { s.layers[0].manning = {NAN}; }), "Manning");
        VERIFY_CONTAINS(problem([](Setup& s) { s.maker = {Side::West, true, {5, 1}, {0, 0}}; }), "in order of time");
        VERIFY_CONTAINS(problem([](Setup& s) { s.tracking.arrivalThresholds = {0.1F, 0}; }), "above zero");
    }
};

LAMINA_SUITE(TestForcing)
#include "test_forcing.moc"
