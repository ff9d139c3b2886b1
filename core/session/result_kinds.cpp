#include "core/session/result_kinds.h"

#include "core/io/net/npy.h"
#include "core/io/text/json_text.h"
#include "core/io/text/text_lines.h"
#include "core/map/qgis_style.h"
#include "kernels/api/error.h"

#include <fnmatch.h>

#include <algorithm>

namespace lamina {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Patterns = std::initializer_list<const char*>;

bool matches(const fs::path& name, Patterns patterns) {
    return std::ranges::any_of(patterns,
                               [&](const char* pattern) { return fnmatch(pattern, name.c_str(), FNM_PATHNAME) == 0; });
}

bool startsWith(const fs::path& file, std::string_view start) {
    return io::readFileStart(file).starts_with(start);
}

/// Its `source` attribute lies near the start.
bool isOwnNetcdf(const fs::path& file) {
    const std::string start = io::readFileStart(file);
    return start.starts_with("\x89HDF") && start.find("Lamina") != std::string::npos;
}

FileNames namesIn(const fs::path& folder, const fs::path& inner = {}) {
    FileNames names;
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder / inner, ignored))
        names.push_back(inner / file.filename());
    return names;
}

void append(FileNames& names, const FileNames& more) {
    names.insert(names.end(), more.begin(), more.end());
}

/// Null unless it is a report of Lamina's, with that key. Empty if it begins as one, but is damaged.
Json readReport(const fs::path& file, const char* key) try {
    if (!startsWith(file, "{"))
        return nullptr;
    Json json = Json::parse(io::readJsonText(file), nullptr, false);
    if (json.is_discarded() && startsWith(file, "{\n  \"format\": 1,\n  \"version\": "))
        return Json::object();
    return json.contains("format") && json.contains(Json::json_pointer(key)) ? json : Json();
} catch (const InputError&) {
    return nullptr;
}

void addLayerFiles(const Json& report, bool ofRun, FileNames& names) try {
    for (const Json& layer : report.at("layers")) {
        const fs::path folder = layer.at("name").get<std::string>();
        for (const Json& map : layer.at("maps"))
            for (const char* suffix : {".tif", ".qml"})
                names.push_back(folder / ((ofRun ? map : map.at("name")).get<std::string>() + suffix));
        append(names, ofRun ? FileNames{folder / snapshotsName, folder / mapsName} : FileNames{folder / "relief.tif"});
        if (!ofRun && layer.contains("dry_lowland_m2"))
            names.push_back(folder / "dry_lowland.tif");
        if (ofRun && layer.at("equations") != "linear")
            append(names, {folder / inundationName, folder / runUpsName});
    }
} catch (const Json::exception&) { // The rest stay, as files that Lamina did not write.
}

FileNames recogniseRun(const fs::path& folder, const FileNames& layerFiles) {
    FileNames names;
    const Json report = readReport(folder / runReportName, "/settings/crc32");
    if (!report.is_null())
        names = {runReportName, runPageName};
    if (startsWith(folder / checkpointName, "Lamina wave checkpoint "))
        names.emplace_back(checkpointName);
    if (startsWith(folder / replayName, "Lamina wave replay "))
        names.emplace_back(replayName);
    if (names.empty())
        return names;
    if (startsWith(folder / gaugeLevelsName, "time_s"))
        names.emplace_back(gaugeLevelsName);
    append(names, namesIn(folder, comcotFolderName));
    addLayerFiles(report, true, names);
    // The first release left the layers of the scenarios before its last, which no report names.
    const FileNames reported = names;
    for (const fs::path& name : layerFiles)
        if (const fs::path maps = name.parent_path() / mapsName;
            report.empty() || (std::ranges::count(reported, maps) == 0 && isOwnNetcdf(folder / maps)))
            names.push_back(name);
    // A killed run has left only snapshots.
    for (const fs::path& layer : report.empty() ? namesIn(folder) : FileNames())
        if (namesIn(folder, layer) == FileNames{layer / snapshotsName} && isOwnNetcdf(folder / layer / snapshotsName))
            names.push_back(layer / snapshotsName);
    return names;
}

FileNames recogniseEnsemble(const fs::path& folder, const FileNames& layerFiles) {
    FileNames names;
    const Json report = readReport(folder / ensembleReportName, "/settings/crc32");
    if (!report.is_null())
        names.emplace_back(ensembleReportName);
    if (startsWith(folder / ensembleCheckpointName, "Lamina ensemble checkpoint "))
        names.emplace_back(ensembleCheckpointName);
    if (names.empty())
        return names;
    names.emplace_back(ensembleRecordsName);
    for (const auto& [name, start] : {std::pair(ensembleMembersName, "member,name,status,"),
                                      std::pair(ensembleCurvesName, "gauge,height_m,probability"),
                                      std::pair(ensembleGaugesName, "gauge,max_height_m,highest_member")})
        if (startsWith(folder / name, start))
            names.emplace_back(name);
    addLayerFiles(report, false, names);
    // It lists its maps only at its end.
    if (report.empty() || !report.contains("curve_heights_m"))
        append(names, layerFiles);
    return names;
}

