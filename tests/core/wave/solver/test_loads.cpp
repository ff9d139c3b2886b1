// The Earth's elastic loading and the air's pressure, against theory.

#include "core/device/devices.h"
#include "core/wave/source/elastic_loading.h"
#include "core/wave/source/gridded_pressure.h"
#include "core/wave/source/passing_front.h"
#include "core/wave/source/pulse_pressure.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

using namespace lamina;
using namespace lamina::wave;

namespace {

/// A spherical harmonic of the sea's level moves the floor and the geoid by this share of itself. The load Love numbers
/// h and k are PREM's.
double loadingShare(int degree) {
    const double love = degree == 2    ? 1 - 0.30516 + 0.99080
                        : degree == 10 ? 1 - 0.06893 + 1.42235
                                       : 1 - 0.03294 + 2.48529;
    constexpr double earthDensity = 5514;
    return 3 * waterDensity / earthDensity / (2 * degree + 1) * love;
}

std::vector<float> responseTo(const Grid& map, const std::vector<float>& levels) {
    std::vector<float> metres(levels.size());
    requireDevice("cpu").compileFilter(loadingFilter(map, std::vector<Water>{{map}}))(levels, metres);
    return metres;
}

/// Two hundred of them, with cells of 4 km.
std::shared_ptr<const AirPressure> framesOf(const std::shared_ptr<const AirPressure>& air, const Grid& layer,
                                            double seconds) {
    std::vector<double> times(201);
    for (int index = 0; double& time : times)
        time = seconds * index++ / 200;
    const Grid map = GriddedPressure::mapFor(layer, 4000);
    const auto read = [=](std::size_t frame) {
        return test::sampled(
            map, [&](double x, double y) { return waterDensity * gravity * air->at({x, y}, times[frame]); });
    };
    return std::make_shared<GriddedPressure>(map, 4000, times, read, [](const std::vector<float>&) {});
}

} // namespace

class TestLoads : public QObject {
    Q_OBJECT

private slots:
    void harmonicsLoadTheEarthAsLoveNumbersSay() {
        for (const int columns : {360, 335}) {
            const double cell = 360.0 / columns;
            const Grid globe{columns, columns / 2, 0, -(columns / 2.0 - 1) * cell / 2, cell, cell};
            for (const auto& [degree, order] : {std::pair(2, 2), {10, 4}, {40, 17}}) {
                const std::vector<float> level = test::sampled(globe, [n = degree, m = order](double lon, double lat) {
                    return std::sph_legendre(n, m, (90 - lat) * radiansPerDegree) *
                           std::cos(m * lon * radiansPerDegree);
                });
                std::vector<float> expected = level;
                for (float& metres : expected)
                    metres *= static_cast<float>(loadingShare(degree));
                VERIFY_BELOW(test::errorOverPeak(responseTo(globe, level), expected), 0.04);
            }
        }
    }

    void aRegionIsSummedAsCellByCell() {
        const Grid map{150, 90, 150, 20, 1.0 / 3, 1.0 / 3};
        const Cell source{7, 80};
        std::vector<float> levels(map.size());
        levels[map.index(source)] = static_cast<float>(1e9 / cellWidth(map, source.j) / cellHeight(map));
        const std::vector<float> metres = responseTo(map, levels);
        double worst = 0;
        for (int j = 0; j < map.ny; ++j)
            for (int i = 0; i < map.nx; ++i) {
                const double from = latitudeRadians(map, source.j);
                const double to = latitudeRadians(map, j);
                const double radians = std::acos(std::sin(from) * std::sin(to) +
                                                 std::cos(from) * std::cos(to) *
                                                     std::cos((i - source.i) * map.cellLon * radiansPerDegree));
                if (radians > radiansPerDegree)
                    worst = std::max(
                        worst,
                        std::abs(metres[map.index({i, j})] / (1e9 * waterDensity * loadingResponse(radians)) - 1));
            }
        VERIFY_BELOW(worst, 0.03);
    }

