#pragma once

#include "core/run/run.h"
#include "ui/widgets/document.h"
#include "ui/workspace/run_record.h"

#include <QImage>
#include <QStringList>
#include <QUndoStack>

class QAction;
class QMenu;
class QWidget;

namespace lamina {
struct BlockTree;
}

namespace lamina::ui {

class Outline;
class UnsavedResults;

enum class Severity { Note, Warning, Error };

/// A layer as the Placement panel shows it.
struct PlacedLayer {
    QString name;
    QString kind;   ///< One short word, shown where the name does not fit: "Conv".
    QString detail; ///< For its tool tip.
    double macs = 0;
    double parameters = 0;
    QString onlyDevice; ///< If no other can run it. `auto` then gives it that one.
    QString whyOnly;    ///< Why the others cannot, as a sentence.
};

enum class DragStep { Move, Drop, Cancel };

/// Layer numbers from 0, ascending.
using LayerSet = std::vector<std::size_t>;

/// A dock. Those on the left are stacked; the others are tabs beside Placement or the Timeline.
struct Panel {
    QString id; ///< Keeps its place between launches.
    QString title;
    QWidget* widget = nullptr;
    Qt::DockWidgetArea area = Qt::LeftDockWidgetArea;
    int weight = 1; ///< Its share of the height, on the left.
};

/// What a workspace puts in the window. The window owns the widgets, and deletes them after the workspace.
struct WorkspaceViews {
    QWidget* centre = nullptr;
    std::vector<Panel> panels;
    QList<QWidget*> toolBar; ///< After the run controls.
    QList<QAction*> fileMenu;
    QList<QAction*> viewMenu;
    QList<QAction*> runMenu;
    QWidget* placementTools = nullptr; ///< Above the lanes.
};

/// What a crash would lose.
struct UnsavedWork {
    QStringList originals; ///< The files that open as they were before the edits.
    /// Null if there are none. Quick. Throws if it cannot.
    std::function<void(const QString& file)> writeEdits;
    bool placement = false;                  ///< Whether no file holds it, nor do the edits.
    std::shared_ptr<UnsavedResults> results; ///< Their run may still be going.
};

/// One open network or tsunami. The window supplies opening, running, placement, the timeline, messages and undo;
/// a workspace supplies its views and its job. GUI thread only; see background.h for slow work.
class Workspace : public QObject {
    Q_OBJECT

public:
    Workspace();

    /// Called once, before `open`.
    [[nodiscard]] virtual WorkspaceViews createViews() = 0;

    /// Starts to load `files`, and later emits either `opened` or `openFailed`. A new workspace replaces the one in
    /// the window only when it has opened, so a bad file loses nothing.
    virtual void open(const QStringList& files) = 0;

    /// Whether `files` go to this workspace's `open` rather than to a new one: more images, a fault model.
    [[nodiscard]] virtual bool accepts(const QStringList& /*files*/) const { return false; }

    /// What would open it again, for the list of recent files. By default, the files that it was first opened with.
    [[nodiscard]] virtual QStringList files() const { return {}; }

    /// A job for the present settings and `placement()`. Must be quick. Throws InputError to say what is missing.
    [[nodiscard]] virtual std::shared_ptr<Job> makeJob() = 0;

    /// Called about 30 times a second while the latest job's run lives: take its frames here.
    virtual void poll() = 0;

    /// Called once after the last `poll`, unless the run was replaced by another.
    virtual void runEnded(RunState /*outcome*/) {}

    /// Why this workload cannot use a device that is otherwise usable; empty if it can.
    [[nodiscard]] virtual QString objection(const DeviceInfo& /*device*/) const { return {}; }

    /// Whether layers can have a precision of their own.
    [[nodiscard]] virtual bool hasPrecisions() const { return false; }

    /// Whether consecutive layers form stages that work at once. Cuts can then be dragged, and layers pinned.
    [[nodiscard]] virtual bool isPipeline() const { return false; }

    /// Adds commands of its own to the menu for the selected layers.
    virtual void addLayerCommands(QMenu& /*menu*/) {}

