#pragma once

#include "ui/net/inspect/inspection.h"
#include "ui/widgets/background.h"
#include "ui/widgets/timer.h"
#include "ui/workspace/run_slot.h"

#include <QObject>

namespace lamina::ui {

class NetWorkspace;

/// Decides which item is in view, and gets its frame. That comes from the live run while the viewer follows it;
/// otherwise from a side run on just that item, which stays paused so that another layer needs no compiling.
/// Before the first run, it only previews the input.
class ItemViewer final : public QObject {
    Q_OBJECT

public:
    explicit ItemViewer(NetWorkspace& workspace);

    [[nodiscard]] const Inspection& inspection() const { return m_inspection; }
    /// Among the inputs; negative if there are none.
    [[nodiscard]] int row() const { return m_row; }
    [[nodiscard]] std::size_t part() const { return m_part; }
    [[nodiscard]] bool following() const { return m_following; }
    /// Whether a frame is on its way.
    [[nodiscard]] bool waiting() const;

    /// For a run on just the item in view.
    [[nodiscard]] NetSettings itemSettings() const;

    /// Shows an item of the user's choice, and stops following the run.
    void choose(int row, std::size_t part = 0);
    void setFollowing(bool following);
    /// Whether the result's picture fills the view. Until then, classes and embeddings are spared the making of one.
    void setResultEnlarged(bool enlarged);
    /// For a layer of attention: see ui::attendFrom.
    void setQuery(std::optional<QPointF> place);

    void follow(std::shared_ptr<NetJob> job);
    /// After a change of settings, gets the item in view anew.
    void refresh();
    /// After a change of the task, its limits or the labels, which needs no run.
    void reread();
    /// After a change of model or inputs.
    void reset();
    /// Goes back to previews, until the next run.
    void forgetRuns();
    /// After a change of placement, which the next side run must honour.
    void dropSideRun();

signals:
    void itemChanged();
    void inspectionChanged();

private:
    void poll();
    void pollRun();
    void pollSideRun();
    void watchCurrentLayer();
    void startSideRun();
    void preview(const std::string& error = {});
    void analyse(NetFrame frame);
    void analyse(std::function<Inspection()> source);
    void publish(Inspection inspection);

    NetWorkspace& m_workspace;
    Inspection m_inspection;
    int m_row = -1;
    std::size_t m_part = 0;
    std::size_t m_layer = 0;
    std::size_t m_lastItemOfRun = 0; ///< A paused run that moves on from it has been stepped, and is followed again.
    bool m_following = true;
    bool m_hasRun = false;
    bool m_resultEnlarged = false;
    bool m_rereadWanted = false; ///< As soon as the pending analysis is done.
    std::optional<QPointF> m_query;
    bool m_awaitingSideRun = false;
    std::shared_ptr<NetJob> m_job;
    std::shared_ptr<NetJob> m_sideJob;
    RunSlot m_sideRun;
    Background m_analysis;
    Timer m_timer{Timer::Repeating, 25, [this] { poll(); }};
};

} // namespace lamina::ui
