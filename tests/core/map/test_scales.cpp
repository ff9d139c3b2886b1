#include "core/map/field_scale.h"
#include "core/session/scenario/prepare.h"
#include "tests/support/flooded_plain.h"
#include "tests/support/support.h"

#include <QTemporaryDir>

using namespace lamina;
using wave::Product;

namespace {

/// Evenly on a logarithmic scale, among cells that have no value.
std::vector<float> spread(double from, double to, int count = 2000) {
    std::vector<float> values(count, std::nanf(""));
    for (int cell = 0; cell < count; ++cell)
        values.push_back(static_cast<float>(from * std::pow(to / from, cell / (count - 1.0))));
    return values;
}

/// How far along its legend the colour of a value lies.
double placeOf(const FieldScale& scale, float value) {
    const Argb color = scale.color(scale.content().isNegated() ? -value : value);
    for (int place = 0; place <= 1024; ++place)
        if (scale.colorAt(place / 1024.0) == color)
            return place / 1024.0;
    return NAN;
}

} // namespace

class TestScales : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::shared_ptr<const WaveModel> m_model;

    [[nodiscard]] FieldScale scaleOf(Product product, const std::vector<float>& values) const {
        return {mapContent(product), *m_model, {.range = rangeOf(values)}};
    }

private slots:
    void initTestCase() { m_model = openScenario(test::writeFloodedPlain(m_folder.path().toStdString())); }

    void everyProductSpansItsValuesInOneSetOfColours() {
        for (const wave::ProductInfo& info : wave::allProducts)
            for (const auto& [from, to] : {std::pair(0.002F, 0.07F), {0.05F, 31.0F}, {40.0F, 2300.0F}}) {
                if (info.file.empty())
                    continue;
                const FieldScale scale = scaleOf(info.product, spread(from, to));
                QVERIFY2(!scale.isExceeded() && scale.mapValueAt(1) >= to, info.title);
                QVERIFY2(placeOf(scale, to) - placeOf(scale, from) > 0.6, info.title);
                QVERIFY2(scale.ticks().size() >= 3, info.title);
                const FieldScale dark(scale.content(), *m_model,
                                      {.dark = true, .coastal = true, .range = scale.style().range});
                for (const float value : {from, to / 3, to, -to / 3})
                    QCOMPARE(dark.color(value), scale.color(value));
            }
    }

    void aStrayCellIsNamedAndWashesNothingOut() {
        for (const Product product : {Product::Speed, Product::FlowDepth})
            for (const int count : {40, 300'000}) {
                std::vector<float> values = spread(0.1, 2, count);
                values[7] = 900;
                const FieldScale scale = scaleOf(product, values);
                QVERIFY(placeOf(scale, 2) > 0.65 && placeOf(scale, 2) < 1);
                QCOMPARE(scale.excess(), "up to 900");
                QVERIFY(scale.ticks().back().label.starts_with("≥ "));
            }
    }

    void aLateArrivalHasTheWholeScale() {
        const FieldScale scale = scaleOf(Product::Arrival, spread(80'000, 80'400));
        QVERIFY(placeOf(scale, 80'000) < 0.1 && placeOf(scale, 80'400) > 0.85);
        QVERIFY(placeOf(scale, 80'210) > placeOf(scale, 80'200));
    }

    void theUsersTopWinsAndSaysWhatItCuts() {
        for (const MapContent& content :
             {MapContent(), mapContent(Product::MaxHeight), mapContent(Product::FlowDepth)}) {
            const FieldScale scale(content, *m_model, {.top = 0.5, .range = rangeOf(spread(1, 9))});
            QCOMPARE(scale.ticks().back().label, "≥ 0.5");
            QVERIFY(scale.color(0.25F) != scale.color(0.5F) && scale.color(0.5F) == scale.color(9));
        }
    }

    void aNestsScaleSaysThatItsParentGoesBeyond() {
        ScaleStyle style;
        style.suitLayer({rangeOf(spread(60, 2400)), rangeOf(spread(1200, 1500))}, 1);
        const std::vector<FieldScale::Tick> ticks = FieldScale(mapContent(Product::Arrival), *m_model, style).ticks();
        QCOMPARE(ticks.front().label, "≤ 20");
        QCOMPARE(ticks.back().label, "≥ 25");
    }

    void theSeaDoesNotCountForALiveMapOfLand() {
        const Grid& grid = m_model->grid(1);
        std::vector<float> depths(grid.size());
        for (std::size_t cell = 0; cell < depths.size(); ++cell)
            depths[cell] = m_model->isLand(1, cell) ? 2 : 200;
        const FieldPatch patch{grid, {WaveField::MaxDepth, grid.whole()}, depths};
        QCOMPARE(rangeOfView(*m_model, 1, patch, mapContent(Product::FlowDepth)).highest, 2.0F);
    }
};

LAMINA_SUITE(TestScales)
#include "test_scales.moc"
