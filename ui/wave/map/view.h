#pragma once

#include "core/map/isochrones.h"
#include "ui/wave/map/picture.h"
#include "ui/wave/map/scene.h"
#include "ui/wave/map/tool.h"
#include "ui/widgets/timer.h"

#include <QWidget>

namespace lamina::ui {

/// How a source that is being edited would lift the sea.
struct UpliftPreview {
    Grid grid; ///< Any, in the first layer's frame of longitude. Outside it, the sea is calm.
    std::vector<float> metres;
};

/// A scene's wave or products over shaded relief, to pan and zoom. What it shows is painted in view_paint.cpp.
class MapView final : public QWidget {
    Q_OBJECT

public:
    MapView();

    [[nodiscard]] WaveScene& scene() { return m_scene; }
    [[nodiscard]] const std::shared_ptr<const WaveModel>& model() const { return m_scene.model(); }

    void setContent(MapContent content);
    /// A map of arrival times always has them.
    void showIsochrones(bool shown);
    /// In the legend's unit; nothing to let it follow from the values.
    void setScaleTop(std::optional<double> top);
    [[nodiscard]] const FieldScale& scale() const;

    /// It must last as long as the map is shown. Tools are called only while there is a model. One that is
    /// `foremost` stays ahead of those added later.
    void addTool(MapTool& tool, bool foremost = false);
    /// Asks the tools again for their marks, cursor and prompt.
    void refresh();
    /// Shown in place of any field until the next preview or model, or until it is cleared.
    void setPreview(std::optional<UpliftPreview> preview);

    void fit();
    void zoom(double factor);
    /// Moves the picture by so many pixels.
    void pan(QPointF pixels);
    void zoomToLayer(std::size_t layer);
    /// With a margin. A point is shown as close as the map goes.
    void showExtent(const wave::Extent& extent);

    [[nodiscard]] const MapViewport& viewport() const { return m_viewport; }
    /// The time in the wave that is shown.
    [[nodiscard]] double seconds() const { return m_scene.seconds(); }
    /// Position, depth and the field's value under a point; empty outside the layer.
    [[nodiscard]] QString readOut(QPointF point) const;
    /// None while they are not shown.
    [[nodiscard]] const Isochrones& isochrones() const;

    /// With the model's marks and without the tools', at `ratio` pixels to one of the widget's.
    [[nodiscard]] QImage picture(double ratio);
    /// The legend, the clock, and why there is nothing to see.
    void paintPlates(QPainter& painter, const QRectF& area, const QString& prompt = {}) const;
    /// With no height if there is nothing to explain.
    [[nodiscard]] QRectF legendPlate(const QRectF& area) const;

signals:
    /// Of the viewport, the content or the scale.
    void viewChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    [[nodiscard]] MapEvent eventAt(QPointF point, Qt::KeyboardModifiers modifiers = {}) const;
    [[nodiscard]] MapWindow rasterWindow() const;
    void move(wave::LonLat anchor, QPointF point, double factor);
    void takeModel();
    void markChanging();
    void changeView(bool moving);
    void repaintField();
    void paintMap(QPainter& painter, const QImage& picture) const;

    WaveScene m_scene;
    std::shared_ptr<const WaveModel> m_shownModel;
    MapContent m_content;
    bool m_showsIsochrones = false;
    std::optional<double> m_scaleTop;
    std::optional<UpliftPreview> m_preview;
    std::vector<MapTool*> m_tools; ///< In the order in which they are asked.
    int m_foremostTools = 0;
    MapTool* m_gesture = nullptr;

    MapViewport m_viewport;
    bool m_fitted = true; ///< Until the user moves it, the map follows the widget's size.
    std::optional<QPointF> m_cursor;
    QPointF m_pressPoint;
    wave::LonLat m_pressPosition;
    bool m_dragging = false;
    Timer m_settling{Timer::Once, 200, [this] { changeView(false); }}; ///< While it runs, the picture is changing.
    double m_shownSeconds = 0;

    // Made when they are next needed.
    mutable std::optional<FieldScale> m_scale;
    mutable std::optional<Isochrones> m_isochrones;
    MapPicture m_picture;
    MapPicture m_exported;
    std::optional<ScaleStyle> m_drawnStyle; ///< Nothing while the picture is out of date.
};

} // namespace lamina::ui
