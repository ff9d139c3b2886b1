#pragma once

#include "core/session/wave_model.h"
#include "ui/wave/scenario_part.h"

#include <QTreeWidget>

namespace lamina::ui {

/// The parts of a scenario, each with a word on what it is.
class ScenarioList final : public QTreeWidget {
    Q_OBJECT

public:
    ScenarioList();

    /// `model` is the scenario's, or null while it has none.
    void setScenario(const wave::Scenario& scenario, const WaveModel* model);
    void setSelected(ScenarioPart part);

signals:
    void partChosen(lamina::ui::ScenarioPart part);
    void partOpened(lamina::ui::ScenarioPart part);

private:
    QTreeWidgetItem* add(QTreeWidgetItem* parent, ScenarioPart part, const QString& name, const QString& detail);

    std::vector<std::pair<ScenarioPart, QTreeWidgetItem*>> m_items;
};

} // namespace lamina::ui
