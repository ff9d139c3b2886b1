#pragma once

#include "core/session/scenario/prepare.h"
#include "ui/workspace/workspace.h"

namespace lamina::ui {

class MapView;

/// All that a workspace shows of a wave: the map and its layers, the time slider, the plots, and their exports. It
/// makes and follows the workspace's job, and speaks through the workspace's signals.
class WaveResults final : public QObject {
public:
    explicit WaveResults(Workspace& workspace);
    ~WaveResults() override;

    /// Sets the centre, and appends its panels, tools and actions to those that are there. Once, before all else.
    void addViews(WorkspaceViews& views);
    [[nodiscard]] MapView& map() const;

    /// Shows the model before any run. The first also sets a playback speed that suits it.
    void setModel(std::shared_ptr<const WaveModel> model, io::FileVersions versions);
    /// Hides the results, which an edit has outdated. Those of a run that had ended return with its scenario, if no
    /// file has changed, and can be saved meanwhile.
    void forgetRun();
    /// Scrolls the plots to a gauge.
    void revealGauge(std::size_t gauge);

    // As the workspace's. The job is for the model, with the workspace's placement.
    [[nodiscard]] std::shared_ptr<Job> makeJob();
    void poll();
    void runEnded();
    [[nodiscard]] bool busy() const;
    bool leaveRunToHost();
    /// Whether a run lives that would go on without this window.
    [[nodiscard]] bool runsOnHost() const;

    /// How long the last run that ended took to compute; zero if there is none, or it has been saved.
    [[nodiscard]] double unsavedSeconds() const;
    /// Of the live run, or of the last if that has not been saved; otherwise null.
    [[nodiscard]] std::shared_ptr<UnsavedResults> unsaved() const;
    /// Takes them for the last run's. They show with any model that would give the same.
    void restore(const std::shared_ptr<UnsavedResults>& results);
    /// Whether the map has those of a run that has ended.
    [[nodiscard]] bool showsRun() const;
    /// Copies the last run's folder. It ends with a message.
    void saveResults(const QString& folder);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace lamina::ui
