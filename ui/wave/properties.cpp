#include "ui/wave/properties.h"

#include "kernels/api/error.h"
#include "ui/shell/text.h"

#include <algorithm>

namespace lamina::ui {
namespace {

using namespace wave;

struct Range {
    double least;
    double most;
    double scale = 1; ///< What the scenario holds for each unit shown.
};

double parseWithin(const QString& label, const QString& text, Range range) {
    const std::optional<double> value = parseNumber(text);
    if (!value || *value < range.least || *value > range.most)
        throw InputError(
            QString("%1 must be a number from %2 to %3.").arg(label).arg(range.least).arg(range.most).toStdString());
    return *value * range.scale;
}

QString numberText(double value) {
    return QString::number(value, 'g', 9);
}

/// Builds rows from accessors, which lead from a scenario to one of its members.
class Rows {
public:
    explicit Rows(Scenario scenario) : m_scenario(std::move(scenario)) {}

    template <class Access> void number(const QString& label, const QString& unit, Range range, Access access) {
        add({label, unit, numberText(access(m_scenario) / range.scale)},
            [=](Scenario& scenario, const QString& text) { access(scenario) = parseWithin(label, text, range); });
    }

    template <class Access>
    void optionalNumber(const QString& label, const QString& unit, Range range, double automatic, Access access) {
        const std::optional<double> value = access(m_scenario);
        add({label, unit, value ? numberText(*value / range.scale) : "",
             formatNumber(automatic / range.scale, 4) + " (auto)"},
            [=](Scenario& scenario, const QString& text) {
                access(scenario) = text.isEmpty() ? std::nullopt : std::optional(parseWithin(label, text, range));
            });
    }

    template <class Value, class Access>
    void choice(const QString& label, const QStringList& names, std::vector<Value> values, Access access) {
        add({.label = label,
             .text = names[std::ranges::find(values, access(m_scenario)) - values.begin()],
             .choices = names},
            [=](Scenario& scenario, const QString& text) { access(scenario) = values.at(names.indexOf(text)); });
    }

    template <class Access> void file(const QString& label, Access access) {
        add({.label = label,
             .text = toQString(access(m_scenario).lexically_normal()),
             .placeholder = "none",
             .isFile = true},
            [=](Scenario& scenario, const QString& text) {
                access(scenario) = text.isEmpty() ? std::filesystem::path() : std::filesystem::absolute(toPath(text));
            });
    }

    template <class Access> void position(Access access) {
        number("Longitude", "°E", {-360, 360}, [=](Scenario& s) -> auto& { return access(s).position.lon; });
        number("Latitude", "°N", {-90, 90}, [=](Scenario& s) -> auto& { return access(s).position.lat; });
    }

    void add(Property property, std::function<void(Scenario&, const QString&)> set = {}) {
        property.set = std::move(set);
        m_rows.push_back(std::move(property));
    }

