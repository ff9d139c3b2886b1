#include "app/cli/command.h"
#include "core/io/faults/catalogue.h"
#include "core/io/faults/reader.h"
#include "core/io/gauges/list.h"
#include "core/io/grid/moving_floor.h"
#include "core/io/grid/reader.h"
#include "core/io/records/reader.h"
#include "core/io/table/key_text.h"
#include "core/io/text/utc_time.h"
#include "core/session/scenario/files.h"
#include "core/wave/analysis/detide.h"
#include "core/wave/geo/cell_size.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

namespace fs = std::filesystem;
using namespace wave;

template <class... Values>
void addLine(Report report, std::string_view title, fmt::format_string<Values...> format, Values&&... values) {
    report.text += fmt::format("{:<14}{}\n", title, fmt::format(format, std::forward<Values>(values)...));
}

void addReading(Report report, const std::string& reading) {
    report.json["reading"] = reading;
    addLine(report, "Read as", "{}", reading);
}

void describeGrid(const ReliefFile& file, Report report) {
    const io::GridSummary summary = io::summariseGrid(file);
    const Grid& cells = summary.grid;
    const Grid& grid = summary.onEarth ? *summary.onEarth : cells;
    const bool flat = grid.coordinates == Coordinates::Cartesian;
    const double perUnit = flat ? 1 : 60;
    report.json = {{"kind", "grid"},
                   {"format", summary.format},
                   {"coordinates", flat ? "cartesian" : "spherical"},
                   {"nx", cells.nx},
                   {"ny", cells.ny},
                   {"west", grid.west},
                   {"east", grid.east()},
                   {"south", grid.south},
                   {"north", grid.north()},
                   {flat ? "cell_x_m" : "cell_lon_arcmin", grid.cellLon * perUnit},
                   {flat ? "cell_y_m" : "cell_lat_arcmin", grid.cellLat * perUnit},
                   {"min_m", summary.minMetres},
                   {"max_m", summary.maxMetres},
                   {"missing", summary.missing},
                   {"units", summary.unit},
                   {"positive", summary.depths ? "down" : "up"}};
    if (!summary.quantity.empty())
        report.json[summary.format == "XYZ" ? "column" : "variable"] = summary.quantity;
    addLine(report, "Grid", "{}", summary.format);
    addReading(report, summary.reading);
    addLine(report, "Cells", "{0} × {1}, {5} {2:.4g}{4} × {3:.4g}{4}", cells.nx, cells.ny, grid.cellLon * perUnit,
            grid.cellLat * perUnit, flat ? " m" : "′", summary.uneven ? "on average" : "each");
    if (summary.onEarth) {
        report.json["reprojected_from"] = summary.projection;
        addLine(report, "Reprojected", "from {}, to {} × {} cells", summary.projection, grid.nx, grid.ny);
    }
    addLine(report, flat ? "x" : "Longitude", "{:.8g} to {:.8g}", grid.west, grid.east());
    addLine(report, flat ? "y" : "Latitude", "{:.8g} to {:.8g}", grid.south, grid.north());
    if (summary.strangeUnit)
        report.json["unknown_unit"] = summary.unit;
    addLine(report, summary.strangeUnit ? "Values" : "Elevation", "{:g} to {:g} {}", summary.minMetres,
            summary.maxMetres, summary.strangeUnit ? summary.unit : "m");
    addLine(report, "Missing", "{}", summary.missing);
}

void describeFaults(const fs::path& file, Report report) {
    const io::FaultModel model = io::readFaultModel(file);
    const std::vector<Fault>& faults = model.faults;
    const double magnitude = momentMagnitude(faults);
    const Fault& most = *std::ranges::max_element(faults, {}, &Fault::slipMetres);
    const double near = faults[0].position.lon;
    Extent box{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL};
    double top = HUGE_VAL;
    double bottom = 0;
    double end = 0;
    for (const Fault& fault : faults) {
        for (const LonLat corner : faultOutline(fault))
            box = {std::min(box.west, longitudeNear(corner.lon, near)),
                   std::max(box.east, longitudeNear(corner.lon, near)), std::min(box.south, corner.lat),
                   std::max(box.north, corner.lat)};
        top = std::min(top, fault.topDepthKm());
        bottom = std::max(bottom, fault.topDepthKm() + fault.widthKm * std::sin(fault.dip * radiansPerDegree));
        end = std::max(end, fault.ruptureSeconds + fault.riseSeconds);
    }
    report.json = {{"kind", "faults"},
                   {"format", model.format},
                   {"subfaults", faults.size()},
                   {"mw", magnitude},
                   {"max_slip_m", most.slipMetres},
                   {"west", box.west},
                   {"east", box.east},
                   {"south", box.south},
                   {"north", box.north},
                   {"top_km", top},
                   {"bottom_km", bottom},
                   {"duration_s", end}};
    addLine(report, "Fault model", "{}", model.format);
    addReading(report, model.reading);
    addLine(report, "Subfaults", "{}", faults.size());
    addLine(report, "Magnitude", "Mw {:.2f}", magnitude);
    addLine(report, "Largest slip", "{:.4g} m at {}; strike {:.4g}°, dip {:.3g}°, rake {:.4g}°", most.slipMetres,
            formatPosition(most.position), most.strike, most.dip, most.rake);
    addLine(report, "Spans", "{} to {}, {:.1f} to {:.1f} km deep", formatPosition({box.west, box.south}),
            formatPosition({box.east, box.north}), std::max(top, 0.0), bottom);
    if (end > 0)
        addLine(report, "Lasts", "{:.4g} s", end);
}

