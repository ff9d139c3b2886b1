#include "ui/wave/properties.h"

#include "core/wave/cell_size.h"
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

constexpr Range anyMetres{-1e8, 1e8};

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

    template <class Access> void flag(const QString& label, Access access) {
        choice<bool>(label, {"No", "Yes"}, {false, true}, access);
    }

    template <class Access> void position(Access access) {
        if (flat()) {
            number("x", "m", anyMetres, [=](Scenario& s) -> auto& { return access(s).position.lon; });
            number("y", "m", anyMetres, [=](Scenario& s) -> auto& { return access(s).position.lat; });
            return;
        }
        number("Longitude", "°E", {-360, 360}, [=](Scenario& s) -> auto& { return access(s).position.lon; });
        number("Latitude", "°N", {-90, 90}, [=](Scenario& s) -> auto& { return access(s).position.lat; });
    }

    void add(Property property, std::function<void(Scenario&, const QString&)> set = {}) {
        property.set = std::move(set);
        m_rows.push_back(std::move(property));
    }

    [[nodiscard]] const Scenario& scenario() const { return m_scenario; }
    [[nodiscard]] bool flat() const { return m_scenario.coordinates == Coordinates::Cartesian; }
    [[nodiscard]] std::vector<Property> take() { return std::move(m_rows); }

private:
    Scenario m_scenario;
    std::vector<Property> m_rows;
};

void addRun(Rows& rows, const WaveModel& model) {
    rows.add({"Title", "", rows.scenario().title.c_str(), model.title().c_str()},
             [](Scenario& s, const QString& text) { s.title = text.toStdString(); });
    rows.number("Duration", "min", {0.01, 1e5, 60}, [](Scenario& s) -> auto& { return s.durationSeconds; });
    rows.optionalNumber("Time step", "s", {1e-6, 1e5},
                        model.scenario.stepSeconds ? chooseStepSeconds(model.layers.front().limit.seconds)
                                                   : model.setup.stepSeconds,
                        [](Scenario& s) -> auto& { return s.stepSeconds; });
    rows.optionalNumber("Snapshots", "min", {0, 1e5, 60}, model.snapshotSteps * model.setup.stepSeconds,
                        [](Scenario& s) -> auto& { return s.snapshotSeconds; });
    rows.number("Arrival at", "m", {1e-6, 100}, [](Scenario& s) -> auto& { return s.arrivalThresholdsMetres.front(); });
    rows.number("Tide", "m", {-200, 200}, [](Scenario& s) -> auto& { return s.tideMetres; });
    QStringList names{"Open", "Walls", "Sponges", "Periodic"};
    std::vector edges{allSides(Boundary::Open), allSides(Boundary::Wall), allSides(Boundary::Sponge),
                      allSides(Boundary::Periodic)};
    if (std::ranges::count(edges, rows.scenario().boundaries) == 0) {
        names << "By side";
        edges.push_back(rows.scenario().boundaries);
    }
    rows.choice("Edges", names, edges, [](Scenario& s) -> auto& { return s.boundaries; });
}

void addCells(Rows& rows, std::size_t index, const WaveModel& model) {
    const auto relief = [=](Scenario& s) -> auto& { return s.layers.at(index).bathymetry; };
    const Grid& grid = model.grid(std::min(index, model.layers.size() - 1));
    const Extent extent = rows.scenario().layers[index].bathymetry.extent.value_or(
        index > 0 ? outerExtent(grid) : Extent{grid.west, grid.east(), grid.south, grid.north()});
    const bool flat = rows.flat();
    const auto edge = [&](const QString& label, const QString& unit, double Extent::* side) {
        rows.add({label, flat ? "m" : unit, numberText(extent.*side)}, [=](Scenario& s, const QString& text) {
            relief(s).extent.emplace(extent).*side = parseWithin(label, text, flat ? anyMetres : Range{-360, 720});
        });
    };
    edge("West", "°E", &Extent::west);
    edge("East", "°E", &Extent::east);
    edge("South", "°N", &Extent::south);
    edge("North", "°N", &Extent::north);
    if (index == 0)
        return rows.optionalNumber("Cell size", flat ? "m" : "arcmin", {1e-4, flat ? 1e6 : 600},
                                   grid.cellLon * (flat ? 1 : 60),
                                   [=](Scenario& s) -> auto& { return relief(s).cellSize; });
    QStringList names;
    std::vector<int> ratios;
    for (int ratio = leastRatio; ratio <= mostRatio; ++ratio) {
        names << QString::number(ratio);
        ratios.push_back(ratio);
    }
    rows.choice("Ratio", names, ratios, [=](Scenario& s) -> auto& { return s.layers.at(index).ratio; });
    rows.add({"Cell size", "", formatCellSize(grid).c_str()});
}

void addLayer(Rows& rows, std::size_t index, const WaveModel& model) {
    const auto layer = [=](Scenario& s) -> auto& { return s.layers.at(index); };
    const auto relief = [=](Scenario& s) -> auto& { return layer(s).bathymetry; };
    rows.choice<Equations>("Equations", {"Linear", "Nonlinear"}, {Equations::Linear, Equations::Nonlinear},
                           [=](Scenario& s) -> auto& { return layer(s).equations; });
    if (rows.scenario().layers[index].equations == Equations::Linear) {
        rows.number("Coast at", "m", {0, 11'000}, [=](Scenario& s) -> auto& { return layer(s).minDepthMetres; });
        rows.flag("Dispersion", [=](Scenario& s) -> auto& { return layer(s).dispersionCorrection; });
    } else {
        rows.number("Manning's n", "", {0, 1}, [=](Scenario& s) -> auto& { return layer(s).manning; });
        rows.file("Grid of n", [=](Scenario& s) -> auto& { return layer(s).manningGrid; });
    }
    addCells(rows, index, model);
    rows.file("Relief", [=](Scenario& s) -> auto& { return relief(s).file; });
    rows.choice<std::optional<Positive>>("Values", {"As the file says", "Heights", "Depths"},
                                         {std::nullopt, Positive::Up, Positive::Down},
                                         [=](Scenario& s) -> auto& { return relief(s).positive; });
    rows.choice<std::optional<HeightUnit>>("Unit", {"As the file says", "Metres", "Kilometres", "Feet"},
                                           {std::nullopt, HeightUnit::Metres, HeightUnit::Kilometres, HeightUnit::Feet},
                                           [=](Scenario& s) -> auto& { return relief(s).unit; });
}

void addSource(Rows& rows, const WaveModel& model) {
    rows.file("Subfaults", [](Scenario& s) -> auto& { return s.source.faultTable; });
    rows.flag("Use its times", [](Scenario& s) -> auto& { return s.source.tableTimes; });
    rows.file("Uplift grid", [](Scenario& s) -> auto& { return s.source.surface; });
    rows.flag("Horizontal motion", [](Scenario& s) -> auto& { return s.source.horizontalMotion; });
    rows.flag("Kajiura filter", [](Scenario& s) -> auto& { return s.source.kajiura; });
    rows.add({"Highest", "m", formatNumber(model.highestSource)});
    rows.add({"Lowest", "m", formatNumber(model.lowestSource)});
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
    number("Starts at", "s", {0, 1e6}, &Fault::ruptureSeconds);
    number("Rise time", "s", {0, 1e5}, &Fault::riseSeconds);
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
