#include "core/session/wave/stored_run.h"

#include "core/io/results/result_reader.h"
#include "core/io/scenario/file.h"
#include "core/io/table/key_text.h"
#include "core/io/text/json_text.h"
#include "core/map/products.h"
#include "core/session/wave/replay.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

namespace fs = std::filesystem;
using namespace wave;
using StoredJson = io::CheckedJson<>;
using Kind = io::ReplayRecord::Kind;

void requireMatch(bool matches, const fs::path& folder) {
    if (!matches)
        throw InputError(fmt::format("The files in {} are not all of one run.", folder.string()));
}

/// But for lists, and for files, which a stored run does without. Earlier runs recorded fewer keys.
template <class Part> void readKeys(const StoredJson& json, Part& part, const Scenario& scenario) {
    for (const Key& key : keysOf(part, scenario)) {
        const std::string name(key.name);
        if (!key.isRequired && !json.contains(name))
            continue;
        if (key.kind == Key::Kind::Number || key.kind == Key::Kind::Whole)
            key.set(key.kind == Key::Kind::Whole ? json.at(name).get<int>() : json.at(name).get<double>());
        else if (key.kind == Key::Kind::Flag)
            key.set(json.at(name).get<bool>());
        else if (key.kind == Key::Kind::Choice || key.kind == Key::Kind::Text)
            io::setKey(key, json.at(name).get<std::string>());
    }
}

std::size_t layerNamed(const WaveModel& model, const StoredJson& name) {
    const std::vector<Layer>& layers = model.scenario.layers;
    return (std::ranges::find(layers, name.get<std::string>(), &Layer::name) - layers.begin()) % layers.size();
}

void addLayer(WaveModel& model, const StoredJson& json, std::vector<float> elevation, std::vector<float> depth) {
    const bool flat = model.scenario.coordinates == Coordinates::Cartesian;
    Grid grid{.coordinates = model.scenario.coordinates};
    json.at("nx").get_to(grid.nx);
    json.at("ny").get_to(grid.ny);
    json.at("west").get_to(grid.west);
    json.at("south").get_to(grid.south);
    grid.cellLon = json.at(flat ? "cell_x_m" : "cell_lon_arcmin").get<double>() / (flat ? 1 : 60);
    grid.cellLat = json.at(flat ? "cell_y_m" : "cell_lat_arcmin").get<double>() / (flat ? 1 : 60);
    Layer layer;
    readKeys(json, layer, model.scenario);
    LayerSetup setup{layer.name, std::make_shared<InitialState>(InitialState{grid, layer.equations, std::move(depth)})};
    if (!model.layers.empty())
        setup.nest = Nest{.parent = static_cast<int>(layerNamed(model, json.at("parent"))), .ratio = json.at("ratio")};
    model.scenario.layers.push_back(std::move(layer));
    model.setup.layers.push_back(std::move(setup));
    model.layers.push_back({std::make_shared<Relief>(Relief{grid, std::move(elevation)})});
}

void addGauge(WaveModel& model, const StoredJson& json) {
    static const std::map<std::string, GaugeState> states{{"moved", GaugeState::Moved},
                                                          {"ashore", GaugeState::Ashore},
                                                          {"on_land", GaugeState::OnLand},
                                                          {"outside", GaugeState::Outside}};
    Gauge& gauge = model.scenario.gauges.emplace_back();
    readKeys(json, gauge, model.scenario);
    GaugeSite& site = model.setup.gauges.emplace_back();
    const auto state = states.find(json.at("state"));
    site.state = state == states.end() ? GaugeState::InWater : state->second;
    if (!json.contains("layer"))
        return;
    site.layer = layerNamed(model, json.at("layer"));
    site.shares = {{nearestCell(model.grid(site.layer), gauge.position), 1}};
    json.at("depth_m").get_to(site.depthMetres);
}

/// Those of which some layer lists a map.
void findProducts(WaveModel& model, const StoredJson& layers) {
    std::set<std::string> names;
    for (const StoredJson& layer : layers)
        names.merge(layer.at("maps").get<std::set<std::string>>());
    std::set<Product>& products = model.scenario.products;
    for (const MapContent& content : mapContents(model))
        products.insert(content.product.value_or(Product::MaxHeight));
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        for (const WaveMap& map : mapsOf(model, layer))
            if (!names.contains(map.quantity.name))
                products.erase(map.product);
}

