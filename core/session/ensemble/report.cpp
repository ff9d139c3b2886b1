#include "core/session/ensemble/report.h"

#include "core/io/results/result_reader.h"
#include "core/io/scenario/file.h"
#include "core/io/table/text_table.h"
#include "core/io/text/json_text.h"
#include "core/map/longitude_frame.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace lamina {
namespace {

namespace fs = std::filesystem;
using namespace wave;
using Json = io::CheckedJson<nlohmann::ordered_map>;

constexpr int reportFormat = 1;

/// Without the digits that a float gains as a double. NaN is written as null.
double shortened(double value) {
    return std::isfinite(value) ? std::stod(fmt::format("{:.7g}", value)) : value;
}

double numberOf(const Json& json) {
    return json.is_null() ? MemberRecord::none : json.get<double>();
}

Json describeLayer(const WaveModel& model, const LongitudeFrame& frame, std::size_t index) {
    const Layer& given = model.scenario.layers[index];
    const Grid grid = frame.of(model.grid(index));
    const bool flat = grid.coordinates == Coordinates::Cartesian;
    Json layer{{"name", given.name},
               {"equations", model.wetsAndDries(index) ? "nonlinear" : "linear"},
               {"nx", grid.nx},
               {"ny", grid.ny},
               {"west", grid.west},
               {"south", grid.south},
               {flat ? "cell_x_m" : "cell_lon_arcmin", grid.cellLon * (flat ? 1 : 60)},
               {flat ? "cell_y_m" : "cell_lat_arcmin", grid.cellLat * (flat ? 1 : 60)},
               {"maps", Json::array()}};
    if (index > 0)
        layer.update({{"parent", given.parent}, {"ratio", given.ratio}});
    return layer;
}

void addHazard(Json& json, const HazardCurves& curves) {
    json["finished_annual_rate"] = curves.annualRate > 0 ? Json(shortened(curves.annualRate)) : Json();
    json["curve_heights_m"] = curves.heightsMetres;
    const auto list = [](std::vector<double> values) {
        std::ranges::transform(values, values.begin(), shortened);
        return values;
    };
    for (std::size_t index = 0; const GaugeHazard& gauge : curves.gauges)
        json["gauges"][index++].update(
            {{"max_m", shortened(gauge.highestMetres)},
             {"highest_member", gauge.highestMember > 0 ? Json(gauge.highestMember) : Json()},
             {"arrival_s", shortened(gauge.earliestSeconds)},
             {"percentile_heights_m", list(gauge.percentileMetres)},
             {"return_heights_m", list(gauge.returnMetres)},
             {"curve_probabilities", list(gauge.exceedance)}});
}

void addSummary(Json& json, const EnsembleSummary& summary) {
    json["status"] = summary.status;
    if (!summary.error.empty())
        json["error"] = summary.error;
    json.update({{"members", summary.members},
                 {"finished", summary.finished},
                 {"skipped", summary.skipped},
                 {"failed", summary.failed},
                 {"failures", Json::array()},
                 {"ranks", summary.ranks},
                 {"workers", Json::array()},
                 {"timings",
                  {{"members_s", summary.memberSeconds},
                   {"write_s", summary.writeSeconds},
                   {"summed_source_s", summary.sourceSeconds},
                   {"summed_wave_s", summary.waveSeconds},
                   {"summed_statistics_s", summary.statisticsSeconds},
                   {"summed_checkpoint_s", summary.checkpointSeconds}}}});
    for (const EnsembleSummary::Failure& failure : summary.failures)
        json["failures"].push_back({{"member", failure.member}, {"name", failure.name}, {"error", failure.error}});
    for (const EnsembleSummary::Worker& worker : summary.workers)
        json["workers"].push_back({{"rank", worker.rank},
                                   {"device", worker.device},
                                   {"members", worker.members},
                                   {"bathymetry_loads", worker.loads}});
}

EnsembleSummary summaryOf(const Json& json) {
    EnsembleSummary summary{.error = json.value("error", "")};
    json.at("status").get_to(summary.status);
    json.at("members").get_to(summary.members);
    json.at("finished").get_to(summary.finished);
    json.at("skipped").get_to(summary.skipped);
    json.at("failed").get_to(summary.failed);
    json.at("ranks").get_to(summary.ranks);
    json.at("timings").at("members_s").get_to(summary.memberSeconds);
    for (const Json& failure : json.at("failures"))
        summary.failures.push_back({failure.at("member"), failure.at("name"), failure.at("error")});
    for (const Json& worker : json.at("workers"))
        summary.workers.push_back({worker.at("rank"), worker.at("device"), worker.at("members")});
    return summary;
}

void refuseLaterFormat(const Json& json, const fs::path& folder) {
    if (json.at("format") > reportFormat)
        throw InputError(fmt::format("The ensemble in {} was run by a later version of Lamina.", folder.string()));
}

/// A report may come from anywhere, and must name nothing outside its folder.
fs::path mapFile(const fs::path& folder, const std::string& layer, const std::string& name) {
    if (!io::canNameLayer(layer) || !io::canNameLayer(name))
        throw InputError(fmt::format("{} is damaged.", (folder / ensembleReportName).string()));
    return folder / layer / (name + ".tif");
}

void addLayer(WaveModel& model, const Json& json, const fs::path& folder) {
    const bool flat = model.scenario.coordinates == Coordinates::Cartesian;
    const Grid grid{json.at("nx"),
                    json.at("ny"),
                    json.at("west"),
                    json.at("south"),
                    json.at(flat ? "cell_x_m" : "cell_lon_arcmin").get<double>() / (flat ? 1 : 60),
                    json.at(flat ? "cell_y_m" : "cell_lat_arcmin").get<double>() / (flat ? 1 : 60),
                    model.scenario.coordinates};
    if (!(grid.cellLon > 0 && grid.cellLat > 0))
        throw InputError(fmt::format("{} is damaged.", (folder / ensembleReportName).string()));
    Layer layer;
    json.at("name").get_to(layer.name);
    layer.equations = json.at("equations") == "linear" ? Equations::Linear : Equations::Nonlinear;
    layer.parent = json.value("parent", "");
    layer.ratio = json.value("ratio", 0);
    const auto relief = std::make_shared<Relief>(
        Relief{grid, io::readMapValues(mapFile(folder, layer.name, ensembleReliefName), grid)});
    LayerSetup setup{layer.name,
                     std::make_shared<InitialState>(fillInitialState(*relief, std::vector<float>(grid.size()), 0,
                                                                     layer.equations, model.scenario.tideMetres))};
    if (const std::vector<Layer>& earlier = model.scenario.layers; !earlier.empty()) {
        const auto parent = std::ranges::find(earlier, layer.parent, &Layer::name) - earlier.begin();
        setup.nest = Nest{.parent = static_cast<int>(parent % std::ssize(earlier)), .ratio = layer.ratio};
    }
    model.scenario.layers.push_back(layer);
    model.setup.layers.push_back(std::move(setup));
    model.layers.push_back({relief});
    if (json.contains("dry_lowland_m2"))
        model.layers.back().lowland =
            Lowland::fromMap(io::readMapValues(mapFile(folder, layer.name, ensembleLowlandName), grid));
}

std::shared_ptr<const WaveModel> modelOf(const Json& json, const fs::path& folder) {
    auto model = std::make_shared<WaveModel>();
    Scenario& scenario = model->scenario;
    const Json& settings = json.at("settings");
    const bool flat = settings.at("coordinates") == "cartesian";
    scenario.coordinates = flat ? Coordinates::Cartesian : Coordinates::Spherical;
    json.at("title").get_to(scenario.title);
    settings.at("duration_s").get_to(scenario.durationSeconds);
    settings.at("tide_m").get_to(scenario.tideMetres);
    for (const Json& layer : json.at("layers"))
        addLayer(*model, layer, folder);
    if (model->layers.empty() || !(scenario.durationSeconds > 0))
        throw InputError(fmt::format("{} is damaged.", (folder / ensembleReportName).string()));
    for (const Json& gauge : json.at("gauges")) {
        const LonLat position{gauge.at(flat ? "x" : "lon"), gauge.at(flat ? "y" : "lat")};
        scenario.gauges.push_back({gauge.at("name"), position});
        model->setup.gauges.push_back(locateGauge(model->setup, position));
    }
    return model;
}

HazardCurves curvesOf(const Json& json) {
    HazardCurves curves;
    if (!json.contains("curve_heights_m"))
        return curves;
    json.at("curve_heights_m").get_to(curves.heightsMetres);
    curves.annualRate = std::fmax(numberOf(json.at("finished_annual_rate")), 0);
    for (const Json& gauge : json.at("gauges")) {
        GaugeHazard& hazard = curves.gauges.emplace_back();
        hazard.highestMetres = numberOf(gauge.at("max_m"));
        gauge.at("curve_probabilities").get_to(hazard.exceedance);
        hazard.exceedance.resize(curves.heightsMetres.size());
    }
    return curves;
}

} // namespace

