#include "ui/workspace/blocks.h"

#include "ui/widgets/text.h"
#include "ui/workspace/lanes.h"

#include <QPainter>

#include <algorithm>

namespace lamina::ui {
namespace {

/// "12 Conv, 8 Relu, 4 Add, …".
QString commonestKinds(const Workspace& workspace, LayerSpan layers) {
    std::map<QString, int> counts;
    for (const std::size_t layer : layers)
        ++counts[workspace.layers()[layer].kind];
    std::vector<std::pair<QString, int>> kinds(counts.begin(), counts.end());
    std::ranges::stable_sort(kinds, std::greater(), [](const auto& kind) { return kind.second; });
    QStringList words;
    for (const auto& [kind, count] : kinds)
        words << QString::number(count) + ' ' + kind;
    return words.size() > 5 ? words.first(4).join(", ") + ", …" : words.join(", ");
}

QString withShare(const QString& figure, double part, double whole) {
    return figure + ", " + formatShare(part / whole) + " of the model";
}

} // namespace

QString LayerTotals::devices() const {
    QStringList words;
    for (const Share& share : shares) {
        const QString device = share.device.isEmpty() ? autoLane : share.device;
        words << (words.isEmpty() ? device : QString::number(share.layers) + " on " + device);
    }
    return words.join(", ");
}

QString LayerTotals::time() const {
    return seconds > 0 ? labelled(formatSeconds(seconds), caveat) : QString();
}

LayerTotals totalsOf(const Workspace& workspace, LayerSpan layers, std::span<const double> seconds) {
    LayerTotals totals;
    for (const std::size_t layer : layers) {
        totals.macs += workspace.layers()[layer].macs;
        totals.parameters += workspace.layers()[layer].parameters;
        totals.seconds += layer < seconds.size() ? seconds[layer] : 0;
        const QString device = workspace.deviceOf(layer);
        auto share = std::ranges::find(totals.shares, device, &LayerTotals::Share::device);
        if (share == totals.shares.end())
            share = totals.shares.insert(share, {device});
        ++share->layers;
    }
    std::ranges::stable_sort(totals.shares, std::greater(), &LayerTotals::Share::layers);
    for (const LayerTotals::Share& share : totals.shares)
        if (totals.caveat.isEmpty())
            totals.caveat = caveatOf(workspace, share.device);
    return totals;
}

double longestInSight(const Outline& outline, std::span<const double> seconds) {
    std::vector<double> sums(outline.rows().size());
    for (std::size_t layer = 0; layer < seconds.size(); ++layer)
        sums[outline.rowOf(layer)] += seconds[layer];
    return sums.empty() ? 0 : std::ranges::max(sums);
}

QString describeRow(const Workspace& workspace, std::size_t row) {
    const Outline& outline = workspace.outline();
    const Block* block = outline.blockAt(row);
    if (!block)
        return workspace.describeLayer(outline.rows()[row].member.index);
    const std::vector<double> seconds = workspace.shownSeconds();
    const LayerTotals totals = totalsOf(workspace, block->layers, seconds);
    const LayerTotals whole = totalsOf(workspace, outline.tree().blocks.front().layers, seconds);
    QStringList lines{QString::fromStdString(block->name),
                      countOf(block->layers.size(), "layer") + ": " +
                          QString::fromStdString(formatLayerRanges(block->layers)).replace(',', ", "),
                      commonestKinds(workspace, block->layers)};
    if (totals.parameters > 0)
        lines << withShare("Parameters: " + formatCount(totals.parameters), totals.parameters, whole.parameters);
    if (totals.macs > 0)
        lines << withShare("MACs: " + formatCount(totals.macs), totals.macs, whole.macs);
    if (totals.seconds > 0)
        lines << withShare((workspace.showsPredictedSeconds() ? "Predicted: " : "Time: ") + totals.time(),
                           totals.seconds, whole.seconds);
    lines << "On " + totals.devices();
    if (const std::size_t pins = countIn(workspace.pinned(), block->layers))
        lines << countOf(pins, "layer") + " pinned";
    return lines.join('\n');
}

QString describeSelection(const Workspace& workspace) {
    const std::optional<std::size_t> row = workspace.outline().rowOfBlock(workspace.selection());
    return row ? QString::fromStdString(workspace.outline().blockAt(*row)->name)
               : describeLayers(workspace.selection());
}

std::size_t countIn(const LayerSet& set, LayerSpan layers) {
    return std::ranges::count_if(layers, [&](std::size_t layer) { return std::ranges::binary_search(set, layer); });
}

void toggleBlock(Workspace& workspace, std::size_t row) {
    std::vector<bool> open = workspace.outline().openBlocks();
    open[workspace.outline().rows()[row].member.index].flip();
    workspace.setOpenBlocks(std::move(open));
}

void foldSelection(Workspace& workspace) {
    const Outline& outline = workspace.outline();
    if (workspace.layers().empty())
        return;
    std::optional<std::size_t> row = outline.rowOfBlock(workspace.selection());
    if (!row || !outline.rows()[*row].open)
        row = outline.rows()[outline.rowOf(workspace.currentLayer())].parent;
    if (!row)
        return;
    LayerSet layers = outline.blockAt(*row)->layers;
    toggleBlock(workspace, *row);
    workspace.select(std::move(layers), workspace.currentLayer());
}

void unfoldSelection(Workspace& workspace) {
    const Outline& outline = workspace.outline();
    std::vector<bool> open = outline.openBlocks();
    for (const std::size_t layer : workspace.selection())
        if (const Block::Member& member = outline.rows()[outline.rowOf(layer)].member; member.isBlock)
            open[member.index] = true;
    workspace.setOpenBlocks(std::move(open));
}

void setAllOpen(Workspace& workspace, bool open) {
    workspace.setOpenBlocks(std::vector<bool>(workspace.outline().openBlocks().size(), open));
}

void paintFoldMark(QPainter& painter, QPointF centre, bool open, const QColor& color) {
    QPolygonF mark({{-2, -3.5}, {2.5, 0}, {-2, 3.5}});
    if (open)
        for (QPointF& corner : mark)
            corner = corner.transposed();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawPolygon(mark.translated(centre));
    painter.restore();
}

} // namespace lamina::ui
