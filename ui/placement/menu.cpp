#include "ui/placement/menu.h"

#include <QMenu>

#include "ui/widgets/text.h"
#include "ui/workspace/blocks.h"
#include "ui/workspace/cuts.h"

namespace lamina::ui {
namespace {

bool selectionIsPinned(const Workspace& workspace) {
    return std::ranges::includes(workspace.pinned(), workspace.selection());
}

void addCheck(QMenu& menu, const QString& text, bool checked, bool enabled, Workspace& workspace,
              std::function<void()> triggered) {
    QAction* action = menu.addAction(text, &workspace, std::move(triggered));
    action->setCheckable(true);
    action->setChecked(checked);
    action->setEnabled(enabled);
}

void editSelection(Workspace& workspace, const QString& text, const std::function<void(Assignment&)>& change) {
    Placement placement = workspace.placement();
    for (const std::size_t layer : workspace.selection())
        change(placement[layer]);
    workspace.editPlacement(text.arg(describeSelection(workspace)), std::move(placement));
}

void addReplicas(QMenu& menu, Workspace& workspace, const std::vector<Lane>& lanes) {
    for (const Lane& lane : lanes) {
        if (lane.id == autoLane)
            continue;
        const bool there = std::ranges::includes(lane.layers, workspace.selection());
        addCheck(menu, plainMenuText(lane.id), there, there || takesSelection(workspace, lane), workspace,
                 [&workspace, lane, there] {
                     if (!there)
                         return moveSelection(workspace, lane, true);
                     editSelection(workspace, "Take %1 off a device", [&](Assignment& assignment) {
                         std::erase(assignment.devices, lane.id.toStdString());
                         if (!isRemote(assignment))
                             assignment.linkFormat = LinkFormat::Exact;
                     });
                 });
    }
}

void addPrecisions(QMenu& menu, Workspace& workspace, const std::vector<Lane>& lanes) {
    const auto add = [&](const QString& text, std::optional<Precision> precision) {
        const auto lacksIt = [&](const Lane& lane) {
            return precision && std::ranges::count(lane.precisions, *precision) == 0 &&
                   std::ranges::find_first_of(lane.layers, workspace.selection()) != lane.layers.end();
        };
        addCheck(menu, text, workspace.placement()[workspace.selection().front()].precision == precision,
                 std::ranges::none_of(lanes, lacksIt), workspace, [&workspace, precision] {
                     editSelection(workspace, "Set the precision of %1",
                                   [=](Assignment& assignment) { assignment.precision = precision; });
                 });
    };
    add("As the Run", std::nullopt);
    for (const Precision precision : allPrecisions)
        add(QString::fromUtf8(toString(precision)), precision);
}

void addLinkFormats(QMenu& menu, Workspace& workspace) {
    const Assignment& first = workspace.placement()[workspace.selection().front()];
    for (int index = 0; index < linkFormatCount; ++index) {
        const auto format = static_cast<LinkFormat>(index);
        // For the whole stage, since a part with another format would be cut off from it.
        const auto change = [&workspace, format] {
            Placement placement = workspace.placement();
            for (const std::size_t selected : workspace.selection())
                for (const std::size_t layer : stageAround(workspace.placement(), selected).layers())
                    placement[layer].linkFormat = isRemote(placement[layer]) ? format : LinkFormat::Exact;
            workspace.editPlacement("Set what the link sends", std::move(placement));
        };
        addCheck(menu, QString::fromUtf8(toString(format)), first.linkFormat == format, true, workspace, change);
    }
}

void addFolding(QMenu& menu, Workspace& workspace) {
    const Outline& outline = workspace.outline();
    const auto isHidden = [&](std::size_t layer) { return outline.blockAt(outline.rowOf(layer)) != nullptr; };
    menu.addSeparator();
    menu.addAction("Unfold Block\tAlt+Right", &workspace, [&workspace] { unfoldSelection(workspace); })
        ->setEnabled(std::ranges::any_of(workspace.selection(), isHidden));
    menu.addAction("Fold Block\tAlt+Left", &workspace, [&workspace] { foldSelection(workspace); })
        ->setEnabled(outline.rows()[outline.rowOf(workspace.currentLayer())].parent.has_value());
}

} // namespace

void fillPlacementMenu(QMenu& menu, Workspace& workspace) {
    if (workspace.selection().empty())
        return menu.addAction("Select layers to place them")->setEnabled(false);
    const std::vector<Lane> lanes = lanesOf(workspace);
    for (const Lane& lane : lanes)
        menu.addAction("Move to " + plainMenuText(lane.id), &workspace,
                       [&workspace, lane] { moveSelection(workspace, lane, false); })
            ->setEnabled(takesSelection(workspace, lane));
    menu.addSeparator();
    addReplicas(*menu.addMenu(workspace.isPipeline() ? "Replicate On" : "Split Over"), workspace, lanes);
    if (workspace.hasPrecisions())
        addPrecisions(*menu.addMenu("Precision"), workspace, lanes);
    if (workspace.isPipeline() && isRemote(workspace.placement()[workspace.selection().front()]))
        addLinkFormats(*menu.addMenu("Link Sends"), workspace);
    if (workspace.isPipeline())
        addCheck(menu, "Pin\tP", selectionIsPinned(workspace), true, workspace,
                 [&workspace] { togglePins(workspace); });
    if (workspace.outline().hasBlocks())
        addFolding(menu, workspace);
    workspace.addLayerCommands(menu);
}

bool takesSelection(const Workspace& workspace, const Lane& lane) {
    return lane.objection.isEmpty() && !runnableOn(workspace, workspace.selection(), lane).empty();
}

void moveSelection(Workspace& workspace, const Lane& lane, bool keepOthers) {
    if (!lane.objection.isEmpty())
        return emit workspace.message(Severity::Warning, lane.id + " cannot be used. " + lane.objection);
    const LayerSet moved = runnableOn(workspace, workspace.selection(), lane);
    LayerSet left;
    std::ranges::set_difference(workspace.selection(), moved, std::back_inserter(left));
    const QString id = lane.id; // The edit makes the lanes anew.
    workspace.editPlacement(QString("Move %1 to %2").arg(describeSelection(workspace), id),
                            movedTo(workspace.placement(), moved, lane, keepOthers));
    if (left.empty())
        return;
    emit workspace.messagesObsolete();
    emit workspace.message(moved.empty() ? Severity::Warning : Severity::Note,
                           QString("%1 cannot run %2%3. %4")
                               .arg(id, describeLayers(left), moved.empty() ? "" : ", so only the rest moved",
                                    workspace.layers()[left.front()].whyOnly));
}

void togglePins(Workspace& workspace) {
    const LayerSet& selection = workspace.selection();
    if (std::ranges::any_of(selection, [&](std::size_t layer) { return workspace.placement()[layer].devices.empty(); }))
        return emit workspace.message(Severity::Note, "Put layers on a device before pinning them to it.");
    LayerSet pinned;
    const bool frees = selectionIsPinned(workspace);
    if (frees)
        std::ranges::set_difference(workspace.pinned(), selection, std::back_inserter(pinned));
    else
        std::ranges::set_union(workspace.pinned(), selection, std::back_inserter(pinned));
    workspace.editPinned((frees ? "Unpin " : "Pin ") + describeSelection(workspace), std::move(pinned));
}

} // namespace lamina::ui
