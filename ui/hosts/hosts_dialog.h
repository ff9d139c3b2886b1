#pragma once

#include "core/session/wave/hosted/runs.h"
#include "ui/hosts/host_monitor.h"
#include "ui/workspace/run_slot.h"

#include <QDialog>
#include <QElapsedTimer>

class QLabel;
class QTreeWidget;
class QTreeWidgetItem;

namespace lamina::ui {

/// Each host's state and link, and the tsunami runs that it has.
class HostsDialog final : public QDialog {
    Q_OBJECT

public:
    HostsDialog(HostMonitor& monitor, QWidget* parent);

    void askForHost();

signals:
    void watchRequested(const lamina::LeftRun& run);
    void resultsFetched(const QString& folder);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void listRuns();
    void showHosts();
    void showChoice();
    void followFetch();
    void act(std::function<void()> work);
    void fetch(const HostedRun& run);
    void say(const QString& text, bool isError = false);
    [[nodiscard]] std::string chosenHost() const;
    /// Nothing if a host is chosen.
    [[nodiscard]] std::optional<HostedRun> chosenRun() const;
    [[nodiscard]] std::optional<LeftRun> chosenLeftRun() const;

    HostMonitor& m_monitor;
    QTreeWidget* m_tree;
    QLabel* m_detail;
    QLabel* m_status;
    QPushButton* m_test;
    QPushButton* m_remove;
    QPushButton* m_watch;
    QPushButton* m_stop;
    QPushButton* m_save;
    QPushButton* m_discard;
    std::vector<HostedRun> m_runs;
    QElapsedTimer m_sinceListed;
    QString m_fetchedTo;
    RunSlot m_fetch;
    Background m_listing{Background::Kind::Routine};
    Background m_acting;
};

} // namespace lamina::ui
