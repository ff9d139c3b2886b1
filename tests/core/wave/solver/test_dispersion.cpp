// Dispersion, breaking, compressibility and second-order advection, against theory.

#include "kernels/api/error.h"
#include "kernels/api/wave/earth.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <random>

using namespace lamina;
using namespace lamina::wave;

namespace {

constexpr Terms everyTerm{.dispersion = true, .compressibility = true, .secondOrder = true};

/// Of a small standing wave along a channel, in m/s.
double phaseSpeed(Equations equations, Terms terms, double depth, double wavenumber, int cellsInWave, bool northward) {
    const double cell = 2 * std::numbers::pi / wavenumber / cellsInWave;
    const test::World world{test::level(depth), [=](double x, double y) {
                                return 1e-4 * depth * std::cos(wavenumber * (northward ? y : x));
                            }};
    Setup setup =
        world.setup(northward ? test::tank(3, cellsInWave, cell) : test::tank(cellsInWave, 3, cell), equations);
    setup.layers[0].terms = terms;
    setup.gauges = {locateGauge(setup, {cell / 2, cell / 2})};
    const int steps = test::planFor(setup, 6 * cellsInWave * cell / std::sqrt(gravity * depth));
    Simulation simulation = test::start(setup);
    const std::vector<double> crossings = test::zeroCrossings(test::advance(simulation, steps));
    const double halfPeriod = (crossings.back() - crossings.front()) / static_cast<double>(crossings.size() - 1);
    return std::numbers::pi / (halfPeriod * setup.stepSeconds) / wavenumber;
}

/// A fifth as high as the water is deep, on its way east from x = 20.
Setup solitaryWave(Terms terms, double beachSlope) {
    constexpr double height = 0.2;
    const test::Terrain surface = [](double x, double) {
        return height / std::pow(std::cosh(std::sqrt(0.75 * height / (1 + height)) * (x - 20)), 2);
    };
    const test::World world{
        [=](double x, double) { return 1 - beachSlope * std::max(x - 40, 0.0); }, surface,
        [=](double x, double y) { return std::sqrt(gravity * (1 + height)) * surface(x, y) / (1 + surface(x, y)); }};
    Setup setup = world.setup(test::tank(1200, 3, 0.1), Equations::Nonlinear);
    setup.layers[0].terms = terms;
    return setup;
}

/// A shelf, islands and cliffs under two nests, each layer with any equations and terms.
Setup randomCoast(int seed) {
    std::mt19937 random(seed);
    const auto unit = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
    const double cell = 20 * std::pow(100, unit());
    const double depth = cell * 0.1 * std::pow(30, unit());
    const double east = 0.2 + unit();
    const double north = 0.2 + unit();
    const double height = depth * 0.01 * std::pow(15, unit());
    const test::World world{
        [&](double x, double y) {
            const double bumps = std::sin(east * x / cell) * std::cos(north * y / cell);
            return depth * (1 - x / cell / 34 + 0.3 * bumps + 0.1 * (unit() - 0.5));
        },
        [&](double x, double y) { return height * test::bell(std::hypot(x / cell - 9, y / cell - 14), 4); }};
    const auto equations = [&] { return unit() < 0.4 ? Equations::Linear : Equations::Nonlinear; };
    Setup setup = world.setup(test::tank(40, 28, cell), equations(), seed % 2 == 0 ? Boundary::Open : Boundary::Wall);
    world.addNest(setup, {0, {14 + seed % 9, 6, 12, 10}, 2 + seed % 2}, equations());
    world.addNest(setup, {1, {8, 5, 9, 8}, 2}, equations());
    for (LayerSetup& layer : setup.layers) {
        layer.terms = unit() < 0.8 ? everyTerm : Terms();
        layer.manning.assign(layer.initial->equations == Equations::Nonlinear && seed % 3 > 0 ? 1 : 0, 0.025F);
    }
    return setup;
}

/// A high, long wave that floods a bay, and so drives fast currents in shallow water.
Setup randomFlood(int seed) {
    std::mt19937 random(seed);
    const auto unit = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
    const double cell = 10 * std::pow(10, unit());
    const double depth = cell * 0.15 * std::pow(10, unit());
    const double height = depth * (0.05 + 0.15 * unit());
    const double roughness = 0.05 * unit();
    const test::World world{
        [&](double x, double y) {
            const double along = x / cell / 130 + 0.15 * std::cos(y / cell / 7);
            return depth * (std::min(1.0, 1.2 * (1 - along) * std::abs(1 - along) + 0.1 * (1 - along)) +
                            roughness * std::sin(x / cell / 2) * std::cos(y / cell / 3) * std::min(along, 1.0));
        },
        [&](double x, double) { return height * test::bell(x / cell, 40); }};
    Setup setup = world.setup(test::tank(160, 44, cell), Equations::Nonlinear);
    setup.layers[0].manning.assign(seed % 3 > 0 ? 1 : 0, 0.025F);
    return setup;
}

} // namespace

