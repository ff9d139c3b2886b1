#pragma once

#include "ui/wave/field_scale.h"
#include "ui/wave/map_viewport.h"

#include <QImage>

namespace lamina::ui {

/// The values of a view, which something else owns.
struct FieldPatch {
    WaveView view;
    std::span<const float> values;
    std::optional<Grid> grid; ///< If the view is not of its layer's own cells.

    /// NaN outside the view.
    [[nodiscard]] float at(Cell cell) const;
};

QColor seaColor(bool dark);

/// Shaded relief as a viewport sees it, with the finest layer on top, over which fields are laid. Any thread.
class MapRaster {
public:
    MapRaster(const WaveModel& model, const MapViewport& viewport, bool dark);

    /// From a patch for each layer. Clear outside the layers. Only on those that flood does a field cover land.
    [[nodiscard]] QImage picture(std::span<const FieldPatch> patches, const FieldScale& scale) const;

private:
    struct Pixel {
        std::int16_t layer = -1;
        bool sea = false;
        bool floods = false;
    };

    void addLayer(const WaveModel& model, std::size_t layer);

    std::vector<Grid> m_grids;
    MapViewport m_viewport;
    bool m_dark;
    QImage m_ground;
    std::vector<Pixel> m_pixels;
};

} // namespace lamina::ui
