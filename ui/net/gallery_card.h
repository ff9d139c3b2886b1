#pragma once

#include "core/session/net_tools/gallery.h"
#include "ui/widgets/timer.h"
#include "ui/workspace/run_slot.h"

#include <QFrame>

class QLabel;
class QProgressBar;
class QPushButton;

namespace lamina::ui {

/// The start page's list of models to download and open.
class GalleryCard final : public QFrame {
public:
    explicit GalleryCard(std::function<void(const QStringList&)> open);

private:
    [[nodiscard]] QLayout* createRow(const GalleryEntry& entry);
    void fetch(const std::string& name, bool convert = false);
    void offerConversion();
    void poll();
    void finish(const QString& text);

    std::function<void(const QStringList&)> m_open;
    std::vector<std::pair<const GalleryEntry*, QPushButton*>> m_buttons;
    QLabel* m_status;
    QWidget* m_progressRow = nullptr;
    QProgressBar* m_progress;
    std::string m_name;
    std::shared_ptr<FetchJob> m_job;
    RunSlot m_run;
    Timer m_timer{Timer::Repeating, 60, [this] { poll(); }};
};

} // namespace lamina::ui
