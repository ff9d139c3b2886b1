#include "core/session/wave/run_json.h"

#include "core/io/text/utc_time.h"
#include "core/map/longitude_frame.h"
#include "core/map/products.h"
#include "core/session/checksum.h"
#include "core/session/scenario/setup_checksum.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;
using Json = nlohmann::ordered_json;

constexpr int runFormat = 1;

/// Adds those of the part's keys that apply and are set, but for any that it has already: those say what the run took.
template <class Part> Json withKeys(Json json, Part part, const Scenario& scenario) {
    const auto jsonOf = []<class Value>(const Value& value) -> Json {
        if constexpr (std::is_same_v<Value, std::filesystem::path>)
            return value.lexically_normal().string();
        else if constexpr (std::is_same_v<Value, std::monostate>)
            return nullptr;
        else
            return value;
    };
    for (const Key& key : keysOf(part, scenario))
        if (Json value = std::visit(jsonOf, key.value); key.applies && !value.is_null())
            json.emplace(std::string(key.name), key.kind == Key::Kind::Whole ? Json(value.get<int>()) : value);
    return json;
}

std::string textOf(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<Json> describeRecords(const WaveModel& model) {
    std::vector<Json> records;
    for (std::size_t index = 0; index < model.observed.size(); ++index)
        if (const Gauge& gauge = model.scenario.gauges[index]; !gauge.observed.empty())
            records.push_back(withKeys({{"role", "observed"},
                                        {"file", gauge.observed.lexically_normal().string()},
                                        {"crc32", checksum(model.observed[index])},
                                        {"gauge", index + 1},
                                        {"moves_with_ground", gauge.movesWithGround}},
                                       gauge.observedKeys, model.scenario));
    return records;
}

/// Checksums are of the values that the run used, since a grid's file may be gigabytes, and any may since have changed.
Json describeInputs(const WaveModel& model) {
    Json inputs = Json::array();
    const auto add = [&](const char* role, const std::filesystem::path& file, const auto& values) {
        if (!file.empty())
            inputs.push_back({{"role", role}, {"file", file.lexically_normal().string()}, {"crc32", checksum(values)}});
    };
    for (std::size_t index = 0; const Layer& layer : model.scenario.layers) {
        for (const ReliefFile& relief : layer.bathymetry.files())
            add("bathymetry", relief.file, model.layers[index].relief->elevation);
        add("manning", layer.manningGrid, model.setup.layers[index++].manning);
    }
    const Source& source = model.scenario.source;
    Json uplift{{"role", "source"}, {"crc32", checksum(*model.layers.front().displacement)}};
    if (!source.faultTable.empty())
        uplift["file"] = source.faultTable.lexically_normal().string();
    if (!source.surface.empty())
        uplift["surface"] = source.surface.lexically_normal().string();
    for (const FloorFrame& frame : source.seaFloor)
        uplift["sea_floor"].push_back(frame.uplift.lexically_normal().string());
    for (const TimedUplift& timed : source.uplifts)
        uplift["uplift"].push_back(timed.file.lexically_normal().string());
    if (!source.movingFloor.empty())
        uplift["moving_floor"] = source.movingFloor.lexically_normal().string();
    for (const std::filesystem::path& control : model.scenario.importedFrom)
        uplift["comcot"].push_back(control.lexically_normal().string());
    inputs.push_back(uplift);
    if (!source.pressureFrames.empty())
        inputs.push_back({{"role", "pressure"},
                          {"file", source.pressureFrames.lexically_normal().string()},
                          {"crc32", fmt::format("{:08x}", model.pressureChecksum)}});
    if (source.waveMaker)
        add("wave_maker", source.waveMaker->series, model.setup.maker->metres);
    std::ranges::move(describeRecords(model), std::back_inserter(inputs));
    return inputs;
}

/// Adds what was chosen for a layer's terms, or for one of no layer, where the scenario does not set them.
Json withTerms(Json json, const WaveModel& model, const std::string& layer, std::string_view key = {}) {
    for (const TermChoice& choice : model.physics)
        if (choice.layer == layer && (key.empty() || choice.key == key))
            json.emplace(choice.key, choice.on);
    return json;
}

Json describeSettings(const WaveModel& model) {
    const Scenario& scenario = model.scenario;
    Json boundary;
    for (const Boundary side : model.setup.boundaries)
        boundary.emplace(std::string(words::sides[boundary.size()]), words::boundaries[static_cast<std::size_t>(side)]);
    const std::uint64_t sum = setupChecksum(model);
    Json settings{{"time_step_s", model.setup.stepSeconds},
                  {"steps", model.steps},
                  {"snapshot_interval_s", model.snapshotSteps * model.setup.stepSeconds},
                  {"arrival_threshold_m", scenario.arrivalThresholdsMetres},
                  {"boundary", boundary},
                  {"crc32", fmt::format("{:08x}", static_cast<std::uint32_t>(sum))},
                  {"crc32_version", (sum >> 32) + 1}};
    if (scenario.originUtcSeconds)
        settings["origin_time"] = io::formatUtc(*scenario.originUtcSeconds);
    settings["physics"] = words::physics[static_cast<std::size_t>(scenario.physics())];
    return withTerms(withKeys(settings, scenario, scenario), model, {}, "loading");
}

Json describePhysics(const WaveModel& model) {
    Json all = Json::array();
    for (const TermChoice& choice : model.physics) {
        Json& json = all.emplace_back(Json{{"term", choice.key}});
        if (!choice.layer.empty())
            json["layer"] = choice.layer;
        json.update({{"on", choice.on},
                     {"auto", choice.automatic},
                     {"reason", choice.reason},
                     {"time_factor", choice.on ? choice.cost : 1},
                     {"text", choice.text()}});
    }
    return all;
}

Json describeSource(const WaveModel& model) {
    const Scenario& scenario = model.scenario;
    const Source& source = scenario.source;
    Json json = withKeys({{"subfaults", model.faults.size()},
                          {"mw", model.faults.empty() ? Json() : Json(momentMagnitude(model.faults))},
                          {"min_m", model.lowestSource},
                          {"max_m", model.highestSource},
                          {"kajiura", model.hasKajiura()}},
                         source, scenario);
    const auto list = [&](const char* name, const auto& parts) {
        for (const auto& part : parts)
            json[name].push_back(withKeys({}, part, scenario));
    };
    list("fault", source.faults);
    list("uplift", source.uplifts);
    list("sea_floor", source.seaFloor);
    if (source.landslide)
        json["landslide"] = withKeys({}, *source.landslide, scenario);
    if (source.pressure)
        json["pressure"] = withKeys({}, *source.pressure, scenario);
    if (source.waveMaker)
        json["wave_maker"] =
            withKeys(withKeys({}, *source.waveMaker, scenario), source.waveMaker->seriesKeys, scenario);
    return json;
}

Json describePosition(const WaveModel& model, const std::string& prefix, LonLat point) {
    const bool flat = model.scenario.coordinates == Coordinates::Cartesian;
    return {{prefix + (flat ? "x" : "lon"), point.lon}, {prefix + (flat ? "y" : "lat"), point.lat}};
}

Json describeLayer(const WaveModel& model, const LongitudeFrame& frame, std::size_t index) {
    const Layer& given = model.scenario.layers[index];
    const Grid grid = frame.of(model.grid(index));
    Json layer{{"name", given.name},  {"nx", grid.nx},       {"ny", grid.ny},        {"west", grid.west},
               {"east", grid.east()}, {"south", grid.south}, {"north", grid.north()}};
    layer.update(grid.coordinates == Coordinates::Spherical
                     ? Json{{"cell_lon_arcmin", grid.cellLon * 60}, {"cell_lat_arcmin", grid.cellLat * 60}}
                     : Json{{"cell_x_m", grid.cellLon}, {"cell_y_m", grid.cellLat}});
    if (index > 0)
        layer["substeps"] = model.setup.layers[index].substeps;
    layer = withTerms(withKeys(layer, given, model.scenario), model, given.name);
    for (const ReliefFile& file : given.bathymetry.files())
        layer["bathymetry"].push_back(withKeys({}, file, model.scenario));
    layer.update({{"wet_cells", model.setup.layers[index].initial->wetCells},
                  {"time_step_s", model.setup.stepSeconds / model.setup.stepsPerTopStep(index)},
                  {"step_limit_s", model.setup.layers[index].limit.seconds},
                  {"memory_bytes", deviceBytes(model.setup, index)}});
    if (const Lowland* lowland = model.layers[index].lowland.get(); model.wetsAndDries(index))
        layer.update({{"dry_lowland_m2", lowland ? lowland->squareMetres : 0},
                      {"crest_faces", model.setup.layers[index].crests.size()}});
    for (const WaveMap& map : mapsOf(model, index))
        layer["maps"].push_back(map.quantity.name);
    return layer;
}

Json describeStrips(const WaveLayerSummary& layer) {
    Json strips = Json::array();
    for (const StripCost& cost : layer.strips) {
        const Strip& strip = layer.layout.strips[strips.size()];
        strips.push_back({{"rank", strip.rank},
                          {"device", strip.device},
                          {"device_name", strip.deviceName},
                          {"first_row", strip.rows.first + 1},
                          {"last_row", strip.rows.end},
                          {"compute_s", cost.computeSeconds},
                          {"wait_s", cost.waitSeconds},
                          {"halo_bytes", cost.haloBytes},
                          {"memory_bytes", cost.memoryBytes}});
    }
    return {{"halo_rows", layer.layout.haloRows}, {"halo_steps", layer.layout.haloSteps}, {"strips", strips}};
}

Json describeFlood(const WaveModel& model, const LongitudeFrame& frame, double area,
                   const std::optional<RunUp>& runUp) {
    Json json{{"flooded_area_m2", area}};
    if (runUp) {
        json["max_runup_m"] = runUp->heightMetres;
        json.update(describePosition(model, "max_runup_", frame.of(runUp->position)));
    }
    return json;
}

Json describeResults(const WaveModel& model, const LongitudeFrame& frame, const WaveSummary& summary,
                     std::size_t index) {
    const WaveLayerSummary& layer = summary.layers[index];
    Json json{{"device", layer.layout.strips.front().device},
              {"device_name", layer.layout.strips.front().deviceName},
              {"compute_s", layer.stepSeconds * (summary.steps - summary.resumedAtStep)}};
    if (!layer.strips.empty())
        json.update(describeStrips(layer));
    if (summary.status == "failed")
        return json;
    json["max_height_m"] = layer.maxHeightMetres;
    json.update(describePosition(model, "max_height_", frame.of(layer.maxHeightPosition)));
    if (model.wetsAndDries(index))
        json.update(describeFlood(model, frame, layer.floodedSquareMetres, layer.highestRunUp));
    if (!layer.floodWarning.empty())
        json["flood_warning"] = layer.floodWarning;
    return json;
}

/// The model's, and then those that the run has left with its layers.
Json describeWarnings(const WaveModel& model, const Json& layers) {
    Json warnings = model.warnings;
    for (const Json& layer : layers)
        if (layer.contains("flood_warning"))
            warnings.push_back(layer["flood_warning"]);
    return warnings;
}

/// On the record's datum. Its highest sample is sought from the modelled arrival on: before that, a buoy records the
/// shaking of the ground.
Json scoreGauge(const WaveModel& model, const WaveSummary& summary, std::size_t index) {
    const std::vector<Sample>& observed = model.observed[index];
    const Sample highest = summary.asRecorded[index].highest;
    const double endSeconds = summary.steps * model.setup.stepSeconds;
    const double from = std::max(summary.gauges[index].arrivalSeconds.value_or(endSeconds), highest.seconds / 2);
    const Sample* top = nullptr;
    for (const Sample& sample : observed)
        if (sample.seconds > from && sample.seconds <= endSeconds && (!top || sample.metres > top->metres))
            top = &sample;
    if (!top)
        return nullptr;
    Json score{{"datum", model.scenario.gauges[index].movesWithGround ? "ground" : "still_water"},
               {"modelled_max_m", highest.metres},
               {"modelled_max_time_s", highest.seconds},
               {"observed_max_m", top->metres},
               {"observed_max_time_s", top->seconds},
               {"max_error_m", highest.metres - top->metres},
               {"max_time_error_s", highest.seconds - top->seconds}};
    const std::optional<Sample> crest = summary.asRecorded[index].crest.crest();
    if (const std::optional<Sample> seen = crest ? observedCrest(observed, *crest, endSeconds) : std::nullopt)
        score.update({{"modelled_crest_m", crest->metres},
                      {"modelled_crest_time_s", crest->seconds},
                      {"observed_crest_m", seen->metres},
                      {"observed_crest_time_s", seen->seconds},
                      {"crest_error_m", crest->metres - seen->metres},
                      {"crest_time_error_s", crest->seconds - seen->seconds}});
    return score;
}

Json describeGauge(const WaveModel& model, const LongitudeFrame& frame, const WaveSummary* summary, std::size_t index) {
    constexpr std::array states{"in_water", "moved", "ashore", "on_land", "outside"};
    const Gauge& gauge = model.scenario.gauges[index];
    const GaugeSite& site = model.setup.gauges[index];
    Json json{{"name", gauge.name}};
    json.update(describePosition(model, "", frame.of(gauge.position)));
    json = withKeys(json, gauge, model.scenario);
    json.erase("observed"); // It is among the inputs, which are renewed when a record changes.
    json["state"] = states[static_cast<std::size_t>(site.state)];
    if (!site.records())
        return json;
    json["layer"] = model.scenario.layers[site.layer].name;
    json["depth_m"] = site.depthMetres;
    if (index < model.groundRises.size() && !model.groundRises[index].empty())
        json["ground_rise_m"] = model.groundRises[index].back().metres;
    if (!summary || std::isnan(summary->gauges[index].highest.metres))
        return json;
    const GaugeSummary& record = summary->gauges[index];
    json.update({{"max_m", record.highest.metres},
                 {"max_time_s", record.highest.seconds},
                 {"min_m", record.lowest.metres},
                 {"min_time_s", record.lowest.seconds},
                 {"arrival_s", record.arrivalSeconds ? Json(*record.arrivalSeconds) : Json()},
                 {"score", scoreGauge(model, *summary, index)}});
    if (const std::optional<Sample> crest = summary->crests[index].crest(); crest && record.arrivalSeconds)
        json.update({{"crest_m", crest->metres}, {"crest_time_s", crest->seconds}});
    return json;
}

} // namespace

