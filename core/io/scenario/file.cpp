#include "core/io/scenario/file.h"

#include "core/io/gauges/list.h"
#include "core/io/table/key_text.h"
#include "core/io/text/toml_file.h"
#include "core/io/text/utc_time.h"
#include "core/io/text/words.h"
#include "core/run/limits.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

namespace lamina::io {
namespace {

using namespace wave;

/// Of the parts' keys in either coordinates, and `more`.
template <class... Parts> Names keyNames(Names more = {}) {
    const auto add = [&](auto part) {
        for (const Coordinates coordinates : {Coordinates::Spherical, Coordinates::Cartesian})
            std::ranges::transform(keysOf(part, {.coordinates = coordinates}), std::back_inserter(more), &Key::name);
    };
    (add(Parts{}), ...);
    return more;
}

/// With `numbersAreText`, any number serves as text, and not only a whole one.
void readKey(const Section& section, const Key& key, bool numbersAreText) {
    const auto node = section[key.name];
    if (key.kind == Key::Kind::Flag && key.optional && node.is_string() &&
        lowerCase(*section.text(key.name)) == "auto") {
        key.set({});
    } else if (!key.applies && !key.refusal.empty()) {
        if (key.kind == Key::Kind::Flag ? section.flag(key.name) : key.optional || node.value_or(1.0) != 0)
            section.fail(key.name, fmt::format(fmt::runtime(key.refusal), key.name));
    } else if (key.kind == Key::Kind::Number) {
        key.set(*section.number(key.name, key.least, key.most));
    } else if (key.kind == Key::Kind::Whole) {
        key.set(static_cast<double>(*section.whole(key.name, key.least, key.most)));
    } else if (key.kind == Key::Kind::Flag) {
        key.set(section.flag(key.name));
    } else if (key.kind == Key::Kind::Path) {
        key.set(section.path(key.name));
    } else if (key.kind != Key::Kind::ByHand) {
        const std::string text = numbersAreText && node.is_floating_point()
                                     ? plainText(*section.number(key.name, -1e39, 1e39))
                                     : *section.text(key.name);
        try {
            setKey(key, text);
        } catch (const InputError& error) {
            section.fail(key.name, error.what());
        }
    }
}

std::optional<Section> onlySection(const Section& owner, std::string_view key, const std::string& name,
                                   const Names& known) {
    const std::vector<Section> sections = owner.sections(key, name, known);
    if (sections.size() > 1)
        sections[1].fail({}, fmt::format("there can be only one {}.", name));
    return sections.empty() ? std::nullopt : std::optional(sections.front());
}

std::vector<double> readThresholds(const Section& top) {
    constexpr std::string_view key = "arrival_threshold_m";
    if (!top.has(key))
        return Scenario{}.arrivalThresholdsMetres;
    std::vector<double> metres = numbersOf(*top[key].node());
    const auto sound = [&](double value) {
        return value >= 1e-9 && value <= 100 && std::ranges::count(metres, value) == 1;
    };
    if (metres.empty() || metres.size() > Tracking::mostArrivalThresholds || !std::ranges::all_of(metres, sound))
        top.fail(key,
                 fmt::format("\"{}\" must be a number above 0 and up to 100, or a list of at most {} different ones.",
                             key, Tracking::mostArrivalThresholds));
    return metres;
}

Boundaries readBoundaries(const Section& top) {
    if (!top["boundary"].is_table())
        return allSides(top.choice<Boundary>("boundary", words::boundaries).value_or(Boundary::Open));
    const Section section = top.sections("boundary", "[boundary]", words::sides).front();
    Boundaries sides{};
    for (std::size_t side = 0; side < sides.size(); ++side)
        sides[side] = section.choice<Boundary>(words::sides[side], words::boundaries).value_or(Boundary::Open);
    const auto periodic = [&](Side side) { return sides[static_cast<std::size_t>(side)] == Boundary::Periodic; };
    if (periodic(Side::West) != periodic(Side::East) || periodic(Side::South) || periodic(Side::North))
        top.fail("boundary", "only west and east can be periodic, and only together.");
    return sides;
}

std::set<Product> readProducts(const Section& top) {
    if (!top.has("products"))
        return Scenario{}.products;
    if (!top["products"].is_array())
        top.fail("products", "\"products\" must be a list, such as [\"flow_depth\", \"speed\"].");
    std::set<Product> products;
    for (const toml::node& node : *top["products"].as_array()) {
        const std::string name = node.value_or(std::string());
        const auto found = std::ranges::find(words::products, lowerCase(name));
        if (found == words::products.end())
            top.fail("products",
                     fmt::format("\"{}\" is not a product. They are {}.", name, fmt::join(words::products, ", ")));
        products.insert(static_cast<Product>(found - words::products.begin()));
    }
    return products;
}

std::optional<double> readOrigin(const Section& top) {
    constexpr std::string_view key = "origin_time";
    if (!top.has(key))
        return std::nullopt;
    std::ostringstream text;
    if (top[key].is_date_time())
        text << *top[key].value<toml::date_time>();
    const std::optional<double> seconds = parseUtc(top[key].value_or(text.str()));
    if (!seconds)
        top.fail(key, "\"origin_time\" must be a date and time, such as 2011-03-11T05:46:24Z.");
    return seconds;
}

/// Reads the keys of the table, and checks the rules that join several.
class ScenarioReader {
public:
    explicit ScenarioReader(const Section& top) {
        read(top, m_scenario, {"gauges"});
        m_flat = m_scenario.coordinates == Coordinates::Cartesian;
        m_otherFrame.coordinates = m_flat ? Coordinates::Spherical : Coordinates::Cartesian;
        m_scenario.arrivalThresholdsMetres = readThresholds(top);
        m_scenario.boundaries = readBoundaries(top);
        m_scenario.products = readProducts(top);
        m_scenario.originUtcSeconds = readOrigin(top);
        if (const std::optional<Section> section =
                onlySection(top, "source", "[source]",
                            keyNames<Source>({"fault", "sea_floor", "landslide", "wave_maker", "uplift", "pressure"})))
            readSource(*section, m_scenario.source);
        top.require({"layer"});
        for (const Section& section : top.sections("layer", "[[layer]]", layerKeyNames()))
            m_scenario.layers.push_back(layer(section, m_scenario.layers));
        for (const Section& section : top.sections("polygon", "[[polygon]]", keyNames<Polygon>()))
            readPolygon(section, m_scenario.polygons.emplace_back());
        readGauges(top);
    }

