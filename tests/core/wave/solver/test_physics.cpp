#include "core/io/table/text_table.h"
#include "core/wave/source/uplift.h"
#include "kernels/api/error.h"
#include "kernels/api/wave/earth.h"
#include "kernels/common/wave_scheme/okada.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <random>

using namespace lamina;
using namespace lamina::wave;

namespace {

using test::advance, test::bell, test::largest;
using Shape = std::function<double(int i, int j)>;

InitialState basinOf(const Grid& grid, const Shape& depth, const Shape& surface) {
    Relief relief{.grid = grid};
    std::vector<float> uplift;
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i) {
            uplift.push_back(static_cast<float>(surface(i, j)));
            relief.elevation.push_back(static_cast<float>(-depth(i, j)) - uplift.back());
        }
    return fillInitialState(relief, uplift, 0.5);
}

Shape flat(double depth) {
    return [=](int, int) { return depth; };
}

Simulation start(const InitialState& initial, Boundary boundary, double stepSeconds, const QString& device = "cpu") {
    return test::start(
        {{{"sea", std::make_shared<InitialState>(initial)}}, stepSeconds, Numerics::Usual, allSides(boundary)},
        {device});
}

std::vector<float> upliftOn(const Grid& grid, std::span<const Fault> faults) {
    return shiftOn(requireDevice("ref"), grid, faults).up;
}

double okadaUplift(const OkadaPlane& plane, double x, double y) {
    return scheme::okadaDisplacement(plane, x, y, false).z;
}

const Fault thrust{.position = {143, 38},
                   .depthKm = 20,
                   .lengthKm = 160,
                   .widthKm = 70,
                   .strike = 195,
                   .dip = 14,
                   .rake = 85,
                   .slipMetres = 6};

} // namespace

class TestPhysics : public QObject {
    Q_OBJECT

private slots:
    void okadaMatchesTable2() {
        REQUIRE_DATA();
        int cases = 0;
        for (const io::TextRow& row : io::readTextTable(test::dataPath("wave/okada1985/table2.csv"))) {
            if (!row.isData())
                continue;
            const auto cell = [&](std::size_t column) { return io::parseCell(row.cells.at(column)).value(); };
            const double dip = cell(4) * radiansPerDegree;
            const std::string& slip = row.cells[7];
            const OkadaPlane plane{cell(3),
                                   cell(5),
                                   cell(6),
                                   std::sin(dip),
                                   std::cos(dip),
                                   slip == "strike" ? 1.0 : 0,
                                   slip == "dip" ? 1.0 : 0,
                                   slip == "tensile" ? 1.0 : 0};
            const auto at = [&](double dx, double dy) {
                return scheme::okadaDisplacement(plane, cell(1) + dx, cell(2) + dy, true);
            };
            constexpr double h = 1e-4;
            std::vector<double> actual{at(0, 0).x, at(0, 0).y, at(0, 0).z};
            for (const auto part : {&Vector3::x, &Vector3::y, &Vector3::z}) {
                actual.push_back((at(h, 0).*part - at(-h, 0).*part) / (2 * h));
                actual.push_back((at(0, h).*part - at(0, -h).*part) / (2 * h));
            }
            for (std::size_t index = 0; index < actual.size(); ++index) {
                const double expected = cell(8 + index);
                const double halfFigure =
                    expected == 0 ? 1e-8 : 0.5e-3 * std::pow(10, std::floor(std::log10(std::abs(expected))));
                QVERIFY2(std::abs(actual[index] - expected) <= halfFigure,
                         qPrintable(
                             QString("line %1, value %2: %3").arg(row.line).arg(index).arg(actual[index], 0, 'g', 8)));
            }
            QCOMPARE(okadaUplift(plane, cell(1), cell(2)), actual[2]);
            ++cases;
        }
        QCOMPARE(cases, 9);
    }