std::optional<ReportedRun> readReportedRun(const std::string& report) try {
    const Json json = Json::parse(report);
    if (json.at("format") > runFormat)
        throw InputError("The folder holds a run that a later version of Lamina made. Choose another folder.");
    const std::string checksum = json.at("settings").at("crc32");
    const std::uint64_t version = json.at("settings").value("crc32_version", 1U);
    return ReportedRun{(version - 1) << 32 | std::stoul(checksum, nullptr, 16), json.at("status") == "finished"};
} catch (const InputError&) {
    throw;
} catch (const std::exception&) {
    return std::nullopt;
}

bool recordsDiffer(const std::string& report, const WaveModel& model) try {
    const Json json = Json::parse(report);
    std::vector<Json> before;
    std::ranges::copy_if(json.at("inputs"), std::back_inserter(before),
                         [](const Json& input) { return input.at("role") == "observed"; });
    return !std::ranges::equal(before, describeRecords(model), [](const Json& was, const Json& is) {
        return was.at("crc32") == is.at("crc32") && was.value("gauge", is.at("gauge")) == is.at("gauge") &&
               was.value("moves_with_ground", true) == is.at("moves_with_ground");
    });
} catch (const Json::exception& error) {
    throw InputError(fmt::format("The folder's run.json is damaged: {}", error.what()));
}