    /// What tells the latest job's run from others of the same placement: "fp32, batch 8".
    [[nodiscard]] virtual QString describeSettings() const { return {}; }

    /// The memory that a placement may use on a device; zero if that is not known.
    [[nodiscard]] virtual std::uint64_t budgetOf(const DeviceInfo& device) const { return device.memoryBytes; }

    /// Asked before the user replaces or closes this workspace: the place to offer saving.
    [[nodiscard]] virtual bool mayClose() { return true; }

    /// Before it goes: lets a live run that is on another machine go on there. False if there is none such.
    virtual bool leaveRunToHost() { return false; }

    /// Asked before the user starts a run, which takes the place of the last.
    [[nodiscard]] virtual bool mayRun() { return true; }

    [[nodiscard]] virtual UnsavedWork unsavedWork() const { return {}; }
    /// With their originals open, makes the edits written to `file` again, as one that can be undone. Throws
    /// InputError.
    virtual void restoreEdits(const QString& /*file*/) {}

    /// After those edits. It ends with a message if all is not well.
    virtual void restoreResults(const std::shared_ptr<UnsavedResults>& /*results*/) {}

    /// The file that it saves to, or was imported from.
    [[nodiscard]] const Document& document() const { return m_document; }
    void setDocument(Document document) { m_document = std::move(document); }
    /// Of the other files that it has read; none while it is reading them.
    [[nodiscard]] virtual io::FileVersions inputVersions() const { return {}; }
    /// Whether `reload` would hide results that are not on the user's disk.
    [[nodiscard]] virtual bool showsResults() const { return false; }
    /// Starts to read again the files that have changed; a job that is made meanwhile waits for that. Only if the user
    /// has `asked` does the document replace unsaved edits. False if they call it off. Throws InputError.
    virtual bool reload(bool /*asked*/) { return false; }
    /// Reloads if anything has changed, so that no run is of stale data.
    void catchUp();

    /// Whether a view still waits for background work. `--screenshot` waits until it does not.
    [[nodiscard]] virtual bool busy() const { return false; }

    [[nodiscard]] const QString& title() const { return m_title; }
    /// Whether it differs from its file.
    [[nodiscard]] bool edited() const { return m_edited; }
    [[nodiscard]] QUndoStack& undoStack() { return m_undoStack; }

    /// Makes an edit that can be undone: calls `apply(after)` now and on redo, and `apply(before)` on undo.
    template <class Value, class Apply> void edit(const QString& text, Value before, Value after, Apply apply) {
        if (before != after)
            pushEdit(text, [=] { apply(before); }, [=] { apply(after); });
    }

    [[nodiscard]] const std::vector<PlacedLayer>& layers() const { return m_layers; }
    [[nodiscard]] const Placement& placement() const { return m_placement; }
    /// Without undo, as for a placement that comes with a file. It must have an entry for each layer.
    void setPlacement(Placement placement);
    void editPlacement(const QString& text, Placement placement);

    /// Layers that neither the tuner nor a moving cut takes from their devices. None is on `auto`.
    [[nodiscard]] const LayerSet& pinned() const { return m_pinned; }
    void editPinned(const QString& text, LayerSet pinned);

    /// Those that have lanes: this machine's and its hosts', or another's that is being planned for; then any that are
    /// modelled.
    [[nodiscard]] const std::vector<DeviceInfo>& devices() const { return m_devices; }
    [[nodiscard]] bool plansForOtherMachine() const { return !m_otherDevices.empty(); }
    [[nodiscard]] const std::vector<DeviceInfo>& localDevices() const { return m_localDevices; }
    /// For the window.
    void setLocalDevices(std::vector<DeviceInfo> devices);
    /// None, to go back to this machine.
    void setOtherDevices(std::vector<DeviceInfo> devices);
    void setModelledDevices(std::vector<DeviceInfo> devices);

