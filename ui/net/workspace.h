#pragma once

#include "core/run/stopwatch.h"
#include "ui/net/inspect/input_model.h"
#include "ui/net/inspect/item_viewer.h"
#include "ui/net/inspect/verifier.h"
#include "ui/net/plan_document.h"
#include "ui/net/side_task.h"
#include "ui/net/tuning/profiler.h"
#include "ui/workspace/workspace.h"

namespace lamina {
class MeasureJob;
}

namespace lamina::ui {

/// A model, its inputs and its settings. The views read them here, and change them through `editSetup`.
class NetWorkspace final : public Workspace {
    Q_OBJECT

public:
    NetWorkspace();

    WorkspaceViews createViews() override;
    void open(const QStringList& files) override;
    [[nodiscard]] bool accepts(const QStringList& files) const override;
    std::shared_ptr<Job> makeJob() override;
    void poll() override;
    void runEnded(RunState outcome) override;
    [[nodiscard]] QString objection(const DeviceInfo& device) const override;
    [[nodiscard]] bool hasPrecisions() const override { return true; }
    [[nodiscard]] bool isPipeline() const override { return true; }
    void addLayerCommands(QMenu& menu) override;
    [[nodiscard]] QString describeSettings() const override;
    [[nodiscard]] std::uint64_t budgetOf(const DeviceInfo& device) const override;
    [[nodiscard]] bool mayClose() override { return m_plan.settle(m_centre); }
    [[nodiscard]] UnsavedWork unsavedWork() const override { return m_plan.unsavedWork(); }
    void restoreEdits(const QString& file) override { m_plan.restoreEdits(file); }
    [[nodiscard]] io::FileVersions inputVersions() const override;
    [[nodiscard]] bool showsResults() const override { return m_sideTask.active(); }
    bool reload(bool asked) override;
    [[nodiscard]] QStringList files() const override;
    [[nodiscard]] bool busy() const override { return m_viewer.waiting() || m_sideTask.active(); }

    /// Null while only inputs are open.
    [[nodiscard]] const std::shared_ptr<const NetModel>& model() const { return m_model; }
    /// Whether there is a model, and every layer of it is supported.
    [[nodiscard]] bool runnable() const;
    [[nodiscard]] const NetSetup& setup() const { return m_setup; }
    [[nodiscard]] bool usesCamera() const;
    [[nodiscard]] InputModel& inputs() { return m_inputs; }
    [[nodiscard]] ItemViewer& viewer() { return m_viewer; }
    [[nodiscard]] PlanDocument& plan() { return m_plan; }
    /// The live run over the inputs, if there is one.
    [[nodiscard]] const std::shared_ptr<NetJob>& job() const { return m_job; }
    [[nodiscard]] SideTask& sideTask() { return m_sideTask; }
    [[nodiscard]] Profiler& profiler() { return m_profiler; }
    [[nodiscard]] Verifier& verifier() { return m_verifier; }
    /// For one watched pass over the inputs.
    [[nodiscard]] NetSettings settings() const;

    /// With undo. A live run ends, since its results would be of two set-ups; if it was not paused, it starts again.
    void editSetup(const QString& text, const std::function<void(NetSetup&)>& change);
    void setRepeat(bool repeat);
    /// With undo. An empty `kernel` leaves the choice to the device again.
    void pinKernel(const LayerSet& layers, const std::string& kernel);

    /// Runs every input once, and writes the results into the folder.
    void exportResults(const QString& folder, SavedFiles saved = {});

    /// Runs one batch over and over, with nothing read or shown, for figures that the prediction can be held to.
    void measure();

signals:
    void setupChanged();

private:
    void adopt(NetOpening opening);
    /// Starts afresh with another model, or another version of it.
    void replaceModel(NetOpening opening, bool keepsPlan);
    /// Gives a model that was read again the present settings, as far as they still suit it.
    void carrySettings(NetOpening& opening) const;
    void applySetup(const NetSetup& setup);
    /// Has the layers show the shapes of the present inputs and size.
    void describeAnew();
    void showTitle();
    void takeMeasurement();

    std::shared_ptr<const NetModel> m_model;
    NetSetup m_setup;
    io::FileVersions m_versions;
    QString m_reloadFailure;       ///< Why those versions cannot be run.
    bool m_onlyPlanFailed = false; ///< Then saving over it mends that.
    PlanDocument m_plan{*this};
    QWidget* m_centre = nullptr;
    bool m_repeat = false;
    QString m_exportRequest; ///< The folder for the next job.
    QString m_exportFolder;  ///< That of the latest job.
    SavedFiles m_exported;
    bool m_measureRequest = false;
    std::shared_ptr<NetJob> m_job; ///< The latest job is this or the next.
    std::shared_ptr<MeasureJob> m_measureJob;
    Stopwatch m_sinceMeasurement;
    InputModel m_inputs;
    ItemViewer m_viewer;
    SideTask m_sideTask;
    Profiler m_profiler{*this};
    Verifier m_verifier{*this};
    Background m_loader;
    Background m_reloader;
    Background m_describer;
};

WorkspaceKind netWorkspaceKind();

} // namespace lamina::ui
