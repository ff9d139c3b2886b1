#include "core/run/round_numbers.h"
#include "core/session/scenario/places.h"
#include "core/wave/geo/bearing.h"
#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"
#include "ui/wave/edit/filters.h"
#include "ui/wave/edit/properties/rows.h"
#include "ui/widgets/text.h"

namespace lamina::ui {
namespace {

using namespace wave;

/// One that the layer's cells can resolve, in the water nearest to its middle.
Landslide someLandslide(const WaveModel& model) {
    const Grid& grid = model.grid();
    const LonLat middle{grid.lon(grid.nx / 2.0), grid.lat(grid.ny / 2.0)};
    const LonLat from = nearestWater(model, middle).value_or(middle);
    const double half = rounded(4 * cellSize(grid, 0).north, cellSize(grid, 0).north / 10);
    // A new fault dips towards the higher ground, and a slide runs away from it.
    const LonLat to = travelOn(grid.coordinates, from, {suggestedFault(model, from).strike - 90, 4 * half});
    return {.from = from,
            .to = writtenPosition(model, to, grid.cellLat / 10),
            .slopeDegrees = 5,
            .halfLengthMetres = half,
            .halfWidthMetres = half,
            .thicknessMetres = std::min(half / 50, 20.0)};
}

void addLandslide(PropertyRows& rows, const WaveModel& model) {
    rows.flag("Landslide", rows.scenario().source.landslide.has_value(),
              [slide = someLandslide(model)](Scenario& s, bool on) {
                  s.source.landslide = on ? std::optional(slide) : std::nullopt;
              });
    if (!rows.scenario().source.landslide)
        return;
    const auto slide = [](Scenario& s) -> auto& { return s.source.landslide.value(); };
    const auto coordinate = [&](const QString& label, const QString& unit, NumberRange range, LonLat Landslide::* end,
                                double LonLat::* axis) {
        rows.add({label, rows.flat() ? "m" : unit, numberText(*rows.scenario().source.landslide.*end.*axis)},
                 [=, range = rows.flat() ? anyMetres : range](Scenario& s, const QString& text) {
                     slide(s).*end.*axis = parseWithin(label, text, range);
                 });
    };
    for (const auto& [name, end] : {std::pair(QString("From "), &Landslide::from), {"To ", &Landslide::to}}) {
        coordinate(name + (rows.flat() ? "x" : "lon"), "°E", {-720, 720}, end, &LonLat::lon);
        coordinate(name + (rows.flat() ? "y" : "lat"), "°N", {-89.999, 89.999}, end, &LonLat::lat);
    }
    KeyRows keys(rows, slide);
    keys.addEach({"slope", "half_length_m", "half_width_m", "thickness_m"});
    keys.addRest();
}

/// A ring from the layer's middle, as a volcano's blast would send, unless the layer is too small for that.
void addPressure(PropertyRows& rows, const WaveModel& model) {
    const Grid& grid = model.grid();
    const double height = cellSize(grid, 0).north;
    const PressurePulse some{
        .from = writtenPosition(model, {grid.lon(grid.nx / 2.0), grid.lat(grid.ny / 2.0)}, grid.cellLat),
        .pascals = 200,
        .speed = 315,
        .widthMetres = rounded(std::min(20 * height, 1e6), height / 10)};
    rows.flag("Pulse of air pressure", rows.scenario().source.pressure.has_value(),
              [=](Scenario& s, bool on) { s.source.pressure = on ? std::optional(some) : std::nullopt; });
    if (rows.scenario().source.pressure)
        KeyRows(rows, [](Scenario& s) -> auto& { return s.source.pressure.value(); }).addRest();
}

/// A heading, whose button removes one of the source's grids, and the file of that grid.
template <class Part>
void addGrid(PropertyRows& rows, const QString& name, std::vector<Part> Source::* list, std::size_t index,
             std::filesystem::path Part::* member) {
    const auto remove = [=](Scenario& s, const QString& = {}) {
        (s.source.*list).erase((s.source.*list).begin() + static_cast<std::ptrdiff_t>(index));
    };
    rows.heading(QString("%1 %2").arg(name).arg(index + 1), {"remove"}, remove);
    rows.file("File", filters::grids, (rows.scenario().source.*list)[index].*member,
              [=](Scenario& s, const std::filesystem::path& file) {
                  if (file.empty())
                      return remove(s);
                  (s.source.*list).at(index).*member = file;
              });
}

void addTimedGrids(PropertyRows& rows) {
    const Source& source = rows.scenario().source;
    const auto offer = [&](const QString& label, const QString& hint, auto append) {
        Property& row = rows.file(label, filters::grids, {}, [=](Scenario& s, const std::filesystem::path& file) {
            if (!file.empty())
                append(s.source, file);
        });
        row.placeholder = "a grid of uplift";
        row.hint = hint;
    };
    offer("Add uplift", "It rises at a time of its own",
          [](Source& to, const std::filesystem::path& file) { to.uplifts.push_back({file}); });
    offer("Add frame", "How far the sea floor has risen by a time. It moves evenly from frame to frame",
          [](Source& to, const std::filesystem::path& file) {
              to.seaFloor.push_back({(to.seaFloor.empty() ? 0 : to.seaFloor.back().seconds) + 10, file});
          });
    for (std::size_t index = 0; index < source.uplifts.size(); ++index) {
        addGrid(rows, "Uplift", &Source::uplifts, index, &TimedUplift::file);
        KeyRows(rows, [=](Scenario& s) -> auto& { return s.source.uplifts.at(index); }).addRest();
    }
    const std::vector<FloorFrame>& frames = source.seaFloor;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        addGrid(rows, "Frame", &Source::seaFloor, index, &FloorFrame::uplift);
        KeyRows keys(rows, [=](Scenario& s) -> auto& { return s.source.seaFloor.at(index); });
        keys.narrow("time_s", index > 0 ? frames[index - 1].seconds + 0.001 : 0,
                    index + 1 < frames.size() ? frames[index + 1].seconds - 0.001 : HUGE_VAL);
        keys.addRest();
    }
}

void addWaveMaker(PropertyRows& rows, const WaveModel& model) {
    const std::optional<IncomingWave>& given = rows.scenario().source.waveMaker;
    rows.flag("Wave maker", given.has_value(), [](Scenario& s, bool on) {
        s.source.waveMaker = on ? std::optional(IncomingWave{.solitaryMetres = 1}) : std::nullopt;
    });
    if (!given)
        return;
    const auto maker = [](Scenario& s) -> auto& { return s.source.waveMaker.value(); };
    KeyRows keys(rows, maker);
    keys.add("side");
    // It is one or the other.
    keys.add("solitary_m", {}, [=](Scenario& s) {
        if (!maker(s).solitaryMetres)
            throw InputError("Give the height of a solitary wave, or choose a series.");
        maker(s).series.clear();
    });
    keys.add("series", filters::gauges, [=](Scenario& s) {
        maker(s).seriesKeys = {};
        maker(s).solitaryMetres = maker(s).series.empty() ? std::optional(1.0) : std::nullopt;
    });
    if (!given->series.empty()) {
        rows.note("Read as", model.seriesReading);
        KeyRows(rows, [=](Scenario& s) -> auto& { return maker(s).seriesKeys; }).addRest();
    }
    keys.addRest();
}

} // namespace