void describeFloor(const fs::path& file, Report report) {
    const io::MovingFloor floor = io::readMovingFloor(file);
    const Grid grid = floor.frames.back().rise.grid({});
    std::vector<float> rise(grid.size());
    floor.frames.back().rise.read(grid.whole(), rise.data());
    std::ranges::replace_if(rise, [](float metres) { return std::isnan(metres); }, 0.0F);
    const auto [lowest, highest] = std::ranges::minmax(rise);
    report.json = {{"kind", "moving_floor"},
                   {"format", floor.format},
                   {"nx", grid.nx},
                   {"ny", grid.ny},
                   {"west", grid.west},
                   {"east", grid.east()},
                   {"south", grid.south},
                   {"north", grid.north()},
                   {"frames", floor.frames.size()},
                   {"start_s", floor.frames.front().seconds},
                   {"end_s", floor.frames.back().seconds},
                   {"min_m", lowest},
                   {"max_m", highest}};
    addLine(report, "Moving floor", "{}", floor.format);
    addLine(report, "Cells", "{} × {}, from {:.8g} to {:.8g} in x and from {:.8g} to {:.8g} in y", grid.nx, grid.ny,
            grid.west, grid.east(), grid.south, grid.north());
    addLine(report, "Frames", "{}, from {:g} to {:g} s", floor.frames.size(), floor.frames.front().seconds,
            floor.frames.back().seconds);
    addLine(report, "Final rise", "{:.4g} to {:.4g} m", lowest, highest);
}

void describeCatalogue(const fs::path& file, Report report) {
    std::vector<std::string> notes;
    const std::size_t sources = io::readSourceCatalogue(file, notes).size();
    report.json = {{"kind", "catalogue"}, {"sources", sources}, {"notes", notes}};
    addLine(report, "Catalogue", "{} sources, for an ensemble", sources);
    for (const std::string& note : notes)
        addLine(report, "Note", "{}", note);
}

void describeGauges(const std::vector<Gauge>& gauges, Coordinates coordinates, Report report) {
    const bool flat = coordinates == Coordinates::Cartesian;
    report.json["gauges"] = nlohmann::ordered_json::array();
    addLine(report, "Gauges", "{}", gauges.size());
    for (const Gauge& gauge : gauges) {
        const auto& [name, position, observed] = std::tie(gauge.name, gauge.position, gauge.observed);
        report.json["gauges"].push_back(
            {{"name", name}, {flat ? "x" : "lon", position.lon}, {flat ? "y" : "lat", position.lat}});
        addLine(report, "", "{}: {}{}", name, formatPosition({.coordinates = coordinates}, position),
                observed.empty() ? "" : ", observed in " + observed.filename().string());
    }
}

void describeGaugeList(const fs::path& file, Coordinates coordinates, Report report) {
    report.json = {{"kind", "gauges"}};
    std::string reading;
    describeGauges(io::readGaugeList(file, coordinates, 1, &reading), coordinates, report);
    addReading(report, reading);
}

void describeRecord(const fs::path& file, const RecordKeys& keys, Report report) {
    io::SeaLevelFile record = io::readSeaLevelFile(file, keys);
    const bool detided = *record.read.detide;
    std::vector<Sample>& samples = record.samples;
    if (detided)
        removeTide(samples);
    const auto [lowest, highest] = std::ranges::minmax(samples, {}, &Sample::metres);
    report.json = {{"kind", "record"},   {"samples", samples.size()}, {"missing", record.gaps},
                   {"detided", detided}, {"min_m", lowest.metres},    {"max_m", highest.metres}};
    report.json.update({{"format", record.format}, {"column", record.read.column}, {"units", record.read.units}});
    report.json[record.dated ? "time_zone" : "time_units"] =
        record.dated ? record.read.timeZone : record.read.timeUnits;
    if (record.read.dateOrder)
        report.json["date_order"] = words::dateOrders[static_cast<std::size_t>(*record.read.dateOrder)];
    if (!record.warning.empty())
        say("Warning", record.warning);
    const auto time = [&](const std::string& key, const Sample& sample) {
        if (record.dated)
            return (report.json[key + "_utc"] = io::formatUtc(sample.seconds)).get<std::string>();
        report.json[key + "_s"] = sample.seconds;
        return fmt::format("{:.7g} s", sample.seconds);
    };
    addLine(report, "Sea level", "{}: {} samples, and {} gaps", record.format, samples.size(), record.gaps);
    addReading(report, record.reading);
    const std::string start = time("start", samples.front());
    addLine(report, "Time", "{} to {}", start, time("end", samples.back()));
    addLine(report, detided ? "Less the tide" : "Level", "{:.4g} to {:.4g} m, highest at {}", lowest.metres,
            highest.metres, time("max_time", highest));
}

