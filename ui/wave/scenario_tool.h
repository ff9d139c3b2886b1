#pragma once

#include "ui/wave/map_tool.h"
#include "ui/wave/scenario_part.h"

#include <QObject>

namespace lamina::ui {

class MapView;

/// Draws the nests, faults and gauges of the map's model, and selects or places them by a click.
class ScenarioTool final : public QObject, public MapTool {
    Q_OBJECT

public:
    /// It belongs to the map.
    explicit ScenarioTool(MapView& map);

    void setSelected(ScenarioPart part);
    /// While there is a prompt, a click places something instead of selecting.
    void setPrompt(const QString& prompt);

    bool click(const MapEvent& event) override;
    bool doubleClick(const MapEvent& event) override;
    bool key(const QKeyEvent& event) override;
    [[nodiscard]] std::optional<QCursor> cursor(const MapEvent& event) const override;
    [[nodiscard]] QString prompt() const override { return m_prompt; }
    void paint(QPainter& painter, const MapViewport& viewport) const override;

signals:
    void partClicked(lamina::ui::ScenarioPart part);
    void placed(lamina::wave::LonLat position);
    void placingCancelled();

private:
    MapView& m_map;
    ScenarioPart m_selected;
    QString m_prompt;
};

} // namespace lamina::ui
