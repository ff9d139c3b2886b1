#include "ui/net/tuning/tune_dialog.h"

#include "kernels/api/error.h"
#include "ui/net/tuning/boards_dialog.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/lanes.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QScreen>
#include <QScrollArea>
#include <QScrollBar>

namespace lamina::ui {

TuneDialog::TuneDialog(NetWorkspace& workspace, QWidget* parent)
    : QDialog(parent), m_workspace(workspace), m_throughput(new QRadioButton("&Throughput: the most inputs a second")),
      m_devices(new QGridLayout), m_deviceArea(new QScrollArea),
      m_replicate(new QCheckBox("Let a stage take turns on &several devices")), m_linkFormat(new QComboBox),
      m_link(new QLineEdit), m_linkRow(createLinkRow()), m_note(plainLabel()) {
    setWindowTitle("Tune");
    auto* latency = new QRadioButton("&Latency: the quickest answer to one batch");
    latency->setObjectName("tuneLatency");
    m_throughput->setChecked(true);
    m_replicate->setObjectName("tuneReplicate");
    connect(m_throughput, &QRadioButton::toggled, m_replicate, &QWidget::setEnabled);
    m_note->setObjectName("tuneNote");
    m_note->setWordWrap(true);
    m_devices->setHorizontalSpacing(12);
    m_devices->setColumnStretch(1, 1);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton("Tune", QDialogButtonBox::AcceptRole)->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &TuneDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    QBoxLayout* layout =
        vbox({plainLabel("Find the placement with the best", true), m_throughput, latency}, {16, 14, 16, 14});
    setLayout(layout);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    layout->addSpacing(8);
    m_devices->setContentsMargins({});
    m_deviceArea->setWidget(widgetOf(m_devices));
    m_deviceArea->setAccessibleName("Devices");
    m_deviceArea->setWidgetResizable(true);
    m_deviceArea->setFrameShape(QFrame::NoFrame);
    m_deviceArea->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    layout->addWidget(m_deviceArea);
    layout->addSpacing(4);
    layout->addWidget(m_linkRow);
    layout->addWidget(m_replicate);
    layout->addWidget(m_note);
    layout->addWidget(buttons);
    QPushButton* boards = buttons->addButton("Modelled &Boards…", QDialogButtonBox::ResetRole);
    boards->setAutoDefault(false);
    connect(boards, &QPushButton::clicked, this, [dialog = new BoardsDialog(workspace, this)] { dialog->open(); });
    connect(&workspace, &Workspace::devicesChanged, this, &TuneDialog::listDevices);
    listDevices();
}

QWidget* TuneDialog::createLinkRow() {
    m_linkFormat->setObjectName("tuneLinkFormat");
    m_linkFormat->setToolTip("fp16 halves the bytes of a cut, and int8 quarters them. Verify shows what that costs.");
    for (int format = 0; format < linkFormatCount; ++format)
        m_linkFormat->addItem(QString::fromUtf8(toString(static_cast<LinkFormat>(format))));
    m_link->setObjectName("tuneLink");
    m_link->setPlaceholderText("The measured link, or: 20 Mbit/s, 30 ms");
    m_link->setToolTip("For one host alone, write HOST= before it. Put ; between those of several.");
    m_link->setMinimumWidth(fontMetrics().height() * 17);
    m_linkFormat->setAccessibleName("What links send");
    m_link->setAccessibleName("The link to plan for");
    return widgetOf(hbox({plainLabel("Links send", true), m_linkFormat, plainLabel("Plan for", true), {m_link, 1}},
                         {0, 0, 0, 4}, 8));
}

void TuneDialog::listDevices() {
    m_rows.clear();
    m_linkRow->setVisible(
        std::ranges::any_of(m_workspace.devices(), [](auto& device) { return !hostOf(device.id).empty(); }));
    while (const std::unique_ptr<QLayoutItem> item{m_devices->takeAt(0)})
        delete item->widget();
    m_devices->addWidget(plainLabel("Device", true), 0, 0);
    m_devices->addWidget(plainLabel("Precision", true), 0, 2);
    m_devices->addWidget(plainLabel("Memory budget", true), 0, 3);
    for (const DeviceInfo& device : m_workspace.devices()) {
        if (!device.usable || device.precisions.empty() || isSeldomUsed(device))
            continue;
        const QString id = QString::fromStdString(device.id);
        const Row& row =
            m_rows.emplace_back(Row{device.id, new QCheckBox(plainMenuText(id)), new QComboBox, new QLineEdit});
        row.used->setObjectName("use " + id);
        row.used->setChecked(!device.capabilities.onlyForChecks && device.timingCaveat != "emulated" &&
                             m_workspace.objection(device).isEmpty());
        row.precision->setAccessibleName("Precision on " + id);
        row.precision->addItem("As the run");
        for (const Precision precision : device.precisions)
            row.precision->addItem(QString::fromUtf8(toString(precision)));
        row.budget->setObjectName("budget " + id);
        row.budget->setAccessibleName("Memory budget on " + id);
        row.budget->setPlaceholderText(device.memoryBytes > 0 ? formatBytes(device.memoryBytes) : "No limit");
        row.budget->setToolTip("Such as 512 MB or 1.5 GiB");
        row.budget->setFixedWidth(fontMetrics().height() * 7);
        auto* name = new ElidedLabel(QString::fromStdString(device.name), true);
        name->setFixedWidth(fontMetrics().height() * 13);
        for (int column = 0; QWidget * cell : QList<QWidget*>{row.used, name, row.precision, row.budget})
            m_devices->addWidget(cell, static_cast<int>(m_rows.size()), column++);
    }
    // With several hosts, the list scrolls.
    for (QWidget* cell : m_deviceArea->widget()->findChildren<QWidget*>(Qt::FindDirectChildrenOnly))
        cell->show();
    const QSize whole = m_devices->sizeHint();
    const int height = std::min(whole.height(), screen()->availableSize().height() / 2);
    const int bar = height < whole.height() ? m_deviceArea->verticalScrollBar()->sizeHint().width() + 4 : 0;
    m_deviceArea->setMinimumWidth(whole.width() + bar);
    m_deviceArea->setFixedHeight(height);
}

void TuneDialog::showEvent(QShowEvent* event) {
    const MemoryBudgets& budgets = m_workspace.setup().budgets;
    for (const Row& row : m_rows) {
        const auto budget = budgets.find(row.id);
        row.budget->setText(budget == budgets.end() ? QString() : formatBytes(budget->second));
    }
    m_link->setText(toQStrings(formatHostLinks(m_workspace.setup().links)).join("; "));
    m_note->setStyleSheet("color: " + theme().muted.name());
    m_note->setText(m_workspace.pinned().empty()
                        ? "To keep layers where they are, select them in the lanes and press P."
                        : "Pinned, and left alone: " + describeLayers(m_workspace.pinned()) + ".");
    QDialog::showEvent(event);
}

MemoryBudgets TuneDialog::budgets() const {
    MemoryBudgets budgets = m_workspace.setup().budgets;
    for (const Row& row : m_rows) {
        const QString text = row.budget->text().trimmed();
        if (text.isEmpty())
            budgets.erase(row.id);
        else if (!budgets.contains(row.id) || text != formatBytes(budgets[row.id])) // What is shown is rounded.
            budgets[row.id] = parseBytes(text.toStdString());
    }
    return budgets;
}

void TuneDialog::accept() try {
    TuneRequest request{.objective = m_throughput->isChecked() ? Objective::Throughput : Objective::Latency,
                        .replicate = m_replicate->isEnabled() && m_replicate->isChecked()};
    for (const Row& row : m_rows)
        if (row.used->isChecked())
            request.devices.push_back(formatDevice(
                row.id, {.precision = row.precision->currentIndex() > 0
                                          ? std::optional(parsePrecision(row.precision->currentText().toStdString()))
                                          : std::nullopt,
                         .linkFormat = static_cast<LinkFormat>(m_linkFormat->currentIndex())}));
    if (request.devices.empty())
        throw InputError("Choose at least one device.");
    std::vector<std::string> linkRules;
    for (const QString& rule : m_link->text().trimmed().split(';', Qt::SkipEmptyParts))
        linkRules.push_back(rule.toStdString());
    const HostLinks links = parseHostLinks(linkRules);
    m_workspace.editSetup("Set the memory budgets", [typed = budgets()](NetSetup& setup) { setup.budgets = typed; });
    m_workspace.editSetup("Set the links", [&](NetSetup& setup) { setup.links = links; });
    QDialog::accept();
    m_workspace.profiler().tune(request);
} catch (const InputError& error) {
    m_note->setStyleSheet("color: " + theme().error.name());
    m_note->setText(error.what());
}

} // namespace lamina::ui
