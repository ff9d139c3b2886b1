#include "ui/net/plan_document.h"

#include "core/session/net_plan.h"
#include "ui/net/net_workspace.h"
#include "ui/shell/text.h"

#include <QFileInfo>
#include <QMessageBox>

namespace lamina::ui {

PlanDocument::Content PlanDocument::content() const {
    Content content{m_workspace.setup(), m_workspace.placement(), m_workspace.pinned()};
    content.setup.inputs.reset(); // A plan names neither.
    content.setup.labelsFile.clear();
    return content;
}

void PlanDocument::reset(const QString& file) {
    m_saver.cancel();
    m_file = file;
    m_saved = content();
}

bool PlanDocument::edited() const {
    return !m_file.isEmpty() && content() != m_saved;
}

void PlanDocument::save(const QString& file) {
    m_saver.start(
        [file, model = m_workspace.model(), settings = m_workspace.settings(), saved = content()] {
            savePlan(*model, settings, toPath(file));
            return saved;
        },
        [this, file](Content saved) {
            m_file = file;
            m_saved = std::move(saved);
            emit m_workspace.saved(file);
        },
        [this](const QString& reason) { emit m_workspace.message(Severity::Error, reason); });
}

bool PlanDocument::settle(QWidget* parent) try {
    if (!edited())
        return true;
    QMessageBox question(QMessageBox::Question, "Lamina", "Save the changes to " + QFileInfo(m_file).fileName() + "?",
                         QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, parent);
    question.setTextFormat(Qt::PlainText);
    const int answer = question.exec();
    if (answer == QMessageBox::Save) { // Here and now, since the workspace is about to go.
        savePlan(*m_workspace.model(), m_workspace.settings(), toPath(m_file));
        reset(m_file);
        emit m_workspace.saved(m_file);
    }
    return answer != QMessageBox::Cancel;
} catch (const std::exception& error) {
    emit m_workspace.message(Severity::Error, error.what());
    return false;
}

} // namespace lamina::ui