    void verticalFaultIsContinuousWithSteepOnes() {
        for (const double rake : {0.0, 90.0}) {
            Fault fault = thrust;
            fault.depthKm = 40;
            fault.rake = rake;
            const Grid grid{41, 41, 142, 37, 0.05, 0.05};
            fault.dip = 90;
            const std::vector<float> vertical = upliftOn(grid, {&fault, 1});
            for (const double dip : {89.99, 89.999, 89.9999}) {
                fault.dip = dip;
                const double error = test::errorOverPeak(upliftOn(grid, {&fault, 1}), vertical);
                QVERIFY(error < 0.5 * (90 - dip)); // It vanishes in step with the tilt.
            }
        }
    }

    void surfaceRuptureStepsByItsThrow() {
        for (const double dip : {10.0, 45.0, 90.0}) {
            const double sinDip = std::sin(dip * radiansPerDegree);
            const double cosDip = std::cos(dip * radiansPerDegree);
            const OkadaPlane plane{20 * sinDip, 60, 20, sinDip, cosDip, 0.3, 1, 0};
            const double trace = 20 * cosDip;
            QVERIFY(std::abs(okadaUplift(plane, 30, trace - 0.02) - okadaUplift(plane, 30, trace + 0.02) - sinDip) <
                    0.01);
            for (const double x : {-5.0, 0.0, 30.0, 60.0, 65.0})
                QVERIFY(std::abs(okadaUplift(plane, x, trace)) < 1.5);
        }
    }

    void tiledUpliftEqualsTheDirectSum() {
        std::vector<Fault> faults{thrust, thrust};
        faults[1].position = {-217.4, 36.6}; // The other longitude frame.
        faults[1].reference = FaultReference::TopCentre;
        faults[1].depthKm = 0;
        const Grid grid{301, 187, 138, 34, 0.03, 0.04};
        std::vector<float> direct; // A grid of one cell is never interpolated.
        for (int j = 0; j < grid.ny; ++j)
            for (int i = 0; i < grid.nx; ++i)
                direct.push_back(upliftOn({1, 1, grid.lon(i), grid.lat(j), grid.cellLon, grid.cellLat}, faults)[0]);
        QVERIFY(largest(direct) > 2);
        QVERIFY(test::errorOverPeak(upliftOn(grid, faults), direct) < 1e-4);
    }

    void waveTravelsAtRootGH_data() {
        QTest::addColumn<QString>("id");
        QTest::addColumn<bool>("eastward");
        for (const QString& id : test::deviceIds())
            for (const bool eastward : {true, false})
                QTest::addRow("%s %s", qPrintable(id), eastward ? "east" : "north") << id << eastward;
    }
    void waveTravelsAtRootGH() {
        QFETCH(QString, id);
        QFETCH(bool, eastward);
        REQUIRE_DEVICE(id);
        // A narrow channel at 60°N, where a degree east is half a degree north.
        const Grid grid = eastward ? Grid{601, 3, 0, 59.999, 0.002, 0.001} : Grid{3, 601, 0, 59.7, 0.002, 0.001};
        const InitialState initial =
            basinOf(grid, flat(1000), [&](int i, int j) { return bell((eastward ? i : j) - 300, 15); });
        const double crossing = 200 * 0.001 * metresPerDegree / std::sqrt(gravity * 1000);
        Simulation simulation = start(initial, Boundary::Wall, crossing / 400, id);
        advance(simulation, 400);
        const std::vector<float> surface = simulation.read(0, WaveField::Surface);
        for (int along = 0; along < 601; ++along) {
            // The first mass step sees no flux, so the wave starts half a step, a quarter of a cell, late.
            const double expected = (bell(along - 499.75, 15) + bell(along - 100.25, 15)) / 2;
            QVERIFY(std::abs(surface[grid.index(eastward ? Cell{along, 1} : Cell{1, along})] - expected) < 0.015);
        }
    }

