#include "ui/net/inspect/nearest_strip.h"

#include "ui/net/workspace.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace lamina::ui {

NearestStrip::NearestStrip(NetWorkspace& workspace) : m_workspace(workspace) {
    setAccessibleName("Nearest inputs");
    setFixedWidth(fontMetrics().height() * 16);
    connect(&workspace.inputs(), &InputModel::dataChanged, this, [this] { update(); });
}

void NearestStrip::setNearest(std::vector<vision::Neighbour> nearest) {
    m_nearest = std::move(nearest);
    update();
}

QRect NearestStrip::cellRect(std::size_t rank) const {
    const int top = fontMetrics().height() + 12;
    const int pitch = std::min((height() - top) / 5, width() * 3 / 8);
    return {0, top + static_cast<int>(rank) * pitch, width() - 8, pitch - 6};
}

void NearestStrip::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (m_nearest.empty())
        return paintHint(painter, rect(), "Run several images, and those most like this one show here.");
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    const int line = fontMetrics().height();
    paintText(painter, QRect(0, 6, width(), line), "Nearest inputs, by cosine", theme().muted);
    for (std::size_t rank = 0; rank < m_nearest.size(); ++rank) {
        const QModelIndex index = m_workspace.inputs().index(static_cast<int>(m_nearest[rank].item));
        const QRect cell = cellRect(rank);
        const QRect frame(cell.topLeft(), QSize(cell.height() * 4 / 3, cell.height()));
        if (const auto image = index.data(Qt::DecorationRole).value<QImage>(); !image.isNull()) {
            QRect source({}, frame.size().scaled(image.size(), Qt::KeepAspectRatio));
            source.moveCenter(image.rect().center());
            painter.drawImage(frame, image, source);
        }
        const QRect text(frame.right() + 9, cell.center().y() - line, cell.right() - frame.right() - 9, line);
        paintText(painter, text, QString::number(m_nearest[rank].similarity, 'f', 3), theme().text);
        paintText(painter, text.translated(0, line), index.data().toString(), theme().muted);
    }
}

void NearestStrip::mousePressEvent(QMouseEvent* event) {
    for (std::size_t rank = 0; rank < m_nearest.size(); ++rank)
        if (const auto row = static_cast<int>(m_nearest[rank].item);
            cellRect(rank).contains(event->pos()) && row < m_workspace.inputs().rowCount())
            return m_workspace.viewer().choose(row);
}

} // namespace lamina::ui
