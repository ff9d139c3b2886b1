#include "ui/wave/map/furniture.h"

#include "core/map/graticule.h"
#include "core/map/raster.h"
#include "core/run/round_numbers.h"
#include "core/wave/geo/cell_size.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

#include <QPainter>
#include <QPainterPath>
#include <QPixmapCache>

#include <cmath>

namespace lamina::ui {
namespace {

void paintPlateShape(QPainter& painter, const QRectF& plate) {
    painter.setPen(theme().line);
    painter.setBrush(faded(theme().panel, 0.92F));
    painter.drawRoundedRect(QRectF(plate.toRect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
}

constexpr int labelRim = 3;

QPixmap labelPicture(const QFont& font, const QString& text, const QColor& color, double ratio) {
    const QFontMetricsF metrics(font);
    QPixmap picture(
        ((QSizeF(metrics.horizontalAdvance(text), metrics.height()) + QSizeF(2 * labelRim, 2 * labelRim)) * ratio)
            .toSize());
    picture.setDevicePixelRatio(ratio);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    const QPointF baseline(labelRim, labelRim + std::round(metrics.ascent()));
    QPainterPath letters;
    letters.addText(baseline, font, text);
    painter.strokePath(letters, QPen(faded(theme().panel, 0.9F), 3.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setFont(font);
    painter.setPen(color);
    painter.drawText(baseline, text);
    return picture;
}

} // namespace

QString metresText(double metres) {
    return formatNumber(metres, metres < 1 ? 2 : 3) + " m";
}

QString clockText(double seconds, double durationSeconds) {
    if (durationSeconds <= 180)
        return QString::asprintf("%.1f s", seconds);
    const auto whole = static_cast<int>(std::lround(seconds));
    return QString::asprintf("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

/// Stroking letters takes longer than the rest of a frame, so their pictures are kept.
void paintLabel(QPainter& painter, QPointF baseline, const QString& text, const QColor& color) {
    const double ratio = painter.device()->devicePixelRatioF();
    const QString key =
        QString("label %1 %2 %3 ").arg(ratio).arg(color.rgba()).arg(theme().panel.rgb()) + painter.font().key() + text;
    QPixmap picture;
    if (!QPixmapCache::find(key, &picture)) {
        picture = labelPicture(painter.font(), text, color, ratio);
        QPixmapCache::insert(key, picture);
    }
    const QPointF corner = baseline - QPointF(labelRim, labelRim + std::round(QFontMetricsF(painter.font()).ascent()));
    painter.drawPixmap(QPointF((corner * ratio).toPoint()) / ratio, picture);
}

void paintGraticule(QPainter& painter, const MapViewport& viewport, const Grid& grid, const QRectF& covered) {
    const QRect area = (viewport.outline(grid) & QRectF({}, viewport.size)).toRect();
    const Graticule graticule(viewport.window(), grid);
    const QColor line = faded(theme().text, 0.14F);
    const QColor label = faded(theme().text, 0.8F);
    painter.setFont(smallFont());
    for (const Graticule::Line& meridian : graticule.meridians) {
        const auto x = static_cast<int>(meridian.pixel);
        painter.fillRect(x, area.top(), 1, area.height(), line);
        if (x > area.left() + 40 && x < area.right() - 45)
            paintLabel(painter, QPoint(x + 4, area.top() + 13), meridian.label.c_str(), label);
    }
    for (const Graticule::Line& parallel : graticule.parallels) {
        const auto y = static_cast<int>(parallel.pixel);
        painter.fillRect(area.left(), y, area.width(), 1, line);
        const QRect box = painter.fontMetrics().boundingRect(parallel.label.c_str()).translated(area.left() + 4, y - 4);
        if (y > area.top() + 16 && !covered.intersects(box))
            paintLabel(painter, QPoint(area.left() + 4, y - 4), parallel.label.c_str(), label);
    }
}

void paintIsochrones(QPainter& painter, const Isochrones& lines) {
    QList<QLineF> pieces;
    for (const Isochrones::Piece& piece : lines.pieces)
        pieces << QLineF(piece.from.x, piece.from.y, piece.to.x, piece.to.y);
    painter.setPen(QPen(faded(theme().text, 0.8F), 1, Qt::SolidLine, Qt::FlatCap));
    painter.drawLines(pieces);
    painter.setFont(scaledFont(0.88, QFont::DemiBold));
    const QFontMetricsF metrics(painter.font());
    for (const auto& [centre, text] : lines.labels)
        paintLabel(painter,
                   {centre.x - metrics.horizontalAdvance(text.c_str()) / 2, centre.y + metrics.capHeight() / 2},
                   text.c_str(), theme().text);
}

void paintScaleBar(QPainter& painter, QPointF bottomLeft, const MapViewport& viewport, const Grid& grid) {
    const double metresPerPixel = wave::unitSize(grid, viewport.centre.lat).east * viewport.window().lonPerPixel;
    const double metres = roundUpStep(50 * metresPerPixel);
    const QRect bar = QRectF(bottomLeft + QPointF(2, -12), QSizeF(metres / metresPerPixel, 3)).toRect();
    painter.fillRect(bar.adjusted(-1, -1, 1, 1), faded(theme().panel, 0.8F));
    painter.fillRect(bar, theme().text);
    painter.setFont(smallFont());
    paintLabel(painter, bar.bottomRight() + QPoint(7, 3), formatDistance(metres).c_str(), theme().text);
}

QRectF fieldLegendPlate(const QRectF& area, const FieldScale& scale) {
    const QFontMetricsF metrics(smallFont());
    const double height = (scale.ticks().empty() ? 1 : 2) * metrics.height() + 24;
    const std::string excess = scale.excess();
    const double words = metrics.horizontalAdvance((scale.caption() + (excess.empty() ? "" : "    " + excess)).c_str());
    return {area.left(), area.bottom() - height, std::max(std::ceil(words) + 28, 240.0), height};
}

void paintFieldLegend(QPainter& painter, const QRectF& plate, const FieldScale& scale) {
    painter.setFont(smallFont());
    const QFontMetricsF metrics(painter.font());
    const std::vector<FieldScale::Tick> ticks = scale.ticks();
    paintPlateShape(painter, plate);

    const QRectF bar(plate.left() + 14, plate.top() + metrics.height() + 8, plate.width() - 28, 9);
    QImage ramp(256, 1, QImage::Format_ARGB32);
    for (int x = 0; x < ramp.width(); ++x)
        ramp.setPixel(x, 0, scale.colorAt(x / 255.0));
    painter.fillRect(bar, QColor(seaColor(theme().dark)));
    painter.drawImage(bar, ramp);
    painter.setPen(theme().text);
    painter.drawText(QPointF(bar.left(), plate.top() + 4 + metrics.ascent()), scale.caption().c_str());
    const QString excess = scale.excess().c_str();
    painter.setPen(theme().muted);
    painter.drawText(QPointF(bar.right() - metrics.horizontalAdvance(excess), plate.top() + 4 + metrics.ascent()),
                     excess);
    painter.setPen(theme().text);
    for (const FieldScale::Tick& tick : ticks) {
        const double x = bar.left() + tick.fraction * bar.width();
        const QString label = tick.label.c_str();
        painter.drawLine(QPointF(x, bar.bottom()), QPointF(x, bar.bottom() + 2));
        const double width = metrics.horizontalAdvance(label);
        painter.drawText(QPointF(std::max(std::min(x - width / 2, plate.right() - 8 - width), plate.left() + 8),
                                 bar.bottom() + 3 + metrics.ascent()),
                         label);
    }
}

void paintPlate(QPainter& painter, const QRectF& area, Qt::Alignment alignment, const QString& text) {
    const QRectF room = area.adjusted(8, 4, -8, -4);
    const QString shown = QFontMetricsF(painter.font()).elidedText(text, Qt::ElideLeft, room.width());
    const QRectF box = painter.boundingRect(room, static_cast<int>(alignment), shown);
    paintPlateShape(painter, box.adjusted(-8, -4, 8, 4));
    painter.setPen(theme().text);
    painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, shown);
}

} // namespace lamina::ui
