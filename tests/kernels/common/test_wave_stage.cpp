#include "kernels/api/wave/stage.h"
#include "tests/support/seas.h"
#include "tests/support/suite.h"

#include <random>

using namespace lamina;

namespace {

/// Random depths with islands and with coasts that run into every edge, under a random surface that is still in the
/// east, so that the wave has somewhere to arrive.
struct Sea {
    std::vector<float> depth;
    std::vector<float> surface;
    std::vector<float> manning;
    ArrivalFloor floor;
    WaveStageSpec spec;

    Sea(QSize cells, Boundary boundary) {
        const Grid grid{cells.width(), cells.height(), 140, 20, 0.05, 0.04};
        std::mt19937 random(7);
        std::uniform_real_distribution<float> unit(0, 1);
        for (int j = 0; j < grid.ny; ++j)
            for (int i = 0; i < grid.nx; ++i) {
                const double bed = 2500 + 3000 * std::cos(i * 0.13) * std::cos(j * 0.17) + 300 * unit(random);
                depth.push_back(unit(random) < 0.03F ? 0 : static_cast<float>(std::max(bed, 0.0)));
                surface.push_back(i <= grid.nx / 2 ? unit(random) - 0.5F : 0);
            }
        spec = {.grid = grid,
                .region = grid.whole(),
                .boundaries = allSides(boundary),
                .stepSeconds = 8,
                .depth = depth,
                .surface = surface,
                .tracking = {{0.05F}},
                .probes = {{0, 0}, {grid.nx - 1, grid.ny - 1}, {0, 0}}};
        floor.window = {1, 1, grid.nx - 2, grid.ny - 1};
        while (floor.metres.size() < floor.window.size())
            floor.metres.push_back(0.2F * unit(random));
        spec.arrivalFloor = &floor;
        for (int probe = 0; probe < 9; ++probe)
            spec.probes.push_back({static_cast<int>(random() % grid.nx), static_cast<int>(random() % grid.ny)});
    }

    /// Makes it a few metres deep, so that the wave floods the islands and bares the shoals, and records everything.
    void stepNonlinear() {
        for (std::size_t cell = 0; cell < depth.size(); ++cell) {
            depth[cell] = cell % 97 == 50 ? NAN : depth[cell] / 2000 - 0.4F;
            manning.push_back(0.001F * static_cast<float>(cell % 7));
        }
        spec.equations = Equations::Nonlinear;
        spec.stepSeconds = 250;
        spec.manning = manning;
        trackEverything();
    }

    void trackEverything() {
        spec.tracking.products = {WaveField::MinHeight, WaveField::MaxDepth, WaveField::MaxSpeed,
                                  WaveField::MaxMomentumFlux, WaveField::FloodDuration};
    }
};

std::unique_ptr<WaveStage> compile(const QString& id, const WaveStageSpec& spec) {
    const Device& device = requireDevice(id.toStdString());
    device.adoptThread();
    return device.compile(spec);
}

std::vector<float> read(WaveStage& stage, WaveField field, CellWindow window, int stride = 1, float blank = 0) {
    const WaveView view{field, window, stride, blank};
    std::vector<float> values(view.size());
    stage.read(view, values);
    return values;
}

/// The fields, then the probes' samples.
std::vector<std::vector<float>> outcome(const QString& id, const WaveStageSpec& spec, const std::vector<int>& blocks) {
    const auto stage = compile(id, spec);
    std::vector<float> record;
    for (const int steps : blocks) {
        std::vector<float> samples(steps * spec.probes.size(), 1e9F);
        stage->advance(steps);
        stage->takeSamples(samples);
        record.insert(record.end(), samples.begin(), samples.end());
    }
    std::vector<std::vector<float>> results;
    for (int field = 0; field <= static_cast<int>(WaveField::Arrival); ++field)
        results.push_back(read(*stage, static_cast<WaveField>(field), spec.region, 1, -1));
    for (const WaveField field : spec.tracking.products)
        results.push_back(read(*stage, field, spec.region, 1, -1));
    std::ranges::replace_if(record, [](float sample) { return std::isnan(sample); }, -1);
    results.push_back(record);
    return results;
}

std::vector<float> cut(const std::vector<float>& values, const Grid& grid, CellWindow window) {
    std::vector<float> part;
    for (int j = 0; j < window.ny; ++j)
        for (int i = 0; i < window.nx; ++i)
            part.push_back(values[grid.index({window.i + i, window.j + j})]);
    return part;
}

std::optional<Divergence> findDivergence(WaveStage& stage, float limit) {
    stage.checkDivergence(limit);
    return stage.findDivergence();
}

void addDeviceRows() {
    QTest::addColumn<QString>("id");
    for (const QString& id : test::deviceIds())
        QTest::newRow(qPrintable(id)) << id;
}

} // namespace

