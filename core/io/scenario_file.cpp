#include "core/io/scenario_file.h"

#include "core/io/files.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <numeric>
#include <sstream>

namespace lamina::io {
namespace {

using namespace wave;
using Names = std::vector<std::string_view>;

constexpr int scenarioFormat = 1;

// In the order of their enumerations.
const Names boundaryNames{"open", "wall"};
const Names referenceNames{"centroid", "top_centre"};
const Names positiveNames{"up", "down"};
const Names unitNames{"m", "km", "ft"};

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return lower;
}

std::size_t editDistance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> costs(to.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t at = 1; at <= to.size(); ++at)
            diagonal = std::exchange(
                costs[at], std::min({costs[at] + 1, costs[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)}));
    }
    return costs.back();
}

/// A key that only lacks its unit is nearer than any misspelling.
std::string_view nearestKey(const std::string& key, const Names& known) {
    return std::ranges::min(
        known, {}, [&](std::string_view name) { return name.starts_with(key + "_") ? 0 : editDistance(key, name); });
}

/// A TOML table whose every key must be known.
class Section {
public:
    Section(const std::filesystem::path& file, const toml::table& table, std::string name, const Names& known)
        : m_file(file), m_table(table), m_name(std::move(name)) {
        for (const auto& [key, value] : table)
            if (std::ranges::find(known, key.str()) == known.end())
                fail(key.str(), fmt::format("\"{}\" is not a key of {}. Did you mean \"{}\"?", key.str(), m_name,
                                            nearestKey(lowerCase(key.str()), known)));
    }

    [[noreturn]] void fail(std::string_view key, const std::string& problem) const {
        const toml::node* node = m_table.get(key);
        throw InputError(fmt::format("{}, line {}: {}", m_file.string(),
                                     (node ? node->source() : m_table.source()).begin.line, problem));
    }

    [[nodiscard]] bool has(std::string_view key) const { return m_table.contains(key); }

    void require(const Names& keys) const {
        for (const std::string_view key : keys)
            if (!has(key))
                fail(key, fmt::format("{} needs \"{}\".", m_name, key));
    }

    [[nodiscard]] std::optional<double> number(std::string_view key, double least = -1e12, double most = 1e12) const {
        if (!has(key))
            return std::nullopt;
        if (!m_table[key].is_number())
            fail(key, fmt::format("\"{}\" must be a number, without quotes or a unit.", key));
        const double value = m_table[key].value_or(std::numeric_limits<double>::infinity());
        if (!(value >= least && value <= most))
            fail(key, fmt::format("\"{}\" is {:g}, but must lie between {:g} and {:g}.", key, value, least, most));
        return value;
    }

    /// Buoys are known by numbers, so a whole number serves as text.
    [[nodiscard]] std::optional<std::string> text(std::string_view key) const {
        if (m_table[key].is_integer())
            return std::to_string(m_table[key].as_integer()->get());
        if (has(key) && !m_table[key].is_string())
            fail(key, fmt::format("\"{}\" must be text in quotes.", key));
        return m_table[key].value<std::string>();
    }

    template <class Choice> [[nodiscard]] std::optional<Choice> choice(std::string_view key, const Names& names) const {
        const std::optional<std::string> word = text(key);
        if (!word)
            return std::nullopt;
        const auto found = std::ranges::find(names, lowerCase(*word));
        if (found == names.end())
            fail(key, fmt::format("\"{}\" is \"{}\", but must be \"{}\".", key, *word, fmt::join(names, "\" or \"")));
        return static_cast<Choice>(found - names.begin());
    }

    [[nodiscard]] std::filesystem::path path(std::string_view key) const {
        const std::optional<std::string> name = text(key);
        if (name && (name->empty() || name->find("://") != std::string::npos))
            fail(key, fmt::format("\"{}\" must name a file on this computer.", key));
        return name ? std::filesystem::absolute(m_file).parent_path() / *name : std::filesystem::path();
    }

    [[nodiscard]] std::optional<Extent> extent(std::string_view key) const {
        if (!has(key))
            return std::nullopt;
        std::vector<double> edges;
        if (const toml::array* array = m_table[key].as_array())
            for (const toml::node& edge : *array)
                edges.push_back(edge.value_or(std::numeric_limits<double>::infinity()));
        if (edges.size() != 4 || !std::ranges::all_of(edges, [](double edge) { return std::abs(edge) <= 720; }))
            fail(key, fmt::format("\"{}\" must be four numbers in degrees: [west, east, south, north].", key));
        return Extent{edges[0], edges[1], edges[2], edges[3]};
    }

    /// Of `[[key]]`, or of a single `[key]`.
    [[nodiscard]] std::vector<Section> sections(std::string_view key, const std::string& name,
                                                const Names& known) const {
        std::vector<Section> found;
        if (const toml::table* table = m_table[key].as_table())
            found.emplace_back(m_file, *table, name, known);
        else if (m_table[key].is_array_of_tables())
            for (const toml::node& node : *m_table[key].as_array())
                found.emplace_back(m_file, *node.as_table(), name, known);
        else if (has(key))
            fail(key, fmt::format("\"{}\" must be a table: write {} on a line, and its keys below.", key, name));
        return found;
    }

private:
    const std::filesystem::path& m_file;
    const toml::table& m_table;
    std::string m_name;
};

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
                                 .extent = section.extent("extent"),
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

std::string quoted(const std::string& text) {
    std::ostringstream stream;
    stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
    return stream.str();
}

/// Writes keys in the order that a person would, which toml++ does not keep.
class Writer {
public:
    explicit Writer(const std::filesystem::path& file) : m_folder(std::filesystem::absolute(file).parent_path()) {}

    void heading(std::string_view name) { m_text += fmt::format("\n{}\n", name); }
    void line(std::string_view key, const std::string& value) { m_text += fmt::format("{} = {}\n", key, value); }

    void number(std::string_view key, std::optional<double> value) {
        if (value)
            line(key, fmt::format("{}", *value));
    }

    void text(std::string_view key, const std::string& value) {
        if (!value.empty())
            line(key, io::quoted(value));
    }

    template <class Choice> void choice(std::string_view key, std::optional<Choice> value, const Names& names) {
        if (value)
            text(key, std::string(names[static_cast<std::size_t>(*value)]));
    }

    void path(std::string_view key, const std::filesystem::path& file) {
        if (!file.empty())
            text(key, std::filesystem::proximate(file, m_folder));
    }

    [[nodiscard]] const std::string& result() const { return m_text; }

private:
    std::filesystem::path m_folder;
    std::string m_text;
};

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
    toml::table table;
    try {
        table = toml::parse(readFile(file));
    } catch (const toml::parse_error& error) {
        throw InputError(fmt::format("{}, line {}: this is not a scenario in TOML. {}.", file.string(),
                                     error.source().begin.line, error.description()));
    }
    if (table["format"].value_or(scenarioFormat) > scenarioFormat)
        throw InputError(fmt::format("{} has format {}, which needs a newer version of Lamina.", file.string(),
                                     table["format"].value_or(0)));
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
