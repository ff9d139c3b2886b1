#pragma once

#include "kernels/api/device.h"
#include "ui/widgets/background.h"
#include "ui/widgets/timer.h"

#include <map>

namespace lamina::ui {

/// Connects to the user's hosts, follows their states, and puts ssh's questions to the user.
class HostMonitor final : public QObject {
    Q_OBJECT

public:
    /// The hosts that have been added are tried at once, but with no questions.
    explicit HostMonitor(QWidget& window);
    /// Closes the connections.
    ~HostMonitor() override;

    /// Connects if need be, and times the link.
    void examine(const std::string& host, bool mayAsk = true);
    [[nodiscard]] bool isExamining(const std::string& host) const;
    /// Of those that are connected.
    [[nodiscard]] const std::vector<DeviceInfo>& devices() const { return m_devices; }

    /// Before the GUI thread waits for work that may be waiting for an answer.
    void refuseQuestions();

signals:
    void devicesChanged();
    /// Twice a second, and when a host has been examined.
    void polled();
    void failed(const QString& reason);

private:
    struct Questions;

    void poll();

    std::shared_ptr<Questions> m_questions;
    std::map<std::string, Background> m_examining;
    std::map<std::string, std::weak_ptr<void>> m_examined; ///< By host, the connection.
    std::vector<DeviceInfo> m_devices;
    bool m_starting = true;
    bool m_listIsBad = false;
    Timer m_timer{Timer::Repeating, 500, [this] { poll(); }};
};

} // namespace lamina::ui
