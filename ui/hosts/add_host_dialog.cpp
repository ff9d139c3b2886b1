#include "ui/hosts/add_host_dialog.h"

#include "core/session/hosts.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace lamina::ui {

AddHostDialog::AddHostDialog(QWidget* parent)
    : QDialog(parent), m_name(new QLineEdit), m_program(new QLineEdit), m_status(plainLabel()) {
    setObjectName("addHostDialog");
    setWindowTitle("Add Host");
    m_name->setObjectName("hostName");
    m_name->setPlaceholderText("gpubox, or me@gpubox.example.org");
    m_name->setMinimumWidth(22 * fontMetrics().height());
    m_program->setObjectName("hostProgram");
    m_program->setPlaceholderText(remote::usualProgram);
    m_program->setToolTip("Its path, if an ssh command does not find it there");
    m_status->setObjectName("addHostStatus");
    m_status->setWordWrap(true);
    m_status->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* form = new QFormLayout;
    form->addRow("&Host", m_name);
    form->addRow("&Program there", m_program);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_add = buttons->addButton("&Add", QDialogButtonBox::AcceptRole);
    m_add->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &AddHostDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &AddHostDialog::reject);
    setLayout(vbox({form, m_status, buttons}, {16, 14, 16, 14}, 10));
    layout()->setSizeConstraint(QLayout::SetFixedSize);
    say("Any machine that ssh reaches, with this version of Lamina. Ports, keys and jump hosts are set in "
        "~/.ssh/config.",
        false);
}

void AddHostDialog::say(const QString& text, bool isError) {
    m_status->setStyleSheet("color: " + (isError ? theme().error : theme().muted).name());
    m_status->setText(text);
    m_add->setEnabled(!m_adding.pending());
}

void AddHostDialog::accept() {
    const QString program = m_program->text().trimmed();
    const remote::HostEntry host{m_name->text().trimmed().toStdString(),
                                 program.isEmpty() ? remote::usualProgram : program.toStdString()};
    m_trying = host.name;
    m_adding.start([host] { static_cast<void>(addHost(host)); }, [this] { QDialog::accept(); },
                   [this](const QString& reason) { say(reason, true); });
    say("Connecting, and timing the link…", false);
}

void AddHostDialog::reject() {
    if (m_adding.pending()) {
        m_adding.cancel();
        remote::dropHost(m_trying);
    }
    QDialog::reject();
}

} // namespace lamina::ui