    void openEdgesReflectLittle_data() {
        QTest::addColumn<bool>("eastward");
        QTest::newRow("west and east") << true;
        QTest::newRow("south and north") << false;
    }
    void openEdgesReflectLittle() {
        QFETCH(bool, eastward);
        const Grid grid = eastward ? Grid{201, 5, 0, 0, 0.01, 0.01} : Grid{5, 201, 0, 0, 0.01, 0.01};
        const auto channel = [&](int i, int j) { return (eastward ? j : i) % 4 == 0 ? 0 : 2000; };
        const InitialState initial =
            basinOf(grid, channel, [&](int i, int j) { return 2 * bell((eastward ? i : j) - 100, 10); });
        const double cellSeconds = 0.01 * metresPerDegree / std::sqrt(gravity * 2000);
        for (const Boundary boundary : {Boundary::Open, Boundary::Wall}) {
            Simulation simulation = start(initial, boundary, cellSeconds / 2);
            advance(simulation, 320); // The crests, 1 m high, have met the ends 60 cells ago.
            const float left = largest(simulation.read(0, WaveField::Surface));
            QVERIFY2(boundary == Boundary::Open ? left < 0.01 : left > 0.95, qPrintable(QString::number(left)));
        }
    }

    void shallowCoastsOnOpenEdgesStayStable() {
        const auto shelf = [](int i, int j) { return std::clamp(11 + 0.4 * std::pow(i + j / 3 - 12, 3), 0.0, 6000.0); };
        const InitialState initial =
            basinOf({50, 40, 140, 50, 0.03, 0.03}, shelf, [](int i, int j) { return bell(i - j, 9); });
        Simulation simulation = start(initial, Boundary::Open, chooseStepSeconds(stepLimit(initial).seconds));
        advance(simulation, 40'000);
        QVERIFY(largest(simulation.read(0, WaveField::MaxHeight)) < 10);
        QVERIFY(largest(simulation.read(0, WaveField::Surface)) < 0.2);
    }

    void cliffsOnOpenEdgesStayStable() {
        std::mt19937 random(11);
        const auto rough = [&](int, int) { return std::array{0.0, 1.0, 11.0, 200.0, 6000.0}[random() % 5]; };
        const InitialState initial =
            basinOf({37, 29, 140, 55, 0.03, 0.03}, rough, [](int i, int j) { return bell(i - j, 9); });
        Simulation simulation = start(initial, Boundary::Open, chooseStepSeconds(stepLimit(initial).seconds));
        advance(simulation, 2000);
        const float early = largest(simulation.read(0, WaveField::MaxHeight));
        advance(simulation, 40'000);
        QVERIFY(early < 10);
        QVERIFY(largest(simulation.read(0, WaveField::Surface)) < early);
    }

    void closedBasinKeepsItsVolume() {
        const Grid grid{60, 50, 0, 40, 0.2, 0.2};
        const InitialState initial = basinOf(
            grid, [](int i, int j) { return 2000 + 2500 * std::sin(i * 0.2) * std::cos(j * 0.15); },
            [](int i, int j) { return bell(std::hypot(i - 10, j - 10), 6); });
        Simulation simulation = start(initial, Boundary::Wall, chooseStepSeconds(stepLimit(initial).seconds));
        const auto volume = [&] {
            double sum = 0;
            for (std::size_t cell = 0; const float height : simulation.read(0, WaveField::Surface)) {
                const auto row = static_cast<int>(cell++ / grid.nx);
                sum += std::isnan(height) ? 0 : height * std::cos(grid.lat(row) * radiansPerDegree);
            }
            return sum;
        };
        const double before = volume();
        advance(simulation, 1000);
        QVERIFY(std::abs(volume() / before - 1) < 1e-5);
    }

    void currentsTurnAtTheCoriolisRate() {
        for (const auto& [lat, equations] : {std::pair(45.0, Equations::Linear),
                                             {-30, Equations::Linear},
                                             {45, Equations::Nonlinear},
                                             {-30, Equations::Nonlinear}}) {
            const Grid grid{41, 41, 0, lat - 2, 0.1, 0.1};
            const InitialState initial = basinOf(grid, flat(1), flat(0)); // So shallow that the walls are never felt.
            const std::vector<float> current(grid.size(), 1e-3F);
            WaveStageSpec spec = initial.stageSpec();
            spec.equations = equations;
            spec.stepSeconds = 10;
            spec.velocityEast = current;
            const auto stage = requireDevice("ref").compile(spec);
            stage->advance(500);
            float north = 0;
            stage->read({WaveField::FluxNorth, {20, 20, 1, 1}}, {&north, 1});
            const double turned = 2 * earthRotation * std::sin(lat * radiansPerDegree) * 5000;
            QVERIFY(std::abs(north / (-1e-3 * std::sin(turned)) - 1) < 0.01);
        }
    }

    void stepLimitComesFromWetCells() {
        // Deep water in the south and a shelf in the north: the narrowest cells are not the limiting ones.
        const Grid grid{20, 61, 0, 0, 1, 1};
        const InitialState initial =
            basinOf(grid, [](int, int j) { return j <= 10  ? 4000
                                                  : j < 55 ? 100
                                                           : 0; }, flat(0));
        const double dx = metresPerDegree * std::cos(9 * radiansPerDegree);
        const double turning = 2 * earthRotation * std::sin(9 * radiansPerDegree);
        const double expected = 1 / (std::sqrt(gravity * 4000) * std::hypot(1 / dx, 1 / metresPerDegree) + turning);
        QCOMPARE(stepLimit(initial).cell.j, 9);
        QVERIFY(std::abs(stepLimit(initial).seconds / expected - 1) < 1e-3);
        QCOMPARE(chooseStepSeconds(14), 12.0);
    }

    void divergenceNamesTheCell() {
        const auto pit = [](int i, int j) { return std::abs(i - 30) <= 2 && std::abs(j - 10) <= 2 ? 8000 : 500; };
        const InitialState initial =
            basinOf({50, 40, 140, 30, 0.1, 0.1}, pit, [](int i, int) { return bell(i - 28, 2); });
        Simulation stable = start(initial, Boundary::Open, 0.999 * stepLimit(initial).seconds);
        advance(stable, 2000);
        Simulation unstable = start(initial, Boundary::Open, 1.1 * stepLimit(initial).seconds);
        QString message;
        try {
            advance(unstable, 2000);
        } catch (const RunError& error) {
            message = error.what();
        }
        VERIFY_CONTAINS(message, "layer \"sea\" at column 31, row 11 (143°E 31°N)");
    }

    void gaugesNeverMixAcrossTheShore() {
        const Grid grid{4, 3, 179, 0, 1, 1};
        const std::vector<float> depth{10, 20, 0, 0, 30, 40, 0, 0, 0, 0, 50, 0};
        const GaugeSite open = locateGauge(grid, depth, {179.25, 0.5});
        QCOMPARE(open.state, GaugeState::InWater);
        QCOMPARE(open.depthMetres, 22.5F);
        const GaugeSite shore = locateGauge(grid, depth, {-179.6, 0});
        QCOMPARE(shore.state, GaugeState::InWater);
        QCOMPARE(shore.depthMetres, 20.0F);
        QCOMPARE(locateGauge(grid, depth, {180.7, 0}).state, GaugeState::Moved);
        QCOMPARE(locateGauge(grid, depth, {180.4, 1.4}).depthMetres, 40.0F); // Not the bay across the corner.
        QCOMPARE(locateGauge(grid, depth, {181.5, 0.5}).state, GaugeState::OnLand);
        QCOMPARE(locateGauge(grid, depth, {178.4, 0}).state, GaugeState::Outside);
    }
};

LAMINA_SUITE(TestPhysics)
#include "test_physics.moc"