void describeScenario(const fs::path& file, WaveFileKind kind, Report report) {
    const Scenario scenario = openAsScenario(file);
    const bool comcot = kind == WaveFileKind::ComcotProject;
    report.json = {
        {"kind", comcot ? "comcot" : "scenario"}, {"title", scenario.title}, {"duration_s", scenario.durationSeconds}};
    addLine(report, comcot ? "COMCOT" : "Scenario", "{}",
            scenario.title.empty() ? file.stem().string() : scenario.title);
    addLine(report, "Duration", "{}{}", formatDuration(scenario.durationSeconds),
            scenario.stepSeconds ? fmt::format(", in steps of {:g} s", *scenario.stepSeconds) : "");
    for (const Layer& layer : scenario.layers) {
        const char* equations = layer.equations == Equations::Linear ? "linear" : "nonlinear";
        report.json["layers"].push_back({{"name", layer.name}, {"parent", layer.parent}, {"equations", equations}});
        addLine(report, "Layer", "{}: {}, on {}{}", layer.name, equations, layer.bathymetry.file.filename().string(),
                layer.parent.empty() ? "" : fmt::format(", {} times as fine as {}", layer.ratio, layer.parent));
    }
    if (const std::vector<Fault>& faults = scenario.source.faults; !faults.empty())
        addLine(report, "Fault planes", "{}, Mw {:.2f}", faults.size(), momentMagnitude(faults));
    describeGauges(scenario.gauges, scenario.coordinates, report);
    if (comcot)
        report.json["not_honoured"] = scenario.notHonoured;
    for (const std::string& setting : scenario.notHonoured)
        addLine(report, "Not honoured", "{}", setting);
}

class WaveInfo final : public Command {
    std::vector<Option> options() override {
        std::vector<Option> all{
            {"FILE", &m_file, "A grid, fault model, list of gauges, sea-level record, scenario or comcot.ctl", true},
            {"--cartesian", &m_flat, "Read a list of gauges as x and y, in metres"}};
        for (Key& key : m_keys) {
            std::string name = "--" + key.name;
            std::ranges::replace(name, '_', '-');
            all.push_back({name, &key.value, key.help});
        }
        return all;
    }

    /// With the options that are for one of the kinds.
    template <class Keys> Keys withKeys(Keys keys, int kind) const {
        for (const Key& key : m_keys)
            if (!key.value.empty() && (key.kinds & kind) != 0)
                io::setKey(keys, key.name, key.value);
        return keys;
    }

    int run(Report report) override {
        const auto isOfTime = [](const Key& key) { return key.kinds == record && !key.value.empty(); };
        const WaveFileKind kind =
            std::ranges::any_of(m_keys, isOfTime) ? WaveFileKind::SeaLevelRecord : waveFileKind(m_file);
        switch (kind) {
        case WaveFileKind::Scenario:
        case WaveFileKind::ComcotProject: describeScenario(m_file, kind, report); break;
        case WaveFileKind::FaultModel: describeFaults(m_file, report); break;
        case WaveFileKind::MovingFloor: describeFloor(m_file, report); break;
        case WaveFileKind::Catalogue: describeCatalogue(m_file, report); break;
        case WaveFileKind::GaugeList:
            describeGaugeList(m_file, m_flat ? Coordinates::Cartesian : Coordinates::Spherical, report);
            break;
        case WaveFileKind::SeaLevelRecord: describeRecord(m_file, withKeys(RecordKeys(), record), report); break;
        case WaveFileKind::Unknown: requireMaybeGrid(m_file); [[fallthrough]];
        case WaveFileKind::Grid: describeGrid(withKeys(ReliefFile{m_file}, grid), report);
        }
        return 0;
    }

    static constexpr int grid = 1;
    static constexpr int record = 2;

    /// One of a scenario's, as an option.
    struct Key {
        std::string name;
        int kinds;
        std::string help;
        std::string value;
    };

    std::filesystem::path m_file;
    bool m_flat = false;
    std::vector<Key> m_keys{
        {"column", grid | record, "The column of the levels or heights: its title, or its number from 1"},
        {"units", grid | record, "Their unit, such as cm or ft"},
        {"time_column", record, "The column of a record's times"},
        {"time_units", record, "Their unit, such as min or \"days since 1950-01-01\""},
        {"time_zone", record, "Their zone, such as +09:00 or Pacific/Honolulu"},
        {"date_order", record, "dmy, mdy or ymd"},
        {"detide", record, "true or false: whether to remove the tide"},
        {"positive", grid, "up for a grid of heights, or down for one of depths"},
        {"no_data", grid, "A value that marks a grid's holes, or none"},
        {"variable", grid, "Which of a netCDF file's grids"},
        {"crs", grid, "A grid's coordinates, such as EPSG:32654"}};
};

const Registration<WaveInfo> waveInfoCommand("wave", "info", "Describe a grid, a fault model or any other tsunami file",
                                             "gebco.nc");

} // namespace
} // namespace lamina::cli