class TestWaveStage : public QObject {
    Q_OBJECT

private slots:
    void matchesReference_data() {
        QTest::addColumn<QString>("id");
        QTest::addColumn<QSize>("cells");
        QTest::addColumn<int>("tileRows");
        for (const QString& id : test::deviceIds().mid(1))
            for (const QSize cells : {QSize(4, 3), QSize(33, 9), QSize(16, 70), QSize(120, 17), QSize(121, 33),
                                      QSize(243, 41), QSize(381, 131)})
                for (const int rows : {0, 7})
                    QTest::addRow("%s %dx%d, tiles of %d", qPrintable(id), cells.width(), cells.height(), rows)
                        << id << cells << rows;
    }
    void matchesReference() {
        QFETCH(QString, id);
        QFETCH(QSize, cells);
        QFETCH(int, tileRows);
        const Tiling tiling{tileRows > 0 ? 8 : 0, tileRows};
        REQUIRE_DEVICE(id);
        for (const Boundary boundary : {Boundary::Open, Boundary::Wall, Boundary::Sponge, Boundary::Periodic})
            for (const QString kind : {"linear", "dispersive", "nonlinear", "COMCOT's linear", "COMCOT's nonlinear"}) {
                Sea sea(cells, boundary);
                sea.spec.terms.dispersionCorrection = kind == "dispersive";
                if (kind == "dispersive")
                    sea.trackEverything();
                sea.spec.numerics = kind.startsWith("COMCOT") ? Numerics::Comcot : Numerics::Usual;
                if (kind.endsWith("nonlinear"))
                    sea.stepNonlinear();
                sea.spec.tiling = tiling;
                const auto actual = outcome(id, sea.spec, {23, 1, 18});
                const auto expected = outcome("ref", sea.spec, {42});
                for (std::size_t part = 0; part < expected.size(); ++part) {
                    const double error = test::errorOverPeak(actual[part], expected[part]);
                    QVERIFY2(error <= test::waveTolerance(id),
                             qPrintable(QString("%1, boundary %2: part %3 is off by %4")
                                            .arg(kind)
                                            .arg(static_cast<int>(boundary))
                                            .arg(part)
                                            .arg(error)));
                }
            }
    }

