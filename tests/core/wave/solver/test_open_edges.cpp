// A sea with open edges, against the same sea so wide that its edges are never felt.

#include "kernels/api/wave/earth.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <random>

using namespace lamina;
using namespace lamina::wave;

namespace {

struct Sea {
    Equations equations = Equations::Linear;
    Coordinates coordinates = Coordinates::Cartesian;
    Numerics numerics = Numerics::Usual;
    test::Terrain depth = test::level(4000); ///< By column and row.
    double height = 1;
    std::optional<double> stepSeconds;
};

constexpr CellWindow study{0, 0, 190, 70};

/// The highest water in the study's cells, after a hump has run 150 cells along their south edge.
std::vector<float> crestsOf(const Sea& sea, int margin, VolumeBudget* volume = nullptr) {
    const bool flat = sea.coordinates == Coordinates::Cartesian;
    const double cell = flat ? 4000 : 0.04;
    const double south = flat ? 0 : 35;
    const Grid grid{study.nx + 2 * margin, study.ny + 2 * margin, -margin * cell, south - margin * cell, cell, cell,
                    sea.coordinates};
    const test::World world{[&](double x, double y) { return sea.depth(x / cell, (y - south) / cell); },
                            [&](double x, double y) {
                                return sea.height * test::bell(std::hypot(x / cell - 30, (y - south) / cell - 25), 7);
                            }};
    Setup setup = world.setup(grid, sea.equations, Boundary::Open);
    setup.numerics = sea.numerics;
    planSteps(setup, sea.stepSeconds.value_or(10));
    Simulation simulation = test::start(setup);
    test::advance(simulation, static_cast<int>(3800 / setup.stepSeconds));
    std::vector<float> crests;
    simulation.read(0, {WaveField::MaxHeight, {margin, margin, study.nx, study.ny}}, crests);
    if (volume)
        *volume = simulation.volume();
    return crests;
}

/// The largest error of a crest, as a share of it, in cells that the wave has passed.
double crestError(const Sea& sea) {
    const std::vector<float> crests = crestsOf(sea, 0);
    const std::vector<float> truth = crestsOf(sea, 100);
    double worst = 0;
    for (std::size_t cell = 0; cell < crests.size(); ++cell)
        if (cell % study.nx < 170 && truth[cell] > 0.02 * sea.height)
            worst = std::max(worst, std::abs(double{crests[cell]} / truth[cell] - 1));
    return worst;
}

} // namespace

class TestOpenEdges : public QObject {
    Q_OBJECT

private slots:
    void crestsHoldUpToTheEdge() {
        VERIFY_BELOW(crestError({}), 0.04);
        VERIFY_BELOW(crestError({.equations = Equations::Nonlinear}), 0.04);
        VERIFY_BELOW(crestError({.stepSeconds = 1}), 0.04);
        VERIFY_BELOW(crestError({.coordinates = Coordinates::Spherical}), 0.05);
        VERIFY_BELOW(crestError({.equations = Equations::Nonlinear, .coordinates = Coordinates::Spherical}), 0.05);
        QVERIFY(crestError({.numerics = Numerics::Comcot}) > 0.4);
    }

    void aSlopeMayRunIntoTheEdge() {
        const auto slope = [](double i, double) { return std::clamp(4000 - 30 * (i - 50), 1000.0, 4000.0); };
        VERIFY_BELOW(crestError({.depth = slope}), 0.06);
    }

