#include "app/cli/command.h"
#include "core/io/fault_table.h"
#include "core/io/gauge_list.h"
#include "core/io/grid_reader.h"
#include "core/io/sea_level_record.h"
#include "core/io/utc_time.h"
#include "core/session/wave_files.h"
#include "core/wave/cell_size.h"
#include "core/wave/tide.h"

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

void describeGrid(const fs::path& file, Report report) {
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
                   {"missing", summary.missing}};
    addLine(report, "Grid", "{}{}", summary.format, summary.depths ? ", of depths" : "");
    addLine(report, "Cells", "{0} × {1}, {5} {2:.4g}{4} × {3:.4g}{4}", cells.nx, cells.ny, grid.cellLon * perUnit,
            grid.cellLat * perUnit, flat ? " m" : "′", summary.uneven ? "on average" : "each");
    if (summary.onEarth) {
        report.json["reprojected_from"] = summary.projection;
        addLine(report, "Reprojected", "from {}, to {} × {} cells", summary.projection, grid.nx, grid.ny);
    }
    addLine(report, flat ? "x" : "Longitude", "{:.8g} to {:.8g}", grid.west, grid.east());
    addLine(report, flat ? "y" : "Latitude", "{:.8g} to {:.8g}", grid.south, grid.north());
    if (!summary.strangeUnit.empty())
        report.json["unknown_unit"] = summary.strangeUnit;
    addLine(report, summary.strangeUnit.empty() ? "Elevation" : "Values", "{:g} to {:g} {}", summary.minMetres,
            summary.maxMetres, summary.strangeUnit.empty() ? "m" : summary.strangeUnit);
    addLine(report, "Missing", "{}", summary.missing);
}

void describeFaults(const fs::path& file, Report report) {
    const std::vector<Fault> faults = io::readFaultTable(file);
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
                   {"format", io::faultFormat(file)},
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
    addLine(report, "Fault model", "{}", io::faultFormat(file));
    addLine(report, "Subfaults", "{}", faults.size());
    addLine(report, "Magnitude", "Mw {:.2f}", magnitude);
    addLine(report, "Largest slip", "{:.4g} m at {}; strike {:.4g}°, dip {:.3g}°, rake {:.4g}°", most.slipMetres,
            formatPosition(most.position), most.strike, most.dip, most.rake);
    addLine(report, "Spans", "{} to {}, {:.1f} to {:.1f} km deep", formatPosition({box.west, box.south}),
            formatPosition({box.east, box.north}), std::max(top, 0.0), bottom);
    if (end > 0)
        addLine(report, "Lasts", "{:.4g} s", end);
}

void describeGauges(const std::vector<Gauge>& gauges, Coordinates coordinates, Report report) {
    const bool flat = coordinates == Coordinates::Cartesian;
    report.json["gauges"] = nlohmann::ordered_json::array();
    addLine(report, "Gauges", "{}", gauges.size());
    for (const auto& [name, position, observed] : gauges) {
        report.json["gauges"].push_back(
            {{"name", name}, {flat ? "x" : "lon", position.lon}, {flat ? "y" : "lat", position.lat}});
        addLine(report, "", "{}: {}{}", name, formatPosition({.coordinates = coordinates}, position),
                observed.empty() ? "" : ", observed in " + observed.filename().string());
    }
}

void describeGaugeList(const fs::path& file, Report report) {
    report.json = {{"kind", "gauges"}};
    describeGauges(io::readGaugeList(file), Coordinates::Spherical, report);
}

void describeRecord(const fs::path& file, Report report) {
    io::SeaLevelFile record = io::readSeaLevelFile(file);
    std::vector<Sample>& samples = record.samples;
    if (record.tidal)
        removeTide(samples);
    const auto [lowest, highest] = std::ranges::minmax(samples, {}, &Sample::metres);
    report.json = {{"kind", "record"},        {"samples", samples.size()}, {"missing", record.gaps},
                   {"detided", record.tidal}, {"min_m", lowest.metres},    {"max_m", highest.metres}};
    const auto time = [&](const std::string& key, const Sample& sample) {
        if (record.dated)
            return (report.json[key + "_utc"] = io::formatUtc(sample.seconds)).get<std::string>();
        report.json[key + "_s"] = sample.seconds;
        return fmt::format("{:.7g} s", sample.seconds);
    };
    addLine(report, "Sea level", "{} samples, and {} gaps", samples.size(), record.gaps);
    const std::string start = time("start", samples.front());
    addLine(report, "Time", "{} to {}", start, time("end", samples.back()));
    addLine(report, record.tidal ? "Less the tide" : "Level", "{:.4g} to {:.4g} m, highest at {}", lowest.metres,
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
        return {
            {"FILE", &m_file, "A grid, fault model, list of gauges, sea-level record, scenario or comcot.ctl", true}};
    }

    int run(Report report) override {
        switch (const WaveFileKind kind = waveFileKind(m_file)) {
        case WaveFileKind::Scenario:
        case WaveFileKind::ComcotProject: describeScenario(m_file, kind, report); break;
        case WaveFileKind::FaultModel: describeFaults(m_file, report); break;
        case WaveFileKind::GaugeList: describeGaugeList(m_file, report); break;
        case WaveFileKind::SeaLevelRecord: describeRecord(m_file, report); break;
        case WaveFileKind::Grid:
        case WaveFileKind::Unknown: describeGrid(m_file, report);
        }
        return 0;
    }

    std::filesystem::path m_file;
};

const Registration<WaveInfo> registration("wave", "info", "Describe a grid, a fault model or any other tsunami file",
                                          "gebco.nc");

} // namespace
} // namespace lamina::cli
