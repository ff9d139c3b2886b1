#pragma once

#include "core/session/wave_job.h"
#include "ui/wave/map_raster.h"
#include "ui/wave/scenario_part.h"

#include <QWidget>

namespace lamina::ui {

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
    void setSelected(ScenarioPart part);
    /// While there is a prompt, a click places something instead of selecting.
    void setPrompt(const QString& prompt);

    void fit();
    void zoom(double factor);
    void zoomToLayer(std::size_t layer);

    [[nodiscard]] const MapViewport& viewport() const { return m_viewport; }
    /// What frames should show of each layer.
    [[nodiscard]] std::vector<WaveView> wantedViews() const;
    /// The time in the wave that is shown.
    [[nodiscard]] double seconds() const { return m_results ? m_results->seconds : m_frame.seconds; }
    /// Position, depth and the field's value under a point; empty outside the layer.
    [[nodiscard]] QString readOut(QPointF point) const;

signals:
    void wantedViewChanged();
    void partClicked(lamina::ui::ScenarioPart part);
    void placed(lamina::wave::LonLat position);
    void placingCancelled();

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
    void viewportChanged();
    void fieldChanged();
    void paintPlates(QPainter& painter) const;

    std::shared_ptr<const WaveModel> m_model;
    WaveFrame m_frame;
    std::shared_ptr<const WaveFields> m_results;
    WaveField m_field = WaveField::Surface;
    ScenarioPart m_selected;
    QString m_prompt;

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