std::string rescoredReport(const std::string& report, const WaveModel& model, const WaveSummary& summary) {
    Json json = Json::parse(report);
    const LongitudeFrame frame(model);
    for (std::size_t index = 0; index < model.scenario.gauges.size(); ++index)
        if (const Json gauge = describeGauge(model, frame, &summary, index); gauge.contains("score")) {
            json["gauges"][index]["score"] = gauge["score"];
            if (gauge.contains("moves_with_ground"))
                json["gauges"][index]["moves_with_ground"] = gauge["moves_with_ground"];
            else
                json["gauges"][index].erase("moves_with_ground");
        }
    json.update({{"inputs", describeInputs(model)},
                 {"notes", model.notes},
                 {"warnings", describeWarnings(model, json["layers"])}});
    return textOf(json);
}

std::string describeWave(const WaveModel& model, const WaveSummary* summary) {
    const Scenario& scenario = model.scenario;
    const LongitudeFrame frame(model);
    Json json{{"format", runFormat}, {"version", LAMINA_VERSION}, {"title", model.title()}};
    json["scenario"] = scenario.file.lexically_normal().string();
    if (summary) {
        json["status"] = summary->status;
        if (!summary->error.empty())
            json["error"] = summary->error;
        json["steps_done"] = summary->steps;
        if (summary->resumedAtStep > 0)
            json["resumed_at_step"] = summary->resumedAtStep;
        json["devices"] = summary->devices();
        json["ranks"] = summary->ranks;
        json["timings"] = {{"prepare_s", summary->prepareSeconds},
                           {"compute_s", summary->computeSeconds},
                           {"write_s", summary->writeSeconds},
                           {"gcells_per_s", summary->gigacellsPerSecond(model)}};
        if (const std::optional<VolumeBudget>& volume = summary->volume)
            json["volume"] = {{"displaced_m3", volume->displaced},
                              {"gained_m3", volume->gained},
                              {"drained_m3", volume->drained},
                              {"relative_error", volume->error()}};
        if (summary->status != "failed" &&
            std::ranges::count(scenario.layers, Equations::Nonlinear, &Layer::equations) > 0)
            json.update(describeFlood(model, frame, summary->floodedSquareMetres(), summary->highestRunUp()));
    }
    json["settings"] = describeSettings(model);
    json["physics"] = describePhysics(model);
    json["datum"] = gridLabels(model, 0).datum;
    json["inputs"] = describeInputs(model);
    json["source"] = describeSource(model);
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        json["layers"].push_back(describeLayer(model, frame, index));
        if (summary)
            json["layers"].back().update(describeResults(model, frame, *summary, index));
    }
    for (const Polygon& polygon : scenario.polygons)
        json["polygons"].push_back(withKeys({}, polygon, scenario));
    json["gauges"] = Json::array();
    for (std::size_t index = 0; index < scenario.gauges.size(); ++index)
        json["gauges"].push_back(describeGauge(model, frame, summary, index));
    json["notes"] = model.notes;
    json["warnings"] = describeWarnings(model, json["layers"]);
    return textOf(json);
}

} // namespace lamina
