#pragma once

#include "ui/widgets/table.h"

namespace lamina::ui {

class LayerRows;
class NetWorkspace;
enum class DragStep;

/// Each layer's or block's shape, size, device and time, in sortable columns.
class LayerTable final : public Table {
public:
    enum Column {
        Number,
        Name,
        Operator,
        Output,
        Parameters,
        Macs,
        Device,
        Kernel,
        Time,
        Predicted,
        Error,
        ColumnCount
    };

    explicit LayerTable(NetWorkspace& workspace);

protected:
    void contextMenuEvent(QContextMenuEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void startDrag(Qt::DropActions actions) override;

private:
    void listRows();
    void fitNames();
    void arrangeColumns();
    [[nodiscard]] bool isOnFoldMark(QPoint position) const;
    void endDrag(DragStep step, QPoint globalPosition = {}, Qt::KeyboardModifiers modifiers = {});
    void showSelection();
    void takeSelection();

    NetWorkspace& m_workspace;
    LayerRows* m_rows;
    bool m_syncing = false;
    bool m_dragging = false;
    bool m_ignoresMouse = false; ///< Until the release, after a press that folded or a drag that was cancelled.
};

} // namespace lamina::ui