std::shared_ptr<WaveModel> modelOf(const StoredJson& json, const fs::path& folder) {
    auto model = std::make_shared<WaveModel>();
    Scenario& scenario = model->scenario;
    const StoredJson& settings = json.at("settings");
    readKeys(settings, scenario, scenario);
    readKeys(json.at("source"), scenario.source, scenario);
    json.at("title").get_to(scenario.title);
    scenario.file = json.at("scenario").get<std::string>();
    settings.at("arrival_threshold_m").get_to(scenario.arrivalThresholdsMetres);
    settings.at("time_step_s").get_to(model->setup.stepSeconds);
    settings.at("steps").get_to(model->steps);
    json.at("source").at("min_m").get_to(model->lowestSource);
    json.at("source").at("max_m").get_to(model->highestSource);
    json.at("warnings").get_to(model->warnings);
    requireMatch(model->steps > 0 && model->setup.stepSeconds > 0 && scenario.durationSeconds > 0 &&
                     !scenario.arrivalThresholdsMetres.empty(),
                 folder);

    model->snapshotSteps =
        static_cast<int>(std::lround(settings.at("snapshot_interval_s").get<double>() / model->setup.stepSeconds));

    const fs::path replay = folder / replayName;
    if (std::error_code absent; !fs::exists(replay, absent))
        throw InputError(fmt::format("{} has no {}, which holds the run's relief and frames. Run the scenario again, "
                                     "without --replay-frames 0.",
                                     folder.string(), replayName));
    const std::vector<io::ReplayRecord> records = io::listReplay(replay);
    if (records.size() < 3)
        throw InputError(fmt::format("{} is cut short.", replay.string()));
    const std::size_t layers = json.at("layers").size();
    std::vector<io::ReplayLayer> ground = io::readReplayLayers(replay, records[1]);
    requireMatch(!ground.empty() && (ground.size() == 2 * layers || ground.size() == 3 * layers), folder);
    for (std::size_t layer = 0; layer < layers; ++layer) {
        requireMatch(io::canNameLayer(json.at("layers").at(layer).at("name")), folder); // Its maps are read from there.
        addLayer(*model, json.at("layers").at(layer), std::move(ground[layer].values),
                 std::move(ground[layers + layer].values));
        const Grid& grid = model->grid(layer);
        requireMatch(
            grid.nx > 0 && grid.cellLon > 0 && grid.cellLat > 0 &&
                grid.size() == model->layers[layer].relief->elevation.size() &&
                (!model->wetsAndDries(layer) || grid.size() == model->setup.layers[layer].initial->depth.size()),
            folder);
        if (const std::size_t third = 2 * layers + layer; third < ground.size() && !ground[third].values.empty()) {
            requireMatch(ground[third].values.size() == grid.size(), folder);
            model->layers[layer].lowland = Lowland::fromMap(ground[third].values);
        }
    }
    findProducts(*model, json.at("layers"));
    for (const StoredJson& gauge : json.at("gauges"))
        addGauge(*model, gauge);
    readReplayNotes(io::readReplayText(replay, records[0]), *model);
    return model;
}

} // namespace

std::vector<io::ReplayRecord> RunArchive::frames() const {
    std::vector<io::ReplayRecord> records = io::listReplay(folder / replayName);
    std::erase_if(records, [](const io::ReplayRecord& record) { return record.kind != Kind::Frame; });
    return records;
}

LayerFields RunArchive::frame(const io::ReplayRecord& record) const {
    std::vector<io::ReplayLayer> layers = io::readReplayLayers(folder / replayName, record);
    requireMatch(layers.size() == model->layers.size(), folder);
    LayerFields fields;
    for (io::ReplayLayer& layer : layers) {
        const Grid& grid = model->grid(fields.size());
        const WaveView view{WaveField::Surface, grid.whole(), layer.stride};
        requireMatch(view.size() == layer.values.size(), folder);
        fields.emplace_back(grid, view, std::make_shared<std::vector<float>>(std::move(layer.values)));
    }
    return fields;
}

std::vector<float> RunArchive::snapshot(std::size_t layer, int step, CellWindow window) const {
    return io::readSnapshot(folder / model->scenario.layers[layer].name / snapshotsName,
                            step * model->setup.stepSeconds, window);
}

LayerFields RunArchive::map(const MapContent& content) const {
    LayerFields fields(model->layers.size());
    for (std::size_t layer = 0; layer < fields.size(); ++layer)
        for (const WaveMap& map : mapsOf(*model, layer)) {
            if (map.field != content.field || map.threshold != content.threshold ||
                !(content.coversSea() || model->wetsAndDries(layer)))
                continue;
            const Grid& grid = model->grid(layer);
            auto values = std::make_shared<std::vector<float>>(
                io::readMapValues(folder / model->scenario.layers[layer].name / (map.quantity.name + ".tif"), grid));
            if (content.isNegated())
                std::ranges::transform(*values, values->begin(), std::negate());
            fields[layer] = {grid, {map.field, grid.whole()}, std::move(values)};
        }
    return fields;
}

bool isStoredRun(const fs::path& path) {
    std::error_code ignored;
    return path.filename() == runReportName || fs::exists(path / runReportName, ignored);
}

fs::path storedRunFolder(const fs::path& path) {
    if (!isStoredRun(path))
        throw InputError(fmt::format("{} is not the folder of a run that has ended: those have a {}.", path.string(),
                                     runReportName));
    return path.filename() == runReportName ? fs::absolute(path).parent_path() : fs::absolute(path);
}

StoredRun openStoredRun(const fs::path& path) {
    const fs::path folder = storedRunFolder(path);
    StoredRun run;
    run.report = io::readJsonText(folder / runReportName);
    try {
        const StoredJson json = StoredJson::parse(run.report);
        if (json.at("format") > 1)
            throw InputError(fmt::format("The run in {} was made by a later version of Lamina.", folder.string()));
        run.archive.model = modelOf(json, folder);
        run.archive.folder = folder;
        json.at("status").get_to(run.status);
        run.error = json.value("error", "");
        const int steps = json.at("steps_done");
        const int resumedAt = json.value("resumed_at_step", 0);
        requireMatch(resumedAt >= 0 && resumedAt <= steps, folder);
        run.gauges.steps = steps + 1;
        for (const StoredJson& layer : json.at("layers")) {
            LayerCost& cost = run.costs.emplace_back();
            layer.at("device").get_to(cost.device);
            layer.at("memory_bytes").get_to(cost.bytes);
            cost.seconds = layer.at("compute_s").get<double>() / std::max(steps - resumedAt, 1);
        }
    } catch (const StoredJson::exception& error) {
        throw InputError(fmt::format("{} is damaged, or is not of a tsunami run: {}", (folder / runReportName).string(),
                                     error.what()));
    }
    const std::size_t gauges = run.archive.model->scenario.gauges.size();
    run.gauges.metres = io::readGaugeLevels(folder / gaugeLevelsName, gauges);
    requireMatch(run.gauges.metres.size() == gauges * run.gauges.steps, folder);
    return run;
}

} // namespace lamina
