#include "ui/hosts/host_monitor.h"

#include "core/device/remote_devices.h"
#include "core/session/hosts.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPushButton>

#include <condition_variable>

namespace lamina::ui {
namespace {

using Answer = std::optional<std::string>;

void showQuestion(QWidget& window, const remote::Question& question, std::function<void(Answer)> answered) {
    auto* dialog = new QDialog(&window);
    dialog->setObjectName("loginQuestion");
    dialog->setWindowTitle(question.isYesOrNo ? "Trust This Host?" : "Log In");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    const std::string words = question.text.substr(0, question.text.find("(yes/no"));
    QLabel* text = plainLabel(QString::fromStdString(words).trimmed() + (words == question.text ? "" : "?"));
    text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* secret = new QLineEdit;
    secret->setEchoMode(QLineEdit::Password);
    secret->setAccessibleName("Answer");
    secret->setMinimumWidth(18 * secret->fontMetrics().height());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* accept = buttons->addButton(question.isYesOrNo ? "&Trust" : "&Log In", QDialogButtonBox::AcceptRole);
    dialog->setLayout(vbox({text, secret, buttons}, {16, 14, 16, 14}, 10));
    dialog->layout()->setSizeConstraint(QLayout::SetFixedSize);
    secret->setVisible(!question.isYesOrNo);
    (question.isYesOrNo ? buttons->button(QDialogButtonBox::Cancel) : accept)->setDefault(true);
    (question.isYesOrNo ? static_cast<QWidget*>(buttons->button(QDialogButtonBox::Cancel)) : secret)->setFocus();
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::finished, [=, answered = std::move(answered)](int result) {
        answered(result != QDialog::Accepted ? Answer() : question.isYesOrNo ? "yes" : secret->text().toStdString());
    });
    dialog->setWindowModality(Qt::ApplicationModal);
    dialog->show();
}

} // namespace

/// Shared with the threads that connect.
struct HostMonitor::Questions {
    std::mutex mutex;
    std::condition_variable changed;
    QWidget* window = nullptr; ///< Null once they are refused.

    static Answer ask(const std::shared_ptr<Questions>& self, const remote::Question& question) {
        const auto given = std::make_shared<std::optional<Answer>>();
        const auto answered = [self, given](Answer answer) {
            const std::scoped_lock lock(self->mutex);
            given->emplace(std::move(answer));
            self->changed.notify_all();
        };
        std::unique_lock lock(self->mutex);
        if (QWidget* window = self->window)
            QTimer::singleShot(0, window, [=] { showQuestion(*window, question, answered); });
        self->changed.wait(lock, [&] { return given->has_value() || !self->window; });
        return given->value_or(Answer());
    }
};

HostMonitor::HostMonitor(QWidget& window) : m_questions(std::make_shared<Questions>()) {
    m_questions->window = &window;
    remote::setAsker(std::bind_front(&Questions::ask, m_questions));
    QTimer::singleShot(0, this, &HostMonitor::poll);
    m_timer.start();
}

HostMonitor::~HostMonitor() {
    refuseQuestions();
    remote::closeConnections();
}

void HostMonitor::refuseQuestions() {
    const std::scoped_lock lock(m_questions->mutex);
    m_questions->window = nullptr;
    m_questions->changed.notify_all();
}

void HostMonitor::examine(const std::string& host, bool mayAsk) {
    m_examining.try_emplace(host, Background::Kind::Routine)
        .first->second.start([=] { static_cast<void>(examineHost(host, mayAsk)); }, [this] { poll(); },
                             [=, this](const QString& reason) {
                                 if (mayAsk)
                                     emit failed(reason);
                                 poll();
                             });
    emit polled();
}

bool HostMonitor::isExamining(const std::string& host) const {
    const auto found = m_examining.find(host);
    return found != m_examining.end() && found->second.pending();
}

void HostMonitor::poll() try {
    const bool starting = std::exchange(m_starting, false);
    for (const remote::HostState& host : remote::hostStates()) {
        const bool untried = !m_examining.contains(host.name) && !host.connection && host.problem.empty();
        // A run may have connected, and listed only the devices that it needs.
        const bool unlisted =
            host.connected() && std::exchange(m_examined[host.name], host.connection).lock() != host.connection;
        if (untried && !host.connecting)
            examine(host.name, !starting);
        else if (unlisted && !isExamining(host.name))
            m_examining.try_emplace(host.name, Background::Kind::Routine)
                .first->second.start([name = host.name] { static_cast<void>(devicesOn(name)); }, [this] { poll(); },
                                     [](const QString&) {});
    }
    std::vector<DeviceInfo> known = knownRemoteDevices();
    m_listIsBad = false;
    if (!std::ranges::is_permutation(known, m_devices, {}, &DeviceInfo::id, &DeviceInfo::id)) {
        m_devices = std::move(known);
        emit devicesChanged();
    }
    emit polled();
} catch (const InputError& error) {
    if (!std::exchange(m_listIsBad, true))
        emit failed(error.what());
}

} // namespace lamina::ui
