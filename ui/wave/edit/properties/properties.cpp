// The run's and the gauges' properties. Those of layers and sources have files of their own.

#include "core/io/text/utc_time.h"
#include "kernels/api/error.h"
#include "ui/wave/edit/filters.h"
#include "ui/wave/edit/properties/rows.h"
#include "ui/widgets/text.h"

#include <cmath>

namespace lamina::ui {
namespace {

using namespace wave;

Scenario& topLevel(Scenario& scenario) {
    return scenario;
}

QString automatic(double value) {
    return formatNumber(value, 4) + " (auto)";
}

void addOriginTime(PropertyRows& rows) {
    const std::optional<double> origin = rows.scenario().originUtcSeconds;
    rows.add({"Origin time", "UTC", origin ? QString(io::formatUtc(*origin).c_str()).replace('T', ' ').remove('Z') : "",
              "y-m-d hh:mm", "When the earthquake began, for records that have dates"},
             [](Scenario& s, const QString& text) {
                 s.originUtcSeconds = io::parseUtc(text.toStdString());
                 if (!s.originUtcSeconds && !text.isEmpty())
                     throw InputError("Give the origin time with the year first, as in 2011-03-11 05:46:24.");
             });
}

void addEdges(PropertyRows& rows) {
    const Boundaries& sides = rows.scenario().boundaries;
    rows.heading("Edges");
    const QStringList labels{"West edge", "East edge", "South edge", "North edge"};
    for (int side = 0; side < labels.size(); ++side) {
        const QStringList names = QStringList{"Open", "Wall", "Sponge", "Periodic"}.first(side < 2 ? 4 : 3);
        rows.add({.label = labels[side],
                  .text = names.value(static_cast<int>(sides[side])),
                  .kind = Property::Kind::Choice,
                  .choices = names},
                 [=](Scenario& s, const QString& text) {
                     const auto chosen = static_cast<Boundary>(names.indexOf(text));
                     if (chosen == Boundary::Periodic || s.boundaries[side] == Boundary::Periodic)
                         s.boundaries[side ^ 1] = chosen; // Only both can be.
                     s.boundaries[side] = chosen;
                 });
    }
}

void addResults(PropertyRows& rows, KeyRows& keys, const WaveModel& model) {
    rows.heading("Results");
    QStringList thresholds;
    for (const double metres : rows.scenario().arrivalThresholdsMetres)
        thresholds << numberText(metres);
    rows.add({"Arrival at",
              "m",
              thresholds.join("; "),
              {},
              "The height at which the wave has arrived. Part several by semicolons"},
             [](Scenario& s, const QString& text) {
                 s.arrivalThresholdsMetres.clear();
                 for (const QString& part : text.split(';'))
                     s.arrivalThresholdsMetres.push_back(parseWithin("Arrival at", part.trimmed(), {1e-9, 100}));
                 if (const std::set distinct(s.arrivalThresholdsMetres.begin(), s.arrivalThresholdsMetres.end());
                     distinct.size() != s.arrivalThresholdsMetres.size() ||
                     distinct.size() > Tracking::mostArrivalThresholds)
                     throw InputError("Give at most 8 heights of arrival, each different.");
             });
    keys.add("wet_depth_m");
    keys.add("snapshot_interval_s", automatic(model.snapshotSteps * model.setup.stepSeconds / 60));
    keys.add("checkpoint_interval_s");
    for (const ProductInfo& info : allProducts)
        if (!info.alwaysMade)
            rows.flag(info.title, rows.scenario().products.contains(info.product),
                      [product = info.product](Scenario& s, bool on) {
                          s.products.erase(product);
                          if (on)
                              s.products.insert(product);
                      });
    keys.add("comcot_output");
}

void addPolygons(PropertyRows& rows) {
    for (std::size_t index = 0; index < rows.scenario().polygons.size(); ++index) {
        const auto remove = [=](Scenario& s, const QString& = {}) {
            s.polygons.erase(s.polygons.begin() + static_cast<std::ptrdiff_t>(index));
        };
        rows.heading(QString("Polygon %1").arg(index + 1), {"remove"}, remove);
        if (const Polygon& polygon = rows.scenario().polygons[index]; polygon.file.empty())
            rows.add({"Corners", "", QString::number(polygon.points.size())});
        else
            rows.file("File", filters::polygons, polygon.file, [=](Scenario& s, const std::filesystem::path& file) {
                if (file.empty())
                    return remove(s);
                s.polygons.at(index).file = file;
            });
        KeyRows(rows, [=](Scenario& s) -> auto& { return s.polygons.at(index); }).addRest();
    }
    rows.heading("Wet or dry ground");
    rows.file("Add polygons", filters::polygons, {}, [](Scenario& s, const std::filesystem::path& file) {
        if (!file.empty())
            s.polygons.push_back({.file = file, .starts = Wetness::Wet});
    });
}

void addRun(PropertyRows& rows, const WaveModel& model) {
    KeyRows keys(rows, topLevel);
    keys.add("title", model.title().c_str());
    keys.add("duration_s");
    const double limit = model.setup.layers.front().limit.seconds;
    keys.add("time_step_s", !std::isfinite(limit) ? "auto"
                                                  : automatic(model.scenario.stepSeconds ? chooseStepSeconds(limit)
                                                                                         : model.setup.stepSeconds));
    keys.add("tide_m");
    addOriginTime(rows);
    rows.heading("Physics");
    keys.add("physics");
    keys.addTerm("loading", model);
    addResults(rows, keys, model);
    addEdges(rows);
    keys.add("sponge_cells");
    keys.skip("gauge_sampling");
    keys.addRest("Physics");
    if (std::ranges::count(rows.scenario().layers, Equations::Nonlinear, &Layer::equations) > 0 ||
        !rows.scenario().polygons.empty())
        addPolygons(rows);
}

void addGauges(PropertyRows& rows) {
    rows.add({"Gauges", "", QString::number(rows.scenario().gauges.size())});
    KeyRows(rows, topLevel).add("gauge_sampling");
    addOriginTime(rows);
}

void addGauge(PropertyRows& rows, std::size_t index, const WaveModel& model) {
    const auto gauge = [=](Scenario& s) -> auto& { return s.gauges.at(index); };
    rows.add({"Name", "", rows.scenario().gauges[index].name.c_str()}, [=](Scenario& s, const QString& text) {
        if (text.isEmpty() || std::ranges::count(s.gauges, text.toStdString(), &Gauge::name) > 0)
            throw InputError("Each gauge needs a name of its own.");
        gauge(s).name = text.toStdString();
    });
    KeyRows keys(rows, gauge);
    keys.add("observed", filters::gauges, [=](Scenario& s) { gauge(s).observedKeys = {}; });
    keys.addRest("Observed");
    const Gauge& shown = rows.scenario().gauges[index];
    if (shown.observed.empty())
        return;
    const bool read = index < model.recordReadings.size() && model.scenario.gauges[index] == shown;
    rows.note("Read as", read ? model.recordReadings[index] : "");
    KeyRows(rows, [=](Scenario& s) -> auto& { return gauge(s).observedKeys; }).addRest();
    addOriginTime(rows);
}

} // namespace

std::vector<Property> propertiesOf(ScenarioPart part, const Scenario& scenario, const WaveModel& model,
                                   ScalingLaw& law) {
    PropertyRows rows(scenario);
    switch (part.kind) {
    case ScenarioPart::Kind::Run: addRun(rows, model); break;
    case ScenarioPart::Kind::Layer: addLayerRows(rows, part.index, model); break;
    case ScenarioPart::Kind::Source: addSourceRows(rows, model); break;
    case ScenarioPart::Kind::Fault: addFaultRows(rows, part.index, law); break;
    case ScenarioPart::Kind::Gauges: addGauges(rows); break;
    case ScenarioPart::Kind::Gauge: addGauge(rows, part.index, model); break;
    }
    return rows.take();
}

} // namespace lamina::ui
