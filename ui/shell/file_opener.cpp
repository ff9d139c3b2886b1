#include "ui/shell/file_opener.h"

#include "kernels/api/error.h"
#include "ui/shell/workspace_frame.h"

#include <QApplication>
#include <QDir>
#include <QTimer>

namespace lamina::ui {

FileOpener::FileOpener(const std::vector<WorkspaceKind>& kinds, Host host) : m_kinds(kinds), m_host(std::move(host)) {}

FileOpener::~FileOpener() = default;

QStringList FileOpener::nameFilters() const {
    QStringList filters;
    for (const WorkspaceKind& kind : m_kinds)
        filters << kind.nameFilters;
    return filters;
}

const WorkspaceKind* FileOpener::kindFor(const QStringList& files) const {
    const WorkspaceKind* best = nullptr;
    Claim strongest = Claim::No;
    for (const QString& file : files)
        for (const WorkspaceKind& kind : m_kinds)
            if (const Claim claim = kind.claim(file); claim > strongest) {
                strongest = claim;
                best = &kind;
            }
    return best;
}

void FileOpener::open(OpenRequest request) {
    if (request.files.isEmpty())
        return;
    // Images dropped while their model is still loading must not take its place.
    if (m_opening && (m_candidate ? &m_candidate->workspace() : m_host.current())->accepts(request.files))
        return m_waiting.push_back(std::move(request));
    m_waiting.clear();
    emit requested();
    route(std::move(request));
}

void FileOpener::route(OpenRequest request) {
    m_opening.reset();
    m_candidate.reset();
    for (QString& file : request.files) {
        if (!QFileInfo::exists(file))
            return refuse(QString("There is no file or folder \"%1\".").arg(file));
        file = QDir::cleanPath(QFileInfo(file).absoluteFilePath());
    }
    Workspace* current = m_host.current();
    if (current && !m_host.afresh() && !request.edits && current->accepts(request.files))
        return begin(*current, request);
    const WorkspaceKind* kind = kindFor(request.files);
    if (!kind)
        return refuse(QString("\"%1\" is not a kind of file that Lamina opens. It opens: %2.")
                          .arg(QFileInfo(request.files.front()).fileName(), nameFilters().join(", ")));
    if (current && !current->mayClose()) {
        emit declined();
        return;
    }
    m_candidate = std::make_unique<WorkspaceFrame>(*kind);
    connect(&m_candidate->workspace(), &Workspace::message, this, &FileOpener::message);
    begin(m_candidate->workspace(), request);
}

void FileOpener::begin(Workspace& workspace, const OpenRequest& request) {
    m_opening = std::make_unique<QObject>();
    // Queued, because either answer may delete a workspace.
    connect(&workspace, &Workspace::opened, m_opening.get(), [=, this] { finish(request); }, Qt::QueuedConnection);
    connect(
        &workspace, &Workspace::openFailed, m_opening.get(), [this](const QString& reason) { refuse(reason); },
        Qt::QueuedConnection);
    emit began(request.files.front());
    workspace.open(request.files);
}

void FileOpener::finish(const OpenRequest& request) {
    // A dialog must not outlive its workspace.
    if (m_candidate && m_host.current() && QApplication::activeModalWidget())
        return QTimer::singleShot(100, m_opening.get(), [=, this] { finish(request); });
    try {
        m_host.adopt(std::move(m_candidate), request);
    } catch (const InputError& error) {
        return refuse(error.what());
    }
    m_opening.release()->deleteLater();
    if (!m_waiting.isEmpty())
        route(m_waiting.takeFirst());
}

void FileOpener::refuse(const QString& reason) {
    if (m_opening)
        m_opening.release()->deleteLater();
    m_candidate.reset();
    m_waiting.clear();
    emit refused(reason);
}

} // namespace lamina::ui
