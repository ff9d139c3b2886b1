#include "core/session/net_tools/export.h"

#include "core/io/file/files.h"
#include "core/io/file/pending_file.h"
#include "core/io/net/onnx_writer.h"
#include "core/io/net/preprocessing_text.h"
#include "core/io/text/text_lines.h"
#include "core/net/export/stage_models.h"
#include "core/net/runtime/engine.h"
#include "core/plan/pipeline_balance.h"
#include "core/session/net/sample.h"
#include "core/session/result_kinds.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <list>
#include <ranges>

namespace lamina {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view layerTitles = "index,name,op,shape,parameters,macs";

std::vector<std::string> namesOf(const std::vector<net::ModelPort>& ports) {
    const auto names = ports | std::views::transform(&net::ModelPort::name);
    return {names.begin(), names.end()};
}

std::string indexText(const NetModel& model, const NetSettings& settings, const std::vector<ExportedStage>& stages) {
    nlohmann::ordered_json index{{"format", 1},
                                 {"model", model.file.filename().string()},
                                 {"inputs", namesOf(model.source->inputs)},
                                 {"outputs", namesOf(model.source->outputs)}};
    for (const ExportedStage& stage : stages)
        index["stages"].push_back({{"file", stage.file.filename().string()},
                                   {"first_layer", stage.firstLayer + 1},
                                   {"last_layer", stage.lastLayer + 1},
                                   {"devices", stage.assignment.devices},
                                   {"precision", toString(stage.assignment.precision.value_or(settings.precision))},
                                   {"inputs", stage.inputs},
                                   {"outputs", stage.outputs}});
    return index.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

} // namespace

std::vector<ExportedStage> exportStages(const NetModel& model, const NetSettings& settings, const fs::path& folder) {
    NetSettings asStored = settings;
    asStored.batch = 1;
    std::vector<net::StageModel> stages =
        net::splitModel(*model.source, sampleInputs(model, asStored),
                        net::completePlacement(settings.placement, model.layers, settings.precision));
    FileNames names;
    for (std::size_t index = 0; index < stages.size(); ++index)
        names.emplace_back(fmt::format("stage_{}.onnx", index + 1));
    names.emplace_back(stageIndexName);
    ResultFolder results(folder, exportedStages(), {model.file});
    results.requireReplaceable(names);
    results.removeAbandoned();
    // No stage takes its name until all are written, so that a full disk leaves an earlier export whole.
    std::list<io::PendingFile> files;
    std::vector<ExportedStage> exported;
    for (auto& [stage, first, last, assignment] : stages) {
        io::storeNotes({exported.empty() ? settings.preprocessing : Preprocessing(),
                        exported.size() + 1 == stages.size() ? settings.labels : std::vector<std::string>()},
                       stage.metadata);
        exported.push_back(
            {folder / names[exported.size()], first, last, assignment, namesOf(stage.inputs), namesOf(stage.outputs)});
        files.emplace_back(exported.back().file).append(io::onnxBytes(stage, exported.back().file));
        files.back().close();
    }
    files.emplace_back(folder / stageIndexName).append(indexText(model, settings, exported));
    files.back().close();
    results.start(names);
    for (io::PendingFile& file : files)
        file.commit();
    results.finish();
    return exported;
}

void exportLayerTable(const NetModel& model, const std::vector<LayerCost>& costs, const Profile& profile,
                      const fs::path& file) {
    const bool ran = costs.size() == model.layers.size();
    std::string text = fmt::format("{}{}", layerTitles, ran ? ",device,time_ms,bytes,kernel" : "");
    for (const DeviceProfile& device : profile.devices)
        for (const char* figure : {"median_ms", "p95_ms"})
            text += ',' + io::csvText(
                              withCaveat(fmt::format("{}/{} {}", device.device.id, toString(device.precision), figure),
                                         device.device.timingCaveat));
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const LayerInfo& layer = model.layers[index];
        text += fmt::format("\n{},{},{},{},{},{}", index + 1, io::csvText(layer.name), io::csvText(layer.op),
                            fmt::join(layer.shape, "x"), layer.parameters, layer.macs);
        if (ran)
            text += fmt::format(",{},{:.6f},{},{}", io::csvText(costs[index].device), 1e3 * costs[index].seconds,
                                costs[index].bytes, io::csvText(costs[index].kernel));
        for (const DeviceProfile& device : profile.devices)
            text += fmt::format(",{:.6f},{:.6f}", 1e3 * device.layers[index].medianSeconds,
                                1e3 * device.layers[index].p95Seconds);
    }
    io::writeFile(file, text + '\n');
}

bool isLayerTable(const fs::path& file) {
    return io::readFileStart(file).starts_with(layerTitles);
}

} // namespace lamina
