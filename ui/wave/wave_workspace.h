#pragma once

#include "ui/shell/background.h"
#include "ui/shell/workspace.h"
#include "ui/wave/properties.h"
#include "ui/wave/wave_results.h"

namespace lamina::ui {

class MapView;
class PropertyForm;
class ScenarioList;
class ScenarioTool;

/// A tsunami scenario: edited, run and watched.
class WaveWorkspace final : public Workspace {
    Q_OBJECT

public:
    WorkspaceViews createViews() override;
    void open(const QStringList& files) override;
    [[nodiscard]] bool accepts(const QStringList& files) const override;
    std::shared_ptr<Job> makeJob() override;
    void poll() override { m_results.poll(); }
    void runEnded(RunState /*outcome*/) override { m_results.runEnded(); }
    [[nodiscard]] bool busy() const override { return m_results.busy(); }
    bool mayClose() override;

    [[nodiscard]] const wave::Scenario& scenario() const { return m_scenario; }

    /// False, after a message, if it fails.
    bool saveScenario(const QString& file);
    /// Those of the last run. It ends with a message.
    void saveResults(const QString& folder) { m_results.saveResults(folder); }

private:
    QWidget* createScenarioPanel();
    QList<QAction*> createFileMenu();
    void connectViews();

    void editScenario(const QString& text, wave::Scenario scenario);
    void editProperty(const Property& property, const QString& text);
    void place(wave::LonLat position);
    void arm(QAction* tool);
    void removeSelected();
    bool askAndSaveScenario(bool alwaysAsk);

    /// Shows the scenario at once, and its model when that is made.
    void setScenario(wave::Scenario scenario);
    void setModel(std::shared_ptr<const WaveModel> model);
    void reportProblems(const WaveModel* earlier);
    void showLayers();
    void predict();
    void showPart(ScenarioPart part);

    wave::Scenario m_scenario;
    wave::Scenario m_savedScenario;
    std::shared_ptr<const WaveModel> m_model; ///< The latest that could be made; it may be of an earlier scenario.
    QString m_modelError;                     ///< Why the present scenario has none.
    ScenarioPart m_part;
    bool m_replacingLayers = false; ///< That selects the first layer, which is not the user's choice.
    WaveResults m_results{*this};

    MapView* m_map = nullptr;
    ScenarioList* m_list = nullptr;
    PropertyForm* m_form = nullptr;
    ScenarioTool* m_tool = nullptr;
    QAction* m_addNest = nullptr;
    QAction* m_addFault = nullptr;
    QAction* m_addGauge = nullptr;
    QAction* m_remove = nullptr;

    Background m_preparing;
    Background m_predicting;
};

} // namespace lamina::ui
