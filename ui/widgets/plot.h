#pragma once

#include "ui/widgets/theme.h"

#include <QPen>
#include <QWidget>

#include <functional>
#include <optional>

class QCPAxis;

namespace lamina::ui {

struct PlotAxis {
    double low = 0;
    double high = 1;
    std::function<QString(double)> label; ///< Of a tick. Without it, the axis is not shown.
    bool logarithmic = false;
    QString title;
    std::vector<double> ticks; ///< Without them, round ones are chosen.
};

/// Gives it the theme's look, and at most about that many round ticks.
void styleAxis(QCPAxis& axis, const PlotAxis& style, double ticks);

/// Curves on axes, which QCustomPlot draws. Its header is slow to compile, and so stays behind this one.
class Plot : public QWidget {
protected:
    struct Curve {
        QPolygonF points; ///< From left to right, with NaN for a gap.
        QPen pen = Qt::NoPen;
        QBrush fill; ///< Down to the bottom.
    };
    struct Key {
        QString text;
        QColor color; ///< Invalid for text alone.
    };
    struct Figure {
        QString hint;   ///< If there is one, it is all that shows.
        int indent = 0; ///< Room for a child at the left.
        PlotAxis x;
        PlotAxis y;
        PlotAxis right; ///< Only labels: curves are on `y`.
        std::vector<Key> keys;
        std::vector<Curve> curves;
    };

    explicit Plot(const QString& name, QColor Theme::* background = &Theme::panel);

    /// Asked for at each painting.
    virtual Figure figure() = 0;
    /// Over the curves.
    virtual void paintMarks(QPainter& painter) const = 0;

    // As last painted.
    [[nodiscard]] QRectF area() const { return m_area; }
    [[nodiscard]] QPointF at(double x, double y) const;
    /// While the mouse is over it.
    [[nodiscard]] std::optional<QPointF> pointer() const { return m_pointer; }

    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QColor Theme::* m_background;
    Figure m_figure;
    QRectF m_area;
    std::optional<QPointF> m_pointer;
};

} // namespace lamina::ui
