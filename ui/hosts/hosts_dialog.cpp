#include "ui/hosts/hosts_dialog.h"

#include "core/remote/connection.h"
#include "core/session/hosts.h"
#include "ui/hosts/add_host_dialog.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

namespace lamina::ui {
namespace {

enum ItemRole { KeyRole = Qt::UserRole, DetailRole };
constexpr int listingMilliseconds = 1500;

/// Keeps the items that stay, and with them the user's choice.
QTreeWidgetItem& itemFor(QTreeWidgetItem& parent, int row, const std::string& key) {
    const QString wanted = QString::fromStdString(key);
    while (parent.child(row) && parent.child(row)->data(0, KeyRole) != wanted)
        delete parent.child(row);
    if (!parent.child(row))
        (new QTreeWidgetItem(&parent))->setData(0, KeyRole, wanted);
    return *parent.child(row);
}

void keepRows(QTreeWidgetItem& parent, int rows) {
    while (parent.childCount() > rows)
        delete parent.child(rows);
}

void fill(QTreeWidgetItem& item, const QStringList& cells, const QString& detail, const QColor& stateColor) {
    for (int column = 0; column < cells.size(); ++column)
        item.setText(column, cells[column]);
    item.setSizeHint(0, {0, QFontMetrics(scaledFont(1)).height() + 8});
    item.setForeground(1, stateColor);
    item.setData(0, DetailRole, detail);
}

QString describeDevices(const std::vector<DeviceInfo>& devices, const std::string& host) {
    QStringList lines;
    for (const DeviceInfo& device : devices)
        if (hostOf(device.id) == host && device.usable && !device.isPart && !device.capabilities.onlyForChecks &&
            device.timingCaveat.empty())
            lines << QString::fromStdString(nameOnHost(device.id) + " (" + device.name + ')');
    return lines.join(", ");
}

} // namespace

HostsDialog::HostsDialog(HostMonitor& monitor, QWidget* parent)
    : QDialog(parent), m_monitor(monitor), m_tree(new QTreeWidget), m_detail(plainLabel({}, true)),
      m_status(plainLabel()), m_test(makeButton("testHost", "&Test", [this] { m_monitor.examine(chosenHost()); })),
      m_remove(makeButton("removeHost", "&Remove", [this] { act([host = chosenHost()] { removeHost(host); }); })),
      m_watch(makeButton("watchRun", "&Watch",
                         [this] {
                             if (const std::optional<LeftRun> run = chosenLeftRun()) {
                                 hide();
                                 emit watchRequested(*run);
                             }
                         })),
      m_stop(makeButton("stopRun", "St&op",
                        [this] { act([run = chosenRun().value()] { stopHostedRun(run.host, run.id); }); })),
      m_save(makeButton("fetchRun", "&Save Results…", [this] { fetch(chosenRun().value()); })),
      m_discard(makeButton("discardRun", "&Discard", [this] {
          const HostedRun run = chosenRun().value();
          if (confirm(this, "Discard the Run",
                      QString::fromStdString("Discard " + run.title + " and its results for good?"), "&Discard"))
              act([run] { discardHostedRun(run.host, run.id); });
      })) {
    setObjectName("hostsDialog");
    setWindowTitle("Hosts");
    m_tree->setObjectName("hostList");
    m_tree->setAccessibleName("Hosts and their runs");
    m_tree->setHeaderLabels({"Host or run", "State", "Link or progress"});
    m_tree->setRootIsDecorated(false);
    m_tree->setItemsExpandable(false);
    const int line = fontMetrics().height();
    m_tree->setColumnWidth(0, 16 * line);
    m_tree->setColumnWidth(1, 8 * line);
    m_status->setObjectName("hostsStatus");
    for (QLabel* label : {m_detail, m_status}) {
        label->setWordWrap(true);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    m_detail->setAlignment(Qt::AlignTop);
    m_detail->setMinimumHeight(3 * line);
    QPushButton* add = makeButton("addHostButton", "&Add Host…", [this] { askForHost(); });
    QPushButton* close = makeButton("closeHosts", "Close", [this] { reject(); });
    setLayout(vbox({{m_tree, 1},
                    m_detail,
                    m_status,
                    hbox({add, m_test, m_remove, m_watch, m_stop, m_save, m_discard, spareRoom(1), close}, {}, 6)},
                   {16, 14, 16, 14}, 8));
    for (QPushButton* button : findChildren<QPushButton*>())
        button->setAutoDefault(false);
    resize(42 * line, 22 * line);
    say({});
    connect(&monitor, &HostMonitor::polled, this, &HostsDialog::refresh);
    connect(m_tree, &QTreeWidget::currentItemChanged, this, &HostsDialog::showChoice);
}

void HostsDialog::askForHost() {
    show();
    auto* dialog = new AddHostDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, &HostsDialog::refresh);
    dialog->open();
}

void HostsDialog::showEvent(QShowEvent* event) {
    QDialog::showEvent(event);
    refresh();
}

void HostsDialog::refresh() try {
    followFetch();
    if (!isVisible())
        return;
    if (!m_listing.pending() && (!m_sinceListed.isValid() || m_sinceListed.hasExpired(listingMilliseconds)))
        listRuns();
    showHosts();
} catch (const InputError& error) {
    say(error.what(), true);
}

void HostsDialog::listRuns() {
    const auto list = [] {
        std::vector<HostedRun> runs;
        for (const remote::HostState& host : remote::hostStates())
            if (host.connected())
                std::ranges::move(hostedRuns(host.name), std::back_inserter(runs));
        std::ranges::sort(runs, {}, [](const HostedRun& run) { return std::tie(run.title, run.id); });
        return runs;
    };
    m_sinceListed.start();
    m_listing.start(
        list,
        [this](std::vector<HostedRun> runs) {
            m_runs = std::move(runs);
            m_sinceListed.start();
            refresh();
        },
        [](const QString&) {}); // The host's state says why.
}

void HostsDialog::showHosts() {
    int row = 0;
    for (const remote::HostState& host : remote::hostStates()) {
        QTreeWidgetItem& item = itemFor(*m_tree->invisibleRootItem(), row++, host.name);
        const bool busy = host.connecting || m_monitor.isExamining(host.name);
        const std::optional<HostLink> link = host.connected() ? host.connection->measuredLink() : std::nullopt;
        const QString state = host.connected() ? "Connected" : busy ? "Connecting…" : "Not connected";
        fill(item,
             {host.name.c_str(), state,
              busy && host.connected() ? "Timing…"
              : link                   ? link->text().c_str()
                                       : ""},
             host.connected() ? describeDevices(m_monitor.devices(), host.name)
             : busy           ? ""
                              : host.problem.c_str(),
             host.connected() ? theme().good
             : busy           ? theme().muted
                              : theme().error);
        item.setFont(0, scaledFont(1, QFont::DemiBold));
        int runs = 0;
        for (const HostedRun& run : m_runs)
            if (const bool failed = run.state == "failed"; run.host == host.name && host.connected())
                fill(itemFor(item, runs++, run.id),
                     {run.title.c_str(), capitalised(run.state.c_str()), run.progress.text.c_str()},
                     failed                   ? run.progress.text.c_str()
                     : run.state == "running" ? "It goes on whether or not this window is open."
                                              : "Its results stay there until you save or discard them.",
                     failed ? theme().error : theme().text);
        keepRows(item, runs);
        item.setExpanded(true);
    }
    keepRows(*m_tree->invisibleRootItem(), row);
    if (!m_tree->currentItem())
        m_tree->setCurrentItem(m_tree->topLevelItem(0));
    showChoice();
}

std::string HostsDialog::chosenHost() const {
    const QTreeWidgetItem* item = m_tree->currentItem();
    return item && !item->parent() ? item->data(0, KeyRole).toString().toStdString() : "";
}

std::optional<HostedRun> HostsDialog::chosenRun() const {
    const QTreeWidgetItem* item = m_tree->currentItem();
    const auto run =
        std::ranges::find(m_runs, item ? item->data(0, KeyRole).toString().toStdString() : "", &HostedRun::id);
    return run == m_runs.end() ? std::nullopt : std::optional(*run);
}

std::optional<LeftRun> HostsDialog::chosenLeftRun() const {
    if (const std::optional<HostedRun> chosen = chosenRun())
        for (const LeftRun& run : leftRuns())
            if (run.id == chosen->id)
                return run;
    return std::nullopt;
}

void HostsDialog::showChoice() {
    const QTreeWidgetItem* item = m_tree->currentItem();
    m_detail->setText(item ? item->data(0, DetailRole).toString()
                           : "Add a machine that ssh reaches, and its devices get lanes beside this one's.");
    const std::string host = chosenHost();
    const std::optional<HostedRun> run = chosenRun();
    for (QPushButton* button : {m_test, m_remove}) {
        button->setVisible(!run);
        button->setEnabled(!host.empty() && (button == m_remove || !m_monitor.isExamining(host)));
    }
    m_test->setText(std::ranges::count(m_monitor.devices(), host, [](auto& device) { return hostOf(device.id); }) > 0
                        ? "&Test"
                        : "Connec&t");
    for (QPushButton* button : {m_watch, m_stop, m_save, m_discard})
        button->setVisible(run.has_value());
    m_watch->setEnabled(run && (run->state == "running" || run->state == "finished") && chosenLeftRun());
    m_stop->setEnabled(run && run->state == "running");
    m_save->setEnabled(run && run->hasResults && !m_fetch.get());
    m_discard->setEnabled(run && !m_fetch.get());
}

void HostsDialog::act(std::function<void()> work) {
    say({});
    m_acting.start(
        std::move(work),
        [this] {
            m_sinceListed.invalidate();
            refresh();
        },
        [this](const QString& reason) { say(reason, true); });
}

void HostsDialog::fetch(const HostedRun& run) {
    m_fetchedTo = chooseOutputFolder(this, "Save Results", {});
    if (!m_fetchedTo.isEmpty())
        m_fetch.start(std::make_shared<FetchResultsJob>(run.host, run.id, toPath(m_fetchedTo)));
    showChoice();
}

void HostsDialog::followFetch() {
    Run* run = m_fetch.get();
    if (!run)
        return;
    if (!run->ended()) {
        const Progress progress = run->context().progress.get();
        return say(QString::fromStdString(progress.text) +
                   (progress.fraction > 0 ? ": " + formatShare(progress.fraction) : ""));
    }
    const QString error = QString::fromStdString(run->error());
    m_fetch.drop();
    m_sinceListed.invalidate();
    say(error.isEmpty() ? "The results are in " + m_fetchedTo : error, !error.isEmpty());
    if (error.isEmpty())
        emit resultsFetched(m_fetchedTo);
}

void HostsDialog::say(const QString& text, bool isError) {
    m_status->setStyleSheet("color: " + (isError ? theme().error : theme().text).name());
    m_status->setText(text);
    m_status->setVisible(!text.isEmpty());
}

} // namespace lamina::ui
