#include "ui/shell/recovery_bar.h"

#include "ui/shell/dialogs.h"
#include "ui/shell/edit_backup.h"
#include "ui/shell/text.h"
#include "ui/shell/theme.h"
#include "ui/shell/widgets.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>

namespace lamina::ui {

RecoveryBar::RecoveryBar(std::function<void(std::shared_ptr<EditBackup>)> restore) : m_text(new ElidedLabel) {
    m_text->setObjectName("recoveryOffer");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(38, 5, 8, 6);
    layout->addWidget(m_text, 1);
    const auto addButton = [&](const QString& text, const std::function<void()>& clicked) {
        auto* button = new QPushButton(text);
        button->setObjectName(text.toLower() + "Edits");
        connect(button, &QPushButton::clicked, this, clicked);
        layout->addWidget(button);
    };
    addButton("Restore", [this, restore = std::move(restore)] { restore(m_offered); });
    addButton("Discard", [this] {
        const std::shared_ptr<EditBackup> offered = m_offered;
        if (!confirm(this, "Unsaved Changes", "Discard the changes to " + offered->title + " for good?", "&Discard"))
            return;
        offered->discard();
        offerNext();
    });
    addButton("Later", [this] {
        m_offered.reset();
        hide();
    });
    hide();
}

void RecoveryBar::offerNext() {
    m_offered = EditBackup::claimOrphan();
    setVisible(m_offered != nullptr);
    if (!m_offered)
        return;
    m_text->setText(QString("Lamina ended before the changes to %1 were saved. The last is from %2.")
                        .arg(m_offered->title, m_offered->time().toString("d MMMM, hh:mm")));
    m_text->setToolTip(plainToolTip("Changes to " + m_offered->originals.front() + "\nKept in " + m_offered->file()));
}

void RecoveryBar::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    paintBanner(painter, rect(), "warning", &Theme::warning);
}

} // namespace lamina::ui
