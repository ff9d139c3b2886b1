#include "ui/net/inspect/tile_sheet.h"

#include "ui/widgets/text.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {

TileSheet::TileSheet(Tensor values, Content kind) : tensor(std::move(values)), content(kind), stats(statsOf(tensor)) {
    const Shape& shape = tensor.shape;
    if (tensor.values.empty())
        return;
    tiles = shape.empty() || shape.size() == 2 ? 1 : static_cast<int>(shape[0]);
    if (shape.size() >= 2)
        plane = QSize(static_cast<int>(shape.back()), static_cast<int>(shape[shape.size() - 2]));
    if (shape.size() > 3)
        planes = static_cast<int>(elementCount(shape, 1, shape.size() - 2));
    color = kind == Content::Filters && shape.size() == 4 && planes == 3;
    planeColumns = color ? 1 : static_cast<int>(std::ceil(std::sqrt(planes)));
    tile = color ? plane : QSize(plane.width() * planeColumns, plane.height() * ((planes - 1) / planeColumns + 1));
}

QString TileSheet::describe(int tileIndex, QPoint cell) const {
    const std::int64_t index = indexOf(tileIndex, cell.x(), cell.y());
    if (index < 0)
        return {};
    const bool filters = content == Content::Filters;
    const std::int64_t area = std::int64_t{plane.width()} * plane.height();
    QStringList place;
    if (tilesAreChannels())
        place << QString("%1 %2").arg(filters ? "filter" : tileName).arg(tileIndex);
    if (planes > 1 && !color)
        place << (filters ? "input " : "slice ") + QString::number(index / area % planes);
    if (area > 1 || place.isEmpty())
        place << QString("y %1, x %2").arg(cell.y() % plane.height()).arg(cell.x() % plane.width());
    QStringList values;
    for (int input = 0; input < (color ? 3 : 1); ++input)
        values << formatNumber(tensor.values[static_cast<std::size_t>(index + input * area)], 5);
    return place.join(", ") + ":  " + values.join("  ");
}

ColorScale TileSheet::scaleOf(int tileIndex) const {
    const bool alone = tilesAreChannels() && tile != QSize(1, 1);
    const ValueRange range = alone ? stats.channels[static_cast<std::size_t>(tileIndex)] : stats.range;
    if (range.low > range.high) // No finite value.
        return {};
    // In a sheet with both signs, a colour must mean the same sign in every tile.
    const float peak = std::max(-range.low, range.high);
    return stats.range.low < 0 && stats.range.high > 0 && peak > 0 ? ColorScale::suiting(-peak, peak)
                                                                   : ColorScale::suiting(range.low, range.high);
}

int TileSheet::strongest() const {
    if (!tilesAreChannels())
        return 0;
    return static_cast<int>(std::ranges::max_element(stats.channels, {}, &ValueRange::high) - stats.channels.begin());
}

QImage TileSheet::image(int tileIndex, bool overlay) const {
    const ColorScale scale = scaleOf(tileIndex);
    const auto colorOf = [&](float value) {
        const float opacity =
            scale.map == &ColorMap::diverging() ? 0.8f * std::sqrt(std::abs(value) / scale.high) : 0.68f;
        return overlay ? (scale(value) & RGB_MASK) | static_cast<QRgb>(opacity * 255) << 24 : scale(value);
    };
    // No screen shows more, and a huge map must not stall the window.
    const QSize size = tile.boundedTo({1024, 1024});
    QImage result(size, QImage::Format_ARGB32);
    for (int y = 0; y < size.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(result.scanLine(y));
        const auto row = static_cast<int>(std::int64_t{y} * tile.height() / size.height());
        for (int x = 0; x < size.width(); ++x) {
            const std::int64_t index =
                indexOf(tileIndex, static_cast<int>(std::int64_t{x} * tile.width() / size.width()), row);
            const float value = index < 0 ? 0 : tensor.values[static_cast<std::size_t>(index)];
            line[x] = index < 0 ? 0 : std::isfinite(value) ? colorOf(value) : nonFiniteColor;
        }
    }
    return result;
}

} // namespace lamina::ui