std::string describeEnsemble(const EnsembleModel& model, const RunningStatistics& running,
                             const EnsembleSummary& summary, const std::string& checksum) {
    const Scenario& scenario = model.baseModel->scenario;
    const bool flat = scenario.coordinates == Coordinates::Cartesian;
    const LongitudeFrame frame(*model.baseModel);
    const bool ended = summary.status != "running";
    Json json{{"format", reportFormat},
              {"version", LAMINA_VERSION},
              {"title", model.title()},
              {"ensemble", model.plan.file.lexically_normal().string()},
              {"scenario", model.plan.scenario.lexically_normal().string()}};
    addSummary(json, summary);
    json["settings"] = {{"coordinates", flat ? "cartesian" : "spherical"},
                        {"duration_s", scenario.durationSeconds},
                        {"tide_m", scenario.tideMetres},
                        {"seed", model.plan.seed},
                        {"thresholds_m", model.plan.thresholdsMetres},
                        {"percentiles", model.plan.percentiles},
                        {"return_periods_yr", model.plan.returnPeriodsYears},
                        {"bins_per_octave", running.binsPerOctave()},
                        {"crc32", checksum}};
    json["warnings"] = model.warnings;
    for (std::size_t index = 0; index < scenario.layers.size(); ++index) {
        Json layer = describeLayer(*model.baseModel, frame, index);
        if (const Lowland* lowland = model.baseModel->layers[index].lowland.get())
            layer["dry_lowland_m2"] = lowland->squareMetres;
        if (ended && summary.finished > 0)
            for (const auto& [kind, map, level, place] : running.maps(index))
                layer["maps"].push_back({{"name", map.name}, {"description", map.description}, {"unit", map.unit}});
        json["layers"].push_back(std::move(layer));
    }
    json["gauges"] = Json::array();
    for (const Gauge& gauge : scenario.gauges)
        json["gauges"].push_back({{"name", gauge.name},
                                  {flat ? "x" : "lon", frame.of(gauge.position).lon},
                                  {flat ? "y" : "lat", gauge.position.lat}});
    if (ended)
        addHazard(json, running.curves());
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<ReportedEnsemble> readReportedEnsemble(const fs::path& folder) try {
    ReportedEnsemble reported{io::readJsonText(folder / ensembleReportName)};
    const Json json = Json::parse(reported.text);
    refuseLaterFormat(json, folder);
    json.at("settings").at("crc32").get_to(reported.checksum);
    reported.file = json.at("ensemble").get<std::string>();
    reported.whole = json.at("finished") == json.at("members") && json.at("status") == "finished";
    return reported;
} catch (const Json::exception&) {
    return std::nullopt;
}

std::vector<float> StoredEnsemble::map(std::size_t layer, const std::string& name) const {
    if (std::ranges::count(maps[layer], name, &io::MapQuantity::name) == 0)
        return {};
    return io::readMapValues(mapFile(folder, model->scenario.layers[layer].name, name), model->grid(layer));
}

std::vector<MemberRow> StoredEnsemble::members() const {
    enum Column : std::uint8_t {
        Number,
        Name,
        Status,
        Magnitude,
        East,
        North,
        Rate,
        Highest,
        Rank,
        Device,
        Time,
        Note
    };
    std::vector<MemberRow> rows;
    if (std::error_code absent; !fs::exists(folder / ensembleMembersName, absent))
        return rows;
    std::string text;
    for (io::TextLines lines(folder / ensembleMembersName);
         const std::optional<std::string_view> line = lines.next();) {
        // A name may hold a line break, within quotes.
        if (std::ranges::count(text.append(*line).append(" "), '"') % 2 != 0)
            continue;
        std::vector<std::string> cells = io::splitRow(std::exchange(text, {}), ',');
        cells.resize(Note + 1);
        const auto number = [&](Column column) { return io::parseCell(cells[column]).value_or(MemberRecord::none); };
        if (cells[Name].starts_with('\'') && cells[Name].find_first_of("=+-@") == 1)
            cells[Name].erase(0, 1);
        if (io::isNumber(cells[Number]))
            rows.push_back({cells[Name],
                            cells[Status],
                            {.rank = static_cast<int>(std::fmin(std::fmax(number(Rank), 0), 1e9)),
                             .magnitude = number(Magnitude),
                             .east = number(East),
                             .north = number(North),
                             .highestMetres = number(Highest)},
                            cells[Device],
                            cells[Note]});
    }
    return rows;
}

bool isStoredEnsemble(const fs::path& path) {
    std::error_code ignored;
    return path.filename() == ensembleReportName || fs::exists(path / ensembleReportName, ignored);
}

StoredEnsemble openStoredEnsemble(const fs::path& path, std::shared_ptr<const WaveModel> model) {
    const fs::path folder =
        path.filename() == ensembleReportName ? fs::absolute(path).parent_path() : fs::absolute(path);
    try {
        const Json json = Json::parse(io::readJsonText(folder / ensembleReportName));
        refuseLaterFormat(json, folder);
        StoredEnsemble stored{.folder = folder,
                              .file = json.at("ensemble").get<std::string>(),
                              .title = json.at("title"),
                              .checksum = json.at("settings").at("crc32"),
                              .summary = summaryOf(json),
                              .curves = curvesOf(json)};
        const bool fits = model && model->layers.size() == json.at("layers").size() &&
                          model->scenario.gauges.size() == json.at("gauges").size();
        stored.model = fits ? std::move(model) : modelOf(json, folder);
        for (const Json& layer : json.at("layers")) {
            std::vector<io::MapQuantity>& maps = stored.maps.emplace_back();
            for (const Json& map : layer.at("maps"))
                maps.push_back({map.at("name"), map.at("description"), map.at("unit")});
        }
        return stored;
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{} is damaged, or is not of an ensemble: {}",
                                     (folder / ensembleReportName).string(), error.what()));
    }
}

} // namespace lamina
