#include "ui/workspace/cuts.h"

#include "ui/widgets/text.h"
#include "ui/workspace/outline.h"

#include <algorithm>
#include <numeric>

namespace lamina::ui {

LayerSet Stage::layers() const {
    LayerSet all(end - first);
    std::iota(all.begin(), all.end(), first);
    return all;
}

Stage stageAround(const Placement& placement, std::size_t layer) {
    Stage stage{layer, layer + 1};
    while (stage.first > 0 && placement[stage.first - 1] == placement[layer])
        --stage.first;
    while (stage.end < placement.size() && placement[stage.end] == placement[layer])
        ++stage.end;
    return stage;
}

std::vector<Stage> stagesOf(const Placement& placement) {
    std::vector<Stage> stages;
    for (std::size_t layer = 0; layer < placement.size(); layer = stages.back().end)
        stages.push_back(stageAround(placement, layer));
    return stages;
}

Cut cutBefore(const Placement& placement, std::size_t layer) {
    return {{stageAround(placement, layer - 1).first, stageAround(placement, layer).end},
            placement[layer - 1],
            placement[layer]};
}

Placement withCut(const Workspace& workspace, const Cut& cut, std::size_t position) {
    Placement placement = workspace.placement();
    for (std::size_t layer = cut.reach.first; layer < cut.reach.end; ++layer)
        if (!std::ranges::binary_search(workspace.pinned(), layer) && workspace.layers()[layer].onlyDevice.isEmpty())
            placement[layer] = layer < position ? cut.before : cut.after;
    return placement;
}

void moveCut(Workspace& workspace, const Cut& cut, std::size_t position) {
    workspace.editPlacement(describeCut(cut, position), withCut(workspace, cut, position));
}

QString describeCut(const Cut& cut, std::size_t position) {
    if (position > cut.reach.first && position < cut.reach.end)
        return QString("Cut after layer %1").arg(position);
    return "All on " + describeAssignment(position == cut.reach.first ? cut.after : cut.before);
}

std::optional<std::uint64_t> bytesBefore(const Performance& performance, std::size_t layer) {
    const auto stage = std::ranges::find(performance.stages, layer, &StagePerformance::firstLayer);
    return layer == 0 || stage == performance.stages.end() ? std::nullopt : std::optional(stage->cutBytes);
}

QString describeAssignment(const Assignment& assignment) {
    const QStringList devices = toQStrings(assignment.devices);
    return (devices.isEmpty() ? "auto" : devices.join(" + ")) +
           (assignment.precision ? '/' + QString::fromUtf8(toString(*assignment.precision)) : QString()) +
           (assignment.linkFormat != LinkFormat::Exact ? "/link:" + QString::fromUtf8(toString(assignment.linkFormat))
                                                       : QString());
}

QString describePlacement(const Placement& placement) {
    return toQStrings(formatPlacement(placement)).join(' ');
}

Placement parseRules(const Workspace& workspace, const QStringList& rules) {
    std::vector<std::string> texts;
    for (const QString& rule : rules)
        texts.push_back(rule.toStdString());
    if (!workspace.isPipeline())
        return parsePlacement(texts, workspace.layers().size());
    return parsePlacement(texts, workspace.layers().size(),
                          [&](std::string_view name) { return layersNamed(workspace.outline().tree(), name); });
}

} // namespace lamina::ui
