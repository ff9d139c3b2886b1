#pragma once

#include <QLabel>

class QAction;
class QTableView;
class QToolButton;
class QVBoxLayout;

namespace lamina::ui {

/// A label that never reads its text as markup.
QLabel* plainLabel(const QString& text = {}, bool muted = false);

/// One line of plain text that shortens itself instead of widening its window.
class ElidedLabel final : public QLabel {
public:
    explicit ElidedLabel(const QString& text = {}, bool muted = false);
    [[nodiscard]] QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;
};

/// An action with a shortcut, which its tool tip names. `id` is its object name; `iconName` may be empty.
QAction* makeAction(QObject* parent, const QString& id, const QString& text, const QString& iconName = {},
                    const QKeySequence& shortcut = {});

QToolButton* toolButton(QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonIconOnly);

/// A control with a caption to its left, for the tool bar.
QWidget* captioned(const QString& caption, QWidget* control);

/// Gives a frame the look of a card on the start page, and returns its layout, which holds the title.
QVBoxLayout* makeCard(QFrame& frame, const QString& title);

/// Says, in the middle of an empty panel, what goes there.
void paintHint(QPainter& painter, const QRect& area, const QString& hint);

/// One line, shortened to fit, in the painter's font.
void paintText(QPainter& painter, const QRectF& area, const QString& text, const QColor& color,
               Qt::Alignment alignment = Qt::AlignLeft);

/// A label that follows the mouse, kept within `bounds`.
void paintTag(QPainter& painter, QPointF topLeft, const QString& text, const QRectF& bounds);

/// A band for each device, in its colour at some strength; grey for none.
void paintDevices(QPainter& painter, const QRectF& area, const std::vector<std::string>& devices, double strength = 1);

/// Dense rows, selected whole, without a grid.
void styleTable(QTableView& table);

/// Asks where to save a file; empty if the user calls it off. The suggestion gives the usual suffix.
QString chooseSaveFile(QWidget* parent, const QString& title, const QString& suggestion, const QString& nameFilter);

/// Where file dialogs start, and how they remember it.
QString lastFolder();
void rememberFolderOf(const QString& file);

} // namespace lamina::ui