    Scenario take() { return std::move(m_scenario); }

private:
    static Names layerKeyNames() {
        Names names = keyNames<Layer, ReliefFile>();
        std::erase(names, "file");
        return names;
    }

    /// What the section does not say stays as it is. A fault's ranges are left to faultProblem.
    template <class Part> void read(const Section& section, Part& part, const Names& except = {}) const {
        Keys keys = keysOf(part, m_scenario);
        const Keys others = keysOf(part, m_otherFrame);
        for (std::size_t row = 0; row < keys.size(); ++row)
            if (const std::string_view other = others[row].name; other != keys[row].name && section.has(other))
                section.fail(other,
                             fmt::format("\"{}\" needs coordinates = \"{}\" at the top of the file. Here, give \"{}\".",
                                         other, words::coordinates[m_flat ? 0 : 1], keys[row].name));
        for (const Key& key : keys)
            if (key.isRequired)
                section.require({key.name});
        for (std::size_t row = 0; row < keys.size(); ++row) {
            if (!section.has(keys[row].name) || std::ranges::count(except, keys[row].name) > 0)
                continue;
            if (std::is_same_v<Part, Fault>)
                std::tie(keys[row].least, keys[row].most) = std::pair(-1e12, 1e12);
            readKey(section, keys[row], std::is_same_v<Part, ReliefFile> || std::is_same_v<Part, RecordKeys>);
            keys = keysOf(part, m_scenario); // Later rows may depend on it.
        }
    }

    /// Under `key` stands a name, or a table with a "file". The section's keys serve for those that a table leaves out.
    std::filesystem::path recordFile(const Section& section, std::string_view key, RecordKeys& keys) const {
        read(section, keys);
        if (!section[key].is_table())
            return section.path(key);
        const Section inner =
            section.inner(*section[key].as_table(), fmt::format("\"{}\"", key), keyNames<RecordKeys>({"file"}));
        inner.require({"file"});
        read(inner, keys);
        return inner.path("file");
    }

    /// "bathymetry" is a name, a table, or a list of either. The layer's keys serve for those that a table leaves out.
    [[nodiscard]] std::vector<ReliefFile> reliefFiles(const Section& layer) const {
        ReliefFile usual;
        read(layer, usual);
        std::vector<ReliefFile> files;
        const auto add = [&](const toml::node& node) {
            ReliefFile& file = files.emplace_back(usual);
            if (!node.is_table()) {
                file.file = layer.pathOf("bathymetry", node.value_or(std::string()));
                return;
            }
            const Section section = layer.inner(*node.as_table(), "a grid of \"bathymetry\"", keyNames<ReliefFile>());
            section.require({"file"});
            read(section, file);
        };
        if (const toml::array* list = layer["bathymetry"].as_array(); list && !list->empty())
            std::ranges::for_each(*list, add);
        else
            add(*layer["bathymetry"].node());
        return files;
    }

