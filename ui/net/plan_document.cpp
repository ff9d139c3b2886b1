#include "ui/net/plan_document.h"

#include "core/io/net/plan_file.h"
#include "core/session/net/plan.h"
#include "kernels/api/error.h"
#include "ui/net/workspace.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"

#include <QFileInfo>

namespace lamina::ui {

PlanDocument::Content PlanDocument::content() const {
    Content content{m_workspace.setup(), m_workspace.placement(), m_workspace.pinned()};
    content.setup.inputs.reset(); // A plan names neither.
    content.setup.labelsFile.clear();
    content.setup.preprocessingFromPlan = false;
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

void PlanDocument::markSaved(const QString& file, Content saved) {
    m_file = file;
    m_saved = std::move(saved);
    m_workspace.setDocument(Document({toPath(file)}));
    emit m_workspace.saved(file);
}

void PlanDocument::save(const QString& file) {
    // Until it is done, its own writing must not be taken for another program's.
    const Document before = m_workspace.document();
    m_workspace.setDocument({});
    m_saver.start([file, original = m_file, model = m_workspace.model(),
                   settings = m_workspace.settings()] { savePlan(*model, settings, toPath(file), toPath(original)); },
                  [this, file, saved = content()] { markSaved(file, saved); },
                  [this, before](const QString& reason) {
                      m_workspace.setDocument(before);
                      emit m_workspace.message(Severity::Error, reason);
                  });
}

QString PlanDocument::chooseFile(QWidget* parent, bool alwaysAsk) const {
    if (!alwaysAsk && !m_file.isEmpty())
        if (const SaveChoice choice = askIfChanged(parent, m_workspace.document()); choice != SaveChoice::Elsewhere)
            return choice == SaveChoice::Here ? m_file : QString();
    const QString suggestion = m_file.isEmpty() ? toQString(m_workspace.model()->file.stem()) + ".toml" : m_file;
    return chooseSaveFile(parent, "Save Plan", suggestion, "Plans (*.toml)");
}

void PlanDocument::askAndSave(QWidget* parent, bool alwaysAsk) {
    if (const QString file = chooseFile(parent, alwaysAsk); !file.isEmpty())
        save(file);
}

bool PlanDocument::settle(QWidget* parent) try {
    // Here and now, since the workspace is about to go.
    return !edited() || settleEdits(parent, QFileInfo(m_file).fileName(), [=, this] {
        const QString file = chooseFile(parent, false);
        if (file.isEmpty())
            return false;
        savePlan(*m_workspace.model(), m_workspace.settings(), toPath(file), toPath(m_file));
        m_saver.cancel();
        markSaved(file, content());
        return true;
    });
} catch (const std::exception& error) {
    emit m_workspace.message(Severity::Error, error.what());
    return false;
}

UnsavedWork PlanDocument::unsavedWork() const {
    if (!m_workspace.model() || content() == m_saved)
        return {};
    return {m_workspace.files(), [plan = storedPlan(*m_workspace.model(), m_workspace.settings())](
                                     const QString& file) { io::writePlan(toPath(file), plan); }};
}

void PlanDocument::restoreEdits(const QString& file) {
    NetOpening kept = openNetFiles({file}, {});
    if (std::error_code ignored; !kept.model || !equivalent(kept.model->file, m_workspace.model()->file, ignored))
        throw InputError("They are for another model.");
    const NetSetup& now = m_workspace.setup();
    kept.setup.inputs = now.inputs;
    kept.setup.preprocessingFromPlan = now.preprocessingFromPlan;
    if (!kept.setup.labelsFile.empty())
        kept.setup.labelsFile = kept.setup.labels == now.labels ? now.labelsFile : toPath(m_file);
    const QString text = "Restore the changes";
    m_workspace.undoStack().beginMacro(text);
    m_workspace.editSetup(text, [&](NetSetup& setup) { setup = kept.setup; });
    m_workspace.editPlacement(text, kept.placement);
    m_workspace.editPinned(text, kept.pinned);
    m_workspace.undoStack().endMacro();
}

} // namespace lamina::ui
