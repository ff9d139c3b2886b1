#include "ui/hosts/left_run_bar.h"

#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QPushButton>

namespace lamina::ui {

LeftRunBar::LeftRunBar(std::function<void(const LeftRun&)> watch, const std::function<void()>& showHosts)
    : m_text(new ElidedLabel) {
    m_severity = Severity::Note;
    m_text->setObjectName("leftRunOffer");
    QPushButton* accept = makeButton("watchLeftRun", "Watch", [this, watch = std::move(watch)] { watch(m_offered); });
    setLayout(hbox({{m_text, 1},
                    accept,
                    makeButton("leftRunHosts", "Hosts…", showHosts),
                    makeButton("laterLeftRun", "Later", [this] { hide(); })},
                   {38, 5, 8, 6}));
    hide();
}

void LeftRunBar::offer() {
    const std::vector<LeftRun> runs = leftRuns();
    setVisible(!runs.empty());
    if (runs.empty())
        return;
    m_offered = runs.front();
    m_text->setText(QString("%1 was left running on %2%3.")
                        .arg(m_offered.title.c_str(), m_offered.host.c_str(),
                             runs.size() > 1 ? ". Hosts lists " + countOf(runs.size() - 1, "other run") : ""));
}

} // namespace lamina::ui
