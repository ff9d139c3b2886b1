#include "core/wave/analysis/inundation.h"
#include "core/wave/source/ground_motion.h"
#include "core/wave/source/kajiura.h"
#include "core/wave/source/landslide.h"
#include "core/wave/source/uplift.h"
#include "tests/support/support.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace lamina;
using namespace lamina::wave;

namespace {

Grid flatGrid(int nx, int ny, double cell) {
    return {nx, ny, -cell * (nx - 1) / 2, -cell * (ny - 1) / 2, cell, cell, Coordinates::Cartesian};
}

std::vector<float> valuesOf(const Grid& grid, const std::function<double(double, double)>& shape) {
    std::vector<float> values;
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i)
            values.push_back(static_cast<float>(shape(grid.lon(i), grid.lat(j))));
    return values;
}

std::vector<float> upliftOn(const Grid& grid, std::span<const Fault> faults) {
    return shiftOn(requireDevice("ref"), grid, faults).up;
}

double sumOf(const std::vector<float>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

} // namespace

class TestSources : public QObject {
    Q_OBJECT

private slots:
    void kajiuraDampsByTheCoshOfDepth() {
        constexpr double depth = 4000;
        const Grid grid = flatGrid(161, 161, 400);
        const Relief relief{grid, std::vector<float>(grid.size(), -depth)};
        for (const double kh : {0.3, 1.0, 2.0, 3.0}) {
            const auto rise =
                valuesOf(grid, [&](double x, double y) { return std::cos(kh / depth * (0.6 * x + 0.8 * y)); });
            const float middle = kajiuraFilter(relief, grid.whole(), rise)[grid.index({80, 80})];
            QVERIFY2(std::abs(middle - 1 / std::cosh(kh)) < 0.005, qPrintable(QString("%1 at %2").arg(middle).arg(kh)));
        }
    }

    void kajiuraKeepsTheVolumeAndTheLand() {
        const Grid grid = flatGrid(101, 101, 500);
        const Relief relief{grid, valuesOf(grid, [](double x, double) { return -0.2 * (x + 3000); })};
        const auto rise = valuesOf(grid, [](double x, double y) { return std::hypot(x, y) < 5000 ? 2 : 0; });
        const std::vector<float> surface = kajiuraFilter(relief, grid.whole(), rise);
        QVERIFY(std::abs(sumOf(surface) / sumOf(rise) - 1) < 1e-3);
        QCOMPARE(surface[grid.index({42, 50})], 2.0F);
        QVERIFY(surface[grid.index({61, 50})] > 0.2);
    }

    void kajiuraSweepsAgreeWithAFullSolveOnRoughGround() {
        for (const double cell : {60, 400, 3000}) {
            const Grid grid = flatGrid(121, 91, cell);
            const auto ground = [=](double x, double y) {
                return -1200 - 15 * x / cell + 700 * std::sin(x / cell / 5) * std::cos(y / cell / 7);
            };
            const Relief relief{grid, valuesOf(grid, ground)};
            const auto rise = valuesOf(grid, [=](double x, double y) {
                return std::abs(x + y) < 14 * cell && std::abs(y) < 20 * cell ? 1 : 0;
            });
            for (const bool joined : {false, true}) {
                const std::vector<float> swept = kajiuraFilter(relief, grid.whole(), rise, joined);
                const std::vector<float> solved = kajiuraFilterOfFormat1(relief, grid.whole(), rise, joined);
                QVERIFY(test::errorOverPeak(swept, solved) < (cell < 100 ? 0.04 : 0.005));
            }
        }
    }

    void cartesianUpliftIsTheSpheres() {
        const Fault fault{{0, 0}, 20, FaultReference::Centroid, 60, 30, 30, 20, 70, 4};
        const std::vector<float> sphere =
            upliftOn({81, 81, -40 * 2 / 111.3195, -40 * 2 / 110.5743, 2 / 111.3195, 2 / 110.5743}, {&fault, 1});
        QVERIFY(test::errorOverPeak(upliftOn(flatGrid(81, 81, 2000), {&fault, 1}), sphere) < 1e-3);
    }

    void aSlopeThatShiftsLiftsTheSea() {
        // Next to a long upright fault that breaks the surface, each side moves by half the slip: its right side ahead,
        // for a rake of zero.
        const Grid grid = flatGrid(21, 21, 50);
        for (const double strike : {0.0, 90.0, 200.0}) {
            const Fault fault{{0, 0}, 0, FaultReference::TopCentre, 400, 100, strike, 90, 0, 4};
            const double east = std::sin(strike * radiansPerDegree);
            const double north = std::cos(strike * radiansPerDegree);
            const Relief relief{
                grid, valuesOf(grid, [&](double x, double y) { return -3000 - 0.1 * (x * east + y * north); })};
            const std::size_t right = grid.index(nearestCell(grid, {300 * north, -300 * east}));
            QVERIFY(std::abs(floorRise(requireDevice("cpu"), relief, {&fault, 1}, false)[right]) < 1e-3);
            QVERIFY(std::abs(floorRise(requireDevice("cpu"), relief, {&fault, 1}, true)[right] - 0.2) < 0.005);
        }
    }

