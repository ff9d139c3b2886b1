#pragma once

#include "ui/workspace/blocks.h"
#include "ui/workspace/cuts.h"
#include "ui/workspace/lanes.h"

#include <QAbstractScrollArea>

namespace lamina::ui {

/// The lanes, with a chip for each layer or folded block. Chips shrink from names to numbers to cells so that all lanes
/// stay in view. In mid-drag they keep their places, and take the colours of where they would go.
class LaneBoard final : public QAbstractScrollArea {
public:
    explicit LaneBoard(Workspace& workspace);

    /// In the viewport's coordinates; null if there is no such thing.
    [[nodiscard]] QRect laneRect(const QString& id) const;
    /// The layer's, or that of the folded block that hides it.
    [[nodiscard]] QRect chipRect(std::size_t layer) const;
    /// Of the cut before a layer.
    [[nodiscard]] QRect gripRect(std::size_t layer) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    enum class Detail { Name, ShortName, Kind, Number, SmallNumber, Cell };
    /// What a lane has of a row of the outline. That of an open block is a caption over its members.
    struct Chip {
        Outline::Row row;
        std::size_t rowNumber;
        std::size_t lane;
        LayerSet layers;
        QString label; ///< Of a block.
        QString part;  ///< "4 of 38", if the rest of the block is elsewhere.
        QRect rect;
        bool startsLine = false;
    };
    /// A cut has one at the end of the stage before it, and one at the start of the stage after.
    struct Grip {
        std::size_t position;
        QRect rect;
    };
    /// Of the cut, or else of the selection.
    struct Drag {
        QPoint start;
        QPoint position;
        std::optional<Cut> cut;
        std::size_t cutPosition = 0;
        bool moving = false;
    };

    // In lane_board_layout.cpp.
    void refresh();
    void addChips(std::size_t lane);
    int arrange(Detail detail, bool pairsEmptyLanes);
    /// Returns their bottom.
    int arrangeChips(std::span<Chip> chips, int top, QSize least);
    [[nodiscard]] std::vector<Grip> gripsOf(const Placement& placement) const;

    void showMenu(QPoint globalPosition);
    [[nodiscard]] const Chip* chipOf(std::size_t layer) const;
    [[nodiscard]] QPoint scrollOffset() const;
    [[nodiscard]] const Chip* chipAt(QPoint position) const;
    [[nodiscard]] const Grip* gripAt(QPoint position) const;
    [[nodiscard]] const Lane* laneAt(QPoint position) const;
    [[nodiscard]] std::size_t cutPositionAt(const Cut& cut, QPoint position) const;
    [[nodiscard]] QString toolTipAt(QPoint position) const;
    void previewDrag(Qt::KeyboardModifiers modifiers);
    void followDrag(DragStep step, QPoint globalPosition, Qt::KeyboardModifiers modifiers);
    void cancelDrag();
    void stepSelection(int steps, Qt::KeyboardModifiers modifiers);
    void moveSelectionBy(int direction);

    // In lane_board_paint.cpp.
    [[nodiscard]] QString describeCost(const Chip& chip, double cost, bool isMacs) const;
    void paintLane(QPainter& painter, std::size_t index) const;
    void paintLoad(QPainter& painter, const Lane& lane, const LaneLoad& load, QRectF title) const;
    void paintChip(QPainter& painter, const Chip& chip, double heat, const QString& cost) const;
    void paintLayerText(QPainter& painter, const Chip& chip, const QColor& color) const;
    void paintBlockText(QPainter& painter, const Chip& chip, const QColor& color, const QString& cost) const;
    void paintMarks(QPainter& painter, const Chip& chip, const QColor& fill) const;
    void paintDrag(QPainter& painter, const Drag& drag) const;

    static constexpr int margin = 6;
    static constexpr int gap = 2;
    static constexpr int indent = 6;
    static constexpr int markWidth = 12; ///< Of the triangle on a block.

    Workspace& m_workspace;
    std::vector<Lane> m_lanes;
    std::vector<QRect> m_laneRects;
    std::vector<Chip> m_chips;
    std::vector<Grip> m_grips;
    Detail m_detail = Detail::Name;
    int m_columns = 1;
    std::optional<Drag> m_drag;
    LayerSet m_pickOnRelease;
    std::optional<std::size_t> m_foldOnRelease; ///< A row of the outline.
    bool m_clickFolded = false;                 ///< Then other chips are under the second click of a pair.
};

} // namespace lamina::ui
