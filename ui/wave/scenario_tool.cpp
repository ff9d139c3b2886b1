#include "ui/wave/scenario_tool.h"

#include "ui/wave/map_marks.h"
#include "ui/wave/map_view.h"

#include <QKeyEvent>

#include <cmath>

namespace lamina::ui {

ScenarioTool::ScenarioTool(MapView& map) : QObject(&map), m_map(map) {
    map.addTool(*this);
}

void ScenarioTool::setSelected(ScenarioPart part) {
    m_selected = part;
    m_map.refresh();
}

void ScenarioTool::setPrompt(const QString& prompt) {
    m_prompt = prompt;
    if (!prompt.isEmpty())
        m_map.setFocus();
    m_map.refresh();
}

bool ScenarioTool::click(const MapEvent& event) {
    const WaveModel& model = *m_map.model();
    const MapViewport& viewport = m_map.viewport();
    if (m_prompt.isEmpty()) {
        if (const std::optional<ScenarioPart> part = partAt(event.point, viewport, model))
            emit partClicked(*part);
    } else if (viewport.outline(model.grid()).contains(event.point)) {
        // With no more digits than a pixel is worth.
        const double scale = std::pow(10, std::max(std::ceil(std::log10(viewport.pixelsPerDegree)), 1.0));
        const double east = model.scenario.coordinates == Coordinates::Spherical
                                ? wave::longitudeNear(event.position.lon, 0)
                                : event.position.lon;
        emit placed({std::round(east * scale) / scale, std::round(event.position.lat * scale) / scale});
    }
    return true;
}

bool ScenarioTool::doubleClick(const MapEvent& event) {
    if (!m_prompt.isEmpty())
        return true;
    const std::optional<ScenarioPart> part = partAt(event.point, m_map.viewport(), *m_map.model());
    const bool outline = part && part->kind == ScenarioPart::Kind::Layer;
    if (outline)
        m_map.zoomToLayer(part->index);
    return outline;
}

bool ScenarioTool::key(const QKeyEvent& event) {
    if (event.key() == Qt::Key_Escape)
        emit placingCancelled();
    return event.key() == Qt::Key_Escape;
}

std::optional<QCursor> ScenarioTool::cursor(const MapEvent&) const {
    return m_prompt.isEmpty() ? std::nullopt : std::optional<QCursor>(Qt::CrossCursor);
}

void ScenarioTool::paint(QPainter& painter, const MapViewport& viewport) const {
    paintFaults(painter, viewport, *m_map.model(), m_selected);
    paintNests(painter, viewport, *m_map.model(), m_selected);
    paintGauges(painter, viewport, *m_map.model(), m_selected);
}

} // namespace lamina::ui
