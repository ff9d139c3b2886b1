// The devices of this machine and of its hosts, and the runs that are left on those.

#include "core/device/devices.h"
#include "core/remote/hosts.h"
#include "ui/hosts/hosts_dialog.h"
#include "ui/hosts/left_run_bar.h"
#include "ui/net/lab/lab_page.h"
#include "ui/shell/main_window.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/start_page.h"
#include "ui/shell/workspace_frame.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/lanes.h"

#include <QMenu>

namespace lamina::ui {

void MainWindow::followDevices() {
    m_discovery.start([] { return listDevices(); },
                      [this](std::vector<DeviceInfo> devices) {
                          m_ownDevices = std::move(devices);
                          showDevices();
                      });
    connect(&m_hosts, &HostMonitor::devicesChanged, this, &MainWindow::showDevices);
    connect(&m_hosts, &HostMonitor::failed, this, [this](const QString& reason) {
        if (!m_hostsDialog || !m_hostsDialog->isVisible())
            showMessage(Severity::Warning, reason);
    });
}

void MainWindow::showDevices() {
    if (m_ownDevices.empty())
        return;
    m_devices = m_ownDevices;
    std::ranges::copy(m_hosts.devices(), std::back_inserter(m_devices));
    std::vector<DeviceInfo> usual = m_devices;
    std::erase_if(usual, isSeldomUsed);
    m_startPage->setDevices(usual);
    if (m_lab)
        m_lab->setDevices(m_devices);
    if (m_frame)
        m_frame->workspace().setLocalDevices(m_devices);
}

void MainWindow::addHostCommands(QMenu& menu) {
    QAction* add = makeAction(this, "addHost", "&Add Host…");
    QAction* list = makeAction(this, "hosts", "H&osts…");
    connect(add, &QAction::triggered, this, [this] { hostsDialog().askForHost(); });
    connect(list, &QAction::triggered, this, [this] { hostsDialog().show(); });
    menu.addActions({add, list});
}

HostsDialog& MainWindow::hostsDialog() {
    if (!m_hostsDialog) {
        m_hostsDialog = new HostsDialog(m_hosts, this);
        connect(m_hostsDialog, &HostsDialog::watchRequested, this, &MainWindow::watch);
        connect(m_hostsDialog, &HostsDialog::resultsFetched, this, [this](const QString& folder) {
            rememberRecent({folder});
            showRecent();
        });
    }
    return *m_hostsDialog;
}

void MainWindow::watch(const LeftRun& run) try {
    m_leftRuns->hide();
    remote::allowHostsIn(run.rules); // The user has placed it there, and has now asked for it by its host's name.
    open({{toQString(run.scenario)}, toQStrings(run.rules), true});
} catch (const InputError& error) {
    showMessage(Severity::Error, error.what());
}

} // namespace lamina::ui
