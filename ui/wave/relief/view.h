#pragma once

#include "ui/wave/map/picture.h"
#include "ui/wave/relief/renderer.h"

#include <QWidget>

namespace lamina::ui {

class MapView;

/// What a map has in sight, as a block of relief and water to turn round. Zooming and panning it move the map.
class ReliefView final : public QWidget {
public:
    explicit ReliefView(MapView& map);

    /// Whether this display has OpenGL. Without, the view shows a hint.
    [[nodiscard]] bool available();
    /// At `ratio` pixels to one of the widget's. It must be available.
    [[nodiscard]] QImage picture(double ratio);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// The part of the map's viewport that the model covers, `pixels` along its longer side.
    [[nodiscard]] MapWindow blockWindow(int pixels) const;
    void prepare();
    void turn(QPointF degrees);
    void stretch(double factor);

    MapView& m_map;
    std::optional<std::unique_ptr<ReliefRenderer>> m_renderer; ///< Once it has been tried.
    std::optional<ReliefMesh> m_mesh;
    MapPicture m_texture;
    bool m_waterCurrent = false;
    std::pair<bool, double> m_meshLook; ///< Whether it was made for a dark theme, and for what level.
    double m_azimuth = -20;             ///< Degrees by which the block is turned.
    double m_elevation = 35;
    double m_stretch = 1;
    QPointF m_lastPoint;
};

} // namespace lamina::ui
