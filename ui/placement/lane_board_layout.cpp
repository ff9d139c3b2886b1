#include "ui/placement/lane_board.h"
#include "ui/widgets/theme.h"

#include <QScrollBar>

#include <map>

namespace lamina::ui {

void LaneBoard::refresh() {
    m_lanes = lanesOf(m_workspace);
    m_chips.clear();
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        addChips(lane);

    // Blocks are told apart only by their names, so empty lanes give up room before those do.
    using Attempts = std::vector<std::pair<Detail, bool>>;
    using enum Detail;
    static const Attempts forLayers{{Name, false}, {Kind, false}, {Number, false}, {SmallNumber, false}, {Cell, false}};
    static const Attempts forBlocks{{Name, false}, {Name, true},   {ShortName, false},  {ShortName, true},
                                    {Kind, true},  {Number, true}, {SmallNumber, true}, {Cell, true}};
    int height = 0;
    for (const auto& [detail, pairsEmptyLanes] : m_workspace.outline().hidesLayers() ? forBlocks : forLayers)
        if (height = arrange(detail, pairsEmptyLanes); height <= viewport()->height())
            break;
    m_grips = gripsOf(m_workspace.placement());
    verticalScrollBar()->setRange(0, height - viewport()->height());
    verticalScrollBar()->setPageStep(viewport()->height());
    viewport()->update();
}

/// With nothing folded, they are the layers by number, without captions.
void LaneBoard::addChips(std::size_t lane) {
    const Outline& outline = m_workspace.outline();
    std::map<std::size_t, LayerSet> layersByRow;
    for (const std::size_t layer : m_lanes[lane].layers) {
        if (!outline.hidesLayers()) {
            m_chips.push_back({{.member = {false, layer}}, outline.rowOf(layer), lane, {layer}});
            continue;
        }
        for (std::optional row = outline.rowOf(layer); row; row = outline.rows()[*row].parent)
            layersByRow[*row].push_back(layer);
    }
    for (auto& [row, layers] : layersByRow) {
        Chip& chip = m_chips.emplace_back(Chip{outline.rows()[row], row, lane, std::move(layers)});
        if (const Block* block = outline.blockAt(row)) {
            chip.label = QString::fromStdString(block->label);
            if (chip.layers.size() < block->layers.size())
                chip.part = QString("%1 of %2").arg(chip.layers.size()).arg(block->layers.size());
        }
    }
}

int LaneBoard::arrange(Detail detail, bool pairsEmptyLanes) {
    const int line = fontMetrics().height();
    // A block's name shares its chip with its cost.
    const QSize named = m_workspace.outline().hidesLayers() ? QSize(line * 12, line + 5) : QSize(line * 8, line + 8);
    const QSize least[] = {named,
                           {line * 6, line + 5},
                           {line * 4, line + 5},
                           {line * 2 - 4, line + 3},
                           {line * 4 / 3, line - 2},
                           {line - 4, line - 4}};
    const QSize chip = least[static_cast<int>(detail)];
    const int width = viewport()->width() - 2 * margin;
    m_detail = detail;
    m_columns = std::max(1, (width - 2 * margin + gap) / (chip.width() + gap));
    m_laneRects.clear();
    int top = margin;
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane) {
        const auto chips = std::ranges::equal_range(m_chips, lane, {}, &Chip::lane);
        if (pairsEmptyLanes && chips.empty() && lane > 0 && m_lanes[lane - 1].layers.empty() &&
            m_laneRects.back().width() == width) {
            m_laneRects.back().setWidth(width / 2 - 2);
            m_laneRects.push_back(m_laneRects.back().translated(width - m_laneRects.back().width(), 0));
            continue;
        }
        const int bottom = chips.empty() ? top + line + 12 : arrangeChips(chips, top + 2 * line + 15, chip) + margin;
        m_laneRects.emplace_back(margin, top, width, bottom - top);
        top = bottom + 4;
    }
    return top;
}

int LaneBoard::arrangeChips(std::span<Chip> chips, int top, QSize least) {
    const int line = fontMetrics().height();
    const QFontMetrics metrics(m_detail >= Detail::SmallNumber ? scaledFont(0.72) : smallFont());
    int bottom = top - gap;
    int column = 0;
    int depth = -1;
    for (Chip& chip : chips) {
        const int width = viewport()->width() - 4 * margin - chip.row.depth * indent + gap;
        // Names are shortened as they are indented, which numbers cannot be.
        const int inLine = m_detail < Detail::Number ? m_columns : std::max(1, width / (least.width() + gap));
        int columns = chip.row.open ? inLine : 1;
        if (!chip.row.open && chip.row.member.isBlock) {
            const int text = std::min(metrics.horizontalAdvance(chip.label), line * 4 + 8) +
                             (chip.part.isEmpty() ? 0 : metrics.horizontalAdvance(chip.part + ' '));
            columns = std::clamp(((markWidth + text + 4 + gap) * inLine + width - 1) / std::max(width, 1), 1, inLine);
        }
        chip.startsLine = column + columns > inLine || chip.row.depth != depth;
        if (chip.startsLine) {
            top = bottom + gap;
            column = 0;
        }
        const int left = column * width / inLine;
        column += columns;
        depth = chip.row.depth;
        chip.rect = QRect(2 * margin + depth * indent + left, top, column * width / inLine - gap - left,
                          chip.row.open ? std::min(least.height(), line) : least.height());
        bottom = chip.rect.bottom() + 1;
    }
    return bottom;
}

std::vector<LaneBoard::Grip> LaneBoard::gripsOf(const Placement& placement) const {
    std::vector<Grip> grips;
    if (!m_workspace.isPipeline())
        return grips;
    for (const Chip& chip : m_chips) {
        const std::size_t first = chip.layers.front();
        const std::size_t last = chip.layers.back();
        const QRect& area = chip.rect;
        if (!chip.row.open && last + 1 < placement.size() && placement[last] != placement[last + 1])
            grips.push_back({last + 1, QRect(area.right() - 1, area.top() - 1, 6, area.height() + 2)});
        if (!chip.row.open && first > 0 && placement[first] != placement[first - 1])
            grips.push_back({first, QRect(area.left() - 4, area.top() - 1, 6, area.height() + 2)});
    }
    return grips;
}

} // namespace lamina::ui
