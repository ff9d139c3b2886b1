#pragma once

#include "core/session/wave_job.h"
#include "ui/shell/background.h"
#include "ui/shell/workspace.h"
#include "ui/wave/properties.h"

class QComboBox;

namespace lamina::ui {

class GaugePlots;
class MapView;
class PropertyForm;
class ScenarioList;

/// A tsunami scenario: edited, run and watched.
class WaveWorkspace final : public Workspace {
    Q_OBJECT

public:
    WorkspaceViews createViews() override;
    void open(const QStringList& files) override;
    [[nodiscard]] bool accepts(const QStringList& files) const override;
    std::shared_ptr<Job> makeJob() override;
    void poll() override;
    void runEnded(RunState outcome) override;
    bool mayClose() override;

    [[nodiscard]] const wave::Scenario& scenario() const { return m_scenario; }

    /// False, after a message, if it fails.
    bool saveScenario(const QString& file);
    /// Those of the last run. It ends with a message.
    void saveResults(const QString& folder);

private:
    struct LiveRun;

    QWidget* createScenarioPanel();
    QList<QWidget*> createToolBar();
    QList<QAction*> createFileMenu();
    QList<QAction*> createViewMenu();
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
    void forgetRun();
    void updateJob();

    wave::Scenario m_scenario;
    wave::Scenario m_savedScenario;
    std::shared_ptr<const WaveModel> m_model; ///< The latest that could be made; it may be of an earlier scenario.
    QString m_modelError;                     ///< Why the present scenario has none.
    ScenarioPart m_part;
    bool m_replacingLayers = false; ///< That selects the first layer, which is not the user's choice.
    std::shared_ptr<LiveRun> m_live;

    MapView* m_map = nullptr;
    ScenarioList* m_list = nullptr;
    PropertyForm* m_form = nullptr;
    GaugePlots* m_plots = nullptr;
    QComboBox* m_speed = nullptr;
    QAction* m_addNest = nullptr;
    QAction* m_addFault = nullptr;
    QAction* m_addGauge = nullptr;
    QAction* m_remove = nullptr;
    QAction* m_saveResults = nullptr;

    Background m_preparing;
    Background m_predicting;
    Background m_saving;
};

} // namespace lamina::ui