    /// Null while there is no cost model for the present settings.
    [[nodiscard]] const std::shared_ptr<const Predictor>& predictor() const { return m_predictor; }
    /// The Placement panel then predicts every placement, also in mid-drag. Without one, it shows `whyNone`.
    void setPredictor(std::shared_ptr<const Predictor> predictor, const QString& whyNone = {});
    /// For `placement()`. Its `problem` says why, if it has no figures.
    [[nodiscard]] const Performance& predicted() const { return m_predicted; }
    [[nodiscard]] const Pace& pace() const { return m_pace; }
    void setPace(Pace pace);

    /// Shows what a drag would give if it ended now; nothing when it is over.
    void preview(std::optional<Placement> placement);
    [[nodiscard]] bool previewing() const { return m_preview.has_value(); }
    /// The preview, or else `placement()` and `predicted()`.
    [[nodiscard]] const Placement& shownPlacement() const { return m_preview ? *m_preview : m_placement; }
    [[nodiscard]] const Performance& shownPrediction() const { return m_preview ? m_previewed : m_predicted; }

    /// What the latest job's run has measured so far, which also keeps that run in `runs()`.
    void setMeasured(Performance measured);
    /// After a change of settings, which makes the runs so far no guide to the next.
    void outdateRuns();
    /// Of the latest run with the shown placement and these settings; null if there is none.
    [[nodiscard]] const Performance* measured() const;
    [[nodiscard]] const std::vector<RunRecord>& runs() const { return m_runs; }
    /// For the window, when it has made a job.
    void beginRun();

    /// A layer that every view marks as wrong.
    [[nodiscard]] std::optional<std::size_t> suspect() const { return m_suspect; }
    void setSuspect(std::optional<std::size_t> layer);

    /// By layer, from the latest run; empty before it.
    [[nodiscard]] const std::vector<LayerCost>& costs() const { return m_costs; }
    void setCosts(std::vector<LayerCost> costs);
    /// Empty, and of no time, until measured.
    [[nodiscard]] LayerCost costOf(std::size_t layer) const { return m_costs.empty() ? LayerCost{} : m_costs[layer]; }
    [[nodiscard]] double longestSeconds() const;
    /// What colours the layers: their measured times or, until all have run where they are now, the predicted ones.
    [[nodiscard]] std::vector<double> shownSeconds() const;
    [[nodiscard]] bool showsPredictedSeconds() const;
    /// A few lines of plain text, for a tool tip.
    [[nodiscard]] QString describeLayer(std::size_t layer) const;
    /// Where a layer is placed or, if that is left to `auto`, where it must run or last ran; else empty.
    [[nodiscard]] QString deviceOf(std::size_t layer) const;

    /// Every view of the layers shares one selection and one current layer.
    [[nodiscard]] const LayerSet& selection() const { return m_selection; }
    [[nodiscard]] std::size_t currentLayer() const { return m_currentLayer; }
    void select(LayerSet layers, std::size_t current);
    /// As a click on the layer does: Shift takes a range, and Ctrl adds or removes one. Its blocks unfold.
    void pick(std::size_t layer, Qt::KeyboardModifiers modifiers = {});
    /// The same for a block, which stays as it is folded. Its last layer becomes the current one.
    void pickAll(std::span<const std::size_t> layers, Qt::KeyboardModifiers modifiers = {});

    /// Every view also shares which blocks are folded. The reference lasts until that changes.
    [[nodiscard]] const Outline& outline() const { return *m_outline; }
    void setOpenBlocks(std::vector<bool> open);

