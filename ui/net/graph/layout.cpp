#include "ui/net/graph/layout.h"

#include <algorithm>
#include <map>
#include <set>

namespace lamina::ui {
namespace {

constexpr double gap = 8;

/// A member of a block, or the place where a node's output passes a row on the way to later readers.
struct Slot {
    std::size_t node;
    bool passing;
    double width;
    double x;
};

/// Moves the slots of a row apart as little as possible.
void spread(std::vector<Slot>& row) {
    std::ranges::stable_sort(row, {}, &Slot::x);
    std::vector<double> offsets;
    std::vector<double> starts;
    double packed = 0;
    for (const Slot& slot : row) {
        offsets.push_back(packed + slot.width / 2);
        starts.push_back(slot.x - offsets.back());
        packed += slot.width + gap;
    }
    starts = nearestAscending(starts);
    for (std::size_t index = 0; index < row.size(); ++index)
        row[index].x = starts[index] + offsets[index];
}

/// A node, or an open block with all that is in it.
struct Drawing {
    QRectF bounds;
    bool isBlock = false;
    std::vector<std::pair<std::size_t, QRectF>> nodes;
    std::vector<GraphLayout::Edge> edges;
    std::vector<GraphLayout::Edge> entering;  ///< From nodes outside. Each route starts at the top.
    std::map<std::size_t, QPolygonF> leaving; ///< From each node that is read outside, down to the bottom.
};

/// Lays out the members of one block in rows. Each has been drawn already, so an open one is only a bigger box.
class RowLayout {
public:
    RowLayout(std::vector<Drawing> members, const std::set<std::size_t>& readOutside, double rowGap)
        : m_members(std::move(members)) {
        double top = 0;
        for (std::vector<Slot>& row : rowsOf(readOutside))
            top = place(row, top) + rowGap;
        for (const std::size_t node : readOutside)
            m_drawing.leaving[node] = m_trunks[node];
    }

    Drawing take() && { return std::move(m_drawing); }

private:
    [[nodiscard]] std::vector<std::vector<Slot>> rowsOf(const std::set<std::size_t>& readOutside) const {
        struct Life {
            std::size_t first = 0; ///< The rows that a node's output passes.
            std::size_t end = 0;
        };
        std::map<std::size_t, Life> lives;
        std::vector<std::vector<Slot>> rows;
        for (std::size_t index = 0; index < m_members.size(); ++index) {
            const Drawing& member = m_members[index];
            std::size_t rank = 0;
            for (const GraphLayout::Edge& edge : member.entering)
                rank = std::max(rank, lives[edge.from].first);
            for (const GraphLayout::Edge& edge : member.entering)
                lives[edge.from].end = std::max(lives[edge.from].end, rank);
            for (const auto& [node, route] : member.leaving)
                lives[node].first = rank + 1;
            rows.resize(std::max(rows.size(), rank + 1));
            rows[rank].push_back({index, false, member.bounds.width(), 0});
        }
        for (const auto& [node, life] : lives)
            for (std::size_t row = life.first; row < (readOutside.contains(node) ? rows.size() : life.end); ++row)
                rows[row].push_back({node, true, 0, 0});
        return rows;
    }

    [[nodiscard]] double wantedX(const Slot& slot) {
        const auto xOf = [this](std::size_t node) { return m_trunks[node].empty() ? 0 : m_trunks[node].back().x(); };
        if (slot.passing)
            return xOf(slot.node);
        const std::vector<GraphLayout::Edge>& edges = m_members[slot.node].entering;
        double x = 0;
        for (const GraphLayout::Edge& edge : edges)
            x += xOf(edge.from) / static_cast<double>(edges.size());
        return x;
    }

    /// Returns the row's bottom.
    double place(std::vector<Slot>& row, double top) {
        double bottom = top;
        for (Slot& slot : row) {
            slot.x = wantedX(slot);
            if (!slot.passing)
                bottom = std::max(bottom, top + m_members[slot.node].bounds.height());
        }
        spread(row);
        // A row of one returns to the middle. So does a block that edges pass, since many may pass a long way.
        if (const auto member = std::ranges::find(row, false, &Slot::passing);
            row.size() == 1 || (std::ranges::count(row, false, &Slot::passing) == 1 && m_members[member->node].isBlock))
            for (const double shift = member->x; Slot & slot : row)
                slot.x -= shift;
        for (const Slot& slot : row)
            if (!slot.passing)
                add(m_members[slot.node], QPointF(slot.x - slot.width / 2, top), bottom);
        for (const Slot& slot : row) {
            if (slot.passing)
                m_trunks[slot.node] << QPointF(slot.x, top) << QPointF(slot.x, bottom);
            m_drawing.bounds |= QRectF(slot.x - slot.width / 2 - 1, top, slot.width + 2, bottom - top);
        }
        return bottom;
    }

