#include "ui/widgets/plot.h"

#include "core/run/round_numbers.h"
#include "ui/widgets/widgets.h"

#include <qcustomplot.h>

namespace lamina::ui {
namespace {

constexpr int leastLeftMargin = 58;

class RoundTicker final : public QCPAxisTicker {
public:
    RoundTicker(PlotAxis style, double count) : m_style(std::move(style)), m_count(std::max(count, 1.0)) {}

    void generate(const QCPRange& range, const QLocale&, QChar, int, QVector<double>& ticks, QVector<double>* minor,
                  QVector<QString>* labels) override {
        ticks.clear();
        if (!m_style.ticks.empty()) {
            ticks = {m_style.ticks.begin(), m_style.ticks.end()};
        } else if (m_style.logarithmic) {
            minor->clear();
            const double perDecade = m_count / std::log10(range.upper / range.lower);
            const double stride = std::ceil(1 / perDecade);
            for (const double power : ticksBetween(std::log10(range.lower) - 1, std::log10(range.upper) + 1e-9, stride))
                for (const double digit : {1, 2, 5})
                    if (const double value = digit * std::pow(10, power); range.contains(value))
                        (digit == 1 || perDecade > 3 ? ticks : *minor) << value;
        } else {
            for (const double value : ticksBetween(range.lower, range.upper, roundStep(range.size(), m_count)))
                ticks << value;
        }
        labels->resize(ticks.size());
        std::ranges::transform(ticks, labels->begin(), m_style.label);
    }

private:
    PlotAxis m_style;
    double m_count;
};

double shareOfAxis(const PlotAxis& axis, double value) {
    return axis.logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                            : (value - axis.low) / (axis.high - axis.low);
}

} // namespace

void styleAxis(QCPAxis& axis, const PlotAxis& style, double ticks) {
    axis.setVisible(true);
    axis.setScaleType(style.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setRange(style.low, style.high);
    axis.setTicker(QSharedPointer<RoundTicker>::create(style, ticks));
    axis.setBasePen(QPen(theme().line));
    axis.setTickPen(Qt::NoPen);
    axis.setSubTickPen(Qt::NoPen);
    axis.setTickLabelFont(smallFont());
    axis.setTickLabelColor(theme().muted);
    axis.setTickLabelPadding(3);
    axis.setLabel(style.title);
    axis.setLabelFont(smallFont());
    axis.setLabelColor(theme().muted);
    axis.grid()->setPen(faded(theme().text, 0.1F));
    axis.grid()->setSubGridVisible(true);
    axis.grid()->setSubGridPen(faded(theme().text, 0.05F));
    axis.grid()->setZeroLinePen(style.logarithmic ? QPen(Qt::NoPen) : QPen(theme().line));
}

Plot::Plot(const QString& name, QColor Theme::* background) : m_background(background) {
    setAccessibleName(name);
    setMouseTracking(true);
}

QPointF Plot::at(double x, double y) const {
    return {m_area.left() + m_area.width() * shareOfAxis(m_figure.x, x),
            m_area.bottom() - m_area.height() * shareOfAxis(m_figure.y, y)};
}

void Plot::paintEvent(QPaintEvent*) {
    m_figure = figure();
    QCPPainter painter(this);
    painter.fillRect(rect(), theme().*m_background);
    if (!m_figure.hint.isEmpty())
        return paintHint(painter, rect().adjusted(m_figure.indent, 0, 0, 0), m_figure.hint);

    painter.setFont(smallFont());
    const int left = m_figure.indent + leastLeftMargin;
    QRect entry(left, 4, 0, painter.fontMetrics().height() + 2);
    for (const auto& [text, color] : m_figure.keys) {
        const int swatch = color.isValid() ? 17 : 0;
        entry.setWidth(std::min(swatch + painter.fontMetrics().horizontalAdvance(text) + 1, width() - left));
        if (entry.right() > width())
            entry.moveTo(left, entry.bottom());
        if (color.isValid())
            painter.fillRect(entry.left(), entry.center().y(), 12, 3, color);
        paintText(painter, entry.adjusted(swatch, 0, 0, 0), text, color.isValid() ? theme().text : theme().muted);
        entry.moveLeft(entry.right() + 18);
    }

    QCustomPlot plot;
    plot.setBackground(QBrush());
    plot.plotLayout()->setMargins({m_figure.indent, entry.bottom(), 0, 0});
    plot.axisRect()->setMinimumMargins({leastLeftMargin, 8, 28, 0});
    styleAxis(*plot.xAxis, m_figure.x, (width() - left) / 80.0);
    styleAxis(*plot.yAxis, m_figure.y, (height() - entry.bottom() - 30) / 20.0);
    if (m_figure.right.label)
        styleAxis(*plot.yAxis2, m_figure.right, (height() - entry.bottom() - 30) / 20.0);
    QCPGraph* bottom = plot.addGraph();
    bottom->setData({m_figure.x.low, m_figure.x.high}, {m_figure.y.low, m_figure.y.low});
    bottom->setVisible(false);
    for (const Curve& curve : m_figure.curves) {
        QCPGraph* graph = plot.addGraph();
        for (const QPointF& point : curve.points)
            graph->addData(point.x(), point.y());
        graph->setAdaptiveSampling(false);
        graph->setPen(curve.pen);
        graph->setBrush(curve.fill);
        graph->setChannelFillGraph(bottom);
        graph->setLayer(curve.fill.style() == Qt::NoBrush ? "main" : "background"); // The grid lies between.
    }
    plot.toPainter(&painter, width(), height());
    m_area = QRectF(plot.axisRect()->rect()).translated(0.5, -0.5); // Its lines go through the middles of pixels.
    painter.setRenderHint(QPainter::Antialiasing);
    paintMarks(painter);
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
    m_pointer = event->position();
    update();
}

void Plot::leaveEvent(QEvent*) {
    m_pointer.reset();
    update();
}

} // namespace lamina::ui
