// No wave grows by itself, however rough the relief and however long the run.

#include "core/session/scenario/prepare.h"
#include "kernels/api/wave/earth.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <random>

using namespace lamina;
using namespace lamina::wave;

namespace {

/// Of the first layer, for small waves, in arbitrary units. Levels and fluxes are half a step apart, and so are the two
/// fluxes; the products across those half steps make this the sum that leapfrog steps conserve.
double energyOf(Simulation& simulation, const Setup& setup) {
    const InitialState& sea = *setup.layers[0].initial;
    const Grid& grid = sea.grid;
    const std::vector<float> level = simulation.read(0, WaveField::Surface);
    const std::vector<float> east = simulation.read(0, WaveField::FluxEast);
    const std::vector<float> north = simulation.read(0, WaveField::FluxNorth);
    const auto at = [&](const std::vector<float>& values, int i, int j) {
        return grid.whole().contains({i, j}) && !std::isnan(values[grid.index({i, j})])
                   ? double{values[grid.index({i, j})]}
                   : 0;
    };
    const bool linear = sea.equations == Equations::Linear;
    const double dy = cellHeight(grid);
    const double dt = setup.stepSeconds;
    const auto halfTurn = [&](double j) { return earthRotation * std::sin(latitudeRadians(grid, j)) * dt / 2; };
    double sum = 0;
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i) {
            const double depth = at(sea.depth, i, j);
            const auto face = [&](double flux, int x, int y, double length, double width) {
                const double next = at(sea.depth, x, y);
                const double mean =
                    linear ? (depth + next) / 2 : std::min((depth + next) / 2, 2 * std::min(depth, next));
                if (flux != 0 && depth > 0 && next > 0)
                    sum += flux * width * (flux * length / mean + gravity * dt * (at(level, x, y) - at(level, i, j)));
            };
            sum += gravity * at(level, i, j) * at(level, i, j) * cellWidth(grid, j) * dy;
            face(at(east, i, j), i + 1, j, cellWidth(grid, j), dy);
            face(at(north, i, j), i, j + 1, dy, cellWidth(grid, j + 0.5));
            double wet = 0;
            double depths = 0;
            for (const Cell cell : {Cell{i, j}, {i + 1, j}, {i, j + 1}, {i + 1, j + 1}}) {
                wet += at(sea.depth, cell.i, cell.j) > 0 ? 1 : 0;
                depths += at(sea.depth, cell.i, cell.j);
            }
            if (linear && wet > 0)
                sum -= halfTurn(j + 0.5) * wet / depths * dy * cellWidth(grid, j + 0.5) *
                       (at(east, i, j) + at(east, i, j + 1)) * (at(north, i, j) + at(north, i + 1, j));
            else if (depth > 0)
                sum -= halfTurn(j) / depth * dy * (at(east, i, j) + at(east, i - 1, j)) *
                       (at(north, i, j) * cellWidth(grid, j + 0.5) + at(north, i, j - 1) * cellWidth(grid, j - 0.5));
        }
    return sum;
}

/// Depths from 10 to 6000 m and islands, all at random, under a random surface, anywhere from pole to pole.
Setup roughBasin(int seed, Equations equations, Boundary boundary) {
    std::mt19937 random(seed);
    const auto unit = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
    const double cell = std::array{0.002, 1.0 / 60, 1.0 / 12, 1.0 / 3}[seed % 4];
    const Grid grid{18 + seed % 7, 20, 10, 150 * unit() - 78, cell, cell};
    const double wall = equations == Equations::Linear ? 0 : NAN;
    const test::World world{[&](double, double) { return unit() < 0.1 ? wall : 10 * std::pow(600, unit()); },
                            [&](double, double) { return 1e-3 * (unit() - 0.5); }};
    Setup setup = world.setup(grid, equations, boundary);
    planSteps(setup);
    return setup;
}

/// The most that the energy gains between two looks, and what is left of it in the end, as shares of the first.
std::pair<double, double> followEnergy(const Setup& setup, int looks, int steps) {
    Simulation simulation = test::start(setup);
    const double first = energyOf(simulation, setup);
    double last = first;
    double gain = -HUGE_VAL;
    for (int look = 0; look < looks; ++look) {
        test::advance(simulation, steps);
        const double now = energyOf(simulation, setup);
        gain = std::max(gain, std::isnan(now) ? HUGE_VAL : now - last);
        last = now;
    }
    return {gain / first, last / first};
}

} // namespace

class TestEnergy : public QObject {
    Q_OBJECT

private slots:
    void neverGrowsInClosedBasins() {
        for (int seed = 0; seed < 32; ++seed) {
            const Setup setup = roughBasin(seed, Equations::Linear, Boundary::Wall);
            VERIFY_BELOW(followEnergy(setup, 40, 1).first, 1e-6);
            VERIFY_BELOW(followEnergy(setup, 40, 251).first, 1e-5); // Rounding adds up.
        }
    }

    void neverGrowsWithTheNonlinearEquations() {
        for (int seed = 0; seed < 16; ++seed)
            VERIFY_BELOW(followEnergy(roughBasin(seed, Equations::Nonlinear, Boundary::Wall), 20, 501).first, 1e-5);
    }

    void isConservedWhereCellsAreFine() {
        for (int seed = 0; seed < 16; seed += 4)
            VERIFY_BELOW(
                std::abs(followEnergy(roughBasin(seed, Equations::Linear, Boundary::Wall), 1, 10'000).second - 1),
                1e-5);
    }

    void growsWithComcotsNumerics() {
        double most = 0;
        for (int seed = 0; seed < 8; ++seed) {
            Setup setup = roughBasin(seed, Equations::Linear, Boundary::Wall);
            setup.numerics = Numerics::Comcot;
            most = std::max(most, followEnergy(setup, 1, 1000).second);
        }
        QVERIFY2(most > 1.01, qPrintable(QString::number(most)));
    }

    void absorbingCellsFeedNothingBack() {
        for (int seed = 0; seed < 4; ++seed) {
            const Setup setup = roughBasin(seed, seed != 1 ? Equations::Linear : Equations::Nonlinear, Boundary::Open);
            Simulation simulation = test::start(setup);
            test::advance(simulation, 20'000);
            const double early = energyOf(simulation, setup);
            test::advance(simulation, 80'000);
            VERIFY_BELOW(energyOf(simulation, setup) / early, 1.05); // Some passes to and fro across the edges.
        }
    }

    void aGlobalWaveDecaysForThirtyDays() {
        REQUIRE_DATA();
        constexpr double day = 86'400;
        Scenario scenario{.durationSeconds = 30 * day, .askedPhysics = Physics::LongWave};
        scenario.layers.push_back({.bathymetry = {{.file = test::dataPath("wave/bathymetry/etopo5_global_20min.nc")}}});
        scenario.layers[0].bathymetry.cellSize = 40;
        scenario.source.faults.push_back({.position = {208, 56.5},
                                          .depthKm = 25,
                                          .lengthKm = 500,
                                          .widthKm = 150,
                                          .strike = 230,
                                          .dip = 15,
                                          .rake = 90,
                                          .slipMetres = 15});
        const Setup setup = prepareWave(scenario)->setup;
        const auto [gain, left] = followEnergy(setup, 30, static_cast<int>(day / setup.stepSeconds));
        VERIFY_BELOW(gain, 0);
        VERIFY_BELOW(left, 0.05);
    }
};

LAMINA_SUITE(TestEnergy)
#include "test_energy.moc"
