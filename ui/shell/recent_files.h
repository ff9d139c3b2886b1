#pragma once

#include <QStringList>

namespace lamina::ui {

/// Newest first. Each entry is the files that were opened together.
QList<QStringList> recentFiles();
void rememberRecent(const QStringList& files);
void forgetRecent();

} // namespace lamina::ui