void addSourceRows(PropertyRows& rows, const WaveModel& model) {
    rows.add({"Moves the sea", "m", formatNumber(model.lowestSource) + " to " + formatNumber(model.highestSource)});
    KeyRows keys(rows, [](Scenario& s) -> auto& { return s.source; });
    keys.add("faults", filters::faults);
    rows.note("Faults read as", model.faultReading);
    keys.addEach({"table_times", "surface", "surface_moves_ground"});
    keys.add("moving_floor", "Frames of a moving sea floor (*.tt1 *.tt3 *.dtt1 *.dtt3 *.xyt *.dat)");
    keys.add("pressure_frames", "Frames of air pressure (*.nc *.nc4)");
    keys.add("pressure_variable");
    keys.addTerm("kajiura", model);
    rows.note("Pressure read as", model.pressureReading);
    keys.addRest();
    addLandslide(rows, model);
    addWaveMaker(rows, model);
    addPressure(rows, model);
    addTimedGrids(rows);
}

void addFaultRows(PropertyRows& rows, std::size_t fault, ScalingLaw& law) {
    const auto plane = [=](Scenario& s) -> auto& { return s.source.faults.at(fault); };
    const double magnitude = momentMagnitude({&rows.scenario().source.faults[fault], 1});
    rows.add({"Magnitude",
              "Mw",
              QString::number(magnitude, 'f', 2),
              {},
              "Sets the length, width and slip, by the scaling law"},
             [=, &law](Scenario& s, const QString& text) {
                 sizeFault(plane(s), parseWithin("Magnitude", text, {5, 9.6}), law);
             });
    const QStringList laws{"Strasser 2010", "Blaser 2010", "Wells & Coppersmith"};
    rows.add({.label = "Scaling law",
              .text = laws[static_cast<int>(law)],
              .hint = "Strasser's is for subduction interfaces. The others follow the rake",
              .kind = Property::Kind::Choice,
              .choices = laws},
             [=, &law](Scenario& s, const QString& text) {
                 law = static_cast<ScalingLaw>(laws.indexOf(text));
                 sizeFault(plane(s), std::max(magnitude, 5.0), law);
             });
    KeyRows keys(rows, plane);
    keys.addEach({"strike", "dip", "rake", "length_km", "width_km", "slip_m"});
    keys.addRest();
}

} // namespace lamina::ui