    void readSource(const Section& section, Source& source) const {
        read(section, source);
        for (const Section& frame : section.sections("sea_floor", "[[source.sea_floor]]", keyNames<FloorFrame>())) {
            const double before = source.seaFloor.empty() ? -1 : source.seaFloor.back().seconds;
            read(frame, source.seaFloor.emplace_back());
            if (source.seaFloor.back().seconds <= before)
                frame.fail("time_s", "each frame of the sea floor must be later than the one before.");
        }
        if (const auto slide = onlySection(section, "landslide", "[source.landslide]", keyNames<Landslide>()))
            readLandslide(*slide, source.landslide.emplace());
        if (const auto maker =
                onlySection(section, "wave_maker", "[source.wave_maker]", keyNames<IncomingWave, RecordKeys>()))
            readWaveMaker(*maker, source.waveMaker.emplace());
        if (const auto pulse = onlySection(section, "pressure", "[source.pressure]", keyNames<PressurePulse>()))
            read(*pulse, source.pressure.emplace());
        for (const Section& uplift : section.sections("uplift", "[[source.uplift]]", keyNames<TimedUplift>()))
            read(uplift, source.uplifts.emplace_back());
        for (const Section& plane : section.sections("fault", "[[source.fault]]", keyNames<Fault>()))
            readFault(plane, source.faults.emplace_back());
    }

    void readFault(const Section& section, Fault& fault) const {
        read(section, fault.position);
        read(section, fault);
        normaliseAngles(fault);
        // One that only stands above the ground is left to the check, which offers to lower it.
        Fault byItsTop = fault;
        byItsTop.reference = FaultReference::TopCentre;
        if (const std::string problem = faultProblem(byItsTop, m_scenario.coordinates); !problem.empty())
            section.fail({}, fmt::format("this fault is impossible: {}.", problem));
    }

    [[nodiscard]] bool isCoordinate(double value) const { return std::abs(value) <= (m_flat ? farthestMetres : 720); }

    [[nodiscard]] bool isPoint(const std::vector<double>& values) const {
        return values.size() == 2 && isCoordinate(values[0]) && isCoordinate(values[1]) &&
               (m_flat || std::abs(values[1]) < 90);
    }

    [[nodiscard]] LonLat point(const Section& section, std::string_view key) const {
        const std::vector<double> values = numbersOf(*section[key].node());
        if (!isPoint(values))
            section.fail(key, fmt::format("\"{}\" must be two numbers: [{}].", key, m_flat ? "x, y" : "lon, lat"));
        return {values[0], values[1]};
    }

    [[nodiscard]] std::optional<Extent> extent(const Section& section) const {
        if (!section.has("extent"))
            return std::nullopt;
        const std::vector<double> edges = numbersOf(*section["extent"].node());
        if (edges.size() != 4 || !std::ranges::all_of(edges, [&](double edge) { return isCoordinate(edge); }))
            section.fail("extent", fmt::format("\"extent\" must be four numbers in {}: [west, east, south, north].",
                                               m_flat ? "metres" : "degrees"));
        return Extent{edges[0], edges[1], edges[2], edges[3]};
    }

    void readPolygon(const Section& section, Polygon& polygon) const {
        read(section, polygon);
        if (section.has("file") == section.has("points"))
            section.fail("points", "a polygon needs either \"points\", a list of its corners, or \"file\".");
        if (!section.has("points"))
            return;
        const auto refuse = [&] {
            section.fail("points", fmt::format("\"points\" must be a list of three or more corners, each as [{}].",
                                               m_flat ? "x, y" : "lon, lat"));
        };
        const toml::array* corners = section["points"].as_array();
        if (!corners || corners->size() < 3)
            return refuse();
        for (const toml::node& corner : *corners) {
            const std::vector<double> values = numbersOf(corner);
            if (!isPoint(values))
                refuse();
            polygon.points.push_back({values[0], values[1]});
        }
    }

    void readLandslide(const Section& section, Landslide& slide) const {
        read(section, slide);
        slide.from = point(section, "from");
        slide.to = point(section, "to");
        if (slide.from.lat == slide.to.lat &&
            (m_flat ? slide.to.lon : longitudeNear(slide.to.lon, slide.from.lon)) == slide.from.lon)
            section.fail("to", "the slide must go somewhere: \"to\" is the same as \"from\".");
    }

    void readWaveMaker(const Section& section, IncomingWave& wave) const {
        read(section, wave, {"series"});
        if (section.has("solitary_m") == section.has("series"))
            section.fail("series",
                         "a wave maker needs either \"solitary_m\", a height, or \"series\", a file of levels.");
        wave.series = recordFile(section, "series", wave.seriesKeys);
    }