    void add(const Drawing& member, QPointF topLeft, double rowBottom) {
        const QPointF shift = topLeft - member.bounds.topLeft();
        for (const auto& [node, box] : member.nodes)
            m_drawing.nodes.emplace_back(node, box.translated(shift));
        for (const auto& [from, to, route] : member.edges)
            m_drawing.edges.push_back({from, to, route.translated(shift)});
        for (const auto& [from, to, route] : member.entering)
            (m_made.contains(from) ? m_drawing.edges : m_drawing.entering)
                .push_back({from, to, QPolygonF(m_trunks[from]) << route.translated(shift)});
        for (const auto& [node, route] : member.leaving) {
            m_made.insert(node);
            QPolygonF& trunk = m_trunks[node] = route.translated(shift);
            if (trunk.back().y() < rowBottom - 1)
                trunk << QPointF(trunk.back().x(), rowBottom);
        }
    }

    std::vector<Drawing> m_members;
    std::map<std::size_t, QPolygonF> m_trunks; ///< How far each node's output has come; its readers share the line.
    std::set<std::size_t> m_made;
    Drawing m_drawing;
};

class OutlineLayout {
public:
    OutlineLayout(const std::vector<LayerInfo>& layers, std::size_t inputCount, const Outline& outline,
                  const NodeSizes& sizes)
        : m_rows(outline.rows()), m_sizes(sizes), m_sources(m_rows.size() + inputCount),
          m_lastReader(m_sources.size()) {
        for (std::size_t layer = 0; layer < layers.size(); ++layer) {
            const std::size_t row = outline.rowOf(layer);
            for (const std::size_t source : layers[layer].sources)
                if (const std::size_t from = outline.rowOf(source); from < row) {
                    m_sources[row].insert(from);
                    m_lastReader[from] = std::max(m_lastReader[from], row);
                }
            for (const std::size_t input : layers[layer].modelInputs)
                m_sources[row].insert(m_rows.size() + input);
        }
    }

    [[nodiscard]] GraphLayout whole() const {
        std::vector<Drawing> members;
        for (std::size_t input = m_rows.size(); input < m_sources.size(); ++input)
            members.push_back(box(input, m_sizes.layer));
        Drawing drawing = arranged(std::move(members), 0, m_rows.size());
        GraphLayout layout{std::vector<QRectF>(m_sources.size()), std::move(drawing.edges),
                           drawing.bounds.adjusted(1 - gap, -gap, gap - 1, gap)};
        for (const auto& [node, rect] : drawing.nodes)
            layout.nodes[node] = rect;
        return layout;
    }

private:
    [[nodiscard]] Drawing box(std::size_t node, QSizeF size) const {
        Drawing drawing{QRectF(QPointF(-size.width() / 2, 0), size),
                        node < m_rows.size() && m_rows[node].member.isBlock};
        drawing.nodes.emplace_back(node, drawing.bounds);
        for (const std::size_t source : m_sources[node])
            drawing.entering.push_back({source, node, QPolygonF({QPointF(0, 0)})});
        drawing.leaving[node] << QPointF(0, size.height());
        return drawing;
    }

    [[nodiscard]] Drawing frame(std::size_t row) const {
        Drawing drawing = arranged({}, row + 1, m_rows[row].end);
        const double side = std::max(4.0, (m_sizes.block.width() - drawing.bounds.width()) / 2);
        drawing.bounds.adjust(-side, -m_sizes.title - gap, side, gap * 0.75);
        drawing.isBlock = true;
        drawing.nodes.emplace_back(row, drawing.bounds);
        for (GraphLayout::Edge& edge : drawing.entering)
            edge.route.prepend({edge.route.front().x(), drawing.bounds.top()});
        for (auto& [node, route] : drawing.leaving)
            route << QPointF(route.back().x(), drawing.bounds.bottom());
        return drawing;
    }

    [[nodiscard]] Drawing arranged(std::vector<Drawing> members, std::size_t first, std::size_t end) const {
        for (std::size_t row = first; row < end; row = m_rows[row].end)
            members.push_back(m_rows[row].open ? frame(row)
                                               : box(row, m_rows[row].member.isBlock ? m_sizes.block : m_sizes.layer));
        std::set<std::size_t> readOutside;
        for (std::size_t row = first; row < end; ++row)
            if (m_lastReader[row] >= end)
                readOutside.insert(row);
        return RowLayout(std::move(members), readOutside, m_sizes.layer.height() * 0.45).take();
    }

    const std::vector<Outline::Row>& m_rows;
    NodeSizes m_sizes;
    std::vector<std::set<std::size_t>> m_sources;
    std::vector<std::size_t> m_lastReader;
};

} // namespace

std::vector<double> nearestAscending(const std::vector<double>& wanted) {
    struct Pool {
        double sum;
        std::size_t count;
        [[nodiscard]] double mean() const { return sum / static_cast<double>(count); }
    };
    std::vector<Pool> pools;
    for (const double value : wanted) {
        Pool pool{value, 1};
        for (; !pools.empty() && pools.back().mean() > pool.mean(); pools.pop_back())
            pool = {pool.sum + pools.back().sum, pool.count + pools.back().count};
        pools.push_back(pool);
    }
    std::vector<double> values;
    for (const Pool& pool : pools)
        values.insert(values.end(), pool.count, pool.mean());
    return values;
}

GraphLayout layOutGraph(const std::vector<LayerInfo>& layers, std::size_t inputCount, const Outline& outline,
                        const NodeSizes& sizes) {
    return OutlineLayout(layers, inputCount, outline, sizes).whole();
}

} // namespace lamina::ui
