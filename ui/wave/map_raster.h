#pragma once

#include "ui/wave/field_scale.h"
#include "ui/wave/map_viewport.h"

#include <QImage>

namespace lamina::ui {

/// The values of a view, which something else owns.
struct FieldPatch {
    WaveView view;
    std::span<const float> values;

    /// NaN outside the view.
    [[nodiscard]] float at(Cell cell) const;
};

QColor seaColor(bool dark);

/// Shaded relief as a viewport sees it, over which fields are laid. Any thread.
class MapRaster {
public:
    MapRaster(const wave::Relief& relief, const MapViewport& viewport, bool dark);

    /// Clear outside the layer. The field covers only the sea.
    [[nodiscard]] QImage picture(const FieldPatch& field, const FieldScale& scale) const;

private:
    Grid m_grid;
    MapViewport m_viewport;
    QImage m_ground;
    std::vector<std::uint8_t> m_sea; ///< Whether each pixel is.
};

} // namespace lamina::ui
