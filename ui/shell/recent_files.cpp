#include "ui/shell/recent_files.h"

#include <QSettings>

namespace lamina::ui {

QList<QStringList> recentFiles() {
    QList<QStringList> recent;
    for (const QVariant& entry : QSettings().value("recent").toList())
        if (!entry.toStringList().isEmpty())
            recent << entry.toStringList();
    return recent;
}

void rememberRecent(const QStringList& files) {
    constexpr qsizetype kept = 8;
    QVariantList entries{QVariant(files)};
    for (const QStringList& entry : recentFiles())
        if (entry.front() != files.front() && entries.size() < kept)
            entries << QVariant(entry);
    QSettings().setValue("recent", entries);
}

void forgetRecent() {
    QSettings().remove("recent");
}

} // namespace lamina::ui
