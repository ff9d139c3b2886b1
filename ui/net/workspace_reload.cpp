// Reading a model, plan or labels again, when they have changed on disk.

#include "core/io/net/plan_file.h"
#include "ui/net/workspace.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"

namespace lamina::ui {

io::FileVersions NetWorkspace::inputVersions() const {
    return m_reloader.pending() ? io::FileVersions() : m_versions;
}

void NetWorkspace::carrySettings(NetOpening& opening) const {
    const NetSetup own = std::exchange(opening.setup, m_setup);
    if (m_setup.labelsFile == own.labelsFile)
        opening.setup.labels = own.labels;
    if (m_plan.file().isEmpty() && m_setup.preprocessing == m_model->preprocessing)
        opening.setup.preprocessing = own.preprocessing;
    if (std::ranges::equal(opening.model->layers, m_model->layers, {}, &LayerInfo::op, &LayerInfo::op)) {
        opening.placement = placement();
        opening.pinned = pinned();
    } else if (!formatPlacement(placement()).empty() || !m_setup.kernels.empty()) {
        opening.setup.kernels.clear();
        opening.warnings << "The model now has other layers, so they are placed afresh.";
    }
}

bool NetWorkspace::reload(bool asked) {
    const bool wholly = document().changed() && (asked || !edited());
    if (wholly && edited() && !confirm(m_centre, "Reload", "Discard your changes to " + title() + "?", "&Discard"))
        return false;
    if (wholly) // A slip in it then loses nothing, and saving still asks.
        std::ignore = io::readPlan(toPath(m_plan.file()));
    QStringList files{wholly ? m_plan.file() : toQString(m_model->file)};
    if (const QString labels = toQString(m_setup.labelsFile); !wholly && roleOf(labels) == NetFileRole::Labels)
        files << labels;
    const io::FileVersions tried = m_versions.now();
    if (wholly)
        setDocument(Document(document().files()));
    emit runObsolete();
    m_reloader.start([files, present = NetOpening{m_model, m_setup}] { return openNetFiles(files, present); },
                     [this, wholly](NetOpening opening) {
                         const bool awaited = run() != nullptr;
                         if (!wholly)
                             carrySettings(opening);
                         replaceModel(std::move(opening), !wholly);
                         describeAnew();
                         if (awaited)
                             emit runRequested();
                     },
                     [this, tried](const QString& reason) {
                         emit runObsolete();
                         m_exportRequest.clear();
                         m_measureRequest = false;
                         m_onlyPlanFailed = m_versions == tried && (m_reloadFailure.isEmpty() || m_onlyPlanFailed);
                         m_versions = tried;
                         m_reloadFailure = reason;
                         emit message(Severity::Error, reason);
                     });
    return true;
}

} // namespace lamina::ui
