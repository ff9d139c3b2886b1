#include "core/wave/scenario/keys.h"

#include <fmt/format.h>

#include <stdexcept>

namespace lamina::wave {
namespace {

template <class Member> using Unwrapped = typename decltype(std::optional(std::declval<Member>()))::value_type;

/// A flag, a text or a path. `Held` is its type in a KeyValue.
template <class Member, class Held = Unwrapped<Member>> Key member(std::string_view name, Member& place) {
    using Value = Unwrapped<Member>;
    Key key{.name = name,
            .kind = std::is_same_v<Value, double>        ? Key::Kind::Number
                    : std::is_same_v<Value, int>         ? Key::Kind::Whole
                    : std::is_same_v<Value, bool>        ? Key::Kind::Flag
                    : std::is_same_v<Value, std::string> ? Key::Kind::Text
                                                         : Key::Kind::Path,
            .optional = !std::is_same_v<Member, Value>};
    if (const std::optional<Value> now = place; now && (std::is_arithmetic_v<Value> || *now != Value{}))
        key.value = Held(*now);
    key.set = [&place](const KeyValue& value) {
        place = value == KeyValue() ? Member{} : Member(static_cast<Value>(std::get<Held>(value)));
    };
    return key;
}

template <class Member>
Key number(std::string_view name, Member& place, double least, double most, std::string_view unit = {}) {
    Key key = member<Member, double>(name, place);
    return key.with(key.least, least).with(key.most, most).with(key.unit, unit);
}

template <class Member> Key choice(std::string_view name, Member& place, const words::Names& names) {
    using Enum = Unwrapped<Member>;
    Key key{.name = name, .kind = Key::Kind::Choice, .choices = &names, .optional = !std::is_same_v<Member, Enum>};
    if (const std::optional<Enum> now = place)
        key.value = std::string(names[static_cast<std::size_t>(*now)]);
    key.set = [&place, &names](const KeyValue& value) {
        const auto found = std::ranges::find(names, plainText(value));
        place = found == names.end() ? Member{} : Member(static_cast<Enum>(found - names.begin()));
    };
    return key;
}

Key byHand(std::string_view name, KeyValue value = {}) {
    return {.name = name, .value = std::move(value)};
}

template <class Values> std::vector<std::string> wordsFor(const Values& values, const words::Names& names) {
    std::vector<std::string> all;
    all.reserve(values.size());
    for (const auto value : values)
        all.emplace_back(names[static_cast<std::size_t>(value)]);
    return all;
}

bool isFlat(const Scenario& scenario) {
    return scenario.coordinates == Coordinates::Cartesian;
}

Key eastKey(LonLat& point, const Scenario& scenario) {
    return isFlat(scenario) ? number("x", point.lon, -farthestMetres, farthestMetres, "m").required().shown("x")
                            : number("lon", point.lon, -360, 360, "°").required().shown("Longitude").shownIn("°E");
}

Key northKey(LonLat& point, const Scenario& scenario) {
    return isFlat(scenario) ? number("y", point.lat, -farthestMetres, farthestMetres, "m").required().shown("y")
                            : number("lat", point.lat, -90, 90, "°").required().shown("Latitude").shownIn("°N");
}

/// Of the physics, which is chosen unless it is set.
Key term(std::string_view name, std::optional<bool>& place) {
    return member(name, place).unset("Auto").labelled("On|Off");
}

constexpr std::string_view asFileSays = "as the file says";

// Rows are read in their order, so a row may depend on those above it.
// clang-format off

Keys rowsOf(Scenario& s, const Scenario&) {
    const std::vector<double>& thresholds = s.arrivalThresholdsMetres;
    return {
        member("title", s.title).changesNoResult().shown("Title"),
        choice("coordinates", s.coordinates, words::coordinates),
        byHand("origin_time", s.originUtcSeconds ? *s.originUtcSeconds : KeyValue()).changesNoResult(),
        number("duration_s", s.durationSeconds, 1e-3, 1e8, "s").required().shown("Duration").shownIn("min", 60),
        number("time_step_s", s.stepSeconds, 1e-6, 1e5, "s").shown("Time step"),
        number("snapshot_interval_s", s.snapshotSeconds, 0, 1e8, "s")
            .shown("Snapshots", "Between the surfaces kept in fields.nc; 0 for none").shownIn("min", 60),
        number("checkpoint_interval_s", s.checkpointSeconds, 0, 1e8, "s").changesNoResult().unset("auto")
            .shown("Checkpoints", "Between the states that lamina-cli can resume from; 0 for none").shownIn("min", 60),
        byHand("arrival_threshold_m", thresholds.size() == 1 ? thresholds[0] : KeyValue(thresholds)).alwaysWritten(),
        number("wet_depth_m", s.wetDepthMetres, 1e-5, 10, "m")
            .shown("Wet above", "Thinner water counts as dry in maps and gauges"),
        number("tide_m", s.tideMetres, -200, 200, "m").shown("Tide", "Still water, above the relief's datum"),
        byHand("boundary", wordsFor(s.boundaries, words::boundaries)).alwaysWritten(),
        number("sponge_cells", s.spongeCells, 2, 10'000, "cells")
            .when(std::ranges::count(s.boundaries, Boundary::Sponge) > 0).shown("Sponge"),
        choice("numerics", s.askedNumerics, words::numerics)
            .unset(s.numerics() == Numerics::Usual ? "Lamina's (auto)" : "As COMCOT (auto)")
            .shown("Numerics", "COMCOT's are for comparing with it").labelled("Lamina's|As COMCOT"),
        choice("physics", s.askedPhysics, words::physics)
            .unset(s.physics() == Physics::Auto ? "All that matters (auto)" : "Long waves (auto)")
            .shown("Terms", "Of those that are left at Auto").labelled("All that matters|Long waves"),
        term("loading", s.loading).when(!isFlat(s), "\"{}\" is for spherical coordinates.")
            .shown("Elastic loading", "The Earth yields under the wave, which slows it across an ocean"),
        choice("gauge_sampling", s.gaugeSampling, words::samplings)
            .shown("Sampling").labelled("Wet cells only|As COMCOT"),
        member("comcot_output", s.comcotOutput).shown("COMCOT's files"),
        byHand("products", wordsFor(s.products, words::products)),
        member("gauges", s.gaugeList).changesNoResult(), // Its gauges count as any others.
    };
}

Keys rowsOf(Layer& layer, const Scenario& scenario) {
    ReliefRequest& relief = layer.bathymetry;
    const std::optional<Extent>& edges = relief.extent;
    const bool nest = !layer.parent.empty();
    const bool linear = layer.equations == Equations::Linear;
    constexpr std::string_view noFriction =
        "the linear equations have no friction. Remove \"manning\", or give the layer equations = \"nonlinear\".";
    return {
        member("name", layer.name).alwaysWritten(),
        member("parent", layer.parent).when(nest),
        number("ratio", layer.ratio, leastRatio, mostRatio).when(nest),
        number("substeps", layer.substeps, 1, 10'000).when(nest).unset("auto")
            .shown("Substeps", "Its steps in each of its parent's. It takes more if it needs them"),
        byHand("bathymetry"), // Each file has keys of its own.
        byHand("extent", edges ? std::vector{edges->west, edges->east, edges->south, edges->north} : KeyValue()),
        (isFlat(scenario) ? number("cell_m", relief.cellSize, 1e-4, 1e6, "m")
                          : number("cell_arcmin", relief.cellSize, 1e-4, 600, "arcmin"))
            .when(!nest, "a nest's cells are its parent's divided by \"ratio\". Remove \"{}\".").shown("Cell size"),
        member("fill_holes", relief.fillHoles).shown("Fill holes in the relief"),
        choice("sampling", relief.sampling, words::samplings)
            .shown("Sampling").labelled("Average the relief|As COMCOT"),
        choice("equations", layer.equations, words::equations).alwaysWritten()
            .shown("Equations", "Nonlinear equations add advection, friction and flooding"),
        number("min_depth_m", layer.minDepthMetres, 0, 11'000, "m").alwaysWritten()
            .when(linear, "a nonlinear layer has a moving shoreline, not a coast at a depth. Remove \"{}\".")
            .shown("Coast at", "Shallower cells are a wall"),
        member("dispersion_correction", layer.dispersionCorrection)
            .when(linear, "\"{}\" is for the linear equations only.")
            .shown("Dispersion correction", "COMCOT's cross-derivative term"),
        term("dispersion", layer.dispersion)
            .when(scenario.numerics() == Numerics::Usual, "\"{}\" needs numerics = \"usual\".")
            .shown("Dispersion", "Short waves travel more slowly. On a nonlinear layer, steep ones also break"),
        term("compressibility", layer.compressibility).when(linear, "\"{}\" is for the linear equations only.")
            .shown("Compressibility", "Of the water, which slows waves in the deep ocean"),
        term("second_order", layer.secondOrder).when(!linear, "\"{}\" is for nonlinear layers.")
            .shown("Second-order advection", "It smears steep waves and currents less"),
        number("manning", layer.manning, 0, 1).alwaysWritten().when(!linear, noFriction).shown("Manning's n"),
        member("manning_grid", layer.manningGrid).countedAsRead().when(!linear, noFriction).shown("Grid of n"),
        number("wall_depth_m", layer.wallDepthMetres, -9000, 11'000, "m")
            .when(!linear, "\"{}\" is for nonlinear layers. Here, give \"min_depth_m\".")
            .shown("Wall at", "Shallower cells are a wall").unset("none: it floods"),
        member("crests", layer.keepsCrests).when(!linear && scenario.numerics() == Numerics::Usual)
            .shown("Keep crests", "Of walls and dikes in relief that is finer than the cells"),
        choice("comcot_snapshots", layer.comcotSnapshots, words::comcotSnapshots).when(scenario.comcotOutput)
            .shown("Snapshots", "Among COMCOT's files"),
    };
}

Keys rowsOf(ReliefFile& file, const Scenario&) {
    Key noData = member("no_data", file.noData); // io::setKey takes a number or "none".
    noData.kind = Key::Kind::Text;
    noData.value = file.noData == HUGE_VAL ? std::string("none") : noData.value;
    return {
        member("file", file.file).countedAsRead(),
        choice("positive", file.positive, words::positives)
            .shown("Values").unset("As the file says").labelled("Heights|Depths"),
        choice("units", file.unit, words::units)
            .shown("Unit").unset("As the file says").labelled("Metres|Kilometres|Feet|Centimetres|Fathoms"),
        number("offset_m", file.offsetMetres, -1000, 1000, "m")
            .shown("Offset", "Added to its heights, to bring them to the scenario's datum"),
        noData.shown("No data", "A value such as -9999 that marks holes, or \"none\"").unset(asFileSays),
        member("variable", file.variable).shown("Variable").unset("found by itself"),
        member("column", file.column).unset(asFileSays)
            .shown("Column", "Of the heights, in a list of points: its title, or its number from 1"),
        member("crs", file.crs).shown("CRS", "Such as EPSG:32654, for a file that names none").unset(asFileSays),
    };
}

Keys rowsOf(Polygon& polygon, const Scenario&) {
    std::vector<double> numbers;
    for (const LonLat& point : polygon.points)
        numbers.insert(numbers.end(), {point.lon, point.lat});
    return {
        member("name", polygon.name).changesNoResult().shown("Name"),
        member("file", polygon.file).countedAsRead(),
        byHand("points", numbers.empty() ? KeyValue() : numbers),
        choice("starts", polygon.starts, words::wetness).unset("Wet if the sea reaches it")
            .shown("Starts", "The ground in it that lies below still water").labelled("Wet|Dry"),
    };
}

Keys rowsOf(Source& source, const Scenario&) {
    return {
        member("faults", source.faultTable).countedAsRead().shown("Fault model"),
        member("surface", source.surface).countedAsRead().shown("Uplift grid"),
        member("surface_moves_ground", source.surfaceMovesGround).when(!source.surface.empty())
            .shown("It moves the ground too"),
        member("moving_floor", source.movingFloor).countedAsRead().shown("Moving floor"),
        member("pressure_frames", source.pressureFrames).countedAsRead()
            .shown("Pressure frames", "The air's pressure at several times, in netCDF"),
        member("pressure_variable", source.pressureVariable).when(!source.pressureFrames.empty())
            .shown("Their variable").unset("found by itself"),
        member("table_times", source.tableTimes).when(!source.faultTable.empty())
            .shown("Use its rupture and rise times"),
        member("horizontal_motion", source.horizontalMotion)
            .shown("Horizontal motion", "Adds what a sideways shift of a sloping sea floor lifts"),
        term("kajiura", source.kajiura).shown("Kajiura filter", "Smooths the floor's rise on its way to the surface"),
    };
}

Keys rowsOf(LonLat& point, const Scenario& scenario) {
    return {eastKey(point, scenario), northKey(point, scenario)};
}

Keys rowsOf(Fault& fault, const Scenario& scenario) {
    return {
        eastKey(fault.position, scenario),
        northKey(fault.position, scenario),
        number("depth_km", fault.depthKm, 0, 800, "km").required().shown("Depth"),
        number("length_km", fault.lengthKm, 0.001, 3000, "km").required().shown("Length"),
        number("width_km", fault.widthKm, 0.001, 1000, "km").required().shown("Width"),
        number("strike", fault.strike, -360, 360, "°").required()
            .shown("Strike", "Clockwise from north, with the plane dipping to its right"),
        number("dip", fault.dip, 0, 90, "°").required().shown("Dip"),
        number("rake", fault.rake, -360, 360, "°").required().shown("Rake", "90 is a thrust"),
        number("slip_m", fault.slipMetres, -200, 200, "m").required().shown("Slip"),
        choice("reference", fault.reference, words::references).alwaysWritten()
            .shown("These are of").labelled("The centroid|The top edge"),
        number("rigidity_pa", fault.rigidityPascals, 1e8, 1e12, "Pa")
            .shown("Rigidity", "It affects only the magnitude").shownIn("GPa", 1e9),
        number("rupture_time_s", fault.ruptureSeconds, 0, 1e6, "s").shown("Starts at"),
        number("rise_time_s", fault.riseSeconds, 0, 1e5, "s").shown("Rise time"),
    };
}

Keys rowsOf(TimedUplift& uplift, const Scenario&) {
    return {
        member("file", uplift.file).required().countedAsRead(),
        number("start_s", uplift.startSeconds, 0, 1e8, "s").shown("Starts at"),
        number("rise_time_s", uplift.riseSeconds, 0, 1e8, "s").shown("Rise time"),
    };
}

Keys rowsOf(FloorFrame& frame, const Scenario&) {
    return {
        number("time_s", frame.seconds, 0, 1e8, "s").required().shown("Time"),
        member("uplift", frame.uplift).required().countedAsRead(),
    };
}

Keys rowsOf(Landslide& slide, const Scenario&) {
    const double latestStart = slide.endSeconds ? std::min(*slide.endSeconds - 1e-3, 1e8) : 1e8;
    return {
        byHand("from", std::vector{slide.from.lon, slide.from.lat}).required(),
        byHand("to", std::vector{slide.to.lon, slide.to.lat}).required(),
        number("start_s", slide.startSeconds, 0, latestStart, "s").shown("Starts at"),
        number("end_s", slide.endSeconds, slide.startSeconds + 1e-3, 1e9, "s").shown("Halts at").unset("on arrival"),
        number("slope", slide.slopeDegrees, 0.01, 80, "°").required().shown("Slope"),
        number("half_length_m", slide.halfLengthMetres, 1e-3, 1e6, "m").required().shown("Half length"),
        number("half_width_m", slide.halfWidthMetres, 1e-3, 1e6, "m").required().shown("Half width"),
        number("thickness_m", slide.thicknessMetres, 1e-4, 5000, "m").required().shown("Thickness"),
    };
}

Keys rowsOf(IncomingWave& wave, const Scenario&) {
    return {
        choice("side", wave.side, words::sides).required().shown("Side"),
        number("solitary_m", wave.solitaryMetres, 1e-6, 1000, "m").shown("Solitary").unset("none"),
        member("series", wave.series).countedAsRead().shown("Series"),
        member("imposed", wave.imposed).shown("Holds the side at that level"),
    };
}

Keys rowsOf(PressurePulse& pulse, const Scenario& scenario) {
    return {
        eastKey(pulse.from, scenario),
        northKey(pulse.from, scenario),
        number("pressure_pa", pulse.pascals, -2e4, 2e4, "Pa").required()
            .shown("Pressure", "At its crest; of a ring, 1000 km out").shownIn("hPa", 100),
        number("speed_m_s", pulse.speed, 0.01, 2000, "m/s").required().shown("Speed"),
        number("width_m", pulse.widthMetres, 1e-3, 3e6, "m").required()
            .shown("Width", "From its crest to where 37% of that is left").shownIn("km", 1000),
        number("heading", pulse.heading, -360, 360, "°").unset("all ways: a ring")
            .shown("Heading", "Of a straight front, clockwise from north"),
        number("start_s", pulse.startSeconds, 0, 1e8, "s").shown("Starts at"),
        number("rise_time_s", pulse.riseSeconds, 1e-3, 1e8, "s").shown("Rise time").unset("width over speed"),
    };
}

Keys rowsOf(Gauge& gauge, const Scenario& scenario) {
    return {
        member("name", gauge.name),
        eastKey(gauge.position, scenario),
        northKey(gauge.position, scenario),
        member("bottom_pressure", gauge.feelsAir)
            .shown("Bottom pressure", "As a DART buoy does, it reads a source's air pressure as well as the water"),
        member("observed", gauge.observed).changesNoResult().shown("Observed"),
        member("moves_with_ground", gauge.movesWithGround).changesNoResult().when(!gauge.observed.empty())
            .shown("Moves with the ground", "As a tide gauge or a bottom sensor does, but not a GPS buoy"),
    };
}

Keys rowsOf(RecordKeys& record, const Scenario&) {
    return {
        member("column", record.column)
            .shown("Column", "Of the level: its title, or its number from 1").unset(asFileSays),
        member("units", record.units).shown("Units", "Of the level, such as cm or ft").unset(asFileSays),
        member("time_column", record.timeColumn)
            .shown("Time column", "Its title, or its number from 1").unset(asFileSays),
        member("time_units", record.timeUnits)
            .shown("Time units", "Such as min, or days since 1950-01-01").unset(asFileSays),
        member("time_zone", record.timeZone)
            .shown("Time zone", "Such as +09:00, or Pacific/Honolulu").unset(asFileSays),
        choice("date_order", record.dateOrder, words::dateOrders)
            .shown("Date order").unset("As the file says").labelled("Year first|Day first|Month first"),
        member("detide", record.detide).shown("Tide").unset("As the file suggests").labelled("Remove it|Leave it in"),
    };
}

// clang-format on

} // namespace

template <class Part> Keys keysOf(Part& part, const Scenario& scenario) {
    static Part usual{};
    static const Keys defaults = rowsOf(usual, {});
    Keys keys = rowsOf(part, scenario);
    for (std::size_t row = 0; row < keys.size(); ++row)
        keys[row].isDefault = !keys[row].isRequired && keys[row].value == defaults[row].value;
    return keys;
}

template Keys keysOf(Scenario&, const Scenario&);
template Keys keysOf(Layer&, const Scenario&);
template Keys keysOf(ReliefFile&, const Scenario&);
template Keys keysOf(ReliefRequest&, const Scenario&);
template Keys keysOf(Polygon&, const Scenario&);
template Keys keysOf(Source&, const Scenario&);
template Keys keysOf(LonLat&, const Scenario&);
template Keys keysOf(Fault&, const Scenario&);
template Keys keysOf(TimedUplift&, const Scenario&);
template Keys keysOf(FloorFrame&, const Scenario&);
template Keys keysOf(Landslide&, const Scenario&);
template Keys keysOf(IncomingWave&, const Scenario&);
template Keys keysOf(PressurePulse&, const Scenario&);
template Keys keysOf(Gauge&, const Scenario&);
template Keys keysOf(RecordKeys&, const Scenario&);

void forEachTable(Scenario& scenario, const std::function<void(const std::string&, const Keys&)>& visit) {
    const auto one = [&](const std::string& table, auto& part) { visit(table, keysOf(part, scenario)); };
    const auto each = [&](const std::string& table, auto& parts) {
        for (std::size_t index = 0; index < parts.size(); ++index)
            one(fmt::format("{}.{}", table, index + 1), parts[index]);
    };
    Source& source = scenario.source;
    one("", scenario);
    one("source", source);
    each("source.fault", source.faults);
    each("source.uplift", source.uplifts);
    each("source.sea_floor", source.seaFloor);
    if (source.landslide)
        one("source.landslide", *source.landslide);
    if (source.waveMaker)
        one("source.wave_maker", *source.waveMaker);
    if (source.waveMaker && !source.waveMaker->series.empty())
        one("source.wave_maker", source.waveMaker->seriesKeys);
    if (source.pressure)
        one("source.pressure", *source.pressure);
    each("layer", scenario.layers);
    for (int number = 0; Layer & layer : scenario.layers) {
        const std::string files = fmt::format("layer.{}.bathymetry", ++number);
        each(files, layer.bathymetry.overlays);
        one(fmt::format("{}.{}", files, layer.bathymetry.overlays.size() + 1), layer.bathymetry);
    }
    each("polygon", scenario.polygons);
    each("gauge", scenario.gauges);
    for (std::size_t index = 0; index < scenario.gauges.size(); ++index) {
        if (scenario.gauges[index].observed.empty())
            continue;
        Keys keys = keysOf(scenario.gauges[index].observedKeys, scenario);
        std::ranges::for_each(keys, &Key::changesNoResult);
        visit(fmt::format("gauge.{}", index + 1), keys);
    }
}

std::vector<std::filesystem::path> Scenario::inputs() const {
    std::vector<std::filesystem::path> files = importedFrom;
    Scenario copy = *this;
    forEachTable(copy, [&](const std::string&, const Keys& keys) {
        for (const Key& key : keys)
            if (const auto* named = std::get_if<std::filesystem::path>(&key.value))
                files.push_back(*named);
    });
    return files;
}

std::vector<ReliefFile> ReliefRequest::files() const {
    std::vector<ReliefFile> all = overlays;
    all.push_back(static_cast<const ReliefFile&>(*this));
    return all;
}

void ReliefRequest::setFiles(std::vector<ReliefFile> byPriority) {
    static_cast<ReliefFile&>(*this) = byPriority.back();
    byPriority.pop_back();
    overlays = std::move(byPriority);
}

std::string plainText(const KeyValue& value) {
    const auto textOf = []<class Value>(const Value& held) -> std::string {
        if constexpr (std::is_same_v<Value, std::monostate>)
            return {};
        else if constexpr (std::is_convertible_v<Value, std::string>)
            return held;
        else if constexpr (std::is_arithmetic_v<Value>)
            return fmt::format("{}", held);
        else
            return fmt::format("{}", fmt::join(held, ", "));
    };
    return std::visit(textOf, value);
}

const Key& keyNamed(const Keys& keys, std::string_view name) {
    const auto found = std::ranges::find(keys, name, &Key::name);
    if (found == keys.end())
        throw std::logic_error(fmt::format("The table of keys has no \"{}\".", name));
    return *found;
}

} // namespace lamina::wave
