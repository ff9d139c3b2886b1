#pragma once

#include "ui/net/graph/layout.h"
#include "ui/workspace/blocks.h"

#include <QWidget>

#include <set>

namespace lamina::ui {

class ColorMap;
class NetWorkspace;

/// For layers' times. In either theme, the quick ones fade into the panel and the slow ones stand out.
const ColorMap& timeColors();

/// The model's graph, with a strip at its side that shows every layer and stands in for a scroll bar.
class GraphView final : public QWidget {
public:
    explicit GraphView(NetWorkspace& workspace);

    void setColorByTime(bool byTime);
    /// Dims the other layers; nothing for no search.
    void setMatches(std::optional<LayerSet> matches);
    /// Goes between the width that reads well and the whole graph.
    void toggleFit();

    /// In the widget's coordinates. The layer's, or that of the folded block that hides it.
    [[nodiscard]] QRectF nodeRect(std::size_t layer) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    /// What is painted of a row of the outline.
    struct Look {
        LayerTotals totals;
        bool supported = true;
    };
    enum class Gesture { None, Pan, Press, Drag };

    void layOut();
    void rebuild();
    void refold();
    void restyle();
    [[nodiscard]] QRectF screenRect(std::size_t node) const;
    [[nodiscard]] QRectF titleOf(const QRectF& box) const;
    [[nodiscard]] std::size_t currentRow() const;
    [[nodiscard]] QRectF canvas() const;
    [[nodiscard]] double centredX() const;
    [[nodiscard]] double readingZoom() const;
    [[nodiscard]] double wholeZoom() const;
    /// An open block is hit only on its title.
    [[nodiscard]] std::optional<std::size_t> rowAt(QPointF position) const;
    [[nodiscard]] std::size_t neighbour(int key) const;
    void zoomTo(double zoom, QPointF fixed);
    void panTo(QPointF origin);
    void revealCurrent();
    void reveal(std::size_t row);
    void endDrag(DragStep step, QPoint globalPosition = {}, Qt::KeyboardModifiers modifiers = {});

    // In view_paint.cpp.
    void takeLooks();
    [[nodiscard]] QColor colorOf(std::size_t row) const;
    [[nodiscard]] bool dimmed(std::size_t row) const;
    [[nodiscard]] bool holdsSuspect(std::size_t row) const;
    /// Returns its fill.
    QColor paintBox(QPainter& painter, std::size_t row) const;
    void paintEdges(QPainter& painter, const QRectF& visible) const;
    void paintNode(QPainter& painter, std::size_t node) const;
    void paintBlock(QPainter& painter, std::size_t row) const;
    void paintTitle(QPainter& painter, std::size_t row) const;
    void paintOverview(QPainter& painter) const;

    static constexpr int overviewWidth = 14;
    static constexpr double leastReadableZoom = 0.45;

    NetWorkspace& m_workspace;
    Outline m_outline; ///< That of the layout.
    GraphLayout m_layout;
    std::optional<LayerSet> m_matches;
    std::vector<Look> m_looks; ///< By row; empty when they must be taken anew.
    std::set<std::pair<std::size_t, std::size_t>> m_cutEdges;
    double m_longestSeconds = 0;
    bool m_byTime = false;
    bool m_userZoomed = false;
    double m_zoom = 1;
    QPointF m_origin; ///< Where the layout's (0, 0) is in the widget.
    Gesture m_gesture = Gesture::None;
    bool m_clickFolded = false; ///< Then other nodes are under the second click of a pair.
    QPointF m_pressed;
    QPointF m_originAtPress;
};

} // namespace lamina::ui