    void timedSubfaultsAddUpToTheWhole() {
        std::mt19937 random(5);
        std::uniform_real_distribution<double> share;
        std::vector<Fault> faults;
        for (int index = 0; index < 100; ++index)
            faults.push_back({{0, 4000.0 * index - 200'000},
                              10,
                              FaultReference::Centroid,
                              4,
                              20,
                              0,
                              15,
                              90,
                              5 * share(random),
                              4e10,
                              index < 99 ? 2.0 * index : 3600,
                              5 + 10 * share(random)});
        QCOMPARE(groupByTime(faults, 100).size(), 100U);
        const std::vector<SlipGroup> groups = groupByTime(faults, 32);
        QVERIFY(groups.size() <= 32);
        QCOMPARE(groups.back().startSeconds, 3600.0);

        const Grid grid = flatGrid(150, 150, 10'000);
        const Relief relief{grid, std::vector<float>(grid.size(), -4000)};
        GroundMotion motion(relief, nullptr);
        for (const SlipGroup& group : groups) {
            for (const Fault& fault : group.faults)
                QVERIFY(std::abs(fault.ruptureSeconds - group.startSeconds) < 15);
            motion.addFloor(floorRise(requireDevice("cpu"), relief, group.faults, false), group.startSeconds,
                            group.riseSeconds);
        }
        const GroundMotion::Parts parts = std::move(motion).finish();
        QCOMPARE(sumOf(parts.surface), 0.0);
        QVERIFY(parts.later.front().window.size() < grid.size() / 4);
        QVERIFY(test::errorOverPeak(parts.total, upliftOn(grid, faults)) < 1e-5);
    }

    void aLandslideMovesItsVolume() {
        const Landslide slide{{-1500, -1000}, {1500, 3000}, 10, {}, 10, 500, 300, 20};
        const double downhill = 9.807 * std::sin(10 * radiansPerDegree);
        QVERIFY(std::abs(slideDistance(slide, 1) / (0.15 * downhill) - 1) < 1e-3);
        QVERIFY(std::abs((slideDistance(slide, 1e5 + 1) - slideDistance(slide, 1e5)) / std::sqrt(500 * downhill) -
                         1.16) < 1e-6);
        for (const double cell : {50, 500}) {
            const Grid grid = flatGrid(static_cast<int>(8000 / cell) + 1, static_cast<int>(8000 / cell) + 1, cell);
            const Relief relief{grid, std::vector<float>(grid.size(), -1000)};
            GroundMotion motion(relief, nullptr);
            for (const FloorMotion& step : slideMotions(grid, slide))
                motion.addSlide({step});
            const GroundMotion::Parts parts = std::move(motion).finish();
            QCOMPARE(parts.later.front().startSeconds, 10.0);
            std::vector<float> gained = parts.total;
            std::ranges::replace_if(gained, [](float metres) { return metres < 0; }, 0.0F);
            const double volume = 2 * std::numbers::pi / 3 * 500 * 300 * 20;
            QVERIFY(std::abs(sumOf(gained) * cell * cell / volume - 1) < 0.01);
            QVERIFY(std::abs(sumOf(parts.total)) * cell * cell < 0.01 * volume);
            QCOMPARE(std::ranges::max(parts.total), parts.total[grid.index(nearestCell(grid, slide.to))]);
        }
    }

    void theInundationLineRingsAnIsland() {
        const Grid grid = flatGrid(101, 101, 10);
        const Relief cone{grid, valuesOf(grid, [](double x, double y) { return 4 - std::hypot(x, y) / 100; })};
        std::vector<float> maxHeight;
        for (const float ground : cone.elevation)
            maxHeight.push_back(ground < 2 ? 2 : std::nanf(""));
        std::vector<float> depth;
        std::ranges::transform(cone.elevation, std::back_inserter(depth), std::negate());
        const Inundation inundation =
            traceInundation({.layers = {{std::make_shared<Relief>(cone)}}}, 0, {maxHeight, depth});
        QCOMPARE(inundation.lines.size(), 1U);
        QCOMPARE(inundation.lines[0].front(), inundation.lines[0].back());
        for (const LonLat point : inundation.lines[0])
            QVERIFY(std::abs(std::hypot(point.lon, point.lat) - 200) <= 5.1);
        QVERIFY(std::abs(inundation.floodedSquareMetres / (std::numbers::pi * (400 * 400 - 200 * 200)) - 1) < 0.01);
        QCOMPARE(inundation.highest()->heightMetres, 2.0F);
        QVERIFY(inundation.highest()->groundMetres > 1.89);
    }
};

LAMINA_SUITE(TestSources)
#include "test_sources.moc"
