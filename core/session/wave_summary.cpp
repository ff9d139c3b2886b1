#include "core/session/wave_summary.h"

#include "core/session/checksum.h"

#include "kernels/api/wave_scheme.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;
using Json = nlohmann::ordered_json;

constexpr int runFormat = 1;

/// Checksums are of the values that the run used, since a grid's file may be gigabytes, and any may since have changed.
Json describeInputs(const WaveModel& model) {
    const Source& source = model.scenario.source;
    Json inputs{{{"role", "bathymetry"},
                 {"file", model.layer().bathymetry.file.lexically_normal().string()},
                 {"crc32", checksum(model.relief->elevation)}}};
    Json uplift{{"role", "source"}, {"crc32", checksum(model.basin->uplift)}};
    if (!source.faultTable.empty())
        uplift["file"] = source.faultTable.lexically_normal().string();
    if (!source.surface.empty())
        uplift["surface"] = source.surface.lexically_normal().string();
    inputs.push_back(uplift);
    for (std::size_t index = 0; index < model.gauges.size(); ++index)
        if (!model.gauges[index].observed.empty())
            inputs.push_back({{"role", "observed"},
                              {"file", model.scenario.gauges[index].observed.lexically_normal().string()},
                              {"crc32", checksum(model.gauges[index].observed)}});
    return inputs;
}

Json describeLayer(const WaveModel& model, const WaveSummary* summary) {
    const Basin& basin = *model.basin;
    const Grid& grid = basin.grid;
    Json layer{{"name", model.layer().name},
               {"equations", "linear"},
               {"nx", grid.nx},
               {"ny", grid.ny},
               {"west", grid.west},
               {"east", grid.east()},
               {"south", grid.south},
               {"north", grid.north()},
               {"cell_lon_arcmin", grid.cellLon * 60},
               {"cell_lat_arcmin", grid.cellLat * 60},
               {"min_depth_m", model.layer().minDepthMetres},
               {"wet_cells", basin.wetCells},
               {"step_limit_s", model.limit.seconds},
               {"memory_bytes", deviceBytes(model.setup(), 0)}};
    if (summary)
        layer.update({{"device", summary->device.id},
                      {"device_name", summary->device.name},
                      {"max_height_m", summary->maxHeightMetres},
                      {"max_height_lon", summary->maxHeightPosition.lon},
                      {"max_height_lat", summary->maxHeightPosition.lat}});
    return layer;
}

/// The highest observed sample from the modelled arrival on: before that, a buoy records the shaking of the ground.
Json scoreGauge(const std::vector<Sample>& observed, const GaugeSummary& modelled, double endSeconds) {
    const double from = std::max(modelled.arrivalSeconds.value_or(endSeconds), modelled.highest.seconds / 2);
    const Sample* crest = nullptr;
    for (const Sample& sample : observed)
        if (sample.seconds > from && sample.seconds <= endSeconds && (!crest || sample.metres > crest->metres))
            crest = &sample;
    if (!crest)
        return nullptr;
    return {{"observed_max_m", crest->metres},
            {"observed_max_time_s", crest->seconds},
            {"max_error_m", modelled.highest.metres - crest->metres},
            {"max_time_error_s", modelled.highest.seconds - crest->seconds}};
}

Json describeGauge(const WaveModel& model, const WaveSummary* summary, std::size_t index) {
    constexpr std::array states{"in_water", "moved", "ashore", "on_land", "outside"};
    const Gauge& gauge = model.scenario.gauges[index];
    const GaugeSite& site = model.gauges[index].site;
    Json json{{"name", gauge.name},
              {"lon", gauge.position.lon},
              {"lat", gauge.position.lat},
              {"state", states[static_cast<std::size_t>(site.state)]}};
    if (!site.records())
        return json;
    json["depth_m"] = site.depthMetres;
    if (!summary)
        return json;
    const GaugeSummary& record = summary->gauges[index];
    json.update({{"max_m", record.highest.metres},
                 {"max_time_s", record.highest.seconds},
                 {"min_m", record.lowest.metres},
                 {"min_time_s", record.lowest.seconds},
                 {"arrival_s", record.arrivalSeconds ? Json(*record.arrivalSeconds) : Json()},
                 {"score", scoreGauge(model.gauges[index].observed, record, summary->steps * model.stepSeconds)}});
    return json;
}

} // namespace

void WaveSummary::include(const WaveModel& model, const GaugeRows& rows) {
    gauges.resize(model.gauges.size());
    const auto threshold = static_cast<float>(model.scenario.arrivalThresholdMetres);
    auto metres = rows.metres.begin();
    for (int step = rows.firstStep; step < rows.firstStep + rows.steps; ++step)
        for (GaugeSummary& gauge : gauges) {
            const Sample sample{step * model.stepSeconds, *metres++};
            if (step == 0)
                gauge = {sample.metres, sample, sample};
            if (sample.metres > gauge.highest.metres)
                gauge.highest = sample;
            if (sample.metres < gauge.lowest.metres)
                gauge.lowest = sample;
            if (!gauge.arrivalSeconds &&
                scheme::hasArrived(static_cast<float>(sample.metres), static_cast<float>(gauge.firstMetres), threshold))
                gauge.arrivalSeconds = sample.seconds;
        }
    steps = rows.firstStep + rows.steps - 1;
}

double WaveSummary::gigacellsPerSecond(const WaveModel& model) const {
    return steps > 0 ? static_cast<double>(model.basin->grid.size()) * steps / computeSeconds / 1e9 : 0;
}

std::string describeWave(const WaveModel& model, const WaveSummary* summary) {
    const Scenario& scenario = model.scenario;
    Json json{{"format", runFormat}, {"version", LAMINA_VERSION}, {"title", model.title()}};
    json["scenario"] = scenario.file.lexically_normal().string();
    if (summary) {
        json["status"] = summary->status;
        if (!summary->error.empty())
            json["error"] = summary->error;
        json["steps_done"] = summary->steps;
        json["devices"] = {summary->device.id};
        json["timings"] = {{"prepare_s", summary->prepareSeconds},
                           {"compute_s", summary->computeSeconds},
                           {"write_s", summary->writeSeconds},
                           {"gcells_per_s", summary->gigacellsPerSecond(model)}};
    }
    json["settings"] = {{"duration_s", scenario.durationSeconds},
                        {"time_step_s", model.stepSeconds},
                        {"steps", model.steps},
                        {"snapshot_interval_s", model.snapshotSteps * model.stepSeconds},
                        {"arrival_threshold_m", scenario.arrivalThresholdMetres},
                        {"boundary", scenario.boundary == Boundary::Open ? "open" : "wall"}};
    json["inputs"] = describeInputs(model);
    json["source"] = {{"subfaults", model.faults.size()},
                      {"mw", model.faults.empty() ? Json() : Json(momentMagnitude(model.faults))},
                      {"min_m", model.basin->lowestSurface},
                      {"max_m", model.basin->highestSurface}};
    json["layers"] = Json::array({describeLayer(model, summary)});
    json["gauges"] = Json::array();
    for (std::size_t index = 0; index < model.gauges.size(); ++index)
        json["gauges"].push_back(describeGauge(model, summary, index));
    json["warnings"] = model.warnings;
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace lamina