bool couldBeOfWave(const fs::path& folder, const fs::path& name) {
    std::error_code ignored;
    // Users save their own under these names.
    if (name == runPageName)
        return !fs::exists(folder / name, ignored) ||
               io::readFileStart(folder / name).find(runPageSignature) != std::string::npos;
    if (matches(name, {"*/*.qml"}))
        return !isUsersStyle(folder / name);
    if (!name.has_parent_path())
        return matches(name, {runReportName, gaugeLevelsName, replayName, checkpointName, ensembleReportName,
                              ensembleMembersName, ensembleCurvesName, ensembleGaugesName, ensembleCheckpointName,
                              ensembleRecordsName});
    return matches(name.filename(), {"*.tif", snapshotsName, mapsName, inundationName, runUpsName}) ||
           (name.parent_path() == comcotFolderName &&
            matches(name.filename(), {"layer[0-9]*.dat", "[zmn]_[0-9]*_[0-9]*.dat", "zmax_layer[0-9]*.dat",
                                      "zmin_layer[0-9]*.dat", "ts_record[0-9]*.dat", "time.dat", "ini_surface.dat"}));
}

/// Of files at the top of the folder, each of which is known by itself.
ResultKind flatKind(const char* name, std::vector<const char*> patterns, bool (*isOwn)(const fs::path& file)) {
    const auto couldBe = [patterns = std::move(patterns)](const fs::path& /*folder*/, const fs::path& file) {
        return std::ranges::any_of(patterns, [&](const char* pattern) { return matches(file, {pattern}); });
    };
    return {name, couldBe, [=](const fs::path& folder) {
                FileNames names = namesIn(folder);
                std::erase_if(names,
                              [&](const fs::path& file) { return !couldBe(folder, file) || !isOwn(folder / file); });
                return names;
            }};
}

} // namespace

ResultKind waveResults(FileNames layerFiles) {
    return {"wave", couldBeOfWave, [layerFiles = std::move(layerFiles)](const fs::path& folder) {
                FileNames names = recogniseRun(folder, layerFiles);
                append(names, recogniseEnsemble(folder, layerFiles));
                return names;
            }};
}

ResultKind memberScenarios() {
    // Nothing tells one from a scenario that the user has written.
    return flatKind("members", {"member_[0-9]*.toml"}, [](const fs::path&) { return false; });
}

ResultKind validationPlots() {
    return flatKind("validation", {"*.svg"}, [](const fs::path& file) {
        return startsWith(file, R"(<svg xmlns="http://www.w3.org/2000/svg" class="plots" )");
    });
}

ResultKind netResults() {
    // Only these two are known without a list, since the first release wrote no others.
    ResultKind kind = flatKind("net", {netTableName, "output_[0-9]*.npy"}, [](const fs::path& file) {
        return startsWith(file.parent_path() / netTableName, "input,row,class_1,label_1,score_1,probability_1,") &&
               (file.filename() == netTableName || io::isOwnNpy(file));
    });
    kind.couldBe = [first = kind.couldBe](const fs::path& folder, const fs::path& name) {
        return first(folder, name) || matches(name, {cocoName, cocoResultsName, embeddingsName, nearestName}) ||
               (name.parent_path() == annotatedFolderName && matches(name.filename(), {"*.jpg", "*.mp4"})) ||
               (name.parent_path() == mapsFolderName && matches(name.filename(), {"*.png", "*.tif"}));
    };
    return kind;
}

bool holdsNetPictures(const fs::path& folder) try {
    const std::string name = folder.filename();
    return (name == annotatedFolderName || name == mapsFolderName) &&
           io::readFile(folder.parent_path() / ".lamina-net").find(' ' + name + '/') != std::string::npos;
} catch (const InputError&) {
    return false;
}

ResultKind exportedStages() {
    return flatKind("stages", {stageIndexName, "stage_[0-9]*.onnx"}, [](const fs::path& file) {
        const Json index = readReport(file.parent_path() / stageIndexName, "/stages/0/first_layer");
        const auto isIt = [&](const Json& stage) {
            return stage.contains("file") && stage["file"] == file.filename().string();
        };
        return !index.empty() && (file.filename() == stageIndexName || std::ranges::any_of(index["stages"], isIt));
    });
}

ResultKind layerDifference() {
    return flatKind("verify", {differenceName}, io::isOwnNpy);
}

} // namespace lamina
