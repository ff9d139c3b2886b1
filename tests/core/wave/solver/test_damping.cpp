// Waves that the cells cannot resolve die out, and the others are left alone.

#include "kernels/api/wave/earth.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <numbers>

using namespace lamina;
using namespace lamina::wave;

namespace {

/// What is left of a standing wave's height after some periods in a closed channel, beside COMCOT's numerics.
double shareLeft(double cellsPerWave, double cell, double depth, double periods, bool eastward = true,
                 Equations equations = Equations::Linear) {
    const int cells = static_cast<int>(4 * cellsPerWave);
    const double length = cellsPerWave * cell;
    const test::World world{test::level(depth), [=](double x, double y) {
                                return 0.01 * std::cos(2 * std::numbers::pi * (eastward ? x : y) / length);
                            }};
    const auto height = [&](Numerics numerics) {
        Setup setup = world.setup(eastward ? test::tank(cells, 3, cell) : test::tank(3, cells, cell), equations);
        setup.numerics = numerics;
        planSteps(setup, cell / 600); // As deep water elsewhere would have it.
        const double periodSteps = length / std::sqrt(gravity * depth) / setup.stepSeconds;
        Simulation simulation = test::start(setup);
        test::advance(simulation, static_cast<int>(periods * periodSteps));
        float most = 0;
        for (int step = 0; step < periodSteps; ++step) {
            simulation.advance(1);
            most = std::max(most, test::largest(simulation.read(0, WaveField::Surface)));
        }
        return most;
    };
    return height(Numerics::Usual) / height(Numerics::Comcot);
}

} // namespace

class TestDamping : public QObject {
    Q_OBJECT

private slots:
    void compressibleWaterIsDampedAlikeInPassesOfAnyDepth() {
        // Damping starts at about 2680 m in these cells.
        const test::World world{[](double, double y) { return 2660 + y / 9000; },
                                [](double x, double y) { return 0.1 * std::cos(x / 7000) * std::cos(y / 5000); }};
        const auto surface = [&](int steps) {
            Setup setup = world.setup(test::tank(40, 60, 9000), Equations::Linear);
            setup.layers[0].terms.compressibility = true;
            setup.tiling.steps = steps;
            Simulation simulation = test::start(setup);
            test::advance(simulation, 100);
            return simulation.read(0, WaveField::Surface);
        };
        QVERIFY(surface(1) == surface(8));
    }

    void unresolvedWavesOnAShelfDieOut() {
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear})
            for (const bool eastward : {true, false})
                VERIFY_BELOW(shareLeft(3, 9000, 100, 4, eastward, equations), 0.05);
    }

    void resolvedWavesOnAShelfLive() {
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear})
            for (const bool eastward : {true, false})
                VERIFY_BELOW(1 - shareLeft(20, 9000, 100, 1, eastward, equations), 0.02);
    }

    void itVanishesAsCellsShrink() {
        const double coarse = 1 - shareLeft(6, 9000, 100, 1);
        QVERIFY(coarse > 0.1);
        VERIFY_BELOW(1 - shareLeft(12, 4500, 100, 1), coarse / 5);
        QCOMPARE(shareLeft(36, 1500, 100, 1), 1.0);
    }

    void deepWaterIsUntouched() { QCOMPARE(shareLeft(3, 9000, 4000, 4), 1.0); }

    void itMakesNoWaterAndDrainsNoCellDry() {
        const test::World world{[](double x, double y) { return 40 * std::pow(std::sin(x * 7.1 + y * 3.3), 3) + 3; },
                                [](double x, double y) { return 2 * std::sin(x * 1.7) * std::cos(y * 2.9); }};
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear}) {
            Setup setup = world.setup(test::tank(40, 30, 5000), equations);
            world.addNest(setup, {0, {10, 8, 9, 7}, 3}, equations);
            Simulation simulation = test::start(setup);
            test::advance(simulation, 800);
            VERIFY_BELOW(std::abs(simulation.volume().error()), 1e-5);
        }
    }
};

LAMINA_SUITE(TestDamping)
#include "test_damping.moc"