    // Waves cross nearly a cell in a step, one way, and turn fast. So the farthest cell that a pass reads still shows.
    void passesReadFarEnough_data() { addDeviceRows(); }
    void passesReadFarEnough() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        for (const bool eastward : {true, false}) {
            Sea sea({250, 40}, Boundary::Periodic);
            std::ranges::transform(sea.depth, sea.depth.begin(), [](float depth) { return 4000 + depth / 100; });
            sea.spec.grid = {250, 40, 0, 45, eastward ? 0.05 : 0.5, eastward ? 0.2 : 0.04};
            sea.spec.stepSeconds = eastward ? 15 : 20;
            sea.spec.tiling = {8, 7};
            const auto expected = outcome("ref", sea.spec, {32});
            for (std::size_t part = 0; const std::vector<float>& actual : outcome(id, sea.spec, {32}))
                QVERIFY(test::errorOverPeak(actual, expected[part++]) <= test::waveTolerance(id));
        }
    }

    void groupingOfStepsChangesNoBit_data() { addDeviceRows(); }
    void groupingOfStepsChangesNoBit() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        const Sea sea({380, 90}, Boundary::Open);
        const auto whole = outcome(id, sea.spec, {24});
        QVERIFY(outcome(id, sea.spec, std::vector(24, 1)) == whole);
        QVERIFY(outcome(id, sea.spec, {2, 3, 5, 14}) == whole);
    }

    void regionsWithHalosEqualTheWhole_data() { addDeviceRows(); }
    void regionsWithHalosEqualTheWhole() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        constexpr int halo = 5;
        Sea sea({150, 80}, Boundary::Open);
        sea.spec.numerics = Numerics::Comcot; // The state is then the region's cells alone.
        sea.spec.probes.clear();
        const Grid& grid = sea.spec.grid;
        const auto whole = compile(id, sea.spec);
        for (const CellWindow owned : {CellWindow{0, 0, 70, 37}, {70, 37, 80, 43}}) {
            const bool first = owned.i == 0;
            WaveStageSpec spec = sea.spec;
            spec.region = {first ? 0 : owned.i - halo, first ? 0 : owned.j - halo, owned.nx + halo, owned.ny + halo};
            const std::vector<float> depth = cut(sea.depth, grid, spec.region);
            const std::vector<float> surface = cut(sea.surface, grid, spec.region);
            spec.depth = depth;
            spec.surface = surface;
            const auto part = compile(id, spec);
            const CellWindow inner{first ? 0 : halo, first ? 0 : halo, owned.nx, owned.ny};
            for (int exchange = 0; exchange < 3; ++exchange) {
                // A linear state ends with six fields, and these are the first of them.
                std::vector<float> state = part->save();
                float* next = &state[state.size() - 6 * spec.region.size()];
                for (const WaveField field : {WaveField::Surface, WaveField::FluxEast, WaveField::FluxNorth})
                    next = std::ranges::copy(read(*whole, field, spec.region), next).out;
                part->restore(0, state);
                whole->advance(halo);
                part->advance(halo);
                for (const WaveField field : {WaveField::Surface, WaveField::FluxEast, WaveField::FluxNorth})
                    QVERIFY(read(*part, field, inner) == read(*whole, field, owned));
            }
        }
    }

    void viewsKeepCrestsAndFirstArrivals_data() { addDeviceRows(); }
    void viewsKeepCrestsAndFirstArrivals() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        const Grid grid{5, 3, 0, 0, 1, 1};
        const std::vector<float> depth{9, 9, 0, 0, 9, 9, 9, 0, 0, 9, 9, 9, 9, 9, 9};
        const std::vector<float> surface{1, -3, 8, 8, 0, 2, 0, 8, 8, 0, 0, 4, -1, 0, 5};
        const auto stage = compile(id, {.grid = grid,
                                        .region = grid.whole(),
                                        .boundaries = allSides(Boundary::Wall),
                                        .stepSeconds = 1,
                                        .depth = depth,
                                        .surface = surface});
        QCOMPARE(read(*stage, WaveField::Surface, grid.whole(), 2, 99), (std::vector<float>{-3, 99, 0, 4, -1, 5}));
        QCOMPARE(read(*stage, WaveField::MaxHeight, grid.whole(), 2, 99), (std::vector<float>{2, 99, 0, 4, 0, 5}));
        std::vector<float> state = stage->save();
        const std::span arrivals = std::span(state).last(grid.size());
        arrivals[grid.index({0, 1})] = 7;
        arrivals[grid.index({1, 1})] = 3;
        arrivals[grid.index({1, 2})] = 6;
        stage->restore(0, state);
        QCOMPARE(read(*stage, WaveField::Arrival, grid.whole(), 2, 99), (std::vector<float>{3, 99, 99, 6, 99, 99}));
        QCOMPARE(read(*stage, WaveField::Surface, {1, 1, 2, 2}, 1, 99), (std::vector<float>{0, 99, 4, -1}));
    }

    void recordsFollowEveryStep_data() {
        QTest::addColumn<bool>("comcot");
        QTest::newRow("usual") << false;
        QTest::newRow("COMCOT's") << true;
    }
    void recordsFollowEveryStep() {
        QFETCH(bool, comcot);
        Sea sea({40, 12}, Boundary::Open);
        sea.spec.numerics = comcot ? Numerics::Comcot : Numerics::Usual;
        sea.spec.probes.clear();
        for (int i = 0; i < 40; ++i)
            sea.spec.probes.push_back({i, 9});
        constexpr int steps = 60;
        const auto results = outcome("ref", sea.spec, {steps});
        int lateArrivals = 0;
        for (int i = 0; i < 40; ++i) {
            const std::size_t cell = sea.spec.grid.index({i, 9});
            if (sea.depth[cell] == 0)
                continue;
            const float floor = sea.floor.window.contains({i, 9}) ? sea.floor.metres[8 * 38 + i - 1] : 0;
            float highest = 0;
            float arrival = -1;
            for (int step = 0; step <= steps; ++step) {
                const float height = step == 0 ? sea.surface[cell] : results.back()[(step - 1) * 40 + i];
                highest = std::max(highest, height);
                const bool moved = comcot ? std::abs(height - sea.surface[cell]) >= 0.05F : std::abs(height) >= floor;
                if (arrival < 0 && step > 0 && std::abs(height) >= 0.05F && moved)
                    arrival = static_cast<float>(step * sea.spec.stepSeconds);
            }
            QCOMPARE(results[static_cast<int>(WaveField::MaxHeight)][cell], highest);
            QCOMPARE(results[static_cast<int>(WaveField::Arrival)][cell], arrival);
            lateArrivals += arrival > 4 * sea.spec.stepSeconds ? 1 : 0;
        }
        QVERIFY(lateArrivals > 0);
    }

    void findsTheDivergingCell_data() { addDeviceRows(); }
    void findsTheDivergingCell() {
        QFETCH(QString, id);
        REQUIRE_DEVICE(id);
        Sea sea({301, 40}, Boundary::Open);
        std::ranges::fill(sea.depth, 100.0F);
        QVERIFY(!findDivergence(*compile(id, sea.spec), 10));
        sea.surface[sea.spec.grid.index({299, 33})] = 20;
        sea.surface[sea.spec.grid.index({300, 33})] = -30;
        QCOMPARE(findDivergence(*compile(id, sea.spec), 10).value().cell, (Cell{300, 33}));
        sea.surface[sea.spec.grid.index({7, 39})] = std::nanf("");
        QCOMPARE(findDivergence(*compile(id, sea.spec), 100).value().cell, (Cell{7, 39}));
    }
};

LAMINA_SUITE(TestWaveStage)
#include "test_wave_stage.moc"
