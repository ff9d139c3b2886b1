#pragma once

#include "ui/net/inspect/tensor_stats.h"
#include "ui/widgets/color_map.h"

#include <QImage>

namespace lamina::ui {

/// A tensor seen as equal tiles, one for each index of its first axis. A tile holds the last two axes as a plane;
/// axes between them (a filter's inputs, a volume's depth) become a grid of planes. A matrix is a single tile.
struct TileSheet {
    enum class Content { Features, Filters, Differences };

    TileSheet(Tensor values, Content kind);

    Tensor tensor;
    Content content;
    TensorStats stats;
    int tiles = 0;
    QSize plane{1, 1};
    int planes = 1;
    int planeColumns = 1;
    bool color = false; ///< Filters over three inputs show as one colour picture.
    bool bgr = false;
    const char* tileName = "channel"; ///< Unless they are filters.
    QSize tile{1, 1};                 ///< In cells.

    /// Whether a tile is one index of the first axis, and so has an entry in `stats.channels`.
    [[nodiscard]] bool tilesAreChannels() const { return tensor.shape.size() != 2; }

    /// Where a cell's value is in the tensor; negative for a cell that the last row of planes leaves empty.
    [[nodiscard]] std::int64_t indexOf(int tileIndex, int x, int y) const {
        if (planeColumns == 1) // Most sheets, and no division.
            return (std::int64_t{tileIndex} * planes * plane.height() + y) * plane.width() + x;
        const int which = y / plane.height() * planeColumns + x / plane.width();
        const std::int64_t row = (std::int64_t{tileIndex} * planes + which) * plane.height() + y % plane.height();
        return which < planes ? row * plane.width() + x % plane.width() : -1;
    }

    /// A cell's place and value, in words.
    [[nodiscard]] QString describe(int tileIndex, QPoint cell) const;

    [[nodiscard]] ColorScale scaleOf(int tileIndex) const;
    /// The channel with the largest value.
    [[nodiscard]] int strongest() const;
    /// In its own scale. As an overlay it is translucent, and on a diverging scale clear where it is near zero.
    [[nodiscard]] QImage image(int tileIndex, bool overlay = false) const;
};

/// For a NaN or an infinity, which no colour map contains.
inline constexpr QRgb nonFiniteColor = 0xffff00ff;

} // namespace lamina::ui
