#pragma once

#include "core/session/scenario/check.h"
#include "core/session/scenario/input_versions.h"
#include "ui/wave/edit/properties/properties.h"
#include "ui/wave/results/results.h"
#include "ui/widgets/background.h"
#include "ui/workspace/workspace.h"

#include <QElapsedTimer>

class QActionGroup;

namespace lamina::ui {

class ProblemList;
class PropertyForm;
class ScenarioList;
class ScenarioTool;

/// A tsunami scenario: edited, checked and run.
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
    bool mayRun() override;
    bool leaveRunToHost() override { return m_results.leaveRunToHost(); }
    [[nodiscard]] UnsavedWork unsavedWork() const override;
    void restoreEdits(const QString& file) override;
    void restoreResults(const std::shared_ptr<UnsavedResults>& results) override { m_results.restore(results); }
    [[nodiscard]] io::FileVersions inputVersions() const override;
    [[nodiscard]] bool showsResults() const override { return m_results.showsRun(); }
    bool reload(bool asked) override;

    [[nodiscard]] const wave::Scenario& scenario() const { return m_scenario; }

    /// False, after a message, if it fails.
    bool saveScenario(const QString& file);
    /// Those of the last run. It ends with a message.
    void saveResults(const QString& folder) { m_results.saveResults(folder); }

    /// The user is asked before a run is lost that took this long. A shorter one is as soon made again.
    double worthKeepingSeconds = 30;

private:
    // In workspace_views.cpp.
    QWidget* createScenarioPanel();
    QList<QAction*> createFileMenu();
    void connectList();
    void connectTool();
    void connectProblems();
    void putToolsDown();
    void showPart(ScenarioPart part);
    void zoomTo(const std::optional<wave::Extent>& extent);
    void showSummary();

    // In workspace_files.cpp.
    void openFirst(const std::vector<std::filesystem::path>& files);
    void addFiles(const QStringList& files);
    bool askAndSaveScenario(bool alwaysAsk);
    void showTitle();
    /// Asks first, if the run took long.
    [[nodiscard]] bool mayDiscardRun(double seconds, const QString& statement);
    /// Zero if no run lives.
    [[nodiscard]] double liveSeconds() const { return run() ? static_cast<double>(m_sinceRun.elapsed()) / 1000 : 0; }

    /// Undoing and redoing it selects `part`.
    void editScenario(const QString& text, wave::Scenario scenario, ScenarioPart part);
    /// The same, with no question.
    void pushScenario(const QString& text, wave::Scenario scenario, ScenarioPart part);
    void editProperty(const Property& property, const QString& text);
    void removeSelected();

    /// Shows the scenario at once, and its check when that is done.
    void setScenario(wave::Scenario scenario, ScenarioPart part);
    void setCheck(std::shared_ptr<const WaveCheck> check);
    void showLayers();
    void predict();
    [[nodiscard]] bool runnable() const { return !m_checking.pending() && !m_check->whyNotRunnable(); }
    [[nodiscard]] const WaveModel& model() const { return *m_modelled->model; }

    wave::Scenario m_scenario;
    wave::Scenario m_savedScenario;
    QStringList m_originals;                     ///< The files that give that.
    std::shared_ptr<const WaveCheck> m_check;    ///< The scenario's, unless a newer one is pending.
    std::shared_ptr<const WaveCheck> m_modelled; ///< The latest that has a model.
    ListedGauges m_listed;
    ScenarioPart m_part;
    wave::ScalingLaw m_law = wave::ScalingLaw::Strasser;
    bool m_replacingLayers = false; ///< That selects the first layer, which is not the user's choice.
    mutable QStringList m_declined; ///< Files that proved to be the start of another scenario.
    WaveResults m_results{*this};
    QElapsedTimer m_sinceRun;

    ScenarioList* m_list = nullptr;
    PropertyForm* m_form = nullptr;
    ProblemList* m_problems = nullptr;
    ScenarioTool* m_tool = nullptr;
    QActionGroup* m_tools = nullptr;
    QAction* m_addFiles = nullptr;
    QAction* m_remove = nullptr;

    Background m_opening;
    Background m_checking;
    Background m_predicting;
};

} // namespace lamina::ui
