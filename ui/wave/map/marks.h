#pragma once

// The parts of a scenario on the map.

#include "core/session/scenario/part.h"
#include "ui/wave/map/furniture.h"

#include <QPolygonF>

class QPainter;

namespace lamina::ui {

/// Where a scenario's parts lie on the screen. The scenario may be newer than the model, as it is in mid-drag, and may
/// have parts that the model lacks.
struct MapScene {
    const wave::Scenario& scenario;
    const WaveModel& model;
    const MapViewport& viewport;

    /// The same place, in the first layer's frame of longitude.
    [[nodiscard]] wave::Extent framed(wave::Extent extent) const;
    [[nodiscard]] QPointF point(wave::LonLat position) const;
    /// Never too small to be seen.
    [[nodiscard]] QRectF box(const wave::Extent& extent) const;
    /// Starting with the two corners of the top edge.
    [[nodiscard]] QPolygonF shape(wave::Fault fault) const;

    /// The layer's place in the model, if the model has it just as the scenario does.
    [[nodiscard]] std::optional<std::size_t> builtLayer(std::size_t layer) const;
    /// Up to its outer faces, framed. None for a layer that only a file places, until the model has it.
    [[nodiscard]] std::optional<wave::Extent> layerExtent(std::size_t layer) const;
    [[nodiscard]] std::span<const wave::Fault> tableFaults() const;
    /// All that a part covers, if it has a place.
    [[nodiscard]] std::optional<wave::Extent> extentOf(ScenarioPart part) const;

    /// The gauge, or the outline of a nest or fault, that is drawn at a point.
    [[nodiscard]] std::optional<ScenarioPart> outlineAt(QPointF at) const;
    /// The fault that lies under it.
    [[nodiscard]] std::optional<ScenarioPart> faultAt(QPointF at) const;
};

/// The name of a layer or a gauge, and where it is written.
struct MapLabel {
    std::size_t index;
    QString text;
    QRectF box;
};

/// Each beside its gauge, clear of every gauge and of all other names. One that finds no such room is left out.
std::vector<MapLabel> gaugeLabels(const MapScene& scene, ScenarioPart selected);

/// Outlines and names.
void paintNests(QPainter& painter, const MapScene& scene, ScenarioPart selected);
/// And a landslide's path, and where a pulse of air pressure starts.
void paintFaults(QPainter& painter, const MapScene& scene, ScenarioPart selected);
void paintGauges(QPainter& painter, const MapScene& scene, ScenarioPart selected);

/// All three, as the model has them.
void paintScenario(QPainter& painter, const MapViewport& viewport, const WaveModel& model, ScenarioPart selected);

} // namespace lamina::ui
