#pragma once

#include "core/session/wave_job.h"
#include "ui/wave/map_raster.h"
#include "ui/wave/map_tool.h"

#include <QWidget>

namespace lamina::ui {

/// How a source that is being edited would lift the sea.
struct UpliftPreview {
    Grid grid; ///< Any, in the first layer's frame of longitude. Outside it, the sea is calm.
    std::vector<float> metres;
};

/// A wave over shaded relief: the model's first surface, a run's frames, or its last fields.
class MapView final : public QWidget {
    Q_OBJECT

public:
    MapView();

    /// Shows the model before any run.
    void setModel(std::shared_ptr<const WaveModel> model);
    /// Takes the newest frame, if there is one.
    void takeFrame(Mailbox<WaveFrame>& frames);
    void setResults(std::shared_ptr<const WaveFields> fields);
    void setField(WaveField field);
    [[nodiscard]] const std::shared_ptr<const WaveModel>& model() const { return m_model; }

    /// It must last as long as the map is shown. Tools are called only while there is a model.
    void addTool(MapTool& tool);
    /// Asks the tools again for their marks, cursor and prompt.
    void refresh();
    /// Shown in place of any field until the next preview or model, or until it is cleared.
    void setPreview(std::optional<UpliftPreview> preview);

    void fit();
    void zoom(double factor);
    void zoomToLayer(std::size_t layer);
    /// With a margin. A point is shown as close as the map goes.
    void showExtent(const wave::Extent& extent);

    [[nodiscard]] const MapViewport& viewport() const { return m_viewport; }
    /// What frames should show of each layer.
    [[nodiscard]] std::vector<WaveView> wantedViews() const;
    /// The time in the wave that is shown.
    [[nodiscard]] double seconds() const { return m_results ? m_results->seconds : m_frame.seconds; }
    /// Position, depth and the field's value under a point; empty outside the layer.
    [[nodiscard]] QString readOut(QPointF point) const;

signals:
    void wantedViewChanged();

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
    [[nodiscard]] FieldPatch patch(std::size_t layer) const;
    [[nodiscard]] bool started() const { return m_results || !m_frame.layers.empty(); }
    [[nodiscard]] bool showsCoast() const;
    [[nodiscard]] QString hint() const;
    [[nodiscard]] MapViewport rasterViewport() const;
    [[nodiscard]] const FieldScale& scale() const;
    void move(wave::LonLat anchor, QPointF point, double factor);
    [[nodiscard]] MapEvent eventAt(QPointF point, Qt::KeyboardModifiers modifiers = {}) const;
    void viewportChanged();
    void fieldChanged();
    void paintPlates(QPainter& painter) const;

    std::shared_ptr<const WaveModel> m_model;
    WaveFrame m_frame;
    std::shared_ptr<const WaveFields> m_results;
    WaveField m_field = WaveField::Surface;
    std::optional<UpliftPreview> m_preview;
    std::vector<MapTool*> m_tools; ///< In the order in which they are asked.
    MapTool* m_gesture = nullptr;

    MapViewport m_viewport;
    bool m_fitted = true; ///< Until the user moves it, the map follows the widget's size.
    std::optional<QPointF> m_cursor;
    QPointF m_pressPoint;
    wave::LonLat m_pressPosition;
    bool m_dragging = false;

    // Made when they are next needed.
    bool m_dark = false;
    mutable std::optional<FieldScale> m_scale;
    std::optional<MapRaster> m_raster;
    QImage m_picture;
};

} // namespace lamina::ui