    static const Layer& parentOf(const Section& section, const std::vector<Layer>& earlier) {
        if (!section.has("parent") || !section.has("ratio"))
            section.fail({}, "every [[layer]] after the first is a nest, and needs \"parent\" and \"ratio\".");
        const std::string name = *section.text("parent");
        auto parent = std::ranges::find(earlier, name, &Layer::name);
        if (parent == earlier.end())
            parent =
                std::ranges::find(earlier, lowerCase(name), [](const Layer& other) { return lowerCase(other.name); });
        if (parent == earlier.end()) {
            Names names;
            for (const Layer& other : earlier)
                names.push_back(other.name);
            section.fail("parent", fmt::format("the parent \"{}\" is not a layer above this one. Those are \"{}\".",
                                               name, fmt::join(names, "\", \"")));
        }
        return *parent;
    }

    [[nodiscard]] Layer layer(const Section& section, const std::vector<Layer>& earlier) const {
        limits::layers.require(earlier.size() + 1, "The scenario");
        Layer layer;
        layer.name =
            section.text("name").value_or(earlier.empty() ? layer.name : fmt::format("layer{}", earlier.size() + 1));
        if (!canNameLayer(layer.name))
            section.fail("name", fmt::format("\"{}\" cannot name the layer's folder of results.", layer.name));
        if (std::ranges::count(earlier, layer.name, &Layer::name) > 0)
            section.fail("name", fmt::format("each layer needs a name of its own, and \"{}\" is taken.", layer.name));
        std::vector<ReliefFile> files;
        if (!earlier.empty()) {
            const Layer& parent = parentOf(section, earlier);
            layer.parent = parent.name;
            layer.equations = parent.equations;
            files = parent.bathymetry.files();
        } else if (section.has("parent") || section.has("ratio") || section.has("substeps")) {
            section.fail("parent",
                         "the first [[layer]] is the outermost, and has no \"parent\", \"ratio\" or \"substeps\".");
        }
        // A file as "manning" is short for "manning_grid".
        const bool named = section["manning"].is_string() && !section.has("manning_grid");
        read(section, layer, {"parent", named ? "manning" : ""});
        if (named && layer.equations == Equations::Linear)
            section.fail("manning", std::string(keyNamed(keysOf(layer, m_scenario), "manning").refusal));
        if (named)
            layer.manningGrid = section.path("manning");
        layer.bathymetry.extent = extent(section);
        if (section.has("bathymetry")) {
            files = reliefFiles(section);
        } else {
            section.require({earlier.empty() ? "bathymetry" : "extent"});
            for (ReliefFile& file : files)
                read(section, file);
        }
        layer.bathymetry.setFiles(std::move(files));
        return layer;
    }

    void readGauges(const Section& top) {
        std::vector<Gauge>& gauges = m_scenario.gauges;
        std::set<std::string> names;
        for (const Section& section : top.sections("gauge", "[[gauge]]", keyNames<Gauge, RecordKeys>())) {
            Gauge& gauge = gauges.emplace_back(Gauge{std::to_string(gauges.size() + 1)});
            read(section, gauge, {"observed"});
            gauge.observed = recordFile(section, "observed", gauge.observedKeys);
            if (gauge.name.empty() || !names.insert(gauge.name).second)
                section.fail("name", fmt::format("each gauge needs a name of its own, and \"{}\" is not.", gauge.name));
        }
        if (top["gauges"].is_array_of_tables())
            top.fail("gauges", "\"gauges\" names a file that lists them. Did you mean \"gauge\"?");
        m_scenario.gaugeList = top.path("gauges");
        if (m_scenario.gaugeList.empty())
            return;
        for (Gauge& gauge : readGaugeList(m_scenario.gaugeList, m_scenario.coordinates, gauges.size() + 1)) {
            if (names.contains(gauge.name))
                top.fail("gauges", fmt::format("this list and a [[gauge]] both have the name \"{}\".", gauge.name));
            gauges.push_back(std::move(gauge));
        }
    }

    Scenario m_scenario;
    Scenario m_otherFrame;
    bool m_flat = false;
};

} // namespace

Scenario readScenario(const std::filesystem::path& file) {
    const toml::table table = readToml(file, "scenario", scenarioFormat);
    const Section top(file, table, "a scenario", keyNames<Scenario>({"format", "source", "layer", "polygon", "gauge"}));
    static_cast<void>(top.number("format", 1, scenarioFormat));
    Scenario scenario = ScenarioReader(top).take();
    scenario.file = std::filesystem::absolute(file);
    return scenario;
}

bool canNameLayer(const std::string& name) {
    constexpr std::array taken{"run.json",           "gauges.csv",           "replay.bin",
                               "checkpoint.bin",     "report.html",          "ensemble.json",
                               "members.csv",        "hazard_curves.csv",    "gauge_statistics.csv",
                               "members.checkpoint", "statistics.checkpoint"};
    constexpr std::size_t mostBytes = 255;
    const auto isBarred = [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == '\\'; };
    return !name.empty() && name.size() <= mostBytes && !name.starts_with('.') &&
           std::ranges::count(taken, name) == 0 && std::ranges::none_of(name, isBarred);
}

} // namespace lamina::io
