#pragma once

#include "ui/shell/lanes.h"

#include <QAbstractScrollArea>

class QMenu;

namespace lamina::ui {

/// The lanes, with a chip for each layer. Chips shrink from names to numbers to cells so that all lanes stay in view.
class LaneBoard final : public QAbstractScrollArea {
public:
    explicit LaneBoard(Workspace& workspace);

    /// In the viewport's coordinates; null if there is no such thing.
    [[nodiscard]] QRect laneRect(const QString& id) const;
    [[nodiscard]] QRect chipRect(std::size_t layer) const;

    /// Adds the commands that place the selected layers.
    void fillMenu(QMenu& menu);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    enum class Detail { Name, Kind, Number, SmallNumber, Cell };
    struct Chip {
        std::size_t layer;
        std::size_t lane;
        QRect rect;
    };
    struct Drag {
        QPoint start;
        QPoint position;
        bool moving = false;
    };

    void refresh();
    void showMenu(QPoint globalPosition);
    int arrange(Detail detail);
    [[nodiscard]] QPoint scrollOffset() const;
    [[nodiscard]] const Chip* chipAt(QPoint position) const;
    [[nodiscard]] const Lane* laneAt(QPoint position) const;
    [[nodiscard]] QString toolTipAt(QPoint position) const;
    void moveSelection(const Lane& lane, bool keepOthers);
    void moveSelectionBy(int direction);
    void paintLane(QPainter& painter, std::size_t index) const;
    void paintChip(QPainter& painter, const Chip& chip, double longestSeconds) const;
    void paintDrag(QPainter& painter) const;

    Workspace& m_workspace;
    std::vector<Lane> m_lanes;
    std::vector<QRect> m_laneRects;
    std::vector<Chip> m_chips;
    Detail m_detail = Detail::Name;
    int m_columns = 1;
    std::optional<Drag> m_drag;
    std::optional<std::size_t> m_pickOnRelease;
};

} // namespace lamina::ui