    void whatLeavesIsCounted() {
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear}) {
            VolumeBudget volume;
            crestsOf({.equations = equations, .coordinates = Coordinates::Spherical}, 0, &volume);
            QVERIFY(volume.drained > 0.8 * volume.displaced);
            VERIFY_BELOW(std::abs(volume.error()), 1e-5);
        }
    }

    void aPlaneWaveKeepsItsHeightBetweenOpenSides() {
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear}) {
            Setup setup = test::World{test::level(100)}.setup(test::tank(100, 10, 50), equations, Boundary::Open);
            setup.maker = {Side::West, false, {}, {}};
            for (int second = 0; second <= 200; ++second) {
                setup.maker->seconds.push_back(second);
                setup.maker->metres.push_back(static_cast<float>(0.1 * test::bell(second - 100, 30)));
            }
            const int steps = test::planFor(setup, 400);
            Simulation simulation = test::start(setup);
            test::advance(simulation, steps);
            setup.boundaries = {Boundary::Open, Boundary::Open, Boundary::Wall, Boundary::Wall};
            Simulation channel = test::start(setup);
            test::advance(channel, steps);
            const std::vector<float> crests = simulation.read(0, WaveField::MaxHeight);
            VERIFY_BELOW(std::abs(test::largest(crests) / 0.1 - 1), 0.02);
            // It has run ten times as far as the sea is wide.
            VERIFY_BELOW(test::errorOverPeak(crests, channel.read(0, WaveField::MaxHeight)), 0.08);
        }
    }

    void aFloodKeepsItsHeightBetweenOpenSides() {
        for (const bool imposed : {false, true}) {
            const auto crests = [&](Boundary sides) {
                const test::World world{[](double x, double) { return 10 - x / 50; }};
                Setup setup = world.setup(test::tank(130, 20, 6), Equations::Nonlinear, sides);
                setup.layers[0].manning = {0.025F};
                setup.maker = {Side::West, imposed, {0, 100, 500, 600}, {0, 1.5F, 1.5F, 0}};
                Simulation simulation = test::start(setup);
                test::advance(simulation, 3000);
                std::vector<float> values = simulation.read(0, WaveField::MaxHeight);
                std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, 0);
                return values;
            };
            VERIFY_BELOW(test::errorOverPeak(crests(Boundary::Open), crests(Boundary::Wall)), 0.01);
        }
    }

    void aWaveMakerStaysStableBetweenOpenSides() {
        const test::World world{[](double x, double y) { return 20 + 15 * std::sin(x / 31) * std::cos(y / 23); }};
        for (int choice = 0; choice < 16; ++choice) {
            Setup setup = world.setup(test::tank(24, 20, 10), choice < 8 ? Equations::Linear : Equations::Nonlinear,
                                      Boundary::Open);
            setup.maker = {static_cast<Side>(choice % 4), choice % 8 < 4, {0, 10, 20, 1e5}, {0, 0.2F, 0, 0}};
            Simulation simulation = test::start(setup);
            test::advance(simulation, 8000);
            VERIFY_BELOW(test::largest(simulation.read(0, WaveField::MaxHeight)), 0.5);
            VERIFY_BELOW(test::largest(simulation.read(0, WaveField::Surface)), 0.01);
        }
    }

    void largeWavesOnRoughGroundDieAway() {
        std::mt19937 random(5);
        const test::World world{[&](double, double) { return std::array{-2.0, -0.3, 0.2, 2.0, 9.0}[random() % 5]; },
                                [](double x, double y) { return 8 * test::bell(std::hypot(x - 60, y - 40), 30); }};
        Simulation simulation = test::start(world.setup(test::tank(30, 20, 5), Equations::Nonlinear, Boundary::Open));
        test::advance(simulation, 20'000);
        VERIFY_BELOW(test::largest(simulation.read(0, WaveField::MaxHeight)), 8.01);
        VERIFY_BELOW(test::largest(simulation.read(0, WaveField::FluxEast)), 0.2);
        VERIFY_BELOW(std::abs(simulation.volume().error()), 1e-5);
    }

    void aFloodRunsOffTheLand() {
        const auto flooded = [](int columns) {
            const test::World world{[](double x, double) { return std::max(5 - x / 100, -0.5); },
                                    [](double x, double) { return x < 300 ? 3 : 0; }};
            Setup setup = world.setup(test::tank(columns, 4, 5), Equations::Nonlinear);
            setup.boundaries[static_cast<int>(Side::East)] = Boundary::Open;
            setup.layers[0].manning = {0.025F};
            const int steps = test::planFor(setup, 150);
            Simulation simulation = test::start(setup);
            test::advance(simulation, steps);
            return simulation.read(0, WaveField::MaxHeight)[125] - 0.5;
        };
        QVERIFY(flooded(400) > 0.3);
        VERIFY_BELOW(std::abs(flooded(130) / flooded(400) - 1), 0.05);
    }

    void dryGroundBelowTheSeaStaysDryAtTheEdge() {
        const test::World world{[](double x, double) { return x < 100   ? 10
                                                              : x < 120 ? -3
                                                                        : 2; },
                                [](double x, double) { return x < 100 ? 0.5 * test::bell(x - 50, 20) : -2; }};
        const Setup setup = world.setup(test::tank(40, 20, 5), Equations::Nonlinear, Boundary::Open);
        Simulation simulation = test::start(setup);
        test::advance(simulation, 2000);
        for (const WaveField field : {WaveField::MaxHeight, WaveField::Arrival}) {
            std::vector<float> values;
            simulation.read(0, {field, {24, 0, 16, 20}}, values);
            QVERIFY(std::ranges::all_of(values, [](float value) { return std::isnan(value); }));
        }
    }
};

LAMINA_SUITE(TestOpenEdges)
#include "test_open_edges.moc"