    /// The live run, to nudge it; null when there is none.
    [[nodiscard]] Run* run() const { return m_run; }
    /// For the window.
    void setRun(Run* run) { m_run = run; }

signals:
    void opened();
    /// With no reason if the user has called it off.
    void openFailed(const QString& reason);
    /// Shown as plain text above the centre view.
    void message(lamina::ui::Severity severity, const QString& text);
    /// Clears the messages so far, which would hide the answer to a new command.
    void messagesObsolete();
    /// Asks for a fresh run, in place of any that lives.
    void runRequested();
    /// Asks that the live run be dropped, with no further `poll`, and its timeline cleared.
    void runObsolete();
    /// Asks for a panel, by its id, to be brought to the front and given the keyboard.
    void panelRequested(const QString& id);
    /// Asks for the kernel lab, on the current layer.
    void labRequested();
    /// Asks for a new ensemble over a saved scenario.
    void ensembleRequested(const QString& scenario, bool hasFaults);
    /// Asks for files to be opened, as if they had been dropped on the window.
    void openRequested(const QStringList& files);
    /// Asks for the menu that places the selected layers.
    void placementMenuRequested(QPoint globalPosition);
    /// Another view drags the selected layers, for the lanes to take.
    void selectionDragged(lamina::ui::DragStep step, QPoint globalPosition, Qt::KeyboardModifiers modifiers);
    /// Puts a file that the workspace has written on the list of recent files.
    void saved(const QString& file);

    /// Also of `edited()`.
    void titleChanged();
    /// Of those in `unsavedWork()`.
    void resultsChanged();
    /// Also of the outline.
    void layersChanged();
    void foldingChanged();
    void placementChanged();
    void costsChanged();
    void pinsChanged();
    void devicesChanged();
    /// Also of the pace.
    void predictorChanged();
    void previewChanged();
    /// Of `runs()`, and so of `measured()`.
    void runsChanged();
    void suspectChanged();
    void selectionChanged();

protected:
    void setTitle(const QString& title, bool edited = false);
    /// Forgets the costs and the predictor, and selects the first layer. An empty `placement` leaves every layer to
    /// `auto`.
    void setLayers(std::vector<PlacedLayer> layers, Placement placement = {}, LayerSet pinned = {});
    /// The same blocks as before stay folded as they were.
    void setLayers(std::vector<PlacedLayer> layers, BlockTree blocks, Placement placement, LayerSet pinned);
    /// When they are no longer comparable, as for another model.
    void forgetRuns();

private:
    void joinDevices();
    void pushEdit(const QString& text, std::function<void()> undo, std::function<void()> redo);
    [[nodiscard]] Performance predict(const Placement& placement) const;

    QString m_title;
    bool m_edited = false;
    Document m_document;
    QUndoStack m_undoStack;
    std::vector<PlacedLayer> m_layers;
    std::shared_ptr<const Outline> m_outline;
    Placement m_placement;
    std::vector<LayerCost> m_costs;
    LayerSet m_pinned;
    std::vector<DeviceInfo> m_localDevices;
    std::vector<DeviceInfo> m_otherDevices;
    std::vector<DeviceInfo> m_modelledDevices;
    std::vector<DeviceInfo> m_devices;
    std::shared_ptr<const Predictor> m_predictor;
    QString m_whyNoPredictor;
    Pace m_pace;
    Performance m_predicted;
    std::optional<Placement> m_preview;
    Performance m_previewed;
    std::vector<RunRecord> m_runs;
    std::optional<RunRecord> m_unmeasuredRun; ///< The latest, until it has figures.
    std::optional<std::size_t> m_suspect;
    LayerSet m_selection;
    std::size_t m_currentLayer = 0;
    std::size_t m_anchorLayer = 0;
    Run* m_run = nullptr;
};

/// A card on the start page.
struct Sample {
    QString title;
    QString description;
    QStringList files;
    std::function<QImage(QSize)> thumbnail; ///< Called off the GUI thread, with the size in pixels that it will fill.
};

enum class Claim { No, Maybe, Yes };

/// A kind of workspace. Of several files opened together, the strongest claim on any decides the kind.
struct WorkspaceKind {
    QString id;
    QStringList nameFilters; ///< For the Open dialog: "Models (*.onnx)".
    std::function<Claim(const QString& file)> claim;
    std::function<std::unique_ptr<Workspace>()> create;
    std::vector<Sample> samples;
    /// Optional: a section of the start page, which opens files through the function that it is given.
    std::function<QWidget*(std::function<void(const QStringList&)>)> createStartSection;
};

/// Every kind. They are registered in workspace_kinds.cpp.
std::vector<WorkspaceKind> workspaceKinds();

} // namespace lamina::ui