class TestDispersion : public QObject {
    Q_OBJECT

private slots:
    void wavesTravelAsAiryHasIt() {
        constexpr double depth = 100;
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear})
            for (const double kh : {0.3, 0.7})
                for (const bool northward : {false, true}) {
                    const double slowing = 1 - std::sqrt(std::tanh(kh) / kh);
                    const double speed = phaseSpeed(equations, {.dispersion = true}, depth, kh / depth, 64, northward);
                    VERIFY_BELOW(std::abs((1 - speed / std::sqrt(gravity * depth)) / slowing - 1), 0.2);
                }
    }

    void compressibleWaterIsSlower() {
        constexpr double depth = 5000;
        const double ratio = phaseSpeed(Equations::Linear, {.compressibility = true}, depth, 1e-5, 64, false) /
                             phaseSpeed(Equations::Linear, {}, depth, 1e-5, 64, false);
        // To first order in the square of the waves' speed over that of sound (Tsai et al. 2013).
        VERIFY_BELOW(std::abs((1 - ratio) / (gravity * depth / (1465.0 * 1465) / 4) - 1), 0.05);
    }

    void aSolitaryWaveKeepsItsHeightAndSpeed() {
        constexpr double seconds = 15;
        Setup setup = solitaryWave(everyTerm, 0);
        const int steps = test::planFor(setup, seconds);
        Simulation simulation = test::start(setup);
        test::advance(simulation, steps);
        const std::vector<float> levels = simulation.read(0, WaveField::Surface);
        const auto crest = std::max_element(levels.begin(), levels.begin() + 1200);
        VERIFY_BELOW(std::abs(*crest / 0.2 - 1), 0.05);
        VERIFY_BELOW(std::abs((setup.grid(0).lon(static_cast<double>(crest - levels.begin())) - 20) / seconds /
                                  std::sqrt(gravity * 1.2) -
                              1),
                     0.01);
    }

    void aSolitaryWaveGrowsOnABeachUntilItBreaks() {
        Setup setup = solitaryWave(everyTerm, 1 / 35.0);
        const int steps = test::planFor(setup, 20);
        Simulation simulation = test::start(setup);
        test::advance(simulation, steps);
        const std::vector<float> highest = simulation.read(0, WaveField::MaxHeight);
        const auto crest = std::max_element(highest.begin() + 400, highest.begin() + 740);
        // Such waves break when about as high as the water is deep, and then lose most of that before the shore.
        const float overDepth = *crest / setup.layers[0].initial->depth[crest - highest.begin()];
        QVERIFY(*crest > 0.25);
        VERIFY_BELOW(std::abs(overDepth - 1), 0.4);
        VERIFY_BELOW(highest[740], 0.65 * *crest);
    }

    void aBoreKeepsItsSpeedAtSecondOrder() {
        // Stoker's solution for 10 m onto 1 m has a bore of 9.82 m/s, with 3.96 m behind it.
        const test::World world{test::level(1), [](double x, double) { return x < 300 ? 9 : 0; }};
        Setup setup = world.setup(test::tank(800, 3, 1), Equations::Nonlinear);
        setup.layers[0].terms.secondOrder = true;
        const int steps = test::planFor(setup, 20);
        Simulation simulation = test::start(setup);
        test::advance(simulation, steps);
        const std::vector<float> levels = simulation.read(0, WaveField::Surface);
        const auto front = std::ranges::find_if(levels, [](float level) { return level < 1.48F; }) - levels.begin();
        VERIFY_BELOW(std::abs(static_cast<double>(front - 300) / 20 / 9.82 - 1), 0.02);
        VERIFY_BELOW(std::abs(levels[420] - 2.96), 0.08);
    }

    void aLakeStaysAtRest() {
        const test::World world{[](double x, double y) { return 20 + 30 * std::sin(x / 70) * std::cos(y / 90); },
                                test::level(0.5)};
        Setup setup = world.setup(test::tank(40, 30, 20), Equations::Nonlinear);
        world.addNest(setup, {0, {10, 10, 9, 8}, 3}, Equations::Nonlinear);
        for (LayerSetup& layer : setup.layers)
            layer.terms = everyTerm;
        Simulation simulation = test::start(setup);
        test::advance(simulation, 300);
        for (const std::size_t layer : {0, 1})
            VERIFY_BELOW(test::largest(simulation.read(layer, WaveField::FluxEast)), 1e-5);
    }

    void currentsRaiseNoFalseWaves() {
        for (int seed = 0; seed < 10; ++seed) {
            const auto highest = [&](bool dispersion) {
                Setup setup = randomFlood(seed);
                setup.layers[0].terms = {.dispersion = dispersion, .secondOrder = true};
                const double speed = std::sqrt(gravity * test::largest(setup.layers[0].initial->depth));
                const int steps = test::planFor(setup, 900 * setup.grid(0).cellLon / speed);
                Simulation simulation = test::start(setup);
                test::advance(simulation, steps);
                return simulation.read(0, WaveField::MaxHeight);
            };
            const std::vector<float> hydrostatic = highest(false);
            double most = 0;
            for (std::size_t cell = 0; const float metres : highest(true))
                most = std::fmax(most, metres - hydrostatic[cell++]);
            most /= test::largest(hydrostatic);
            QVERIFY2(most < 0.25, qPrintable(QString("seed %1: %2").arg(seed).arg(most)));
        }
    }

    void randomNestedCoastsDoNotDiverge() {
        for (int seed = 0; seed < 50; ++seed) {
            const Setup setup = randomCoast(seed);
            Simulation simulation = test::start(setup);
            try {
                test::advance(simulation, 1500);
            } catch (const RunError& error) {
                QFAIL(qPrintable(QString("seed %1: %2").arg(seed).arg(error.what())));
            }
            // The wave has crossed the sea many times by now, and has spread over it.
            const double left = test::largest(simulation.read(0, WaveField::FluxEast));
            const double first = setup.amplitude() * std::sqrt(gravity * test::largest(setup.layers[0].initial->depth));
            QVERIFY2(left < 0.5 * first, qPrintable(QString("seed %1: %2").arg(seed).arg(left / first)));
            QVERIFY2(std::abs(simulation.volume().error()) < 1e-4, qPrintable(QString("seed %1").arg(seed)));
        }
    }
};

LAMINA_SUITE(TestDispersion)
#include "test_dispersion.moc"
