#include "core/io/scenario_file.h"

#include "core/io/files.h"
#include "core/io/toml_file.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina::io {
namespace {

using namespace wave;

constexpr int scenarioFormat = 1;

// In the order of their enumerations.
const Names boundaryNames{"open", "wall"};
const Names referenceNames{"centroid", "top_centre"};
const Names positiveNames{"up", "down"};
const Names unitNames{"m", "km", "ft"};

std::optional<Extent> readExtent(const Section& section, std::string_view key) {
    if (!section.has(key))
        return std::nullopt;
    std::vector<double> edges;
    if (const toml::array* array = section[key].as_array())
        for (const toml::node& edge : *array)
            edges.push_back(edge.value_or(std::numeric_limits<double>::infinity()));
    if (edges.size() != 4 || !std::ranges::all_of(edges, [](double edge) { return std::abs(edge) <= 720; }))
        section.fail(key, fmt::format("\"{}\" must be four numbers in degrees: [west, east, south, north].", key));
    return Extent{edges[0], edges[1], edges[2], edges[3]};
}

const Names faultKeys{"lon", "lat",  "depth_km", "length_km", "width_km",   "strike",
                      "dip", "rake", "slip_m",   "reference", "rigidity_pa"};

Fault readFault(const Section& section) {
    section.require({faultKeys.begin(), faultKeys.end() - 2});
    const Fault fault{.position = {*section.number("lon"), *section.number("lat")},
                      .depthKm = *section.number("depth_km"),
                      .reference =
                          section.choice<FaultReference>("reference", referenceNames).value_or(Fault{}.reference),
                      .lengthKm = *section.number("length_km"),
                      .widthKm = *section.number("width_km"),
                      .strike = *section.number("strike"),
                      .dip = *section.number("dip"),
                      .rake = *section.number("rake"),
                      .slipMetres = *section.number("slip_m"),
                      .rigidityPascals = section.number("rigidity_pa").value_or(Fault{}.rigidityPascals)};
    if (const std::string problem = faultProblem(fault); !problem.empty())
        section.fail({}, fmt::format("this fault is impossible: {}.", problem));
    return fault;
}

Source readSource(const Section& top) {
    const std::vector<Section> sections = top.sections("source", "[source]", {"faults", "fault", "surface"});
    if (sections.empty())
        return {};
    if (sections.size() > 1)
        sections[1].fail({}, "there can be only one [source]; give each plane a [[source.fault]].");
    Source source{.faultTable = sections[0].path("faults"), .surface = sections[0].path("surface")};
    for (const Section& section : sections[0].sections("fault", "[[source.fault]]", faultKeys))
        source.faults.push_back(readFault(section));
    return source;
}

std::vector<Layer> readLayers(const Section& top) {
    top.require({"layer"});
    std::vector<Layer> layers;
    for (const Section& section : top.sections("layer", "[[layer]]",
                                               {"name", "bathymetry", "extent", "cell_arcmin", "equations", "positive",
                                                "units", "min_depth_m", "parent", "ratio", "manning"})) {
        if (!layers.empty() || section.has("parent") || section.has("ratio"))
            section.fail("parent", "this version of Lamina cannot run nested layers. Keep one [[layer]], without "
                                   "\"parent\" or \"ratio\".");
        if (section.choice<bool>("equations", {"linear", "nonlinear"}).value_or(false))
            section.fail("equations", "this version of Lamina cannot solve the nonlinear equations. Use \"linear\".");
        if (section.number("manning").value_or(0) != 0)
            section.fail("manning", "the linear equations have no friction. Remove \"manning\".");
        section.require({"bathymetry"});
        const Layer& layer = layers.emplace_back(
            Layer{.name = section.text("name").value_or(Layer{}.name),
                  .bathymetry = {.file = section.path("bathymetry"),
                                 .extent = readExtent(section, "extent"),
                                 .cellArcMinutes = section.number("cell_arcmin", 1e-4, 600),
                                 .positive = section.choice<Positive>("positive", positiveNames),
                                 .unit = section.choice<HeightUnit>("units", unitNames)},
                  .minDepthMetres = section.number("min_depth_m", 0, 11'000).value_or(Layer{}.minDepthMetres)});
        if (layer.name.empty() || layer.name.starts_with('.') || layer.name == "run.json" ||
            layer.name == "gauges.csv" || layer.name.find_first_of("/\\\0", 0, 3) != std::string::npos)
            section.fail("name", fmt::format("\"{}\" cannot name the layer's folder of results.", layer.name));
    }
    return layers;
}

std::vector<Gauge> readGauges(const Section& top) {
    std::vector<Gauge> gauges;
    for (const Section& section : top.sections("gauge", "[[gauge]]", {"name", "lon", "lat", "observed"})) {
        section.require({"lon", "lat"});
        Gauge gauge{.name = section.text("name").value_or(std::to_string(gauges.size() + 1)),
                    .position = {*section.number("lon", -360, 360), *section.number("lat", -90, 90)},
                    .observed = section.path("observed")};
        if (gauge.name.empty() || std::ranges::find(gauges, gauge.name, &Gauge::name) != gauges.end())
            section.fail("name", fmt::format("each gauge needs a name of its own, and \"{}\" is not.", gauge.name));
        gauges.push_back(std::move(gauge));
    }
    return gauges;
}

void writeSource(Writer& out, const Source& source) {
    if (!source.faultTable.empty() || !source.surface.empty())
        out.heading("[source]");
    out.path("faults", source.faultTable);
    out.path("surface", source.surface);
    for (const Fault& fault : source.faults) {
        out.heading("[[source.fault]]");
        for (std::size_t key = 0;
             const double value : {fault.position.lon, fault.position.lat, fault.depthKm, fault.lengthKm, fault.widthKm,
                                   fault.strike, fault.dip, fault.rake, fault.slipMetres})
            out.number(faultKeys[key++], value);
        out.choice("reference", std::optional(fault.reference), referenceNames);
        if (fault.rigidityPascals != Fault{}.rigidityPascals)
            out.number("rigidity_pa", fault.rigidityPascals);
    }
}

} // namespace

Scenario readScenario(const std::filesystem::path& file) {
    const toml::table table = readToml(file, "scenario", scenarioFormat);
    const Section top(file, table, "a scenario",
                      {"format", "title", "duration_s", "time_step_s", "snapshot_interval_s", "arrival_threshold_m",
                       "boundary", "source", "layer", "gauge"});
    top.require({"duration_s"});
    static_cast<void>(top.number("format", 1, scenarioFormat));
    return {.file = std::filesystem::absolute(file),
            .title = top.text("title").value_or(""),
            .durationSeconds = *top.number("duration_s", 1e-3, 1e8),
            .stepSeconds = top.number("time_step_s", 1e-6, 1e5),
            .snapshotSeconds = top.number("snapshot_interval_s", 0, 1e8),
            .arrivalThresholdMetres =
                top.number("arrival_threshold_m", 1e-9, 100).value_or(Scenario{}.arrivalThresholdMetres),
            .boundary = top.choice<Boundary>("boundary", boundaryNames).value_or(Scenario{}.boundary),
            .source = readSource(top),
            .layers = readLayers(top),
            .gauges = readGauges(top)};
}

void writeScenario(const std::filesystem::path& file, const Scenario& scenario) {
    Writer out(file);
    out.number("format", scenarioFormat);
    out.text("title", scenario.title);
    out.number("duration_s", scenario.durationSeconds);
    out.number("time_step_s", scenario.stepSeconds);
    out.number("snapshot_interval_s", scenario.snapshotSeconds);
    out.number("arrival_threshold_m", scenario.arrivalThresholdMetres);
    out.choice("boundary", std::optional(scenario.boundary), boundaryNames);
    writeSource(out, scenario.source);
    for (const Layer& layer : scenario.layers) {
        out.heading("[[layer]]");
        out.text("name", layer.name);
        out.path("bathymetry", layer.bathymetry.file);
        if (const std::optional<Extent>& edges = layer.bathymetry.extent)
            out.line("extent", fmt::format("[{}, {}, {}, {}]", edges->west, edges->east, edges->south, edges->north));
        out.number("cell_arcmin", layer.bathymetry.cellArcMinutes);
        out.choice("positive", layer.bathymetry.positive, positiveNames);
        out.choice("units", layer.bathymetry.unit, unitNames);
        out.number("min_depth_m", layer.minDepthMetres);
        out.text("equations", "linear");
    }
    for (const Gauge& gauge : scenario.gauges) {
        out.heading("[[gauge]]");
        out.text("name", gauge.name);
        out.number("lon", gauge.position.lon);
        out.number("lat", gauge.position.lat);
        out.path("observed", gauge.observed);
    }
    writeFile(file, out.result());
}

} // namespace lamina::io
