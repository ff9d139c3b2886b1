#include "core/io/file/document_file.h"
#include "core/io/gauges/list.h"
#include "core/io/scenario/file.h"
#include "core/io/text/toml_comments.h"
#include "core/io/text/toml_file.h"
#include "core/io/text/utc_time.h"
#include "core/wave/scenario/keys.h"

#include <map>

namespace lamina::io {
namespace {

using namespace wave;

/// How many of the last gauges the scenario's list still gives as they are: all of the list's, or none.
std::size_t listedGauges(const Scenario& scenario) try {
    if (scenario.gaugeList.empty())
        return 0;
    const std::size_t count = readGaugeList(scenario.gaugeList, scenario.coordinates).size();
    if (count > scenario.gauges.size())
        return 0;
    const std::vector<Gauge> listed =
        readGaugeList(scenario.gaugeList, scenario.coordinates, scenario.gauges.size() - count + 1);
    return std::ranges::equal(listed, std::span(scenario.gauges).last(count)) ? count : 0;
} catch (const InputError&) {
    return 0;
}

bool isWritten(const Key& key) {
    return key.value != KeyValue() && (key.applies || key.refusal.empty()) && (key.isAlwaysWritten || !key.isDefault);
}

class ScenarioWriter : Writer {
public:
    ScenarioWriter(const std::filesystem::path& file, Scenario scenario)
        : Writer(file), m_scenario(std::move(scenario)) {
        for (const std::string& setting : m_scenario.notHonoured)
            comment(setting);
        const std::size_t listed = listedGauges(m_scenario);
        m_scenario.gauges.resize(m_scenario.gauges.size() - listed);
        if (listed == 0)
            m_scenario.gaugeList.clear();
        number("format", scenarioFormat);
        write(m_scenario, {{"origin_time", [&] { writeOrigin(); }}, {"boundary", [&] { writeBoundaries(); }}});
        writeSource(m_scenario.source);
        for (Layer& layer : m_scenario.layers)
            table("[[layer]]", layer, {{"bathymetry", [&] { writeRelief(layer.bathymetry); }}});
        for (Polygon& polygon : m_scenario.polygons)
            table("[[polygon]]", polygon, {{"points", [&] { writePoints(polygon.points); }}});
        for (Gauge& gauge : m_scenario.gauges) {
            table("[[gauge]]", gauge);
            write(gauge.observedKeys);
        }
    }

    using Writer::result;

private:
    /// What is written in the place of some keys.
    using ByHand = std::map<std::string_view, std::function<void()>>;

    [[nodiscard]] std::string tomlOf(const KeyValue& value) const {
        if (const auto* file = std::get_if<std::filesystem::path>(&value))
            return pathText(*file);
        if (const auto* names = std::get_if<std::vector<std::string>>(&value))
            return names->empty() ? "[]" : fmt::format("[\"{}\"]", fmt::join(*names, "\", \""));
        const std::string plain = plainText(value);
        return std::holds_alternative<std::string>(value)           ? io::quoted(plain)
               : std::holds_alternative<std::vector<double>>(value) ? fmt::format("[{}]", plain)
                                                                    : plain;
    }

    template <class Part> void write(Part& part, const ByHand& byHand = {}) {
        for (const Key& key : keysOf(part, m_scenario))
            if (byHand.contains(key.name))
                byHand.at(key.name)();
            else if (isWritten(key))
                line(key.name, tomlOf(key.value));
    }

    template <class Part> void table(std::string_view title, Part& part, const ByHand& byHand = {}) {
        heading(title);
        write(part, byHand);
    }

    void writeOrigin() {
        if (m_scenario.originUtcSeconds)
            line("origin_time", formatUtc(*m_scenario.originUtcSeconds));
    }

    void writeBoundaries() {
        const Boundaries& boundaries = m_scenario.boundaries;
        if (boundaries == allSides(boundaries.front()))
            return choice("boundary", std::optional(boundaries.front()), words::boundaries);
        std::vector<std::string> sides;
        for (const Boundary boundary : boundaries)
            sides.push_back(fmt::format("{} = \"{}\"", words::sides[sides.size()],
                                        words::boundaries[static_cast<std::size_t>(boundary)]));
        line("boundary", fmt::format("{{ {} }}", fmt::join(sides, ", ")));
    }

    void writePoints(const std::vector<LonLat>& points) {
        std::string corners;
        for (const LonLat& point : points)
            corners += fmt::format("    [{}, {}],\n", point.lon, point.lat);
        if (!points.empty())
            line("points", "[\n" + corners + "]");
    }

    void writeSource(Source& source) {
        if (std::ranges::any_of(keysOf(source, m_scenario), isWritten))
            table("[source]", source);
        for (Fault& fault : source.faults)
            table("[[source.fault]]", fault);
        for (TimedUplift& uplift : source.uplifts)
            table("[[source.uplift]]", uplift);
        for (FloorFrame& frame : source.seaFloor)
            table("[[source.sea_floor]]", frame);
        if (source.landslide)
            table("[source.landslide]", *source.landslide);
        if (source.pressure)
            table("[source.pressure]", *source.pressure);
        if (std::optional<IncomingWave>& maker = source.waveMaker) {
            const auto series = [&] {
                path("series", maker->series);
                write(maker->seriesKeys);
            };
            table("[source.wave_maker]", *maker, {{"series", series}});
        }
    }

    /// The keys of one file are the layer's; those of several are in a table for each.
    void writeRelief(ReliefRequest& relief) {
        if (relief.overlays.empty()) {
            if (!relief.file.empty())
                write(relief, {{"file", [&] { path("bathymetry", relief.file); }}});
            return;
        }
        std::string tables;
        for (ReliefFile& file : relief.files()) {
            std::vector<std::string> pairs;
            for (const Key& key : keysOf(file, m_scenario))
                if (isWritten(key))
                    pairs.push_back(fmt::format("{} = {}", key.name, tomlOf(key.value)));
            tables += fmt::format("    {{ {} }},\n", fmt::join(pairs, ", "));
        }
        line("bathymetry", "[\n" + tables + "]");
    }

    Scenario m_scenario;
};

} // namespace

void writeScenario(const std::filesystem::path& file, const Scenario& scenario) {
    saveDocument(file, withCommentsOf(scenario.file, ScenarioWriter(file, scenario).result()));
}

} // namespace lamina::io
