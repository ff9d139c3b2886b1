#include "ui/net/inspect/picture_view.h"

#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace lamina::ui {

PictureView::PictureView(int margin) {
    setContentsMargins(margin, margin, margin, margin);
    setMouseTracking(true);
}

void PictureView::setContent(Content content) {
    m_content = std::move(content);
    if (m_cursor)
        reportHover();
    update();
}

QRectF PictureView::pictureRect() const {
    const QSizeF natural = (m_content.base.isNull() ? m_content.overlay : m_content.base).size();
    QRectF area({}, natural.scaled(contentsRect().size(), Qt::KeepAspectRatio));
    area.moveCenter(QRectF(contentsRect()).center());
    return area;
}

void PictureView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (m_content.base.isNull() && m_content.overlay.isNull())
        return paintHint(painter, rect(), m_content.hint);
    const QRect area = pictureRect().toRect();
    for (const QImage& image : {m_content.base, m_content.overlay}) {
        if (image.isNull())
            continue;
        // Enlarged, the pixels stay square, as the network has them.
        const QSize pixels = area.size() * devicePixelRatioF();
        painter.setRenderHint(QPainter::SmoothPixmapTransform, pixels.width() < 3 * image.width());
        painter.drawImage(area, pixels.width() < image.width()
                                    ? image.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                                    : image);
    }
}

std::optional<QPointF> PictureView::placeOf(QPointF position) const {
    const QRectF area = pictureRect();
    const QPointF place((position.x() - area.left()) / area.width(), (position.y() - area.top()) / area.height());
    const bool inside = !area.isEmpty() && std::min(place.x(), place.y()) >= 0 && std::max(place.x(), place.y()) < 1;
    return inside ? std::optional(place) : std::nullopt;
}

void PictureView::reportHover() {
    const std::optional<QPointF> place = m_cursor ? placeOf(*m_cursor) : std::nullopt;
    emit hovered(place && m_content.readout ? m_content.readout(*place) : QString());
}

void PictureView::mousePressEvent(QMouseEvent* event) {
    emit clicked(placeOf(event->position()));
}

void PictureView::mouseMoveEvent(QMouseEvent* event) {
    m_cursor = event->position();
    reportHover();
}

void PictureView::mouseDoubleClickEvent(QMouseEvent*) {
    emit activated();
}

void PictureView::leaveEvent(QEvent*) {
    m_cursor.reset();
    reportHover();
}

} // namespace lamina::ui