    [[nodiscard]] const Scenario& scenario() const { return m_scenario; }
    [[nodiscard]] std::vector<Property> take() { return std::move(m_rows); }

private:
    Scenario m_scenario;
    std::vector<Property> m_rows;
};

void addRun(Rows& rows, const WaveModel& model) {
    rows.add({"Title", "", rows.scenario().title.c_str(), model.title().c_str()},
             [](Scenario& s, const QString& text) { s.title = text.toStdString(); });
    rows.number("Duration", "min", {0.01, 1e5, 60}, [](Scenario& s) -> auto& { return s.durationSeconds; });
    rows.optionalNumber("Time step", "s", {1e-6, 1e5}, chooseStepSeconds(model.limit.seconds),
                        [](Scenario& s) -> auto& { return s.stepSeconds; });
    rows.optionalNumber("Snapshots", "min", {0, 1e5, 60}, model.snapshotSteps * model.stepSeconds,
                        [](Scenario& s) -> auto& { return s.snapshotSeconds; });
    rows.number("Arrival at", "m", {1e-6, 100}, [](Scenario& s) -> auto& { return s.arrivalThresholdMetres; });
    rows.choice<Boundary>("Edges", {"Open", "Walls"}, {Boundary::Open, Boundary::Wall},
                          [](Scenario& s) -> auto& { return s.boundary; });
}

void addLayer(Rows& rows, std::size_t index, const WaveModel& model) {
    const auto relief = [=](Scenario& s) -> auto& { return s.layers.at(index).bathymetry; };
    const Grid& grid = model.basin->grid;
    const Extent extent = rows.scenario().layers[index].bathymetry.extent.value_or(
        Extent{grid.west, grid.east(), grid.south, grid.north()});
    rows.file("Relief", [=](Scenario& s) -> auto& { return relief(s).file; });
    const auto edge = [&](const QString& label, const QString& unit, double Extent::* side) {
        rows.add({label, unit, numberText(extent.*side)}, [=](Scenario& s, const QString& text) {
            relief(s).extent.emplace(extent).*side = parseWithin(label, text, {-360, 720});
        });
    };
    edge("West", "°E", &Extent::west);
    edge("East", "°E", &Extent::east);
    edge("South", "°N", &Extent::south);
    edge("North", "°N", &Extent::north);
    rows.optionalNumber("Cell size", "arcmin", {1e-4, 600}, grid.cellLon * 60,
                        [=](Scenario& s) -> auto& { return relief(s).cellArcMinutes; });
    rows.number("Coast at", "m", {0, 11'000}, [=](Scenario& s) -> auto& { return s.layers.at(index).minDepthMetres; });
    rows.choice<std::optional<Positive>>("Values", {"As the file says", "Heights", "Depths"},
                                         {std::nullopt, Positive::Up, Positive::Down},
                                         [=](Scenario& s) -> auto& { return relief(s).positive; });
    rows.choice<std::optional<HeightUnit>>("Unit", {"As the file says", "Metres", "Kilometres", "Feet"},
                                           {std::nullopt, HeightUnit::Metres, HeightUnit::Kilometres, HeightUnit::Feet},
                                           [=](Scenario& s) -> auto& { return relief(s).unit; });
}

void addSource(Rows& rows, const WaveModel& model) {
    rows.file("Subfaults", [](Scenario& s) -> auto& { return s.source.faultTable; });
    rows.file("Uplift grid", [](Scenario& s) -> auto& { return s.source.surface; });
    rows.add({"Highest", "m", formatNumber(model.basin->highestSurface)});
    rows.add({"Lowest", "m", formatNumber(model.basin->lowestSurface)});
}

void addFault(Rows& rows, std::size_t index) {
    const auto fault = [=](Scenario& s) -> auto& { return s.source.faults.at(index); };
    const auto number = [&](const QString& label, const QString& unit, Range range, double Fault::* member) {
        rows.number(label, unit, range, [=](Scenario& s) -> auto& { return fault(s).*member; });
    };
    rows.add(
        {"Magnitude", "Mw", QString::number(momentMagnitude({&rows.scenario().source.faults[index], 1}), 'f', 2)},
        [=](Scenario& s, const QString& text) { resizeFault(fault(s), parseWithin("Magnitude", text, {5, 9.6})); });
    rows.position(fault);
    number("Depth", "km", {0, 800}, &Fault::depthKm);
    rows.choice<FaultReference>("These are of", {"The centroid", "The top edge"},
                                {FaultReference::Centroid, FaultReference::TopCentre},
                                [=](Scenario& s) -> auto& { return fault(s).reference; });
    number("Strike", "°", {-360, 360}, &Fault::strike);
    number("Dip", "°", {0, 90}, &Fault::dip);
    number("Rake", "°", {-360, 360}, &Fault::rake);
    number("Length", "km", {0.001, 3000}, &Fault::lengthKm);
    number("Width", "km", {0.001, 1000}, &Fault::widthKm);
    number("Slip", "m", {-200, 200}, &Fault::slipMetres);
}

void addGauge(Rows& rows, std::size_t index) {
    const auto gauge = [=](Scenario& s) -> auto& { return s.gauges.at(index); };
    rows.add({"Name", "", rows.scenario().gauges[index].name.c_str()}, [=](Scenario& s, const QString& text) {
        if (text.isEmpty() || std::ranges::count(s.gauges, text.toStdString(), &Gauge::name) > 0)
            throw InputError("Each gauge needs a name of its own.");
        gauge(s).name = text.toStdString();
    });
    rows.position(gauge);
    rows.file("Observed", [=](Scenario& s) -> auto& { return gauge(s).observed; });
}

} // namespace

std::vector<Property> propertiesOf(ScenarioPart part, const Scenario& scenario, const WaveModel& model) {
    Rows rows(scenario);
    switch (part.kind) {
    case ScenarioPart::Kind::Run: addRun(rows, model); break;
    case ScenarioPart::Kind::Layer: addLayer(rows, part.index, model); break;
    case ScenarioPart::Kind::Source: addSource(rows, model); break;
    case ScenarioPart::Kind::Fault: addFault(rows, part.index); break;
    case ScenarioPart::Kind::Gauges: rows.add({"Gauges", "", QString::number(scenario.gauges.size())}); break;
    case ScenarioPart::Kind::Gauge: addGauge(rows, part.index); break;
    }
    return rows.take();
}

} // namespace lamina::ui