    void loadingSlowsAWaveAlsoThroughANest() {
        constexpr int degree = 40;
        const auto harmonic = [](double lat) { return std::legendre(degree, std::sin(lat * radiansPerDegree)); };
        const test::World world{test::level(4000), test::level(0), {}, [&](double, double lat) {
                                    return 0.05 * (harmonic(lat + 0.25) - harmonic(lat - 0.25));
                                }};
        const auto fourthCrossing = [&](bool loading) {
            Setup setup = world.setup({720, 201, 0, -50, 0.5, 0.5}, Equations::Linear, Boundary::Periodic);
            world.addNest(setup, {0, {340, 81, 41, 39}, 3}, Equations::Linear);
            setup.loading = loading;
            setup.gauges = {locateGauge(setup, {180, 0})};
            const int steps = test::planFor(setup, 11'500);
            Simulation simulation = test::start(setup);
            const std::vector<float> levels = test::advance(simulation, steps);
            return test::zeroCrossings(levels).at(3);
        };
        const double slowing = 1 - fourthCrossing(false) / fourthCrossing(true);
        VERIFY_BELOW(std::abs(slowing / (1 - std::sqrt(1 - loadingShare(degree))) - 1), 0.1);
    }

    void aBottomSensorDoesNotFeelASlowPulse() {
        // The sea gives way to it as an inverted barometer.
        const PressurePulse pulse{.from = {100e3, 0}, .pascals = 1000, .speed = 10, .widthMetres = 20e3, .heading = 90};
        Setup setup = test::World{test::level(4000)}.setup(test::tank(300, 4, 1000), Equations::Linear, Boundary::Open);
        setup.boundaries[2] = setup.boundaries[3] = Boundary::Wall;
        setup.air = std::make_shared<PulsePressure>(pulse, setup.grid(0));
        setup.gauges.assign(2, locateGauge(setup, {150e3, 2000}));
        setup.gauges[1].feelsAirAt = {150e3, 2000};
        const int steps = test::planFor(setup, 5000);
        Simulation simulation = test::start(setup);
        const std::vector<float> levels = test::advance(simulation, steps);
        VERIFY_BELOW(std::abs(levels.end()[-2] / -0.0995 - 1), 0.02);
        VERIFY_BELOW(std::abs(levels.back()), 0.002);
    }

    void aFrontCrossesOpenSidesWithItsForcedWave_data() {
        QTest::addColumn<double>("froude");
        QTest::addColumn<double>("heading");
        QTest::addColumn<bool>("nonlinear");
        QTest::addColumn<bool>("framed");
        for (const bool framed : {false, true}) {
            const auto row = [=](const char* name, double froude, double heading, bool nonlinear) {
                QTest::addRow("%s%s", name, framed ? ", in frames" : "") << froude << heading << nonlinear << framed;
            };
            row("a Lamb wave", 1.6, 90, false);
            row("a Lamb wave, oblique", 1.6, 235, false);
            row("a Lamb wave, nonlinear", 1.6, 20, true);
            row("a squall", 0.5, 180, false);
            row("a slow front, oblique", 0.15, 60, true);
        }
    }

    /// It starts far outside, so Proudman's steady wave is all that there should ever be.
    void aFrontCrossesOpenSidesWithItsForcedWave() {
        QFETCH(const double, froude);
        QFETCH(const double, heading);
        QFETCH(const bool, nonlinear);
        QFETCH(const bool, framed);
        constexpr double middle = 100e3;
        constexpr double away = 250e3;
        const PressurePulse pulse{.from = {middle - away * std::sin(heading * radiansPerDegree),
                                           middle - away * std::cos(heading * radiansPerDegree)},
                                  .pascals = 200,
                                  .speed = froude * std::sqrt(gravity * 4000),
                                  .widthMetres = 25e3,
                                  .heading = heading};
        Setup setup = test::World{test::level(4000)}.setup(
            test::tank(100, 100, 2000), nonlinear ? Equations::Nonlinear : Equations::Linear, Boundary::Open);
        setup.air = std::make_shared<PulsePressure>(pulse, setup.grid(0));
        if (framed)
            setup.air = framesOf(setup.air, setup.grid(0), 2.5 * away / pulse.speed);
        const std::vector<LonLat> places{{middle, middle}, {30e3, 150e3}, {170e3, 60e3}};
        for (const LonLat place : places)
            setup.gauges.push_back(locateGauge(setup, place));
        const int steps = test::planFor(setup, 2.5 * away / pulse.speed);
        Simulation simulation = test::start(setup);
        const std::vector<float> levels = test::advance(simulation, steps);
        std::vector<float> expected;
        for (int step = 1; step <= steps; ++step)
            for (const LonLat place : places)
                expected.push_back(
                    static_cast<float>(setup.air->at(place, step * setup.stepSeconds) / (froude * froude - 1)));
        VERIFY_BELOW(test::errorOverPeak(levels, expected), 0.1);
    }

    void onlyAFrontIsTakenToForceAWave() {
        std::vector<double> seconds(200);
        for (double time = 0; double& each : seconds)
            each = std::exchange(time, time + 100);
        const auto headOf = [&](const std::function<double(double, double, double)>& air, double time) {
            std::vector<EdgeSample> samples;
            samples.reserve(seconds.size());
            for (const double t : seconds)
                samples.push_back({static_cast<float>(air(0, 0, t)), static_cast<float>(air(0, 0, t)),
                                   static_cast<float>(air(0.5, 0, t) - air(-0.5, 0, t)),
                                   static_cast<float>(air(0, 0.5, t) - air(0, -0.5, t))});
            return PassingFront({{0, 0}, {1, 0}, 1, 100}, seconds, samples).at(time).head;
        };
        const auto trend = [](double x, double, double t) { return 2e-7 * (20 * t - x); };
        const auto front = [](double x, double, double t) { return 0.1 * test::bell(x - 20 * (t - 1e4), 1e4); };
        const auto low = [](double x, double y, double t) {
            return -0.3 * test::bell(std::hypot(x - 20 * (t - 1e4), y - 7e3), 1e4);
        };
        QCOMPARE(headOf(trend, 1e4), 0);
        QCOMPARE(headOf(low, 1e4), 0);
        const double head = headOf([&](double x, double y, double t) { return front(x, y, t) + trend(x, y, t); }, 1e4);
        VERIFY_BELOW(std::abs(head / (0.1 * (1 + 1 / (400 / (gravity * 100) - 1))) - 1), 0.1);
    }

    void aLowWiderThanTheSeaDrawsWaterIn() {
        for (const Equations equations : {Equations::Linear, Equations::Nonlinear}) {
            Setup setup =
                test::World{test::level(1000)}.setup({60, 60, 140, 40, 0.05, 0.05}, equations, Boundary::Open);
            const Grid map = GriddedPressure::mapFor(setup.grid(0), 25e3);
            setup.air = std::make_shared<GriddedPressure>(
                map, 25e3, std::vector{0.0, 20'000.0},
                [&](std::size_t frame) { return std::vector<float>(map.size(), frame == 0 ? 101'000 : 99'000); },
                [](const std::vector<float>&) {});
            setup.gauges = {locateGauge(setup, {141.5, 41.5})};
            const int steps = test::planFor(setup, 80'000);
            Simulation simulation = test::start(setup);
            const double error = test::advance(simulation, steps).back() / (2000 / waterDensity / gravity) - 1;
            VERIFY_BELOW(std::abs(error), 0.05);
        }
    }

    void aRingFadesAsItSpreadsAndComesBack() {
        const PressurePulse pulse{.from = {-175, -20}, .pascals = 400, .speed = 315, .widthMetres = 300e3};
        const PulsePressure air(pulse, {360, 121, 0, -60, 1, 1});
        const double stated = 400 / (waterDensity * gravity);
        const auto crest = [&](double metres, double travelled) {
            return air.at({185, -20 + metres / metresPerDegree}, travelled / 315) / stated;
        };
        const double share = std::sqrt(std::sin(1e6 / earthRadius) / std::sin(8e6 / earthRadius));
        VERIFY_BELOW(std::abs(crest(1e6, 1e6) - 1), 0.01);
        VERIFY_BELOW(std::abs(crest(8e6, 8e6) / share - 1), 0.01);
        VERIFY_BELOW(std::abs(crest(8e6, 360 * metresPerDegree - 8e6) / share - 1), 0.01);
        QCOMPARE(crest(8e6, 4e6), 0);
    }
};

LAMINA_SUITE(TestLoads)
#include "test_loads.moc"
