#pragma once

#include <QWidget>

#include <functional>
#include <optional>

namespace lamina::ui {

/// A picture fitted to the widget, perhaps with another laid over it.
class PictureView final : public QWidget {
    Q_OBJECT

public:
    struct Content {
        QImage base;
        QImage overlay;
        std::function<QString(QPointF)> readout; ///< Of a place, as fractions of the width and height.
        QString hint;                            ///< Shows if there is neither picture.
    };

    explicit PictureView(int margin);

    void setContent(Content content);
    [[nodiscard]] const Content& content() const { return m_content; }

signals:
    void hovered(const QString& text);
    void activated();
    /// The place is as for a readout, and absent beside the picture.
    void clicked(std::optional<QPointF> place);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    [[nodiscard]] QRectF pictureRect() const;
    [[nodiscard]] std::optional<QPointF> placeOf(QPointF position) const;
    void reportHover();

    Content m_content;
    std::optional<QPointF> m_cursor;
};

} // namespace lamina::ui
